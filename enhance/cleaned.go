package enhance

import (
	"slices"

	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/matrix"
)

// CleanLabel is the best guess at a row's right label.
type CleanLabel struct {
	// Labels holds one class, or any number of tags, rising.
	Labels []int
	// Confidence is the chance that Labels is right.
	Confidence float64
	// Changed says that the row was given other labels.
	Changed bool
	// Origin says who labelled the row.
	Origin Origin
}

// Origin says who labelled a row.
type Origin string

// The origins of a row's label.
const (
	// ByUser is a verified or known row.
	ByUser Origin = "verified"
	// ByPeople is a row that at least one person answered.
	ByPeople Origin = "people"
	// ByModel is a row that only machines answered, or that was only predicted.
	ByModel Origin = "model-labelled"
)

// Chances returns, for each row and label, the chance that the label is right. The caller must not change it.
func (f *Fit) Chances() *matrix.Dense { return f.result }

// Cleaned returns each row's best label, in the table's order.
func (f *Fit) Cleaned() []CleanLabel {
	chances := f.Chances()
	cleaned := make([]CleanLabel, chances.Rows)
	for i := range cleaned {
		row := chances.Row(i)
		best := slices.Index(row, slices.Max(row))
		given := labelcell.Positives(f.in.Labels.Row(i))
		cleaned[i] = CleanLabel{Labels: []int{best}, Confidence: float64(row[best]), Origin: ByModel}
		if len(given) > 0 {
			cleaned[i].Origin = ByPeople
			cleaned[i].Changed = !slices.Contains(given, best)
		}
	}
	return cleaned
}
