package dataset

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/clip2le/clip2le/dataset/internal/array"
	"github.com/clip2le/clip2le/dataset/internal/cell"
	"github.com/clip2le/clip2le/dataset/internal/source"
	"github.com/clip2le/clip2le/matrix"
)

// ReadSoft reads soft labels in any format that [Write] writes or [Load] reads.
// Each row must sum to 1. A column named id, or a first column that is no part
// of that sum, becomes the ids.
func ReadSoft(ctx context.Context, path string) (Frame, error) {
	f, err := readSoft(ctx, path)
	return f, inFile(path, err)
}

func readSoft(ctx context.Context, path string) (f Frame, err error) {
	r, _, err := open(ctx, path, Options{}, wanted{Request: array.Request{LabelsOnly: true, Degrees: true}})
	if err != nil {
		return f, err
	}
	defer r.close()
	r.hasIDs = true // Or not, but an empty row is no distribution.
	if ok, err := r.next(ctx); err != nil {
		return f, err
	} else if !ok {
		return f, errNoRows
	}
	r.again = true
	id, labels, err := softRoles(r)
	if err != nil {
		return f, err
	}
	if f.Names, err = labelNames(r.Fields, labels); err != nil {
		return f, err
	}
	// Without a column that is plainly the ids, the first one is kept as text until the sums show what it is.
	doubtful := id == absent && len(labels) > 2
	ids, degrees := &idReader{r: r, field: id}, newNumberReader(r, labels)
	if doubtful {
		ids.field, degrees = labels[0], newNumberReader(r, labels[1:])
	}
	b := &batch{r: r, parts: []part{degrees}}
	if ids.field != absent {
		b.parts = append(b.parts, ids)
	}
	if _, err := b.fill(ctx, source.MaxRows); err != nil {
		return f, err
	}
	f.Values = degrees.grid.asDense()
	if doubtful {
		if first := asDegrees(ids.values, f.Values, r.Mark); first != nil {
			f.Values = matrix.Join(first, f.Values)
			return f, f.checkDistributions()
		}
		f.Names, _ = labelNames(r.Fields, labels[1:])
	}
	if ids.field != absent {
		column := ids.column()
		f.ID, f.IDs, f.IDType = column.name, column.values, column.kind
	}
	return f, f.checkDistributions()
}

// softRoles looks at the first row for a column of ids.
func softRoles(r *reader) (id int, labels []int, err error) {
	s := newSelector(r.Fields)
	if id, err = s.takeID(""); err != nil {
		return 0, nil, err
	}
	if labels = declared(r.Fields, source.Label); labels == nil {
		labels = s.counted
	}
	var degrees []int
	for k, j := range labels {
		_, err := r.value(j)
		switch word := errors.Is(err, cell.ErrWord); {
		case id == absent && (word && k == 0 || namesID(r.Fields[j].Name)):
			id = j
		case !word:
			degrees = append(degrees, j)
		}
	}
	// If the row does not add up without them, the words are not remarks but mistakes, which reading will name.
	first := make([]float32, len(degrees))
	for k, j := range degrees {
		first[k], _ = r.value(j)
	}
	if sum(first) > 0.95 {
		labels = degrees
	} else {
		labels = without(labels, []int{id})
	}
	if len(labels) < 2 {
		return 0, nil, fmt.Errorf("found %s of degrees; a distribution needs at least two", count(len(labels), "column"))
	}
	return id, labels, source.Within("labels", len(labels), source.MaxLabels)
}

// asDegrees returns a column of text as numbers, or nil if it holds ids: if it has
// no fraction, and more rows sum to 1 without it. A cell that is no number is NaN.
func asDegrees(texts []string, rest *matrix.Dense, mark cell.Mark) *matrix.Dense {
	degrees, gain, fraction := matrix.NewDense(len(texts), 1), 0, false
	for i, text := range texts {
		v, err := cell.Number([]byte(text), mark)
		if degrees.Data[i] = float32(v); err != nil {
			degrees.Data[i] = nan
		}
		fraction = fraction || v > 0 && v < 1
		if sumsToOne(rest.Row(i)) && (err != nil || v != 0) {
			gain++
		} else if !sumsToOne(rest.Row(i)) && v == 1 {
			gain--
		}
	}
	if gain > 0 && !fraction {
		return nil
	}
	return degrees
}

