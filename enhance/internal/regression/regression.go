// Package regression predicts what a row's labels should be from its features. It is the part of
// the posterior method that all observation models share.
//
// [Fit] does the costly work once: it samples the rows and prepares kernel ridge regression on them.
// The [Model] then serves any targets of the sampled rows for two matrix products each. A row of the
// table is only ever predicted from rows that are neither itself nor its copies, so its own labels cannot vouch for themselves.
package regression

import (
	"context"

	"github.com/clip2le/clip2le/internal/duplicate"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/internal/ridge"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models/prepare"
)

// batchRows is the number of rows outside the sample that are predicted at a time.
const batchRows = 8192

// Data is a table that has been checked: the shapes agree, and only labels may be NaN.
type Data struct {
	// Features is n x F and unscaled. With no columns, every prediction is the other rows' mean.
	Features matrix.Matrix
	// Blocks holds the widths of the groups of columns that come from one source, or is nil for one group.
	Blocks []int
	// Labels is n x L: 0/1 labels or shares of votes. The regression's settings are chosen to predict
	// them. A cell that is NaN is unknown, and a row of such cells stays out of the sample.
	Labels *matrix.Dense
	// Weights says how much each row's labels count, or is nil if all count alike. Only the ratios matter.
	Weights []float32
	// Codes is a second view of the rows, or nil. It has seen the labels of all rows but HeldBack, which rise.
	Codes    *matrix.Dense
	HeldBack []int
	// Relevance says how much the codes depend on each column. It counts only if it has a value for each.
	Relevance []float32
	// Seed fixes every random choice.
	Seed uint64
	// Checked may hold the duplicates among the rows, which are otherwise looked for.
	Checked prepare.Checked
}

// Model is a regression on a sample of a table's rows. Wherever a method takes targets, they have
// a row for each of Sample, and any number of columns. A Model is safe for concurrent use.
type Model struct {
	// Data is the whole table.
	Data Data
	// Sample lists the rows that the regression learns from, rising.
	Sample []int
	// CodeWeight is the codes' share in each prediction.
	CodeWeight float32
	// WeighsColumns says that the columns count by their relevance.
	WeighsColumns bool

	copies   duplicate.Groups // of the table's rows
	features *ridge.Model     // nil without features
	codes    *ridge.Model     // nil if CodeWeight is 0
}

// Fit prepares the regression.
func Fit(ctx context.Context, data Data) (*Model, error) {
	m := &Model{Data: data, Sample: sampleRows(data)}
	x := data.Features
	if _, cols := x.Dims(); cols == 0 {
		return m, nil
	}
	m.copies = data.Checked.Duplicates(x)
	if len(m.Sample) < data.Labels.Rows {
		x = matrix.Take(x, m.Sample)
	}
	labels := labelcell.Filled(data.Labels.Take(m.Sample))
	opts := m.optionsFor(m.Sample)
	opts.Blocks, opts.Landmarks = data.Blocks, landmarksFor(x)
	var err error
	if opts.ColumnWeights, err = m.columnWeights(ctx); err != nil {
		return nil, err
	}
	m.WeighsColumns = opts.ColumnWeights != nil
	m.features, err = ridge.Fit(ctx, x, labels, opts)
	if err != nil {
		return nil, err
	}
	return m, m.addCodes(ctx, labels)
}

// optionsFor returns what every regression on some of the table's rows is to know about them.
func (m *Model) optionsFor(rows []int) ridge.Options {
	opts := ridge.Options{Seed: m.Data.Seed, Groups: m.copies.Take(rows)}
	if m.Data.Weights != nil {
		for _, i := range rows {
			opts.Weights = append(opts.Weights, m.Data.Weights[i])
		}
	}
	return opts
}

// BlockWeights returns each block's share in the distances between rows, or nil without features.
func (m *Model) BlockWeights() []float64 {
	if m.features == nil {
		return nil
	}
	return m.features.BlockWeights()
}

// Distinct lists the places in Sample of the rows that are no copy of an earlier one there.
func (m *Model) Distinct() []int { return m.copies.Take(m.Sample).Firsts(len(m.Sample)) }

// WithoutCodes returns the regression on the features alone. Use it to judge a row's labels,
// which its code has seen.
func (m *Model) WithoutCodes() *Model {
	plain := *m
	plain.codes, plain.CodeWeight = nil, 0
	return &plain
}

// LeaveOneOut resizes dst, and sets it to each sampled row's prediction from the targets of the others.
func (m *Model) LeaveOneOut(dst, targets *matrix.Dense) {
	if m.features == nil {
		othersMean(dst, targets)
		return
	}
	m.features.LeaveOneOut(dst, targets)
	if m.codes != nil {
		var fromCodes matrix.Dense
		m.codes.LeaveOneOut(&fromCodes, targets)
		kernel.Axpby(dst.Data, 1-m.CodeWeight, dst.Data, m.CodeWeight, fromCodes.Data)
	}
}

// othersMean resizes dst, and sets each row to the mean of the other rows of targets. A lone row gets itself.
func othersMean(dst, targets *matrix.Dense) {
	dst.Resize(targets.Dims())
	mean := ridge.ColumnMeans(targets)
	own := 1 / float32(max(targets.Rows-1, 1))
	for i := range targets.Rows {
		kernel.Axpby(dst.Row(i), 1+own, mean, -own, targets.Row(i))
	}
}

// Each calls visit on all rows of the table in order, a batch at a time, with predictions that did not
// see the rows' own targets. The batch starts at row first. visit may overwrite it, but not keep it.
func (m *Model) Each(targets *matrix.Dense, visit func(first int, predicted *matrix.Dense) error) error {
	var leftOut matrix.Dense
	m.LeaveOneOut(&leftOut, targets)
	n := m.Data.Labels.Rows
	if len(m.Sample) == n {
		return visit(0, &leftOut)
	}
	predictor := m.blend(targets, (*ridge.Model).Predictor)
	var batch matrix.Dense
	place := make(map[int]int, len(m.Sample)) // in Sample of some row of each group, by the group's first row
	for k, i := range m.Sample {
		place[m.copies.First(i)] = k
	}
	for lo := 0; lo < n; lo += batchRows {
		hi := min(lo+batchRows, n)
		var codes *matrix.Dense
		if m.codes != nil {
			codes = m.Data.Codes.Slice(lo, hi)
		}
		predictor.Predict(&batch, matrix.Slice(m.Data.Features, lo, hi), codes)
		for i := lo; i < hi; i++ {
			if k, sampled := place[m.copies.First(i)]; sampled && m.hasOwnLabels(i, k) {
				copy(batch.Row(i-lo), leftOut.Row(k))
			}
		}
		if err := visit(lo, &batch); err != nil {
			return err
		}
	}
	return nil
}

// hasOwnLabels reports whether row i must be kept from the sample's row k, which is itself or a copy.
// A copy with no labels has none to give away, and may learn from it.
func (m *Model) hasOwnLabels(i, k int) bool {
	return m.Sample[k] == i || labelcell.Labelled(m.Data.Labels.Row(i))
}

// All returns what [Model.Each] gives, as one matrix.
func (m *Model) All(ctx context.Context, targets *matrix.Dense) (*matrix.Dense, error) {
	all := matrix.NewDense(m.Data.Labels.Rows, targets.Cols)
	err := m.Each(targets, func(first int, predicted *matrix.Dense) error {
		copy(all.Data[first*all.Cols:], predicted.Data)
		return ctx.Err()
	})
	return all, err
}
