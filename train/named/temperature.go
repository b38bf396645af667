package named

import (
	"math"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/matrix"
)

// logScaleDeviation is that of the normal prior on the logarithm of a temperature's scale. Intents
// need about 1, and sentiment a third of that.
const logScaleDeviation = 0.7

// The scales that are tried run from e^-3 to e^1.5, in steps of 5%.
const leastLogScale, mostLogScale, logScaleStep = -3, 1.5, 0.05

// A temperature scales the distance of logits from those of the base rates.
type temperature struct {
	scale float32
	base  []float32
}

// fitTemperature returns the likeliest temperature for logits that have not seen the labels. Without labels its scale is 1.
func fitTemperature(logits *matrix.Dense, labels Labels) temperature {
	t := temperature{base: labels.baseLogits()}
	distances := logits.Clone()
	for i := range distances.Rows {
		kernel.Sub(distances.Row(i), distances.Row(i), t.base)
	}
	best := math.Inf(-1)
	for logScale := float64(leastLogScale); logScale <= mostLogScale; logScale += logScaleStep {
		scale := float32(math.Exp(logScale))
		logPrior := -logScale * logScale / (2 * logScaleDeviation * logScaleDeviation)
		if logPosterior := labels.logLikelihood(distances, scale, t.base) + logPrior; logPosterior > best {
			best, t.scale = logPosterior, scale
		}
	}
	return t
}

// apply changes the logits in place.
func (t temperature) apply(logits *matrix.Dense) {
	for i := range logits.Rows {
		kernel.Axpby(logits.Row(i), t.scale, logits.Row(i), 1-t.scale, t.base)
	}
}
