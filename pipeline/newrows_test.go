//go:build cgo

package pipeline_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/dataset/synth"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/export"
	"github.com/clip2le/clip2le/internal/scale"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/learn"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/runtime"
	"github.com/clip2le/clip2le/train"
	"github.com/clip2le/clip2le/votes"
)

// applyText runs the model on a CSV file's text, and returns the lines that it wrote.
func applyText(t *testing.T, model *export.Model, text string) ([]string, *clip2le.Applied) {
	t.Helper()
	in, out := writeFile(t, t.TempDir(), "new.csv", text), filepath.Join(t.TempDir(), "out.csv")
	applied := testkit.Must(clip2le.ApplyFile(t.Context(), model, in, out, dataset.Options{}, runtime.Options{}))
	return strings.Fields(readFile(t, out)), applied
}

func TestRowsWithoutLabelsGetWhatTheirFeaturesPredict(t *testing.T) {
	table := synth.Songs(7, 600)
	fitted, fresh := takeRows(table, scale.Span(0, 400)), takeRows(table, scale.Span(400, 600))
	fresh.Labels = nil
	flat := &matrix.Dense{Rows: 200, Cols: 6, Data: slices.Repeat([]float32{1.0 / 6}, 1200)}
	for _, method := range []enhance.Method{enhance.Posterior{}, enhance.GLLE{}} {
		_, model := mustFit(t, fitted, clip2le.Options{Method: method, NoRecode: true})
		if ours, uniform := chebyshev(t, mustApply(t, model, fresh), fresh.Truth), chebyshev(t, flat, fresh.Truth); ours > 0.8*uniform {
			t.Errorf("%T: Chebyshev is %.4f, and that of the uniform distribution %.4f", method, ours, uniform)
		}
	}
}

func TestAFileWithoutLabelsSaysSo(t *testing.T) {
	table := synth.Table(3, 60, 2, 2)
	_, model := mustFit(t, table, clip2le.Options{NoRecode: true})
	without, applied := applyText(t, model, "x1,x2\n0.5,-1\n")
	empty, _ := applyText(t, model, "x1,x2,y1,y2\n0.5,-1,,\n")
	if !slices.Equal(without, empty) || !hasNote(applied.Notices, "unlabelled-rows") {
		t.Errorf("got %v with the notes %v, and %v for empty labels", without, applied.Notices, empty)
	}

	_, encoders, err := clip2le.FitEncoders(t.Context(), table, quick)
	if err != nil {
		t.Fatal(err)
	}
	if codes, _ := applyText(t, encoders, "x1,x2\n0.5,-1\n"); !strings.HasPrefix(codes[0], "feature_code_0") || strings.Contains(codes[0], "label") {
		t.Errorf("the encoders wrote %v, want the feature code alone", codes)
	}
}

func TestRowsFarBeyondTheFittedRangeAreBoundedAndCounted(t *testing.T) {
	table := synth.Table(3, 60, 2, 2)
	_, enhancer := mustFit(t, table, quick)
	classifier := testkit.Must(learn.Fit(t.Context(), table, learn.Config{Task: learn.MultiLabel, Method: "bce", Options: clip2le.Options{NoRecode: true}}))
	for _, model := range []*export.Model{enhancer, testkit.Must(classifier.Export())} {
		lines, applied := applyText(t, model, "x1,x2,y1,y2\n0,50,1,0\n0,1e30,1,0\n0,0,1,0\n")
		if lines[1] != lines[2] || !hasNote(applied.Notices, scale.BeyondRange) || !strings.Contains(fmt.Sprint(applied.Notices), "2 rows") {
			t.Errorf("got %v with the notes %v", lines, applied.Notices)
		}
	}
}

func TestAClassifierHasItsFeatureEncoderAsAPart(t *testing.T) {
	cfg := learn.Config{Task: learn.MultiLabel, Method: "bce", Options: clip2le.Options{Train: train.Config{Epochs: 3, CodeWidth: 5}, NoPrior: true}}
	fitted := testkit.Must(learn.Fit(t.Context(), synth.Table(3, 60, 2, 2), cfg))
	defer fitted.Close()
	model := testkit.Must(fitted.Export())
	lines, _ := applyText(t, testkit.Must(model.Part(export.FeatureCode)), "x1,x2\n0.5,-1\n")
	if len(model.Outputs()) != 1 || strings.Count(lines[0], "feature_code") != 5 {
		t.Errorf("the model gives %v, and its part %v", model.Outputs(), lines)
	}
}

// voted returns a table in which each row has the counts of so many people's votes, and those counts.
func voted(rows, features int) (*dataset.Table, *matrix.Dense) {
	const people = 6
	table := synth.Table(8, rows, features, 3)
	counts := table.Truth.Clone()
	for k, degree := range counts.Data {
		counts.Data[k] = float32(int(degree*people + 0.5))
	}
	table.Ballots = votes.FromCounts(counts)
	table.Labels = table.Ballots.Labels(rows)
	return table, counts
}

func TestAModelOfVotesTakesCounts(t *testing.T) {
	for _, features := range []int{0, 4} {
		table, counts := voted(200, features)
		opts := quick
		opts.Sample = 150
		result, model := mustFit(t, table, opts)
		if model.Info().LabelsAre != string(enhance.Votes) || model.Has(export.Features) != (features > 0) {
			t.Fatalf("%d features: the model has the inputs %v, and says %+v", features, model.Inputs(), model.Info())
		}
		applied := mustApply(t, model, table)
		for i := range applied.Rows {
			if !slices.Contains(result.Sampled, i) {
				testkit.Close(t, fmt.Sprint("row ", i, " with the votes ", counts.Row(i)), applied.Row(i), result.Distribution.Row(i), 1e-4)
			}
		}
		table.Ballots = nil
		if off := chebyshev(t, mustApply(t, model, table), applied); features == 0 && off == 0 {
			t.Error("the counts change nothing")
		}
	}
}
