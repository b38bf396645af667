package pipeline

import (
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/votes"
)

// Rows is some rows of a checked table. It has no place for their true distributions.
type Rows struct {
	// Features holds the table's own columns, and then each text or image column's vector.
	// It is unscaled, and NaN marks a missing cell.
	Features matrix.Matrix
	Labels   *matrix.Dense
	// Ballots is nil unless the labels came as votes.
	Ballots *votes.Ballots
	Evidence
}

// Len returns the number of rows.
func (r Rows) Len() int { return r.Labels.Rows }

// Take returns a copy of the given rows, which are distinct.
func (r Rows) Take(rows []int) Rows {
	return Rows{Features: matrix.Take(r.Features, rows), Labels: r.Labels.Take(rows), Ballots: r.Ballots.Take(rows), Evidence: r.take(rows)}
}

// Slice returns rows lo to hi-1, which share their features and labels with r. They have no [Evidence].
func (r Rows) Slice(lo, hi int) Rows {
	sliced := Rows{Features: matrix.Slice(r.Features, lo, hi), Labels: r.Labels.Slice(lo, hi)}
	if r.Ballots != nil {
		numbers := make([]int, hi-lo)
		for k := range numbers {
			numbers[k] = lo + k
		}
		sliced.Ballots = r.Ballots.Take(numbers)
	}
	return sliced
}
