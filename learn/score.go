package learn

import (
	"errors"
	"slices"
	"strings"

	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/learn/internal/metric"
	"github.com/clip2le/clip2le/matrix"
)

// Metric names a measure of predictions.
type Metric string

// The metrics. A label's rank is the number of labels that score at least as much, so ties count as errors.
const (
	// Accuracy is the share of rows whose top label is the true class.
	Accuracy Metric = "accuracy"
	// HammingLoss is the share of wrong cells, when a probability above 0.5 predicts a label.
	HammingLoss Metric = "hamming_loss"
	// RankingLoss is the share of a row's pairs of a true and a false label that are in the wrong order.
	RankingLoss Metric = "ranking_loss"
	// OneError is the share of rows whose top label is false.
	OneError Metric = "one_error"
	// Coverage is the worst rank of a true label, less 1, over the number of labels.
	Coverage Metric = "coverage"
	// AveragePrecision is the share of true labels at or above a true label's rank, averaged over those labels.
	AveragePrecision Metric = "average_precision"
	// LogLoss is minus the logarithm of the probability given to the true class, or for label sets its mean over
	// the labels' yes or no. Against votes it is the mean over a row's ballots. Only [Compare] gives it,
	// for [Classify] and [MultiLabel], since the other tasks' methods need not give calibrated probabilities.
	LogLoss Metric = "log_loss"
)

// Title returns the metric's name as it is written in text.
func (m Metric) Title() string {
	if m == LogLoss {
		return "log-loss"
	}
	return strings.ReplaceAll(string(m), "_", " ")
}

// HigherIsBetter reports which way the metric improves.
func (m Metric) HigherIsBetter() bool { return m == Accuracy || m == AveragePrecision }

// Metrics returns the task's metrics, with the one that its field quotes most first.
func (t Task) Metrics() []Metric {
	switch t {
	case MultiLabel:
		return []Metric{RankingLoss, AveragePrecision, HammingLoss, OneError, Coverage}
	case SinglePositive:
		return []Metric{AveragePrecision, RankingLoss, HammingLoss, OneError, Coverage}
	default:
		return []Metric{Accuracy}
	}
}

// Scores holds a value for each of a task's metrics.
type Scores map[Metric]float64

// Score measures predicted probabilities against 0/1 labels. Unknown (NaN) cells are left out. Rows
// without a positive label count in the Hamming loss only, and rows without a negative one do not
// count in the ranking loss. A metric that no row counts in is 0.
func Score(task Task, predicted, labels *matrix.Dense) (Scores, error) {
	if err := errors.Join(matrix.Check(predicted), matrix.Check(labels)); err != nil {
		return nil, badData("%w", err)
	}
	switch {
	case Methods(task) == nil:
		return nil, Config{Task: task}.Check()
	case predicted.Rows != labels.Rows || predicted.Cols != labels.Cols:
		return nil, badData("the predictions are %d x %d, and the labels %d x %d", predicted.Rows, predicted.Cols, labels.Rows, labels.Cols)
	case slices.ContainsFunc(predicted.Data, isNaN):
		return nil, badData("the predictions hold NaN")
	}
	return score(task, predicted, labels), nil
}

func score(task Task, predicted, labels *matrix.Dense) Scores {
	if task.oneClass() {
		return Scores{Accuracy: metric.Accuracy(predicted, labels)}
	}
	m := metric.Sets(predicted, labels)
	return Scores{
		HammingLoss: m.HammingLoss, RankingLoss: m.RankingLoss, OneError: m.OneError,
		Coverage: m.Coverage, AveragePrecision: m.AveragePrecision,
	}
}

// answers is what predictions are scored against.
type answers struct {
	labels *matrix.Dense
	// shares is nil unless the labels came from a vote, or as distributions. The log-loss is then against it.
	shares *matrix.Dense
}

// scoreRow returns one of the task's paired metrics for row i, and whether that row counts in it.
func (a answers) scoreRow(task Task, m Metric, predicted []float32, i int) (value float64, counts bool) {
	labels := a.labels.Slice(i, i+1)
	row := &matrix.Dense{Rows: 1, Cols: len(predicted), Data: predicted}
	switch m {
	case Accuracy:
		return metric.Accuracy(row, labels), hasPositive(labels.Data)
	case AveragePrecision:
		return metric.Sets(row, labels).AveragePrecision, hasPositive(labels.Data)
	}
	targets := labels.Data
	if a.shares != nil {
		targets = a.shares.Row(i)
	}
	if task.oneClass() {
		return metric.CrossEntropy(predicted, targets), hasPositive(labels.Data)
	}
	return metric.BinaryCrossEntropy(predicted, targets), labelcell.Labelled(labels.Data)
}
