package ridge

import (
	"math"
	"slices"
	"testing"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
)

// landmarksOf returns the landmarks of a predictor's only block, and the points of x there.
func landmarksOf(p *Predictor, x matrix.Matrix) (landmarks, points *matrix.Dense) {
	b := p.space.blocks[0]
	transposed := b.dense
	if transposed == nil {
		transposed = matrix.ToDense(b.sparse)
	}
	landmarks = new(matrix.Dense)
	kernel.Transpose(landmarks, transposed)
	return landmarks, matrix.ToDense(b.points(x))
}

// nearest returns the distance from a point to the nearest row of x but one, which may be -1.
func nearest(point []float32, x *matrix.Dense, but int) float64 {
	least := float32(math.Inf(1))
	for i := range x.Rows {
		if i != but {
			least = min(least, kernel.SquaredDistance(point, x.Row(i)))
		}
	}
	return math.Sqrt(float64(least))
}

// words returns sparse rows. Each has a word of its own, in the column of its number.
func words(rows int) *matrix.Dense {
	const common = 200
	x, noise := matrix.NewDense(rows, rows+common), testkit.Normal(1, rows, common)
	for i := range rows {
		x.Row(i)[i] = 1
		for j, v := range noise.Row(i) {
			if v > 1.3 {
				x.Row(i)[rows+j] = 1
			}
		}
	}
	return x
}

func TestNoLandmarkIsNearARow(t *testing.T) {
	for name, x := range map[string]*matrix.Dense{
		"a table": testkit.Normal(1, 200, 30), "vectors": testkit.Normal(2, 60, 384),
		"a tiny table": testkit.Normal(3, 5, 30), "words": words(100),
	} {
		y := testkit.Normal(4, x.Rows, 2)
		landmarks, points := landmarksOf(fit(t, x, y, 0).Anonymous(y), x)
		for i := range points.Rows {
			if share := nearest(points.Row(i), landmarks, -1) / nearest(points.Row(i), points, i); share < 0.15 {
				t.Errorf("%s: a landmark is only %.2f times as far from row %d as its nearest neighbour is", name, share, i)
			}
		}
	}
}

func TestLandmarksHoldNothingThatOnlyOneRowHas(t *testing.T) {
	const n = 100
	categories := testkit.Normal(1, n, 4)
	for i := range n {
		categories.Row(i)[0] = 0
	}
	categories.Row(7)[0] = 1
	for lone, x := range map[int]*matrix.Dense{1: categories, n: words(n)} {
		y := testkit.Normal(2, n, 1)
		landmarks, _ := landmarksOf(fit(t, x, y, 0).Anonymous(y), x)
		for l := range landmarks.Rows {
			if kernel.SquaredDistance(landmarks.Row(l)[:lone], landmarks.Row(0)[:lone]) > 1e-10 {
				t.Fatalf("landmark %d stands out in one of the first %d columns", l, lone)
			}
		}
	}
}

func TestClustersPartTheRows(t *testing.T) {
	for _, n := range []int{1, ClusterRows, 2*ClusterRows - 1, 2 * ClusterRows, 203} {
		x, y := wavy(1, n)
		m := fit(t, x, y, 0)
		clusters := neighbourClusters(m.space.withLandmarks(m.space.points(x)), m.gains, x)
		all := slices.Sorted(slices.Values(slices.Concat(clusters...)))
		small := slices.ContainsFunc(clusters, func(c []int) bool { return len(c) < min(n, ClusterRows) })
		if small || len(all) != n || len(slices.Compact(all)) != n {
			t.Errorf("%d rows gave the clusters %v", n, clusters)
		}
		var predicted matrix.Dense
		if m.Anonymous(y).Predict(&predicted, x); math.IsNaN(float64(kernel.Sum(predicted.Data))) {
			t.Errorf("%d rows gave NaN", n)
		}
	}
}

func TestAnonymousPredictsNewRowsAsWell(t *testing.T) {
	const n = 300
	x, y := wavy(3, 10*n)
	kernel.Axpy(y.Data, 0.3, testkit.Normal(9, y.Rows, y.Cols).Data)
	m := fit(t, x.Slice(0, n), y.Slice(0, n), 0)
	var exact, anonymous matrix.Dense
	m.Predictor(y.Slice(0, n)).Predict(&exact, x.Slice(n, x.Rows))
	m.Anonymous(y.Slice(0, n)).Predict(&anonymous, x.Slice(n, x.Rows))
	if ratio := meanSquare(&anonymous, y.Slice(n, y.Rows)) / meanSquare(&exact, y.Slice(n, y.Rows)); ratio > 1.03 {
		t.Errorf("the error is %.3f times that with the rows for landmarks", ratio)
	}
}
