package learner

import (
	"math"
	"slices"
	"testing"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/knn"
	"github.com/clip2le/clip2le/internal/ridge"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/learn/internal/metric"
	"github.com/clip2le/clip2le/matrix"
)

func TestSVRReachesItsMinimum(t *testing.T) {
	x, y := testkit.Normal(1, 40, 3), someLabels(40, 4)
	degrees, err := signedDegrees(t.Context(), x, y)
	if err != nil {
		t.Fatal(err)
	}
	for k, d := range degrees.Data {
		if d*(2*y.Data[k]-1) <= 0 || math.Abs(float64(d)) > math.Tanh(1)+1e-4 {
			t.Fatalf("label %v has the degree %v", y.Data[k], d)
		}
	}
	rbf, _ := knn.NewRBF(t.Context(), x, 0)
	s := newSVR(rbf, degrees, y)
	if err := s.fit(t.Context()); err != nil {
		t.Fatal(err)
	}
	cost := func() float64 {
		_ = rbf.Mul(t.Context(), s.smooth, s.weights)
		c, _, _ := s.objective()
		return c
	}
	least := cost()
	for _, values := range [][]float32{s.weights.Data, s.bias} {
		for k, v := range values {
			for _, move := range []float32{-0.1, 0.1} {
				if values[k] = v + move; cost() < least {
					t.Fatalf("moving value %d by %v lowers the objective from %v to %v", k, move, least, cost())
				}
			}
			values[k] = v
		}
	}
}

func TestHoldOutStartsWithTheUnseenRows(t *testing.T) {
	p := &Problem{Labelled: Labelled{Labels: matrix.NewDense(20, 2)}, Unseen: []int{3, 11}}
	fit, first := p.holdOut(0)
	_, second := p.holdOut(1)
	all := slices.Concat(fit, first)
	if slices.Sort(all); !slices.Equal(slices.Sorted(slices.Values(first)), p.Unseen) || len(slices.Compact(all)) != 20 || len(fit) != 18 {
		t.Errorf("fit %v, held %v", fit, first)
	}
	if len(second) != 2 || !slices.Contains(fit, second[0]) || !slices.Contains(fit, second[1]) {
		t.Errorf("held %v, then %v", first, second)
	}
}

func TestRanksIgnoreOutliersAndKeepOrder(t *testing.T) {
	x := matrix.NewDense(161, 1)
	for i := range x.Data {
		x.Data[i] = float32(i)
	}
	x.Data[160] = 1e30
	got := matrix.ToDense(robustScaling(x).apply(matrix.FromRows([][]float32{{-5}, {0}, {45}, {80}, {1e35}}))).Data
	unit := float32(math.Sqrt(12) / 161)
	testkit.Close(t, "ranks", got, []float32{-80 * unit, -80 * unit, -35 * unit, 0, 80 * unit}, 5e-3)
}

func TestRanksLeaveNormalColumnsBe(t *testing.T) {
	x := testkit.Normal(1, 5000, 1)
	got := matrix.ToDense(robustScaling(x).apply(matrix.FromRows([][]float32{{-2.5}, {0.3}, {2}}))).Data
	testkit.Close(t, "scores", got, []float32{-2.5, 0.3, 2}, 0.12)
}

func TestGroupMeansOfSparseRows(t *testing.T) {
	x, groups := someLabels(5, 6), [][]int{{0, 1}, {4, 2, 3}}
	testkit.Close(t, "means", matrix.ToDense(groupMeans(matrix.ToSparse(x), groups)).Data, matrix.ToDense(groupMeans(x, groups)).Data, 1e-6)
}

// Class 0 is a candidate of every row, so counting votes would never find the other two.
func TestTeacherFindsClassesBehindAFrequentCandidate(t *testing.T) {
	const rows = 240
	x, classes, candidates := testkit.Normal(1, rows, 3), matrix.NewDense(rows, 3), matrix.NewDense(rows, 3)
	for i := range rows {
		class := max(i%6-3, 0)
		x.Row(i)[class] += 5
		classes.Row(i)[class], candidates.Row(i)[class], candidates.Row(i)[0] = 1, 1, 1
	}
	teacher, err := newTeacher(t.Context(), &Problem{Kind: Candidates, Labelled: Labelled{Labels: candidates}}, x, ridge.Options{Landmarks: 100})
	if err != nil {
		t.Fatal(err)
	}
	if a, b := metric.Accuracy(teacher.targets, classes), metric.Accuracy(teacher.logits, classes); min(a, b) < 0.95 {
		t.Errorf("accuracy is %.2f for the soft labels, and %.2f for the logits", a, b)
	}
	testkit.Close(t, "mass on the candidates", []float32{kernel.Dot(teacher.targets.Data, candidates.Data)}, []float32{rows}, 1e-4)
}

func TestTeacherLabelsRowsBeyondItsSample(t *testing.T) {
	const rows = teacherRows + 500
	x, classes := testkit.Normal(1, rows, 2), matrix.NewDense(rows, 2)
	for i := range rows {
		classes.Row(i)[metric.Top(x.Row(i))] = 1
	}
	teacher, err := newTeacher(t.Context(), &Problem{Kind: Classes, Labelled: Labelled{Labels: classes}}, x, ridge.Options{Landmarks: 30})
	if err != nil {
		t.Fatal(err)
	}
	if accuracy := metric.Accuracy(teacher.logits, classes); len(teacher.sample) != teacherRows || accuracy < 0.99 {
		t.Errorf("accuracy is %.3f from %d rows", accuracy, len(teacher.sample))
	}
}
