package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/clip2le/clip2le/matrix"
)

var awkward = []float32{
	0, float32(math.Copysign(0, -1)), 1, -1, inf, -inf, nan, 1e-45, -1e-40, 1.1e-38, 1.2e-38, 1e-20,
	9, -11, 88.7, 88.8, -86.9, -87.1, -104, 1e18, -1e18,
}

// elementwise is a kernel that sets d from d, x and y, beside its definition.
type elementwise struct {
	run  func(d, x, y []float32)
	want func(d, x, y float64) float64
	sums bool // whether terms may cancel, so that the error scales with the inputs
}

func unary(run func(d, x []float32), want func(float64) float64) elementwise {
	return elementwise{run: func(d, x, _ []float32) { run(d, x) }, want: func(_, x, _ float64) float64 { return want(x) }}
}

func choose(condition bool, a, b float64) float64 {
	if condition {
		return a
	}
	return b
}

// size is |x|, or zero if x is not finite.
func size(x float64) float64 { return choose(math.Abs(x) < math.Inf(1), math.Abs(x), 0) }

func flushedExp(x float64) float64 { return choose(x < -125.5*math.Ln2, 0, math.Exp(x)) }

func oneRow(d, x []float32) *matrix.Dense {
	copy(d, x)
	return &matrix.Dense{Rows: 1, Cols: len(x), Data: d}
}

var elementwiseKernels = map[string]elementwise{
	"Add":         {Add, func(_, x, y float64) float64 { return x + y }, false},
	"Sub":         {Sub, func(_, x, y float64) float64 { return x - y }, false},
	"Multiply":    {Multiply, func(_, x, y float64) float64 { return x * y }, false},
	"Divide":      {Divide, func(_, x, y float64) float64 { return x / y }, false},
	"Maximum":     {Maximum, func(_, x, y float64) float64 { return choose(y > x, y, x) }, false},
	"Minimum":     {Minimum, func(_, x, y float64) float64 { return choose(y < x, y, x) }, false},
	"MulAdd":      {MulAdd, func(d, x, y float64) float64 { return d + x*y }, true},
	"ReLUGrad":    {ReLUGrad, func(_, x, y float64) float64 { return choose(y > 0, x, 0) }, false},
	"TanhGrad":    {TanhGrad, func(_, x, y float64) float64 { return x * (1 - y*y) }, true},
	"Axpy":        {func(d, x, _ []float32) { Axpy(d, 3, x) }, func(d, x, _ float64) float64 { return d + 3*x }, true},
	"Axpby":       {func(d, x, y []float32) { Axpby(d, 3, x, -2, y) }, func(_, x, y float64) float64 { return 3*x - 2*y }, true},
	"Affine":      {func(d, x, _ []float32) { Affine(d, 3, x, 1) }, func(_, x, _ float64) float64 { return 3*x + 1 }, true},
	"AddBias":     {func(d, x, y []float32) { AddBias(oneRow(d, x), y) }, func(_, x, y float64) float64 { return x + y }, false},
	"AddBiasReLU": {func(d, x, y []float32) { AddBiasReLU(oneRow(d, x), y) }, func(_, x, y float64) float64 { return max(x+y, 0) }, false},
	"AddColumnSums": {
		func(d, x, y []float32) { AddColumnSums(d, matrix.FromRows([][]float32{x, y})) },
		func(d, x, y float64) float64 { return d + x + y }, true,
	},
	"Scale":   unary(func(d, x []float32) { Scale(d, 3, x) }, func(x float64) float64 { return 3 * x }),
	"Clamp":   unary(func(d, x []float32) { Clamp(d, x, -1, 2) }, func(x float64) float64 { return min(max(x, -1), 2) }),
	"ExpSum":  unary(func(d, x []float32) { ExpSum(d, -1, x, 0) }, func(x float64) float64 { return flushedExp(-x) }),
	"ReLU":    unary(ReLU, func(x float64) float64 { return max(x, 0) }),
	"Sqrt":    unary(Sqrt, math.Sqrt),
	"Exp":     unary(Exp, flushedExp),
	"Log":     unary(Log, math.Log),
	"Tanh":    unary(Tanh, math.Tanh),
	"Sigmoid": unary(Sigmoid, func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }),
}

