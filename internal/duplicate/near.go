package duplicate

import (
	"math"
	"math/rand/v2"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/matrix"
)

const (
	// Rows are compared if they share a box in any of several grids, each of which cuts gridAxes axes of the sketch into steps.
	grids, gridAxes = 6, 12
	// A step is so many times the safe radius, or the radius of abundant copies. Over 99% of the pairs
	// that lie a twentieth of a step apart are found.
	safeStep, copyStep = 10, 16
	// comparedRows is the most earlier rows of its box that a row is compared with.
	comparedRows = 8
	// leastRadius is about the rounding error of a sketch.
	leastRadius = 1e-6
)

// nearRows returns the groups among the distinct rows that lie far closer together than rows otherwise do.
func nearRows(x matrix.Matrix, distinct []int) Groups {
	if len(distinct) < fewestRows {
		return nil
	}
	s := newSketcher(x)
	sample := s.sketch(new(sketches), sampleOf(distinct, referenceRows))
	spacing := measureSpacing(thinned(sample, s.zeros), float64(len(distinct))/float64(sample.Rows))
	safe, abundant := float32(spacing.safeRadius()), float32(spacing.copyRadius())
	radius := max(safe, abundant)
	if radius < leastRadius {
		return nil
	}
	step := max(safeStep*safe, copyStep*abundant) / float32(math.Sqrt(sketchWidth)) // along one axis
	rows, _ := x.Dims()
	g := alone(rows)
	var pair sketches
	for _, boxes := range boxesOf(s, distinct, step) {
		before := predecessors(boxes)
		for k, i := range distinct {
			other := before[k]
			for tries := 0; other >= 0 && tries < comparedRows; tries++ {
				a, b := int32(i), int32(distinct[other])
				if g.root(a) == g.root(b) {
					break
				}
				if s.distance(&pair, int(a), int(b)) <= radius {
					g.link(a, b)
				}
				other = before[other]
			}
		}
	}
	return withoutClusters(s, g.flattened(), radius)
}

// boxesOf returns, for each grid, a hash of the box that each of the rows is in.
func boxesOf(s *sketcher, rows []int, side float32) [grids][]uint32 {
	rng := rand.New(rand.NewPCG(2, 2))
	var boxes [grids][]uint32
	var offsets [grids][gridAxes]float32
	for g := range grids {
		boxes[g] = make([]uint32, len(rows))
		for a := range gridAxes {
			offsets[g][a] = rng.Float32()
		}
	}
	scratch := make([]sketches, parallel.Workers())
	parallel.For(len(rows), chunkRows, func(worker, lo, hi int) {
		points := s.sketch(&scratch[worker], rows[lo:hi])
		kernel.Scale(points.Data, 1/side, points.Data)
		for i := range points.Rows {
			point := points.Row(i)
			for g := range grids {
				const odd = 0x9e3779b97f4a7c15 // spreads the steps over the bits
				var hash uint64
				for a, offset := range offsets[g] {
					step := math.Floor(float64(point[(g*gridAxes+a)%sketchWidth] + offset))
					hash = (hash + uint64(int64(step))) * odd
				}
				boxes[g][lo+i] = uint32(mix(hash))
			}
		}
	})
	return boxes
}

// withoutClusters parts the groups that are dense regions and no copies: those that
// were linked step by step into something wider than twice the radius, and crowds that are not [precise].
func withoutClusters(s *sketcher, g Groups, radius float32) Groups {
	sizes, cluster := g.sizes(), make([]bool, len(g))
	var pair sketches
	for i, first := range g {
		if int(first) != i && !cluster[first] && sizes[first] > 2 {
			width := s.distance(&pair, i, int(first))
			cluster[first] = width > 2*radius || sizes[first] > crowdRows && !precise(width, pair.points.Row(0), s.zeros)
		}
	}
	for i, first := range g {
		if cluster[first] {
			g[i] = int32(i)
		}
	}
	return g.orNil()
}
