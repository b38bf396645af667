package ridge

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/matrix"
)

const (
	// Widths and penalties are powers of these steps. Width 0 is the mean squared distance.
	widthStep, widest, narrowest     = 2.0, -3, 6
	penaltyStep, lightest, strongest = 3.0, -4, 9
	// faintest is the widest that a block may be beside others, and unused the width of one that is left out.
	faintest, unused = -7, math.MinInt32
	// The widths are compared on so many units and landmarks, at a tenth of the cost of a system of 1,000 landmarks or less.
	coarseRows, coarseLandmarks = 4000, 400
	// rankedRows is enough to place the 17 quantiles that stand for a column's ranks.
	rankedRows = 1000
	// judgedRows is the most units whose leave-one-out errors are measured.
	judgedRows = 2500
	// worthwhile is the factor by which a step must lower the loss.
	worthwhile = 1 - 1e-4
	// clearly is the factor by which the loss must fall to justify a costly step: ranks, or narrower kernels on all units.
	// On many units, narrower kernels take the factor strongly.
	clearly, strongly = 1 - 0.005, 1 - 0.02
)

// judgedOf returns the units to judge, given all in random order. The landmarks come first, and are less like new rows.
func judgedOf(order []int) []int { return order[max(len(order)-judgedRows, 0):] }

// A trial is the best solution at some widths, one for each block. It may have none.
type trial struct {
	widths []int
	power  int // of the penalty
	*solution
}

func (t trial) cost() float64 {
	if t.solution == nil || math.IsNaN(t.loss) {
		return math.Inf(1)
	}
	return t.loss
}

func (t trial) beats(other trial) bool { return t.cost() < worthwhile*other.cost() }

// descend walks from first, the trial at start, in whichever direction is better, within [lo, hi], and returns where it stops.
func descend(first trial, start, lo, hi int, try func(at int) trial) trial {
	best, at := first, start
	for _, step := range []int{1, -1} {
		for next := at + step; next >= lo && next <= hi; next += step {
			t := try(next)
			if !t.beats(best) && best.solution != nil {
				break
			}
			best, at = t, next
		}
		if at != start && best.solution != nil {
			break
		}
	}
	return best
}

// A searcher compares widths on one problem.
type searcher struct {
	problem
	space *space
	// similarities fills dst with those of the units from lo on.
	similarities func(dst *matrix.Dense, lo int, gains []float32)
	among        *matrix.Dense // the kernel between landmarks that are no rows, for which only one width is tried
	phi          *matrix.Dense // the features of the last trial
	power        int           // of the last trial's penalty, from which the next starts
	settled      bool          // whether that penalty is known to be the best
	trials       []trial       // so far
}

// newSearcher returns a searcher on all of p's units, which have so many features. It starts from the penalty of that power.
func newSearcher(sp *space, p problem, features, power int) *searcher {
	s := &searcher{problem: p, space: sp, power: power, phi: matrix.NewDense(p.y.Rows, features)}
	s.similarities = func(dst *matrix.Dense, lo int, gains []float32) {
		sp.similarities(dst, matrix.Slice(p.x, lo, lo+dst.Rows), gains)
	}
	return s
}

// search returns the best trial of p and the units' features under it. It has no solution if there is none or ctx
// has ended. order lists the units in random order, the landmarks first.
func search(ctx context.Context, sp *space, p problem, order []int) (trial, *matrix.Dense) {
	coarse, chosen := searchCoarsely(ctx, sp, p, order[:min(len(order), coarseRows)])
	if chosen.solution == nil {
		return trial{}, nil
	}
	sp = coarse.space
	if line := tryLinear(ctx, coarse, chosen, p); line != nil {
		return line.try(ctx, chosen.widths), line.phi
	}
	full := newSearcher(sp, p, len(p.landmarks), chosen.power)
	if len(full.phi.Data) == len(coarse.phi.Data) {
		full.settled = true
		return full.try(ctx, chosen.widths), full.phi
	}
	// More units and landmarks can bear a narrower kernel, if the targets curve: that is, if a wider one does worse.
	curve := chosen.cost() / coarse.recall(ctx, shifted(chosen.widths, -1)).cost()
	switch {
	case curve > clearly:
		return full.try(ctx, chosen.widths), full.phi
	case curve > strongly && len(order) > 2*coarseRows:
		// A trial on so many units costs more than it could gain, so a near tie goes to the narrower kernel untried.
		narrower := coarse.recall(ctx, shifted(chosen.widths, 1))
		if chosen.cost() > clearly*narrower.cost() {
			chosen = narrower
		}
		full.power = chosen.power
		return full.try(ctx, chosen.widths), full.phi
	}
	return full.narrow(ctx, chosen.widths)
}

// narrow starts at the given widths, and narrows them for as long as that helps. It returns the best trial and its features.
func (s *searcher) narrow(ctx context.Context, widths []int) (trial, *matrix.Dense) {
	best, phi := s.try(ctx, widths), s.phi
	s.phi = matrix.NewDense(phi.Dims())
	for slices.Max(best.widths) < narrowest {
		next := s.try(ctx, shifted(best.widths, 1))
		if !next.beats(best) {
			break
		}
		dwindling := next.cost() > clearly*best.cost()
		best = next
		phi, s.phi = s.phi, phi
		if dwindling {
			break
		}
	}
	return best, phi
}

