package enhance

import (
	"context"
	"slices"

	"github.com/clip2le/clip2le/enhance/internal/evidence"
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

// A judge is a posterior over each row's right labels: of one class, or of tags.
type judge interface {
	Chances() *matrix.Dense
	WithoutPeople() *matrix.Dense
	Verdict(i int, cells []float32) evidence.Verdict
}

// judged returns the posterior that all verdicts read. Where that is not the model behind the soft labels,
// as for tags and under [Top], it is fitted on first use.
func (f *Fit) judged(ctx context.Context) (_ judge, err error) {
	if f.classes != nil && !f.HasTags() {
		return f.classes, nil
	}
	f.lazy.Lock()
	defer f.lazy.Unlock()
	if f.lazy.judge != nil {
		return f.lazy.judge, nil
	}
	var fitted judge
	if f.HasTags() {
		fitted, err = f.fitTags(ctx)
	} else {
		table := f.evidenceTable()
		table.Regression = onFeatures(f.regression)
		fitted, err = evidence.Fit(ctx, table)
	}
	if err == nil {
		f.lazy.judge = fitted
	}
	return fitted, err
}

// mustJudge is [Fit.judged] without a context, whose end is the only way for that to fail.
func (f *Fit) mustJudge() judge {
	fitted, _ := f.judged(context.Background())
	return fitted
}

// HasTags reports whether a row may have several labels.
func (f *Fit) HasTags() bool { return f.tags }

// Chances returns, for each row and label, the chance that the label is right. The caller must not change it.
func (f *Fit) Chances() *matrix.Dense { return f.mustJudge().Chances() }

// ChancesWithoutPeople is [Fit.Chances] by the features, the predictions and the machines alone.
func (f *Fit) ChancesWithoutPeople() *matrix.Dense { return f.mustJudge().WithoutPeople() }

// Cleaned returns each row's best label, in the table's order.
func (f *Fit) Cleaned() []CleanLabel {
	posterior, origins := f.mustJudge(), f.origins()
	cleaned := make([]CleanLabel, len(origins))
	for i, origin := range origins {
		cells := f.in.Labels.Row(i)
		verdict := posterior.Verdict(i, cells)
		cleaned[i] = CleanLabel{Labels: verdict.Best, Confidence: verdict.Confidence, Origin: origin}
		if f.tags {
			cleaned[i].Changed = labelcell.Labelled(cells) && !slices.Equal(labelcell.Positives(cells), verdict.Best)
		} else {
			cleaned[i].Changed = slices.ContainsFunc(cells, labelcell.Positive) && !labelcell.Positive(cells[verdict.Best[0]])
		}
	}
	return cleaned
}

// origins returns who labelled each row.
func (f *Fit) origins() []Origin {
	origins := slices.Repeat([]Origin{ByModel}, f.in.Labels.Rows)
	if ballots := f.in.Ballots; ballots != nil {
		for k, i := range ballots.Row {
			if f.in.Machines == nil || ballots.Annotator == nil || ballots.Annotator[k] < 0 || !f.in.Machines[ballots.Annotator[k]] {
				origins[i] = ByPeople
			}
		}
	} else {
		for i := range origins {
			if labelcell.Labelled(f.in.Labels.Row(i)) {
				origins[i] = ByPeople
			}
		}
	}
	for i := range f.in.settledRows() {
		origins[i] = ByUser
	}
	return origins
}

// Steps returns each label's value on a rating scale, or nil if the labels are no scale. Labels that are numbers have
// those values. Words count from 1, and start at the end of the scale that comes first among the labels.
func (f *Fit) Steps() (steps []float64) {
	if f.classes == nil || f.tags || f.classes.Places() == nil {
		return nil
	}
	if values := numbersOf(f.in.LabelNames); values != nil {
		return values
	}
	for _, place := range f.classes.Places() {
		steps = append(steps, float64(1+place))
	}
	return steps
}
