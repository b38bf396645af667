package ridge

import (
	"context"
	"math"
)

// slope returns the factor on a linear space's points. Under it their products are the first term of
// the RBF kernel's series, so that a penalty means the same in both spaces.
func slope(gain float32) float32 { return float32(math.Sqrt(2 * float64(gain))) }

// tryLinear returns a searcher for plain ridge regression on p, or nil if the kernel is needed. chosen is coarse's best trial.
//
// As the kernel widens, its fit becomes linear. Where the search ends at the widest, and the limit itself does no
// worse, the landmarks only stand in for the columns, and at many times their cost. Few units make that cost too small to save.
func tryLinear(ctx context.Context, coarse *searcher, chosen trial, p problem) *searcher {
	sp := *coarse.space
	if len(sp.blocks) > 1 || sp.blocks[0].dense == nil || chosen.widths[0] > widest || p.y.Rows <= coarseRows {
		return nil
	}
	columns := sp.blocks[0].dense.Rows
	if columns > len(p.landmarks) {
		return nil
	}
	sp.linear = true
	few := coarse.problem
	few.landmarks, p.landmarks = nil, nil
	line := newSearcher(&sp, few, columns, chosen.power).try(ctx, chosen.widths)
	if chosen.beats(line) {
		return nil
	}
	return newSearcher(&sp, p, columns, line.power)
}
