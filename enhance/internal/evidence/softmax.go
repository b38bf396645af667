package evidence

import (
	"slices"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/matrix"
)

// A softmax is a small multinomial regression. It is the one place where scores become probabilities:
//
//	softmax(Σ weight × term + offset + bias + coupled × coupling)
//
// A term has a score for each label. The coupling lets one label's score speak for another, as the steps of
// a scale do, though their order is never given. With all parameters 0, each weight is its prior's centre.
type softmax struct {
	priorWeights, offset []float32
	// couplingDoubt is the deviation of the coupling's prior, or 0 for no coupling.
	couplingDoubt float32
	params        []float32
}

// terms holds what a softmax reads of some rows.
type terms struct {
	weighted []*matrix.Dense
	coupled  *matrix.Dense
	// clusters is nil unless the terms' own spread counts in a calibration's fit.
	clusters *clusters
}

func (t terms) take(rows []int) terms {
	taken := terms{coupled: t.coupled.Take(rows)}
	for _, term := range t.weighted {
		taken.weighted = append(taken.weighted, term.Take(rows))
	}
	return taken
}

func newSoftmax(priorWeights, offset []float32, couplingDoubt float32) softmax {
	labels := len(offset)
	s := softmax{priorWeights: priorWeights, offset: offset}
	size := len(priorWeights) + labels
	if labels <= mostCoupledLabels && couplingDoubt > 0 {
		s.couplingDoubt = couplingDoubt
		size += labels * labels
	}
	s.params = make([]float32, size)
	return s
}

// with returns the softmax that has other parameters, which it does not copy.
func (s softmax) with(params []float32) softmax {
	s.params = params
	return s
}

// split names the parts of the parameters, or of their gradient.
func (s softmax) split(params []float32) (logWeights, bias, coupling []float32) {
	weights, labels := len(s.priorWeights), len(s.offset)
	return params[:weights], params[weights : weights+labels], params[weights+labels:]
}

// weight returns that of term k. It is never negative: a left-out prediction leans away from its own row's label,
// which a negative weight would read.
func (s softmax) weight(k int) float32 {
	const farthest = 30 // keeps a wild step of the search finite
	return s.priorWeights[k] * exp(weightDoubt*min(s.params[k], farthest))
}

// bias returns the part of the logits that all rows share.
func (s softmax) bias() []float32 {
	_, params, _ := s.split(s.params)
	bias := slices.Clone(s.offset)
	addScaled(bias, biasDoubt, params)
	return bias
}

// coupling returns a matrix without rows if there is none.
func (s softmax) coupling() *matrix.Dense {
	_, _, params := s.split(s.params)
	coupling := view(make([]float32, len(params)), len(s.offset))
	kernel.Scale(coupling.Data, s.couplingDoubt, params)
	return coupling
}

// apply resizes dst, and sets it to the rows' probabilities.
func (s softmax) apply(dst *matrix.Dense, t terms) {
	dst.Resize(t.coupled.Dims())
	if s.couplingDoubt > 0 && dst.Rows > 0 {
		kernel.MulSerial(dst, t.coupled, s.coupling())
	} else {
		clear(dst.Data)
	}
	for k, term := range t.weighted {
		kernel.Axpy(dst.Data, s.weight(k), term.Data)
	}
	kernel.AddBias(dst, s.bias())
	softmaxRows(dst)
}

// backward sets grad from the gradient of a loss by the logits, adds that of the prior, and returns the prior's loss.
func (s softmax) backward(grad []float32, t terms, byLogits *matrix.Dense) (loss float64) {
	logWeights, bias, coupling := s.split(grad)
	clear(grad)
	kernel.AddColumnSums(bias, byLogits)
	kernel.Scale(bias, biasDoubt, bias)
	if s.couplingDoubt > 0 {
		kernel.Scale(coupling, s.couplingDoubt, crossProduct(t.coupled, byLogits).Data)
	}
	for k, term := range t.weighted {
		logWeights[k] = weightDoubt * s.weight(k) * kernel.Dot(byLogits.Data, term.Data)
		// Above its centre, a weight's prior is log-normal. Below, it is normal, so that a useless term can reach 0.
		distance, slope := s.params[k], float32(1)
		if distance < 0 {
			slope = exp(weightDoubt * distance)
			distance = (slope - 1) / weightDoubt
		}
		loss += float64(distance*distance) / 2
		logWeights[k] += distance * slope
	}
	return loss + addStandardPrior(s.params[len(logWeights):], grad[len(logWeights):])
}

// curvatures returns about the second derivative of a log-loss on those rows by each parameter, with the prior's 1.
// It is the Fisher information: the variance, under the predicted labels, of what the parameter adds to the logits.
func (s softmax) curvatures(t terms) []float32 {
	var predicted matrix.Dense
	s.apply(&predicted, t)
	curvatures := make([]float32, len(s.params))
	logWeights, bias, coupling := s.split(curvatures)
	for k, term := range t.weighted {
		slope := weightDoubt * s.weight(k)
		for i := range predicted.Rows {
			mean := kernel.Dot(predicted.Row(i), term.Row(i))
			for j, chance := range predicted.Row(i) {
				distance := slope * (term.Row(i)[j] - mean)
				logWeights[k] += chance * distance * distance
			}
		}
	}
	variances := predicted
	for k, chance := range predicted.Data {
		variances.Data[k] = chance * (1 - chance)
	}
	kernel.AddColumnSums(bias, &variances)
	kernel.Scale(bias, biasDoubt*biasDoubt, bias)
	if s.couplingDoubt > 0 {
		squares := matrix.NewDense(t.coupled.Dims())
		kernel.Multiply(squares.Data, t.coupled.Data, t.coupled.Data)
		kernel.Scale(coupling, s.couplingDoubt*s.couplingDoubt, crossProduct(squares, &variances).Data)
	}
	kernel.Affine(curvatures, 1, curvatures, 1)
	return curvatures
}
