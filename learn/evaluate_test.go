package learn

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/internal/memory"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/pipeline"
	"github.com/clip2le/clip2le/train"
)

// predictTestRows returns the predictions that Evaluate scores for the table's own split.
func predictTestRows(t *testing.T, table *dataset.Table, cfg Config) *matrix.Dense {
	e := evaluationOf(t, table, cfg, protocolFor(cfg.Task))
	return e.predictions(t)
}

func TestEveryMethodLearnsWithoutTheTestRows(t *testing.T) {
	const rows, testRows = 150, 50
	eachConfig(t, func(t *testing.T, cfg Config) {
		table := clusters(cfg.Task, rows, 1)
		table.TestRows = testRows
		before := predictTestRows(t, table, cfg)
		scores := testkit.Must(Score(cfg.Task, before, table.Labels.Slice(rows-testRows, rows)))
		if best := max(scores[Accuracy], scores[AveragePrecision]); best < 0.8 {
			t.Errorf("scores are %v on well separated clusters", scores)
		}

		// Change every test label, the features of all test rows but the first ten, and the threads.
		other := clusters(cfg.Task, rows, 2)
		copy(table.Labels.Slice(rows-testRows, rows).Data, other.Labels.Data)
		for i, v := range other.Features.(*matrix.Dense).Slice(10, testRows).Data {
			table.Features.(*matrix.Dense).Slice(rows-testRows+10, rows).Data[i] = 100 * v
		}
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
		after := predictTestRows(t, table, cfg)
		if cfg.Method == "pl-le" { // its kernel centres the queries in blocks, which moves the last digits
			testkit.Close(t, "predictions", after.Slice(0, 10).Data, before.Slice(0, 10).Data, 1e-4)
		} else if !slices.Equal(after.Slice(0, 10).Data, before.Slice(0, 10).Data) {
			t.Error("the predictions changed")
		}
	})
}

func TestTrueClassesOnlyScore(t *testing.T) {
	table := clusters(Partial, 100, 1)
	table.Truth, table.Labels = table.Labels, testkit.Must(FalseCandidates{Share: 1}.Add(table.Labels, 0))
	run := func() (*matrix.Dense, *Result) {
		e := evaluationOf(t, table, Config{Task: Partial, Options: noRecode}, Protocol{Folds: 1})
		return e.predictions(t), testkit.Must(Evaluate(t.Context(), table, Config{Task: Partial, Method: "pl-knn", Options: noRecode}, Protocol{}))
	}
	before, right := run()
	table.Truth = clusters(Partial, 100, 2).Labels
	after, wrong := run()
	if !slices.Equal(before.Data, after.Data) {
		t.Error("the true classes changed the predictions")
	}
	if right.Metrics[Accuracy] < 0.8 || wrong.Metrics[Accuracy] > 0.5 {
		t.Errorf("accuracy is %v against the truth and %v against other classes", right.Metrics, wrong.Metrics)
	}
	table.Truth = nil
	if _, r := run(); r.ScoredAgainst != "candidate sets" || len(r.Notices) != 1 {
		t.Errorf("without true classes: scored against %s, notes %v", r.ScoredAgainst, r.Notices)
	}
}

func TestResultSummarisesItsFolds(t *testing.T) {
	r := testkit.Must(Evaluate(t.Context(), clusters(SinglePositive, 100, 1), Config{Task: SinglePositive, Options: noRecode}, Protocol{Folds: 2}))
	a, b := r.Folds[0].Metrics[HammingLoss], r.Folds[1].Metrics[HammingLoss]
	testkit.Close(t, "mean and deviation", []float64{r.Metrics[HammingLoss], r.Deviations[HammingLoss]}, []float64{(a + b) / 2, math.Abs(a-b) / math.Sqrt2}, 1e-12)
	if f := r.Folds[0]; f.TrainingRows != 80 || f.ValidationRows != 10 || f.TestRows != 10 || len(r.Metrics) != 5 {
		t.Errorf("fold %+v, metrics %v", f, r.Metrics)
	}
	if r.Bound == nil || r.Bound.Rows != 80 || !(r.Bound.Rademacher > 0) || math.IsInf(r.Bound.Value, 0) {
		t.Errorf("bound %+v", r.Bound)
	}
}

func TestObservedValidationHidesTheFullLabels(t *testing.T) {
	table := clusters(SinglePositive, 100, 1)
	for _, observed := range []bool{false, true} {
		e := evaluationOf(t, table, Config{Task: SinglePositive, Options: noRecode}, Protocol{Folds: 1, ObservedValidation: observed})
		before := e.predictions(t)
		e.truth.labels = clusters(SinglePositive, 100, 2).Labels
		if same := slices.Equal(before.Data, e.predictions(t).Data); same != observed {
			t.Errorf("observed validation is %v, and independence of the full labels is %v", observed, same)
		}
	}
}

