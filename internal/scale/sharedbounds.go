package scale

import (
	"slices"

	"github.com/clip2le/clip2le/matrix"
)

// manyColumns is the number of mostly empty columns from which they are taken for one measure of
// many things, such as the words of texts. A table of separate measurements seldom has as many.
const manyColumns = 50

// ShareBounds gives one range to the mostly empty columns among the given ones, if there are many. The few values
// of a rare word say little about its next one, and those of all words say much. s was fitted on x.
func (s *Scaler) ShareBounds(x matrix.Matrix, columns []int) {
	if len(columns) < manyColumns {
		return
	}
	rows, cols := x.Dims()
	filled := make([]int, cols)
	for i := range rows {
		stored, values := StoredRow(x, i)
		for k, v := range values {
			if v != 0 {
				filled[columnOf(stored, k)]++
			}
		}
	}
	for _, wild := range s.Wild { // Its own range is what tames its wild values.
		filled[wild.Column] = rows
	}
	sparse := slices.DeleteFunc(slices.Clone(columns), func(j int) bool { return filled[j] == 0 || 2*filled[j] > rows })
	if len(sparse) < manyColumns {
		return
	}
	var low, high float32
	for _, j := range sparse {
		low, high = min(low, s.Low[j]), max(high, s.High[j])
	}
	for _, j := range sparse {
		s.Low[j], s.High[j] = low, high
	}
}