// searchCoarsely returns the best trial on the given units, and the searcher whose space it is in: sp, or sp with ranks.
func searchCoarsely(ctx context.Context, sp *space, p problem, rows []int) (*searcher, trial) {
	plain := newCoarseSearcher(sp, p, rows)
	best := plain.bestWidths(ctx)
	ranked := sp.ranked(matrix.Take(p.x, rows[:min(len(rows), rankedRows)]), matrix.Take(p.x, p.landmarks))
	if ranked == nil || best.solution == nil {
		return plain, best
	}
	second := newCoarseSearcher(ranked, p, rows)
	second.power = best.power
	widths := best.widths
	if widths[0] == unused {
		widths = with(widths, 0, widest)
	}
	t := second.recall(ctx, widths)
	if !t.beats(best) {
		return plain, best
	}
	t = second.tune(ctx, t, 0, min(widest, widths[0]))
	if t.cost() > clearly*best.cost() {
		return plain, best
	}
	return second, t
}

// newCoarseSearcher takes a few of p's units and landmarks, and keeps their distances. It sets the blocks' spreads.
func newCoarseSearcher(sp *space, p problem, rows []int) *searcher {
	s := &searcher{space: sp, problem: problem{x: matrix.Take(p.x, rows), y: p.y.Take(rows)}}
	var order []int
	for k, i := range rows {
		order = append(order, k)
		s.weights = append(s.weights, p.weights[i])
	}
	s.landmarks = order[:min(len(p.landmarks), coarseLandmarks)]
	s.judged = judgedOf(order)
	s.phi = matrix.NewDense(len(rows), len(s.landmarks))
	var distances []*matrix.Dense
	for _, b := range sp.blocks {
		squared := matrix.NewDense(s.phi.Dims())
		parallel.For(len(rows), chunkRows, func(_, lo, hi int) {
			b.addDistances(squared.Slice(lo, hi), b.points(matrix.Slice(s.x, lo, hi)), 1)
		})
		const least = 1e-6 // for constant columns
		b.spread = max(float64(kernel.Sum(ColumnMeans(squared)))/float64(squared.Cols), least)
		distances = append(distances, squared)
	}
	s.similarities = func(dst *matrix.Dense, lo int, gains []float32) {
		clear(dst.Data)
		for b, squared := range distances {
			kernel.Axpy(dst.Data, -gains[b], squared.Slice(lo, lo+dst.Rows).Data)
		}
		exponentiate(dst.Data)
	}
	return s
}

// bestWidths finds the best width of each block alone. The blocks then join the best one, each as
// far as it helps, so that a useless block stays out however many columns it has.
func (s *searcher) bestWidths(ctx context.Context) trial {
	type lone struct {
		block int
		trial
	}
	var alone []lone
	for b := range s.space.blocks {
		widths := with(slices.Repeat([]int{unused}, len(s.space.blocks)), b, 0)
		alone = append(alone, lone{b, s.tune(ctx, s.recall(ctx, widths), b, widest)})
	}
	slices.SortStableFunc(alone, func(a, b lone) int { return cmp.Compare(a.cost(), b.cost()) })
	best := alone[0].trial
	for _, other := range alone[1:] {
		const newcomer = 2 // steps wider than it is alone, so that it starts by changing little
		widths := with(best.widths, other.block, other.widths[other.block]-newcomer)
		joined := s.tune(ctx, s.recall(ctx, widths), other.block, faintest)
		joined = s.tune(ctx, joined, alone[0].block, faintest)
		if joined.beats(best) {
			best = joined
		}
	}
	return best
}

// tune varies one block's width in a trial, up to the given widest.
func (s *searcher) tune(ctx context.Context, t trial, block, widest int) trial {
	return descend(t, t.widths[block], widest, narrowest, func(width int) trial {
		return s.recall(ctx, with(t.widths, block, width))
	})
}

// recall is [searcher.try] for widths that may have been tried before. It may leave s.phi as it is.
func (s *searcher) recall(ctx context.Context, widths []int) trial {
	for _, t := range s.trials {
		if slices.Equal(t.widths, widths) {
			return t
		}
	}
	t := s.try(ctx, widths)
	s.trials = append(s.trials, t)
	return t
}

// try returns the best solution at the given widths.
func (s *searcher) try(ctx context.Context, widths []int) trial {
	gains := make([]float32, len(widths))
	for b, width := range widths {
		gains[b] = float32(math.Pow(widthStep, float64(width)) / s.space.blocks[b].spread)
	}
	parallel.For(s.phi.Rows, chunkRows, func(_, lo, hi int) {
		if ctx.Err() == nil {
			s.similarities(s.phi.Slice(lo, hi), lo, gains)
		}
	})
	if ctx.Err() != nil {
		return trial{widths: widths}
	}
	among := s.among
	if s.landmarks != nil {
		among = s.phi.Take(s.landmarks)
	}
	system := newSystem(s.problem, s.space, gains, s.phi, among)
	if system == nil {
		return trial{widths: widths}
	}
	solve := func(power int) trial {
		return trial{widths, power, system.solve(math.Pow(penaltyStep, float64(power)))}
	}
	best := solve(s.power)
	if !s.settled || best.solution == nil {
		best = descend(best, s.power, lightest, strongest, solve)
	}
	if math.IsInf(best.cost(), 1) {
		return trial{widths: widths}
	}
	s.power = best.power
	return best
}

// with returns a copy of widths in which one block's is changed.
func with(widths []int, block, width int) []int {
	widths = slices.Clone(widths)
	widths[block] = width
	return widths
}

// shifted returns a copy of widths in which the blocks in use are so many steps narrower.
func shifted(widths []int, steps int) []int {
	widths = slices.Clone(widths)
	for b := range widths {
		if widths[b] != unused {
			widths[b] += steps
		}
	}
	return widths
}
