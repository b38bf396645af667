// Package offset finds what to subtract from a column, so that float32 keeps the differences between its values.
//
// A float32 has 24 bits. Near a Unix time of 1.7e9 its steps are 128 seconds, and 1e9 ± 1 is one value.
package offset

import (
	"math"
	"slices"
)

const (
	// A column is crowded if its spread is below this share of its centre. float32 then has about a thousand steps across the spread, or fewer.
	crowded = 1.0 / (1 << 13)
	// margin allows for the first few values being more spread out than the rest.
	margin = 8
	// FirstRows is enough values for a median that a stray one does not move.
	FirstRows = 16
)

// Of returns a round number near the middle of a column whose differences float32 would lose, and otherwise 0. NaN is a missing value.
func Of(values []float64) float64 {
	centre, spread := centreAndSpread(values)
	isLost := func(v float64) bool { return math.Abs(float64(float32(v))-v) > 0 }
	if spread == 0 || spread >= crowded*math.Abs(centre) || !slices.ContainsFunc(values, isLost) {
		return 0
	}
	if spread < 1 {
		scale := math.Pow10(-int(math.Ceil(math.Log10(spread))))
		return math.Round(centre*scale) / scale
	}
	unit := math.Pow10(int(math.Ceil(math.Log10(spread))))
	return math.Round(centre/unit) * unit
}

// MayNeed reports whether a column that starts with the given values may turn out to need an offset.
func MayNeed(first []float64) bool {
	centre, spread := centreAndSpread(first)
	return math.IsNaN(centre) || spread < margin*crowded*math.Abs(centre)
}

// centreAndSpread returns the median, and the median distance from it of the values that differ from it.
// The first is NaN if there are no values, and the second 0 if all are equal.
func centreAndSpread(values []float64) (centre, spread float64) {
	known := slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	if len(known) == 0 {
		return math.NaN(), 0
	}
	centre = median(known)
	for k, v := range known {
		known[k] = math.Abs(v - centre)
	}
	if distances := slices.DeleteFunc(known, func(d float64) bool { return d == 0 }); len(distances) > 0 {
		spread = median(distances)
	}
	return centre, spread
}

// median sorts the values, and returns the lower of two middle ones.
func median(values []float64) float64 {
	slices.Sort(values)
	return values[(len(values)-1)/2]
}
