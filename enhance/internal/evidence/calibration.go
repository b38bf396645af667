package evidence

import (
	"context"
	"math"
	"slices"

	"github.com/clip2le/clip2le/enhance/internal/regression"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/ridge"
	"github.com/clip2le/clip2le/matrix"
)

const (
	// A score bends away from 0 at this share of its label's rate. Least squares is noisy there, and probabilities are not.
	regressedFloor, probabilityFloor = 0.15, 1e-8
	// lowestRatio bounds a negative score, in units of its label's rate. Further down, the bend would lose its digits.
	lowestRatio = -4
	// minorWeight is the prior weight of a term that is not expected to count, but may turn out to.
	minorWeight = 0.1
)

// A calibration pools some predictors into the chance of each class. Each predictor gives it two terms: how far
// its scores lie above the labels' rates, and the logarithm of their ratio to those.
type calibration struct {
	softmax
	// used holds the places of its predictors among the model's, and floors where the scores of each bend.
	used   []int
	floors []float32
	rates  []float32
	// spread is the size of the first predictor's distances from the rates, which are coupled in that unit.
	spread float32
}

// newCalibration returns the calibration that takes the predictors at their word, and averages their logits.
func (m *Model) newCalibration(used []int) *calibration {
	c := &calibration{used: used, rates: m.labelRates(), spread: 1}
	var total float32
	for _, k := range used {
		total += m.predictors[k].share
	}
	var weights []float32
	for _, k := range used {
		p := m.predictors[k]
		share := p.share / total
		switch {
		case p.unchecked:
			weights = append(weights, share*uncheckedSeparation/m.deviationOf(p), share*minorWeight)
			c.floors = append(c.floors, regressedFloor)
		case p.Regressed:
			// Near the rates both terms say the same, in these units, so each gets half.
			weights = append(weights, share/2/kernel.Dot(c.rates, c.rates), share/2)
			c.floors = append(c.floors, regressedFloor)
		default:
			weights = append(weights, share*minorWeight, share)
			c.floors = append(c.floors, probabilityFloor)
		}
	}
	var couplingDoubt float32
	if len(used) > 0 {
		couplingDoubt = scoreCouplingDoubt
		c.spread = spreadAbout(c.rates, m.predictors[used[0]])
	}
	c.softmax = newSoftmax(weights, logsOf(view(c.rates, m.labels)).Data, couplingDoubt)
	return c
}

// labelRates returns each label's share of the rows that have evidence, with half a row added to each.
func (m *Model) labelRates() []float32 {
	rates := ridge.ColumnMeans(m.plain)
	kernel.Affine(rates, float32(m.table.Rows), rates, 0.5)
	normalise(rates)
	return rates
}

// spreadAbout returns the root mean square of the distances from a predictor's scores to the rates. It is at least
// the sampling noise of the rates, so that a useless predictor's small lean away from a row's own label is not magnified.
func spreadAbout(rates []float32, p Predictor) float32 {
	var squares, rows float32 = 0, 1
	for _, i := range regression.Spaced(p.Scores.Rows, fittedRows) {
		if !p.lacks(i) {
			squares += kernel.SquaredDistance(p.Scores.Row(i), rates)
			rows++
		}
	}
	return max(sqrt(squares/rows), 2/sqrt(rows))
}

// deviationOf returns the standard deviation of a predictor's scores about each label's mean score, on the rows without evidence.
func (m *Model) deviationOf(p Predictor) float32 {
	var rows []int
	for _, i := range regression.Spaced(p.Scores.Rows, fittedRows) {
		if kernel.Max(m.plain.Row(i)) == 0 {
			rows = append(rows, i)
		}
	}
	if len(rows) < 2 {
		return 1 // there is nothing to label, so the scores may stay flat
	}
	scores := p.Scores.Take(rows)
	means := ridge.ColumnMeans(scores)
	var squares float32
	for i := range scores.Rows {
		squares += kernel.SquaredDistance(scores.Row(i), means)
	}
	return sqrt(squares/float32(scores.Rows*max(scores.Cols-1, 1))) + tiny
}

// terms prepares so many rows, of which scores holds a matrix for each predictor that is used.
func (c *calibration) terms(scores []*matrix.Dense, rows int) terms {
	t := terms{coupled: matrix.NewDense(rows, len(c.rates))}
	for k, s := range scores {
		excess, ratios := matrix.NewDense(s.Dims()), matrix.NewDense(s.Dims())
		for i := range rows {
			excessRow, ratioRow := excess.Row(i), ratios.Row(i)
			for j, score := range s.Row(i) {
				excessRow[j] = score - c.rates[j]
				ratioRow[j] = bend(score/c.rates[j], c.floors[k])
			}
		}
		kernel.Log(ratios.Data, ratios.Data)
		t.weighted = append(t.weighted, excess, ratios)
	}
	if len(scores) > 0 {
		kernel.Scale(t.coupled.Data, 1/c.spread, t.weighted[0].Data)
	}
	return t
}

// bend is a smooth max(ratio, 0), which is floor at 0.
func bend(ratio, floor float32) float32 {
	if ratio < lowestRatio {
		ratio = lowestRatio
	}
	return (ratio + sqrt(ratio*ratio+4*floor*floor)) / 2
}

// termsOn prepares some rows of the table for c.
func (m *Model) termsOn(c *calibration, rows []int) terms {
	var scores []*matrix.Dense
	for _, k := range c.used {
		scores = append(scores, m.predictors[k].Scores.Take(rows))
	}
	return c.terms(scores, len(rows))
}

