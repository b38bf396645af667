package dataset

import (
	"math"
	"slices"

	"github.com/clip2le/clip2le/dataset/internal/cell"
	"github.com/clip2le/clip2le/dataset/internal/offset"
	"github.com/clip2le/clip2le/dataset/internal/source"
)

// This file keeps a column's numbers in float64 for as long as it may need a [Column.Offset].

// watchColumns picks the columns whose exact values are kept from the first row on.
func (f *featureReader) watchColumns() {
	for k := range f.columns {
		c := &f.columns[k]
		mayHoldNumbers := c.field != absent && (c.content == numbers || c.content == undecided)
		switch {
		case !mayHoldNumbers, f.isTensor:
		case f.fixed && c.Offset == 0:
		case !f.fixed && f.r.row.Stored != nil && f.r.exact(c.field) == 0: // A sparse file has a great many such columns.
		default:
			f.watched = append(f.watched, c)
		}
	}
}

// addExact takes the current row's numbers in the watched columns.
func (f *featureReader) addExact() {
	rows := f.grid.rows + 1
	if rows == 1 {
		f.watchColumns()
	}
	for _, c := range f.watched {
		c.exact = append(c.exact, f.r.exact(c.field))
	}
	if isPowerOfTwo := rows&(rows-1) == 0; f.fixed || rows < offset.FirstRows || !isPowerOfTwo {
		return
	}
	f.watched = slices.DeleteFunc(f.watched, func(c *column) bool {
		if c.dates != nil || c.words != nil && c.words.wordCount > 0 || !offset.MayNeed(c.exact) {
			c.exact = nil
		}
		return c.exact == nil
	})
}

// exact returns a cell of the current row as a number, or NaN if it is none.
func (r *reader) exact(field int) float64 { return exactNumber(r.row.Cell(field), r.Mark) }

func exactNumber(c source.Cell, mark cell.Mark) float64 {
	if c.Text == nil {
		return c.Number
	}
	v, err := cell.Number(c.Text, mark)
	if err != nil {
		return math.NaN()
	}
	return v
}

// settleOffset is for a settled column. It leaves exact values only where they must replace the grid's.
func (c *column) settleOffset(fixed bool) {
	switch {
	case c.dates != nil:
		c.exact = c.dates.dayFirst
	case c.content != numbers:
		c.exact = nil
	}
	if !fixed && c.exact != nil {
		c.Offset = offset.Of(c.exact)
	}
	if c.Offset == 0 && c.dates == nil {
		c.exact = nil
	}
}
