package pipeline_test

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/dataset/synth"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/evaluate"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/train"
)

var nan = float32(math.NaN())

// quick needs no ONNX Runtime.
var quick = clip2le.Options{NoPrior: true, Train: train.Config{Epochs: 10}}

func mustEnhance(t *testing.T, table *dataset.Table, opts clip2le.Options) *clip2le.Result {
	t.Helper()
	result, err := clip2le.Enhance(t.Context(), table, opts)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func chebyshev(t *testing.T, got, want *matrix.Dense) float64 {
	t.Helper()
	scores, err := evaluate.Score(got, want, nil)
	if err != nil {
		t.Fatal(err)
	}
	return scores.Chebyshev
}

func TestEnhanceBeatsTheBaselines(t *testing.T) {
	table := synth.Songs(1, 400)
	ours := chebyshev(t, mustEnhance(t, table, quick).Distribution, table.Truth)
	for _, baseline := range []enhance.Method{enhance.Uniform{}, enhance.Softmax{}} {
		result := mustEnhance(t, table, clip2le.Options{Method: baseline, NoRecode: true})
		if theirs := chebyshev(t, result.Distribution, table.Truth); ours >= theirs {
			t.Errorf("Chebyshev is %.4f, and that of %T is %.4f", ours, baseline, theirs)
		}
	}
}

func TestOneSeedGivesOneResult(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	table := synth.Songs(2, 600)
	opts := quick
	opts.Sample = 300
	one := mustEnhance(t, table, opts)
	runtime.GOMAXPROCS(5)
	if !slices.Equal(one.Distribution.Data, mustEnhance(t, table, opts).Distribution.Data) {
		t.Error("one thread and five give different results")
	}
	opts.Seed++
	if slices.Equal(one.Distribution.Data, mustEnhance(t, table, opts).Distribution.Data) {
		t.Error("two seeds give the same result")
	}
}

func TestOneMissingCellBarelyMovesTheOtherRows(t *testing.T) {
	table := synth.Songs(3, 300)
	whole := mustEnhance(t, table, quick).Distribution
	x := matrix.ToDense(table.Features)
	x.Data[3] = nan
	holed := mustEnhance(t, table, quick).Distribution
	if moved := chebyshev(t, holed.Slice(1, 300), whole.Slice(1, 300)); moved > 0.01 {
		t.Errorf("the other rows moved by %.4f", moved)
	}
	if !math.IsNaN(float64(x.Data[3])) {
		t.Error("the caller's table was filled in place")
	}
}

func TestSampleKeepsKnownRowsAndCoversTheRest(t *testing.T) {
	table := synth.Songs(4, 1500)
	opts := quick
	opts.Sample = 500
	opts.Known = &clip2le.Known{Rows: []int{1499, 7, 800}, Values: table.Truth.Take([]int{1499, 7, 800})}
	result := mustEnhance(t, table, opts)
	if n := len(result.Sampled); n < 500 || n > 503 || result.Head == nil || result.Sharpness != enhance.Known {
		t.Fatalf("%d sampled rows, head %v, sharpness %q", n, result.Head, result.Sharpness)
	}
	if off := chebyshev(t, result.Distribution.Take(opts.Known.Rows), opts.Known.Values); off > 1e-6 {
		t.Errorf("the known rows are off by %g", off)
	}
	all := chebyshev(t, result.Distribution, table.Truth)
	sampled := chebyshev(t, result.Distribution.Take(result.Sampled), table.Truth.Take(result.Sampled))
	if all > 1.1*sampled {
		t.Errorf("Chebyshev is %.4f on all rows, and %.4f on the sampled ones", all, sampled)
	}
}

func TestTinyAndOddTablesGiveAModel(t *testing.T) {
	for name, table := range map[string]*dataset.Table{
		"one row":       {Features: matrix.FromRows([][]float32{{1, 2}}), Labels: matrix.FromRows([][]float32{{1, 0}})},
		"equal rows":    {Features: matrix.NewDense(5, 2), Labels: matrix.FromRows(slices.Repeat([][]float32{{1, 0, 1}}, 5))},
		"unknown cells": {Features: matrix.FromRows([][]float32{{nan}, {2}, {3}}), Labels: matrix.FromRows([][]float32{{nan, nan}, {0, 0}, {1, 1}})},
	} {
		result, model, err := clip2le.Fit(t.Context(), table, quick)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		if _, err := evaluate.Score(result.Distribution, result.Distribution, nil); err != nil || model.Info().Schema.Labels[0] != "label0" {
			t.Errorf("%s: %v, %v", name, err, model.Info().Schema)
		}
	}
}

func TestFaultyInputIsRefused(t *testing.T) {
	for want, spoil := range map[string]func(*dataset.Table, *clip2le.Options){
		"needs features and labels": func(t *dataset.Table, _ *clip2le.Options) { t.Labels = nil },
		"20 rows of features and 5": func(t *dataset.Table, _ *clip2le.Options) { t.Labels = t.Labels.Slice(0, 5) },
		"schema names":              func(t *dataset.Table, _ *clip2le.Options) { t.Schema.Labels = []string{"a"} },
		"infinite":                  func(t *dataset.Table, _ *clip2le.Options) { matrix.ToDense(t.Features).Data[0] = float32(math.Inf(1)) },
		"negative":                  func(_ *dataset.Table, o *clip2le.Options) { o.Sample = -1 },
		"known row 20": func(t *dataset.Table, o *clip2le.Options) {
			o.Known = &clip2le.Known{Rows: []int{20}, Values: t.Truth.Slice(0, 1)}
		},
	} {
		table, opts := synth.Songs(5, 20), quick
		spoil(table, &opts)
		if _, err := clip2le.Enhance(t.Context(), table, opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestAQuadraticMethodRefusesBeforeTraining(t *testing.T) {
	const rows = 2_000_000
	table := &dataset.Table{Features: matrix.NewDense(rows, 1), Labels: matrix.NewDense(rows, 2)}
	ctx, cancel := context.WithCancel(t.Context())
	cancel() // training would report this
	_, err := clip2le.Enhance(ctx, table, clip2le.Options{Method: enhance.LP{}})
	if _, ok := errors.AsType[*enhance.TooLargeError](err); !ok {
		t.Errorf("got %v", err)
	}
}
