package top

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/clip2le/clip2le/enhance/internal/observation"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/internal/progress"
	"github.com/clip2le/clip2le/matrix"
)

const (
	// mostNamed is the most labels that a row's doubt names.
	mostNamed = 10
	// unlabelledScore puts the rows that have no labels to doubt below all others.
	unlabelledScore = -100
	// surest is the nearest to 0 or 1 that a predicted rate is taken to be. The regression is linear, and overshoots both.
	surest = 0.02
)

// Doubts implements [observation.Model].
func (m *Model) Doubts(ctx context.Context) ([]observation.Doubt, error) {
	r, a := m.regression.WithoutCodes(), m.audit
	odd := oddity(a.rates, len(r.Sample))
	doubts := make([]observation.Doubt, r.Data.Labels.Rows)
	err := r.Each(a.targets, func(first int, predicted *matrix.Dense) error {
		cells := r.Data.Labels.Slice(first, first+predicted.Rows)
		evidence := a.evidence(labelcell.Fill(labelcell.Rounded(cells), a.rates), predicted)
		for i := range cells.Rows {
			doubts[first+i] = m.judge(cells.Row(i), predicted.Row(i), float64(evidence[i])+odd(cells.Row(i)))
		}
		return progress.Step(ctx, "suspects", first+predicted.Rows, len(doubts))
	})
	return doubts, err
}

// judge turns the evidence against a row's set of labels, a log-likelihood ratio, into a doubt.
func (m *Model) judge(cells, predicted []float32, evidence float64) observation.Doubt {
	d := observation.Doubt{Score: unlabelledScore, Suggested: likeliestSet(predicted)}
	if !labelcell.Labelled(cells) {
		return d
	}
	d.Score = evidence + float64(log(m.audit.wrong/(1-m.audit.wrong)))
	if evidence > 0 {
		d.Labels = contradicted(cells, predicted)
	}
	if m.flips.possible() {
		// The row is right only if its set is its own and no cell is flipped.
		relabelled, logIntact := m.flips.relabel(cells, predicted)
		if d.Score < 0 {
			d.Suggested = relabelled
		}
		logRight := min(logIntact-softplus(d.Score), -tiny)
		d.Score = math.Log(-math.Expm1(logRight)) - logRight
	}
	d.ChanceWrong = 1 / (1 + math.Exp(-d.Score))
	return d
}

// relabel weighs each cell against its label's predicted rate. It returns the labels that are then
// probably positive, and the logarithm of the chance that no cell is flipped.
func (f flips) relabel(cells, predicted []float32) (positive []int, logIntact float64) {
	for j, cell := range cells {
		rate := (float64(predicted[j]) - f.share) / (1 - 2*f.share) // before the flips
		rate = min(max(rate, surest), 1-surest)
		logOdds := math.Log(rate/(1-rate)) + float64(f.evidence(cell))
		if logOdds > 0 {
			positive = append(positive, j)
		}
		switch {
		case labelcell.Positive(cell):
			logIntact -= softplus(-logOdds)
		case labelcell.Negative(cell):
			logIntact -= softplus(logOdds)
		}
	}
	return positive, logIntact
}

// likeliestSet returns the labels with the highest predicted rates, rising: as many as the rates add up to, and at least one.
func likeliestSet(predicted []float32) []int {
	count := int(math.Round(float64(kernel.Sum(predicted))))
	count = min(max(count, 1), len(predicted))
	least := slices.Sorted(slices.Values(predicted))[len(predicted)-count]
	set := make([]int, 0, count)
	for j, rate := range predicted {
		if rate >= least && len(set) < count {
			set = append(set, j)
		}
	}
	return set
}

// contradicted returns the known labels whose prediction is nearer the other value, the farthest first.
func contradicted(cells, predicted []float32) []int {
	miss := func(j int) float32 {
		if labelcell.Positive(cells[j]) {
			return 1 - predicted[j]
		}
		return predicted[j]
	}
	var found []int
	for j, cell := range cells {
		if labelcell.Known(cell) && miss(j) > 0.5 {
			found = append(found, j)
		}
	}
	slices.SortStableFunc(found, func(a, b int) int { return cmp.Compare(miss(b), miss(a)) })
	return slices.Clip(found[:min(len(found), mostNamed)])
}

// softplus returns ln(1 + exp(x)).
func softplus(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }

// oddity returns a function that adds to a row's evidence for a second way to go wrong, taken to be as
// common as the first: that its cells were set with no regard to the labels' rates. The regression's
// The audit leaves this out, or it would unlearn the rare labels.
func oddity(rates []float32, rows int) func(labels []float32) float64 {
	smoothed := func(rate float32) float32 { return (rate*float32(rows) + 0.5) / float32(rows+1) }
	even := smoothed(kernel.Sum(rates) / float32(len(rates)))
	ifPositive, ifNegative := make([]float32, len(rates)), make([]float32, len(rates))
	for j, rate := range rates {
		ifPositive[j], ifNegative[j] = log(even/smoothed(rate)), log((1-even)/(1-smoothed(rate)))
	}
	return func(labels []float32) float64 {
		var logRatio float64
		for j, y := range labels {
			switch {
			case labelcell.Positive(y):
				logRatio += float64(ifPositive[j])
			case labelcell.Negative(y):
				logRatio += float64(ifNegative[j])
			}
		}
		return softplus(logRatio) - math.Ln2 // the mean of the two ways' ratios
	}
}