// tolerance is the relative error that docs/kernels.md promises.
const tolerance = 3e-7

func (k elementwise) check(t *testing.T, name string, d, x, y []float32) {
	t.Helper()
	before := slices.Clone(d)
	k.run(d, x, y)
	for i, got := range d {
		d0, x0, y0 := float64(before[i]), float64(x[i]), float64(y[i])
		want := k.want(d0, x0, y0)
		slack := tolerance*math.Abs(want) + 3e-45
		if k.sums {
			slack += tolerance * (size(d0) + size(x0)*(3+size(y0)) + size(y0))
		}
		if name == "Sigmoid" {
			slack += 3e-39 // exp(-x) overflows just before the result underflows
		}
		if !near(got, want, slack) {
			t.Fatalf("%s(%g, %g, %g) at %d of %d = %g, want %g", name, d0, x0, y0, i, len(d), got, want)
		}
	}
}

func (a *arena) fill(n int, draw func() float32) []float32 {
	x := a.take(n)
	for i := range x {
		x[i] = draw()
	}
	return x
}

func TestElementwise(t *testing.T) {
	eachSet(t, func(t *testing.T, mem *arena, rng *rand.Rand) {
		draw := func() float32 {
			if rng.IntN(3) == 0 {
				return awkward[rng.IntN(len(awkward))]
			}
			return 3 * normal(rng)
		}
		for n := range 6*active.lanes + 1 {
			for name, k := range elementwiseKernels {
				mem.reset(n%5 != 4 || rng.IntN(2) == 0)
				d, x, y := mem.fill(n, draw), mem.fill(n, draw), mem.fill(n, draw)
				alone := slices.Clone(d)
				k.check(t, name, d, x, y)
				for i := range n {
					if k.run(alone[i:i+1], x[i:i+1], y[i:i+1]); !near(alone[i], float64(d[i]), 0) {
						t.Fatalf("%s gives %g alone and %g at %d of %d", name, alone[i], d[i], i, n)
					}
				}
			}
		}
	})
}

func TestFunctionsOverTheirWholeRange(t *testing.T) {
	eachSet(t, func(t *testing.T, mem *arena, rng *rand.Rand) {
		for _, name := range []string{"Exp", "Log", "Tanh", "Sigmoid"} {
			for _, draw := range []func() float32{
				func() float32 { return math.Float32frombits(rng.Uint32()) },
				func() float32 { return 180*rng.Float32() - 90 },
				func() float32 { return normal(rng) },
			} {
				mem.reset(true)
				n := 1000 * rounds(60)
				x := mem.fill(n, draw)
				elementwiseKernels[name].check(t, name, mem.take(n), x, x)
			}
		}
	})
}

func TestReductions(t *testing.T) {
	eachSet(t, func(t *testing.T, mem *arena, rng *rand.Rand) {
		for n := range 9 * active.lanes {
			for _, odd := range []float32{-1, 1e-40, inf, -inf, nan} {
				mem.reset(rng.IntN(4) > 0)
				draw := func() float32 { return normal(rng) - 4 } // below the zeros that pad a tail
				x, y, d := mem.fill(n, draw), mem.fill(n, draw), mem.take(n)
				if n > 0 {
					x[rng.IntN(n)] = odd
				}
				sum, dot, distance, exps, top := 0.0, 0.0, 0.0, 0.0, math.Inf(-1)
				for i := range n {
					a, b := float64(x[i]), float64(y[i])
					sum, dot, distance, exps = sum+a, dot+a*b, distance+(a-b)*(a-b), exps+math.Exp(a/2+1)
					top = choose(a > top, a, top)
				}
				check := func(name string, got float32, want float64) {
					if !near(got, want, 2e-6*math.Abs(want)) {
						t.Fatalf("%s of %d values with %g = %g, want %g", name, n, odd, got, want)
					}
				}
				check("Sum", Sum(x), sum)
				check("Dot", Dot(x, y), dot)
				check("SquaredDistance", SquaredDistance(x, y), distance)
				check("Max", Max(x), top)
				check("ExpSum", ExpSum(d, 0.5, x, 1), exps)
			}
		}
	})
}

