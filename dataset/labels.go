package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/clip2le/clip2le/dataset/internal/cell"
	"github.com/clip2le/clip2le/dataset/internal/source"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/votes"
)

// newLabelReader returns the part that reads the labels. It learns their names unless a schema is given.
func newLabelReader(r *reader, p roles, opts Options, fixed *Schema, expected func() int) (part, error) {
	if p.byAnnotator || len(p.labelNames) != len(p.labels) || fixed == nil && len(p.labels) == 1 {
		return newAnswerColumns(r, p, opts, fixed), nil
	}
	if err := source.Within("labels", len(p.labels), source.MaxLabels); err != nil {
		return nil, err
	}
	if fixed == nil {
		if err := checkLabelCells(r.Rows, len(p.labels)); err != nil {
			return nil, err
		}
	}
	return &labelColumns{
		r: r, fields: p.labels, names: p.labelNames, mass: opts.Mass, counts: opts.Counts, fixed: fixed,
		grid: newGrid(len(p.labels), true, expected), values: make([]float32, len(p.labels)),
	}, nil
}

// labelColumns reads one column per label: 0/1, -1/1, yes/no, distributions, or counts of votes.
type labelColumns struct {
	r      *reader
	fields []int
	names  []string
	mass   float64
	// counts is [Options.Counts], and fixed is nil or a saved model's schema.
	counts bool
	fixed  *Schema
	grid   *grid
	values []float32
	// The first cells of each kind, and the first row that is no distribution.
	zero, minus, fraction, many, badSum place
	sum                                 float64
	unknown                             int
}

const labelRule = "labels are 0/1, -1/1, true/false or yes/no, counts of votes, or each row is a distribution that sums to 1"

// mostVotes is the largest count that a float32 holds exactly.
const mostVotes = 1 << 24

func (l *labelColumns) add() error {
	for k, field := range l.fields {
		v, err := l.r.flag(field)
		l.values[k] = v
		// Whether a label is 0 or 1 is hard to predict, so the usual case must not ask.
		if v*v == v && err == nil && l.zero.found() {
			continue
		}
		var first *place
		switch {
		case err == nil && isNaN(v):
			l.unknown++
		case err == nil && v >= 2 && v <= mostVotes && v == float32(int32(v)):
			first = &l.many
		case errors.Is(err, cell.ErrAmbiguous):
			return l.r.errorAt(l.r.here(field), "%v", err)
		case errors.Is(err, cell.ErrWord):
			return l.r.errorAt(l.r.here(field), "is not a label; %s", labelRule).Trying("labels", "").Trying("annotator-columns", "")
		case err != nil, v > 1+1e-6, v < 0 && v != -1:
			return l.r.errorAt(l.r.here(field), "is not a label; %s", labelRule)
		case v == 0:
			first = &l.zero
		case v == -1:
			first, l.values[k] = &l.minus, 0
		case v != 1:
			first = &l.fraction
		}
		if first != nil && !first.found() {
			*first = l.r.here(field)
		}
	}
	if !l.badSum.found() && !sumsToOne(l.values) && !slices.ContainsFunc(l.values, isNaN) {
		l.badSum, l.sum = l.r.here(l.fields[0]), sum(l.values)
	}
	return l.grid.add(nil, l.values)
}

func (l *labelColumns) finish(d *draft) error {
	r, cells := l.r, l.grid.asDense()
	d.Schema.Labels = l.names
	savedCounts := l.fixed != nil && l.fixed.Votes && !l.fraction.found() && !l.minus.found()
	if l.many.found() || savedCounts {
		return l.finishCounts(d, cells)
	}
	if other := cmp.Or(l.fraction, l.zero); l.minus.found() && other.found() {
		return l.unlessSources(r.errorAt(l.minus, "is not a label beside %s in %s, column %s; use either 0/1 or -1/1, and leave unknown labels empty",
			quote(other.text), r.rowName(other), quote(r.Fields[other.field].Name)))
	}
	r.unknownLabels += l.unknown
	d.Labels = cells
	if !l.fraction.found() {
		return nil
	}
	if l.badSum.found() {
		return r.errorAt(l.fraction, "is not a label, since %s sums to %.4g; %s", r.rowName(l.badSum), l.sum, labelRule)
	}
	normaliseRows(cells)
	d.Truth, d.Labels = cells, Binarise(cells, l.mass)
	d.Cut, d.Soft = true, true
	d.notes.addf(noteCut, "the labels are distributions: took each row's top labels until their sum passed %g, and kept the degrees for scoring and for a classifier to train on", cmp.Or(l.mass, defaultMass))
	return nil
}

