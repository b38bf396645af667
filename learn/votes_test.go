package learn

import (
	"math"
	"slices"
	"testing"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/pipeline"
	"github.com/clip2le/clip2le/votes"
)

// voted returns clusters in which six of a row's ten voters give its class, and four the next one.
func voted(rows int, seed uint64) (table *dataset.Table, counts *matrix.Dense) {
	table = clusters(Classify, rows, seed)
	counts = matrix.NewDense(table.Labels.Dims())
	for i := range rows {
		class := slices.Index(table.Labels.Row(i), 1)
		counts.Row(i)[class], counts.Row(i)[(class+1)%testLabels] = 6, 4
	}
	setVotes(table, counts)
	return table, counts
}

func setVotes(table *dataset.Table, counts *matrix.Dense) {
	table.Ballots = votes.FromCounts(counts)
	table.Labels = table.Ballots.Labels(counts.Rows)
}

func TestMethodsLearnTheSharesAndNeverSeeATestRowsBallots(t *testing.T) {
	const rows, testRows = 160, 40
	for _, cfg := range []Config{
		{Task: Classify, Options: noRecode}, {Task: MultiLabel, Options: noRecode}, {Task: Classify, Method: softLabels, Options: noRecode},
		{Task: Classify, Method: voteShares, Options: noRecode}, {Task: Classify, Method: posterior, Options: noRecode},
	} {
		table, counts := voted(rows, 1)
		copy(counts.Row(0), []float32{5, 5, 0, 0}) // a tie
		clear(counts.Row(1))                       // no ballot
		setVotes(table, counts)
		table.TestRows = testRows
		before := testkit.Must(Evaluate(t.Context(), table, cfg, Protocol{}))
		var minority float64
		for k, i := range before.Tested {
			minority += float64(before.Predictions.Row(k)[slices.Index(counts.Row(i), 4)]) / testRows
		}
		tolerance := 0.07
		if cfg.Method == "" {
			tolerance = 0.1 // on so few rows the ensemble still gives a tenth to the classes without votes
		}
		if math.Abs(minority-0.4) > tolerance || before.ScoredAgainst != "votes" {
			t.Errorf("%s, %s: the class with 4 votes of 10 gets %.2f, scored against %s", cfg.Task, cfg.Method, minority, before.ScoredAgainst)
		}

		_, other := voted(testRows, 2)
		copy(counts.Slice(rows-testRows, rows).Data, other.Data)
		setVotes(table, counts)
		after := testkit.Must(Evaluate(t.Context(), table, cfg, Protocol{}))
		if !slices.Equal(before.Predictions.Data, after.Predictions.Data) {
			t.Errorf("%s, %s: the test rows' ballots changed their predictions", cfg.Task, cfg.Method)
		}
	}
}

func TestSharesOfBallotsThatTickSeveralLabels(t *testing.T) {
	ticks := matrix.ToSparse(matrix.FromRows([][]float32{{1, 1, 0}, {1, 0, 0}, {1, 1, 0}, {0, 0, 1}}))
	var p part
	p.Ballots = &votes.Ballots{Row: make([]int32, 4), Ticks: ticks}
	p.Labels = p.Ballots.Labels(1)
	testkit.Close(t, "classes", p.shares(Classify).Data, []float32{3. / 6, 2. / 6, 1. / 6}, 1e-6)
	testkit.Close(t, "sets", p.shares(MultiLabel).Data, []float32{0.75, 0.5, 0.25}, 1e-6)
	testkit.Close(t, "labels", p.withMajorities().Data, []float32{1, 1, 0}, 0)
}

func TestTheKindOfLabelsAndTheMassReachPosterior(t *testing.T) {
	run := func(table *dataset.Table, cfg Config) *Result {
		cfg.Task, cfg.Method, cfg.Options.NoRecode = Classify, softLabels, true
		return testkit.Must(Evaluate(t.Context(), table, cfg, Protocol{Folds: 1}))
	}
	plain := clusters(Classify, 80, 1)
	withVotes, _ := voted(80, 1)
	low, high := run(plain, Config{Mass: 0.3}), run(plain, Config{Mass: 0.9})
	got := []enhance.LabelKind{
		run(plain, Config{}).LabelsAre, run(plain, Config{Options: pipeline.Options{LabelsAre: enhance.Votes}}).LabelsAre, run(withVotes, Config{}).LabelsAre, low.LabelsAre,
	}
	if !slices.Equal(got, []enhance.LabelKind{enhance.Consensus, enhance.Votes, enhance.Votes, enhance.Top}) {
		t.Errorf("the kinds are %v", got)
	}
	if a, b := slices.Max(low.Predictions.Row(0)), slices.Max(high.Predictions.Row(0)); a >= b {
		t.Errorf("the top probability is %.2f at a mass of 0.3, and %.2f at 0.9", a, b)
	}
}
