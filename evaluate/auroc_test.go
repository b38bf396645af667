package evaluate_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/clip2le/clip2le/evaluate"
)

func TestAUROCIsTheShareOfRightlyOrderedPairs(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	scores, positive := make([]float64, 60), make([]bool, 60)
	for i := range scores {
		scores[i] = float64(rng.IntN(8)) // few values, so that there are ties
		positive[i] = rng.Float64() < scores[i]/8
	}
	var right, pairs float64
	for i := range scores {
		for k := range scores {
			if !positive[i] || positive[k] {
				continue
			}
			pairs++
			if scores[i] > scores[k] {
				right++
			} else if scores[i] == scores[k] {
				right += 0.5
			}
		}
	}
	if got := evaluate.AUROC(scores, positive); math.Abs(got-right/pairs) > 1e-12 {
		t.Errorf("AUROC is %g, and the share of pairs %g", got, right/pairs)
	}
	if got := evaluate.AUROC(scores[:1], positive[:1]); got != 0.5 {
		t.Errorf("one case gives %g", got)
	}
}