// covers reports whether all of c's predictors have a prediction for row i.
func (m *Model) covers(c *calibration, i int) bool {
	return !slices.ContainsFunc(c.used, func(k int) bool { return m.predictors[k].lacks(i) })
}

// teachingRows returns a sample of the rows that can calibrate c: they have evidence and a prediction. A row that
// is alone with its label is none of them, since nothing that was fitted to the other rows could know that label.
func (m *Model) teachingRows(c *calibration) []int {
	shares := m.plain
	totals := make([]float32, m.labels)
	kernel.AddColumnSums(totals, shares)
	var rows []int
	for _, i := range m.distinctRows() {
		label := argmax(shares.Row(i))
		if share := shares.Row(i)[label]; share > 0 && totals[label] > share && m.covers(c, i) {
			rows = append(rows, i)
		}
	}
	return regression.SpacedAmong(rows, min(fittedRows, fittedCells/m.labels))
}

// distinctRows returns the table's rows, or the regression's without their copies. Many copies of one mistake are one mistake.
func (m *Model) distinctRows() []int {
	r := m.table.Regression
	if r == nil {
		return regression.Spaced(m.table.Rows, m.table.Rows)
	}
	rows := r.Distinct()
	for k, place := range rows {
		rows[k] = r.Sample[place]
	}
	return rows
}

// evidenceLoss returns the negative log-posterior of c's parameters. weigh sets the likelihood of the k-th of the rows.
// seen, unless it is nil, is told the chances that follow for that row, and may overwrite them.
func (c *calibration) evidenceLoss(t terms, weigh func(l *likelihood, k int), seen func(k int, chances []float32)) objective {
	var predicted, byClusters matrix.Dense
	l, chances := newLikelihood(len(c.rates)), make([]float32, len(c.rates))
	return func(params, grad []float32) (loss float64) {
		s := c.with(params)
		s.apply(&predicted, t)
		if t.clusters != nil {
			loss = t.clusters.loss(&byClusters, &predicted)
		}
		for k := range predicted.Rows {
			weigh(l, k)
			loss -= math.Log(l.posterior(chances, predicted.Row(k))) + l.logScale
			addScaled(predicted.Row(k), -1, chances) // the row becomes the gradient by its logits
			if seen != nil {
				seen(k, chances)
			}
		}
		if t.clusters != nil {
			kernel.Add(predicted.Data, predicted.Data, byClusters.Data)
		}
		return loss + s.backward(grad, t, &predicted)
	}
}

// calibrate fits c to the evidence as the sources now weigh it.
func (m *Model) calibrate(ctx context.Context, c *calibration) {
	rows := m.teachingRows(c)
	values := make([][]float64, len(rows))
	l := newLikelihood(m.labels)
	for k, i := range rows {
		m.weigh(l, i, m.tally.on(i))
		l.rescale()
		if class, verified := m.table.Verified[i]; verified {
			l.keepOnly(class)
		}
		values[k] = slices.Clone(l.values)
	}
	t := m.termsOn(c, rows)
	minimise(ctx, c.params, c.curvatures(t), c.evidenceLoss(t, func(l *likelihood, k int) { l.values = values[k] }, nil))
}

// predictorsWhere returns the places of the predictors that keep accepts.
func (m *Model) predictorsWhere(keep func(Predictor) bool) (used []int) {
	for k, p := range m.predictors {
		if keep(p) {
			used = append(used, k)
		}
	}
	return used
}

// pooled returns the calibration of all predictors, before it is fitted.
func (m *Model) pooled() *calibration {
	return m.newCalibration(m.predictorsWhere(func(Predictor) bool { return true }))
}

// recalibrate fits the prediction to the evidence as the sources now weigh it: the prediction's M step.
func (m *Model) recalibrate(ctx context.Context) {
	if len(m.predictors) == 0 {
		m.predictByRates()
		return
	}
	if m.calibration == nil {
		m.calibration = m.pooled()
	}
	m.calibrate(ctx, m.calibration)
	m.predict(ctx)
}

// predictByRates gives every row the classes' rates, with half a row added to each.
func (m *Model) predictByRates() {
	rates := ridge.ColumnMeans(m.chances)
	kernel.Affine(rates, float32(m.table.Rows), rates, 0.5)
	normalise(rates)
	if m.prediction == nil {
		m.prediction = matrix.NewDense(m.table.Rows, m.labels)
	}
	for i := range m.table.Rows {
		copy(m.prediction.Row(i), rates)
	}
}

// predict sets each row's prediction by the calibration. Rows that some predictor lacks get a calibration
// of their own, of the predictors that lack none.
func (m *Model) predict(ctx context.Context) {
	if m.prediction == nil {
		m.prediction = matrix.NewDense(m.table.Rows, m.labels)
	}
	var covered, others []int
	for i := range m.table.Rows {
		if m.covers(m.calibration, i) {
			covered = append(covered, i)
		} else {
			others = append(others, i)
		}
	}
	m.predictRows(m.calibration, covered)
	if others != nil {
		fallback := m.newCalibration(m.predictorsWhere(func(p Predictor) bool { return !slices.ContainsFunc(others, p.lacks) }))
		m.calibrate(ctx, fallback)
		m.predictRows(fallback, others)
	}
}

func (m *Model) predictRows(c *calibration, rows []int) {
	inBatches(len(rows), m.labels, func(lo, hi int) {
		var predicted matrix.Dense
		c.apply(&predicted, m.termsOn(c, rows[lo:hi]))
		for k, i := range rows[lo:hi] {
			copy(m.prediction.Row(i), predicted.Row(k))
		}
	})
}
