package duplicate

import (
	"math"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/scale"
	"github.com/clip2le/clip2le/matrix"
)

// gapOctaves is how many doublings of the squared distance must hold no row for those before them to be a clump.
// The next row is then 6 to 11 times as far as the clump's last, which no smooth density gives so many rows.
const gapOctaves = 5

// Many near copies differ by at most this share of their own size. Without that test, the rows of
// an ordinary table would pass for copies beside some that were entered in far smaller units.
const relativeWidth = 0.1

// precise reports whether a clump of that width about a point is narrow beside the point's distance from the row of zeros.
func precise(width float32, point, zeros []float32) bool {
	return width*width <= relativeWidth*relativeWidth*kernel.SquaredDistance(point, zeros)
}

// thinned returns the points without the rest of each probe's clump. Among many near copies a probe would measure their
// noise, and take that for the table's spacing. Whether a clump is copies is left to the spacing of what remains.
// zeros is the point of a row of zeros.
func thinned(points *matrix.Dense, zeros []float32) *matrix.Dense {
	kept := []int(scale.Span(0, points.Rows))
	octaves := make([]uint8, points.Rows)
	for probe := 0; probe < min(probeRows, len(kept)); probe++ {
		later := kept[probe+1:]
		var counts [math.MaxUint8 + 1]int
		for k, i := range later {
			octaves[k] = octaveOf(kernel.SquaredDistance(points.Row(kept[probe]), points.Row(i)))
			counts[octaves[k]]++
		}
		for _, i := range kept[:probe] {
			counts[octaveOf(kernel.SquaredDistance(points.Row(kept[probe]), points.Row(i)))]++
		}
		edge, found := clumpEdge(counts[:], len(kept)-1)
		if !found || !precise(widthOf(edge), points.Row(kept[probe]), zeros) {
			continue
		}
		kept = kept[:probe+1]
		for k, i := range later {
			if int(octaves[k]) > edge {
				kept = append(kept, i)
			}
		}
	}
	return points.Take(kept)
}

// fractionBits is the number of bits below a float32's exponent.
const fractionBits = 23

// octaveOf returns the exponent of a float that is not negative.
func octaveOf(v float32) uint8 {
	return uint8(math.Float32bits(v) >> fractionBits)
}

// widthOf returns the least distance whose square is in an octave.
func widthOf(octave int) float32 {
	return float32(math.Sqrt(float64(math.Float32frombits(uint32(octave) << fractionBits))))
}

// clumpEdge takes the numbers of a probe's neighbours in each octave, and their total. It returns the first octave that ends a
// clump large enough to mislead [measureSpacing], if enough rows lie outside it to show a spacing.
func clumpEdge(counts []int, total int) (edge int, found bool) {
	inside := 0
	for octave, count := range counts {
		if count == 0 {
			continue
		}
		if inside >= innerRank && octave-edge > gapOctaves {
			return edge, total-inside >= fewestRows
		}
		inside, edge = inside+count, octave
	}
	return 0, false
}
