package top

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/matrix"
)

const (
	// Counts are simulated at gains whose logarithms are firstGain + gainStep*g, for g below gains: from
	// degrees that are equal to three digits to a row that is all one label, in steps below the narrowest spread.
	firstGain, gainStep, gains = -6.0, 0.15, 70
	// A simulation has from fewestSimulated to mostSimulated rows: as many as fill simulatedCells.
	fewestSimulated, mostSimulated, simulatedCells = 500, 8_000, 100_000
	// uniformNoise is the share of rows whose count is taken to follow no rule.
	uniformNoise = 1e-3
	// decisive is the fall in log-likelihood that rules a candidate out: odds of about 20,000 to 1.
	decisive = 10
)

// The candidates for the law of the gain, all on the log scale.
const (
	// The medians go from exp(flattestCentre), which no data can tell from flat, up to sharpestGain.
	flattestCentre, centreStep, sharpestGain = -4.0, 0.02, 8
	// The spreads lie at these distances from the usual one, in units of their prior's deviation.
	narrowestSpread, spreadStep, spreads = -3.0, 0.5, 15
)

// The priors. Each SD is a standard deviation on the log scale.
const (
	usualGain, flatterSD, sharperSD = 0.2, 0.4, 1.5
	usualDeviation, deviationSD     = 0.4, 0.2
	// One-hot labels fit ever better as the gain grows, so their limit is what they get.
	sharpestOneHot = 3
)

// sharpness is the log-normal law of the rows' gains.
type sharpness struct {
	centre, deviation float32 // of the gain's logarithm
	// floor and ceiling say whether the counts rule out the flattest and the sharpest candidates.
	floor, ceiling bool
	// scale says that the centre is at its limit for a rating scale.
	scale bool
}

// quantile returns the logarithm of the gain at the quantile p.
func (s sharpness) quantile(p float32) float32 { return s.centre + s.deviation*normalQuantile(p) }

// logDensity returns the density of the gain's logarithm, on the log scale and up to a constant.
func (s sharpness) logDensity(logGain float32) float32 {
	z := (logGain - s.centre) / s.deviation
	return -z * z / 2
}

// simulateCounts returns the chance of each count of positives (the columns) at each gain (the rows),
// from so many rows of scores that are drawn about means.
func (p *parameters) simulateCounts(means *matrix.Dense, rows int, rng *rand.Rand) *matrix.Dense {
	labels := means.Cols
	scores := matrix.NewDense(rows, labels)
	for i := range rows {
		row := scores.Row(i)
		copy(row, means.Row(i*means.Rows/rows))
		p.covariance.draw(row, rng)
		slices.Sort(row)
		slices.Reverse(row)
		kernel.Affine(row, 1, row, -row[0])
	}
	chances := matrix.NewDense(gains, labels+1)
	parallel.For(gains, gains/10, func(_, lo, hi int) {
		weights := matrix.NewDense(scores.Dims())
		for g := lo; g < hi; g++ {
			kernel.ExpSum(weights.Data, exp(firstGain+gainStep*float32(g)), scores.Data, 0)
			tally := chances.Row(g)
			for i := range rows {
				tally[ruleCount(weights.Row(i), kernel.Sum(weights.Row(i)), p.mass)]++
			}
			kernel.Scale(tally, 1/float32(rows), tally)
		}
	})
	return chances
}

func candidateCentre(k int) float64 { return flattestCentre + centreStep*float64(k) }

// centresUpTo counts the candidate centres whose gain is at most that.
func centresUpTo(gain float64) int { return int((math.Log(gain)-flattestCentre)/centreStep) + 1 }

// candidateSpread returns a candidate for the deviation, and its distance from the usual one in units of the prior's.
func candidateSpread(k int) (deviation, z float64) {
	z = narrowestSpread + spreadStep*float64(k)
	return usualDeviation * math.Exp(deviationSD*z), z
}

