package ridge

import (
	"testing"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
)

func TestOnlyStraightTargetsGoWithoutLandmarks(t *testing.T) {
	const n, cols = coarseRows + 200, 40
	x, y := testkit.Normal(1, n, cols), new(matrix.Dense)
	kernel.Mul(y, x, testkit.Normal(2, cols, 2))
	kernel.Axpy(y.Data, 1, testkit.Normal(3, n, 2).Data)
	m, miss := leftOutError(t, x, y, Options{})
	if !m.space.linear || miss > 1.06 {
		t.Fatalf("linear is %v, and the error %g where the noise is 1", m.space.linear, miss)
	}
	var predicted matrix.Dense
	p := m.Anonymous(y)
	p.Predict(&predicted, x)
	if miss := meanSquare(&predicted, y); miss > 1.06 {
		t.Errorf("the predictor's error is %g", miss)
	}
	testkit.Close(t, "the graph", runGraph(t, x, y.Cols, p.AddTo).Data, predicted.Data, 1e-3)

	x, y = wavy(4, n)
	if m, _ := leftOutError(t, x, y, Options{}); m.space.linear {
		t.Error("curved targets got a linear fit")
	}
}
