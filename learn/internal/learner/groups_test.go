package learner

import (
	"slices"
	"testing"

	"github.com/clip2le/clip2le/internal/duplicate"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/ridge"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/learn/internal/metric"
	"github.com/clip2le/clip2le/matrix"
)

// everyNth groups the rows whose numbers are equal modulo count.
func everyNth(rows, count int) duplicate.Groups {
	keys := make([]int, rows)
	for i := range keys {
		keys[i] = i % count
	}
	return duplicate.ByKey(keys)
}

// topColumn returns rows whose class is the largest of their first three columns.
func topColumn(seed uint64, rows, cols int) Labelled {
	x, classes := testkit.Normal(seed, rows, cols), matrix.NewDense(rows, 3)
	for i := range rows {
		classes.Row(i)[metric.Top(x.Row(i)[:3])] = 1
	}
	return Labelled{Rows{Features: x}, classes}
}

func TestHoldOutKeepsGroupsWhole(t *testing.T) {
	const rows = 60
	for _, count := range []int{2, 7, 30} {
		p := &Problem{Labelled: topColumn(1, rows, 3), Groups: everyNth(rows, count), Unseen: []int{0, 30, 1, 31, 5}}
		for k := range students {
			training, held := p.holdOut(k)
			inHeldGroup := func(i int) bool { return slices.ContainsFunc(held, func(h int) bool { return h%count == i%count }) }
			if len(held) == 0 || len(training) == 0 || len(held)+len(training) != rows || slices.ContainsFunc(training, inHeldGroup) {
				t.Errorf("%d groups: training %v, held %v", count, training, held)
			}
		}
	}
}

func TestCrossFittingSeesNoLabelOfARowsGroup(t *testing.T) {
	const count = 20
	for name, rows := range map[string]int{"copies": 100, "ids": 100, "ids beyond the sample": teacherRows + 500} {
		p := &Problem{Kind: Classes, Labelled: topColumn(1, rows, 3), Groups: everyNth(rows, count)}
		if name == "copies" {
			p.Copies = p.Groups
			firsts := make([]int, rows)
			for i := range firsts {
				firsts[i] = i % count
			}
			p.Labelled = Labelled{p.take(firsts), p.Labels.Take(firsts)}
		}
		r := testkit.Must(newRegression(t.Context(), p, p.Features, p.Labels, ridge.Options{Landmarks: 20}))
		y := p.Labels.Take(r.sample)
		before := r.crossFit(y)
		for k, i := range r.sample {
			if i%count == 0 {
				kernel.Affine(y.Row(k), -3, y.Row(k), 1)
			}
		}
		after := r.crossFit(y)
		for i := 0; i < rows; i += count {
			testkit.Close(t, name, after.Row(i), before.Row(i), 1e-3)
		}
		if accuracy := metric.Accuracy(before, p.Labels); accuracy < 0.7 || slices.Equal(before.Data, after.Data) {
			t.Errorf("%s: accuracy is %.2f", name, accuracy)
		}
	}
}

func TestAUselessBlockDoesNotDrownAGoodOne(t *testing.T) {
	const useless = 200
	training, test := topColumn(1, 200, 3+useless), topColumn(2, 300, 3+useless)
	// The good columns are first the table's own, and then a narrow vector beside useless own columns.
	for _, blocks := range [][]int{{3, useless}, {useless, 3}} {
		for name, fit := range map[string]Fit{"ensemble": Ensemble, "plain": Plain, "pl-knn": PLKNN} {
			predictor := testkit.Must(fit(t.Context(), &Problem{Kind: Classes, Labelled: training, Blocks: blocks}))
			if accuracy := metric.Accuracy(predictor.Predict(test.Rows), test.Labels); accuracy < 0.88 {
				t.Errorf("blocks %v, %s: accuracy is %.2f", blocks, name, accuracy)
			}
		}
		for _, rows := range []*Labelled{&training, &test} {
			good, rest := splitColumns(matrix.ToDense(rows.Features), 3)
			rows.Features = matrix.Join(rest, good)
		}
	}
}
