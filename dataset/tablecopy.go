package dataset

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math"
	"os"
	"slices"
	"strconv"

	"github.com/clip2le/clip2le/dataset/internal/cell"
	"github.com/clip2le/clip2le/dataset/internal/source"
	"github.com/clip2le/clip2le/matrix"
)

// tableCopy reads a data file again, with all its columns as they are.
type tableCopy struct {
	path  string
	opts  Options
	table *Table
	// format is the file's, or "" if the columns come from the table.
	format  string
	columns []source.Column
	// fields has the file's field for each column, and held the table's own cells where there is no file to copy.
	fields []int
	held   [][]string
	// cleanedBefore says that the file has columns of an earlier cleaning, which are left out.
	cleanedBefore bool
	// record is the current row's object, if the file is JSON.
	record []byte
}

var errChanged = errors.New("its rows have changed since it was read")

// isPipe reports whether a path that exists can be read only once.
func isPipe(path string) bool {
	_, err := os.Stat(path)
	return path == "-" || err == nil && !rereadable(path)
}

// copyOf reads the file once to find each column's type, and to see that its lines are t's rows.
func copyOf(ctx context.Context, path string, opts Options, t *Table) (*tableCopy, error) {
	if path == "" {
		return heldCopy(t, nil), nil
	}
	if opts.Votes != "" && sameFile(path, opts.Votes) {
		return heldCopy(t, t.Content), nil
	}
	c := &tableCopy{path: path, opts: opts, table: t}
	r, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	defer r.close()
	// Written cell by cell, such rows would be many times as large, and of no use.
	if _, sparse := t.Features.(*matrix.Sparse); r.Shape != nil || r.Padded || sparse && r.Contents != nil {
		return heldCopy(t, t.Content), nil
	}
	evidence := make([]typeEvidence, len(r.Fields))
	err = c.eachLine(ctx, r, func(int) error {
		for field := range evidence {
			evidence[field].seeCell(r, field)
		}
		return nil
	})
	if errors.Is(err, errChanged) && t.Ballots != nil && t.IDs != nil && opts.Votes == "" && t.Schema.AnnotatorColumns == nil && t.Schema.Features == nil {
		return heldCopy(t, t.Content), nil // Its headers showed it to be a file of votes.
	}
	for field, f := range r.Fields {
		c.cleanedBefore = c.cleanedBefore || isCleanedColumn(f.Name)
		if !isCleanedColumn(f.Name) && (f.Role != source.Image || f.Name != ContentImage) {
			c.fields = append(c.fields, field)
			c.columns = append(c.columns, source.Column{Name: f.Name, Type: c.typeOf(f, evidence[field])})
		}
	}
	c.format = r.Format
	return c, err
}

func (c *tableCopy) hasColumn(name, columnType string) bool {
	return slices.Contains(c.columns, source.Column{Name: name, Type: columnType})
}

// heldCopy has the table's ids and the given columns of it, and reads no file.
func heldCopy(t *Table, contents []ContentColumn) *tableCopy {
	c := &tableCopy{table: t}
	if t.IDs != nil {
		c.columns, c.held = []source.Column{{Name: t.Schema.ID, Type: cmp.Or(t.IDType, source.TextType)}}, [][]string{t.IDs}
	}
	for _, content := range contents {
		if content.Name != t.Schema.ID {
			c.columns = append(c.columns, source.Column{Name: content.Name, Type: source.TextType})
			c.held = append(c.held, content.Values)
		}
	}
	return c
}

func (c *tableCopy) open(ctx context.Context) (*reader, error) {
	opts := c.opts
	if opts.Votes != "" || opts.hasLabelsFile() {
		opts = opts.forRows()
	}
	r, _, err := open(ctx, c.path, opts, wanted{wholeLists: true})
	return r, err
}

// typeOf prefers what the file declares, and then what the fit took the column for.
func (c *tableCopy) typeOf(f source.Field, evidence typeEvidence) string {
	schema := c.table.Schema
	switch {
	case f.Type != "":
		return f.Type
	case f.NumberList:
		return source.NumberListType
	case f.Tags:
		return source.TextListType
	case f.Name == schema.ID && c.table.IDType != "":
		return c.table.IDType
	case slices.Contains(schema.Content, ContentSpec{f.Name, ContentText}):
		return source.TextType
	}
	return evidence.conclusion()
}

