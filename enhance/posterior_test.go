package enhance_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/evaluate"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
)

// latentTable returns a table whose log-degrees, of spread gain, are part features and part noise.
func latentTable(rows, labels int, gain, noise float32) (in enhance.Input, truth *matrix.Dense) {
	x, truth := testkit.Normal(1, rows, 4), &matrix.Dense{}
	kernel.Mul(truth, x, testkit.Normal(2, 4, labels))
	kernel.Axpby(truth.Data, gain*(1-noise*noise/2)/2, truth.Data, gain*noise, testkit.Normal(3, rows, labels).Data)
	for i := range rows {
		kernel.Softmax(truth.Row(i), truth.Row(i))
	}
	return enhance.Input{Features: x, Labels: dataset.Binarise(truth, 0.5)}, truth
}

// recovered runs a method, and checks that the result is made of distributions.
func recovered(t *testing.T, m enhance.Method, in enhance.Input) *enhance.Result {
	t.Helper()
	r, err := m.Enhance(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	for i := range in.Labels.Rows {
		if row := r.Distribution.Row(i); !(slices.Min(row) >= 0 && math.Abs(float64(kernel.Sum(row))-1) < 1e-4) {
			t.Fatalf("row %d is %v", i, row)
		}
	}
	return r
}

func distance(t *testing.T, got, want *matrix.Dense) float64 {
	t.Helper()
	s, err := evaluate.Score(got, want, nil)
	if err != nil {
		t.Fatal(err)
	}
	return s.Chebyshev
}

func TestPosteriorBeatsATunedSoftmax(t *testing.T) {
	votes, truth := latentTable(300, 8, 1.3, 0.7)
	rng := rand.New(rand.NewPCG(1, 1))
	counts := matrix.NewDense(truth.Dims())
	for k := range 11 * truth.Rows {
		i, j := k/11, 0
		for left := rng.Float32() - truth.Row(i)[0]; left > 0 && j < 7; left -= truth.Row(i)[j] {
			j++
		}
		counts.Row(i)[j] += 1.0 / 11
	}
	votes.Labels = dataset.Binarise(counts, 0.5)
	flat, flatTruth := latentTable(300, 7, 0.2, 0.7)
	many, manyTruth := latentTable(200, 70, 1, 0.5)
	for name, c := range map[string]struct {
		in    enhance.Input
		truth *matrix.Dense
	}{"votes": {votes, counts}, "flat": {flat, flatTruth}, "many labels": {many, manyTruth}} {
		r := recovered(t, enhance.Posterior{}, c.in)
		tuned := math.Inf(1) // on the truth
		for scale := 0.1; scale < 6; scale *= 1.2 {
			tuned = min(tuned, distance(t, recovered(t, enhance.Softmax{Scale: scale}, c.in).Distribution, c.truth))
		}
		if got := distance(t, r.Distribution, c.truth); got > 0.95*tuned || r.Sharpness != enhance.Inferred {
			t.Errorf("%s: %.4f with %s sharpness, against %.4f", name, got, r.Sharpness, tuned)
		}
	}
}

func TestPosteriorSaysWhenTheCountsTellLittle(t *testing.T) {
	two, _ := latentTable(100, 2, 0.5, 0.7)
	flat, _ := latentTable(100, 4, 0.1, 0.7)
	oneHot, truth := latentTable(100, 6, 1, 0.7)
	oneHot.Labels = dataset.Binarise(truth, 1e-6)
	for want, in := range map[string]enhance.Input{"say nothing": two, "from above": flat, "one positive label": oneHot} {
		r := recovered(t, enhance.Posterior{LabelsAre: enhance.Top}, in)
		if r.Sharpness != enhance.Bounded || !strings.Contains(r.Notices[0].Text, want) || r.Notices[0].Try[0].Name != "known" {
			t.Errorf("want %q; got %s, %v", want, r.Sharpness, r.Notices)
		}
	}
}

func TestPosteriorMass(t *testing.T) {
	in, truth := latentTable(150, 6, 0.8, 0.7)
	in.Labels = dataset.Binarise(truth, 0.8)
	right, wrong := recovered(t, enhance.Posterior{Mass: 0.8}, in), recovered(t, enhance.Posterior{}, in)
	if a, b := distance(t, right.Distribution, truth), distance(t, wrong.Distribution, truth); a > 0.8*b {
		t.Errorf("the right mass gives %.4f, and the wrong one %.4f", a, b)
	}
	if !hasNote(wrong, enhance.NoteCrowded) {
		t.Errorf("no note points to the mass: %v", wrong.Notices)
	}
	for _, mass := range []float64{-1, 1, math.NaN()} {
		if _, err := (enhance.Posterior{Mass: mass}).Enhance(t.Context(), in); err == nil {
			t.Errorf("a mass of %g was taken", mass)
		}
	}
}

func TestPosteriorOddRowsLeaveTheOthersAlone(t *testing.T) {
	in, _ := latentTable(200, 6, 0.8, 0.7)
	before := recovered(t, enhance.Posterior{}, in).Distribution
	x, y, nan := in.Features.(*matrix.Dense), in.Labels, float32(math.NaN())
	copy(y.Row(0), []float32{0, 0, 0, 0, 0, 0})
	copy(y.Row(1), []float32{1, 1, 1, 1, 1, 1})
	copy(y.Row(2), []float32{nan, nan, nan, nan, nan, nan})
	copy(y.Row(3), y.Row(100))
	copy(x.Row(3), x.Row(100))
	after := recovered(t, enhance.Posterior{}, in).Distribution
	if d := distance(t, after.Slice(4, 200), before.Slice(4, 200)); d > 0.02 {
		t.Errorf("the other rows moved by %g", d)
	}
	if !slices.Equal(after.Row(3), after.Row(100)) {
		t.Errorf("equal rows got %v and %v", after.Row(3), after.Row(100))
	}
}

func TestPosteriorOddTables(t *testing.T) {
	nan := float32(math.NaN())
	relabelled := func(change func(i, j int, y float32) float32) enhance.Input {
		in, _ := latentTable(40, 5, 1, 0.7)
		for k, y := range in.Labels.Data {
			in.Labels.Data[k] = change(k/5, k%5, y)
		}
		return in
	}
	cases := map[string]enhance.Input{
		"no positives": relabelled(func(int, int, float32) float32 { return 0 }),
		"no negatives": relabelled(func(int, int, float32) float32 { return 1 }),
		"all unknown":  relabelled(func(int, int, float32) float32 { return nan }),
		"one pattern":  relabelled(func(_, j int, _ float32) float32 { return float32(j % 2) }),
		"never first":  relabelled(func(_, j int, y float32) float32 { return y * float32(min(j, 1)) }),
		"noisy values": relabelled(func(i, _ int, y float32) float32 { return 3*y - float32(i%3) }),
	}
	for name, shape := range map[string][2]int{"one row": {1, 4}, "two rows": {2, 3}, "one label": {9, 1}, "wide": {3, 200}} {
		cases[name], _ = latentTable(shape[0], shape[1], 1, 0.7)
	}
	plain := relabelled(func(_, _ int, y float32) float32 { return y })
	huge := plain.Features.(*matrix.Dense).Clone()
	huge.Data[0], huge.Data[4] = 3e38, -3e38
	cases["huge features"] = enhance.Input{Features: huge, Labels: plain.Labels}
	cases["constant features"] = enhance.Input{Features: matrix.NewDense(40, 3), Labels: plain.Labels}
	cases["empty sparse features"] = enhance.Input{Features: matrix.ToSparse(matrix.NewDense(40, 99)), Labels: plain.Labels}
	for name, in := range cases {
		t.Run(name, func(t *testing.T) {
			r := recovered(t, enhance.Posterior{}, in)
			d := r.Distribution
			for i := range d.Rows {
				row, labels := d.Row(i), in.Labels.Row(i)
				for j := range row {
					if k := (j + 1) % len(row); labels[j] > 0.5 && labels[k] <= 0.5 && row[j] <= row[k] {
						t.Fatalf("%v: the labels %v got %v", r.Notices, labels, row)
					}
				}
				if name == "never first" && row[0] != slices.Min(row) {
					t.Fatalf("the label that is never positive is not last in %v", row)
				}
			}
			suspects, err := enhance.Posterior{}.Suspects(t.Context(), in)
			if err != nil || len(suspects) != d.Rows || slices.ContainsFunc(suspects, func(s enhance.Suspect) bool { return s.Score-s.Score != 0 }) {
				t.Errorf("suspects: %v, %v", suspects, err)
			}
		})
	}
}

func TestPosteriorFillsUnknownLabels(t *testing.T) {
	in, truth := latentTable(300, 6, 0.8, 0.5)
	uniform := distance(t, recovered(t, enhance.Uniform{}, in).Distribution, truth)
	full, rng := in.Labels, rand.New(rand.NewPCG(2, 2))
	for name, c := range map[string]struct {
		hide  func(y float32) bool
		limit float64
	}{
		"a third of the cells": {func(float32) bool { return rng.IntN(3) == 0 }, 0.6},
		"every negative":       {func(y float32) bool { return y == 0 }, 0.95},
	} {
		in.Labels = full.Clone()
		for k, y := range full.Data {
			if c.hide(y) {
				in.Labels.Data[k] = float32(math.NaN())
			}
		}
		if got := distance(t, recovered(t, enhance.Posterior{}, in).Distribution, truth); got > c.limit*uniform {
			t.Errorf("without %s: %.4f, against %.4f for uniform", name, got, uniform)
		}
	}
}

func TestPosteriorIsRepeatable(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	in, _ := latentTable(300, 4, 1, 0.7)
	labels, first := in.Labels.Clone(), recovered(t, enhance.Posterior{}, in).Distribution
	runtime.GOMAXPROCS(5)
	if !slices.Equal(first.Data, recovered(t, enhance.Posterior{}, in).Distribution.Data) {
		t.Error("the result depends on the number of threads")
	}
	if !slices.Equal(labels.Data, in.Labels.Data) {
		t.Error("the labels were changed")
	}
	in.Seed = 7
	if d := distance(t, recovered(t, enhance.Posterior{}, in).Distribution, first); d == 0 || d > 0.025 {
		t.Errorf("another seed moves the rows by %g", d)
	}
}

func TestPosteriorStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	in, _ := latentTable(20, 4, 1, 0.7)
	if _, err := (enhance.Posterior{}).Enhance(ctx, in); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
