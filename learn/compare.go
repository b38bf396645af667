package learn

import (
	"context"
	"math"
	"slices"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/internal/parallel"
)

// Comparison is what [Compare] measured.
type Comparison struct {
	// Results holds the chosen method's, and then its rivals'.
	Results []*Result
	// Reference names the task's first baseline. Without CLIP2LE, it is what the results' Differences are from.
	Reference string
	// Verdict is nil unless the task is [Classify] or [MultiLabel].
	Verdict *Verdict
}

// Difference is one method's score less another's, on the same test rows.
type Difference struct {
	Mean float64 `json:"mean"`
	// StandardError is that of the mean of the rows' differences. Copies, and rows with one id, count as one draw.
	StandardError float64 `json:"standard_error"`
}

// Compare is [Evaluate] for the chosen method and its rivals, on the same folds. The rivals go without CLIP2LE.
// They are the method itself, the task's baselines, and the methods that train the first baseline's
// network on other labels: smoothed, without the flagged rows, and soft.
func Compare(ctx context.Context, table *dataset.Table, cfg Config, protocol Protocol) (_ *Comparison, err error) {
	defer parallel.Recover(&err)
	c := &Comparison{}
	if !cfg.Options.NoRecode {
		recoded, err := Evaluate(ctx, table, cfg, protocol)
		if err != nil {
			return nil, err
		}
		c.Results = append(c.Results, recoded)
		cfg.Options.NoRecode = true
	}
	e, err := newEvaluation(ctx, table, cfg, protocol)
	if err != nil {
		return nil, err
	}
	defer e.pipeline.Close()
	methods, err := e.rivals()
	if err != nil {
		return nil, err
	}
	results, err := e.run(ctx, methods...)
	if err != nil {
		return nil, err
	}
	c.Results = append(c.Results, results...)

	listed := Methods(cfg.Task)
	c.Reference = listed[slices.IndexFunc(listed, func(m Method) bool { return m.Baseline })].Name
	reference := c.find(c.Reference)
	for _, r := range c.Results {
		if r != reference {
			r.Differences = e.differences(r, reference)
		}
	}
	if cfg.Task.complete() {
		for _, r := range c.Results {
			e.addLogLoss(r)
		}
		c.Verdict = e.verdict(c)
	}
	return c, nil
}

// find returns a method's result without CLIP2LE, or nil if it did not run.
func (c *Comparison) find(method string) *Result {
	for _, r := range c.Results {
		if r.Method == method && !r.Recoded {
			return r
		}
	}
	return nil
}

// rivals returns the evaluation's own method, and then those to compare it with.
func (e *evaluation) rivals() ([]chosenMethod, error) {
	rivals := []chosenMethod{e.method}
	for _, m := range Methods(e.cfg.Task) {
		wanted := (m.Baseline || m.Relabels) && m.Name != e.method.Name
		possible := (m.MaxRows == 0 || e.seen.Len() <= m.MaxRows) && (m.Name != voteShares || e.truth.shares != nil)
		if !wanted || !possible {
			continue
		}
		cfg := e.cfg
		cfg.Method = m.Name
		if !m.runsPosterior() || !e.method.runsPosterior() {
			cfg.Params = nil // they are another method's
		}
		rival, err := cfg.method()
		if err != nil {
			return nil, err
		}
		rivals = append(rivals, rival)
	}
	return rivals, nil
}

// addLogLoss adds that metric to each fold, and to their summary.
func (e *evaluation) addLogLoss(r *Result) {
	for k, s := range e.splits {
		var sum, rows float64
		for _, i := range s.test {
			if loss, counts := e.truth.scoreRow(r.Task, LogLoss, r.prediction(i), i); counts {
				sum += loss
				rows++
			}
		}
		r.Folds[k].Metrics[LogLoss] = sum / rows
	}
	r.summarise()
}

// pairedMetrics returns the metrics on which methods are compared: how well they rank, and how well they know it.
func (t Task) pairedMetrics() []Metric {
	ranking := AveragePrecision
	if t.oneClass() {
		ranking = Accuracy
	}
	if t.complete() {
		return []Metric{ranking, LogLoss}
	}
	return []Metric{ranking}
}

// differences returns a's scores less b's.
func (e *evaluation) differences(a, b *Result) map[Metric]Difference {
	task := e.cfg.Task
	differences := make(map[Metric]Difference)
	for _, m := range task.pairedMetrics() {
		var values []float64
		var groups []int
		for k, i := range a.Tested {
			ofA, counts := e.truth.scoreRow(task, m, a.Predictions.Row(k), i)
			ofB, _ := e.truth.scoreRow(task, m, b.Predictions.Row(k), i)
			if counts {
				values = append(values, ofA-ofB)
				groups = append(groups, e.seen.groups.First(i))
			}
		}
		differences[m] = clusteredMean(values, groups)
	}
	return differences
}

// clusteredMean returns the mean of one or more values, with its cluster-robust standard error: values
// of one group may depend on each other. A single group tells no error, which is then as large as the mean.
func clusteredMean(values []float64, groups []int) Difference {
	n := float64(len(values))
	var mean float64
	for _, v := range values {
		mean += v / n
	}
	residuals, sizes := make([]float64, slices.Max(groups)+1), make([]int, slices.Max(groups)+1)
	for k, v := range values {
		residuals[groups[k]] += v - mean
		sizes[groups[k]]++
	}
	var squares, count float64
	for group, residual := range residuals {
		if sizes[group] > 0 {
			squares += residual * residual
			count++
		}
	}
	if count < 2 {
		return Difference{mean, math.Abs(mean)}
	}
	return Difference{mean, math.Sqrt(squares*count/(count-1)) / n}
}
