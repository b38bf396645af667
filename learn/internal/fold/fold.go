// Package fold deals rows into the folds of a cross-validation.
package fold

import (
	"math/rand/v2"

	"github.com/clip2le/clip2le/internal/duplicate"
)

// Deal returns so many rows in random order, and the fold of each row. Each group goes whole to the
// fold that has the fewest rows so far. A fold stays empty only if there are fewer groups than folds.
func Deal(groups duplicate.Groups, rows, folds int, rng *rand.Rand) (order, foldOf []int) {
	order, foldOf = groups.Shuffled(rng, rows), make([]int, rows)
	sizes := make([]int, folds)
	for lo := 0; lo < rows; {
		hi := groups.Cut(order, lo+1)
		smallest := 0
		for k, size := range sizes {
			if size < sizes[smallest] {
				smallest = k
			}
		}
		for _, i := range order[lo:hi] {
			foldOf[i] = smallest
		}
		sizes[smallest] += hi - lo
		lo = hi
	}
	return order, foldOf
}
