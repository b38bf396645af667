//go:build cgo

package regression

import (
	"math"
	"slices"
	"testing"

	"github.com/clip2le/clip2le/dataset/synth"
	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/runtime"
)

// served returns the server's predictions, once its graph has given the same.
func served(t *testing.T, s *Server, x, y *matrix.Dense) *matrix.Dense {
	t.Helper()
	g := onnxgraph.New("server")
	features, labels := g.Input("x", onnxgraph.Float, onnxgraph.Batch, x.Cols), g.Input("y", onnxgraph.Float, onnxgraph.Batch, y.Cols)
	g.Output("predicted", s.AddTo(g, features, labels, ""), onnxgraph.Float, onnxgraph.Batch, y.Cols)
	session := testkit.Must(runtime.Open(t.Context(), runtime.Options{}, testkit.Must(g.Marshal())))
	defer session.Close()
	tensor := func(m *matrix.Dense) runtime.Tensor {
		return runtime.Tensor{Shape: []int{m.Rows, m.Cols}, Float32: m.Data}
	}
	predicted := new(matrix.Dense)
	s.Predict(predicted, x, y, nil)
	testkit.Close(t, "the graph", testkit.Must(session.Run(t.Context(), tensor(x), tensor(y)))[0].Float32, predicted.Data, 1e-3)
	return predicted
}

func TestAServerKnowsTheFittedRowsAndNoOthers(t *testing.T) {
	const rows = 150
	table := synth.Songs(1, 2*rows)
	all := matrix.ToDense(table.Features)
	x, y := all.Slice(0, rows), table.Labels.Slice(0, rows)
	m := testkit.Must(Fit(t.Context(), Data{Features: x, Labels: y}))
	s := m.Server(y)

	var leftOut, plain matrix.Dense
	m.LeaveOneOut(&leftOut, y)
	testkit.Close(t, "fitted rows", served(t, s, x, y).Data, leftOut.Data, 2*leastPull)

	unknown := &matrix.Dense{Rows: rows, Cols: y.Cols, Data: slices.Repeat([]float32{float32(math.NaN())}, len(y.Data))}
	m.Predictor(y).Predict(&plain, x, nil)
	testkit.Close(t, "fitted rows without labels", served(t, s, x, unknown).Data, plain.Data, 0)
	if slices.EqualFunc(plain.Data, leftOut.Data, func(a, b float32) bool { return max(a-b, b-a) < 4*leastPull }) {
		t.Error("no row pulls its prediction, so this test shows nothing")
	}

	m.Predictor(y).Predict(&plain, all.Slice(rows, 2*rows), nil)
	testkit.Close(t, "new rows", served(t, s, all.Slice(rows, 2*rows), y).Data, plain.Data, 0)
}
