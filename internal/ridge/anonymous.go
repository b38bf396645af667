package ridge

import (
	"context"
	"math"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/matrix"
)

const (
	// A synthetic landmark stands in for a row less well than the row itself. So there are six for each
	// row of a small table, and otherwise up to twice as many as the model has.
	syntheticPerRow, syntheticPerLandmark = 6, 2
	// The cost is the rows times the landmarks squared. Extra landmarks may raise it to that of 20,000 rows with the default number.
	syntheticBudget = 20_000.0 * DefaultLandmarks * DefaultLandmarks
	// mostSynthetic bounds a saved model's size, and the time that it takes for a row.
	mostSynthetic = 2 * DefaultLandmarks
	// pooledRows is the most rows from which the landmarks are made. Grouping them is quadratic.
	pooledRows = 8000
)

// Anonymous is [Model.Predictor] for a model that is to be saved and handed on: the result holds no fitted row.
// It fits the regression once more, with the same kernel on synthetic landmarks (see [condense]), and so costs about as much as [Fit].
func (m *Model) Anonymous(y *matrix.Dense) *Predictor {
	if m.space.linear { // it has no landmarks
		return m.Predictor(y)
	}
	count := m.syntheticCount()
	pool := matrix.Take(m.problem.x, m.order[:min(len(m.order), ClusterRows*count, pooledRows)])
	points := condense(m.space, m.gains, pool, count)

	p := m.problem
	p.landmarks = nil
	// What the landmarks miss of the kernel acts as noise, so the best penalty is mostly a stronger one.
	s := newSearcher(m.space.withLandmarks(points), p, count, min(m.power+1, strongest))
	s.among = s.space.amongLandmarks(points, m.gains)
	// It finds a solution, as the model's own shows the rows to be finite, and the strongest penalty is far above rounding.
	best := s.try(context.Background(), m.widths)

	mean, products := project(s.phi, m.units.merged(y), p.weights)
	var whitened matrix.Dense
	kernel.Mul(&whitened, best.solver, products)
	return best.predictor(mean, &whitened)
}

// syntheticCount returns the number of synthetic landmarks.
func (m *Model) syntheticCount() int {
	own := len(m.problem.landmarks)
	affordable := int(math.Sqrt(syntheticBudget / float64(m.problem.y.Rows)))
	wanted := syntheticPerLandmark * own
	if own == len(m.order) {
		wanted = syntheticPerRow * own
	}
	return max(own, min(wanted, affordable, mostSynthetic))
}
