// Package stats holds the ranks and paired tests that compare methods. All p-values are two-sided.
package stats

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Ranks returns each value's rank, from 1 for the least. Equal values share the mean of their ranks.
func Ranks(values []float64) []float64 {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	ranks := make([]float64, len(values))
	for lo := 0; lo < len(order); {
		hi := lo + 1
		for hi < len(order) && values[order[hi]] == values[order[lo]] {
			hi++
		}
		for _, i := range order[lo:hi] {
			ranks[i] = float64(lo+hi+1) / 2
		}
		lo = hi
	}
	return ranks
}

// mostExact is the most pairs for which Wilcoxon counts every choice of signs.
const mostExact = 50

// Wilcoxon returns the p-value of the signed-rank test on paired differences. Zeros are left
// out. It is exact up to 50 pairs, with ties too, and the normal approximation above.
func Wilcoxon(differences []float64) float64 {
	differences = slices.DeleteFunc(slices.Clone(differences), func(d float64) bool { return d == 0 })
	sizes := make([]float64, len(differences))
	for i, d := range differences {
		sizes[i] = math.Abs(d)
	}
	ranks := Ranks(sizes)
	total, positive := floats.Sum(ranks), 0.0
	for i, d := range differences {
		if d > 0 {
			positive += ranks[i]
		}
	}
	lesser := min(positive, total-positive)
	if len(ranks) > mostExact {
		return 2 * distuv.Normal{Mu: total / 2, Sigma: floats.Norm(ranks, 2) / 2}.CDF(lesser)
	}
	// chance[s] is that of a rank sum of s/2 under random signs. Doubled ranks are whole numbers.
	chance := make([]float64, int(2*lesser)+1)
	chance[0] = 1
	for _, rank := range ranks {
		for s, step := len(chance)-1, int(2*rank); s >= 0; s-- {
			if s >= step {
				chance[s] += chance[s-step]
			}
			chance[s] /= 2
		}
	}
	return min(1, 2*floats.Sum(chance))
}

// FoldT returns the p-value of a paired t-test on the differences of cross-validation folds.
// Folds share training rows, so the variance of the mean is widened by testShare, the ratio of
// test rows to training rows (Nadeau and Bengio's correction). Fewer than two folds give 1.
func FoldT(differences []float64, testShare float64) float64 {
	n := float64(len(differences))
	if n < 2 {
		return 1
	}
	mean, variance := stat.MeanVariance(differences, nil)
	switch {
	case mean == 0:
		return 1
	case variance <= 0:
		return 0
	}
	t := math.Abs(mean) / math.Sqrt(variance*(1/n+testShare))
	return 2 * distuv.StudentsT{Sigma: 1, Nu: n - 1}.Survival(t)
}
