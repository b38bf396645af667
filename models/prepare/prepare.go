// Package prepare is the first stage of every fit. It checks the caller's rows, fills
// their missing cells, bounds their wild ones, and runs the frozen network that may lie under the later stages.
package prepare

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/clip2le/clip2le/internal/scale"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models"
	"github.com/clip2le/clip2le/notice"
)

// Check reports whether x is well formed and free of infinities. what names it in the error.
func Check(what string, x matrix.Matrix) error {
	if err := matrix.Check(x); err != nil {
		return notice.Errorf(notice.BadData, "%s: %w", what, err)
	}
	k := slices.IndexFunc(scale.Values(x), func(v float32) bool { return v > math.MaxFloat32 || v < -math.MaxFloat32 })
	if k < 0 {
		return nil
	}
	_, cols := x.Dims()
	row, col := k/cols, k%cols
	if s, ok := x.(*matrix.Sparse); ok {
		row, _ = slices.BinarySearch(s.Ptr[1:], s.Ptr[0]+k+1)
		col = int(s.Col[s.Ptr[0]+k])
	}
	return notice.Errorf(notice.BadData, "%s: row %d, column %d is infinite; use NaN for a missing value", what, row+1, col+1)
}

// RunFrozen runs a map that may be the user's, and checks its result.
// width is that of its earlier results, or 0 if there are none.
func RunFrozen(ctx context.Context, what string, frozen models.Frozen, x matrix.Matrix, width int) (*matrix.Dense, error) {
	y, err := frozen.Encode(ctx, x)
	if err == nil {
		err = matrix.Check(y)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", what, err)
	}
	switch rows, _ := x.Dims(); {
	case y.Rows != rows || y.Cols == 0:
		return nil, notice.Errorf(notice.BadData, "the %s returned %d x %d values for %d rows", what, y.Rows, y.Cols, rows)
	case width != 0 && y.Cols != width:
		return nil, notice.Errorf(notice.BadData, "the %s returned %d columns, and before that %d", what, y.Cols, width)
	case !Finite(y):
		return nil, notice.Errorf(notice.BadData, "the %s returned values that are not finite", what)
	}
	return y, nil
}

// Finite reports whether x holds no NaN and no infinity.
func Finite(x *matrix.Dense) bool {
	return !slices.ContainsFunc(x.Data, func(v float32) bool { return v-v != 0 })
}