func (f Frame) checkDistributions() error {
	for i := range f.Values.Rows {
		row := f.Values.Row(i)
		if j := slices.IndexFunc(row, func(v float32) bool { return isNaN(v) || v < 0 }); j >= 0 {
			return fmt.Errorf("row %d, column %s: the degree is missing, negative or not a number", i+1, quote(f.Names[j]))
		}
		if !sumsToOne(row) {
			return fmt.Errorf("row %d sums to %.4g, so it is not a distribution", i+1, sum(row))
		}
		normalise(row)
	}
	return nil
}

// Align returns the frame's values in the order of t's labels and rows. Labels
// are matched by name, and rows by id if both have the same id column. Where one
// side has no names or no ids, they are matched by position.
func (f Frame) Align(t *Table) (*matrix.Dense, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	if t == nil || t.Labels == nil {
		return nil, errors.New("dataset: the table has no labels")
	}
	want := t.Schema.Labels
	if len(f.Names) != len(want) {
		return nil, fmt.Errorf("the soft labels have %s, but the data has %d", count(len(f.Names), "label"), len(want))
	}
	if f.Values.Rows != t.Labels.Rows {
		return nil, fmt.Errorf("the soft labels have %s, but the data has %d", count(f.Values.Rows, "row"), t.Labels.Rows)
	}
	columns, err := newNameIndex(f.Names).byName("label", want)
	if err != nil && want[0] != positionalLabel(0) && f.Names[0] != positionalLabel(0) {
		return nil, fmt.Errorf("the soft labels do not match the data: %w", err)
	}
	var rows []int
	if f.IDs != nil && t.IDs != nil && looseName(f.ID) == looseName(t.Schema.ID) {
		if rows, err = rowsOf(t.IDs, f.IDs); err != nil {
			return nil, fmt.Errorf("the soft labels have %w", err)
		}
	}
	out := matrix.NewDense(f.Values.Dims())
	for i := range out.Rows {
		from := f.Values.Row(i)
		if rows != nil {
			from = f.Values.Row(rows[i])
		}
		copy(out.Row(i), from)
		for k, j := range columns {
			out.Row(i)[k] = from[j]
		}
	}
	return out, nil
}

// LoadTruth reads only a file's true distributions and the 0/1 labels that go
// with them, so the table may have no features. The file is one for [Load] or
// one for [ReadSoft]. Rows with one class each count as distributions, and so do
// the shares of votes.
func LoadTruth(ctx context.Context, path string, opts Options) (*Table, error) {
	d, err := loading{path: path, opts: opts, labelsOnly: true}.load(ctx)
	if _, undeclared := errors.AsType[*UndeclaredError](err); undeclared && rereadable(path) {
		if f, softErr := readSoft(ctx, path); softErr == nil {
			return &Table{Labels: Binarise(f.Values, opts.Mass), Cut: true, Truth: f.Values, IDs: f.IDs, IDType: f.IDType, Schema: Schema{ID: f.ID, Labels: f.Names}}, nil
		}
	}
	if err != nil {
		return nil, err
	}
	t, err := d.table()
	if err != nil {
		return nil, inFile(path, err)
	}
	if t.Truth == nil && t.Ballots != nil {
		t.Truth = t.Ballots.Counts(t.Labels.Rows)
		normaliseRows(t.Truth)
	}
	if t.Truth == nil {
		for i := range t.Labels.Rows {
			if sum(t.Labels.Row(i)) != 1 {
				return nil, inFile(path, errors.New("the file has 0/1 labels, but no true distributions to score against"))
			}
		}
		t.Truth = t.Labels.Clone()
	}
	return t, inFile(path, Frame{Names: t.Schema.Labels, Values: t.Truth}.checkDistributions())
}
