// Package jsonl reads and writes tables whose rows are JSON objects: JSON Lines, or one array of them.
//
// A nested member is a column with a dotted name, such as meta.source. Any record may bring a new
// key, so a first pass over the file finds the columns, and a second one yields the rows.
package jsonl

import (
	"context"
	"errors"
	"io"
	"math"
	"regexp"
	"slices"

	"github.com/valyala/fastjson"

	"github.com/clip2le/clip2le/dataset/internal/cell"
	"github.com/clip2le/clip2le/dataset/internal/source"
)

var start = regexp.MustCompile(`^\s*(?:\[\s*)?\{\s*["}]`)

// Matches reports whether a file's first text starts an object, or an array of objects.
func Matches(head []byte) bool { return start.Match(head) }

type reader struct {
	records *records
	// studio is nil unless the records are Label Studio's tasks.
	studio *studio
	root   node
	fields []source.Field
	row    source.Row
	// text holds those cells of the row that the parser does not, and lists the storage of each field's numbers.
	text  []byte
	lists [][]float64
}

// Read opens a file.
func Read(ctx context.Context, file *io.SectionReader) (*source.Source, error) {
	r := &reader{records: newRecords(io.NewSectionReader(file, 0, file.Size())), root: node{field: -1}}
	rows, err := r.survey(ctx)
	if err != nil {
		return nil, err
	}
	src := &source.Source{Format: "JSON Lines", Rows: rows, LineName: "line", Mark: cell.Point, Next: r.next}
	if r.records.sawArray {
		src.Format = "JSON"
	}
	if r.studio != nil {
		r.studio.describe(src)
	}
	r.fields = r.root.addFields(nil, "", false)
	src.Fields = slices.Clone(r.fields)
	r.row.Cells = make([]source.Cell, len(r.fields))
	r.row.Lists, r.lists = make([][]float64, len(r.fields)), make([][]float64, len(r.fields))
	r.records = newRecords(io.NewSectionReader(file, 0, file.Size()))
	return src, nil
}

// survey finds the paths of all records, and counts the records.
func (r *reader) survey(ctx context.Context) (rows int, err error) {
	for paths := 0; ; rows++ {
		record, _, err := r.records.next()
		switch {
		case errors.Is(err, io.EOF) && rows == 0:
			return 0, source.ErrEmpty
		case errors.Is(err, io.EOF):
			return rows, nil
		case err != nil:
			return 0, err
		case rows == 0 && isWholeTable(record):
			return 0, errors.New(`it holds a whole table as one object, where each row must be one; in pandas, save it with to_json(orient="records")`)
		case rows == 0 && isStudioTask(record):
			r.studio = &studio{}
		}
		paths += r.root.learn(r.studio.flatten(record), false)
		if err := errors.Join(ctx.Err(), checkSize(rows, paths)); err != nil {
			return 0, err
		}
	}
}

// checkSize refuses records whose keys are data, such as words, and so make a column each.
func checkSize(rows, paths int) error {
	const usualPaths = 10_000 // A stream of fewer columns may have any number of rows.
	if paths <= usualPaths {
		return nil
	}
	return source.CheckSize(rows, paths)
}

// isWholeTable recognises the other forms of pandas' to_json: "columns", which is its default, "index", "split" and "table".
func isWholeTable(record *fastjson.Value) bool {
	if record.GetArray("data") != nil && (record.Exists("columns") || record.Exists("schema")) {
		return true
	}
	members, byRow := 0, 0
	record.GetObject().Visit(func(_ []byte, value *fastjson.Value) {
		members++
		if value.Type() == fastjson.TypeObject && (value.Exists("0") || record.Exists("0")) {
			byRow++
		}
	})
	return members > 0 && byRow == members
}

func (r *reader) next() (*source.Row, error) {
	record, text, err := r.records.next()
	if err != nil {
		return nil, err
	}
	r.row.Line, r.row.Record, r.text = r.records.line, text, r.text[:0]
	for j := range r.fields {
		r.row.Cells[j], r.row.Lists[j] = source.Cell{Number: math.NaN()}, nil
		if r.fields[j].Tags {
			r.row.Cells[j].Text = unknownTags
		}
	}
	r.fill(&r.root, r.studio.flatten(record))
	return &r.row, nil
}

// unknownTags stands for a list that is null or absent, since an empty cell would mean no tags.
var unknownTags = []byte("?")

// fill sets the cells of a node and of its members.
func (r *reader) fill(n *node, v *fastjson.Value) {
	switch {
	case v.Type() == fastjson.TypeNull:
	case n.field >= 0:
		r.setCell(n.field, v)
	case v.Type() == fastjson.TypeArray:
		r.fillFromList(n, v, nil)
	case v.Type() == fastjson.TypeObject:
		place := -1
		v.GetObject().Visit(func(key []byte, value *fastjson.Value) {
			if place = n.member(key, place+1); place >= 0 {
				r.fill(n.members[place], value)
			}
		})
	}
}

func (r *reader) setCell(field int, v *fastjson.Value) {
	from := len(r.text)
	switch {
	case r.fields[field].NumberList:
		r.lists[field] = appendNumbers(r.lists[field][:0], v)
		r.row.Lists[field] = r.lists[field]
		if r.row.Lists[field] == nil {
			r.row.Lists[field] = []float64{}
		}
	case v.Type() == fastjson.TypeString:
		r.row.Cells[field] = source.TextCell(v.GetStringBytes())
	default:
		r.text = v.MarshalTo(r.text) // A number keeps its digits.
		r.row.Cells[field].Text = r.text[from:]
	}
}

// appendNumbers flattens a list of numbers or of booleans. Whatever else it holds is missing.
func appendNumbers(values []float64, v *fastjson.Value) []float64 {
	switch v.Type() {
	case fastjson.TypeArray:
		for _, item := range v.GetArray() {
			values = appendNumbers(values, item)
		}
		return values
	case fastjson.TypeTrue:
		return append(values, 1)
	case fastjson.TypeFalse:
		return append(values, 0)
	}
	number, err := v.Float64()
	if err != nil {
		number = math.NaN()
	}
	return append(values, number)
}

// fillFromList sets the cells below a node, which the path leads to from each object of a list.
func (r *reader) fillFromList(n *node, list *fastjson.Value, path []string) {
	if n.field >= 0 {
		from := len(r.text)
		r.text = appendAt(r.text, list, path)
		r.row.Cells[n.field].Text = r.text[from:]
		return
	}
	for _, m := range n.members {
		r.fillFromList(m, list, append(path, m.key))
	}
}

// appendAt writes what v has at the path, with an entry for each item of each list on the way.
// An object that lacks a key gives null, so that the lists of two keys stay in step.
func appendAt(text []byte, v *fastjson.Value, path []string) []byte {
	switch {
	case v == nil:
		return append(text, "null"...)
	case len(path) == 0:
		return v.MarshalTo(text)
	case v.Type() != fastjson.TypeArray:
		return appendAt(text, v.Get(path[0]), path[1:])
	}
	text = append(text, '[')
	for k, item := range v.GetArray() {
		if k > 0 {
			text = append(text, ',')
		}
		text = appendAt(text, item, path)
	}
	return append(text, ']')
}
