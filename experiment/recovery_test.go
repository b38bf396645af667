package experiment

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/evaluate"
	"github.com/clip2le/clip2le/experiment/catalogue"
	"github.com/clip2le/clip2le/internal/testkit"
)

const scores = "Chebyshev by set"

func TestCellsAreWhatEnhanceGives(t *testing.T) {
	opts := quick(t, "lp", "posterior")
	table := writeSet(t, opts.Data, "a", 1)
	doc := must(t, Recovery, opts)
	for _, name := range opts.Methods {
		var means []float64
		for _, variant := range []string{without, with} {
			var want []float64
			for seed := range uint64(2) {
				method, _ := enhance.New(name, nil)
				result, err := clip2le.Enhance(t.Context(), table,
					clip2le.Options{Method: method, NoRecode: variant == without, HandOver: clip2le.BothCodes, NoPrior: true, Train: opts.Recipe.Train, Seed: seed})
				if err != nil {
					t.Fatal(err)
				}
				s, _ := evaluate.Score(result.Distribution, table.Truth, nil)
				want = append(want, s.Chebyshev)
			}
			cell, spread := cellAt(t, doc, scores, "a / "+variant, name), 0.0
			if cell.Spread != nil {
				spread = *cell.Spread
			}
			testkit.Close(t, name+" "+variant, []float64{*cell.Value, spread}, []float64{(want[0] + want[1]) / 2, math.Abs(want[0]-want[1]) / math.Sqrt2}, 1e-6)
			means = append(means, *cell.Value)
		}
		gain := cellAt(t, doc, "Chebyshev: paired", "with / "+name, "Gain")
		testkit.Close(t, "gain", []float64{*gain.Value}, []float64{100 * (1 - means[1]/means[0])}, 1e-9)
	}
	if cellAt(t, doc, "Chebyshev: posterior", "a", "With 20 known rows").Value == nil {
		t.Error("no calibrated figure")
	}
}

func TestTheDefaultHandOverIsWhatEnhanceGives(t *testing.T) {
	opts := quick(t, "lp")
	opts.Recipe.HandOver, opts.Seeds = clip2le.IfItHelps, 1
	table := writeSet(t, opts.Data, "a", 1)
	method := testkit.Must(enhance.New("lp", nil))
	result := testkit.Must(clip2le.Enhance(t.Context(), table, clip2le.Options{Method: method, NoPrior: true, Train: opts.Recipe.Train}))
	want := testkit.Must(evaluate.Score(result.Distribution, table.Truth, nil))
	cell := cellAt(t, must(t, Recovery, opts), scores, "a / "+with, "lp")
	testkit.Close(t, "Chebyshev", []float64{*cell.Value}, []float64{want.Chebyshev}, 1e-6)
}

func TestCLIP2LEIsTrainedOncePerSeedAndOnlyForNewCells(t *testing.T) {
	opts, trainings := quick(t, "lp", "km"), 0
	opts.Recipe.Train.Encoder = countingMLP{trainings: &trainings}
	first := must(t, Recovery, opts)
	// Four seedless cells without CLIP2LE, and two methods for two seeds with it.
	if cells := len(storedCells(t, opts)); trainings != 2 || cells != 8 {
		t.Fatalf("%d trainings and %d cells, want 2 and 8", trainings, cells)
	}
	if again := must(t, Recovery, opts); trainings != 2 || !reflect.DeepEqual(first, again) {
		t.Errorf("%d trainings after a second run, which gave\n%s", trainings, again.Markdown())
	}
	opts.Variants = []string{"feature-code"}
	if must(t, Variants, opts); trainings != 4 {
		t.Errorf("%d trainings after a variant, want 4", trainings)
	}
}

func TestStaleAndDamagedCellsAreNotReused(t *testing.T) {
	opts := quick(t, "lp")
	for what, change := range map[string]func(){
		"data":     func() { writeSet(t, opts.Data, "a", 2) },
		"settings": func() { opts.Recipe.Train.Epochs++ },
		"codes":    func() { opts.Recipe.HandOver = clip2le.FeatureCode },
		"seed":     func() { opts.Seed++ },
		"damage": func() {
			for k, path := range storedCells(t, opts) {
				if err := os.WriteFile(path, []byte([]string{"{}", `{"key`, ""}[k%3]), 0o666); err != nil {
					t.Fatal(err)
				}
			}
		},
	} {
		must(t, Recovery, opts)
		change()
		fresh := opts
		fresh.Cache = ""
		if !reflect.DeepEqual(must(t, Recovery, opts), must(t, Recovery, fresh)) {
			t.Errorf("after a change of %s, stored cells differ from fresh ones", what)
		}
	}
}

