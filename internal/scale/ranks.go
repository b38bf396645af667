package scale

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/matrix"
)

const (
	// pieces is the number of straight pieces that stand for a column's distribution function.
	pieces = 16
	// A piece ends at the mean of so many neighbouring values, so that a saved model holds no one row's.
	knotRows = 4
	// rankedRows is the most rows from which the quantiles are read.
	rankedRows = 20_000
	// A column is close to normal if so many of its quantiles have this correlation with the normal ones.
	normalProbes, nearlyNormal = 50, 0.985
)

// Ranks replaces each cell by a score of its rank in its column, with mean 0 and, if there are no ties,
// variance 1. That evens out skewed columns. A score is a sum of ramps, one between each two neighbouring
// quantiles, so it is level beyond the fitted range.
type Ranks struct {
	// Normal counts the columns that are close to normal. Their scores are normal quantiles, which changes them little.
	Normal int

	base               []float32
	start, width, rise *matrix.Dense // a row for each piece
}

// FitRanks returns the scoring of x, which has a row and no NaN.
func FitRanks(x *matrix.Dense) *Ranks {
	r := &Ranks{base: make([]float32, x.Cols)}
	r.start, r.width, r.rise = matrix.NewDense(pieces, x.Cols), matrix.NewDense(pieces, x.Cols), matrix.NewDense(pieces, x.Cols)
	normal := make([]bool, x.Cols)
	parallel.For(x.Cols, 1, func(_, j, _ int) {
		column := make([]float32, min(x.Rows, rankedRows))
		for i := range column {
			column[i] = x.Row(i * x.Rows / len(column))[j]
		}
		slices.Sort(column)
		normal[j] = closeToNormal(column)
		r.fitColumn(j, column, normal[j])
	})
	for _, is := range normal {
		if is {
			r.Normal++
		}
	}
	return r
}

var normalQuantiles = func() (quantiles [normalProbes]float64) {
	for k := range quantiles {
		quantiles[k] = mathext.NormalQuantile((float64(k) + 0.5) / normalProbes)
	}
	return quantiles
}()

func closeToNormal(sorted []float32) bool {
	var values [normalProbes]float64
	for k := range values {
		values[k] = float64(sorted[(2*k+1)*len(sorted)/(2*normalProbes)])
	}
	return stat.Correlation(values[:], normalQuantiles[:], nil) > nearlyNormal
}

func (r *Ranks) fitColumn(j int, sorted []float32, normal bool) {
	score := func(v float32) float32 {
		first, _ := slices.BinarySearch(sorted, v)
		end, _ := slices.BinarySearch(sorted, math.Nextafter32(v, float32(math.Inf(1))))
		share := float64(first+end) / float64(2*len(sorted))
		if normal {
			return float32(mathext.NormalQuantile(share))
		}
		return float32((share - 0.5) * math.Sqrt(12)) // a uniform share has variance 1/12
	}
	knots := knotsOf(sorted, score)
	r.base[j] = knots[0].score
	for k := range pieces {
		from, to := knots[min(k, len(knots)-1)], knots[min(k+1, len(knots)-1)]
		r.start.Row(k)[j], r.width.Row(k)[j] = from.value, 1
		if to.value > from.value {
			r.width.Row(k)[j] = min(to.value-from.value, math.MaxFloat32)
			r.rise.Row(k)[j] = to.score - from.score
		}
	}
}

// A knot is the end of a piece.
type knot struct{ value, score float32 }

// knotsOf returns evenly spaced knots, of which no two share a row. A short column has fewer than one for each piece.
func knotsOf(sorted []float32, score func(float32) float32) []knot {
	rows := max(min(knotRows, len(sorted)/2), 1)
	knots := make([]knot, min(pieces+1, len(sorted)/rows))
	for k := range knots {
		first := k * (len(sorted) - rows) / max(len(knots)-1, 1)
		var values, scores float64
		for _, v := range sorted[first : first+rows] {
			values += float64(v)
			scores += float64(score(v))
		}
		knots[k] = knot{float32(values / float64(rows)), float32(scores / float64(rows))}
	}
	if last := len(knots) - 1; last > 0 {
		// The outer knots lie half their rows inside the range, so the outer pieces go on by as much.
		beyond := float64(rows-1) / 2 / (float64(len(sorted)-rows) / float64(last))
		knots[0], knots[last] = knots[0].awayFrom(knots[1], beyond), knots[last].awayFrom(knots[last-1], beyond)
	}
	return knots
}

// awayFrom returns k, moved away from other by a share of their distance.
func (k knot) awayFrom(other knot, share float64) knot {
	value := float64(k.value) + share*(float64(k.value)-float64(other.value))
	return knot{finite(value), k.score + float32(share)*(k.score-other.score)}
}

// Apply returns the scores of x.
func (r *Ranks) Apply(x *matrix.Dense) *matrix.Dense {
	y := matrix.NewDense(x.Dims())
	parallel.For(x.Rows, chunkRows, func(_, lo, hi int) {
		ramp := make([]float32, x.Cols)
		for i := lo; i < hi; i++ {
			copy(y.Row(i), r.base)
			for k := range pieces {
				kernel.Sub(ramp, x.Row(i), r.start.Row(k))
				kernel.Divide(ramp, ramp, r.width.Row(k))
				kernel.Clamp(ramp, ramp, 0, 1)
				kernel.MulAdd(y.Row(i), ramp, r.rise.Row(k))
			}
		}
	})
	return y
}

// AddTo adds [Ranks.Apply] to a graph.
func (r *Ranks) AddTo(g *onnxgraph.Graph, x onnxgraph.Value) onnxgraph.Value {
	y := g.Floats(r.base)
	for k := range pieces {
		ramp := g.Op("Div", g.Op("Sub", x, g.Floats(r.start.Row(k))), g.Floats(r.width.Row(k)))
		y = g.Op("Add", y, g.Op("Mul", g.Op("Clip", ramp, g.Scalar(0), g.Scalar(1)), g.Floats(r.rise.Row(k))))
	}
	return y
}
