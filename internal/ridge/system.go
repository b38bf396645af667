package ridge

import (
	"math/rand/v2"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/matrix"
)

const (
	// jitter keeps the kernel among the landmarks positive definite in float32.
	jitter = 1e-3
	// searchedTargets is the most columns of targets that the search works on.
	searchedTargets = 64
)

// A problem is the units on which widths and penalties are compared.
type problem struct {
	x         matrix.Matrix
	y         *matrix.Dense
	weights   []float32
	landmarks []int // rows of x, or nil if the landmarks are no rows
	judged    []int // the rows whose leave-one-out errors make the loss
}

// folded returns y, or if that is very wide, sums of its columns with random signs. The squared error
// of a linear fit to those is on average that of the same fit to y.
func folded(y *matrix.Dense) *matrix.Dense {
	if y.Cols <= searchedTargets {
		return y
	}
	rng := rand.New(rand.NewPCG(1, 1))
	signs, sums := matrix.NewDense(y.Cols, searchedTargets), new(matrix.Dense)
	for j := range y.Cols {
		signs.Row(j)[j%searchedTargets] = float32(2*rng.IntN(2) - 1)
	}
	kernel.Mul(sums, y, signs)
	return sums
}

// features is the way from rows to centred Nyström features.
type features struct {
	space    *space
	gains    []float32
	centre   []float32     // the mean similarity to each landmark
	whitener *matrix.Dense // of the kernel among the landmarks; nil in a linear space
}

// A system is the normal equations of a problem at one kernel width.
type system struct {
	problem
	features
	phi      *matrix.Dense // the units' features
	gram     *matrix.Dense
	mean     []float32     // of the targets
	products *matrix.Dense // of the features with the targets
	basis    *matrix.Dense // scratch, for the judged rows
}

// A solution is a system's at one penalty.
type solution struct {
	features
	penalty float64
	solver  *matrix.Dense // the whitener of the penalised Gram matrix
	loss    float64
}

// newSystem turns phi, the units' similarities to the landmarks under the gains, into their features.
// among is the kernel between the landmarks, or nil in a linear space. It returns nil if there are no features.
func newSystem(p problem, sp *space, gains []float32, phi, among *matrix.Dense) *system {
	s := &system{problem: p, features: features{space: sp, gains: gains, centre: weightedMeans(phi, p.weights)}, phi: phi, basis: new(matrix.Dense)}
	for shift := jitter; among != nil && s.whitener == nil; shift *= 10 {
		if shift > 1 {
			return nil
		}
		s.whitener = whitener(among, shift)
	}
	parallel.For(phi.Rows, chunkRows, func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			kernel.Sub(phi.Row(i), phi.Row(i), s.centre)
		}
	})
	if s.whitener != nil {
		whiten(phi, s.whitener)
	}
	s.gram = gram(phi, p.weights)
	s.mean, s.products = project(phi, p.y, p.weights)
	return s
}

// solve returns the solution at a penalty, or nil if rounding leaves none.
func (s *system) solve(penalty float64) *solution {
	solver := whitener(s.gram, penalty)
	if solver == nil {
		return nil
	}
	s.basis.Resize(len(s.judged), s.phi.Cols)
	weights := make([]float32, len(s.judged))
	for k, i := range s.judged {
		copy(s.basis.Row(k), s.phi.Row(i))
		weights[k] = s.weights[i]
	}
	whiten(s.basis, solver)
	var coefficients, fitted matrix.Dense
	kernel.Mul(&coefficients, solver, s.products)
	kernel.Mul(&fitted, s.basis, &coefficients)
	kernel.AddBias(&fitted, s.mean)
	var loss float64
	for k, h := range leverages(s.basis, weights, kernel.Sum(s.weights)) {
		squared := kernel.SquaredDistance(fitted.Row(k), s.y.Row(s.judged[k]))
		loss += float64(weights[k] * squared / ((1 - h) * (1 - h)))
	}
	return &solution{features: s.features, penalty: penalty, solver: solver, loss: loss}
}