func TestEnsembleFindsNothingInNoise(t *testing.T) {
	table := clusters(MultiLabel, 300, 1)
	model := testkit.Must(Fit(t.Context(), &dataset.Table{Features: testkit.Normal(5, 300, 6), Labels: table.Labels}, Config{Task: MultiLabel, Options: noRecode}))
	var off float64
	predicted := testkit.Must(model.Predict(t.Context(), testkit.Normal(6, 200, 6)))
	for k, p := range predicted.Data {
		off += math.Abs(float64(p)-[]float64{0.25, 0.5}[k%2]) / float64(len(predicted.Data))
	}
	if off > 0.08 {
		t.Errorf("probabilities are on average %.3f from the labels' frequencies", off)
	}
}

func TestOddTables(t *testing.T) {
	nan := float32(math.NaN())
	odd := map[string]func(x, y *matrix.Dense) (matrix.Matrix, *matrix.Dense){
		"two rows":    func(x, y *matrix.Dense) (matrix.Matrix, *matrix.Dense) { return x.Slice(0, 2), y.Slice(0, 2) },
		"constant":    func(x, y *matrix.Dense) (matrix.Matrix, *matrix.Dense) { return matrix.NewDense(x.Rows, 3), y },
		"all empty":   func(x, y *matrix.Dense) (matrix.Matrix, *matrix.Dense) { return matrix.NewDense(x.Rows, 50), y },
		"one pattern": func(x, y *matrix.Dense) (matrix.Matrix, *matrix.Dense) { return x, y.Take(make([]int, y.Rows)) },
		"gaps": func(x, y *matrix.Dense) (matrix.Matrix, *matrix.Dense) {
			x.Data[0], x.Data[7], y.Data[1] = nan, 1e30, nan
			clear(y.Row(3))
			return widened(x), y
		},
	}
	eachConfig(t, func(t *testing.T, cfg Config) {
		if !cfg.Options.NoRecode && cfg.Method != "ensemble" {
			return
		}
		for name, spoil := range odd {
			table := clusters(cfg.Task, 8, 1)
			x, y := spoil(table.Features.(*matrix.Dense), table.Labels)
			model, err := Fit(t.Context(), &dataset.Table{Features: x, Labels: y}, cfg)
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			predicted, err := model.Predict(t.Context(), x)
			if err != nil || slices.Min(predicted.Data) < 0 || slices.Max(predicted.Data) > 1.0001 {
				t.Errorf("%s: predicted %v, error %v", name, predicted, err)
			}
		}
	})
}

func TestRefusals(t *testing.T) {
	sets, classes := clusters(MultiLabel, 20, 1), clusters(Classify, 20, 1)
	soft := clusters(MultiLabel, 20, 1)
	soft.Labels.Data[5] = 0.3
	for _, c := range []struct {
		table    *dataset.Table
		cfg      Config
		protocol Protocol
		want     string
	}{
		{sets, Config{}, Protocol{}, "unknown task"},
		{sets, Config{Task: MultiLabel, Method: "flem", Options: noRecode}, Protocol{}, `no method "flem"`},
		{sets, Config{Task: Partial, Method: "lib", Options: noRecode}, Protocol{}, "pl-le"},
		{sets, Config{Task: MultiLabel, Params: map[string]string{"a": "1"}}, Protocol{}, "no settings"},
		{sets, Config{Task: Classify, Options: noRecode}, Protocol{}, "use task multi-label"},
		{soft, Config{Task: MultiLabel, Options: noRecode}, Protocol{}, "row 1, label 1"},
		{sets, Config{Task: MultiLabel, Options: noRecode}, Protocol{Folds: 21}, "20 rows, too few"},
		{sets, Config{Task: SinglePositive, Options: noRecode}, Protocol{Folds: 11}, "1 to 10"},
		{sets, Config{Task: MultiLabel, Options: noRecode}, protocolFor(Partial), "for task partial"},
		{sets, Config{Task: Partial, Options: noRecode}, protocolFor(Partial), "2 positive labels"},
		{classes, Config{Task: Partial, Options: noRecode}, Protocol{FalseCandidates: &FalseCandidates{Share: 1, Extra: 3}}, "at least 5 classes"},
		{clusters(Partial, 26_000, 1), Config{Task: Partial, Method: "pl-le", Options: noRecode}, Protocol{}, "at most 20000"},
		{&dataset.Table{Features: sets.Features}, Config{Task: MultiLabel, Options: noRecode}, Protocol{}, "no labels"},
		{&dataset.Table{Features: sets.Features, Labels: matrix.NewDense(20, 3)}, Config{Task: MultiLabel, Options: noRecode}, Protocol{}, "no test row"},
	} {
		if _, err := Evaluate(t.Context(), c.table, c.cfg, c.protocol); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want an error with %q", err, c.want)
		}
	}
}

