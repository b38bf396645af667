package duplicate

import (
	"math"
	"slices"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/matrix"
)

const (
	// The spacing of the rows is measured from probeRows of them to referenceRows.
	probeRows, referenceRows = 128, 4096
	// fewestRows is the fewest that can show a spacing.
	fewestRows = 12
	// The neighbours of these ranks show the spacing and the dimension. Copies that would reach so far down the list are [thinned].
	innerRank, outerRank = 16, 24
	// denseShare is the quantile of the spacing that counts, so that the densest parts of a table set the radius.
	denseShare = 0.1

	// In any table, rows are copies within nearness times the spacing, unless more than strayShare of the rows would have a stranger so near.
	nearness, strayShare = 0.05, 0.002
	// Where copies abound, the radius may grow to utmostNearness times the spacing. A probe with a stranger just outside it
	// counts strayCost times against it, and the balance must be leastExcess of the probes, which is beyond their sampling noise.
	utmostNearness, strayCost, leastExcess = 0.2, 2, 0.1
)

// spacing says how far apart a table's rows lie. In d dimensions, the number of strangers within a
// distance grows as its d-th power. So the fewer the dimensions, the nearer a copy must be to stand out.
type spacing struct {
	// probes holds each probe's distances to its nearest neighbours, rising.
	probes [][]float64
	// dense is the distance to the neighbour of the inner rank, in the table's dense parts.
	dense float64
	// neighbours is the number of the whole table's rows within the inner distance.
	neighbours float64
	dimension  float64
}

// measureSpacing takes the points of a random sample, each of which stands for so many rows.
func measureSpacing(points *matrix.Dense, rowsPerPoint float64) spacing {
	outer := min(outerRank, points.Rows/2)
	inner := outer * innerRank / outerRank
	probes := min(probeRows, points.Rows)
	s := spacing{probes: make([][]float64, probes), neighbours: float64(inner) * rowsPerPoint}
	reach, growth := make([]float64, probes), make([]float64, probes)
	parallel.For(probes, 1, func(_, p, _ int) {
		distances := nearestDistances(points, p, outer)
		s.probes[p] = distances[1:]
		reach[p] = max(distances[inner], math.SmallestNonzeroFloat32)
		growth[p] = max(distances[outer]/reach[p], 1)
	})
	slices.Sort(reach)
	slices.Sort(growth)
	s.dense = reach[int(denseShare*float64(probes))]
	s.dimension = math.Log(float64(outer)/float64(inner)) / math.Log(growth[probes/2])
	return s
}

// nearestDistances returns the distances from a point to itself and to so many neighbours, rising.
func nearestDistances(points *matrix.Dense, from, count int) []float64 {
	nearest := slices.Repeat([]float64{math.Inf(1)}, count+1)
	for i := range points.Rows {
		squared := float64(kernel.SquaredDistance(points.Row(from), points.Row(i)))
		if squared < nearest[count] {
			place, _ := slices.BinarySearch(nearest, squared)
			nearest = slices.Insert(nearest[:count], place, squared)
		}
	}
	for k, squared := range nearest {
		nearest[k] = math.Sqrt(squared)
	}
	return nearest
}

// between returns the number of probes that have a neighbour further than lo, and no further than hi.
func (s spacing) between(lo, hi float64) (count int) {
	for _, distances := range s.probes {
		if slices.ContainsFunc(distances, func(d float64) bool { return d > lo && d <= hi }) {
			count++
		}
	}
	return count
}

// safeRadius returns the distance within which strangers are rare. At short range a table may have fewer
// dimensions than its spacing shows, as with one number beside some categories. So the radius
// shrinks until the probes leave a gap behind it.
func (s spacing) safeRadius() float64 {
	const gapRadii, stragglers = 4, 2 // the gap's far end, and the probes that may reach into it: one pair
	radius := s.dense * min(math.Pow(strayShare/s.neighbours, 1/s.dimension), nearness)
	for s.between(radius, gapRadii*radius) > stragglers {
		radius /= 2
	}
	return radius
}

// copyRadius returns the least distance that best parts abundant copies from strangers, or 0 if they do not abound.
// Copies leave a gap behind them, whereas chance puts at least as many rows within twice the distance again.
func (s spacing) copyRadius() (best float64) {
	const (
		shrink, tries = 0.85, 30 // down to a hundredth of the utmost radius
		room          = 1.25     // for the copies that lie a little further than any probe's
	)
	bestExcess := leastExcess * float64(len(s.probes))
	radius := utmostNearness * s.dense
	for range tries {
		excess := float64(s.between(-1, radius) - strayCost*s.between(radius, 2*radius))
		if excess >= bestExcess {
			bestExcess, best = excess, room*radius
		}
		radius *= shrink
	}
	return best
}
