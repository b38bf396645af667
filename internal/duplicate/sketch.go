package duplicate

import (
	"math"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/reshape"
	"github.com/clip2le/clip2le/internal/scale"
	"github.com/clip2le/clip2le/matrix"
)

// sketchWidth random directions keep a distance to within about an eighth.
const sketchWidth = 32

// A sketcher projects scaled rows on random directions, whose entries are 1 or -1. Along each of them,
// two rows differ by about their distance.
type sketcher struct {
	x          matrix.Matrix
	scaler     *scale.Scaler
	directions *matrix.Dense // a row for each column of a dense x
	zeros      []float32     // the point of a row of zeros, whatever the columns' bounds
}

// sketches is one thread's storage for a sketcher.
type sketches struct {
	rows   reshape.Buffer
	points matrix.Dense
}

func newSketcher(x matrix.Matrix) *sketcher {
	s := &sketcher{x: x, scaler: scale.Fit(x)}
	if x, ok := x.(*matrix.Dense); ok {
		s.directions = matrix.NewDense(x.Cols, sketchWidth)
		for j := range x.Cols {
			addColumn(s.directions.Row(j), j, 1)
		}
	}
	s.zeros = make([]float32, sketchWidth)
	for j, shift := range s.scaler.Shift {
		addColumn(s.zeros, j, -shift*s.scaler.Scale[j])
	}
	return s
}

// addColumn adds v times column j's entries of the directions to point. The signs are the bits of a hash, so they need no storage.
func addColumn(point []float32, j int, v float32) {
	signs, signed := mix(uint64(j)+1), [2]float32{v, -v}
	for k := range point {
		point[k] += signed[signs>>k&1]
	}
}

// sketch returns a point for each of the rows. The result is valid until buffer's next use.
func (s *sketcher) sketch(buffer *sketches, rows []int) *matrix.Dense {
	points := &buffer.points
	switch taken := buffer.rows.Take(s.x, rows).(type) {
	case *matrix.Dense:
		for i := range taken.Rows {
			s.scaler.ApplyRow(taken.Row(i), taken.Row(i))
		}
		kernel.MulSerial(points, taken, s.directions)
	case *matrix.Sparse:
		points.Resize(len(rows), sketchWidth)
		clear(points.Data)
		for i := range rows {
			cols, values := taken.Row(i)
			for k, j := range cols {
				addColumn(points.Row(i), int(j), s.scaler.Cell(values[k], int(j)))
			}
		}
	}
	return points
}

// distance estimates the distance between two scaled rows, times the root of sketchWidth.
func (s *sketcher) distance(buffer *sketches, a, b int) float32 {
	points := s.sketch(buffer, []int{a, b})
	return float32(math.Sqrt(float64(kernel.SquaredDistance(points.Row(0), points.Row(1)))))
}