func TestFitStopsWithItsContextAndKeepsItsInputs(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	eachConfig(t, func(t *testing.T, cfg Config) {
		table, twin := clusters(cfg.Task, 8, 1), clusters(cfg.Task, 8, 1)
		if _, err := Fit(ended, table, cfg); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v, want the context's error", err)
		}
		if cfg.Options.NoRecode {
			testkit.Must(Fit(t.Context(), table, cfg))
		}
		if !slices.Equal(table.Labels.Data, twin.Labels.Data) || !slices.Equal(table.Features.(*matrix.Dense).Data, twin.Features.(*matrix.Dense).Data) {
			t.Error("the inputs changed")
		}
	})
}

func TestBoundFollowsItsFormula(t *testing.T) {
	b := Bound{Rows: 100, Labels: 2, Delta: 0.05, RhoPositive: 1, RhoNegative: 1}
	b.measure(matrix.FromRows([][]float32{{0.25, 0.5}, {0.5, 0.5}}), matrix.FromRows([][]float32{{1, 0}, {0, 1}}), 30)
	m := 2 * math.Log(8) // the first row: a weight of 1 / (2 * 0.25), times ln 4 + ln 2
	testkit.Close(t, "constants", []float64{b.Kappa, b.M, b.Rademacher, b.Value},
		[]float64{2, m, 3, 96*math.Sqrt2 + m*math.Sqrt(math.Log(40)/200)}, 1e-9)
}

func TestAnEmptyCellIsUnobservedUnderSinglePositive(t *testing.T) {
	table := clusters(SinglePositive, 60, 1)
	for i := range table.Labels.Rows {
		row := table.Labels.Row(i)
		row[slices.Index(row, 0)] = float32(math.NaN())
		if i%5 == 0 {
			clear(row)
		}
	}
	for _, m := range Methods(SinglePositive) {
		r, err := Evaluate(t.Context(), table, Config{Task: SinglePositive, Method: m.Name, Options: noRecode}, Protocol{Folds: 1})
		if err != nil || r.Metrics[AveragePrecision] < 0.8 {
			t.Errorf("%s: %+v, %v", m.Name, r, err)
		}
	}
}

func TestMemoryIsRefusedAndEmptyColumnsCostNone(t *testing.T) {
	const rows = 20
	defer memory.Pretend(200e6)()
	empty, full := matrix.NewSparse(100_000), matrix.NewSparse(100_000)
	for i := range int32(rows) {
		empty.AppendRow([]int32{i, 99_999}, []float32{1, 2})
		columns := make([]int32, full.Cols/rows)
		for k := range columns {
			columns[k] = int32(k)*rows + i
		}
		full.AppendRow(columns, slices.Repeat([]float32{1}, len(columns)))
	}
	labels, cfg := clusters(Classify, rows, 1).Labels, Config{Task: Classify, Options: noRecode}
	if _, err := Fit(t.Context(), &dataset.Table{Features: full, Labels: labels}, cfg); !errors.Is(err, notice.TooLarge) {
		t.Errorf("100,000 columns in use gave %v", err)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	testkit.Must(Fit(t.Context(), &dataset.Table{Features: empty, Labels: labels}, cfg))
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 200e6 {
		t.Errorf("21 columns in use took %d MB", allocated/1e6)
	}
}

func TestACodeThatDoesNotHelpChangesNothing(t *testing.T) {
	table, cfg := clusters(Classify, 100, 1), Config{Task: Classify, Method: "ce", Options: noRecode}
	without := testkit.Must(Evaluate(t.Context(), table, cfg, Protocol{Folds: 1}))
	cfg.Options = pipeline.Options{Train: train.Config{Epochs: 2}, NoPrior: true}
	with := testkit.Must(Evaluate(t.Context(), table, cfg, Protocol{Folds: 1}))
	if !slices.Equal(with.Predictions.Data, without.Predictions.Data) || !hasNote(with.Notices, noteCodeUnused) {
		t.Errorf("accuracy %v with, %v without; notes %v", with.Metrics, without.Metrics, with.Notices)
	}
}
