package votes

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/clip2le/clip2le/matrix"
)

// ballotsOf takes each row's answers, each a set of labels.
func ballotsOf(labels int, rows [][][]int32) *Ballots {
	b := &Ballots{Ticks: matrix.NewSparse(labels)}
	for i, answers := range rows {
		for _, ticks := range answers {
			b.Row = append(b.Row, int32(i))
			b.Ticks.AppendRow(ticks, slices.Repeat([]float32{1}, len(ticks)))
		}
	}
	return b
}

func wantAlpha(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if near := math.Abs(got-want) <= tolerance; !near {
		t.Errorf("%s: alpha is %g, want %g", what, got, want)
	}
}

// The example of four observers and twelve units in "Computing Krippendorff's Alpha-Reliability".
func TestAlphaMatchesThePublishedExample(t *testing.T) {
	counts := matrix.FromRows([][]float32{
		{3, 0, 0, 0, 0}, {0, 3, 1, 0, 0}, {0, 0, 4, 0, 0}, {0, 0, 4, 0, 0}, {0, 4, 0, 0, 0}, {1, 1, 1, 1, 0},
		{0, 0, 0, 4, 0}, {3, 1, 0, 0, 0}, {0, 4, 0, 0, 0}, {0, 0, 0, 0, 3}, {2, 0, 0, 0, 0}, {0, 0, 1, 0, 0},
	})
	nominal, ordinal := FromCounts(counts).Agreement(nil), FromCounts(counts).Agreement([]float64{1, 2, 3, 4, 5})
	wantAlpha(t, "nominal", nominal.Alpha, 0.743, 0.0005)
	wantAlpha(t, "ordinal", ordinal.Alpha, 0.815, 0.0005)
	if nominal.Level != Nominal || ordinal.Level != Ordinal || nominal.Rows != 11 {
		t.Errorf("got %+v and %+v", nominal, ordinal)
	}
}

// plainAlpha compares every pair of answers.
func plainAlpha(rows [][][]int32, distance func(a, b []int32) float64) float64 {
	pairs := func(answers [][]int32) (sum float64) {
		for _, a := range answers {
			for _, b := range answers {
				sum += distance(a, b)
			}
		}
		return sum / float64(len(answers)-1)
	}
	var observed float64
	var all [][]int32
	for _, answers := range rows {
		if len(answers) > 1 {
			observed += pairs(answers)
			all = append(all, answers...)
		}
	}
	return 1 - observed/pairs(all)
}

func differIn(labels ...int32) func(a, b []int32) float64 {
	return func(a, b []int32) (differences float64) {
		for _, j := range labels {
			if slices.Contains(a, j) != slices.Contains(b, j) {
				differences++
			}
		}
		return differences
	}
}

func TestAlphaOfTagsMatchesAllPairs(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	rows := make([][][]int32, 60)
	for i := range rows {
		usual := rng.Int32N(4)
		for range rng.IntN(5) {
			rows[i] = append(rows[i], slices.Compact(slices.Sorted(slices.Values([]int32{usual, rng.Int32N(4)}))))
		}
	}
	got := ballotsOf(4, rows).Agreement(nil)
	if got.Level != Tags {
		t.Errorf("the level is %s", got.Level)
	}
	wantAlpha(t, "all tags", got.Alpha, plainAlpha(rows, differIn(0, 1, 2, 3)), 1e-12)
	for j := range int32(4) {
		wantAlpha(t, "one tag", got.ByLabel[j], plainAlpha(rows, differIn(j)), 1e-12)
	}
}

func TestOrdinalAlphaFollowsTheStepsNotTheColumns(t *testing.T) {
	inOrder := ballotsOf(3, [][][]int32{{{0}, {1}}, {{2}, {2}, {1}}, {{0}, {0}}})
	moved := ballotsOf(3, [][][]int32{{{1}, {2}}, {{0}, {0}, {2}}, {{1}, {1}}})
	wantAlpha(t, "moved columns", moved.Agreement([]float64{10, -1, 0}).Alpha, inOrder.Agreement([]float64{1, 2, 3}).Alpha, 1e-12)
}

func TestAlphaWithNothingToCompare(t *testing.T) {
	if got := ballotsOf(2, [][][]int32{{{0}}, {{1}}}).Agreement(nil); got != nil {
		t.Errorf("one ballot a row gives %+v", got)
	}
	for _, steps := range [][]float64{nil, {1, 2}} {
		if got := ballotsOf(2, [][][]int32{{{0}, {0}}, {{0}, {0}, {0}}}).Agreement(steps); !math.IsNaN(got.Alpha) {
			t.Errorf("one answer throughout gives %+v", got)
		}
	}
}
