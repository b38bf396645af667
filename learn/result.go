package learn

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
)

// Result is what [Evaluate] measured.
type Result struct {
	Task   Task   `json:"task"`
	Method string `json:"method"`
	// Recoded says whether CLIP2LE was used.
	Recoded bool `json:"recoded"`
	// LabelsAre is the kind of labels that [enhance.Posterior] took, if the method ran it.
	LabelsAre enhance.LabelKind `json:"labels_are,omitempty"`
	// Split describes the folds, as in "5 folds".
	Split string `json:"split"`
	// Validation says which labels chose epochs and weights, and ScoredAgainst which ones the metrics are from.
	Validation    string `json:"validation"`
	ScoredAgainst string `json:"scored_against"`
	// Metrics holds the means over the folds, and Deviations the standard deviations, if there are two folds or more.
	Metrics    Scores `json:"metrics"`
	Deviations Scores `json:"deviations,omitempty"`
	// Differences sets the method against a [Comparison]'s reference. It is nil outside one, and for the reference itself.
	Differences map[Metric]Difference `json:"differences,omitempty"`
	Folds       []Fold                `json:"folds"`
	// Tested lists, rising, the rows of the table that were test rows. Predictions has a row of
	// probabilities for each, from the fit that did not see it.
	Tested      []int         `json:"-"`
	Predictions *matrix.Dense `json:"-"`
	// Bound is that of the first fold's model, for [SinglePositive].
	Bound *Bound `json:"bound,omitempty"`
	// Notices holds remarks for the user.
	Notices []notice.Note `json:"notices,omitempty"`
}

// Fold is the outcome of one split.
type Fold struct {
	// TrainingRows includes the rows that a method holds out for itself, but not ValidationRows.
	TrainingRows   int    `json:"training_rows"`
	ValidationRows int    `json:"validation_rows,omitempty"`
	TestRows       int    `json:"test_rows"`
	Metrics        Scores `json:"metrics"`
}

// prediction returns the row of Predictions for a tested row of the table.
func (r *Result) prediction(row int) []float32 {
	at, _ := slices.BinarySearch(r.Tested, row)
	return r.Predictions.Row(at)
}

// addNotices adds the notes whose kinds are new. The folds' fits say the same things, with other counts.
func (r *Result) addNotices(notes []notice.Note) {
	earlier := r.Notices
	for _, note := range notes {
		if !slices.ContainsFunc(earlier, func(told notice.Note) bool { return told.Kind == note.Kind }) {
			r.Notices = append(r.Notices, note)
		}
	}
}

func (r *Result) summarise() {
	r.Metrics = Scores{}
	if len(r.Folds) > 1 {
		r.Deviations = Scores{}
	}
	for m := range r.Folds[0].Metrics {
		values := make([]float64, len(r.Folds))
		for k, fold := range r.Folds {
			values[k] = fold.Metrics[m]
		}
		r.Metrics[m] = stat.Mean(values, nil)
		if r.Deviations != nil {
			r.Deviations[m] = stat.StdDev(values, nil)
		}
	}
}
