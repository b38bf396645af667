package prepare

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/internal/scale"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models"
)

// mapping is a backbone that can only encode.
type mapping struct {
	models.Frozen
	encode func(x *matrix.Dense) *matrix.Dense
}

func (m mapping) Encode(_ context.Context, x matrix.Matrix) (*matrix.Dense, error) {
	return m.encode(matrix.ToDense(x)), nil
}

var nan = float32(math.NaN())

func TestTheBackboneGetsFilledBoundedAndUnscaledRows(t *testing.T) {
	twice := mapping{encode: func(x *matrix.Dense) *matrix.Dense { return matrix.Join(x, x) }}
	x := matrix.FromRows([][]float32{{10}, {nan}, {30}})
	f, fitted, err := Fit(t.Context(), x, scale.Fit(x), Vectors{}, twice)
	if err != nil || !slices.Equal(matrix.ToDense(fitted).Data, []float32{10, 10, 20, 20, 30, 30}) {
		t.Fatal(fitted, err)
	}
	later, err := f.Run(t.Context(), matrix.FromRows([][]float32{{nan}, {9}, {-500}}))
	if err != nil || !slices.Equal(matrix.ToDense(later).Data, []float32{20, 20, 9, 9, 8, 8}) {
		t.Error(later, err)
	}
}

func TestVectorsPassTheBackboneBy(t *testing.T) {
	twice := mapping{encode: func(x *matrix.Dense) *matrix.Dense { return matrix.Join(x, x) }}
	x := matrix.FromRows([][]float32{{10, 1}, {30, nan}, {20, 3}})
	_, fitted, err := Fit(t.Context(), x, scale.Fit(x), Vectors{Width: 1}, twice)
	if err != nil || !slices.Equal(matrix.ToDense(fitted).Data, []float32{10, 10, 1, 30, 30, 2, 20, 20, 3}) {
		t.Error(fitted, err)
	}
}

func TestAFaultyMapIsRefused(t *testing.T) {
	for want, result := range map[string]*matrix.Dense{
		"nil matrix":              nil,
		"2 x 1 values for 1 rows": matrix.NewDense(2, 1),
		"2 columns, and before":   matrix.NewDense(1, 2),
		"not finite":              matrix.FromRows([][]float32{{nan}}),
	} {
		faulty := mapping{encode: func(*matrix.Dense) *matrix.Dense { return result }}
		if _, err := RunFrozen(t.Context(), "backbone", faulty, matrix.NewDense(1, 3), 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
