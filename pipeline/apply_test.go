//go:build cgo

package pipeline_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/dataset/synth"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/export"
	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models"
	"github.com/clip2le/clip2le/runtime"
	"github.com/clip2le/clip2le/train"
)

func mustFit(t *testing.T, table *dataset.Table, opts clip2le.Options) (*clip2le.Result, *export.Model) {
	t.Helper()
	result, model, err := clip2le.Fit(t.Context(), table, opts)
	if err != nil {
		t.Fatal(err)
	}
	return result, model
}

func mustApply(t *testing.T, model *export.Model, table *dataset.Table) *matrix.Dense {
	t.Helper()
	d, err := clip2le.Apply(t.Context(), model, table, runtime.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func takeRows(table *dataset.Table, rows []int) *dataset.Table {
	return &dataset.Table{
		Features: matrix.Take(table.Features, rows), Labels: table.Labels.Take(rows), Truth: table.Truth.Take(rows), Schema: table.Schema,
	}
}

// With a sample, Go computes the rows that ONNX Runtime computes from the saved file.
func TestSavedModelEqualsTheFit(t *testing.T) {
	table := synth.Songs(1, 400)
	matrix.ToDense(table.Features).Data[5], table.Labels.Data[8] = nan, nan
	result, model := mustFit(t, table, clip2le.Options{Sample: 200, Train: train.Config{Epochs: 5}})
	path := filepath.Join(t.TempDir(), "model.onnx")
	if err := model.Save(path); err != nil {
		t.Fatal(err)
	}
	model, err := clip2le.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	applied := mustApply(t, model, table)
	for i := range applied.Rows {
		if _, sampled := slices.BinarySearch(result.Sampled, i); !sampled {
			testkit.Close(t, fmt.Sprint("row ", i), applied.Row(i), result.Distribution.Row(i), 1e-5)
		}
	}
	if info := model.Info(); info.Settings["method"] != "posterior" || info.Settings["prior"] != "builtin" ||
		info.Settings["train.epochs"] != "5" || info.Rows != 200 || *info.Head != *result.Head {
		t.Errorf("the model says %+v", info)
	}

	reversed := make([]int, applied.Rows)
	for i := range reversed {
		reversed[i] = applied.Rows - 1 - i
	}
	for _, rows := range [][]int{reversed, {17}} {
		testkit.Close(t, "moved rows", mustApply(t, model, takeRows(table, rows)).Data, applied.Take(rows).Data, 1e-6)
	}
}

func TestEveryMethodSavesAModelNearItsResult(t *testing.T) {
	table := synth.Songs(2, 300)
	for _, name := range enhance.Names() {
		t.Run(name, func(t *testing.T) {
			opts := quick
			var err error
			if opts.Method, err = enhance.New(name, nil); err != nil {
				t.Fatal(err)
			}
			result, model := mustFit(t, table, opts)
			flat := mustEnhance(t, table, clip2le.Options{Method: enhance.Uniform{}, NoRecode: true})
			off, size := chebyshev(t, mustApply(t, model, table), result.Distribution), chebyshev(t, flat.Distribution, result.Distribution)
			if off > 0.4*size+1e-5 {
				t.Errorf("the model is %.4f from the result, and the uniform distribution %.4f", off, size)
			}
		})
	}
}

func TestApplyMatchesColumnsByName(t *testing.T) {
	table := synth.Table(3, 60, 3, 2)
	_, model := mustFit(t, table, clip2le.Options{NoRecode: true})
	want := mustApply(t, model, table)

	x, y := matrix.ToDense(table.Features), table.Labels
	for i := range x.Rows {
		slices.Reverse(x.Row(i))
		slices.Reverse(y.Row(i))
	}
	table.Schema = dataset.Schema{Features: dataset.Columns{{Name: "x3"}, {Name: "x2"}, {Name: "x1"}}, Labels: []string{"y2", "y1"}}
	testkit.Close(t, "reordered", mustApply(t, model, table).Data, want.Data, 0)

	table.Schema.Features[1].Name = "other"
	if _, err := clip2le.Apply(t.Context(), model, table, runtime.Options{}); err == nil || !strings.Contains(err.Error(), `"x2"`) {
		t.Errorf("got %v, want an error that names x2", err)
	}
}

func TestATableWithoutNamesLinesUpWithAFileWithoutNames(t *testing.T) {
	table := synth.Table(3, 60, 3, 2)
	table.Schema = dataset.Schema{}
	_, model := mustFit(t, table, clip2le.Options{NoRecode: true})
	in, out := filepath.Join(t.TempDir(), "rows.npy"), filepath.Join(t.TempDir(), "soft.npy")
	rows := dataset.Frame{Names: strings.Fields("a b c d e"), Values: matrix.Join(matrix.ToDense(table.Features), table.Labels)}
	if err := dataset.Write(in, rows); err != nil {
		t.Fatal(err)
	}
	if _, err := clip2le.ApplyFile(t.Context(), model, in, out, dataset.Options{}, runtime.Options{}); err != nil {
		t.Fatal(err)
	}
	testkit.Close(t, "from the file", testkit.Must(dataset.ReadSoft(t.Context(), out)).Values.Data, mustApply(t, model, table).Data, 1e-6)
}

func TestTheBackboneIsInsideTheSavedModel(t *testing.T) {
	table := synth.Table(3, 120, 3, 4)
	matrix.ToDense(table.Features).Data[5] = nan
	graph := testkit.Must(onnxgraph.Map("backbone", 3, 7, func(g *onnxgraph.Graph, x onnxgraph.Value) onnxgraph.Value {
		return g.Op("Tanh", g.Op("MatMul", x, g.Floats(testkit.Normal(1, 3, 7).Data, 3, 7)))
	}))
	backbone := testkit.Must(models.LoadONNX(t.Context(), graph, models.FileOptions{}))
	defer backbone.Close()
	result, model := mustFit(t, table, clip2le.Options{Backbone: backbone, NoPrior: true, Sample: 60, Train: train.Config{Epochs: 3}})
	if result.Recoding.Feature.Cols != 7+4 || model.Info().Settings["backbone"] != "true" {
		t.Errorf("the codes have %d values, and the settings are %v", result.Recoding.Feature.Cols, model.Info().Settings)
	}
	applied := mustApply(t, model, table)
	for i := range applied.Rows {
		if !slices.Contains(result.Sampled, i) {
			testkit.Close(t, fmt.Sprint("row ", i), applied.Row(i), result.Distribution.Row(i), 1e-5)
		}
	}
}

func TestEncoderPartsGiveTheCodes(t *testing.T) {
	table := synth.Songs(4, 100)
	codes, model, err := clip2le.FitEncoders(t.Context(), table, clip2le.Options{Train: train.Config{Epochs: 3}})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]*matrix.Dense{export.FeatureCode: codes.Feature, export.LabelCode: codes.Label} {
		part, err := model.Part(name)
		if err != nil || len(part.Inputs()) != 1 || len(part.Outputs()) != 1 {
			t.Fatalf("%s: %v", name, err)
		}
		session, err := part.Open(t.Context(), runtime.Options{})
		if err != nil {
			t.Fatal(err)
		}
		defer session.Close()
		got, err := session.Run(t.Context(), table.Features, table.Labels)
		if err != nil {
			t.Fatal(err)
		}
		testkit.Close(t, name, got[name].Data, want.Data, 1e-4)
	}
}

var sets = flag.String("sets", "SJAFFE", "a glob of the benchmark sets for TestNewRows")

func TestNewRowsAreRecoveredNearlyAsWellAsFittedOnes(t *testing.T) {
	paths, err := filepath.Glob(testkit.Data(t, "le/"+*sets+"_binary.mat"))
	if err != nil || paths == nil {
		t.Fatalf("no sets match (%v)", err)
	}
	for _, path := range paths {
		table, err := dataset.Load(t.Context(), path, dataset.Options{})
		if err != nil {
			t.Fatal(err)
		}
		order := rand.New(rand.NewPCG(0, 0)).Perm(table.Labels.Rows)
		fresh, fitted := order[:len(order)/5], order[len(order)/5:]
		_, model := mustFit(t, takeRows(table, fitted), clip2le.Options{})
		test := takeRows(table, fresh)
		applied := chebyshev(t, mustApply(t, model, test), test.Truth)
		whole := chebyshev(t, mustEnhance(t, table, clip2le.Options{}).Distribution.Take(fresh), test.Truth)
		t.Logf("%s: %.4f from the model, %.4f from a fit on all rows, ratio %.3f", filepath.Base(path), applied, whole, applied/whole)
		if applied > 1.05*whole {
			t.Errorf("%s: the model is more than 5%% worse", path)
		}
	}
}
