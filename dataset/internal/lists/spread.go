// Package lists turns a column whose cells are lists of numbers into a column for each place.
//
// It serves every format: a list may be typed, as in Parquet, or printed into a cell of text.
package lists

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/clip2le/clip2le/dataset/internal/cell"
	"github.com/clip2le/clip2le/dataset/internal/source"
	"github.com/clip2le/clip2le/notice"
)

// Use says what is known of a column before its cells are seen.
type Use struct {
	// Whole keeps the column in one piece.
	Whole bool
	// Labels means that its lists may name labels by their numbers, as [0, 3] does.
	Labels bool
	// Width, if not 0, is how many numbers a saved model takes from it.
	Width int
}

// The first rows decide. There are more of them while a typed list has been null throughout.
const (
	sampleRows  = 1000
	sampleCells = 1 << 18
	mostCells   = 1 << 21
)

// column is a field that may hold lists of numbers.
type column struct {
	Use
	field int
	name  string
	typed bool
	// What the first rows showed: the length of their lists, and what was in them.
	length                                    int
	other, uneven, fraction, repeat, aboveOne bool
}

type spreader struct {
	next    func() (*source.Row, error)
	ahead   []*source.Row
	failure error
	columns []*column
	// Storage for the source's row, and for what it becomes.
	unpacked, row source.Row
	number        int
	items         []cell.Item
	values        []float64
}

// Spread replaces each field of lists that have one length by the fields name_0, name_1 and so on.
// Any other typed list of numbers becomes a field of tags. It calls use only for fields that may hold lists.
func Spread(src *source.Source, use func(field int) Use) error {
	s := &spreader{next: src.Next}
	for j, f := range src.Fields {
		if f.NumberList || !f.Numeric && !f.Tags && !f.Categorical && f.Categories == nil {
			s.columns = append(s.columns, &column{field: j, name: f.Name, typed: f.NumberList})
		}
	}
	s.sample()
	for _, c := range s.columns {
		c.Use = use(c.field)
		c.Width = c.width()
	}
	s.columns = slices.DeleteFunc(s.columns, func(c *column) bool { return c.Width == 0 && !c.typed })
	if len(s.columns) == 0 {
		src.Next = s.pull
		return nil
	}
	var fields []source.Field
	from := 0
	for _, c := range s.columns {
		if err := source.Within("columns", len(fields)+c.Width+len(src.Fields)-from, source.MaxColumns); err != nil {
			return err
		}
		fields = append(fields, src.Fields[from:c.field]...)
		fields = append(fields, c.fields(src.Fields[c.field])...)
		from = c.field + 1
	}
	src.Fields, src.Next = append(fields, src.Fields[from:]...), s.spreadRow
	return nil
}

// sample reads ahead, and keeps the columns in which it sees nothing but lists of numbers.
func (s *spreader) sample() {
	for cells := 0; len(s.columns) > 0; {
		waiting := slices.ContainsFunc(s.columns, func(c *column) bool { return c.typed && c.length == 0 })
		if cells > mostCells || !waiting && (len(s.ahead) >= sampleRows || cells > sampleCells) {
			return
		}
		row, err := s.next()
		if err != nil {
			s.failure = err
			return
		}
		s.ahead = append(s.ahead, row.Clone())
		cells += row.Width()
		for _, c := range s.columns {
			values, err := s.numbers(row, c)
			c.other = c.other || err != nil || row.Stored != nil
			c.see(values)
			cells += len(values)
		}
		s.columns = slices.DeleteFunc(s.columns, func(c *column) bool { return c.other })
	}
}

func (c *column) see(values []float64) {
	if len(values) == 0 {
		return
	}
	c.uneven = c.uneven || c.length > 0 && len(values) != c.length
	c.length = len(values)
	c.fraction = c.fraction || slices.ContainsFunc(values, func(v float64) bool { return v < 0 || v != math.Trunc(v) })
	c.aboveOne = c.aboveOne || slices.Max(values) > 1
	c.repeat = c.repeat || c.fraction || len(slices.Compact(slices.Sorted(slices.Values(values)))) < len(values)
}