func TestAnotherBuildHasItsOwnCells(t *testing.T) {
	opts := quick(t, "softmax")
	must(t, Recovery, opts)
	defer func(old func() (string, error)) { build = old }(build)
	build = func() (string, error) { return "other", nil }
	if must(t, Recovery, opts); len(storedCells(t, opts)) != 4 {
		t.Errorf("stored %q", storedCells(t, opts))
	}
}

func TestAnInterruptedRunResumes(t *testing.T) {
	opts, trainings := quick(t, "lp"), 0
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	opts.Recipe.Train.Encoder = countingMLP{trainings: &trainings, hook: func() error {
		if trainings == 2 {
			cancel()
		}
		return nil
	}}
	if _, err := Recovery(ctx, opts); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	if doc := must(t, Recovery, opts); trainings != 3 || len(doc.Failures) > 0 {
		t.Errorf("%d trainings, want 3; failures %q", trainings, doc.Failures)
	}
}

func TestAFailedCellStopsNoOtherAndIsTriedAgain(t *testing.T) {
	opts, trainings := quick(t, "lp", "km"), 0
	writeSet(t, opts.Data, "b", 2)
	opts.Recipe.Train.Encoder = countingMLP{trainings: &trainings, hook: func() error {
		if trainings == 1 {
			return errors.New("out of luck")
		}
		return nil
	}}
	doc := must(t, Recovery, opts)
	if len(doc.Failures) != 1 || !strings.Contains(doc.Failures[0], "out of luck") || cellAt(t, doc, scores, "a / with", "km") != failed ||
		cellAt(t, doc, scores, "a / without", "km").Value == nil || cellAt(t, doc, scores, "b / with", "km").Value == nil {
		t.Error(doc.Markdown())
	}
	if doc = must(t, Recovery, opts); len(doc.Failures) > 0 || trainings != 5 {
		t.Errorf("%d trainings, want 5; failures %q", trainings, doc.Failures)
	}
}

func TestSeedlessMethodsIgnoreTheSeed(t *testing.T) {
	table := writeSet(t, t.TempDir(), "a", 1)
	for _, name := range seedless {
		var results []*enhance.Result
		for seed := range uint64(2) {
			method, _ := enhance.New(name, nil)
			result, err := method.Enhance(t.Context(), enhance.Input{Features: table.Features, Labels: table.Labels, Seed: seed})
			if err != nil {
				t.Fatal(err)
			}
			results = append(results, result)
		}
		if !reflect.DeepEqual(results[0], results[1]) {
			t.Errorf("%s depends on the seed", name)
		}
	}
}

func TestTuningIsMarkedAndNeverWorse(t *testing.T) {
	opts := quick(t, "glle")
	opts.Seeds = 1
	plain := must(t, Recovery, opts)
	opts.TuneOnTruth = true
	tuned := must(t, Recovery, opts)
	for _, method := range []string{"glle", softmax} {
		if got, was := cellAt(t, tuned, scores, "a / with", method), cellAt(t, plain, scores, "a / with", method); *got.Value > *was.Value {
			t.Errorf("%s: tuned %s, untuned %s", method, got.Text, was.Text)
		}
	}
	for _, table := range tuned.Tables {
		if !strings.HasSuffix(table.Title, "(tuned on the truth)") {
			t.Errorf("%q has no mark", table.Title)
		}
	}
	if !tuned.TunedOnTruth || strings.Contains(plain.Markdown(), "tuned") ||
		!strings.HasPrefix(cellAt(t, tuned, "Chosen", "a / with / glle", "Settings").Text, "lambda=") {
		t.Error(tuned.Markdown())
	}
}

