// Package radix ranks many rows by a key. On a million rows it is several times as quick as a sort that compares.
package radix

import (
	"math"

	"github.com/clip2le/clip2le/internal/memory"
)

// Falling returns a key that is the lower the higher the score is. The score is not NaN.
func Falling(score float64) uint64 {
	const sign = 1 << 63
	if score == 0 {
		score = 0 // and not -0
	}
	bits := math.Float64bits(score)
	if bits&sign != 0 {
		return bits
	}
	return ^bits &^ sign
}

// Order returns the places of the keys, by rising key. Equal keys keep their order.
func Order(keys []uint64) []int {
	const digitBits = 11 // The counts of one digit fit the first-level cache.
	type entry struct {
		key   uint64
		place int
	}
	entries, spare := memory.Make[entry](len(keys)), memory.Make[entry](len(keys))
	for place, key := range keys {
		entries[place] = entry{key, place}
	}
	for shift := 0; shift < 64; shift += digitBits {
		digit := func(e entry) uint64 { return e.key >> shift & (1<<digitBits - 1) }
		var starts [1<<digitBits + 1]int
		for _, e := range entries {
			starts[digit(e)+1]++
		}
		for d := range 1 << digitBits {
			starts[d+1] += starts[d]
		}
		for _, e := range entries {
			spare[starts[digit(e)]] = e
			starts[digit(e)]++
		}
		entries, spare = spare, entries
	}
	order := memory.Make[int](len(keys))
	for k, e := range entries {
		order[k] = e.place
	}
	return order
}
