package parquet

import (
	"encoding/json"
	"errors"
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
	// copied counts the leaves that come before the columns, and whose values the caller brings.
	copied int
	row    [1]parquet.Row
}

// NewTableWriter starts a file. The columns have distinct names.
func NewTableWriter(w io.Writer, columns []source.Column) *TableWriter {
	return newTableWriter(w, nil, columns)
}

func newTableWriter(w io.Writer, copied []parquet.Field, columns []source.Column, options ...parquet.WriterOption) *TableWriter {
	// A row group is held in memory. This many rows of text, or of small images, fit well.
	const groupRows = 1 << 14
	root := ordered{Group: parquet.Group{}, fields: copied}
	for _, c := range columns {
		root.fields = append(root.fields, parquet.Group{c.Name: parquet.Optional(typeOf(c).node)}.Fields()...)
	}
	for _, field := range root.fields {
		root.Group[field.Name()] = field
	}
	schema := parquet.NewSchema("table", root)
	options = append(options, schema, parquet.Compression(&parquet.Snappy), parquet.PageBufferSize(1<<15), parquet.MaxRowsPerRowGroup(groupRows))
	return &TableWriter{file: parquet.NewGenericWriter[any](w, options...), columns: columns, copied: len(schema.Columns()) - len(columns)}
}

// Write adds a row, which has a cell for each column.
func (w *TableWriter) Write(cells [][]byte) error { return w.write(w.row[0][:0], cells) }

// write adds a row that starts with the values of the copied leaves.
func (w *TableWriter) write(row parquet.Row, cells [][]byte) (err error) {
	for k, c := range w.columns {
		if row, err = appendCell(row, w.copied+k, typeOf(c), cells[k]); err != nil {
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

// Extend copies a file, less the top-level columns that drop names, and adds columns whose cells come from cellsOf.
func Extend(w io.Writer, file *io.SectionReader, drop func(name string) bool, added []source.Column, cellsOf func(row int) ([][]byte, error)) error {
	f, err := parquet.OpenFile(file, file.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return damaged(err)
	}
	var kept []parquet.Field
	for _, field := range f.Schema().Fields() {
		if !drop(field.Name()) {
			kept = append(kept, field)
		}
	}
	out := newTableWriter(w, kept, added, keptMetadata(f)...)
	moves := keptLeaves(f.Schema(), drop)
	r := &reader{groups: f.RowGroups(), buffer: make([]parquet.Row, 64)}
	defer r.close()
	for number := 0; ; {
		if err := r.refill(); errors.Is(err, io.EOF) {
			return out.Close()
		} else if err != nil {
			return err
		}
		for _, values := range r.ahead {
			cells, err := cellsOf(number)
			if err != nil {
				return err
			}
			if err := out.write(moveValues(out.row[0][:0], values, moves), cells); err != nil {
				return err
			}
			number++
		}
	}
}

// keptLeaves returns each leaf's index in the copy, or -1.
func keptLeaves(schema *parquet.Schema, drop func(name string) bool) (moves []int) {
	kept := 0
	for _, path := range schema.Columns() {
		if drop(path[0]) {
			moves = append(moves, -1)
			continue
		}
		moves = append(moves, kept)
		kept++
	}
	return moves
}

func moveValues(row, values parquet.Row, moves []int) parquet.Row {
	for _, v := range values {
		if leaf := moves[v.Column()]; leaf >= 0 {
			row = append(row, v.Level(v.RepetitionLevel(), v.DefinitionLevel(), leaf))
		}
	}
	return row
}

// keptMetadata keeps what pandas says of the columns. The schemas that Arrow and Spark store would hide the added ones.
func keptMetadata(f *parquet.File) (options []parquet.WriterOption) {
	if text, ok := f.Lookup("pandas"); ok {
		options = append(options, parquet.KeyValueMetadata("pandas", text))
	}
	return options
}
