package named

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/matrix"
)

// namesPriorOdds are the odds, before any label is seen, that names mean what they say. Most do,
// and one or two unlucky rows should not unseat them.
const namesPriorOdds = 9

// nameScales are the logits, for each deviation of the cosines, at which names may tell. Fainter ones would let
// shuffled names pass on a few labelled rows. So would a fixed factor on the cosine let numbers, which are near to no text.
var nameScales = []float32{1, 2}

// namesTell weighs two accounts of the labelled rows: that a label is the likelier the nearer its
// name is, and that names are unrelated to rows, as numbers or shuffled names are. The names are
// fitted to nothing, so every labelled row is a held-back row for them.
func (p problem) namesTell() bool {
	cosines := new(matrix.Dense)
	kernel.MulNT(cosines, p.rows, p.names)
	kernel.CentreColumns(cosines) // a name that is near to all rows says nothing about any
	if size := length(cosines.Data); size > 0 {
		kernel.Scale(cosines.Data, float32(math.Sqrt(float64(len(cosines.Data))))/size, cosines.Data)
	}
	base := p.baseLogits()
	unrelated := p.logLikelihood(cosines, 0, base)
	logRatios := make([]float64, len(nameScales))
	for k, scale := range nameScales {
		logRatios[k] = p.logLikelihood(cosines, scale, base) - unrelated
	}
	logBayesFactor := floats.LogSumExp(logRatios) - math.Log(float64(len(nameScales)))
	return logBayesFactor+math.Log(namesPriorOdds) > 0
}
