package ridge

import (
	"math/rand/v2"
	"slices"

	"github.com/clip2le/clip2le/internal/duplicate"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/matrix"
)

// units are what the regression is fitted to: each group of copies, and each row that has none.
type units struct {
	firsts  []int     // each unit's first row
	weights []float32 // of the units; those above 0 have a mean of 1

	// These are nil if every row is a unit.
	unit  []int     // of each row
	share []float32 // of each row in its unit's targets
}

func ones(n int) []float32 { return slices.Repeat([]float32{1}, n) }

func newUnits(rows int, groups duplicate.Groups, weights []float32) *units {
	if kernel.Sum(weights) == 0 {
		weights = ones(rows)
	}
	u := &units{firsts: groups.Firsts(rows), weights: slices.Clone(weights)}
	if groups != nil {
		u.group(groups, weights)
	}
	kernel.Scale(u.weights, float32(countPositive(u.weights))/kernel.Sum(u.weights), u.weights)
	return u
}

// group gives each unit the mean of its rows' weights that are above 0.
func (u *units) group(groups duplicate.Groups, weights []float32) {
	u.unit, u.share = make([]int, len(groups)), make([]float32, len(groups))
	for k, i := range u.firsts {
		u.unit[i] = k
	}
	totals, counts := make([]float32, len(u.firsts)), make([]float32, len(u.firsts))
	for i, first := range groups {
		u.unit[i] = u.unit[first]
		if weights[i] > 0 {
			totals[u.unit[i]] += weights[i]
			counts[u.unit[i]]++
		}
	}
	u.weights = make([]float32, len(u.firsts))
	for i, k := range u.unit {
		if weights[i] > 0 {
			u.share[i] = weights[i] / totals[k]
			u.weights[k] = totals[k] / counts[k]
		}
	}
}

func countPositive(weights []float32) (count int) {
	for _, w := range weights {
		if w > 0 {
			count++
		}
	}
	return count
}

// shuffled returns the units that have a weight, in random order.
func (u *units) shuffled(rng *rand.Rand) []int {
	return slices.DeleteFunc(rng.Perm(len(u.weights)), func(k int) bool { return u.weights[k] == 0 })
}

// of returns a row's unit.
func (u *units) of(row int) int {
	if u.unit == nil {
		return row
	}
	return u.unit[row]
}

// merged returns the units' targets, given the rows'. It may be y itself.
func (u *units) merged(y *matrix.Dense) *matrix.Dense {
	if u.unit == nil {
		return y
	}
	merged := matrix.NewDense(len(u.firsts), y.Cols)
	for i, k := range u.unit {
		kernel.Axpy(merged.Row(k), u.share[i], y.Row(i))
	}
	return merged
}

// spread replaces a matrix with a row for each unit by one with a row for each row.
func (u *units) spread(y *matrix.Dense) {
	if u.unit != nil {
		*y = *y.Take(u.unit)
	}
}
