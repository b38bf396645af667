// Package ridge is kernel ridge regression with exact leave-one-out predictions.
//
// The RBF kernel is approximated through a random set of landmark rows (Nyström), so time and
// memory are linear in the rows. [Fit] chooses the kernel's width for each block of columns, and the
// penalty, by leave-one-out error. The fitted [Model] then serves any targets on the same rows for two
// matrix products each. Results do not depend on the number of threads.
package ridge

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"

	"github.com/clip2le/clip2le/internal/duplicate"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
)

// DefaultLandmarks keeps a fit to 20,000 rows under a second.
const DefaultLandmarks = 1000

// Options holds the settings of [Fit]. The zero value has the defaults.
type Options struct {
	// Landmarks is the most landmarks to use.
	Landmarks int
	// Seed picks the landmarks.
	Seed uint64
	// Groups names the rows that are copies of each other. A group counts as one row, with its first
	// row's features and the mean of its targets and weights, and is left out as a whole.
	Groups duplicate.Groups
	// Weights holds each row's weight, of which only the ratios matter. A row of weight 0 is only
	// predicted, but its targets must still be finite. Nil, or all 0, weighs the rows equally.
	Weights []float32
	// Blocks holds the widths of the blocks of columns, which are weighed against each other. The first
	// block is a table's own columns, each scaled by itself, and may be empty. Each later one is a
	// pretrained vector, whose columns share one scale. Nil is one block of own columns.
	Blocks []int
	// ColumnWeights holds a factor for each scaled column, or is nil.
	ColumnWeights []float32
}

// Model is a regression on fixed rows, ready for any targets. It refers to its rows, holds 4 bytes per row
// and landmark, and is safe for concurrent use.
type Model struct {
	units *units
	// problem and trial are what was fitted, and the best fit to it.
	problem problem
	trial
	order    []int         // of the units, at random
	basis    *matrix.Dense // Q, with the fit equal to the targets' mean plus Q Q' diag(weights) y
	leverage []float32     // each unit's weight in its own fit
}

// Fit prepares a regression on the rows of x, which are unscaled and may hold NaN, with the widths and
// penalty that predict y best. x has at least one row and one column, and y a row for each.
func Fit(ctx context.Context, x matrix.Matrix, y *matrix.Dense, opts Options) (*Model, error) {
	u := newUnits(y.Rows, opts.Groups, opts.Weights)
	if opts.Groups != nil {
		x = matrix.Take(x, u.firsts)
	}
	order := u.shuffled(rand.New(rand.NewPCG(opts.Seed, 0x41d6e)))
	landmarks := order[:min(cmp.Or(opts.Landmarks, DefaultLandmarks), len(order))]
	m := &Model{units: u, order: order}
	m.problem = problem{x: x, y: folded(u.merged(y)), weights: u.weights, landmarks: landmarks, judged: judgedOf(order)}
	m.trial, m.basis = search(ctx, newSpace(x, landmarks, opts), m.problem, order)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if m.solution == nil {
		return nil, notice.Errorf(notice.BadData, "kernel ridge regression failed: the features or targets are not finite")
	}
	whiten(m.basis, m.solver)
	m.leverage = leverages(m.basis, u.weights, kernel.Sum(u.weights))
	return m, nil
}

// leverages returns the diagonal of the hat matrix at some rows of Q, given their weights and the total of all.
func leverages(basis *matrix.Dense, weights []float32, total float32) []float32 {
	const highest = 0.999 // so that a lone row is not divided by zero
	h := make([]float32, basis.Rows)
	for i, w := range weights {
		h[i] = min(w*(kernel.Dot(basis.Row(i), basis.Row(i))+1/total), highest)
	}
	return h
}

// LeaveOneOut resizes dst and sets each row to its prediction by a fit to y without that row and its group.
// A lone row is predicted as itself. dst must not be y.
func (m *Model) LeaveOneOut(dst, y *matrix.Dense) {
	y = m.units.merged(y)
	mean, products := project(m.basis, y, m.units.weights)
	kernel.Mul(dst, m.basis, products)
	kernel.AddBias(dst, mean)
	for i, h := range m.leverage {
		kernel.Axpby(dst.Row(i), 1/(1-h), dst.Row(i), -h/(1-h), y.Row(i))
	}
	m.units.spread(dst)
}

// LeaveOneOutCentred is [Model.LeaveOneOut] for targets whose mean is known to be zero. Leaving a row out
// moves the others' mean away from it, which would give its targets away, so this undoes that shift.
func (m *Model) LeaveOneOutCentred(dst, y *matrix.Dense) {
	m.LeaveOneOut(dst, y)
	merged, total := m.units.merged(y), kernel.Sum(m.units.weights)
	for i := range dst.Rows {
		unit := m.units.of(i)
		if w := m.units.weights[unit]; w < total {
			kernel.Axpy(dst.Row(i), w/(total-w), merged.Row(unit))
		}
	}
}

// project returns the weighted mean of y's rows, and features' diag(weights) (y - mean).
func project(features, y *matrix.Dense, weights []float32) (mean []float32, products *matrix.Dense) {
	mean = weightedMeans(y, weights)
	weighted := matrix.NewDense(y.Dims())
	for i, w := range weights {
		kernel.Axpby(weighted.Row(i), w, y.Row(i), -w, mean)
	}
	// In this order the product reads the features once, row by row.
	var transposed matrix.Dense
	kernel.MulTN(&transposed, weighted, features)
	products = new(matrix.Dense)
	kernel.Transpose(products, &transposed)
	return mean, products
}

// BlockWeights returns each block's share in the kernel's distances, in the order of [Options.Blocks].
// It is 0 for a block that did not help to predict left-out rows.
func (m *Model) BlockWeights() []float64 {
	shares, total := make([]float64, m.space.blockCount), 0.0
	for b, block := range m.space.blocks {
		shares[block.index] = float64(m.gains[b]) * block.spread
		total += shares[block.index]
	}
	for b := range shares {
		shares[b] /= total
	}
	return shares
}

// ColumnMeans returns the mean of each column of y, summed in float64.
func ColumnMeans(y *matrix.Dense) []float32 { return weightedMeans(y, ones(y.Rows)) }

// weightedMeans returns the weighted mean of each column of y. Sums of a few rows are added in float64.
func weightedMeans(y *matrix.Dense, weights []float32) []float32 {
	const runRows = 32
	sums, run, total := make([]float64, y.Cols), make([]float32, y.Cols), 0.0
	for lo := 0; lo < y.Rows; lo += runRows {
		clear(run)
		for i := lo; i < min(lo+runRows, y.Rows); i++ {
			kernel.Axpy(run, weights[i], y.Row(i))
			total += float64(weights[i])
		}
		for j, v := range run {
			sums[j] += float64(v)
		}
	}
	means := make([]float32, y.Cols)
	for j, sum := range sums {
		means[j] = float32(sum / math.Max(total, math.SmallestNonzeroFloat64))
	}
	return means
}
