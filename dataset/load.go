package dataset

import (
	"context"
	"errors"
	"fmt"

	"github.com/clip2le/clip2le/dataset/internal/array"
	"github.com/clip2le/clip2le/dataset/internal/source"
	"github.com/clip2le/clip2le/notice"
)

// Load reads a table with features and labels. If neither the options nor the
// file say which columns are the labels, the error is an *[UndeclaredError].
func Load(ctx context.Context, path string, opts Options) (*Table, error) {
	listed, err := loadLabelNames(ctx, opts)
	if err != nil {
		return nil, err
	}
	d, err := loading{path: path, opts: opts, unlabelled: opts.LabelsOptional || listed != nil}.load(ctx)
	if err != nil {
		return nil, err
	}
	t, err := d.table()
	if err == nil && listed != nil {
		err = t.nameLabels(listed)
	}
	if err != nil {
		return nil, inFile(path, err)
	}
	if names := t.Schema.Labels; len(names) < 2 && !opts.LabelsOptional {
		return nil, inFile(path, fmt.Errorf("found only %s %s; a distribution needs at least two", count(len(names), "label"), some(names)))
	}
	return t, nil
}

// purpose says what a file is read for.
type purpose uint8

const (
	// wholeTable is a data file with its labels.
	wholeTable purpose = iota
	// rowsOnly is a data file whose labels come from another.
	rowsOnly
	// labelsFile and votesFile are such other files. They have no features.
	labelsFile
	votesFile
	// ownVotes is a file of votes that is also the data file.
	ownVotes
)

// loading is one reading of a file.
type loading struct {
	path    string
	opts    Options
	purpose purpose
	// labelsOnly skips the features, and unlabelled accepts a file without labels.
	labelsOnly, unlabelled bool
	// optionalID accepts a file without the id column.
	optionalID bool
	// saved is the schema of the model that the file is read for. In a fit it is empty.
	saved Schema
	// rows is how many rows there should be, or 0.
	rows int
}

func (l loading) load(ctx context.Context) (*draft, error) {
	d, err := l.loadFiles(ctx)
	if isFit := l.saved.Labels == nil; err == nil && isFit && l.opts.Features == "" {
		err = inFile(l.path, d.dropLabelCopies())
	}
	return d, err
}

func (l loading) loadFiles(ctx context.Context) (*draft, error) {
	if err := l.opts.check(); err != nil {
		return nil, err
	}
	switch {
	case l.opts.Votes != "" && sameFile(l.path, l.opts.Votes):
		l.purpose = ownVotes
	case l.opts.Votes != "":
		return l.loadWithVotes(ctx)
	case l.opts.hasLabelsFile():
		return l.loadPair(ctx)
	}
	d, err := l.loadOne(ctx)
	if err == nil && d.lines != nil {
		return d, inFile(l.path, d.gatherLines(l.opts))
	}
	return d, err
}

// loadOne reads a single file, and names it in any error.
func (l loading) loadOne(ctx context.Context) (*draft, error) {
	r, opts, err := open(ctx, l.path, l.opts, wanted{Request: array.Request{LabelsOnly: l.labelsOnly, Rows: l.rows}, schema: l.savedInputs()})
	if err != nil {
		return nil, inFile(l.path, err)
	}
	defer r.close()
	l.opts = opts
	var n notes
	p, err := l.assignRoles(ctx, r, &n)
	if err != nil {
		return nil, inFile(l.path, err)
	}
	r.hasIDs = r.hasIDs || p.lines != nil && p.lines.key != absent
	d, err := l.readRows(ctx, r, p, n)
	if errors.Is(err, errAbstentions) && l.purpose >= votesFile && l.opts.Labels == "" && rereadable(l.path) {
		// Votes that have -1 beside 0 are no counts, and no ticks either.
		l.opts.AnnotatorColumns = specOf(fieldNames(r.Fields, p.labels))
		return l.loadOne(ctx)
	}
	return d, inFile(l.path, err)
}

// savedInputs returns the saved model's schema if the file has that model's features, and otherwise nil.
func (l loading) savedInputs() *Schema {
	if l.purpose != ownVotes || len(l.saved.Features) == 0 {
		return nil
	}
	return &l.saved
}

// readRows reads all rows.
func (l loading) readRows(ctx context.Context, r *reader, p roles, n notes) (*draft, error) {
	b := newBatch(r, p)
	b.needsFeatures = !l.labelsOnly && !l.opts.FeaturesOptional && p.content == nil && p.lines == nil && l.purpose == wholeTable
	tensor := r.Shape != nil && len(p.features) == array.Count(r.Shape) && len(r.forced) == 0
	if !l.labelsOnly {
		features := newFeatureReader(r, p.features, l.saved.Features, tensor, r.expected)
		if r.Spare != nil && len(r.Spare) >= r.Rows*len(p.features) {
			features.grid.lend(r.Spare)
		}
		b.parts = append(b.parts, features)
	}
	if p.labels != nil {
		labels, err := newLabelReader(r, p, l.opts, nil, r.expected)
		if err != nil {
			return nil, err
		}
		b.parts = append(b.parts, labels)
	}
	if p.truth != nil {
		b.parts = append(b.parts, newNumberReader(r, p.truth))
	}
	more, err := b.fill(ctx, source.MaxRows)
	if err != nil {
		return nil, err
	}
	if more {
		return nil, notice.Errorf(notice.TooLarge, "more than %d rows, which is the limit", source.MaxRows)
	}
	d, err := b.finish(n)
	if err != nil {
		return nil, err
	}
	d.format, d.TestRows = r.Format, r.TestRows
	d.Cut = d.Cut || r.Cut && l.opts.Labels == "" && d.Ballots == nil
	if tensor {
		d.Schema.Shape = r.Shape
	}
	d.noteOtherAnswers()
	d.notes = r.withOwnNotes(d.notes)
	return d, nil
}

// inFile puts the file's name before an error, and gives it the kind [notice.BadData] unless it has one.
func inFile(path string, err error) error {
	_, undeclared := errors.AsType[*UndeclaredError](err)
	if err == nil || undeclared || errors.Is(err, context.Canceled) {
		return err
	}
	if _, typed := errors.AsType[*notice.Error](err); typed {
		return fmt.Errorf("%s: %w", displayName(path), err)
	}
	return badData("%s: %w", displayName(path), err)
}

func displayName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}
