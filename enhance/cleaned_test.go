package enhance_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
)

// spoiltTags returns rows whose features show their tags clearly. The first tags are often forgotten, and the last is often added in error.
func spoiltTags(rows int) (in enhance.Input, right *matrix.Dense) {
	const tags = 4
	rng := rand.New(rand.NewPCG(1, 1))
	in = enhance.Input{Features: testkit.Normal(1, rows, tags), Labels: matrix.NewDense(rows, tags)}
	right = matrix.NewDense(rows, tags)
	for k := range right.Data {
		if rng.Float32() < 0.3 {
			right.Data[k] = 1
		}
		in.Features.(*matrix.Dense).Data[k] += 5 * right.Data[k]
		in.Labels.Data[k] = right.Data[k]
		if rng.Float32() < 0.2 {
			in.Labels.Data[k] = float32(k % tags / (tags - 1))
		}
	}
	return in, right
}

func TestForgottenAndExtraTagsAreMended(t *testing.T) {
	in, right := spoiltTags(1000)
	for _, kind := range []enhance.LabelKind{"", enhance.Consensus} {
		var wrongBefore, wrongAfter int
		for i, row := range recovered(t, enhance.Posterior{LabelsAre: kind}, in).Fit.Cleaned() {
			given, want := labelcell.Positives(in.Labels.Row(i)), labelcell.Positives(right.Row(i))
			if !slices.Equal(given, want) {
				wrongBefore++
			}
			if !slices.Equal(row.Labels, want) {
				wrongAfter++
			}
			if row.Changed == slices.Equal(row.Labels, given) {
				t.Fatalf("row %d was given %v, and is %+v", i, given, row)
			}
		}
		if wrongAfter > wrongBefore/3 {
			t.Errorf("kind %q: %d wrong rows became %d", kind, wrongBefore, wrongAfter)
		}
	}
}

func TestVerifiedRowsStayAndARefitMatchesAFit(t *testing.T) {
	tagged, tags := spoiltTags(300)
	classes := matrix.NewDense(300, 4)
	single := enhance.Input{Features: testkit.Normal(2, 300, 4), Labels: matrix.NewDense(300, 4)}
	for i := range 300 {
		single.Features.(*matrix.Dense).Row(i)[i%4] += 3
		classes.Row(i)[i%4] = 1
		single.Labels.Row(i)[(i+i%7/6)%4] = 1
	}
	for name, c := range map[string]struct {
		in    enhance.Input
		right *matrix.Dense
	}{"tags": {tagged, tags}, "classes": {single, classes}} {
		first := recovered(t, enhance.Posterior{}, c.in).Fit
		verified := new(enhance.KnownRows)
		for _, s := range testkit.Must(first.Suspects(t.Context()))[:20] {
			verified.Rows = append(verified.Rows, s.Row)
		}
		verified.Values = c.right.Take(verified.Rows)
		refit := testkit.Must(first.Verify(t.Context(), verified))
		cleaned := refit.Fit.Cleaned()
		for _, s := range testkit.Must(refit.Fit.Suspects(t.Context())) {
			row := cleaned[s.Row]
			stays := slices.Equal(row.Labels, labelcell.Positives(c.right.Row(s.Row))) && row.Confidence == 1 && row.Origin == enhance.ByUser
			if slices.Contains(verified.Rows, s.Row) && (s.Flagged || s.ChanceWrong > 0 || !stays) {
				t.Errorf("%s: a verified row is %+v and %+v", name, s, row)
			}
		}
		c.in.Verified = verified
		fit := recovered(t, enhance.Posterior{}, c.in)
		if distance := kernel.SquaredDistance(refit.Distribution.Data, fit.Distribution.Data) / 300; distance > 0.005 {
			t.Errorf("%s: the refit is %.4f from a fit", name, distance)
		}
	}
}

func TestPredictionsThatKnowTheLabelsAreNamed(t *testing.T) {
	in := enhance.Input{Features: matrix.NewDense(200, 0), Labels: matrix.NewDense(200, 2)}
	for i := range 200 {
		in.Labels.Row(i)[i%2] = 1
	}
	honest := testkit.Normal(1, 200, 2)
	kernel.Axpy(honest.Data, 2, in.Labels.Data)
	for logits, want := range map[*matrix.Dense]bool{in.Labels: true, honest: false} {
		in.Predictions = []enhance.Prediction{{Name: "the predictions", Logits: logits}}
		if result := recovered(t, enhance.Posterior{}, in); hasNote(result, enhance.NoteFittedPredictions) != want {
			t.Errorf("the notes are %v", result.Notices)
		}
	}
}

func TestATiedKnownRowKeepsItsLabel(t *testing.T) {
	in := enhance.Input{Features: testkit.Normal(1, 40, 2), Labels: matrix.NewDense(40, 2)}
	for i := range 40 {
		in.Labels.Row(i)[i%2] = 1
	}
	in.Known = &enhance.KnownRows{Rows: []int{0, 1}, Values: matrix.FromRows([][]float32{{3, 3}, {3, 3}})}
	if cleaned := recovered(t, enhance.Posterior{}, in).Fit.Cleaned(); cleaned[0].Changed || cleaned[1].Changed {
		t.Errorf("got %+v", cleaned[:2])
	}
}
