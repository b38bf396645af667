// Package parquet reads and writes Apache Parquet files.
package parquet

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/clip2le/clip2le/dataset/internal/arrow"
	"github.com/clip2le/clip2le/dataset/internal/cell"
	"github.com/clip2le/clip2le/dataset/internal/source"
)

// Magic starts a Parquet file.
const Magic = "PAR1"

// leaf is a column of the file, and a field of its table.
type leaf struct {
	convert       converter
	list, numbers bool
	// filled is the definition level from which a list has an entry, if only a null one.
	filled int
	// Storage for a list's cell.
	text   []byte
	values []float64
}

type reader struct {
	groups  []parquet.RowGroup
	rows    parquet.Rows
	buffer  []parquet.Row
	ahead   []parquet.Row
	leaves  []leaf
	fields  []source.Field
	vectors []sparkVector
	// index, if not nil, is one more field after the leaves.
	index  *rangeIndex
	row    source.Row
	number int
}

func damaged(cause any) error {
	return fmt.Errorf("the Parquet file is cut off or damaged: %v", cause)
}

// Read opens a file.
func Read(file *io.SectionReader) (*source.Source, error) {
	if err := checkFooter(file); err != nil {
		return nil, err
	}
	f, err := parquet.OpenFile(file, file.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, damaged(err)
	}
	paths := f.Schema().Columns()
	if err := source.Within("columns", len(paths), source.MaxColumns); err != nil {
		return nil, err
	}
	r := &reader{groups: f.RowGroups(), buffer: make([]parquet.Row, max(1, min(256, 1<<16/(len(paths)+1))))}
	// The stated number of rows only sizes the table, so a wrong one must not size it beyond reason.
	src := &source.Source{Format: "Parquet", Next: r.next, Close: r.close, Rows: int(max(0, min(f.NumRows(), 64*file.Size())))}
	// The library does not know every logical type, so they come from the footer, where the leaves have this order too.
	elements := slices.DeleteFunc(slices.Clone(f.Metadata().Schema), func(e format.SchemaElement) bool { return !e.Type.Valid })
	if len(elements) != len(paths) {
		return nil, damaged("its schema has a column without a type")
	}
	for j, path := range paths {
		column, _ := f.Schema().Lookup(path...)
		column.Path = path // Lookup gives only the last name.
		r.addLeaf(column, elements[j].LogicalType.Value)
	}
	r.index = declareAsPandas(f, r.fields)
	declareAsArrow(f, r.fields)
	src.HuggingFace, _ = f.Lookup(source.HuggingFaceKey)
	if r.index != nil {
		r.fields = append(r.fields, source.Field{Name: r.index.Name, Index: true, Numeric: true, Type: source.IntegerType})
	}
	src.Fields, r.vectors = r.fields, findSparkVectors(r.fields)
	r.row.Cells, r.row.Lists = make([]source.Cell, len(r.fields)), make([][]float64, len(r.fields))
	return src, nil
}

// declareAsArrow marks the columns of categories in a file that was written from Arrow, as by polars. Parquet has no such type.
func declareAsArrow(f *parquet.File, fields []source.Field) {
	schema, _ := f.Lookup("ARROW:schema")
	if schema == "" || !slices.ContainsFunc(fields, func(f source.Field) bool { return f.Type == source.TextType }) {
		return
	}
	names, _ := arrow.Categorical(schema) // The values can be read without it.
	for j := range fields {
		fields[j].Categorical = fields[j].Categorical || slices.Contains(names, fields[j].Name)
	}
}

// checkFooter refuses a footer that claims to be larger than its file, before the library allocates it.
func checkFooter(file *io.SectionReader) error {
	var tail [8]byte
	if _, err := file.ReadAt(tail[:], file.Size()-8); err != nil || string(tail[4:]) != Magic ||
		int64(little.Uint32(tail[:])) > file.Size() {
		return damaged("its end is missing")
	}
	return nil
}

func (r *reader) addLeaf(column parquet.LeafColumn, logical any) {
	l := leaf{list: column.MaxRepetitionLevel > 0, filled: column.MaxDefinitionLevel, values: []float64{}}
	if column.Node.Optional() {
		l.filled--
	}
	path := slices.Clone(column.Path)
	// Each list adds two names to the path, such as list and element.
	for k, lists := len(path)-2, column.MaxRepetitionLevel; k >= 1 && lists > 0; k-- {
		if k+2 <= len(path) && (path[k] == "list" || path[k] == "bag") {
			path, lists = slices.Delete(path, k, k+2), lists-1
		}
	}
	t := column.Node.Type()
	if known := t.LogicalType(); logical == nil && known != nil {
		logical = known.Value // From the older "converted type".
	}
	field := source.Field{Name: strings.TrimSpace(strings.Join(path, "."))}
	var numeric bool
	l.convert, numeric = converterFor(t.Kind(), logical)
	switch {
	case !l.list:
		field.Numeric, field.Type = numeric, typeName(t.Kind(), logical)
	case numeric || t.Kind() == parquet.Boolean:
		field.NumberList, l.numbers = true, true
	default:
		field.Tags = true
	}
	r.leaves, r.fields = append(r.leaves, l), append(r.fields, field)
}

