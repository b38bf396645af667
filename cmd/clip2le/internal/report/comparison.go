package report

import (
	"context"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/evaluate"
	"github.com/clip2le/clip2le/internal/tabular"
	"github.com/clip2le/clip2le/matrix"
)

// smoothing is the share that label smoothing spreads over all labels. It is the value that most training recipes use.
const smoothing = 0.1

// Comparison holds a result's scores beside the baselines'. It is the --json output of `score` and `demo`.
type Comparison struct {
	evaluate.Scores
	Rows      int `json:"rows"`
	Baselines struct {
		Softmax evaluate.Scores `json:"softmax"`
		Uniform evaluate.Scores `json:"uniform"`
		// Labels scores the given labels or votes as shares, and Smoothed those with label smoothing.
		Labels   evaluate.Scores `json:"labels"`
		Smoothed evaluate.Scores `json:"smoothed"`
	} `json:"baselines"`
}

// Given is what a fit saw of the labels.
type Given struct {
	// Labels holds 0, 1 or NaN. Counts holds the votes, and is nil without ballots.
	Labels, Counts *matrix.Dense
}

// GivenBy returns the table's labels and votes.
func GivenBy(table *dataset.Table) Given {
	given := Given{Labels: table.Labels}
	if table.Ballots != nil {
		given.Counts = table.Ballots.Counts(table.Labels.Rows)
	}
	return given
}

// shares divides each row by its sum, and mixes in so much of the uniform distribution. A row with no label is uniform.
func (g Given) shares(uniform float32) *matrix.Dense {
	counts := g.Counts
	if counts == nil {
		counts = g.Labels
	}
	shares := matrix.NewDense(counts.Dims())
	flat := 1 / float32(counts.Cols)
	for i := range counts.Rows {
		row := shares.Row(i)
		var sum float32
		for j, count := range counts.Row(i) {
			if count > 0 { // not NaN
				row[j] = count
				sum += count
			}
		}
		for j, count := range row {
			row[j] = flat
			if sum > 0 {
				row[j] = (1-uniform)*count/sum + uniform*flat
			}
		}
	}
	return shares
}

// Compare scores the recovered distributions, and those that the baselines make of the given labels.
func Compare(ctx context.Context, recovered, truth *matrix.Dense, given Given) (*Comparison, error) {
	c := &Comparison{Rows: truth.Rows}
	var err error
	if c.Scores, err = evaluate.Score(recovered, truth, given.Labels); err != nil {
		return nil, err
	}
	softmax, err := enhance.Softmax{}.Enhance(ctx, enhance.Input{Features: matrix.NewDense(truth.Rows, 1), Labels: given.Labels})
	if err != nil {
		return nil, err
	}
	for scores, baseline := range map[*evaluate.Scores]func() *matrix.Dense{
		&c.Baselines.Softmax:  func() *matrix.Dense { return softmax.Distribution },
		&c.Baselines.Uniform:  func() *matrix.Dense { return given.shares(1) },
		&c.Baselines.Labels:   func() *matrix.Dense { return given.shares(0) },
		&c.Baselines.Smoothed: func() *matrix.Dense { return given.shares(smoothing) },
	} {
		if *scores, err = evaluate.Score(baseline(), truth, given.Labels); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// Table has a row for the result, and one for each baseline.
func (c *Comparison) Table() tabular.Table {
	row := func(name string, s evaluate.Scores) []tabular.Cell {
		cells := tabular.Texts(name)
		for _, value := range []float64{s.Chebyshev, s.Clark, s.Canberra, s.KL, s.Cosine, s.Intersection, s.Order, s.SquaredError, s.LogLoss} {
			cells = append(cells, tabular.Number("%.4f", value))
		}
		return cells
	}
	return tabular.Table{
		Header: []string{"", "chebyshev ↓", "clark ↓", "canberra ↓", "kl ↓", "cosine ↑", "intersection ↑", "order ↑", "squared error ↓", "log-loss ↓"},
		Keys:   1,
		Rows: [][]tabular.Cell{
			row("recovered", c.Scores), row("uniform", c.Baselines.Uniform), row("softmax", c.Baselines.Softmax),
			row("labels", c.Baselines.Labels), row("smoothed", c.Baselines.Smoothed),
		},
	}
}

func (v *view) metrics() section {
	if v.Scores == nil {
		return section{}
	}
	t := v.Scores.Table()
	t.Note = "The baselines ignore the features: labels is the given labels or votes as shares, and smoothed adds label smoothing of 0.1. " +
		"Order asks whether labels that share a 0/1 value are ranked rightly, " +
		"so no choice of sharpness can improve it."
	return section{Title: "Against the truth", Tables: tablesOf(t)}
}
