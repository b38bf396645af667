package enhance

import (
	"slices"

	"github.com/clip2le/clip2le/internal/labelcell"
)

const (
	// A first batch has a row for each label, and at least as many as someone labels in a minute or two.
	leastFirstBatch = 20
	// mostFirstBatch bounds the time that choosing takes.
	mostFirstBatch = 500
)

// variedFirst moves a varied batch to the front of the questions, unless enough rows have labels already. Until
// then the rows in most doubt are those that fit no label, and they teach less than a typical row of each kind.
func (in Input) variedFirst(questions []Question) []Question {
	k := slices.IndexFunc(in.Predictions, func(p Prediction) bool { return p.Varied != nil })
	if k < 0 {
		return questions
	}
	var done []int
	settled := in.settledRows()
	for i := range in.Labels.Rows {
		if settled[i] != nil || labelcell.Labelled(in.Labels.Row(i)) {
			done = append(done, i)
		}
	}
	wanted := min(max(in.Labels.Cols, leastFirstBatch), mostFirstBatch) - len(done)
	if wanted <= 0 {
		return questions
	}
	batch := in.Predictions[k].Varied(wanted, done)
	first := make([]Question, len(batch))
	var rest []Question
	for _, q := range questions {
		if place := slices.Index(batch, q.Row); place >= 0 {
			first[place] = q
		} else {
			rest = append(rest, q)
		}
	}
	return append(first, rest...)
}
