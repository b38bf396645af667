package parquet

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/clip2le/clip2le/dataset/internal/source"
)

// moreTypes holds the types of a [source.Column] that no id has.
var moreTypes = map[string]idType{
	source.FloatType: {parquet.Leaf(parquet.FloatType), func(text string) (parquet.Value, error) {
		v, err := strconv.ParseFloat(text, 32)
		return parquet.FloatValue(float32(v)), err
	}},
	source.BoolType: {parquet.Leaf(parquet.BooleanType), func(text string) (parquet.Value, error) {
		return parquet.BooleanValue(strings.EqualFold(text, "true")), nil
	}},
	source.TextListType:   {node: parquet.List(parquet.Optional(parquet.String()))},
	source.NumberListType: {node: parquet.List(parquet.Optional(parquet.Leaf(parquet.DoubleType)))},
}

func typeOf(c source.Column) idType {
	if t, ok := moreTypes[c.Type]; ok {
		return t
	}
	if t, ok := idTypes[c.Type]; ok {
		return t
	}
	return idTypes[source.TextType]
}

// TableWriter writes columns of any [source.Column] type, in which any cell may be null.
type TableWriter struct {
	file    *parquet.GenericWriter[any]
	columns []source.Column
	row     [1]parquet.Row
}

// NewTableWriter starts a file. The columns have distinct names.
func NewTableWriter(w io.Writer, columns []source.Column) *TableWriter {
	const groupRows = 1 << 14 // A row group is held in memory, and a row may be a long text.
	return newTableWriter(w, columns, groupRows)
}

func newTableWriter(w io.Writer, columns []source.Column, groupRows int64) *TableWriter {
	root := ordered{Group: parquet.Group{}}
	for _, c := range columns {
		root.Group[c.Name] = parquet.Optional(typeOf(c).node)
		root.fields = append(root.fields, parquet.Group{c.Name: root.Group[c.Name]}.Fields()...)
	}
	return &TableWriter{columns: columns, file: parquet.NewGenericWriter[any](w, parquet.NewSchema("table", root),
		parquet.Compression(&parquet.Snappy), parquet.PageBufferSize(1<<15), parquet.MaxRowsPerRowGroup(groupRows))}
}

// Write adds a row, which has a cell for each column.
func (w *TableWriter) Write(cells [][]byte) (err error) {
	row := w.row[0][:0]
	for k, c := range w.columns {
		if row, err = appendCell(row, k, typeOf(c), cells[k]); err != nil {
			return fmt.Errorf("column %.60q: %.60q is not of the type %s", c.Name, cells[k], c.Type)
		}
	}
	w.row[0] = row
	_, err = w.file.WriteRows(w.row[:])
	return err
}

// The definition levels of an optional column, and of an optional list of optional entries.
const (
	isNull = iota
	isPresent
	hasNullEntry
	hasEntry
)

func appendCell(row parquet.Row, leaf int, t idType, text []byte) (parquet.Row, error) {
	if text == nil {
		return append(row, parquet.NullValue().Level(0, isNull, leaf)), nil
	}
	if t.parse != nil {
		v, err := t.parse(strings.ToValidUTF8(string(text), "\uFFFD"))
		return append(row, v.Level(0, isPresent, leaf)), err
	}
	var entries []any
	if err := json.Unmarshal(text, &entries); err != nil || len(entries) == 0 {
		return append(row, parquet.NullValue().Level(0, isPresent, leaf)), err
	}
	for k, entry := range entries {
		definition := hasEntry
		if entry == nil {
			definition = hasNullEntry
		}
		row = append(row, parquet.ValueOf(entry).Level(min(k, 1), definition, leaf))
	}
	return row, nil
}

// Close writes the footer.
func (w *TableWriter) Close() error { return w.file.Close() }