func (l *labelColumns) finishCounts(d *draft, cells *matrix.Dense) error {
	r := l.r
	if other := cmp.Or(l.minus, l.fraction); other.found() {
		return l.unlessSources(r.errorAt(l.many, "is not a label beside %s in %s, column %s; %s",
			quote(other.text), r.rowName(other), quote(r.Fields[other.field].Name), labelRule))
	}
	switch {
	case l.counts, l.fixed != nil && l.fixed.Votes:
	case l.fixed != nil:
		return r.errorAt(l.many, "is not a label; the model was fitted to labels of 0 and 1, not to counts of votes")
	case looksRated(cells) || len(numberedPeople(fieldNames(r.Fields, l.fields))) > 1:
		return ambiguous("the columns %s may each hold one person's answers, or count the votes for a label", some(fieldNames(r.Fields, l.fields))).
			Trying("annotator-columns", l.spec()).Trying("labels-are", "votes")
	case !looksCounted(cells):
		return r.errorAt(l.many, "is not a label, unless the cells count votes; labels are 0/1, -1/1, true/false or yes/no").Trying("labels-are", "votes")
	}
	d.Ballots = votes.FromCounts(cells)
	if l.fixed != nil {
		return nil
	}
	if err := checkNoTotal(cells, l.names); err != nil {
		return err
	}
	d.notes.addf(noteLabels, "read %s as counts of votes", count(cells.Cols, "label column"))
	if l.unknown > 0 {
		d.notes.addf(noteMissing, "took %s as no votes", count(l.unknown, "missing count"))
	}
	return d.noteBallots()
}

// spec returns the option's value that selects the columns.
func (l *labelColumns) spec() string { return shortestSpec(l.r.Fields, l.fields) }

// errAbstentions marks the error for columns of whole numbers that have -1 beside 0 or 2.
var errAbstentions = errors.New("or each column holds one person's or rule's answers, with -1 for none")

// unlessSources adds the other reading to an error about a -1, which is that of Snorkel's label matrix.
func (l *labelColumns) unlessSources(err *notice.Error) error {
	if l.fraction.found() || l.fixed != nil {
		return err
	}
	return badData("%w; %w", err.Err, errAbstentions).Trying("annotator-columns", l.spec())
}

// looksCounted tells counts of votes from 0/1 labels with a few slips, and from labels coded 1 and 2.
// Most rows must have a cell above 1, or else so many that they can hardly all be slips.
func looksCounted(cells *matrix.Dense) bool {
	const fewestRows, leastShare = 10, 0.1
	rows := 0
	for i := range cells.Rows {
		if slices.ContainsFunc(cells.Row(i), func(v float32) bool { return v > 1 }) {
			rows++
		}
	}
	onesAndTwos := !slices.ContainsFunc(cells.Data, func(v float32) bool { return v == 0 || v > 2 })
	return !onesAndTwos && (2*rows > cells.Rows || rows >= fewestRows && float64(rows) >= leastShare*float64(cells.Rows))
}

// numberReader collects columns of plain numbers.
type numberReader struct {
	r      *reader
	fields []int
	grid   *grid
	values []float32
}

func newNumberReader(r *reader, fields []int) *numberReader {
	return &numberReader{r: r, fields: fields, grid: newGrid(len(fields), true, r.expected), values: make([]float32, len(fields))}
}

func (c *numberReader) add() (err error) {
	for k, field := range c.fields {
		if c.values[k], err = c.r.flag(field); err != nil {
			return c.r.errorAt(c.r.here(field), "%v", err)
		}
	}
	return c.grid.add(nil, c.values)
}

// finish takes the columns as the truth, unless the labels themselves were distributions.
func (c *numberReader) finish(d *draft) error {
	if d.Truth != nil {
		return nil
	}
	truth, err := asTruth(c.grid.asDense(), len(d.Schema.Labels))
	if err != nil {
		d.notes.addf(noteLeftOut, "left out %s, because %v", c.r.Fields[c.fields[0]].Group, err)
	}
	d.Truth = truth
	return nil
}

// asTruth returns a file's true labels with one column per label, or an error if they do not fit.
// They may be distributions, 0/1 or -1/1 columns, or one column of class numbers.
func asTruth(truth *matrix.Dense, labels int) (*matrix.Dense, error) {
	if truth.Cols == labels {
		for k, v := range truth.Data {
			if v == -1 {
				truth.Data[k] = 0
			}
		}
		return truth, nil
	}
	if truth.Cols != 1 {
		return nil, fmt.Errorf("it has %d columns for %d labels", truth.Cols, labels)
	}
	first := float32(1)
	if slices.Contains(truth.Data, 0) {
		first = 0
	}
	classes := matrix.NewDense(truth.Rows, labels)
	for i, v := range truth.Data {
		j := int(v - first)
		if j < 0 || j >= labels || float32(j) != v-first {
			return nil, errors.New("it does not hold class numbers")
		}
		classes.Row(i)[j] = 1
	}
	return classes, nil
}
