package learn

import (
	"math"
	"slices"
	"testing"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
)

// flatDistributions returns a table whose labels were given as distributions, none of them near 0 or 1.
func flatDistributions(rows int) *dataset.Table {
	x, degrees := testkit.Normal(1, rows, 4), matrix.NewDense(rows, 3)
	for i := range rows {
		kernel.Scale(degrees.Row(i), 0.5, x.Row(i)[:3])
		kernel.Softmax(degrees.Row(i), degrees.Row(i))
	}
	return &dataset.Table{Features: x, Labels: dataset.Binarise(degrees, 0.5), Truth: degrees, Cut: true, Soft: true}
}

func TestGivenDistributionsAreLearnt(t *testing.T) {
	const rows, testRows = 200, 50
	for _, task := range []Task{Classify, MultiLabel} {
		table := flatDistributions(rows)
		table.TestRows = testRows
		result := testkit.Must(Evaluate(t.Context(), table, Config{Task: task, Options: noRecode}, Protocol{}))
		want := table.Truth.Slice(rows-testRows, rows)
		if miss := math.Sqrt(float64(kernel.SquaredDistance(result.Predictions.Data, want.Data)) / float64(len(want.Data))); miss > 0.05 {
			t.Errorf("%s: the degrees are missed by %.3f, and the uniform distribution misses them by 0.13", task, miss)
		}
	}
}

func TestTrueDistributionsBesideLabelsAreNotLearnt(t *testing.T) {
	table := flatDistributions(60)
	table.Soft, table.TestRows = false, 10
	cfg := Config{Task: MultiLabel, Method: voteShares, Options: noRecode}
	with := testkit.Must(Evaluate(t.Context(), table, cfg, Protocol{}))
	table.Truth = nil
	if without := testkit.Must(Evaluate(t.Context(), table, cfg, Protocol{})); !slices.Equal(with.Predictions.Data, without.Predictions.Data) {
		t.Error("the fit saw the truth")
	}
}

func TestOnlyModelsThatHoldRowsSaySo(t *testing.T) {
	for method, holds := range map[string]bool{"pl-knn": true, "pl-le": true, "proden": false} {
		model := testkit.Must(Fit(t.Context(), clusters(Partial, 40, 1), Config{Task: Partial, Method: method, Options: noRecode}))
		if notes := model.SavingNotices(); (len(notes) > 0) != holds {
			t.Errorf("%s: the notes are %v", method, notes)
		}
	}
}