func TestSoftmaxInPlace(t *testing.T) {
	eachSet(t, func(t *testing.T, _ *arena, _ *rand.Rand) {
		x := []float32{1000, -inf, 1001, 0}
		sum := 1 + math.E
		if got := Softmax(x, x); !near(got, 1000+math.Log(sum), 1e-4) {
			t.Errorf("log of the sum = %g", got)
		}
		for i, want := range []float64{1 / sum, 0, math.E / sum, 0} {
			if !near(x[i], want, tolerance*want) {
				t.Errorf("share %d = %g, want %g", i, x[i], want)
			}
		}
	})
}

func TestAdam(t *testing.T) {
	s := AdamStep{Beta1: 0.875, Beta2: 0.75, Rate: 0.25, Correction: 3, Epsilon: 0.125, Decay: 0.0625}
	eachSet(t, func(t *testing.T, mem *arena, rng *rand.Rand) {
		for n := 1; n < 3*active.lanes; n++ {
			mem.reset(n%4 > 0)
			draw := func() float32 { return normal(rng) }
			w, g, m, v := mem.fill(n, draw), mem.fill(n, draw), mem.fill(n, draw), mem.fill(n, rng.Float32)
			g[0] = nan
			idle := n - 1
			g[idle], m[idle], v[idle] = 0, -1e-37, 1e-40
			w0, m0, v0 := slices.Clone(w), slices.Clone(m), slices.Clone(v)
			Adam(w, g, m, v, s)
			for i := range n {
				grad := float64(g[i])
				mean, square := 0.875*float64(m0[i])+0.125*grad, 0.75*float64(v0[i])+0.25*grad*grad
				weight := 0.9375*float64(w0[i]) - 0.25*mean/(math.Sqrt(3*square)+0.125)
				if !near(m[i], mean, 1e-6) || !near(v[i], square, 1e-6) || !near(w[i], weight, 1e-6) {
					t.Fatalf("at %d of %d: got %g, %g, %g, want %g, %g, %g", i, n, m[i], v[i], w[i], mean, square, weight)
				}
			}
			if m[idle] != 0 || v[idle] != 0 {
				t.Fatalf("an idle weight keeps the moments %g and %g", m[idle], v[idle])
			}
		}
	})
}

func TestShortSlicesPanic(t *testing.T) {
	long := make([]float32, 40)
	short := long[:39] // its capacity would do
	square := &matrix.Dense{Rows: 2, Cols: 2, Data: long[:4]}
	eachSet(t, func(t *testing.T, _ *arena, _ *rand.Rand) {
		for i, call := range []func(){
			func() { Add(short, long, long) },
			func() { Dot(long, short) },
			func() { Exp(short, long) },
			func() { Gemm(false, false, 4, 4, 10, short, 10, long, 4, false, long, 4) },
			func() { Gemm(false, true, 4, 4, 10, long, 10, short, 10, false, long, 4) },
			func() { Gemm(true, false, 4, 10, 4, long, 4, long, 10, false, short, 10) },
			func() { Mul(new(matrix.Dense), square, matrix.NewDense(3, 2)) },
		} {
			func() {
				defer func() {
					if recover() == nil {
						t.Errorf("call %d did not panic", i)
					}
				}()
				call()
			}()
		}
	})
}

func BenchmarkElementwise(b *testing.B) {
	const n = 2048
	d, x := make([]float32, n), slices.Repeat([]float32{0.7}, n)
	for _, name := range []string{"Add", "Axpy", "Exp", "ExpSum", "Log", "Tanh"} {
		b.Run(name, func(b *testing.B) {
			for run := elementwiseKernels[name].run; b.Loop(); {
				run(d, x, x)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/value")
		})
	}
}