// eachLine calls visit on each line of the file, and fails unless they are the table's rows.
func (c *tableCopy) eachLine(ctx context.Context, r *reader, visit func(row int) error) error {
	t := c.table
	id := slices.IndexFunc(r.Fields, func(f source.Field) bool { return t.IDs != nil && f.Name == t.Schema.ID })
	for row := 0; ; row++ {
		switch ok, err := r.next(ctx); {
		case err != nil:
			return err
		case ok != (row < t.Rows()), ok && id >= 0 && r.id(id) != t.IDs[row]:
			return errChanged
		case !ok:
			return nil
		}
		if err := visit(row); err != nil {
			return err
		}
	}
}

// each calls visit with each row's cells, which are valid during the call. A null is nil.
func (c *tableCopy) each(ctx context.Context, visit func(row int, cells [][]byte) error) error {
	cells := make([][]byte, len(c.columns))
	if c.format == "" {
		for row := range c.table.Rows() {
			for k, values := range c.held {
				cells[k] = []byte(values[row])
			}
			if err := visit(row, cells); err != nil {
				return err
			}
		}
		return nil
	}
	r, err := c.open(ctx)
	if err != nil {
		return inFile(c.path, err)
	}
	defer r.close()
	if len(c.fields) > 0 && slices.Max(c.fields) >= len(r.Fields) {
		return inFile(c.path, errChanged)
	}
	return c.eachLine(ctx, r, func(row int) error {
		for k, field := range c.fields {
			cells[k] = r.exactCell(field, c.columns[k].Type)
		}
		c.record = r.row.Record
		return visit(row, cells)
	})
}

// exactText returns a cell of the current row with all its digits.
func (r *reader) exactText(field int) string {
	if r.Fields[field].Tags {
		return string(r.exactCell(field, source.TextListType))
	}
	return string(r.exactCell(field, source.TextType))
}

// exactCell returns a cell of the current row as a column of the given type spells it, or nil for null.
func (r *reader) exactCell(field int, columnType string) []byte {
	if r.Fields[field].NumberList {
		return numberList(r.row.Lists[field])
	}
	c := r.row.Cell(field)
	switch {
	case c.Text == nil && math.IsNaN(c.Number):
		return nil
	case c.Text == nil && columnType == source.FloatType:
		return strconv.AppendFloat(nil, c.Number, 'g', -1, 32)
	case c.Text == nil && c.Number == math.Trunc(c.Number) && math.Abs(c.Number) < 1e18:
		return strconv.AppendInt(nil, int64(c.Number), 10)
	case c.Text == nil:
		return strconv.AppendFloat(nil, c.Number, 'g', -1, 64)
	case columnType == source.TextListType:
		return tagList(string(c.Text))
	case columnType != source.TextType:
		return withPoint(c.Text, r.Mark)
	}
	text := r.row.Untrimmed(field)
	if r.Fields[field].Type == "" && bytes.HasPrefix(text, []byte("'")) {
		return []byte(cell.Unguard(string(text)))
	}
	if text == nil {
		return []byte{} // which is no null
	}
	return text
}

func numberList(values []float64) []byte {
	if values == nil {
		return nil
	}
	text := []byte("[")
	for k, v := range values {
		if k > 0 {
			text = append(text, ", "...)
		}
		text = appendJSONNumber(text, v)
	}
	return append(text, ']')
}

func appendJSONNumber(text []byte, v float64) []byte {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return append(text, "null"...) // JSON has no word for these.
	}
	return strconv.AppendFloat(text, v, 'g', -1, 64)
}

// tagList takes the cell of a field that is declared to hold tags.
func tagList(text string) []byte {
	if text == "?" {
		return nil
	}
	tags, err := splitTags(text, ";")
	if err != nil {
		tags = []string{text}
	}
	return []byte(jsonText(append([]string{}, tags...)))
}
