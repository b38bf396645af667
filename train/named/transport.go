package named

import (
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/train/internal/sinkhorn"
)

const (
	// countNoise turns the rows' mean doubt into the relative error of the labels' counts. Wrong rows do not
	// scatter evenly, but gather at a few prototypes. On sets of intents, the error was about 1.5 times the doubt.
	countNoise = 1.5
	// sinkhornRounds stops short of the exact marginal, which is only an estimate.
	sinkhornRounds = 6
)

// mostCost caps the cost of a move at a chance of e^-25, which keeps Sinkhorn out of the slow log domain.
const mostCost = 25

// transport shares unlabelled rows out among the labels. Left to the nearest prototype, some labels
// draw far too many rows and others none. Forcing even classes mends that, but ruins a table whose classes are
// not even. So the marginal is estimated: see [transport.marginal].
type transport struct {
	// expected holds the labels' shares as the labelled rows suggest them. Without such rows they are even.
	expected []float32
	// open is 1 for a label that has a name or a labelled row. Nothing could tie a row to any other.
	open []float32
	// doubt is the mean chance, at the first assignment, that a row's nearest prototype is the wrong one.
	doubt  float64
	rounds int
	off    bool
}

func newTransport(p problem, first *matrix.Dense) *transport {
	t := &transport{expected: p.baseLogits(), open: make([]float32, first.Rows), off: p.without.Transport}
	for j := range t.open {
		if length(first.Row(j)) > 0 {
			t.open[j] = 1
		}
	}
	kernel.Softmax(t.expected, t.expected)
	kernel.Multiply(t.expected, t.expected, t.open)
	rescale(t.expected)
	return t
}

// assign returns each row's share of each label, and what the transport added to each label's logit.
func (t *transport) assign(rows, directions *matrix.Dense) (plan *matrix.Dense, shift []float32) {
	plan, shift = new(matrix.Dense), make([]float32, directions.Rows)
	kernel.MulNT(plan, rows, directions)
	kernel.Scale(plan.Data, assignScale, plan.Data)
	var confidence float64
	for i := range plan.Rows {
		kernel.Softmax(plan.Row(i), plan.Row(i))
		kernel.Multiply(plan.Row(i), plan.Row(i), t.open)
		rescale(plan.Row(i))
		confidence += float64(kernel.Max(plan.Row(i)))
	}
	if t.rounds == 0 { // later rounds are surer only because the prototypes have moved to these very rows
		t.doubt = 1 - confidence/float64(plan.Rows)
	}
	t.rounds++
	if t.off {
		return plan, shift
	}

	shift = potentials(plan, t.marginal(plan))
	kernel.Multiply(shift, shift, t.open)
	factors := make([]float32, len(shift))
	kernel.Exp(factors, shift)
	for i := range plan.Rows {
		kernel.Multiply(plan.Row(i), plan.Row(i), factors)
		rescale(plan.Row(i))
	}
	return plan, shift
}

// marginal estimates the labels' shares among the rows, in the manner of James and Stein. The shares that
// the plan counts are shrunk to the expected ones, by the part of their gap that wrong assignments can explain.
func (t *transport) marginal(plan *matrix.Dense) []float32 {
	counted := columnSums(plan)
	rescale(counted)
	var gap float64 // the mean squared relative gap, which is Pearson's chi-squared
	for j, expected := range t.expected {
		if expected > 0 {
			difference := float64(counted[j] - expected)
			gap += difference * difference / float64(expected)
		}
	}
	noise := countNoise * countNoise * t.doubt * t.doubt
	shrinkage := float32(1)
	if gap > noise {
		shrinkage = float32(noise / gap)
	}
	kernel.Axpby(counted, 1-shrinkage, counted, shrinkage, t.expected)
	return counted
}

// potentials returns what to add to each label's logit for the rows of plan to sum to the marginal.
func potentials(plan *matrix.Dense, marginal []float32) []float32 {
	cost := plan.Clone()
	kernel.Log(cost.Data, cost.Data)
	kernel.Scale(cost.Data, -1, cost.Data)
	kernel.Clamp(cost.Data, cost.Data, 0, mostCost)
	source := matrix.NewDense(plan.Rows, 1)
	kernel.Affine(source.Data, 0, source.Data, 1/float32(plan.Rows))
	start := source.Clone() // from these scalings, a plan that has the marginal already is left as it is
	kernel.Log(start.Data, start.Data)
	var solution sinkhorn.Solution
	sinkhorn.New(cost, marginal, 1).Solve(&solution, source, start, sinkhornRounds)
	return solution.LogV.Data
}

// rescale makes values sum to 1, unless all are zero.
func rescale(values []float32) {
	if sum := kernel.Sum(values); sum > 0 {
		kernel.Scale(values, 1/sum, values)
	}
}
