package top

import (
	"context"
	"math/rand/v2"

	"github.com/clip2le/clip2le/enhance/internal/regression"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/internal/progress"
	"github.com/clip2le/clip2le/matrix"
)

const (
	// leastShrink is the share of the covariance that goes to the identity, however many rows there are.
	// 0/1 labels say little of the weak directions, which would otherwise shrink to nothing.
	leastShrink = 0.1
	// roundStrata is the number of distinct uniform numbers in a round. They reach 3.7 deviations into a tail.
	roundStrata = 4096
	// countFits is how often the sharpness is fitted. It settles at once, and moves only with the covariance.
	countFits = 4
)

// A schedule says how much work a fit does.
type schedule struct {
	rounds int // a multiple of countFits
	sweeps int // of each chain, in each round
	// refit is the number of rounds from one regression to the next. One costs more than a sweep, and the
	// covariance is what converges slowly.
	refit int
}

// scheduleFor returns the schedule for a sample of so many cells. A large sample averages its sampling
// noise away over the rows, where a small one needs more rounds and sweeps.
func scheduleFor(cells int) schedule {
	const small, large, roundCells, mostSweeps = 20_000, 100_000, 60_000, 8
	switch {
	case cells > large:
		return schedule{rounds: 20, sweeps: 1, refit: 3}
	case cells > small:
		return schedule{rounds: 40, sweeps: 1, refit: 2}
	}
	return schedule{rounds: 40, sweeps: min(roundCells/cells, mostSweeps), refit: 1}
}

// A fitter estimates the parameters by stochastic EM: it samples the scores of each row of the
// regression's sample, and then refits the regression, the covariance and the sharpness to them.
type fitter struct {
	parameters
	schedule
	regression  *regression.Model
	labels      *matrix.Dense // of the sample
	chanceClean []float32     // the chance that each row's labels are its own
	scale       bool          // the labels look like the steps of a rating scale
	histogram   histogram     // of the whole table
	// noisyValues says that the cells are not 0 or 1, and their values gave the flips.
	noisyValues bool
	// counted says that there is a first sharpness, so that rows can be held to their counts.
	counted bool

	means    *matrix.Dense // leave-one-out predictions of the scores
	scores   *matrix.Dense // each chain's state
	logGains []float32     // the same, relative to the median
	draws    *matrix.Dense // each row's scores after each sweep of a round
	expected *matrix.Dense // their average
	chains   []chains      // for each worker
}

func newFitter(r *regression.Model, mass float32, a *audit, rng *rand.Rand) *fitter {
	n, labels := len(r.Sample), r.Data.Labels.Cols
	f := &fitter{
		regression: r, labels: r.Data.Labels.Take(r.Sample), chanceClean: a.chanceClean, scale: a.scale, histogram: newHistogram(r.Data.Labels),
		means: matrix.NewDense(n, labels), scores: matrix.NewDense(n, labels), logGains: make([]float32, n),
		expected: matrix.NewDense(n, labels), chains: make([]chains, parallel.Workers()),
	}
	f.schedule = scheduleFor(n * labels)
	f.draws = matrix.NewDense(n*f.sweeps, labels)
	f.parameters = parameters{
		mass: mass, covariance: newCovariance(labels, rng), flips: measureFlips(f.labels),
		sharpness: sharpness{centre: log(usualGain), deviation: usualDeviation},
		threshold: -normalQuantile(min(f.histogram.positiveShare, mass)),
	}
	f.noisyValues = f.flips.possible()
	f.restart()
	return f
}

// restart puts every chain at a point that has the order of its labels.
func (f *fitter) restart() {
	for i := range f.labels.Rows {
		startScores(f.scores.Row(i), f.labels.Row(i), f.means.Row(i))
	}
}

// run fits the parameters, and returns the targets whose regression gives each row's mean scores.
func (f *fitter) run(ctx context.Context, rng *rand.Rand) (*matrix.Dense, error) {
	rows, labels := f.labels.Dims()
	targets, average := matrix.NewDense(rows, labels), matrix.NewDense(rows, labels)
	shrink := leastShrink + (1-leastShrink)*float32(labels)/float32(rows+labels)
	for round := range f.rounds {
		if err := progress.Step(ctx, "posterior: fitting", round, f.rounds); err != nil {
			return nil, err
		}
		f.sample(rng)
		f.standardise()
		if round == 0 { // there are no means yet to move a suspect row towards
			copy(targets.Data, f.expected.Data)
		} else {
			blend(targets, f.expected, f.means, f.chanceClean)
		}
		// Averaging over the last third of the rounds takes out most of the sampling noise.
		step := 1 / float32(max(round-f.rounds*2/3, 1))
		kernel.Axpby(average.Data, 1-step, average.Data, step, targets.Data)
		if round%f.refit == 0 {
			f.regression.LeaveOneOut(f.means, targets)
		}
		f.toResiduals()
		f.covariance.update(f.draws, rows, step, shrink)
		if (round+1)%(f.rounds/countFits) == 0 {
			f.fitCounts(round+1 == f.rounds, rng)
		}
	}
	return average, nil
}