// width returns how many fields the column becomes, or 0 if its numbers are tags.
func (c *column) width() int {
	switch {
	case c.Whole:
		return 0
	case c.Width > 0:
		return c.Width
	case c.uneven, c.length == 1 && !c.fraction:
		return 0
	case c.Labels && c.aboveOne && !c.repeat: // No row names a label twice, whereas a row of cells has many zeros.
		return 0
	}
	return c.length
}

func (c *column) fields(whole source.Field) []source.Field {
	if c.Width == 0 {
		whole.NumberList, whole.Tags = false, true
		return []source.Field{whole}
	}
	fields := make([]source.Field, c.Width)
	for k := range fields {
		fields[k] = source.Field{Name: Name(c.name, k), Group: c.name, InList: true, Role: whole.Role, Numeric: true}
	}
	return fields
}

// Name returns the name of the field for place k of a list.
func Name(list string, k int) string { return list + "_" + strconv.Itoa(k) }

// numbers returns a column's list in a row. It is empty if the cell is missing, and valid until the next call.
func (s *spreader) numbers(row *source.Row, c *column) ([]float64, error) {
	if c.typed {
		return row.Lists[c.field], nil
	}
	text := row.Cell(c.field).Text
	if cell.Missing(text) || cell.Placeholder(text) {
		return nil, nil
	}
	var isList bool
	if s.items, isList = cell.List(s.items[:0], text); !isList {
		return nil, errNoList
	}
	s.values = s.values[:0]
	for _, item := range s.items {
		v, ok := item.Number()
		if !ok {
			return nil, errNoList
		}
		s.values = append(s.values, v)
	}
	return s.values, nil
}

var errNoList = errors.New("is not a list of numbers, unlike the column's first cells")

// pull returns the next row of the source, as it is.
func (s *spreader) pull() (*source.Row, error) {
	if len(s.ahead) > 0 {
		row := s.ahead[0]
		s.ahead[0], s.ahead = nil, s.ahead[1:]
		return row, nil
	}
	if s.failure != nil {
		return nil, s.failure
	}
	return s.next()
}

func (s *spreader) spreadRow() (*source.Row, error) {
	row, err := s.pull()
	if err != nil {
		return nil, err
	}
	s.number++
	row = row.Unpacked(&s.unpacked)
	cells, from := s.row.Cells[:0], 0
	for _, c := range s.columns {
		cells = append(cells, row.Cells[from:c.field]...)
		from = c.field + 1
		values, err := s.numbers(row, c)
		switch {
		case err != nil:
			return nil, fmt.Errorf("row %d, column %.60q: %.60q %w", s.number, c.name, row.Cells[c.field].Text, err)
		case c.Width == 0:
			cells = append(cells, AsTags(values))
		case len(values) == 0:
			cells = append(cells, slices.Repeat([]source.Cell{{Number: math.NaN()}}, c.Width)...)
		case len(values) != c.Width:
			return nil, notice.Errorf(notice.BadData, "row %d, column %.60q: a list of %d numbers, where %d are expected", s.number, c.name, len(values), c.Width).
				Trying("categorical", c.name)
		default:
			for _, v := range values {
				cells = append(cells, source.Cell{Number: v})
			}
		}
	}
	s.row.Cells = append(cells, row.Cells[from:]...)
	s.row.Blank = row.Blank
	s.row.Record, s.row.Line, s.row.File = row.Record, row.Line, row.File
	return &s.row, nil
}

// AsTags writes a typed list as a field of tags holds it. One with gaps keeps them, since another list may run beside it.
func AsTags(values []float64) source.Cell {
	switch {
	case values == nil:
		return source.Cell{Text: []byte("?")}
	case slices.ContainsFunc(values, math.IsNaN):
		return source.Cell{Text: fmt.Append(nil, values)}
	}
	text := []byte{}
	for _, v := range values {
		text = append(strconv.AppendFloat(text, v, 'f', -1, 64), ';')
	}
	return source.Cell{Text: bytes.TrimSuffix(text, []byte(";"))}
}
