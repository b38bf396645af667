package duplicate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/reshape"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
)

// repeated returns x so many times over, with noise on the copies' cells that are not zero.
func repeated(x *matrix.Dense, times int, noise float32) *matrix.Dense {
	all := x.Clone()
	for k := 1; k < times; k++ {
		again := x.Clone()
		for at, v := range testkit.Normal(uint64(100+k), x.Rows, x.Cols).Data {
			if again.Data[at] != 0 {
				again.Data[at] += noise * v
			}
		}
		reshape.Append(all, again)
	}
	return all
}

// categories returns rows of columns with so many levels, as numbers or as indicators.
func categories(rows, columns, levels int, oneHot bool) *matrix.Dense {
	rng := rand.New(rand.NewPCG(5, 5))
	numbers, indicators := matrix.NewDense(rows, columns), matrix.NewDense(rows, columns*levels)
	for i := range rows {
		for j := range columns {
			level := rng.IntN(levels)
			numbers.Row(i)[j] = float32(level)
			indicators.Row(i)[j*levels+level] = 1
		}
	}
	if oneHot {
		return indicators
	}
	return numbers
}

func words(rows, cols int) *matrix.Dense {
	x := testkit.Normal(3, rows, cols)
	for k, v := range x.Data {
		x.Data[k] = float32(math.Floor(math.Max(float64(v)-1, 0)))
	}
	return x
}

func clusters(rows, cols, count int) *matrix.Dense {
	x, centres := testkit.Normal(6, rows, cols), testkit.Normal(7, count, cols)
	for i := range rows {
		kernel.Axpy(x.Row(i), 4, centres.Row(i%count))
	}
	return x
}

func TestCopiesAreFound(t *testing.T) {
	for name, x := range map[string]*matrix.Dense{
		"5 columns": testkit.Normal(1, 400, 5), "100 columns": testkit.Normal(2, 1500, 100), "few rows": testkit.Normal(2, 30, 10),
		"words": words(400, 500), "clusters": clusters(400, 10, 3), "many categories": categories(400, 10, 6, true),
	} {
		for _, times := range []int{2, 5} {
			for _, noise := range []float32{0, 0.01} {
				g, right := Find(repeated(x, times, noise)), 0
				for i := range x.Rows * times {
					if g.First(i) == i%x.Rows {
						right++
					}
				}
				if share := float64(right) / float64(x.Rows*times); share < 0.99 {
					t.Errorf("%s, %d times, noise %g: only %.3f of the rows are in their group", name, times, noise, share)
				}
			}
		}
	}
}

func TestAnyNumberOfCopiesIsOneGroup(t *testing.T) {
	for _, c := range []struct{ cols, copied, times int }{{8, 5, 15}, {8, 5, 25}, {8, 5, 200}, {100, 1, 5000}, {3, 20, 40}, {20, 300, 30}} {
		for _, noise := range []float32{0, 0.001, 0.01} {
			if noise == 0 && c.copied == 300 || noise == 0.01 && c.cols == 3 {
				continue // a table of equal crowds is one of categories, and in so few columns strangers are as near
			}
			x := testkit.Normal(1, 300, c.cols)
			reshape.Append(x, repeated(x.Slice(0, c.copied), c.times, noise))
			g, right := Find(x), 0
			for i := range x.Rows {
				if i < 300 && g.First(i) == i || i >= 300 && g.First(i) == (i-300)%c.copied {
					right++
				}
			}
			if share := float64(right) / float64(x.Rows); share < 0.99 {
				t.Errorf("%+v, noise %g: only %.3f of the rows are in their group", c, noise, share)
			}
		}
	}
}

func TestNoisyCopiesAreFoundInAPlane(t *testing.T) {
	x := clusters(400, 2, 3)
	g, together := Find(repeated(x, 2, 0.01)), 0
	for i := range x.Rows {
		if g.First(i) == g.First(i+x.Rows) {
			together++
		}
	}
	if groups := len(g.Firsts(2 * x.Rows)); together < 380 || groups < 360 {
		t.Errorf("%d of 400 rows are with their copy, in %d groups", together, groups)
	}
}

func TestAFewNoisyCopiesAreFound(t *testing.T) {
	x := repeated(testkit.Normal(1, 1000, 10), 2, 0.01).Slice(0, 1030)
	if groups := len(Find(x).Firsts(x.Rows)); groups != 1000 {
		t.Errorf("1000 rows and 30 copies make %d groups", groups)
	}
}

