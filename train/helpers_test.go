package train

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/nn"
	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models"
	"github.com/clip2le/clip2le/notice"
)

var nan = float32(math.NaN())

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// signs returns normal features, and labels that are positive where their own feature is.
func signs(seed uint64, rows, features, labels int) (x, y *matrix.Dense) {
	x, y = testkit.Normal(seed, rows, features), matrix.NewDense(rows, labels)
	for i := range rows {
		for j := range labels {
			if x.Row(i)[j%features] > 0 {
				y.Row(i)[j] = 1
			}
		}
	}
	return x, y
}

// words returns sparse rows of so many stored cells, whose one label is that of the first cell's column.
func words(rows, cols, stored, labels int) (*matrix.Sparse, *matrix.Dense) {
	rng, x, y := seeded(), matrix.NewSparse(cols), matrix.NewDense(rows, labels)
	for i := range rows {
		at := []int32{rng.Int32N(int32(labels))}
		y.Row(i)[at[0]] = 1
		for len(at) < stored {
			at = append(at, int32(labels)+rng.Int32N(int32(cols-labels)))
		}
		slices.Sort(at)
		at = slices.Compact(at)
		x.AppendRow(at, slices.Repeat([]float32{1}, len(at)))
	}
	return x, y
}

// tableOf returns a table that trains on all rows as they are.
func tableOf(x matrix.Matrix, y *matrix.Dense) *table {
	data := &table{features: x, patterns: newPatterns(y), training: y.Rows}
	for i := range y.Rows {
		data.pattern = append(data.pattern, data.patterns.of(i))
	}
	data.labels = labelCells(y, data.patterns.first)
	return data
}

func fit(t *testing.T, x matrix.Matrix, y *matrix.Dense, cfg Config) *Recoder {
	t.Helper()
	r, err := Fit(t.Context(), x, y, cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	for _, codes := range []*matrix.Dense{r.FeatureCodes, r.LabelCodes} {
		if codes.Rows != y.Rows || slices.ContainsFunc(codes.Data, func(v float32) bool { return !(v >= -1 && v <= 1) }) {
			t.Fatalf("%d codes for %d rows, or codes outside [-1, 1]", codes.Rows, y.Rows)
		}
	}
	return r
}

func hasNote(r *Recoder, text string) bool {
	return slices.ContainsFunc(r.Notices, func(note notice.Note) bool { return strings.Contains(note.Text, text) })
}

// smooth is a small encoder without ReLU's kinks, which would spoil finite differences. It counts its open networks.
type smooth struct{ open *int }

func (s smooth) New(_ context.Context, in, out int, seed uint64) (models.Network, error) {
	if s.open != nil {
		*s.open++
	}
	return &smoothNetwork{layers: nn.NewMLP(rand.New(rand.NewPCG(seed, 0)), nn.Tanh, in, 5, out), open: s.open}, nil
}

func (smooth) EpochFactor() int { return 2 }

type smoothNetwork struct {
	models.Network
	layers *nn.Sequential
	open   *int
}

func (s *smoothNetwork) Params() (params []models.Param) {
	for _, p := range s.layers.Params() {
		params = append(params, models.Param(p))
	}
	return params
}

func (s *smoothNetwork) Forward(_ context.Context, x matrix.Matrix) (*matrix.Dense, error) {
	return s.layers.Forward(x), nil
}

func (s *smoothNetwork) Backward(_ context.Context, grad *matrix.Dense) error {
	s.layers.Backward(grad)
	return nil
}

func (s *smoothNetwork) Close() error {
	if s.open != nil {
		*s.open--
	}
	return nil
}

// projection is a frozen linear map that counts the rows it is given.
type projection struct {
	weights *matrix.Dense
	rows    int
}

func (p *projection) Encode(_ context.Context, x matrix.Matrix) (*matrix.Dense, error) {
	y := new(matrix.Dense)
	kernel.Mul(y, x, p.weights)
	p.rows += y.Rows
	return y, nil
}

func (p *projection) ONNX() ([]byte, error) {
	in, out := p.weights.Dims()
	return onnxgraph.Map("projection", in, out, func(g *onnxgraph.Graph, x onnxgraph.Value) onnxgraph.Value {
		return g.Op("MatMul", x, g.Floats(p.weights.Data, in, out))
	})
}

func (*projection) Close() error { return nil }
