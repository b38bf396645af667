package enhance

import (
	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/matrix"
)

// Confusion returns an annotator's chance of each answer, with a row for each true label. It is nil if the fit has none.
func (f *Fit) Confusion(int) *matrix.Dense { return nil }

// Steps returns each label's value on a rating scale, or nil if the labels are no scale.
func (f *Fit) Steps() []float64 { return nil }

// HasTags reports whether a row may have several labels.
func (f *Fit) HasTags() bool {
	if b := f.in.Ballots; b != nil {
		return len(b.Ticks.Col) > b.Len()
	}
	for i := range f.in.Labels.Rows {
		if positive, _ := labelcell.Count(f.in.Labels.Row(i)); positive > 1 {
			return true
		}
	}
	return false
}

// ChancesWithoutPeople is [Fit.Chances] from the predictions alone.
func (f *Fit) ChancesWithoutPeople() *matrix.Dense { return f.Predicted() }