// fitCounts fits the flips and the sharpness to the rows' counts of positives. Only the last fit needs a full simulation.
func (f *fitter) fitCounts(last bool, rng *rand.Rand) {
	rows := min(max(simulatedCells/f.labels.Cols, fewestSimulated), mostSimulated)
	if !last {
		rows /= countFits
	}
	chances := f.simulateCounts(f.means, rows, rng)
	if !f.noisyValues {
		wereFlipped := f.flips.possible()
		f.flips = f.histogram.inferFlips(chances)
		if wereFlipped && !f.flips.possible() {
			f.restart()
		}
	}
	histogram := f.histogram
	if !f.flips.possible() {
		histogram = histogram.byRule(f.mass)
	}
	f.sharpness = histogram.inferSharpness(chances, f.flips, f.scale)
	f.counted = true
}

// sample advances every row's chain. It centres the scores, whose level the labels cannot tell.
func (f *fitter) sample(rng *rand.Rand) {
	numbers, seed := newStrata(roundStrata, rng), rng.Uint64()
	parallel.For(f.labels.Rows, blockLanes(f.labels.Cols), func(worker, lo, hi int) {
		c := &f.chains[worker]
		c.parameters, c.rng = &f.parameters, rand.New(rand.NewPCG(seed, uint64(lo)))
		logGains := f.logGains[lo:hi]
		kernel.Affine(logGains, 1, logGains, f.sharpness.centre)
		c.attach(f.labels.Slice(lo, hi), f.means.Slice(lo, hi), f.scores.Slice(lo, hi), logGains)
		if f.counted {
			c.hold()
		}
		clear(f.expected.Slice(lo, hi).Data)
		uniform := make([][]float32, f.labels.Cols+1)
		for k := range f.sweeps {
			numbers.fill(uniform, c.rng)
			c.sweep(uniform)
			for i := lo; i < hi; i++ {
				scores := f.scores.Row(i)
				centre(scores, c.rows[i-lo].scores)
				copy(f.draws.Row(i*f.sweeps+k), scores)
				kernel.Axpy(f.expected.Row(i), 1/float32(f.sweeps), scores)
			}
		}
		for i := range logGains {
			logGains[i] = c.rows[i].logGain - f.sharpness.centre
		}
	})
}

// standardise scales the scores to unit variance, which leaves their size to the gain.
func (f *fitter) standardise() {
	const leastVariance = 1e-6 // with one label, the centred scores are all 0
	var squares float64
	for k := range f.draws.Rows {
		squares += float64(kernel.Dot(f.draws.Row(k), f.draws.Row(k)))
	}
	factor := 1 / sqrt(max(float32(squares/float64(len(f.draws.Data))), leastVariance))
	for _, m := range []*matrix.Dense{f.scores, f.draws, f.expected, f.means} {
		kernel.Scale(m.Data, factor, m.Data)
	}
}

// toResiduals turns the draws into residuals, scaled so that each row's share in their covariance follows its chance of being clean.
func (f *fitter) toResiduals() {
	usual := kernel.Sum(f.chanceClean)/float32(len(f.chanceClean)) + tiny
	for k := range f.draws.Rows {
		i := k / f.sweeps
		w := sqrt(f.chanceClean[i] / usual)
		kernel.Axpby(f.draws.Row(k), w, f.draws.Row(k), -w, f.means.Row(i))
	}
}

// centre sets dst to the scores less their mean.
func centre(dst, scores []float32) {
	kernel.Affine(dst, 1, scores, -kernel.Sum(scores)/float32(len(scores)))
}

// blend sets each row of dst to its chance of being clean times own, plus the rest times predicted.
func blend(dst, own, predicted *matrix.Dense, chanceClean []float32) {
	for i, w := range chanceClean {
		kernel.Axpby(dst.Row(i), w, own.Row(i), 1-w, predicted.Row(i))
	}
}