func (r *reader) close() {
	if r.rows != nil {
		r.rows.Close()
		r.rows = nil
	}
}

func (r *reader) refill() error {
	for {
		if r.rows == nil {
			if len(r.groups) == 0 {
				return io.EOF
			}
			r.rows, r.groups = r.groups[0].Rows(), r.groups[1:]
		}
		n, err := r.rows.ReadRows(r.buffer)
		if err != nil && !errors.Is(err, io.EOF) {
			return damaged(err)
		}
		if r.ahead = r.buffer[:n]; n > 0 {
			return nil
		}
		r.close()
	}
}

func (r *reader) next() (*source.Row, error) {
	if len(r.ahead) == 0 {
		if err := r.refill(); err != nil {
			return nil, err
		}
	}
	values := r.ahead[0]
	r.ahead = r.ahead[1:]
	if r.index != nil {
		r.row.Cells[len(r.leaves)] = r.index.cell(r.number)
	}
	r.number++
	for k := range r.leaves {
		l, n := &r.leaves[k], 1
		if len(values) == 0 || values[0].Column() != k {
			return nil, damaged("its columns differ in length")
		}
		if v := &values[0]; !l.list && r.setFloat(k, v) {
			values = values[1:]
			continue
		}
		for l.list && n < len(values) && values[n].Column() == k {
			n++
		}
		switch {
		case l.numbers:
			r.row.Lists[k] = l.numberList(values[:n])
		case l.list:
			r.row.Cells[k] = l.tags(values[:n])
		case values[0].IsNull():
			r.row.Cells[k] = source.Cell{Number: math.NaN()}
		default:
			r.row.Cells[k] = l.convert(values[0])
		}
		values = values[n:]
	}
	for _, v := range r.vectors {
		if err := v.densify(&r.row); err != nil {
			return nil, fmt.Errorf("row %d, column %.60q: %w", r.number, r.fields[v].Name, err)
		}
	}
	return &r.row, nil
}

// setFloat is a short cut for the commonest cells, and reports whether v is one. Floats have no logical types.
func (r *reader) setFloat(field int, v *parquet.Value) bool {
	switch v.Kind() {
	case parquet.Float:
		r.row.Cells[field].Number = float64(v.Float())
	case parquet.Double:
		r.row.Cells[field].Number = v.Double()
	default:
		return false
	}
	return true
}

// entries returns a list's values. An empty or a null list has one value in the file, which is no entry.
func (l *leaf) entries(values []parquet.Value) (entries []parquet.Value, null bool) {
	if level := values[0].DefinitionLevel(); level < l.filled && len(values) == 1 {
		return nil, level < l.filled-1
	}
	return values, false
}

func (l *leaf) numberList(values []parquet.Value) []float64 {
	entries, null := l.entries(values)
	if null {
		return nil
	}
	l.values = l.values[:0]
	for _, v := range entries {
		number := math.NaN()
		if !v.IsNull() {
			c := l.convert(v)
			if number = c.Number; c.Text != nil {
				number, _ = cell.Item{Text: c.Text}.Number()
			}
		}
		l.values = append(l.values, number)
	}
	return l.values
}

// tags joins a list's entries. A null list is unknown, and an empty one has no tags.
func (l *leaf) tags(values []parquet.Value) source.Cell {
	entries, null := l.entries(values)
	if null {
		return source.Cell{Text: []byte("?")}
	}
	if slices.ContainsFunc(entries, func(v parquet.Value) bool { return v.IsNull() || v.RepetitionLevel() > 1 }) {
		return l.nestedTags(entries)
	}
	var tags []string
	for _, v := range entries {
		tags = append(tags, string(l.convert(v).Text))
	}
	l.text = append(l.text[:0], strings.Join(tags, ";")...)
	_, likeList := cell.List(nil, l.text)
	if len(tags) > 0 && (likeList || cell.Missing(l.text) || bytes.Count(l.text, []byte(";")) >= len(tags)) {
		l.text, _ = json.Marshal(tags) // Joined by semicolons, they would be read as something else.
	}
	return source.Cell{Text: cell.Trim(l.text)}
}

// nestedTags writes a list that has nulls or lists inside it as JSON, so that each entry keeps its place.
func (l *leaf) nestedTags(values []parquet.Value) source.Cell {
	var entries [][]string
	for _, v := range values {
		if v.RepetitionLevel() <= 1 || entries == nil {
			entries = append(entries, nil)
		}
		if last := len(entries) - 1; !v.IsNull() {
			entries[last] = append(entries[last], string(l.convert(v).Text))
		}
	}
	l.text, _ = json.Marshal(entries) // Strings cannot fail.
	return source.Cell{Text: l.text}
}
