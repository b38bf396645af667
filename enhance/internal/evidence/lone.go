package evidence

import (
	"context"
	"slices"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/matrix"
)

// loneLabels is the source for tables where most rows have one ballot. All share one confusion matrix.
//
// Only the prediction can check such labels. Noise shows where it levels off: where even the most typical rows
// of a class carry other labels (Patrini et al., 2017). A steep prediction with much noise explains nearly the same
// as a gentle one with little, and rounds of expectation-maximisation would creep along that valley.
// So the matrix is fitted at once with the calibration, and has nothing left to learn.
type loneLabels struct{ confusion }

func (loneLabels) learn(*matrix.Dense, bool) {}

func (s loneLabels) weigh(l *likelihood, _ []float32, ballots []ballot) {
	for _, b := range ballots {
		for _, label := range b.labels {
			l.multiply(s.Row(int(label)), b.perTick())
		}
	}
}

// A loneFit is a calibration and a confusion matrix that were fitted together.
type loneFit struct {
	calibration *calibration
	labels      loneLabels
	// predicted holds the prediction for the rows that it was fitted to, and loss is the negative log-posterior.
	predicted *matrix.Dense
	loss      float64
}

// loneLoss returns the negative log-posterior of c's parameters, followed by those of the noise.
func (m *Model) loneLoss(c *calibration, n noise, rows []int, t terms) objective {
	var source loneLabels
	counts := confusion{matrix.NewDense(m.labels, m.labels)}
	verified := make([]int, len(rows))
	for k, i := range rows {
		verified[k] = -1
		if class, ok := m.table.Verified[i]; ok {
			verified[k] = class
		}
	}
	weigh := func(l *likelihood, k int) {
		l.reset()
		source.weigh(l, nil, m.tally.on(rows[k]))
		if verified[k] < 0 {
			return
		}
		l.keepOnly(verified[k])
		if len(m.tally.on(rows[k])) > 0 {
			l.allowForMisleading(verified[k], c.rates)
		}
	}
	count := func(k int, chances []float32) {
		if verified[k] >= 0 {
			clear(chances)
			chances[verified[k]] = 1
		}
		for _, b := range m.tally.on(rows[k]) {
			for _, label := range b.labels {
				addScaled(counts.Row(int(label)), b.perTick(), chances)
			}
		}
	}
	ofCalibration, size := c.evidenceLoss(t, weigh, count), len(c.params)
	return func(params, grad []float32) float64 {
		source.confusion = n.matrix(params[size:])
		clear(counts.Data)
		loss := ofCalibration(params[:size], grad[:size])
		return loss + n.backward(grad[size:], params[size:], source.confusion, counts)
	}
}

// allowForMisleading turns the likelihood of a verified class into that under a prediction which is at times
// no better than the classes' rates. A prediction sums to 1, so what it does not matter for is added to every class.
func (l *likelihood) allowForMisleading(verified int, rates []float32) {
	regardless := misleadingShare * float64(rates[verified]) * l.values[verified]
	for class, value := range l.values {
		l.values[class] = (1-misleadingShare)*value + regardless
	}
}

// fitWithNoise fits a copy of the calibration c together with a confusion matrix.
func (m *Model) fitWithNoise(ctx context.Context, c calibration, n noise, rows []int, t terms) loneFit {
	size := len(c.params)
	params := slices.Concat(c.params, make([]float32, n.size()))
	if k := len(m.searched); k < len(m.table.WarmStart) && len(m.table.WarmStart[k]) == len(params) {
		copy(params, m.table.WarmStart[k])
	}
	loss := minimise(ctx, params, slices.Concat(c.curvatures(t), n.curvatures(c.rates, len(rows))), m.loneLoss(&c, n, rows, t))
	m.searched = append(m.searched, slices.Clone(params))
	c.params = params[:size:size]
	fit := loneFit{calibration: &c, labels: loneLabels{n.matrix(params[size:])}, predicted: new(matrix.Dense), loss: loss}
	c.apply(fit.predicted, t)
	return fit
}

// fitLoneLabels fits the calibration and the source, and sets the prediction.
func (m *Model) fitLoneLabels(ctx context.Context) loneLabels {
	start := m.pooled()
	rows := m.teachingRows(start)
	t := m.termsOn(start, rows)
	if m.table.Consensus && len(m.predictors) > 0 && len(rows) > 0 && m.labels <= mostCoupledLabels {
		t.clusters = m.clustersOf(t)
	}
	// Labels are mostly right, and the others follow the labels' rates. Or else many were replaced by any label alike.
	fit := m.fitWithNoise(ctx, *start, noise{centre: skilled(1-consensusNoise, start.rates), levelDoubt: consensusLevelDoubt, reluctance: soundReluctance}, rows, t)
	if m.table.Consensus && len(m.predictors) > 0 {
		even := slices.Repeat([]float32{1 / float32(m.labels)}, m.labels)
		corrupted := m.fitWithNoise(ctx, *start, noise{centre: skilled(1-corruptedNoise, even), levelDoubt: consensusLevelDoubt}, rows, t)
		if corrupted.loss < fit.loss-decisive {
			fit = corrupted
		}
	}

	// People's mistakes are not random: they confuse what the features confuse.
	answers := fit.labels.answers(fit.predicted)
	honest := noise{centre: guessPeople(answers, start.rates, m.table.Consensus), levelDoubt: votesLevelDoubt}
	// With less than a row for each pair of labels, every mistake would be a swap of its own.
	if m.labels <= mostCoupledLabels && m.labels*m.labels <= len(rows) {
		honest.pairDoubt = pairDoubt
	}
	if !m.table.Consensus {
		fit = m.fitWithNoise(ctx, *start, honest, rows, t)
	} else if honest.pairDoubt > 0 && len(m.predictors) > 0 {
		swaps := m.fitWithNoise(ctx, *start, honest, rows, t)
		credible := meanTopChance(swaps.predicted) > separated || fit.labels.mistaken(start.rates) > noConsensus
		if credible && swaps.loss < fit.loss-decisive {
			fit = swaps
		}
	}
	m.calibration, m.sources = fit.calibration, []source{fit.labels}
	m.chances = matrix.NewDense(m.table.Rows, m.labels)
	m.predict(ctx)
	return fit.labels
}

// mistaken returns the chance of a wrong answer, on rows whose classes have those rates.
func (c confusion) mistaken(rates []float32) (chance float32) {
	for class, rate := range rates {
		chance += rate * (1 - c.Row(class)[class])
	}
	return chance
}

func meanTopChance(chances *matrix.Dense) (mean float32) {
	for i := range chances.Rows {
		mean += kernel.Max(chances.Row(i)) / float32(chances.Rows)
	}
	return mean
}
