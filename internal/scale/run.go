package scale

import (
	"math"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/matrix"
)

// runRows is few enough for float32 sums to stay accurate, and for most runs to hold no doubtful value.
const runRows = 32

// A run sums up a few rows of a strip of dense columns with vector code, which is several times
// faster than meeting each value.
type run struct {
	rows                                     int
	origin, sum, squares, most, least, spare []float32
}

func newRun(strip []column) *run {
	r, all := &run{}, matrix.NewDense(6, len(strip))
	r.origin, r.sum, r.squares, r.most, r.least, r.spare = all.Row(0), all.Row(1), all.Row(2), all.Row(3), all.Row(4), all.Row(5)
	for k := range strip {
		r.origin[k] = float32(strip[k].origin)
	}
	return r
}

// read sums up the columns of x from first on.
func (r *run) read(x *matrix.Dense, first int) {
	r.rows = x.Rows
	clear(r.sum)
	clear(r.squares)
	copy(r.most, r.origin)
	copy(r.least, r.origin)
	for i := range x.Rows {
		row := x.Row(i)[first : first+len(r.origin)]
		kernel.Maximum(r.most, r.most, row)
		kernel.Minimum(r.least, r.least, row)
		kernel.Sub(r.spare, row, r.origin)
		kernel.Add(r.sum, r.sum, r.spare)
		kernel.MulAdd(r.squares, r.spare, r.spare)
	}
}

// addTo adds column k of the run to c. It reports false instead if a value is missing or
// outside c's fence, or if the squares are too large or small for float32.
func (r *run) addTo(c *column, k int) bool {
	const leastSquares = 1e-30
	least, most, squares := r.least[k], r.most[k], r.squares[k]
	accurate := squares < math.MaxFloat32 && (squares > leastSquares || least == most)
	if !accurate || least < c.fenceLow || most > c.fenceHigh {
		return false
	}
	c.count += r.rows
	c.sum += float64(r.sum[k])
	c.squares += float64(squares)
	c.least, c.most = min(c.least, least), max(c.most, most)
	return true
}
