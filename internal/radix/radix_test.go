package radix

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestOrderIsAStableSort(t *testing.T) {
	const rows = 3000
	rng := rand.New(rand.NewPCG(1, 1))
	edges := []float64{0, math.Copysign(0, -1), math.Inf(1), math.Inf(-1), 1e-300, -1e-300, 2, -2}
	scores, keys, want := make([]float64, rows), make([]uint64, rows), make([]int, rows)
	for i := range scores {
		scores[i] = 10 * rng.NormFloat64()
		if i%3 == 0 {
			scores[i] = edges[rng.IntN(len(edges))]
		}
		keys[i], want[i] = Falling(scores[i]), i
	}
	slices.SortStableFunc(want, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	if !slices.Equal(Order(keys), want) {
		t.Error("the order differs from that of comparing")
	}
}
