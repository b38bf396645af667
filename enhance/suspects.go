package enhance

import (
	"context"
	"slices"

	"github.com/clip2le/clip2le/enhance/internal/evidence"
	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/internal/memory"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/internal/radix"
	"github.com/clip2le/clip2le/internal/scale"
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
	// ChanceWrong is the chance that the given labels are wrong. Under [Votes], those are the row's commonest answers.
	ChanceWrong float64
	// Flagged marks the rows to review: the set with the best F1 that ChanceWrong lets one expect, less those
	// against which nothing speaks but that their label is rare, or that people often err.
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

// mostDoubted is the most labels that a suspect lists as in doubt.
const mostDoubted = 10

// Suspects scores every row, and returns them worst first. Verified and known rows come last, as right.
func (f *Fit) Suspects(ctx context.Context) (_ []Suspect, err error) {
	defer parallel.Recover(&err)
	posterior, err := f.judged(ctx)
	if err != nil {
		return nil, err
	}
	rows := f.in.Labels.Rows
	all, chances := memory.Make[Suspect](rows), memory.Make[float64](rows)
	share := sharedLabels(f.in.Labels.Cols)
	parallel.For(rows, rowsPerTask, func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			cells := f.in.Labels.Row(i)
			v := posterior.Verdict(i, cells)
			all[i] = Suspect{
				Row: i, Score: v.LogOdds, ChanceWrong: v.ChanceWrong, Flagged: v.Contested,
				Labels: share(v.Doubted[:min(len(v.Doubted), mostDoubted)]), Given: share(labelcell.Positives(cells)), Suggested: share(v.Suggested),
			}
			chances[i] = v.ChanceWrong
		}
	})
	// The cut is that of the whole table, so that it stays where it was as the worst rows get verified.
	cutOff := flagCutOff(chances)
	for i := range all {
		all[i].Flagged = all[i].Flagged && all[i].ChanceWrong >= cutOff
	}
	for i := range f.in.settledRows() {
		all[i] = Suspect{Row: i, Score: evidence.Unlabelled, Given: all[i].Given, Suggested: all[i].Suggested}
	}
	return worstFirst(all), nil
}

// sharedLabels returns a function that gives all lists of one label the same storage. In the order of the
// suspects, a million lists of their own would each be a miss of the cache.
func sharedLabels(labels int) func([]int) []int {
	all := scale.Span(0, labels)
	return func(list []int) []int {
		if len(list) != 1 {
			return list
		}
		return slices.Clip(all[list[0] : list[0]+1])
	}
}

// worstFirst sorts small keys in place of the suspects themselves, which are slow to move. Ties keep their order.
func worstFirst(all []Suspect) []Suspect {
	keys := memory.Make[uint64](len(all))
	for i := range all {
		keys[i] = radix.Falling(all[i].Score)
	}
	places := make([]int32, len(all))
	for place, i := range radix.Order(keys) {
		places[i] = int32(place)
	}
	sorted := memory.Make[Suspect](len(all))
	parallel.For(len(all), rowsPerTask, func(_, lo, hi int) {
		for i := lo; i < hi; i++ { // a core waits for scattered reads, but not for scattered writes
			sorted[places[i]] = all[i]
		}
	})
	return sorted
}

// flagCutOff returns the least chance to flag. If the chances are calibrated, flagging the k likeliest
// rows is expected to have the F1 2 sum(their chances) / (k + sum(all chances)). It overwrites chances.
func flagCutOff(chances []float64) float64 {
	var wrong float64
	for _, chance := range chances {
		wrong += chance
	}
	// The F1 has one peak, and a cut below the least flagged chance is never taken.
	chances = slices.DeleteFunc(chances, func(chance float64) bool { return chance < evidence.LeastFlagged })
	slices.Sort(chances)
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
	return max(cutOff, evidence.LeastFlagged)
}