func TestEachVariantChangesTheResult(t *testing.T) {
	opts := quick(t, "lp")
	opts.Seeds, opts.Recipe.Train.OTWeight = 1, new(1.0)
	ablation, noise := must(t, Ablation, opts), must(t, Noise, opts)
	opts.Variants = []string{"feature-code", "mask", "meta", "sample-weights", "gaussian/mask"}
	variants := must(t, Variants, opts)
	values := []float64{
		*cellAt(t, ablation, scores, "a / no-ot", "lp").Value,
		*cellAt(t, ablation, scores, "a / learned-prototypes", "lp").Value,
		*cellAt(t, noise, scores+" and method, 20%", "a / with", "lp").Value,
		*cellAt(t, noise, scores+" and method, Gaussian", "a / with", "lp").Value,
		*cellAt(t, variants, scores+" and method, Gaussian", "a / mask", "lp").Value,
	}
	for _, name := range append(opts.Variants[:4], with) {
		values = append(values, *cellAt(t, variants, scores, "a / "+name, "lp").Value)
	}
	if len(slices.Compact(slices.Sorted(slices.Values(values)))) != len(values) {
		t.Errorf("two variants agree: %v", values)
	}
}

func TestOnlyTheRealSetGetsThePapersFigures(t *testing.T) {
	opts := quick(t, "lp", "posterior")
	opts.Seeds, opts.Sets = 1, []string{"sjaffe"}
	writeSet(t, opts.Data, "SJAFFE", 1)
	if doc := must(t, Recovery, opts); strings.Contains(doc.Markdown(), "(paper)") || cellAt(t, doc, "Chebyshev: posterior", "SJAFFE", "Ratio").Text != "" {
		t.Error(doc.Markdown())
	}
	le := filepath.Dir(testkit.Data(t, "le/SJAFFE_binary.mat"))
	for _, opts.Data = range []string{le, filepath.Dir(le)} {
		doc := must(t, Recovery, opts)
		got := []float64{
			*cellAt(t, doc, scores, "SJAFFE / without", uniform).Value,
			*cellAt(t, doc, scores, "SJAFFE / without (paper)", "lp").Value,
			*cellAt(t, doc, "Chebyshev: posterior", "Geometric mean", "Ratio").Value,
		}
		testkit.Close(t, opts.Data, got, []float64{0.1204, 0.107, *cellAt(t, doc, scores, "SJAFFE / with", posterior).Value / 0.056}, 1e-4)
	}
}

func TestPaperBestIsTheLeastPublishedFigure(t *testing.T) {
	least := map[string]float64{}
	for key, value := range publishedFigures() {
		if old, ok := least[key.set]; key.metric == "chebyshev" && (key.variant == with || key.variant == without) && (!ok || value < old) {
			least[key.set] = value
		}
	}
	for _, set := range catalogue.Sets() {
		if value, legible := least[set.Name]; paperBest[set.Name] == 0 || legible && value != paperBest[set.Name] {
			t.Errorf("%s: best %g, least %g", set.Name, paperBest[set.Name], value)
		}
	}
}

func TestRanksAndTestsFollowEachMetricsDirection(t *testing.T) {
	st := study{"", []variant{{name: without}, {name: with}}}
	r := &recovery{methods: []string{"lp"}, outcomes: map[slot]outcome{}}
	for _, name := range strings.Fields("a b c d e f") {
		r.sets = append(r.sets, setFile{name: name})
		for s, value := range map[slot]float64{
			{name, "", without, uniform, false}: 0.5, {name, "", without, softmax, false}: 0.5,
			{name, "", without, "lp", false}: 0.8, {name, "", with, "lp", false}: 0.4,
		} {
			r.outcomes[s] = outcome{scores: []evaluate.Scores{{Chebyshev: value, Cosine: value}}}
		}
	}
	for k, want := range map[int]string{0: "with lp +50.0% 6 / 0 / 0 0.031  2.50 2.50 1.00", 4: "with lp -50.0% 0 / 0 / 6 0.031  1.50 1.50 3.00"} {
		var texts []string
		for _, cell := range append(r.testTable(st, metrics[k]).Rows[0], r.averageRanks(st, st.variants[1], metrics[k])...) {
			texts = append(texts, cell.Text)
		}
		if got := strings.Join(texts, " "); got != want {
			t.Errorf("%s: got %q, want %q", metrics[k].name, got, want)
		}
	}
}
