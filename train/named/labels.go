package named

import (
	"math"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/matrix"
)

// priorRows is added to each label's count, so that a few labelled rows say little about the labels' shares.
const priorRows = 2

// counts returns, for each label, its sum over the rows and the number of rows on which it is known.
func (l Labels) counts() (positive, seen []float32) {
	positive, seen = make([]float32, l.Shares.Cols), make([]float32, l.Shares.Cols)
	for i := range l.Shares.Rows {
		for j, share := range l.Shares.Row(i) {
			if known(share) {
				positive[j] += share
				seen[j]++
			}
		}
	}
	return positive, seen
}

// baseLogits returns the logits that the labels' rates alone give every row.
func (l Labels) baseLogits() []float32 {
	positive, seen := l.counts()
	base := make([]float32, len(positive))
	for j := range base {
		odds := positive[j] + priorRows
		if l.Tags {
			odds = (positive[j] + 0.5) / (seen[j] - positive[j] + 0.5) // Jeffreys' prior
		}
		base[j] = float32(math.Log(float64(odds)))
	}
	return base
}

// probabilities sets dst to what a row's logits stand for. They may be the same slice.
func (l Labels) probabilities(dst, logits []float32) {
	if l.Tags {
		kernel.Sigmoid(dst, logits)
		return
	}
	kernel.Softmax(dst, logits)
}

// rowLogLikelihood returns that of a row's known shares under its logits.
func (l Labels) rowLogLikelihood(shares, logits, scratch []float32) (sum float64) {
	if !l.Tags {
		return float64(kernel.Dot(shares, logits) - kernel.Softmax(scratch, logits))
	}
	for j, share := range shares {
		if known(share) {
			z := float64(logits[j])
			softplus := max(z, 0) + math.Log1p(math.Exp(-math.Abs(z)))
			sum += float64(share)*z - softplus
		}
	}
	return sum
}

// logLikelihood returns that of the labels under the logits scale·scores + offset. It passes over rows of NaN.
func (l Labels) logLikelihood(scores *matrix.Dense, scale float32, offset []float32) (sum float64) {
	logits, scratch := make([]float32, scores.Cols), make([]float32, scores.Cols)
	for i := range scores.Rows {
		if labelled(l.Shares.Row(i)) && known(scores.Row(i)[0]) {
			kernel.Axpby(logits, scale, scores.Row(i), 1, offset)
			sum += l.rowLogLikelihood(l.Shares.Row(i), logits, scratch)
		}
	}
	return sum
}
