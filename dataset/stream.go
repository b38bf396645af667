package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/clip2le/clip2le/dataset/internal/array"
	"github.com/clip2le/clip2le/dataset/internal/source"
	"github.com/clip2le/clip2le/notice"
)

// A streamed table has at most batchRows rows, and fewer if they would make more than batchCells cells.
const (
	batchRows  = 4096
	batchCells = 1 << 21
)

// Stream reads a file in small tables that are encoded as the schema says.
//
// Columns are matched by name, so their order does not matter and others are
// ignored. A file that has no names is matched by position. If schema.Labels is
// empty the tables have no Labels, and likewise for features. The last table's
// Notices speak for the whole file. Memory stays constant, except for workbooks,
// long tables of votes, and arrays that are sparse or stored column after column.
func Stream(ctx context.Context, path string, schema Schema, opts Options) iter.Seq2[*Table, error] {
	return func(yield func(*Table, error) bool) {
		if err := stream(ctx, path, schema, opts, func(t *Table) bool { return yield(t, nil) }); err != nil {
			yield(nil, err)
		}
	}
}

func stream(ctx context.Context, path string, schema Schema, opts Options, yield func(*Table) bool) error {
	if err := cmp.Or(opts.check(), schema.check()); err != nil {
		return err
	}
	if len(schema.Features) == 0 {
		schema.Features = nil
	}
	// second is the file that has the labels, if the data file does not.
	second := opts.Votes
	if opts.hasLabelsFile() {
		second = opts.LabelsFile
	}
	isVotes := opts.Votes != "" || schema.Votes && second != ""
	switch {
	case len(schema.Labels) == 0:
		second = ""
	case !schema.hasInputs() && second != "" && !isVotes:
		path, second, opts.LabelsFile = second, "", ""
	case opts.Votes != "" && sameFile(path, second), second == "" && schema.Votes && !schema.hasInputs() && schema.LabelColumn != "":
		return streamOwnVotes(ctx, path, schema, opts, yield)
	case path == "-" && second == "-":
		return errTwoPipes
	}
	own, ownOpts := schema, opts
	if second != "" {
		own.Labels, ownOpts = nil, opts.forRows()
	}
	main, err := openStream(ctx, path, own, ownOpts, 0)
	if errors.Is(err, errBallots) && rereadable(path) {
		return streamOwnVotes(ctx, path, schema, opts, yield)
	}
	if err != nil {
		return inFile(path, err)
	}
	defer main.r.close()
	var labels labelStream
	switch {
	case second != "" && isVotes:
		main.adoptID()
		labels, err = openVotes(ctx, second, schema, opts, main.idName())
	case second != "":
		labels, err = openLabels(ctx, second, schema, opts, main)
	}
	if err != nil {
		return err
	}
	if labels != nil {
		defer labels.close()
	}
	size := min(batchRows, max(16, batchCells/(1+len(schema.Features.EncodedNames())+len(schema.Labels))))
	for more := true; more; {
		var d *draft
		if d, more, err = main.next(ctx, size); err != nil {
			return inFile(path, err)
		}
		if labels != nil {
			if err := labels.addLabels(ctx, d, size, more); err != nil {
				return inFile(second, err)
			}
		}
		d.Schema = schema
		d.Schema.ID = main.idName()
		t, err := d.table()
		if err != nil || !yield(t) {
			return inFile(path, err)
		}
	}
	return nil
}

// hasInputs reports whether the schema has columns other than labels.
func (s Schema) hasInputs() bool { return len(s.Features)+len(s.Content) > 0 }

func (s Schema) check() error {
	if !s.hasInputs() && len(s.Labels) == 0 {
		return notice.Errorf(notice.BadOption, "dataset: the schema has no columns")
	}
	for _, c := range s.Features {
		if c.Categories != nil && len(c.Categories) == 0 {
			return notice.Errorf(notice.BadOption, "dataset: the schema's column %s has an empty list of categories", quote(c.Name))
		}
	}
	for _, c := range s.Content {
		if c.Kind != ContentText && c.Kind != ContentImage {
			return notice.Errorf(notice.BadOption, "dataset: the schema's column %s has the unknown kind %s", quote(c.Name), quote(c.Kind))
		}
	}
	return nil
}

// streamer reads one file's part of the tables.
type streamer struct {
	r      *reader
	schema Schema
	opts   Options
	roles
	notes notes
}

var errBallots = errors.New("it has a line for each ballot, and not one for each row")

