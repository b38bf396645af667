package enhance

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/clip2le/clip2le/enhance/internal/evidence"
	"github.com/clip2le/clip2le/enhance/internal/regression"
	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/votes"
)

// The sources of sharpness under [Votes] and [Consensus].
const (
	// Measured means that the weight of a row's own ballots was fitted to rows with several.
	Measured Sharpness = "measured"
	// Guessed means that the rows have one label each, whose weight was guessed from how well the features predict it.
	Guessed Sharpness = "guessed"
)

// observeEvidence fits the model for [Votes] or [Consensus].
func (f *Fit) observeEvidence(ctx context.Context) (err error) {
	table := f.evidenceTable()
	targets, weights := f.in.Labels, []float32(nil) // without features, there is nothing to fit them to
	if _, columns := f.in.Features.Dims(); columns > 0 {
		targets, weights = table.Targets()
	}
	if f.regression, err = f.regressionOn(ctx, targets, weights); err != nil {
		return err
	}
	table.Regression, table.WarmStart = onFeatures(f.regression), f.warmStart
	if f.classes, err = evidence.Fit(ctx, table); err != nil {
		return err
	}
	f.observation = finishedEvidence{f.classes, f.in}
	f.describeEvidence()
	return nil
}

// regressionOn returns a regression on the rows that have targets. That is the fit's own, if it has one on the same rows.
func (f *Fit) regressionOn(ctx context.Context, targets *matrix.Dense, weights []float32) (*regression.Model, error) {
	if f.regression != nil && sameRowsLabelled(f.regression.Data.Labels, targets) {
		return f.regression, nil
	}
	return f.regress(ctx, targets, weights)
}

func sameRowsLabelled(a, b *matrix.Dense) bool {
	for i := range a.Rows {
		if labelcell.Labelled(a.Row(i)) != labelcell.Labelled(b.Row(i)) {
			return false
		}
	}
	return true
}

// onFeatures returns the part of a regression that may judge a row's labels, or nil if it has no features.
func onFeatures(model *regression.Model) *regression.Model {
	if _, columns := model.Data.Features.Dims(); columns == 0 {
		return nil
	}
	return model.WithoutCodes()
}

// ballots returns the ballots that count one by one, or nil if only each row's labels do.
func (f *Fit) ballots() *votes.Ballots {
	if f.kind != Votes {
		return nil
	}
	return f.in.Ballots
}

// evidenceBallots returns [Fit.ballots], or else each row's labels as one anonymous ballot.
func (f *Fit) evidenceBallots() *votes.Ballots {
	if ballots := f.ballots(); ballots != nil {
		return ballots
	}
	return votes.FromLabels(f.in.Labels)
}

// evidenceTable returns the input as the model of one class a row takes it, without the regression.
func (f *Fit) evidenceTable() evidence.Table {
	in := f.in
	table := evidence.Table{Rows: in.Labels.Rows, Ballots: f.evidenceBallots(), Consensus: f.kind != Votes, Values: numbersOf(in.LabelNames)}
	if f.ballots() != nil {
		table.Machines = in.Machines
	}
	table.Known, table.Verified = in.Known.byRow(), make(map[int]int)
	for _, distribution := range table.Known {
		normaliseRow(distribution)
	}
	for i, values := range in.settledRows() {
		// A row that has several verified tags, or none, has no one class.
		if f.HasTags() && len(labelcell.Positives(values)) != 1 {
			continue
		}
		table.Verified[i] = leadingLabel(values, in.Labels.Row(i))
	}
	for _, p := range in.Predictions {
		table.Predictors = append(table.Predictors, p.ofClasses())
	}
	return table
}

// leadingLabel returns the label with the largest value. A tie goes to a given label, which it does not show to be wrong.
func leadingLabel(values, given []float32) int {
	most := slices.Max(values)
	for label, value := range values {
		if value == most && labelcell.Positive(given[label]) {
			return label
		}
	}
	return slices.Index(values, most)
}

// fitTags fits the model of tags to the input.
func (f *Fit) fitTags(ctx context.Context) (*evidence.Tags, error) {
	table := evidence.TagTable{Cells: f.in.Labels, VerifiedTags: f.in.Verified.byRow()}
	table.Table = evidence.Table{Rows: f.in.Labels.Rows, Ballots: f.ballots(), Consensus: f.kind != Votes}
	if table.Ballots != nil {
		table.Machines = f.in.Machines
	}
	for _, p := range f.in.Predictions {
		table.Predictors = append(table.Predictors, p.ofTags())
	}
	// A row without any tag has no shares, so the soft labels' regression left it out. But it shows which tags are absent.
	model, err := f.regressionOn(ctx, table.Targets(), nil)
	if err != nil {
		return nil, err
	}
	table.Regression = onFeatures(model)
	if top, ok := f.observation.(finishedTop); ok {
		if table.Misplaced, err = top.Misplaced(ctx); err != nil {
			return nil, err
		}
	}
	return evidence.FitTags(ctx, table)
}

// byRow returns a copy of each row's values. k may be nil.
func (k *KnownRows) byRow() map[int][]float32 {
	rows := make(map[int][]float32)
	if k == nil {
		return rows
	}
	for place, i := range k.Rows {
		rows[i] = slices.Clone(k.Values.Row(place))
	}
	return rows
}

// settledRows returns the values of the rows that need no review: the known and the verified ones.
func (in Input) settledRows() map[int][]float32 {
	rows := in.Known.byRow()
	for i, values := range in.Verified.byRow() {
		rows[i] = values
	}
	return rows
}

// numbersOf returns the number that each name is, or nil unless all are numbers.
func numbersOf(names []string) (values []float64) {
	for _, name := range names {
		value, err := strconv.ParseFloat(name, 64)
		if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
			return nil
		}
		values = append(values, value)
	}
	return values
}

// finishedEvidence is a model whose distributions keep the promises of [finish], where rows have nothing but features and labels.
type finishedEvidence struct {
	*evidence.Model
	in Input
}

func (m finishedEvidence) Distribution(ctx context.Context) (*matrix.Dense, error) {
	distribution, err := m.Model.Distribution(ctx)
	if err != nil {
		return nil, err
	}
	if in := m.in; in.Ballots == nil && in.Predictions == nil && in.Verified == nil && in.Known == nil {
		_, err = finish(distribution, in.Features, in.Labels)
	}
	return distribution, err
}
