package enhance_test

import (
	"slices"
	"testing"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/evaluate"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
)

func permuted(t *testing.T, labels *matrix.Dense) *matrix.Dense {
	t.Helper()
	noisy, err := evaluate.PermuteLabels(labels, 0.2, 1)
	if err != nil {
		t.Fatal(err)
	}
	return noisy
}

func TestSuspectsNameTheRowAndItsLabels(t *testing.T) {
	x, y := testkit.Normal(1, 120, 4), matrix.NewDense(120, 4)
	for i := range x.Rows {
		x.Row(i)[i%4] += 6
		y.Row(i)[i%4] = 1
	}
	copy(y.Row(17), y.Row(19))
	all, err := enhance.Posterior{}.Suspects(t.Context(), enhance.Input{Features: x, Labels: y})
	if err != nil {
		t.Fatal(err)
	}
	if first := all[0]; first.Row != 17 || first.Score < all[1].Score+2 || !slices.Equal(slices.Sorted(slices.Values(first.Labels)), []int{1, 3}) {
		t.Errorf("got %+v, want row 17 with the labels 1 and 3", first)
	}
	if last := all[len(all)-1]; len(all) != 120 || last.Score >= 0 || len(last.Labels) > 0 {
		t.Errorf("the last of %d rows is %+v", len(all), last)
	}
}

func TestSuspectsOnScene(t *testing.T) {
	var x, y [][]float32
	for _, part := range []string{"train", "test"} {
		table, err := dataset.Load(t.Context(), testkit.Data(t, "multilabel/mulan/scene-"+part+".arff"), dataset.Options{Labels: "last:6"})
		if err != nil {
			t.Fatal(err)
		}
		for i := range table.Labels.Rows {
			x, y = append(x, matrix.ToDense(table.Features).Row(i)), append(y, table.Labels.Row(i))
		}
	}
	noisy := permuted(t, matrix.FromRows(y))
	all, err := enhance.Posterior{}.Suspects(t.Context(), enhance.Input{Features: matrix.FromRows(x), Labels: noisy})
	if err != nil {
		t.Fatal(err)
	}
	var changed, kept, ordered float64
	for _, s := range all {
		if slices.Equal(y[s.Row], noisy.Row(s.Row)) {
			kept, ordered = kept+1, ordered+changed
		} else {
			changed++
		}
	}
	auroc := ordered / changed / kept
	if t.Logf("AUROC %.3f", auroc); auroc < 0.95 {
		t.Error("the changed rows do not come first")
	}
}

func TestWrongLabelsDoNotPoisonTheOtherRows(t *testing.T) {
	in, truth := latentTable(500, 7, 1, 0.3)
	clean, labels := recovered(t, enhance.Posterior{}, in).Distribution, in.Labels
	in.Labels = permuted(t, labels)
	var kept []int
	for i := range labels.Rows {
		if slices.Equal(labels.Row(i), in.Labels.Row(i)) {
			kept = append(kept, i)
		}
	}
	noisy := recovered(t, enhance.Posterior{}, in).Distribution
	before, after := distance(t, clean.Take(kept), truth.Take(kept)), distance(t, noisy.Take(kept), truth.Take(kept))
	if t.Logf("the rightly labelled rows' error goes from %.4f to %.4f", before, after); after > 1.1*before {
		t.Error("they were poisoned")
	}
}
