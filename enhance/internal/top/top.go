// Package top is the observation model for labels that are the top of a distribution.
//
// Row i has scores u ~ N(m(x), S) and the distribution softmax(g u), where ln g is normal. Its
// positive labels are the largest degrees, taken until their sum passes a given mass. The
// regression m, the covariance S and the law of the gain g are fitted on a sample of the rows. Each
// row's distribution is then estimated from its own posterior, so the time is linear in the rows.
package top

import (
	"context"
	"math/rand/v2"

	"github.com/clip2le/clip2le/enhance/internal/regression"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/internal/progress"
	"github.com/clip2le/clip2le/matrix"
)

// fitStream is this package's stream of the seed's random numbers.
const fitStream = 2

// Model is the fitted observation model.
type Model struct {
	// Gain is the median row's factor on scores of unit variance.
	Gain float64
	// Floor and Ceiling say whether the counts of positives bound Gain from below and from above.
	Floor, Ceiling bool
	// OneHot says that the rows have one positive label each.
	OneHot bool
	// Scale says that Gain was limited because the labels look like the steps of a rating scale.
	Scale bool
	// Crowded counts the rows with more positives than the mass allows.
	Crowded int
	// Flipped is the share of cells that are on the wrong side of 1/2.
	Flipped float64

	parameters
	regression *regression.Model
	audit      *audit
	// targets are the sampled rows' expected scores, whose regression gives each row's mean.
	targets *matrix.Dense
	seed    uint64
}

// Fit fits the model to the regression's table. mass is the share of a row's distribution that its
// positive labels just pass.
func Fit(ctx context.Context, r *regression.Model, mass float32) (*Model, error) {
	rng := rand.New(rand.NewPCG(r.Data.Seed, fitStream))
	a := newAudit(r.WithoutCodes())
	f := newFitter(r, mass, a, rng)
	targets, err := f.run(ctx, rng)
	if err != nil {
		return nil, err
	}
	return &Model{
		Gain: float64(exp(f.sharpness.centre)), Floor: f.sharpness.floor, Ceiling: f.sharpness.ceiling,
		OneHot: f.histogram.byRule(mass).singleShare() == 1, Scale: f.sharpness.scale, Crowded: f.histogram.crowded(mass), Flipped: f.flips.share,
		parameters: f.parameters, regression: r, audit: a, targets: targets, seed: rng.Uint64(),
	}, nil
}

// Distribution estimates each row's distribution from its posterior.
func (m *Model) Distribution(ctx context.Context) (*matrix.Dense, error) {
	labels := m.regression.Data.Labels
	result := matrix.NewDense(labels.Dims())
	estimators := m.newEstimators(min(max(drawnCells/len(labels.Data), fewestDraws), mostDraws))
	err := m.regression.Each(m.targets, func(first int, means *matrix.Dense) error {
		end := first + means.Rows
		m.estimate(ctx, estimators, result.Slice(first, end), labels.Slice(first, end), means, first)
		return progress.Step(ctx, "posterior: rows", end, labels.Rows)
	})
	return result, err
}

// newEstimators returns one for each worker.
func (m *Model) newEstimators(draws int) []*estimator {
	estimators := make([]*estimator, parallel.Workers())
	for worker := range estimators {
		estimators[worker] = newEstimator(&m.parameters, draws)
	}
	return estimators
}

// estimate sets dst to some rows' distributions, unless ctx ends. The first row's number picks their random streams.
func (m *Model) estimate(ctx context.Context, estimators []*estimator, dst, labels, means *matrix.Dense, first int) {
	parallel.For(means.Rows, blockLanes(labels.Cols), func(worker, lo, hi int) {
		if ctx.Err() != nil {
			return
		}
		rng := rand.New(rand.NewPCG(m.seed, uint64(first+lo)))
		estimators[worker].estimate(dst.Slice(lo, hi), labels.Slice(lo, hi), means.Slice(lo, hi), rng)
	})
}

// Predicted returns each row's mean distribution before its labels are seen.
func (m *Model) Predicted() *matrix.Dense {
	predicted, _ := m.regression.All(context.Background(), m.targets) // only an ended context fails
	m.toPriorMeans(predicted, rand.New(rand.NewPCG(m.seed, fitStream)))
	return predicted
}
