package scale

import (
	"math"
	"slices"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/matrix"
)

const (
	// margin is the share of a column's range by which its bounds lie outside it. That leaves room for
	// the tails of new rows, and keeps a network from extrapolating.
	margin = 0.1
	// The bounds are rounded outwards, on a grid that cuts the range into so many steps or up to twice as many.
	// Exact ones would tell the reader of a saved model some row's value, such as the top salary.
	boundSteps = 16
	// roundingError is the range, relative to its values, of a column that varies only in float32's last two bits.
	roundingError = 4e-7
)

// Scaler maps a cell x of column j to (x - Shift[j]) * Scale[j], after putting Fill[j] in place
// of NaN and limiting it to [Low[j], High[j]]. Low and High may both be nil, for no limits.
type Scaler struct {
	Fill, Shift, Scale []float32
	Low, High          []float32
	// Wild lists the columns in which Fit met values absurdly far from the others.
	Wild []Outliers
}

// Fit returns the scaler that fills with column means and gives every column mean 0 and variance 1.
// A sparse x is not shifted, and its columns get a mean square of 1 instead. Constant columns get a
// scale of 0. Outliers count for none of this, and the bounds lie just outside the other values.
// Cells are finite or NaN.
func Fit(x matrix.Matrix) *Scaler {
	_, cols := x.Dims()
	_, sparse := x.(*matrix.Sparse)
	s := &Scaler{
		Fill: make([]float32, cols), Shift: make([]float32, cols), Scale: make([]float32, cols),
		Low: make([]float32, cols), High: make([]float32, cols),
	}
	s.Wild = summarise(x, func(j int, c *column) {
		mean, variance := c.moments()
		s.Fill[j] = float32(mean)
		if sparse {
			variance += mean * mean
		} else {
			s.Shift[j] = float32(mean)
		}
		s.Low[j], s.High[j] = c.bounds()
		if sparse { // an empty cell must stay empty
			s.Low[j], s.High[j] = min(s.Low[j], 0), max(s.High[j], 0)
		}
		if !c.constant() {
			s.Scale[j] = finite(1 / math.Sqrt(variance))
		}
	})
	return s
}

// bounds returns limits that lie a margin or a little more outside the column's range.
func (c *column) bounds() (low, high float32) {
	if c.span() == 0 {
		return c.least, c.most
	}
	step := math.Exp2(math.Floor(math.Log2(c.span() / boundSteps)))
	low = finite(step * math.Floor((float64(c.least)-margin*c.span())/step))
	high = finite(step * math.Ceil((float64(c.most)+margin*c.span())/step))
	return low, high
}

// finite returns the float32 nearest to v that is not infinite.
func finite(v float64) float32 { return float32(min(max(v, -math.MaxFloat32), math.MaxFloat32)) }

// Share gives all columns one scale, under which their mean variance is 1. That suits the values of a
// pretrained vector, whose sizes say how much they matter.
func (s *Scaler) Share() {
	var variance float64
	for _, inverse := range s.Scale {
		if inverse != 0 {
			variance += 1 / (float64(inverse) * float64(inverse))
		}
	}
	factor := 1.0
	if variance > 0 {
		factor = math.Sqrt(float64(len(s.Scale)) / variance)
	}
	s.Scale = slices.Repeat([]float32{finite(factor)}, len(s.Scale))
}

// Apply returns a filled, bounded and scaled copy of x. A sparse x stays sparse, unless s was fitted on dense data and shifts it.
func (s *Scaler) Apply(x matrix.Matrix) matrix.Matrix {
	_, sparse := x.(*matrix.Sparse)
	if !sparse {
		y := matrix.ToDense(x).Clone()
		s.ApplyInPlace(y)
		return y
	}
	if slices.ContainsFunc(s.Shift, func(v float32) bool { return v != 0 }) {
		x = matrix.ToDense(x)
	}
	return mapCells(x, s.Cell)
}

// Cell is [Scaler.Apply] for one cell of column j.
func (s *Scaler) Cell(v float32, j int) float32 { return s.standardise(s.bound(v, j), j) }

