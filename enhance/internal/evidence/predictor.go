package evidence

import (
	"context"
	"slices"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/internal/ridge"
	"github.com/clip2le/clip2le/matrix"
)

// Predictor is what something other than a row's own ballots says of its class. To add one, list it in [Table].
type Predictor struct {
	// Scores has a row for each of the table's, with a probability for each label. A row of NaN has no prediction.
	Scores *matrix.Dense
	// Regressed says that the scores come from least squares, so that they are noisy near 0 and may pass it.
	Regressed bool
	// NewRows gives the scores of other rows, or is nil.
	NewRows Scorer

	// share is the predictor's part of the prior weight.
	share float32
	// unchecked says that it is the only predictor, and that no label has a second row to check it on.
	unchecked bool
}

// Scorer gives new rows their scores.
type Scorer interface {
	Score(features matrix.Matrix) *matrix.Dense
	// AddTo adds Score to a graph.
	AddTo(g *onnxgraph.Graph, features onnxgraph.Value) onnxgraph.Value
}

// lacks reports whether row i has no prediction.
func (p Predictor) lacks(i int) bool { return p.Scores.Row(i)[0] != p.Scores.Row(i)[0] }

// gatherPredictors lists the regression, if there is one, then the table's other predictors, and then the machines.
// Those err together, so they share one predictor's weight.
func (m *Model) gatherPredictors(ctx context.Context, machines *tally) error {
	if r := m.table.Regression; r != nil {
		m.predictors = []Predictor{{Regressed: true, share: m.regressionShare()}}
		if err := m.regress(ctx, m.plain.Take(r.Sample)); err != nil {
			return err
		}
	}
	for _, p := range m.table.Predictors {
		p.share = 1
		m.predictors = append(m.predictors, p)
	}
	if machines != nil {
		m.predictors = append(m.predictors, machinePredictors(machines, m.plain)...)
	}
	if m.table.Regression != nil && len(m.predictors) == 1 && m.learnableLabels() == 0 {
		m.markUnchecked(&m.predictors[0])
	}
	return nil
}

// markUnchecked is for a regression on one row of each label. Such a row's own scores come
// from the other labels' rows, so they can only be wrong, and the labels' rates take their place.
func (m *Model) markUnchecked(p *Predictor) {
	p.unchecked = true
	rates := m.labelRates()
	for i := range m.table.Rows {
		if kernel.Max(m.plain.Row(i)) > 0 {
			copy(p.Scores.Row(i), rates)
		}
	}
}

// regressionShare returns the part of the labels that have more than one row. Of the others, the regression's
// scores cannot be checked and are near the rates, so that in an average they would only blunt the other predictors.
func (m *Model) regressionShare() float32 {
	const least = 0.01 // for where it is the only predictor
	return max(float32(m.learnableLabels())/float32(m.labels), least)
}

// learnableLabels counts the labels that have more than one row.
func (m *Model) learnableLabels() int {
	totals := make([]float32, m.labels)
	kernel.AddColumnSums(totals, m.plain)
	return len(slices.DeleteFunc(totals, func(rows float32) bool { return rows <= 1 }))
}

// regress sets the regression's scores from targets, which has a row for each of its sample.
func (m *Model) regress(ctx context.Context, targets *matrix.Dense) (err error) {
	m.targets = targets
	m.predictors[0].Scores, err = m.table.Regression.All(ctx, targets)
	return err
}

// cleanerTargets returns new targets for the regression: the chances of the sampled rows' classes. Through its neighbours'
// predictions, those would leak a row's own ballots into its own. So the ballots alone count.
func (m *Model) cleanerTargets() *matrix.Dense {
	sample := m.table.Regression.Sample
	targets := m.chances.Take(sample)
	l, rates := newLikelihood(m.labels), m.labelRates()
	for k, i := range sample {
		if _, verified := m.table.Verified[i]; !verified {
			m.weigh(l, i, m.tally.on(i))
			l.posterior(targets.Row(k), rates)
		}
	}
	return targets
}

// worthRegressingAgain reports whether the chances differ enough from the regression's targets to change it.
func (m *Model) worthRegressingAgain() bool {
	const leastChange = 0.01 // as a mean squared distance: about one label in two hundred
	if m.predictors[0].unchecked {
		return false
	}
	var change float32
	for k, i := range m.table.Regression.Sample {
		change += kernel.SquaredDistance(m.chances.Row(i), m.targets.Row(k))
	}
	return change > leastChange*float32(m.targets.Rows)
}

// machinePredictors returns for each machine the labels that people gave where it answered alike, as shares.
// To abstain is an answer too. shares holds the people's labels, and is all 0 on a row that has none.
func machinePredictors(machines *tally, shares *matrix.Dense) (predictors []Predictor) {
	rates := ridge.ColumnMeans(shares)
	kernel.Affine(rates, float32(shares.Rows), rates, 0.5)
	normalise(rates)
	for _, answers := range machines.answersByAnnotator() {
		predictors = append(predictors, Predictor{Scores: labelsByAnswer(answers, shares, rates)})
	}
	for k := range predictors {
		predictors[k].share = 1 / float32(len(predictors))
	}
	return predictors
}

// answersByAnnotator returns the ticks on each row, for each annotator who has any.
func (t *tally) answersByAnnotator() [][][]int32 {
	answers := make([][][]int32, t.annotators())
	for i := range t.rows() {
		for _, b := range t.on(i) {
			if answers[b.annotator] == nil {
				answers[b.annotator] = make([][]int32, t.rows())
			}
			answers[b.annotator][i] = b.labels
		}
	}
	return slices.DeleteFunc(answers, func(rows [][]int32) bool { return rows == nil })
}

// labelsByAnswer returns for each row the mean shares of the other rows that have the same answer.
func labelsByAnswer(answers [][]int32, shares *matrix.Dense, rates []float32) *matrix.Dense {
	abstention := []int32{int32(shares.Cols)}
	answerOn := func(i int) []int32 {
		if answers[i] == nil {
			return abstention
		}
		return answers[i]
	}
	counts := matrix.NewDense(shares.Cols+1, shares.Cols)
	for answer := range shares.Cols {
		kernel.Scale(counts.Row(answer), machineBallots*(1-machineSkill), rates)
		counts.Row(answer)[answer] += machineBallots * machineSkill
	}
	kernel.Scale(counts.Row(shares.Cols), machineBallots, rates)
	for i := range answers {
		for _, answer := range answerOn(i) {
			addScaled(counts.Row(int(answer)), 1, shares.Row(i))
		}
	}
	scores := matrix.NewDense(shares.Dims())
	for i := range answers {
		for _, answer := range answerOn(i) {
			addScaled(scores.Row(i), 1, counts.Row(int(answer)))
			addScaled(scores.Row(i), -1, shares.Row(i))
		}
		normalise(scores.Row(i))
	}
	return scores
}
