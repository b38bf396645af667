package pipeline_test

import (
	"slices"
	"testing"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/dataset/synth"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
)

func TestACodeThatDoesNotHelpChangesNothing(t *testing.T) {
	table := synth.Songs(1, 200)
	table.Features = testkit.Normal(2, 200, 16)
	opts := quick
	opts.Method = enhance.LP{}
	auto := mustEnhance(t, table, opts)
	plain := mustEnhance(t, table, clip2le.Options{Method: enhance.LP{}, NoRecode: true}).Distribution.Data
	if !slices.Equal(auto.Distribution.Data, plain) || !hasNote(auto.Notices, enhance.NoteCodesUnused) {
		t.Errorf("the result is not that without CLIP2LE, or the notes %v do not say so", auto.Notices)
	}
	opts.HandOver = clip2le.FeatureCode
	alone := mustEnhance(t, table, opts).Distribution.Data
	opts.HandOver = clip2le.BothCodes
	if both := mustEnhance(t, table, opts).Distribution.Data; slices.Equal(alone, plain) || slices.Equal(both, plain) || slices.Equal(both, alone) {
		t.Error("the hand-overs that were asked for do not differ")
	}
}

func TestACodeThatHelpsIsHandedOver(t *testing.T) {
	// The class is the sign of a product of two columns among twenty, which a kernel on all of them misses.
	x, y := testkit.Normal(1, 1500, 20), matrix.NewDense(1500, 2)
	for i := range x.Rows {
		class := 0
		if x.Row(i)[0]*x.Row(i)[1] > 0 {
			class = 1
		}
		y.Row(i)[class] = 1
	}
	// About one start in six finds the product too late, and its training is given up.
	const seeds = 5
	unused := 0
	for seed := range uint64(seeds) {
		result := mustEnhance(t, &dataset.Table{Features: x, Labels: y}, clip2le.Options{Method: enhance.FCM{}, NoPrior: true, Seed: seed})
		if hasNote(result.Notices, enhance.NoteCodesUnused) {
			unused++
		}
	}
	if 2*unused > seeds {
		t.Errorf("the code was left out under %d of %d seeds", unused, seeds)
	}
}

// classesIn returns rows of 40 columns in 4 classes, whose means differ in the first so many.
func classesIn(relevant int) *dataset.Table {
	const rows, classes = 400, 4
	x, y, means := testkit.Normal(1, rows, 40), matrix.NewDense(rows, classes), testkit.Normal(2, classes, relevant)
	for i := range rows {
		y.Row(i)[i%classes] = 1
		kernel.Axpy(x.Row(i)[:relevant], 0.5, means.Row(i%classes))
	}
	return &dataset.Table{Features: x, Labels: y}
}

func TestLazyRecodingSkipsOnlyWhatCannotPay(t *testing.T) {
	lazy := quick
	lazy.LazyRecode = true
	skipped, trained := mustEnhance(t, classesIn(40), lazy), mustEnhance(t, classesIn(40), quick)
	if skipped.Recoding != nil || hasNote(skipped.Notices, enhance.NoteCodesUnused) {
		t.Errorf("with no useless column, CLIP2LE ran or the notes %v speak of it", skipped.Notices)
	}
	if trained.Recoding == nil || !slices.Equal(skipped.Distribution.Data, trained.Distribution.Data) {
		t.Error("a run that is not lazy has no codes, or other distributions")
	}
	if result, _, err := clip2le.Fit(t.Context(), classesIn(40), lazy); err != nil || result.Recoding == nil {
		t.Errorf("a model was fitted without its codes: %v", err)
	}
	for _, relevant := range []int{0, 4, 15} {
		if mustEnhance(t, classesIn(relevant), lazy).Recoding == nil {
			t.Errorf("CLIP2LE was skipped, though only %d columns of 40 matter", relevant)
		}
	}
	lazy.LabelsAre = enhance.Top
	if mustEnhance(t, classesIn(40), lazy).Recoding == nil {
		t.Error("CLIP2LE was skipped under top, which uses the code itself")
	}
}

func TestACallersOwnMethodCanGetBothCodes(t *testing.T) {
	table, opts := synth.Songs(1, 50), quick
	opts.HandOver = clip2le.BothCodes
	opts.Method = methodFunc(func(in enhance.Input) *matrix.Dense {
		if in.Codes == nil || in.Codes.Label == nil {
			t.Errorf("it got the codes %v", in.Codes)
		}
		return table.Truth
	})
	mustEnhance(t, table, opts)
}
