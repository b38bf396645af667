package dataset

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/clip2le/clip2le/dataset/internal/cell"
	"github.com/clip2le/clip2le/dataset/internal/source"
	"github.com/clip2le/clip2le/matrix"
)

// featureReader collects the feature columns of some rows and encodes them.
type featureReader struct {
	r       *reader
	columns []column
	// fixed means that the columns' encoding comes from a schema.
	fixed    bool
	isTensor bool
	// watched lists the columns that may need an offset.
	watched []*column
	// allNumbers means that the numbers of a row can be taken in one piece.
	allNumbers bool
	grid       *grid
	// For sparse rows: the column of each field, and the columns in which a zero is not just a zero.
	columnOf []int32
	always   []int32
	stored   []int32
	values   []float32
}

// newFeatureReader reads the given fields, and learns their encoding unless a schema's columns are given.
func newFeatureReader(r *reader, fields []int, fixed Columns, tensor bool, expected func() int) *featureReader {
	f := &featureReader{r: r, fixed: fixed != nil, isTensor: tensor, columns: make([]column, len(fields)), values: make([]float32, len(fields)),
		columnOf: slices.Repeat([]int32{absent}, len(r.Fields)), stored: []int32{}, grid: newGrid(len(fields), tensor, expected)}
	for k, field := range fields {
		c := &f.columns[k]
		if c.field = field; f.fixed {
			c.follow(fixed[k])
		} else {
			c.declare(r.Fields[field], r.forced[field])
		}
		switch {
		case field == absent:
			c.content = numbers
		case c.content == numbers:
			f.columnOf[field] = int32(k)
		default:
			f.always = append(f.always, int32(k))
		}
	}
	return f
}

func (c *column) declare(field source.Field, forced bool) {
	c.Name = field.Name
	switch {
	case forced || field.Categories != nil || field.Categorical:
		c.content, c.words = words, newWordCells(field, true)
	case field.Tags:
		c.content, c.words = words, newWordCells(field, false)
	case field.Date != nil:
		c.content = dates
	case field.Numeric:
		c.content = numbers
	}
}

func (c *column) follow(fixed Column) {
	c.Column = fixed
	switch {
	case fixed.Categories != nil:
		c.content, c.words = words, &wordCells{dictionary: newDictionary(nil), declared: true}
		c.words.literal = true // The schema decides which spellings are one.
		c.words.listLead = -settledLead
		c.words.typed = slices.ContainsFunc(fixed.Categories, func(name string) bool { return cell.Missing([]byte(name)) })
	case fixed.Kind == kindBoolean:
		c.content = booleans
	case strings.HasPrefix(fixed.Kind, kindDate):
		c.content = dates
	default:
		c.content = numbers
	}
}

// add takes the current row.
func (f *featureReader) add() error {
	f.addExact()
	if f.r.row.Stored != nil {
		return f.addSparse()
	}
	row := f.r.row
	if f.allNumbers && row.Numbers != nil {
		first := f.columns[0].field
		if ready := row.Numbers[first : first+len(f.columns)]; !slices.ContainsFunc(ready, isNaN) {
			return f.grid.add(nil, ready)
		}
	}
	if f.allNumbers && !row.Packed() && f.takeStoredNumbers(row.Cells[f.columns[0].field:]) {
		return f.grid.add(nil, f.values)
	}
	for k := range f.columns {
		c := &f.columns[k]
		if c.content == numbers {
			// Nearly every cell is an ordinary number.
			var v float32
			if row.Numbers != nil {
				v = row.Numbers[c.field]
			} else {
				v = ordinary(row.Cell(c.field), f.r.Mark)
			}
			if !isNaN(v) {
				f.values[k] = v
				continue
			}
		}
		var err error
		if f.values[k], err = c.read(f.r, f.grid.rows); err != nil {
			return err
		}
	}
	f.allNumbers = f.allNumbers || areAdjacentNumbers(f.columns)
	return f.grid.add(nil, f.values)
}

// takeStoredNumbers sets the row's values from the first cells, and reports whether all of those are
// stored as numbers that fit a float32, as an array's are.
func (f *featureReader) takeStoredNumbers(cells []source.Cell) bool {
	values := f.values
	for k := range values {
		c := &cells[k]
		if c.Text != nil || !(math.Abs(c.Number) <= math.MaxFloat32) {
			return false
		}
		values[k] = float32(c.Number)
	}
	return true
}

// areAdjacentNumbers reports whether all columns hold numbers, and lie side by side in the file.
func areAdjacentNumbers(columns []column) bool {
	for k := range columns {
		if columns[k].content != numbers || columns[k].field != columns[0].field+k {
			return false
		}
	}
	return len(columns) > 0 && columns[0].field != absent
}

// ordinary returns a cell's number if it is plain and fits a float32, and otherwise NaN.
func ordinary(c source.Cell, mark cell.Mark) float32 {
	v, ok := c.Number, c.Text == nil
	if !ok {
		v, ok = cell.Plain(c.Text, mark)
	}
	if !ok || math.Abs(v) > math.MaxFloat32 {
		return nan
	}
	return float32(v)
}

