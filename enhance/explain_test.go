package enhance

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
)

// twoClasses returns rows whose class shows in column 1 alone. Column 0 is loud noise, and column 2 is constant.
func twoClasses() (features, chances *matrix.Dense) {
	features, chances = testkit.Normal(1, 400, 6), matrix.NewDense(400, 2)
	for i := range features.Rows {
		row := features.Row(i)
		row[0] = 5000 + 1000*row[0]
		row[1] += 8 * float32(i%2)
		row[2] = 7
		row[3] = max(row[3], 0)
		chances.Row(i)[i%2] = 1
	}
	return features, chances
}

func TestNearestRowsAgreeWithAPlainSearch(t *testing.T) {
	features, chances := twoClasses()
	for _, stored := range []matrix.Matrix{features, matrix.ToSparse(features)} {
		e := newExplainer(stored, chances, []int{4, 2}, []float64{0.8, 0.2})
		for row := range 20 {
			distance := func(i int) (sum float64) {
				for j, x := range features.Row(i) {
					gap := float64(x - features.Row(row)[j])
					sum += e.weight[j] * gap * gap
				}
				return sum
			}
			var want []int
			for i := range features.Rows {
				want = append(want, i)
			}
			slices.SortFunc(want, func(a, b int) int { return cmp.Compare(distance(a), distance(b)) })
			got := e.Nearest(row, 3)
			if !slices.Equal(got, want[1:4]) || got[0]%2 != row%2 {
				t.Errorf("%T, row %d: got %v, want %v, of its own class", stored, row, got, want[1:4])
			}
		}
	}
}

func TestTheFirstClueIsTheColumnThatTellsTheClasses(t *testing.T) {
	features, chances := twoClasses()
	e := newExplainer(features, chances, []int{6}, []float64{1})
	for row := range 20 {
		clues := e.Clues(row, 1, 0)
		if c := clues[0]; len(clues) > 2 || c.Column != 1 || c.LogOdds > 0 != (row%2 == 1) || c.Typical < 7 || c.RivalTypical > 1 {
			t.Errorf("row %d: got %+v", row, clues)
		}
	}
}

func TestATableWithoutLabelsIsOfClassesAndCanBeExplained(t *testing.T) {
	features, chances := twoClasses()
	unknown := matrix.FromRows(slices.Repeat([][]float32{{float32(math.NaN()), float32(math.NaN())}}, features.Rows))
	in := Input{Features: features, Labels: unknown, Blocks: &Blocks{Widths: []int{4, 2}}, Predictions: []Prediction{{Name: "a model", Logits: chances}}}
	fit := testkit.Must(Posterior{}.Enhance(t.Context(), in)).Fit
	if kind, _ := fit.LabelsAre(); kind != Consensus || len(fit.AskNext()) != features.Rows {
		t.Errorf("got %s, and %d rows to ask about", kind, len(fit.AskNext()))
	}
	if nearest := fit.Explainer().Nearest(0, 3); len(nearest) != 3 || nearest[0]%2 != 0 {
		t.Errorf("got %v", nearest)
	}
}
