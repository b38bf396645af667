package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
)

// noiseErrors is how many standard errors a difference must pass to count.
const noiseErrors = 2

// rank fills in the scores and the verdict.
func (r *Result) rank(f *folds, entries []*entry) {
	r.Rows = len(slices.Concat(f.held...))
	for _, e := range entries {
		e.LogLoss = floats.Sum(e.losses) / float64(r.Rows)
	}
	slices.SortStableFunc(entries, func(a, b *entry) int { return cmp.Compare(a.LogLoss, b.LogLoss) })
	best := entries[slices.IndexFunc(entries, func(e *entry) bool { return !e.Baseline })]
	for _, e := range entries {
		e.Behind = e.LogLoss - best.LogLoss
		e.StandardError = f.standardError(floats.SubTo(make([]float64, len(e.losses)), e.losses, best.losses))
		e.Noise = e != best && math.Abs(e.Behind) <= noiseErrors*e.StandardError
		r.Scores = append(r.Scores, e.Score)
	}
	r.Best, r.Verdict = best.Name, verdict(best.Name, r.Scores)
}

// standardError returns that of the mean of the rows' paired differences. It is the larger of two: over the
// rows, with copies as one; and over the folds, which also shows how much each fit depends on its random start.
func (f *folds) standardError(differences []float64) float64 {
	byGroup, byFold := make([]cluster, f.shares.Rows), make([]cluster, len(f.held))
	for fold, held := range f.held {
		for _, i := range held {
			byGroup[f.copies.First(i)].add(differences[i])
			byFold[fold].add(differences[i])
		}
	}
	return max(clusteredError(byGroup), clusteredError(byFold))
}

// cluster is some values that may err together.
type cluster struct{ count, sum float64 }

func (c *cluster) add(value float64) {
	c.count++
	c.sum += value
}

// clusteredError returns the standard error of the mean of all the values, for two or more independent clusters.
func clusteredError(clusters []cluster) float64 {
	clusters = slices.DeleteFunc(clusters, func(c cluster) bool { return c.count == 0 })
	var count, sum, squares float64
	for _, c := range clusters {
		count += c.count
		sum += c.sum
	}
	for _, c := range clusters {
		residual := c.sum - c.count*sum/count
		squares += residual * residual
	}
	n := float64(len(clusters))
	return math.Sqrt(squares*n/(n-1)) / count
}

func verdict(best string, scores []Score) string {
	var tied []string
	var asGood *Score // The best baseline that the best variant does not clearly beat.
	for i, s := range scores {
		clearlyBehind := s.Behind > 0 && !s.Noise
		switch {
		case s.Name == best || clearlyBehind:
		case s.Name == ratesName:
			return "No variant predicts the labels better than their rates alone do, so this data cannot rank them."
		case !s.Baseline:
			tied = append(tied, s.Name)
		case asGood == nil:
			asGood = &scores[i]
		}
	}
	text := fmt.Sprintf("%s is best, by more than noise.", best)
	if len(tied) > 0 {
		text = fmt.Sprintf("The difference between %s and %s is noise; take whichever is faster.", best, strings.Join(tied, " or "))
	}
	switch {
	case asGood == nil:
		return text
	case asGood.Noise:
		return fmt.Sprintf("%s The baseline (%s) does as well.", text, asGood.Name)
	}
	return fmt.Sprintf("%s The baseline (%s) does better than any of them.", text, asGood.Name)
}
