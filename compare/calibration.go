package compare

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"github.com/clip2le/clip2le/matrix"
)

// calibration turns a regression's predicted shares z, which may be negative or too sure, into probabilities:
//
//	softmax(w₀ log r + w₁ z + w₂ log(max(z, 0) + floor))
//
// where r holds the labels' rates. The second term suits classes that are well apart, and the third
// shares that are already about right. With w = (1, 0, 0) it predicts the rates.
type calibration [3]float64

var ratesOnly = calibration{1, 0, 0}

// floor keeps the third term finite. It is about the error of a good regression's shares.
const floor = 0.01

// evidence is what a calibration is fitted to, or scored on.
type evidence struct {
	shares, predicted *matrix.Dense
	logRates          []float64
}

// terms returns what the weights multiply, for label j of row i.
func (e evidence) terms(i, j int) [3]float64 {
	z := float64(e.predicted.Row(i)[j])
	return [3]float64{e.logRates[j], z, math.Log(max(z, 0) + floor)}
}

// loss returns row i's cross-entropy, and adds its gradient to grad unless that is nil.
func (e evidence) loss(w calibration, i int, grad []float64) float64 {
	terms, logits := make([][3]float64, e.shares.Cols), make([]float64, e.shares.Cols)
	for j := range logits {
		terms[j] = e.terms(i, j)
		logits[j] = floats.Dot(w[:], terms[j][:])
	}
	normaliser := floats.LogSumExp(logits)
	var loss float64
	for j, share := range e.shares.Row(i) {
		loss += float64(share) * (normaliser - logits[j])
		if grad != nil {
			floats.AddScaled(grad, math.Exp(logits[j]-normaliser)-float64(share), terms[j][:])
		}
	}
	return loss
}

// objective is the rows' mean loss under a wide normal prior around ratesOnly, which keeps
// the weights finite when no row is predicted wrongly. It sets grad unless that is nil.
func (e evidence) objective(w calibration, rows []int, grad []float64) float64 {
	const priorVariance = 100
	clear(grad)
	var total float64
	for _, i := range rows {
		total += e.loss(w, i, grad)
	}
	for k := range w {
		total += (w[k] - ratesOnly[k]) * (w[k] - ratesOnly[k]) / (2 * priorVariance)
		if grad != nil {
			grad[k] += (w[k] - ratesOnly[k]) / priorVariance
		}
	}
	floats.Scale(1/float64(len(rows)), grad)
	return total / float64(len(rows))
}

// fit minimises the objective, which is convex, over the weights' square roots. No weight may be negative: a
// label that is common in a fold is rare in the others, so reversing their prediction would pass for skill.
func (e evidence) fit(rows []int) calibration {
	const mostRows = 5000 // Three weights need no more.
	if stride := (len(rows) + mostRows - 1) / mostRows; stride > 1 {
		var sample []int
		for chunk := range slices.Chunk(rows, stride) {
			sample = append(sample, chunk[0])
		}
		rows = sample
	}
	problem := optimize.Problem{
		Func: func(roots []float64) float64 { return e.objective(squares(roots), rows, nil) },
		Grad: func(grad, roots []float64) {
			e.objective(squares(roots), rows, grad)
			floats.Mul(grad, roots)
			floats.Scale(2, grad)
		},
	}
	// An error means that rounding ended a line search, and the result is still the best point seen.
	result, _ := optimize.Minimize(problem, []float64{0.5, 0.5, 0.5}, &optimize.Settings{GradientThreshold: 1e-6, MajorIterations: 100}, &optimize.BFGS{})
	return squares(result.X)
}

func squares(roots []float64) (w calibration) {
	floats.MulTo(w[:], roots, roots)
	return w
}

// logRates returns the logarithm of each label's rate among rows, with half a row added to each.
func logRates(shares *matrix.Dense, rows []int) []float64 {
	rates := slices.Repeat([]float64{0.5}, shares.Cols)
	for _, i := range rows {
		for j, share := range shares.Row(i) {
			rates[j] += float64(share)
		}
	}
	total := floats.Sum(rates)
	for j, rate := range rates {
		rates[j] = math.Log(rate / total)
	}
	return rates
}

// losses returns each row's loss. A fold's calibration is fitted to the other folds' held-back predictions, since
// codes are too sure of the rows that they were trained on.
func (f *folds) losses(predicted *matrix.Dense) []float64 {
	return f.lossesUnder(predicted, evidence.fit)
}

// rateLosses is [folds.losses] for the labels' rates alone.
func (f *folds) rateLosses() []float64 {
	return f.lossesUnder(matrix.NewDense(f.shares.Dims()), func(evidence, []int) calibration { return ratesOnly })
}

func (f *folds) lossesUnder(predicted *matrix.Dense, choose func(e evidence, rows []int) calibration) []float64 {
	losses := make([]float64, f.shares.Rows)
	for fold, held := range f.held {
		others := f.others(fold)
		e := evidence{f.shares, predicted, logRates(f.shares, others)}
		w := choose(e, others)
		for _, i := range held {
			losses[i] = e.loss(w, i, nil)
		}
	}
	return losses
}
