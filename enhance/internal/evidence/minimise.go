package evidence

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/optimize"
)

// An objective returns a loss at the parameters, and sets grad to its gradient.
type objective func(params, grad []float32) float64

const (
	// mostSteps bounds a search. The losses here are smooth, and few searches need half as many.
	mostSteps = 100
	// A search ends when patience steps gain less than leastGain. The losses are in nats over the
	// whole table, where that is far below the noise.
	leastGain, patience = 0.05, 3
)

// minimise moves params to a minimum of f by L-BFGS, and returns the loss there. If ctx ends, it leaves them at the
// best so far. curvatures holds a rough second derivative for each: the search runs in the units that make those 1.
func minimise(ctx context.Context, params, curvatures []float32, f objective) (loss float64) {
	origin := slices.Clone(params)
	point, grad := make([]float32, len(params)), make([]float32, len(params))
	units := make([]float32, len(params))
	for k, curvature := range curvatures {
		units[k] = 1 / sqrt(curvature)
	}
	least := math.Inf(1)
	problem := optimize.Problem{
		Func: func(steps []float64) float64 {
			for k, step := range steps {
				point[k] = origin[k] + units[k]*float32(step)
			}
			loss := f(point, grad)
			if loss < least {
				least = loss
				copy(params, point)
			}
			return loss
		},
		// The More-Thuente search asks for the loss and then the gradient at each point, so one pass serves both.
		Grad: func(dst, _ []float64) {
			for k, v := range grad {
				dst[k] = float64(units[k] * v)
			}
		},
		Status: func() (optimize.Status, error) { return optimize.NotTerminated, ctx.Err() },
	}
	settings := &optimize.Settings{
		MajorIterations: mostSteps, FuncEvaluations: 2 * mostSteps,
		Converger: &optimize.FunctionConverge{Absolute: leastGain, Iterations: patience},
	}
	// Near a minimum, float32 rounding makes the line search fail. The best point so far is then the answer.
	_, _ = optimize.Minimize(problem, make([]float64, len(params)), settings, &optimize.LBFGS{Linesearcher: &optimize.MoreThuente{}})
	return least
}

// addStandardPrior adds to grad the gradient of a standard normal prior on params, and returns its loss.
// Parameters are kept in units of their prior's deviation.
func addStandardPrior(params, grad []float32) (loss float64) {
	for k, v := range params {
		loss += float64(v*v) / 2
		grad[k] += v
	}
	return loss
}
