package top

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/matrix"
)

const (
	// The shares of flipped cells that are tried grow from fewestFlips by flipStep, up to mostFlips.
	// Fewer than the first do no harm, and more than the last leave too little of the labels to fit.
	fewestFlips, flipStep, mostFlips = 0.005, 1.15, 0.35
	// closeFit is the most misfit, in nats a row, that flips may leave in the counts. Tags that were never
	// cut by the rule fit it badly too, and flips always help a little; that is no reason to overrule them.
	closeFit = 0.01
	// strongestEvidence keeps a cell's odds within float32 and the normal tables.
	strongestEvidence = 12
)

// flips is the noise on single cells. The zero value is none.
type flips struct {
	// share is the chance that a cell is on the wrong side of 1/2.
	share float64
	// slope times (cell - 1/2) is the log-likelihood ratio for the rule's taking the cell's label.
	slope float32
}

func (f flips) possible() bool { return f.share > 0 }

// evidence returns a cell's log-likelihood ratio for the rule's taking its label.
func (f flips) evidence(cell float32) float32 {
	if !labelcell.Known(cell) {
		return 0
	}
	return min(max(f.slope*(cell-0.5), -strongestEvidence), strongestEvidence)
}

// binaryFlips is the noise that turns over that share of 0/1 cells.
func binaryFlips(share float64) flips {
	return flips{share, float32(2 * math.Log((1-share)/share))}
}

// measureFlips returns the noise of cells that are 0 or 1 plus a normal error. For such a cell y, the mean
// of y (y - 1) is the error's variance. It is 0 or less for cells within [0, 1], which get no noise here.
func measureFlips(labels *matrix.Dense) flips {
	var sum, known float64
	for _, cell := range labels.Data {
		if labelcell.Known(cell) {
			sum += float64(cell) * float64(cell-1)
			known++
		}
	}
	if sum <= 0 {
		return flips{}
	}
	variance := sum / known
	share := distuv.UnitNormal.CDF(-0.5 / math.Sqrt(variance))
	if share < fewestFlips || share > mostFlips {
		return flips{}
	}
	return flips{share, float32(1 / variance)}
}

// inferFlips returns the share of flipped 0/1 cells that the rows' counts of positives call for, if any.
// Flips show in counts that the rule cannot give, or in a wider spread than any gains would.
func (c histogram) inferFlips(chances *matrix.Dense) flips {
	misfit := func(f flips) float64 { return c.bestPossible() - floats.Max(c.profile(chances, f).posteriors()) }
	without := misfit(flips{})
	if without < decisive || c.total < enoughRows {
		return flips{}
	}
	best, least := flips{}, without
	for share := fewestFlips; share < min(mostFlips, c.mostFlips); share *= flipStep {
		f := binaryFlips(share)
		with := misfit(f)
		if with < least {
			best, least = f, with
		}
	}
	byChance := float64(len(c.counts)) / 2 // the misfit of a true model, as by the chi-squared law
	if without-least < decisive || least-byChance > max(decisive, closeFit*c.total*c.worth()) {
		return flips{}
	}
	return best
}

// afterFlips returns the chance of each count of positive cells, for a row with so many positive labels.
func (f flips) afterFlips(positives, labels int) []float64 {
	chances := make([]float64, labels+1)
	if !f.possible() {
		chances[positives] = 1
		return chances
	}
	const negligible = 1e-9
	gained := binomial(labels-positives, f.share)
	for kept, chance := range binomial(positives, 1-f.share) {
		if chance > negligible {
			floats.AddScaled(chances[kept:kept+len(gained)], chance, gained)
		}
	}
	return chances
}

// binomial returns the chance of each number of successes in so many trials.
func binomial(trials int, p float64) []float64 {
	chances := make([]float64, trials+1)
	logChance := float64(trials) * math.Log(1-p)
	for k := range chances {
		chances[k] = math.Exp(logChance)
		logChance += math.Log(float64(trials-k) / float64(k+1) * p / (1 - p))
	}
	return chances
}
