package learn

import (
	"context"
	"slices"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/internal/duplicate"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/pipeline"
)

// maxLabels keeps each of the square matrices that relate the labels to 64 MB.
const maxLabels = 4096

// A part is some rows of a table. Its Ballots are nil unless the task can use them.
type part struct {
	pipeline.Rows
	// copies groups the rows with equal features, and groups joins to those the rows with one id.
	copies, groups duplicate.Groups
	// degrees holds the distributions that were given as labels, if the task trains on them.
	degrees *matrix.Dense
}

func (p part) take(rows []int) part {
	taken := part{Rows: p.Take(rows), copies: p.copies.Take(rows), groups: p.groups.Take(rows)}
	if p.degrees != nil {
		taken.degrees = p.degrees.Take(rows)
	}
	return taken
}

// head returns the first rows, without a copy of their cells.
func (p part) head(rows int) part {
	if rows == p.Len() {
		return p
	}
	head := part{Rows: p.Slice(0, rows)}
	// A group is named by its first row, so the groups of the first rows are a prefix.
	if p.copies != nil {
		head.copies = p.copies[:rows]
	}
	if p.groups != nil {
		head.groups = p.groups[:rows]
	}
	if p.degrees != nil {
		head.degrees = p.degrees.Slice(0, rows)
	}
	return head
}

// open checks the table and the config. It returns the pipeline that every fit on the table goes
// through, which the caller closes.
func open(ctx context.Context, table *dataset.Table, cfg Config) (*pipeline.Pipeline, error) {
	if err := cfg.Check(); err != nil {
		return nil, err
	}
	opts := cfg.Options
	opts.Train.StopIfUseless = opts.Train.StopIfUseless || cfg.handOver() == pipeline.IfItHelps
	p, err := pipeline.Open(ctx, table, opts)
	if err != nil {
		return nil, err
	}
	if err := checkTable(p.Rows, table, cfg.Task); err != nil {
		return nil, err
	}
	if p.Rows.Ballots != nil && !cfg.Task.complete() {
		p.Rows.Ballots = nil
		p.Notices = append(p.Notices, notice.Notef(noteVotesUnused,
			"task %s sees only each row's commonest answer, and not the votes", cfg.Task).Trying("task", string(Classify)))
	}
	if err := p.OpenPrior(ctx); err != nil {
		return nil, err
	}
	return p, nil
}

// wholeTable returns all the rows of an open table.
func wholeTable(p *pipeline.Pipeline, table *dataset.Table, task Task) part {
	whole := part{Rows: p.Rows, copies: p.Duplicates, groups: p.Duplicates.Join(sameID(table.IDs))}
	whole.degrees = givenDegrees(table, task)
	switch {
	case task == MultiLabel && whole.Ballots != nil:
		whole.Labels = whole.withMajorities()
	case task == Classify && whole.degrees != nil:
		whole.degrees, whole.Labels = asClasses(whole.degrees)
	}
	return whole
}

// sameID groups the rows with one id. An empty id is no id.
func sameID(ids []string) duplicate.Groups {
	groups := duplicate.ByKey(ids)
	for i := range groups {
		if ids[i] == "" {
			groups[i] = int32(i)
		}
	}
	return groups
}

// checkTable finds what keeps a table that the pipeline has taken from being learnt.
func checkTable(rows pipeline.Rows, table *dataset.Table, task Task) error {
	labels := rows.Labels
	_, features := rows.Features.Dims()
	switch {
	case features == 0:
		return badData("the rows have no features, text or images to learn from")
	case labels.Cols > maxLabels:
		return notice.Errorf(notice.TooLarge, "there are %d labels; learning takes 2 to %d", labels.Cols, maxLabels)
	case table.TestRows < 0 || table.TestRows > labels.Rows:
		return badData("the table marks %d of its %d rows as test rows", table.TestRows, labels.Rows)
	case table.IDs != nil && len(table.IDs) != labels.Rows:
		return badData("the table has %d ids for its %d rows", len(table.IDs), labels.Rows)
	case givenDegrees(table, task) != nil:
		return checkDegrees(table)
	}
	for i := range labels.Rows {
		for j, cell := range labels.Row(i) {
			if cell != 0 && cell != 1 && labelcell.Known(cell) {
				return badData("row %d, label %d (both from 0) is %v; want 0, 1 or NaN", i, j, cell)
			}
		}
		positives, _ := labelcell.Count(labels.Row(i))
		if task == Classify && positives > 1 && rows.Ballots == nil { // in a vote, classes may tie
			return badData("row %d (from 0) has %d positive labels, and task classify takes one; "+
				"use task multi-label if all are true, or partial if one of them is", i, positives)
		}
	}
	return nil
}

// usable returns the rows from which the task can learn, with its reading of the labels.
func (p part) usable(task Task) part {
	if task == MultiLabel {
		return p
	}
	var rows []int
	for i := range p.Len() {
		if hasPositive(p.Labels.Row(i)) {
			rows = append(rows, i)
		}
	}
	if len(rows) < p.Len() {
		p = p.take(rows)
	}
	if slices.ContainsFunc(p.Labels.Data, isNaN) {
		unknown := float32(0)
		if task == Partial {
			unknown = 1 // it may be the class
		}
		p.Labels = labelcell.Fill(p.Labels, slices.Repeat([]float32{unknown}, p.Labels.Cols))
	}
	return p
}

// shares returns the given degrees, or how the votes fell, or nil without either. For [Classify] a row sums to 1, and for
// [MultiLabel] a cell is the share of the row's voters who ticked it. A row without ballots is all NaN.
func (p part) shares(task Task) *matrix.Dense {
	if p.Ballots == nil {
		return p.degrees
	}
	voters := make([]float32, p.Len())
	for k, i := range p.Ballots.Row {
		voters[i] += p.Ballots.People(k)
	}
	shares := p.Ballots.Counts(p.Len())
	for i := range shares.Rows {
		row, total := shares.Row(i), voters[i]
		if task == Classify {
			total = kernel.Sum(row)
		}
		for j := range row {
			row[j] /= total
		}
	}
	return shares
}

// withMajorities returns the labels of a vote in which people may tick several: a row's commonest, and
// any other that at least half of its voters ticked.
func (p part) withMajorities() *matrix.Dense {
	labels := p.Labels.Clone()
	for cell, share := range p.shares(MultiLabel).Data {
		if share >= 0.5 {
			labels.Data[cell] = 1
		}
	}
	return labels
}

func hasPositive(cells []float32) bool { return slices.ContainsFunc(cells, labelcell.Positive) }

func isNaN(v float32) bool { return v != v }
