package ridge

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/clip2le/clip2le/internal/duplicate"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/scale"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
)

// wavy returns rows and two noisy, curved targets.
func wavy(seed uint64, rows int) (x, y *matrix.Dense) {
	x, y = testkit.Normal(seed, rows, 3), testkit.Normal(seed+1, rows, 2)
	for i := range rows {
		v := x.Row(i)
		y.Row(i)[0] = 0.1*y.Row(i)[0] + float32(math.Sin(float64(2*v[0]))) + 3
		y.Row(i)[1] = 0.1*y.Row(i)[1] + v[1]*v[2]/2
		v[0] *= 1000 // the units must not matter
	}
	return x, y
}

func fit(t *testing.T, x matrix.Matrix, y *matrix.Dense, landmarks int) *Model {
	t.Helper()
	m, err := Fit(t.Context(), x, y, Options{Landmarks: landmarks, Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func meanSquare(a, b *matrix.Dense) float32 {
	return kernel.SquaredDistance(a.Data, b.Data) / float32(len(a.Data))
}

func TestWhitenerInvertsTheFactor(t *testing.T) {
	for _, n := range []int{1, 24, 25, 150} {
		x := testkit.Normal(1, n+5, n)
		w := whitener(gram(x, ones(x.Rows)), 0.5)
		var a, got, want matrix.Dense
		kernel.MulTN(&a, x, x)
		want = *matrix.NewDense(n, n)
		for i := range n {
			a.Row(i)[i] += 0.5
			want.Row(i)[i] = 1
		}
		whiten(&a, w)
		kernel.Mul(&got, w, &a)
		testkit.Close(t, "W A W'", got.Data, want.Data, 1e-3)
	}
	if whitener(matrix.FromRows([][]float32{{1, 2}, {2, 1}}), 0) != nil {
		t.Error("an indefinite matrix was factored")
	}
}

func TestLeaveOneOutEqualsRefitting(t *testing.T) {
	const n, landmarks = 60, 20
	x, y := wavy(2, n)
	// Rows 50 to 59 are copies of rows 0 to 4, with targets of their own. Rows weigh 0, 1 or 2.
	keys, weights := make([]int, n), make([]float32, n)
	for i := range n {
		keys[i] = i
		if i >= 50 {
			keys[i] = i % 5
		}
		copy(x.Row(i), x.Row(keys[i]))
		weights[i] = float32(keys[i] % 3)
	}
	m := testkit.Must(Fit(t.Context(), x, y, Options{Landmarks: landmarks, Groups: duplicate.ByKey(keys), Weights: weights}))
	var got matrix.Dense
	m.LeaveOneOut(&got, y)

	phi := matrix.NewDense(n, landmarks)
	m.space.similarities(phi, x, m.gains)
	whiten(phi, m.whitener)
	for out := range n {
		// The rows of the least-squares problem: the data without one group, then the penalty.
		a, b := mat.NewDense(n+landmarks, landmarks+1, nil), mat.NewVecDense(n+landmarks, nil)
		left := mat.NewVecDense(landmarks+1, nil)
		for i := range n {
			root := math.Sqrt(float64(m.units.weights[m.units.unit[i]] * m.units.share[i]))
			for j, v := range append(slices.Clone(phi.Row(i)), 1) {
				if keys[i] == keys[out] {
					left.SetVec(j, float64(v))
				} else {
					a.Set(i, j, root*float64(v))
				}
			}
			b.SetVec(i, root*float64(y.Row(i)[0]))
		}
		for j := range landmarks {
			a.Set(n+j, j, math.Sqrt(m.penalty))
		}
		var w mat.VecDense
		if err := w.SolveVec(a, b); err != nil {
			t.Fatal(err)
		}
		testkit.Close(t, "prediction", got.Row(out)[:1], []float32{float32(mat.Dot(left, &w))}, 2e-3)
	}
}

// leftOutError fits y, and returns the model and its mean squared error on left-out rows.
func leftOutError(t *testing.T, x matrix.Matrix, y *matrix.Dense, opts Options) (*Model, float32) {
	t.Helper()
	opts.Landmarks = 200
	m := testkit.Must(Fit(t.Context(), x, y, opts))
	var left matrix.Dense
	m.LeaveOneOut(&left, y)
	return m, meanSquare(&left, y)
}

func TestBlocksAreWeighedByTheirUse(t *testing.T) {
	const n = 600
	own, y := wavy(7, n)
	vector, mixing := new(matrix.Dense), testkit.Normal(8, 6, 384)
	latent := testkit.Normal(9, n, 6)
	kernel.Mul(vector, latent, mixing)
	fromVector, fromBoth := matrix.NewDense(n, 2), y.Clone()
	for i := range n {
		kernel.Tanh(fromVector.Row(i), latent.Row(i)[:2])
		kernel.Add(fromBoth.Row(i), fromBoth.Row(i), fromVector.Row(i))
	}
	joined, blocks := matrix.Join(own, vector), Options{Blocks: []int{3, 384}}

	_, alone := leftOutError(t, own, y, Options{})
	m, got := leftOutError(t, joined, y, blocks)
	if got > 1.05*alone || m.BlockWeights()[1] > 0.05 {
		t.Errorf("a useless vector took the error from %g to %g, with weights %v", alone, got, m.BlockWeights())
	}
	_, alone = leftOutError(t, vector, fromVector, Options{Blocks: []int{0, 384}})
	m, got = leftOutError(t, joined, fromVector, blocks)
	if got > 1.05*alone || m.BlockWeights()[0] > 0.05 {
		t.Errorf("useless columns took the error from %g to %g, with weights %v", alone, got, m.BlockWeights())
	}
	_, alone = leftOutError(t, own, fromBoth, Options{})
	if _, got = leftOutError(t, joined, fromBoth, blocks); got > alone/2 {
		t.Errorf("a useful vector only took the error from %g to %g", alone, got)
	}
}

func TestColumnWeightsSilenceColumns(t *testing.T) {
	x, y := wavy(10, 400)
	_, alone := leftOutError(t, x, y, Options{})
	weights := append([]float32{1, 1, 1}, make([]float32, 30)...)
	if _, got := leftOutError(t, matrix.Join(x, testkit.Normal(12, 400, 30)), y, Options{ColumnWeights: weights}); got > 1.01*alone {
		t.Errorf("the error went from %g to %g", alone, got)
	}
}

func TestUntidyRowsAndColumnsBarelyMoveTheOthers(t *testing.T) {
	const n = 300
	for seed := range uint64(3) {
		x, y := wavy(20+2*seed, n)
		leftOut := func(x, y *matrix.Dense) *matrix.Dense {
			var left matrix.Dense
			testkit.Must(Fit(t.Context(), x, y, Options{Groups: duplicate.Find(x)})).LeaveOneOut(&left, y)
			return left.Slice(0, n)
		}
		clean := leftOut(x, y)
		again := slices.Concat(scale.Span(0, n), scale.Span(0, n/2), scale.Span(0, n/10))
		wild, wildY := x.Take(again[:n+1]), y.Take(again[:n+1])
		copy(wild.Row(n), []float32{999999, 999999, 999999})
		nearlyConstant := matrix.NewDense(n, 1)
		for i := range n {
			nearlyConstant.Data[i] = 1 + float32(i%2)*1e-7
		}
		for name, c := range map[string]struct {
			got  *matrix.Dense
			most float32 // mean squared change; the targets' variance is 0.4
		}{
			"copies":            {leftOut(x.Take(again), y.Take(again)), 1e-4},
			"a constant column": {leftOut(matrix.Join(x, nearlyConstant), y), 1e-6},
			"a wild row":        {leftOut(wild, wildY), 0.01},
			"a useless column":  {leftOut(matrix.Join(x, testkit.Normal(seed, n, 1)), y), 0.04},
		} {
			if change := meanSquare(c.got, clean); change > c.most {
				t.Errorf("seed %d: %s changed the predictions by %g", seed, name, change)
			}
		}
	}
}

func TestPredictsNewRowsAsWellAsLeftOutOnes(t *testing.T) {
	x, y := wavy(3, 1200)
	m := fit(t, x.Slice(0, 800), y.Slice(0, 800), 200)
	var left, fresh matrix.Dense
	m.LeaveOneOut(&left, y.Slice(0, 800))
	m.Predictor(y.Slice(0, 800)).Predict(&fresh, x.Slice(800, 1200))
	if a, b := meanSquare(&left, y.Slice(0, 800)), meanSquare(&fresh, y.Slice(800, 1200)); a > 0.03 || b > 0.03 {
		t.Errorf("the errors are %g left out and %g on new rows; the noise is 0.01 and the variance 0.4", a, b)
	}
}

func TestSparseRowsInEitherStorage(t *testing.T) {
	const n = 300
	x, y, noise := matrix.NewDense(n, 200), matrix.NewDense(n, 1), testkit.Normal(4, n, 200)
	for i := 1; i < n; i++ { // row 0 stays empty
		y.Data[i] = float32(i % 2)
		for j, v := range noise.Row(i) {
			if v > 2 || v > 0.5 && j/20 == i%2 {
				x.Row(i)[j] = v
			}
		}
	}
	var dense, sparse matrix.Dense
	fit(t, x, y, 100).Predictor(y).Predict(&dense, x)
	fit(t, matrix.ToSparse(x), y, 100).Predictor(y).Predict(&sparse, matrix.ToSparse(x))
	if !slices.Equal(dense.Data, sparse.Data) {
		t.Error("the storage changed the predictions")
	}
	if e := meanSquare(&sparse, y); e > 0.1 {
		t.Errorf("the error is %g of a variance of 0.25", e)
	}
}

func TestConstantFeaturesGiveTheOthersMean(t *testing.T) {
	y := matrix.FromRows([][]float32{{1}, {2}, {6}})
	var got matrix.Dense
	fit(t, matrix.NewDense(3, 2), y, 0).LeaveOneOut(&got, y)
	testkit.Close(t, "predictions", got.Data, []float32{4, 3.5, 1.5}, 1e-5)
}

func TestThreadsChangeNothing(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	x, y := wavy(5, 700)
	var results [2]matrix.Dense
	for k, threads := range []int{1, 5} {
		runtime.GOMAXPROCS(threads)
		fit(t, x, y, 150).LeaveOneOut(&results[k], y)
	}
	if !slices.Equal(results[0].Data, results[1].Data) {
		t.Error("the predictions depend on the number of threads")
	}
}

func TestFitStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	x, y := wavy(6, 50)
	if _, err := Fit(ctx, x, y, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkFit(b *testing.B) {
	for _, size := range [][2]int{{2000, 100}, {20_000, 384}} {
		x, y := testkit.Normal(1, size[0], size[1]), new(matrix.Dense)
		kernel.Mul(y, x, testkit.Normal(2, size[1], 10))
		for k, v := range y.Data {
			y.Data[k] = min(max(v, 0), 1)
		}
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				testkit.Must(Fit(b.Context(), x, y, Options{}))
			}
		})
	}
}
