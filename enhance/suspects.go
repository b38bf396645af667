package enhance

import (
	"cmp"
	"context"
	"slices"

	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/internal/parallel"
)

// Suspect tells how strongly a row's features contradict its labels.
type Suspect struct {
	// Row counts from 0.
	Row int
	// Score estimates the log-odds that the row's labels are wrong. Higher is worse.
	Score float64
	// Labels holds up to ten columns in doubt, the most doubtful first. It may be empty.
	Labels []int
	// Given holds the row's positive labels, and Suggested those that it should have if they are wrong. Both rise.
	Given, Suggested []int
	// ChanceWrong is the chance that the given labels are wrong. Under [Votes], wrong means that most
	// people would answer otherwise.
	ChanceWrong float64
	// Flagged marks the rows to review: the set with the best F1 that ChanceWrong lets one expect.
	Flagged bool
}

// Suspects fits the table, and returns [Fit.Suspects]. It skips the rows' distributions. Codes are
// not used, because they have learnt each row's own labels, right or wrong.
func (p Posterior) Suspects(ctx context.Context, in Input) (_ []Suspect, err error) {
	defer parallel.Recover(&err)
	in.Codes = nil
	fit, err := p.fit(ctx, in)
	if err != nil {
		return nil, err
	}
	return fit.Suspects(ctx)
}

// Suspects scores every row, and returns them worst first. Each row is judged by the regression on the other rows.
func (f *Fit) Suspects(ctx context.Context) (_ []Suspect, err error) {
	defer parallel.Recover(&err)
	doubts, err := f.observation.Doubts(ctx)
	if err != nil {
		return nil, err
	}
	all := make([]Suspect, len(doubts))
	chances := make([]float64, len(doubts))
	for i, d := range doubts {
		given := labelcell.Positives(f.in.Labels.Row(i))
		all[i] = Suspect{Row: i, Score: d.Score, Labels: d.Labels, Given: given, Suggested: d.Suggested, ChanceWrong: d.ChanceWrong}
		chances[i] = d.ChanceWrong
	}
	cutOff := flagCutOff(chances)
	for i := range all {
		all[i].Flagged = all[i].ChanceWrong >= cutOff
	}
	slices.SortFunc(all, func(a, b Suspect) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Row, b.Row)) })
	return all, nil
}

// leastFlagged is the least chance that is ever flagged. On clean labels the best F1 is near 0
// wherever the cut is, and a list in which fewer than one row in five is wrong is not worth a review.
const leastFlagged = 0.2

// flagCutOff returns the least chance to flag. If the chances are calibrated, flagging the k likeliest
// rows is expected to have the F1 2 sum(their chances) / (k + sum(all chances)). It sorts chances.
func flagCutOff(chances []float64) float64 {
	slices.Sort(chances)
	var wrong float64
	for _, chance := range chances {
		wrong += chance
	}
	cutOff := 1.0
	var found, flagged, best float64
	for _, chance := range slices.Backward(chances) {
		found += chance
		flagged++
		f1 := 2 * found / (flagged + wrong)
		if f1 > best {
			best, cutOff = f1, chance
		}
	}
	return max(cutOff, leastFlagged)
}
