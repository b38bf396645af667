package experiment

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/clip2le/clip2le/experiment/internal/stats"
	"github.com/clip2le/clip2le/internal/tabular"
	"github.com/clip2le/clip2le/learn"
)

// significance is the p-value below which a difference is a win or a loss.
const significance = 0.05

func (d *downstream) tabulate() {
	d.doc.Notes = append(d.doc.Notes, fmt.Sprintf("Run with %s. Both sides of a comparison have the same folds. "+
		"For partial labels, a set with one class per row gets %d false candidates in %.0f%% of its rows.",
		d.seedsText(), falseCandidates.Extra, 100*falseCandidates.Share))
	summary := tabular.Table{
		Title: "Effect of CLIP2LE on each learner",
		Note: fmt.Sprintf("A positive gain is an improvement; it is the mean difference over the sets. A set is a win or a loss if its own p is below %g. "+
			"The last test is Wilcoxon's, two-sided, with one pair for each set. Ranks are among the task's learners.", significance),
		Header: []string{"Task", "Metric", "Method", "Gain", "Wins / ties / losses", "Sets better / equal / worse", "p", "Rank without", "Rank with"},
		Keys:   3,
	}
	var details []tabular.Table
	for _, task := range learn.Tasks() {
		trials := slices.DeleteFunc(slices.Clone(d.trials), func(tr trial) bool { return tr.task != task })
		for _, m := range task.Metrics() {
			if len(trials) == 0 || !slices.Contains(d.metrics, string(m)) {
				continue
			}
			details = append(details, trialTable(task, m, trials))
			for _, method := range d.methods[task] {
				summary.Rows = append(summary.Rows, append(tabular.Texts(string(task), m.Title(), method), summarise(m, method, trials)...))
			}
		}
	}
	d.doc.Tables = append([]tabular.Table{summary}, details...)
}

func sign(m learn.Metric) float64 {
	if m.HigherIsBetter() {
		return 1
	}
	return -1
}

func foldValues(folds []learn.Fold, m learn.Metric) []float64 {
	values := make([]float64, len(folds))
	for k, fold := range folds {
		values[k] = fold.Metrics[m]
	}
	return values
}

// effect returns CLIP2LE's mean gain over the folds and its p-value, unless a side failed.
func (tr trial) effect(m learn.Metric) (gain, p float64, ok bool) {
	if tr.with == nil || tr.without == nil {
		return 0, 0, false
	}
	gains := make([]float64, len(tr.with))
	for k := range gains {
		gains[k] = sign(m) * (tr.with[k].Metrics[m] - tr.without[k].Metrics[m])
	}
	return stat.Mean(gains, nil), stats.FoldT(gains, float64(tr.with[0].TestRows)/float64(tr.with[0].TrainingRows)), true
}

func trialTable(task learn.Task, m learn.Metric, trials []trial) tabular.Table {
	t := tabular.Table{
		Title: fmt.Sprintf("Task %s: %s", task, m.Title()),
		Note: fmt.Sprintf("Mean ± standard deviation over the folds of all seeds; %s. The test is a paired t-test on the folds, "+
			"with Nadeau and Bengio's correction for their shared training rows.", direction(sign(m))),
		Header: []string{"Set", "Method", "Folds", "Without", "With", "Gain", "p"}, Keys: 2,
	}
	for _, tr := range trials {
		row := append(tabular.Texts(tr.set, tr.method), tabular.Number("%.0f", float64(max(len(tr.with), len(tr.without)))),
			meanCell(foldValues(tr.without, m)), meanCell(foldValues(tr.with, m)), tabular.Cell{}, tabular.Cell{})
		if gain, p, ok := tr.effect(m); ok {
			row[5], row[6] = tabular.Number("%+.4f", gain), pCell(p)
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// summarise returns a learner's cells in the summary, from the trials of its task.
func summarise(m learn.Metric, method string, trials []trial) []tabular.Cell {
	var gains, ranksWithout, ranksWith []float64
	var verdicts tally
	for _, tr := range trials {
		gain, p, ok := tr.effect(m)
		if tr.method != method || !ok {
			continue
		}
		gains = append(gains, gain)
		if p >= significance {
			gain = 0
		}
		verdicts.add(gain)
		ranksWithout = append(ranksWithout, tr.rank(m, trials, func(tr trial) []learn.Fold { return tr.without }))
		ranksWith = append(ranksWith, tr.rank(m, trials, func(tr trial) []learn.Fold { return tr.with }))
	}
	if gains == nil {
		return append([]tabular.Cell{failed}, make([]tabular.Cell, 5)...)
	}
	cells := append([]tabular.Cell{tabular.Number("%+.4f", stat.Mean(gains, nil)), verdicts.cell()}, signedRank(gains)...)
	return append(cells, tabular.Number("%.2f", stat.Mean(ranksWithout, nil)), tabular.Number("%.2f", stat.Mean(ranksWith, nil)))
}

// rank is the trial's rank on one side, among the trials on its set that did not fail there.
func (tr trial) rank(m learn.Metric, trials []trial, side func(trial) []learn.Fold) float64 {
	cost := func(tr trial) float64 { return -sign(m) * stat.Mean(foldValues(side(tr), m), nil) }
	costs := []float64{cost(tr)}
	for _, other := range trials {
		if other.set == tr.set && other.method != tr.method && side(other) != nil {
			costs = append(costs, cost(other))
		}
	}
	return stats.Ranks(costs)[0]
}