// hasBallotLines reports whether the file or the options say that it is a long table of votes.
func hasBallotLines(r *reader, opts Options) bool {
	return r.Ballots || opts.AnnotatorID != "" && !slices.ContainsFunc(r.Fields, func(f source.Field) bool { return f.Listing != nil })
}

// openStream opens a file for a schema. It should have so many rows, unless that is 0.
func openStream(ctx context.Context, path string, schema Schema, opts Options, rows int) (*streamer, error) {
	want := wanted{Request: array.Request{Columns: len(schema.Features)}, schema: &schema}
	if !schema.hasInputs() && len(schema.Labels) > 0 {
		want.Request = array.Request{LabelsOnly: true, Rows: rows, Columns: len(schema.Labels)}
	}
	r, opts, err := open(ctx, path, opts, want)
	if err != nil {
		return nil, err
	}
	s := &streamer{r: r, schema: schema, opts: opts, roles: roles{spareID: absent}}
	if schema.hasInputs() && schema.Votes && len(schema.Labels) > 0 && hasBallotLines(r, opts) {
		r.close()
		return nil, badData("%w", errBallots).Trying("votes", path)
	}
	if err := s.match(); err != nil {
		r.close()
		return nil, err
	}
	return s, nil
}

// adoptID takes a column that is named like an id as the id, if there is no other, since votes refer to rows by it.
func (s *streamer) adoptID() {
	if sel := newSelector(s.r.Fields); s.id == absent {
		s.id = sel.first(without(sel.counted, s.features), keyHeaders...)
	}
}

func (s *streamer) idName() string {
	if s.id == absent {
		return ""
	}
	return s.r.Fields[s.id].Name
}

func (s *streamer) next(ctx context.Context, size int) (d *draft, more bool, err error) {
	b := newBatch(s.r, s.roles)
	expected := func() int { return size }
	if s.schema.hasInputs() || s.schema.Votes {
		b.parts = append(b.parts, newFeatureReader(s.r, s.features, s.schema.Features, s.schema.Shape != nil, expected))
	}
	if s.labels != nil {
		labels, err := newLabelReader(s.r, s.roles, s.opts, &s.schema, expected)
		if err != nil {
			return nil, false, err
		}
		b.parts = append(b.parts, labels)
	}
	if more, err = b.fill(ctx, size); err != nil {
		return nil, false, err
	}
	if d, err = b.finish(nil); err != nil {
		return nil, false, err
	}
	s.schema.Features = d.Schema.Features // An order of dates that these rows proved holds for the next.
	for _, note := range d.notes {
		if !slices.ContainsFunc(s.notes, func(earlier notice.Note) bool { return earlier.Text == note.Text }) {
			s.notes.add(note)
		}
	}
	d.notes = nil
	if !more {
		d.notes = s.r.withOwnNotes(s.notes)
	}
	return d, more, nil
}

// labelStream is a second file that holds the labels of a stream.
type labelStream interface {
	// addLabels gives d, which has at most size rows, its labels. More says whether rows follow.
	addLabels(ctx context.Context, d *draft, size int, more bool) error
	close()
}

// openLabels opens a file that has a line for each row of main, in the same order.
func openLabels(ctx context.Context, path string, schema Schema, opts Options, main *streamer) (labelStream, error) {
	schema.Features, schema.Content, schema.ID = nil, nil, main.idName()
	opts = opts.forLabels()
	opts.ID = ""
	s, err := openStream(ctx, path, schema, opts, main.r.Rows)
	return s, inFile(path, err)
}

func (s *streamer) close() { s.r.close() }

func (s *streamer) addLabels(ctx context.Context, d *draft, size int, more bool) error {
	labels, moreLabels, err := s.next(ctx, size)
	if err != nil {
		return err
	}
	if d.rows != labels.rows || more != moreLabels {
		return fmt.Errorf("%w; a file of votes need not", badData("the labels and the features differ in their number of rows").Trying("votes", ""))
	}
	if d.IDs != nil && labels.IDs != nil && !slices.Equal(d.IDs, labels.IDs) {
		return errors.New("the ids are not those of the features, in the same order; sort both files by id")
	}
	d.Labels, d.sets, d.Ballots, d.Truth, d.Cut = labels.Labels, labels.sets, labels.Ballots, labels.Truth, labels.Cut
	d.Soft = labels.Soft
	d.notes = append(d.notes, labels.notes...)
	return nil
}
