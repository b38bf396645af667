//go:build cgo

package prepare

import (
	"testing"

	"github.com/clip2le/clip2le/internal/scale"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/runtime"
)

func TestAPairGainsItsProductAndDifference(t *testing.T) {
	x := matrix.FromRows([][]float32{{9, 2, -2, 1, 3}, {7, -2, 2, 0, 2}}) // The first vectors have a root mean square of 2.
	f, fitted, err := Fit(t.Context(), x, scale.Fit(x), Vectors{Width: 4, Pair: Pair{Second: 2, Width: 2}}, nil)
	want := []float32{9, 2, -2, 1, 3, 1, -3, 1, 5, 7, -2, 2, 0, 2, 0, 2, 2, 0}
	testkit.Close(t, "fitted", matrix.ToDense(testkit.Must(fitted, err)).Data, want, 1e-6)
	testkit.Close(t, "run", matrix.ToDense(testkit.Must(f.Run(t.Context(), x))).Data, want, 1e-6)
	session := testkit.Must(runtime.Open(t.Context(), runtime.Options{}, testkit.Must(f.ONNX())))
	defer session.Close()
	graph := testkit.Must(session.Run(t.Context(), runtime.Tensor{Shape: []int{x.Rows, x.Cols}, Float32: x.Data}))
	testkit.Close(t, "graph", graph[0].Float32, want, 1e-6)
}
