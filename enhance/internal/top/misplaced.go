package top

import (
	"context"
	"math"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/internal/progress"
	"github.com/clip2le/clip2le/matrix"
)

// Misplaced returns for each row the chance that its whole set of labels is not its own.
func (m *Model) Misplaced(ctx context.Context) ([]float32, error) {
	r, a := m.regression.WithoutCodes(), m.audit
	odd := oddity(a.rates, len(r.Sample))
	chances := make([]float32, r.Data.Labels.Rows)
	err := r.Each(a.targets, func(first int, predicted *matrix.Dense) error {
		cells := r.Data.Labels.Slice(first, first+predicted.Rows)
		for i, evidence := range a.evidence(labelcell.Fill(labelcell.Rounded(cells), a.rates), predicted) {
			if labelcell.Labelled(cells.Row(i)) {
				chances[first+i] = a.chanceWrong(evidence + odd(cells.Row(i)))
			}
		}
		return progress.Step(ctx, "suspects", first+predicted.Rows, len(chances))
	})
	return chances, err
}

// oddity returns a function that adds to a row's evidence for a second way to go wrong, taken to be as
// common as the first: that its cells were set with no regard to the labels' rates. The regression's
// trust leaves this out, or it would unlearn the rare labels.
func oddity(rates []float32, rows int) func(labels []float32) float32 {
	smoothed := func(rate float32) float32 { return (rate*float32(rows) + 0.5) / float32(rows+1) }
	even := smoothed(kernel.Sum(rates) / float32(len(rates)))
	ifPositive, ifNegative := make([]float32, len(rates)), make([]float32, len(rates))
	for j, rate := range rates {
		ifPositive[j], ifNegative[j] = log(even/smoothed(rate)), log((1-even)/(1-smoothed(rate)))
	}
	return func(labels []float32) float32 {
		var logRatio float32
		for j, y := range labels {
			switch {
			case labelcell.Positive(y):
				logRatio += ifPositive[j]
			case labelcell.Negative(y):
				logRatio += ifNegative[j]
			}
		}
		return softplus(logRatio) - math.Ln2 // the mean of the two ways' ratios
	}
}

// softplus returns ln(1 + exp(x)).
func softplus(x float32) float32 { return max(x, 0) + log(1+exp(min(x, -x))) }