// ApplyInPlace is [Scaler.Apply] without the copy.
func (s *Scaler) ApplyInPlace(x *matrix.Dense) {
	parallel.For(x.Rows, chunkRows, func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			s.ApplyRow(x.Row(i), x.Row(i))
		}
	})
}

// ApplyRow is [Scaler.Apply] for one dense row. dst may be src.
func (s *Scaler) ApplyRow(dst, src []float32) {
	if ordinary := kernel.Dot(src, src) < math.MaxFloat32; !ordinary { // a cell is missing, or large enough to overflow
		for j, v := range src {
			dst[j] = s.Cell(v, j)
		}
		return
	}
	dst = dst[:len(src)]
	copy(dst, src)
	if s.Low != nil {
		kernel.Maximum(dst, dst, s.Low)
		kernel.Minimum(dst, dst, s.High)
	}
	kernel.Sub(dst, dst, s.Shift)
	kernel.Multiply(dst, dst, s.Scale)
}

// Filled returns a copy of x with its NaN cells filled, or x itself if it has none.
func (s *Scaler) Filled(x matrix.Matrix) matrix.Matrix {
	if !slices.ContainsFunc(Values(x), isNaN) {
		return x
	}
	return mapCells(x, s.fill)
}

// Bounded returns a copy of x with its cells filled and bounded but not scaled, or x itself if that changes none.
func (s *Scaler) Bounded(x matrix.Matrix) matrix.Matrix {
	rows, cols := x.Dims()
	for j := range cols {
		if s.bound(0, j) != 0 { // so empty cells may change too
			x = matrix.ToDense(x)
			break
		}
	}
	for i := range rows {
		stored, values := StoredRow(x, i)
		for k, v := range values {
			if s.bound(v, columnOf(stored, k)) != v {
				return mapCells(x, s.bound)
			}
		}
	}
	return x
}

// columnOf returns the column of a row's k-th stored value, given the columns from [StoredRow].
func columnOf(stored []int32, k int) int {
	if stored == nil {
		return k
	}
	return int(stored[k])
}

func (s *Scaler) fill(v float32, j int) float32 {
	if isNaN(v) {
		return s.Fill[j]
	}
	return v
}

// bound fills a cell, and limits it.
func (s *Scaler) bound(v float32, j int) float32 {
	switch {
	case isNaN(v):
		return s.Fill[j]
	case s.Low == nil:
		return v
	case v < s.Low[j]:
		return s.Low[j]
	case v > s.High[j]:
		return s.High[j]
	}
	return v
}

// standardise gives the same bits as the vector code of [Scaler.ApplyRow], and takes float64 only where that would overflow.
func (s *Scaler) standardise(v float32, j int) float32 {
	if centred := v - s.Shift[j]; !math.IsInf(float64(centred), 0) {
		return centred * s.Scale[j]
	}
	return float32((float64(v) - float64(s.Shift[j])) * float64(s.Scale[j]))
}

// AddTo adds [Scaler.Apply] to a graph.
func (s *Scaler) AddTo(g *onnxgraph.Graph, x onnxgraph.Value) onnxgraph.Value {
	return s.AddStandardiseTo(g, s.AddBoundsTo(g, x))
}

// AddStandardiseTo is [Scaler.AddTo] for cells that need no filling and no limits.
func (s *Scaler) AddStandardiseTo(g *onnxgraph.Graph, x onnxgraph.Value) onnxgraph.Value {
	return g.Op("Mul", g.Op("Sub", x, g.Floats(s.Shift)), g.Floats(s.Scale))
}

// AddBoundsTo adds [Scaler.Bounded] to a graph.
func (s *Scaler) AddBoundsTo(g *onnxgraph.Graph, x onnxgraph.Value) onnxgraph.Value {
	x = s.AddFillTo(g, x)
	if s.Low == nil {
		return x
	}
	return g.Op("Min", g.Op("Max", x, g.Floats(s.Low)), g.Floats(s.High))
}

// AddFillTo adds [Scaler.Filled] to a graph.
func (s *Scaler) AddFillTo(g *onnxgraph.Graph, x onnxgraph.Value) onnxgraph.Value {
	return g.Op("Where", g.Op("IsNaN", x), g.Floats(s.Fill), x)
}