func (f *featureReader) addSparse() (err error) {
	r, i := f.r, f.grid.rows
	f.stored = append(f.stored[:0], f.always...)
	for _, field := range r.row.Stored {
		if k := f.columnOf[field]; k != absent {
			f.stored = append(f.stored, k)
		}
	}
	slices.Sort(f.stored)
	for at, k := range f.stored {
		if f.values[at], err = f.columns[k].read(r, i); err != nil {
			return err
		}
	}
	return f.grid.add(f.stored, f.values[:len(f.stored)])
}

// finish encodes the rows.
func (f *featureReader) finish(d *draft) (err error) {
	offsets, width, plain := make([]int32, len(f.columns)), 0, true
	fates := map[fate][]string{}
	for k := range f.columns {
		c := &f.columns[k]
		keep, err := f.settle(c)
		if err != nil {
			return err
		}
		c.settleOffset(f.fixed)
		plain = plain && keep && c.words == nil && c.exact == nil
		if fate := c.fate(keep, f.grid.rows); fate != asNumbers && !f.fixed {
			fates[fate] = append(fates[fate], c.Name)
		}
		if !keep {
			offsets[k] = absent
			continue
		}
		offsets[k], width = int32(width), width+c.width()
		d.Schema.Features = append(d.Schema.Features, c.Column)
		if c.Categories == nil {
			f.r.missing.add(c.Name, c.missing)
		} else {
			f.r.noCategory.add(c.Name, c.missing)
		}
	}
	for _, fate := range slices.Sorted(maps.Keys(fates)) {
		d.notes.add(fate.note(fates[fate]))
	}
	switch {
	case width == 0:
		d.Features = matrix.NewDense(f.grid.rows, 0)
	case plain:
		d.Features = f.grid.matrix()
	default:
		d.Features, err = f.encode(offsets, width)
	}
	return err
}

// settle fixes a column's encoding, and reports whether the column is kept.
func (f *featureReader) settle(c *column) (keep bool, err error) {
	switch {
	case c.dates != nil:
		return true, c.settleDates(f.r)
	case f.fixed && c.Kind == kindTags && c.words != nil:
		return c.settleTags()
	case f.fixed && c.words != nil:
		c.words.position = c.words.positions(c.Categories)
		return true, nil
	case f.fixed:
		return true, nil
	case c.content == words && c.words.areSpeltNumbers():
		c.content, c.missing, c.words = numbers, f.grid.rows-c.words.numberCount, nil
	case c.content == words:
		return c.settleWords(f.r)
	}
	return c.content != undecided && (c.missing < f.grid.rows || f.grid.alwaysDense && f.r.Shape != nil), nil
}

// encode moves each column to its offset, and puts in the words and dates.
func (f *featureReader) encode(offsets []int32, width int) (matrix.Matrix, error) {
	if err := source.Within("encoded columns", width, source.MaxColumns); err != nil {
		return nil, err
	}
	old := f.grid
	out := newGrid(width, false, func() int { return old.rows })
	if old.sparse == nil && width <= old.cols {
		out.lend(old.dense)
	}
	var special, all []int32
	for k := range f.columns {
		if all = append(all, int32(k)); f.columns[k].content > booleans || f.columns[k].exact != nil {
			special = append(special, int32(k))
		}
	}
	row := encodedRow{cols: []int32{}}
	for i := range old.rows {
		present, values := all, f.values
		if old.sparse == nil {
			values = old.dense[i*old.cols:]
		} else {
			cols, stored := old.sparse.Row(i)
			for at, k := range cols {
				values[k] = stored[at]
			}
			f.stored = append(append(f.stored[:0], cols...), special...)
			slices.Sort(f.stored)
			present = slices.Compact(f.stored)
		}
		row.cols, row.values = row.cols[:0], row.values[:0]
		for _, k := range present {
			if offsets[k] != absent {
				f.encodeCell(&row, &f.columns[k], i, offsets[k], values[k])
			}
		}
		if err := out.add(row.cols, row.values); err != nil {
			return nil, err
		}
	}
	return out.matrix(), nil
}

type encodedRow struct {
	cols   []int32
	values []float32
}

func (e *encodedRow) put(col int32, v float32) {
	e.cols, e.values = append(e.cols, col), append(e.values, v)
}

func (f *featureReader) encodeCell(row *encodedRow, c *column, i int, offset int32, number float32) {
	switch w := c.words; {
	case c.exact != nil:
		row.put(offset, float32(c.exact[i]-c.Offset))
	case w == nil:
		row.put(offset, number)
	case w.codes[i] == noCode:
		if c.Categories == nil {
			row.put(offset, nan)
		}
	case c.Kind == kindTags:
		for _, position := range w.tags[w.codes[i]] {
			if position == noCode {
				f.r.unseen.add(c.Name, 1)
			} else {
				row.put(offset+position, 1)
			}
		}
	case c.Kind == kindBoolean:
		row.put(offset, float32(w.position[w.codes[i]]))
	case w.position[w.codes[i]] == noCode:
		f.r.unseen.add(c.Name, 1)
	default:
		row.put(offset+w.position[w.codes[i]], 1)
	}
}
