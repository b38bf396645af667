package ridge

import (
	"context"
	"math"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/matrix"
)

const (
	// A synthetic landmark stands in for a row less well than the row itself, so there are more of them than the
	// model has. Twice as many mostly do. Targets with little noise take up to eight times as many.
	fewestFactor, mostFactor = 2, 8
	// tolerated is the factor on the leave-one-out error at which more are not tried.
	tolerated = 1.015
	// The cost is the rows times the landmarks squared. Extra landmarks may raise it to that of 20,000 rows with the default number.
	syntheticBudget = 20_000.0 * DefaultLandmarks * DefaultLandmarks
	// mostSynthetic bounds a saved model's size, and the time that it takes for a row.
	mostSynthetic = 3 * DefaultLandmarks
	// pooledRows is the most rows from which the landmarks are made. Clustering them is quadratic.
	pooledRows = 8000
)

// Anonymous is [Model.Predictor] for a model that is to be saved and handed on: the result holds no fitted row.
// It fits the regression again, with the same kernel on synthetic landmarks (see [condense]), and so costs as much as [Fit] or more.
func (m *Model) Anonymous(y *matrix.Dense) *Predictor {
	if m.space.linear { // it has no landmarks
		return m.Predictor(y)
	}
	own := len(m.problem.landmarks)
	affordable := int(math.Sqrt(syntheticBudget / float64(m.problem.y.Rows)))
	most := max(own, min(mostFactor*own, affordable, mostSynthetic))
	count := max(own, min(fewestFactor*own, fewestFactor*DefaultLandmarks, most))

	// What the landmarks miss of the kernel acts as noise, so the best penalty is mostly a stronger one.
	best, features := m.fitSynthetic(count, min(m.power+1, strongest))
	for best.loss > tolerated*m.loss && 3*count <= 2*most { // under half as many again would change little
		count = min(2*count, most)
		best, features = m.fitSynthetic(count, best.power)
	}
	mean, products := project(features, m.units.merged(y), m.units.weights)
	var whitened matrix.Dense
	kernel.Mul(&whitened, best.solver, products)
	return best.predictor(mean, &whitened)
}

// fitSynthetic returns the best trial on so many synthetic landmarks, and the units' features under it. It starts from the penalty of that power.
// The trial has a solution, since the model's own shows the rows to be finite, and the strongest penalty is far above rounding.
func (m *Model) fitSynthetic(count, power int) (trial, *matrix.Dense) {
	pool := matrix.Take(m.problem.x, m.order[:min(len(m.order), ClusterRows*count, pooledRows)])
	points := condense(m.space, m.gains, pool, count)
	p := m.problem
	p.landmarks = nil
	s := newSearcher(m.space.withLandmarks(points), p, count, power)
	s.among = s.space.amongLandmarks(points, m.gains)
	s.settled = count > fewestFactor*DefaultLandmarks // each further penalty would take a second
	return s.try(context.Background(), m.widths), s.phi
}