func TestChanceMakesNoCopies(t *testing.T) {
	skewed := testkit.Normal(8, 5000, 2)
	kernel.Exp(skewed.Data, skewed.Data)
	distant := clusters(900, 8, 3)
	for i := range distant.Rows {
		distant.Row(i)[i%3] += 1000
		kernel.Affine(distant.Row(i), 1, distant.Row(i), float32(i%3*1000))
	}
	units := clusters(1000, 12, 4)
	kernel.Scale(units.Slice(0, 270).Data, 1000, units.Slice(0, 270).Data)
	shops, places := matrix.NewDense(3000, 8), testkit.Normal(9, 30, 8)
	for i, shop := range categories(3000, 1, 30, false).Data {
		copy(shops.Row(i), places.Row(int(shop)))
	}
	for name, x := range map[string]*matrix.Dense{
		"a line": testkit.Normal(1, 5000, 1), "a plane": testkit.Normal(2, 20000, 2), "skewed": skewed, "wide": testkit.Normal(3, 1000, 50),
		"words": words(1000, 500), "classes of two": clusters(800, 20, 400), "constant": matrix.NewDense(100, 3), "shops": shops,
		"one category": categories(500, 1, 50, true), "three categories": categories(5000, 3, 10, true),
		"levels": categories(5000, 4, 4, false), "thinly filled": categories(3000, 6, 5, true),
		"categories and a number": matrix.Join(categories(1500, 5, 5, true), testkit.Normal(4, 1500, 1)),
		"two units":               units, "three distant classes": distant, "many classes": clusters(3000, 20, 60),
		"many categories and a number": matrix.Join(categories(4000, 1, 100, true), testkit.Normal(4, 4000, 1)),
		"few rows of those":            matrix.Join(categories(200, 3, 3, true), testkit.Normal(4, 200, 1)),
		"a category and a number":      matrix.Join(categories(3000, 1, 5, true), testkit.Normal(4, 3000, 1)),
	} {
		copies := x.Rows - len(Find(x).Firsts(x.Rows))
		if copies > x.Rows/100 {
			t.Errorf("%s: %d of %d rows were taken for copies", name, copies, x.Rows)
		}
	}
}

func TestCrowdsThatMayBeCopiesAreTold(t *testing.T) {
	_, notes := Survey(repeated(testkit.Normal(1, 40, 6), 25, 0))
	if len(notes) != 1 || !strings.Contains(notes[0].Text, "1000 rows have only 40") {
		t.Errorf("got %v", notes)
	}
	if _, notes := Survey(categories(3000, 2, 5, true)); notes != nil {
		t.Errorf("chance explains these rows, but got %v", notes)
	}
}

func TestCopiesAmongCategoriesThatChanceCannotExplain(t *testing.T) {
	x := categories(3000, 6, 5, true)
	g := Find(repeated(x, 2, 0))
	for i := range x.Rows {
		if g.First(i) != g.First(i+x.Rows) {
			t.Fatalf("row %d is parted from its copy", i)
		}
	}
}

func TestOneCopyIsFoundDespiteMissingAndWildCells(t *testing.T) {
	x := testkit.Normal(1, 500, 6)
	x.Row(3)[2] = float32(math.NaN())
	copy(x.Row(7), slices.Repeat([]float32{999999}, 6))
	copy(x.Row(400), x.Row(3))
	for _, stored := range []matrix.Matrix{x, matrix.ToSparse(x)} {
		g := Find(stored)
		if g.First(400) != 3 || len(g.Firsts(500)) != 499 {
			t.Errorf("%T: row 400 is with row %d, in %d groups", stored, g.First(400), len(g.Firsts(500)))
		}
	}
}

func TestGroupsAreTakenJoinedAndShuffledWhole(t *testing.T) {
	g := ByKey([]string{"a", "b", "a", "c", "b", "d"})
	if got := g.Take([]int{4, 3, 1}); !slices.Equal(got, Groups{0, 1, 0}) || g.Take([]int{0, 1}) != nil {
		t.Errorf("taken: %v", got)
	}
	if got := g.Join(ByKey([]int{0, 1, 2, 3, 2, 5})); !slices.Equal(got, Groups{0, 0, 0, 3, 0, 5}) {
		t.Errorf("joined: %v", got)
	}
	for seed := range uint64(20) {
		order := g.Shuffled(rand.New(rand.NewPCG(seed, 0)), 6)
		kept := order[:g.Cut(order, 3)]
		if len(slices.Compact(slices.Sorted(slices.Values(order)))) != 6 ||
			slices.Contains(kept, 0) != slices.Contains(kept, 2) || slices.Contains(kept, 1) != slices.Contains(kept, 4) {
			t.Errorf("%v was cut to %v", order, kept)
		}
	}
}

func TestNoteCountsCopiesAndConflicts(t *testing.T) {
	labels := matrix.FromRows([][]float32{{1, 0}, {1, 0}, {0, 1}, {float32(math.NaN()), 0}, {0, 1}})
	notes := Groups{0, 0, 0, 0, 4}.Notices(labels)
	if len(notes) != 1 || !strings.Contains(notes[0].Text, "3 of 5 rows, 1 of them") || Groups(nil).Notices(labels) != nil {
		t.Errorf("got %v", notes)
	}
}

func BenchmarkFind(b *testing.B) {
	for _, size := range [][2]int{{20_000, 384}, {200_000, 100}} {
		x := testkit.Normal(1, size[0], size[1])
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				Find(x)
			}
		})
	}
}
