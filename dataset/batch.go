package dataset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/clip2le/clip2le/dataset/internal/source"
	"github.com/clip2le/clip2le/internal/memory"
	"github.com/clip2le/clip2le/notice"
)

// draft is a table whose labels may still be in a compact form. Until [draft.table], they are
// in one of Ballots, sets and Labels, so that many classes cost nothing to read or to inspect.
type draft struct {
	Table
	rows   int
	format string
	notes  notes
	sets   *labelSets
	// lines is not nil if the rows are the lines of a long table of votes, or may be.
	lines *longTable
	// spareID is a column that identifies the rows by its name, though nobody asked for it.
	spareID *idColumn
}

// table returns the finished table, which has a cell for each row and label.
func (d *draft) table() (*Table, error) {
	if err := d.fillLabels(); err != nil {
		return nil, err
	}
	d.Schema.Votes = d.Schema.Votes || d.Ballots != nil
	t := d.Table
	t.Notices = d.notes
	return &t, nil
}

// fillLabels sets Labels from a compact form, unless it is set.
func (d *draft) fillLabels() error {
	if d.Labels != nil || d.Ballots == nil && d.sets == nil {
		return nil
	}
	if err := checkLabelCells(d.rows, len(d.Schema.Labels)); err != nil {
		return err
	}
	if d.Ballots != nil {
		d.Labels = d.Ballots.Labels(d.rows)
	} else {
		d.Labels = d.sets.dense(len(d.Schema.Labels))
	}
	return nil
}

func checkLabelCells(rows, labels int) error {
	if err := source.CheckSize(rows, labels); err != nil {
		return fmt.Errorf("the labels have %w", err)
	}
	return memory.Check(fmt.Sprintf("%s of %s", count(rows, "row"), count(labels, "label")), memory.Floats(rows, labels))
}

// part collects one part of a table, such as its features or its labels.
type part interface {
	// add takes the reader's current row.
	add() error
	// finish puts what was taken into the draft.
	finish(d *draft) error
}

// batch collects rows into a draft.
type batch struct {
	r     *reader
	parts []part
	rows  int
	// needsFeatures refuses a table that ends up with neither features nor votes.
	needsFeatures bool
}

// newBatch returns a batch that reads the ids and the content. The caller adds the other parts.
func newBatch(r *reader, p roles) *batch {
	b := &batch{r: r}
	if p.id != absent {
		b.parts = append(b.parts, &idReader{r: r, field: p.id})
	}
	if p.spareID != absent {
		b.parts = append(b.parts, &idReader{r: r, field: p.spareID, spare: true})
	}
	for _, c := range p.content {
		b.parts = append(b.parts, &contentReader{r: r, contentField: c})
	}
	if p.lines != nil {
		b.parts = append(b.parts, newLineReader(r, *p.lines))
	}
	return b
}

// fill takes up to limit rows, and reports whether the file has more.
func (b *batch) fill(ctx context.Context, limit int) (more bool, err error) {
	for {
		if ok, err := b.r.next(ctx); !ok {
			return false, err
		}
		if b.rows == limit {
			b.r.again = true
			return true, nil
		}
		b.rows++
		for _, part := range b.parts {
			if err := part.add(); err != nil {
				return false, err
			}
		}
	}
}

var errNoRows = errors.New("the file has no rows")

// finish returns the rows taken. Their notes follow the given ones.
func (b *batch) finish(n notes) (*draft, error) {
	if b.rows == 0 {
		return nil, errNoRows
	}
	d := &draft{rows: b.rows, notes: n}
	for _, part := range b.parts {
		if err := part.finish(d); err != nil {
			return nil, err
		}
	}
	if b.needsFeatures && d.Schema.Features == nil && d.Ballots == nil {
		return nil, noFeatures(d.notes)
	}
	return d, nil
}

// noFeatures says why a table has no features, and what would give it some.
func noFeatures(n notes) error {
	leftOut := slices.DeleteFunc(slices.Clone(n), func(note notice.Note) bool { return note.Kind != noteLeftOut && note.Kind != noteContent })
	if len(leftOut) == 0 {
		return badData("the file has labels but no features; give it beside the file of features").Trying("labels-file", "")
	}
	err := badData("no feature column is left: %s", strings.Join(notice.Texts(leftOut), "; "))
	for _, note := range leftOut {
		if note.Kind == noteContent || err.Try == nil {
			err.Try = append(err.Try, note.Try...)
		}
	}
	return err
}