// candidateLaws has a row for each candidate centre and spread, which holds the share of rows at each simulated gain.
var candidateLaws = sync.OnceValue(func() *matrix.Dense {
	laws := matrix.NewDense(centresUpTo(sharpestGain)*spreads, gains)
	for k := range laws.Rows {
		deviation, _ := candidateSpread(k % spreads)
		law := sharpness{centre: float32(candidateCentre(k / spreads)), deviation: float32(deviation)}
		shares := laws.Row(k)
		for g := range shares {
			shares[g] = max(law.logDensity(firstGain+gainStep*float32(g)), -widestExponent)
		}
		kernel.Softmax(shares, shares)
	}
	return laws
})

// A profile describes each candidate centre, with the spread averaged over its posterior.
type profile struct {
	likelihoods []float64 // of the histogram, on the log scale
	deviations  []float64
}

// profile compares the histogram with the simulated chances of each count, after the flips.
func (c histogram) profile(chances *matrix.Dense, f flips) profile {
	observed := matrix.NewDense(c.labels+1, len(c.counts)) // for each true count, the chance of each count that occurs
	simulated := make([]float32, c.labels+1)
	kernel.AddColumnSums(simulated, chances)
	for positives, chance := range simulated {
		if chance == 0 {
			continue
		}
		after := f.afterFlips(positives, c.labels)
		for k, count := range c.counts {
			observed.Row(positives)[k] = float32(after[count])
		}
	}
	var byGain, byLaw matrix.Dense
	kernel.Mul(&byGain, chances, observed)
	kernel.Mul(&byLaw, candidateLaws(), &byGain)
	kernel.Affine(byLaw.Data, 1-uniformNoise, byLaw.Data, uniformNoise/float32(c.labels+1))
	kernel.Log(byLaw.Data, byLaw.Data)

	var deviations, logPriors [spreads]float64
	for k := range spreads {
		deviation, z := candidateSpread(k)
		deviations[k], logPriors[k] = deviation, -z*z/2
	}
	floats.AddConst(-floats.LogSumExp(logPriors[:]), logPriors[:])
	rows := convert[float32](c.rows)
	var p profile
	for first := 0; first < byLaw.Rows; first += spreads {
		fits := logPriors
		for k := range fits {
			fits[k] += c.worth() * float64(kernel.Dot(rows, byLaw.Row(first+k)))
		}
		likelihood := floats.LogSumExp(fits[:])
		var deviation float64
		for k, fit := range fits {
			deviation += deviations[k] * math.Exp(fit-likelihood)
		}
		p.likelihoods, p.deviations = append(p.likelihoods, likelihood), append(p.deviations, deviation)
	}
	return p
}

// posteriors returns each candidate centre's posterior, on the log scale and up to a constant.
func (p profile) posteriors() []float64 {
	posteriors := make([]float64, len(p.likelihoods))
	for k, likelihood := range p.likelihoods {
		posteriors[k] = likelihood + logPrior(candidateCentre(k))
	}
	return posteriors
}

// inferSharpness returns the most probable law of the gain, given the counts. scale says that the labels form one.
func (c histogram) inferSharpness(chances *matrix.Dense, f flips, scale bool) sharpness {
	var limit float64 = sharpestGain
	switch {
	case scale && c.singleShare() > mostlySingle:
		limit = sharpestScale
	case c.singleShare() == 1:
		limit = sharpestOneHot
	}
	p := c.profile(chances, f)
	likelihoods := p.likelihoods[:centresUpTo(limit)]
	best := floats.MaxIdx(p.posteriors()[:len(likelihoods)])
	ruledOut := floats.Max(likelihoods) - decisive
	return sharpness{
		centre: float32(candidateCentre(best)), deviation: float32(p.deviations[best]),
		floor: likelihoods[0] < ruledOut, ceiling: likelihoods[len(likelihoods)-1] < ruledOut,
		scale: limit == sharpestScale && best == len(likelihoods)-1,
	}
}

// logPrior is the prior on the logarithm of the median gain. It decides where the counts do not.
// It peaks at a mild gain, because a guess that is too flat still beats the uniform distribution,
// and one that is too sharp does not.
func logPrior(centre float64) float64 {
	z := centre - math.Log(usualGain)
	if z < 0 {
		z /= flatterSD
	} else {
		z /= sharperSD
	}
	return -z * z / 2
}
