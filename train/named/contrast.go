package named

import (
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/nn"
	"github.com/clip2le/clip2le/matrix"
)

const (
	// trainSteps ends training early, which is all that holds the prototypes near their start.
	trainSteps = 10
	// trainRate and trainMomentum are for steps that [problem.train] has scaled to each label's curvature.
	trainRate     = 1.5
	trainMomentum = 0.5
)

// train lowers the contrastive loss: each row is drawn to its label's prototype, and away from the
// others. A mean points at what a label's rows share; this turns it to what its rivals' rows lack.
func (p problem) train(fitted *prototypes) {
	vectors, bias := nn.Param{Value: fitted.vectors.Data}, nn.Param{Value: fitted.bias}
	optimiser := nn.SGD{Rate: trainRate, Momentum: trainMomentum}
	for range trainSteps {
		gradient, curvature := p.gradient(fitted)
		for j, bound := range curvature { // so that large and small classes move at one pace
			kernel.Scale(gradient.vectors.Row(j), 1/bound, gradient.vectors.Row(j))
			gradient.bias[j] /= bound
		}
		vectors.Grad, bias.Grad = gradient.vectors.Data, gradient.bias
		optimiser.Step([]nn.Param{vectors, bias})
	}
}

// gradient returns that of the cross-entropy between the members and the prototypes' probabilities.
// A label's curvature is bounded by its sum of probabilities. The bound that is returned also counts its members and its name.
func (p problem) gradient(fitted *prototypes) (gradient prototypes, curvature []float32) {
	errors := fitted.score(p.rows)
	for i := range errors.Rows {
		row := errors.Row(i)
		p.probabilities(row, row)
		if !p.Tags {
			kernel.Scale(row, kernel.Sum(fitted.members.Row(i)), row)
			continue
		}
		for j, share := range p.Shares.Row(i) {
			if !known(share) {
				row[j] = 0
			}
		}
	}
	curvature = columnSums(errors)
	kernel.AddColumnSums(curvature, fitted.members)
	kernel.Affine(curvature, 0.5, curvature, nameWeight)

	kernel.Sub(errors.Data, errors.Data, fitted.members.Data)
	gradient = prototypes{vectors: new(matrix.Dense), bias: columnSums(errors)}
	kernel.MulTN(gradient.vectors, errors, p.rows)
	return gradient, curvature
}
