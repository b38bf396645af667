package ridge

import (
	"math"
	"slices"
	"testing"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/runtime"
)

// skewed returns [wavy] rows seen through an exponential.
func skewed(seed uint64, rows int) (x, y *matrix.Dense) {
	x, y = wavy(seed, rows)
	for i := range rows {
		x.Row(i)[0] /= 1000
	}
	kernel.Scale(x.Data, 2, x.Data)
	kernel.Exp(x.Data, x.Data)
	return x, y
}

func TestSkewedColumnsAreRanked(t *testing.T) {
	x, y := skewed(1, 500)
	if m, miss := leftOutError(t, x, y, Options{}); m.space.blocks[0].ranks == nil || miss > 0.1 {
		t.Errorf("the error is %g of a variance of 0.4, and the ranks are %v", miss, m.space.blocks[0].ranks)
	}
}

func TestGraphPredictsAsGoDoes(t *testing.T) {
	const n = 300
	own, y := skewed(2, n)
	words, vector := matrix.NewDense(n, 60), testkit.Normal(4, n, 5)
	for i := range n {
		words.Row(i)[i%7], words.Row(i)[10+i%11] = 1, 2
		y.Row(i)[0] += float32(i%7)/3 + vector.Row(i)[0]
	}
	for name, first := range map[string]*matrix.Dense{"ranked": own, "sparse": words} {
		x := matrix.Join(first, vector)
		weights := slices.Repeat([]float32{1}, x.Cols)
		weights[1], weights[x.Cols-1] = 1.5, 0.2
		m, _ := leftOutError(t, x, y, Options{Blocks: []int{first.Cols, vector.Cols}, ColumnWeights: weights})
		if slices.Contains(m.BlockWeights(), 0) {
			t.Fatalf("%s: the blocks weigh %v", name, m.BlockWeights())
		}
		x.Row(0)[0], x.Row(1)[1], x.Row(2)[x.Cols-2] = float32(math.NaN()), 1e9, -1e9
		clear(x.Row(3))
		var want matrix.Dense
		p := m.Anonymous(y)
		p.Predict(&want, x)
		testkit.Close(t, name, runGraph(t, x, y.Cols, p.AddTo).Data, want.Data, 2e-3)
	}
}

// runGraph runs a map from the rows of x to so many columns on ONNX Runtime.
func runGraph(t *testing.T, x *matrix.Dense, cols int, body func(*onnxgraph.Graph, onnxgraph.Value) onnxgraph.Value) *matrix.Dense {
	t.Helper()
	session := testkit.Must(runtime.Open(t.Context(), runtime.Options{Threads: 1}, testkit.Must(onnxgraph.Map("ridge", x.Cols, cols, body))))
	defer session.Close()
	outputs := testkit.Must(session.Run(t.Context(), runtime.Tensor{Shape: []int{x.Rows, x.Cols}, Float32: x.Data}))
	return &matrix.Dense{Rows: x.Rows, Cols: cols, Data: outputs[0].Float32}
}
