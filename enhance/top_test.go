package enhance_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/evaluate"
	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
)

func hasNote(r *enhance.Result, kind notice.Kind) bool {
	return slices.ContainsFunc(r.Notices, func(n notice.Note) bool { return n.Kind == kind })
}

func TestTopBeatsUniformUnderNoisyCells(t *testing.T) {
	in, truth := latentTable(400, 8, 0.15, 0.7)
	if hasNote(recovered(t, enhance.Posterior{}, in), enhance.NoteFlippedCells) {
		t.Error("clean labels were taken for flipped")
	}
	uniform := distance(t, recovered(t, enhance.Uniform{}, in).Distribution, truth)
	noisy := testkit.Must(evaluate.AddGaussianNoise(in.Labels, 0.5, 1))
	for name, labels := range map[string]*matrix.Dense{"real values": noisy, "0 or 1": labelcell.Rounded(noisy)} {
		in.Labels = labels
		r := recovered(t, enhance.Posterior{}, in)
		if got := distance(t, r.Distribution, truth); got > 0.9*uniform || !hasNote(r, enhance.NoteFlippedCells) {
			t.Errorf("%s: %.4f against uniform's %.4f, with the notes %v", name, got, uniform, r.Notices)
		}
	}
}

func TestTopDoesNotOvershootOnARatingScale(t *testing.T) {
	const rows, steps = 500, 5
	x, unseen, truth := testkit.Normal(1, rows, 3), testkit.Normal(2, rows, 1), matrix.NewDense(rows, steps)
	edges := []float64{-99, -1.5, -0.5, 0.5, 1.5, 99}
	for i := range rows {
		raters := distuv.Normal{Mu: float64(0.6*x.Row(i)[0] + 0.5*unseen.Data[i]), Sigma: 0.36}
		for j := range steps {
			truth.Row(i)[2*j%steps] = float32(raters.CDF(edges[j+1]) - raters.CDF(edges[j])) // the steps are out of order
		}
	}
	in := enhance.Input{Features: x, Labels: dataset.Binarise(truth, 0.5)}
	meanTop := func(d *matrix.Dense) (mean float64) {
		for i := range rows {
			mean += float64(slices.Max(d.Row(i))) / rows
		}
		return mean
	}
	got := meanTop(recovered(t, enhance.Posterior{LabelsAre: enhance.Top}, in).Distribution)
	if want := meanTop(truth); math.Abs(got-want) > 0.06 {
		t.Errorf("the top degree averages %.2f, and the true one %.2f", got, want)
	}
}

func TestTopFlagsWrongRowsAndSuggestsBetterLabels(t *testing.T) {
	in, _ := latentTable(600, 8, 1, 0.3)
	clean := in.Labels
	for _, s := range testkit.Must(enhance.Posterior{}.Suspects(t.Context(), in))[6:] {
		if s.Flagged {
			t.Fatalf("more than 1%% of the clean rows are flagged: %+v", s)
		}
	}
	in.Labels = permuted(t, clean)
	var wrong, expected, flagged, found, givenMisses, suggestedMisses float64
	for _, s := range testkit.Must(enhance.Posterior{}.Suspects(t.Context(), in)) {
		right := labelcell.Positives(clean.Row(s.Row))
		expected += s.ChanceWrong
		if !slices.Equal(s.Given, right) {
			wrong++
		}
		if !s.Flagged {
			continue
		}
		flagged++
		if !slices.Equal(s.Given, right) {
			found++
		}
		for j := range clean.Cols {
			if slices.Contains(s.Given, j) != slices.Contains(right, j) {
				givenMisses++
			}
			if slices.Contains(s.Suggested, j) != slices.Contains(right, j) {
				suggestedMisses++
			}
		}
	}
	if f1 := 2 * found / (flagged + wrong); f1 < 0.75 || math.Abs(expected/wrong-1) > 0.3 || suggestedMisses > givenMisses/2 {
		t.Errorf("F1 %.2f; %.0f rows expected wrong of %.0f; %.0f wrong cells became %.0f", f1, expected, wrong, givenMisses, suggestedMisses)
	}
}
