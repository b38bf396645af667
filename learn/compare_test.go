package learn

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
)

func TestCompareGivesWhatEvaluateGivesEachMethod(t *testing.T) {
	table, counts := voted(100, 1)
	protocol := Protocol{Folds: 2}
	c := testkit.Must(Compare(t.Context(), table, Config{Task: Classify, Method: "distil", Options: noRecode}, protocol))
	var names []string
	for _, r := range c.Results {
		names = append(names, r.Method)
		alone := testkit.Must(Evaluate(t.Context(), table, Config{Task: Classify, Method: r.Method, Options: noRecode}, protocol))
		if !slices.Equal(r.Predictions.Data, alone.Predictions.Data) {
			t.Errorf("%s predicts otherwise alone", r.Method)
		}
	}
	if want := []string{"distil", "ce", smoothing, voteShares, dropFlagged, softLabels}; !slices.Equal(names, want) {
		t.Fatalf("compared %v", names)
	}

	soft, hard := c.find(softLabels), c.find("ce")
	var losses, differences []float64
	for i := range counts.Rows {
		var ofSoft, ofHard float64
		for j, count := range counts.Row(i) {
			ofSoft -= float64(count) / 10 * math.Log(float64(soft.Predictions.Row(i)[j]))
			ofHard -= float64(count) / 10 * math.Log(max(float64(hard.Predictions.Row(i)[j]), 0x1p-23))
		}
		losses = append(losses, ofSoft)
		differences = append(differences, ofSoft-ofHard)
	}
	mean, deviation := stat.MeanStdDev(differences, nil)
	d := soft.Differences[LogLoss]
	testkit.Close(t, "log-loss, difference and error", []float64{soft.Metrics[LogLoss], d.Mean, d.StandardError},
		[]float64{stat.Mean(losses, nil), mean, deviation / 10}, 1e-6)
	if c.Verdict.Answer == No || hard.Differences != nil {
		t.Errorf("with 4 of 10 voters against the majority: %+v", c.Verdict)
	}
}

func TestDroppingFlaggedRowsOverrulesWrongLabels(t *testing.T) {
	const rows, testRows = 300, 100
	table := clusters(Classify, rows, 1)
	table.TestRows = testRows
	for i := 0; i < rows-testRows; i += 5 {
		row := table.Labels.Row(i)
		class := slices.Index(row, 1)
		row[class], row[(class+1+i%3)%testLabels] = 0, 1
	}
	c := testkit.Must(Compare(t.Context(), table, Config{Task: Classify, Method: "ce", Options: noRecode}, Protocol{}))
	for _, method := range []string{dropFlagged, softLabels} {
		if d := c.find(method).Differences[LogLoss]; d.Mean > -0.1 {
			t.Errorf("on clean test labels, %s changes the log-loss by %+v", method, d)
		}
	}
}

func TestOtherTasksAreComparedWithoutAVerdict(t *testing.T) {
	c := testkit.Must(Compare(t.Context(), clusters(Partial, 40, 1), Config{Task: Partial, Method: "pl-knn", Options: noRecode}, Protocol{Folds: 1}))
	if _, paired := c.Results[0].Differences[Accuracy]; !paired || c.Verdict != nil || c.Reference != "proden" || len(c.Results) != 2 {
		t.Errorf("got %+v", c)
	}
}

func TestCopiesDoNotShrinkTheStandardError(t *testing.T) {
	values := []float64{1, 4, 2, 7}
	once := clusteredMean(values, []int{0, 1, 2, 3})
	twice := clusteredMean(slices.Concat(values, values), []int{0, 1, 2, 3, 0, 1, 2, 3})
	want := []float64{3.5, math.Sqrt(7) / 2}
	testkit.Close(t, "once", []float64{once.Mean, once.StandardError}, want, 1e-12)
	testkit.Close(t, "twice", []float64{twice.Mean, twice.StandardError}, want, 1e-12)
}

func TestVerdicts(t *testing.T) {
	for _, c := range []struct {
		accuracy, logLoss float64
		kind              enhance.LabelKind
		asGood            []string
		answer            Answer
		text              string
	}{
		{0.01, -0.01, enhance.Votes, nil, No, "within the noise"},
		{0, 0.05, enhance.Consensus, nil, No, "worse than hard labels here in log-loss"},
		{0.05, -0.05, enhance.Votes, nil, Yes, "in accuracy and log-loss (accuracy +0.050 ± 0.010, log-loss -0.050 ± 0.010)."},
		{0, -0.05, enhance.Votes, []string{"label smoothing"}, Yes, "do not beat label smoothing."},
		{0.05, 0.05, enhance.Votes, nil, Mixed, "in accuracy, and lose in log-loss"},
		{0.05, 0.05, enhance.Consensus, nil, Yes, "here in accuracy ("},
		{-0.05, -0.05, enhance.Consensus, nil, Mixed, "in log-loss, and lose in accuracy"},
	} {
		differences := map[Metric]Difference{Accuracy: {c.accuracy, 0.01}, LogLoss: {c.logLoss, 0.01}}
		v := newVerdict(&Result{Task: Classify, LabelsAre: c.kind, Differences: differences}, c.asGood)
		if v.Answer != c.answer || !strings.Contains(v.Text, c.text) {
			t.Errorf("%+v: %s, %s", c, v.Answer, v.Text)
		}
	}
}

func TestLogLossOfLabelSets(t *testing.T) {
	nan := float32(math.NaN())
	a := answers{labels: matrix.FromRows([][]float32{{1, 0, nan}, {nan, nan, nan}})}
	loss, counts := a.scoreRow(MultiLabel, LogLoss, []float32{0.5, 0.75, 0}, 0)
	_, unlabelledCounts := a.scoreRow(MultiLabel, LogLoss, []float32{0.5, 0.75, 0}, 1)
	if math.Abs(loss-math.Log(8)/2) > 1e-6 || !counts || unlabelledCounts {
		t.Errorf("the loss is %v; a labelled row counts: %v, an unlabelled one: %v", loss, counts, unlabelledCounts)
	}
}
