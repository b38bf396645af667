//go:build cgo

package pipeline_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/runtime"
	"github.com/clip2le/clip2le/votes"
)

// answeredTable gives each row so many answers. Most follow the features, and a fifth are random.
func answeredTable(rows, labels, answers int) *dataset.Table {
	rng := rand.New(rand.NewPCG(1, 2))
	features, counts := testkit.Normal(1, rows, 3), matrix.NewDense(rows, labels)
	for i := range rows {
		class := i % labels
		features.Row(i)[class%3] += float32(3 * (1 + class/3))
		for range answers {
			answer := class
			if rng.IntN(5) == 0 {
				answer = rng.IntN(labels)
			}
			counts.Row(i)[answer]++
		}
	}
	if answers == 1 {
		return &dataset.Table{Features: features, Labels: counts}
	}
	ballots := votes.FromCounts(counts)
	return &dataset.Table{Features: features, Labels: ballots.Labels(rows), Ballots: ballots}
}

func TestSavedCrowdModelsMatchTheirFit(t *testing.T) {
	withoutFeatures := answeredTable(150, 4, 3)
	withoutFeatures.Features = matrix.NewDense(150, 0)
	swapped := answeredTable(300, 3, 1)
	for i := 0; i < 300; i += 12 { // a quarter of the first class gets the second's label
		copy(swapped.Labels.Row(i), []float32{0, 1, 0})
	}
	for name, table := range map[string]*dataset.Table{
		"consensus": answeredTable(150, 4, 1), "consensus of many classes": answeredTable(210, 70, 1),
		"votes": answeredTable(150, 4, 3), "votes alone": withoutFeatures, "swapped labels": swapped,
	} {
		t.Run(name, func(t *testing.T) {
			result, saved, err := clip2le.Fit(t.Context(), table, clip2le.Options{NoRecode: true})
			if err != nil {
				t.Fatal(err)
			}
			rows := *table
			if table.Ballots == nil {
				rows.Labels = table.Labels.Clone()
				kernel.Affine(rows.Labels.Row(0), 0, rows.Labels.Row(0), float32(math.NaN()))
			}
			model := testkit.Must(result.Fit.Model(t.Context()))
			want := testkit.Must(model.Predict(t.Context(), enhance.Input{Features: rows.Features, Labels: rows.Labels, Ballots: rows.Ballots}))
			got := testkit.Must(clip2le.Apply(t.Context(), saved, &rows, runtime.Options{}))
			testkit.Close(t, "distributions", got.Data, want.Data, 2e-3)
		})
	}
}

func TestKindOfLabelsAndItsNote(t *testing.T) {
	for _, c := range []struct {
		table     *dataset.Table
		method    enhance.Posterior
		kind      enhance.LabelKind
		guessed   bool
		sharpness enhance.Sharpness
	}{
		{answeredTable(60, 3, 1), enhance.Posterior{}, enhance.Consensus, true, enhance.Guessed},
		{answeredTable(60, 3, 1), enhance.Posterior{LabelsAre: enhance.Votes}, enhance.Votes, false, enhance.Guessed},
		{answeredTable(60, 3, 1), enhance.Posterior{Mass: 0.5}, enhance.Top, false, enhance.Bounded},
		{answeredTable(60, 3, 3), enhance.Posterior{}, enhance.Votes, false, enhance.Measured},
	} {
		result := testkit.Must(clip2le.Enhance(t.Context(), c.table, clip2le.Options{NoRecode: true, Method: c.method}))
		kind, guessed := result.Fit.LabelsAre()
		noted := false
		for _, note := range result.Notices {
			noted = noted || note.Kind == enhance.NoteLabelsAre
		}
		if kind != c.kind || guessed != c.guessed || noted != c.guessed || result.Sharpness != c.sharpness {
			t.Errorf("%+v: took %s, guessed %v, sharpness %s, notes %v", c.method, kind, guessed, result.Sharpness, result.Notices)
		}
	}
}

func TestKnownRowsKeepTheirSharesAndAreNotAskedAbout(t *testing.T) {
	known := &clip2le.Known{Rows: []int{4, 9}, Values: &matrix.Dense{Rows: 2, Cols: 3, Data: []float32{0, 6, 2, 5, 0, 0}}}
	result := testkit.Must(clip2le.Enhance(t.Context(), answeredTable(60, 3, 1), clip2le.Options{NoRecode: true, Known: known}))
	testkit.Close(t, "known rows", result.Distribution.Take(known.Rows).Data, []float32{0, 0.75, 0.25, 1, 0, 0}, 1e-6)
	for _, question := range result.Fit.AskNext() {
		if slices.Contains(known.Rows, question.Row) != (question.Gain == 0) {
			t.Errorf("got %+v", question)
		}
	}
}

func TestCodesThatKnowTheLabelsHideNoSuspect(t *testing.T) {
	table := answeredTable(300, 3, 1)
	in := enhance.Input{Features: table.Features, Labels: table.Labels}
	want := testkit.Must(enhance.Posterior{}.Enhance(t.Context(), in))
	in.Codes = &enhance.Codes{Feature: table.Labels, HeldBack: []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}}
	got := testkit.Must(enhance.Posterior{}.Enhance(t.Context(), in))
	testkit.Close(t, "predictions", got.Fit.Predicted().Data, want.Fit.Predicted().Data, 0)
}
