package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
)

func TestEqualValuesShareTheirRanks(t *testing.T) {
	if got := Ranks([]float64{3, 1, 3, 2, 3}); !slices.Equal(got, []float64{4, 1, 4, 2, 4}) {
		t.Errorf("ranks %v", got)
	}
}

func TestWilcoxonAtTheExtremes(t *testing.T) {
	got := []float64{Wilcoxon(nil), Wilcoxon([]float64{0, 0}), Wilcoxon([]float64{1, -1}), Wilcoxon([]float64{1, 2, 0, 3, 4, 5, 6})}
	testkit.Close(t, "p", got, []float64{1, 1, 1, 2.0 / 64}, 1e-12)
}

func TestWilcoxonCountsEveryChoiceOfSigns(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for n := 1; n <= 11; n++ {
		differences, sizes := make([]float64, n), make([]float64, n)
		for i := range sizes {
			sizes[i] = float64(1 + rng.IntN(6))
			differences[i] = math.Copysign(sizes[i], rng.NormFloat64()+0.5)
		}
		ranks := Ranks(sizes)
		imbalance := func(sign func(i int) float64) (sum float64) {
			for i, rank := range ranks {
				sum += math.Copysign(rank, sign(i))
			}
			return math.Abs(sum)
		}
		seen, extreme := imbalance(func(i int) float64 { return differences[i] }), 0.0
		for signs := range 1 << n {
			if imbalance(func(i int) float64 { return float64(signs>>i&1) - 0.5 }) >= seen {
				extreme++
			}
		}
		testkit.Close(t, "p", []float64{Wilcoxon(differences)}, []float64{math.Ldexp(extreme, -n)}, 1e-12)
	}
}

func TestFoldT(t *testing.T) {
	// With two folds t has one degree of freedom, so p is 1 - 2 atan(t) / pi.
	got := []float64{FoldT([]float64{1, 3}, 0), FoldT([]float64{1, 3}, 1.5), FoldT([]float64{1}, 1), FoldT([]float64{0, 0}, 1), FoldT([]float64{2, 2}, 1)}
	testkit.Close(t, "p", got, []float64{1 - 2*math.Atan(2)/math.Pi, 0.5, 1, 1, 0}, 1e-9)
}
