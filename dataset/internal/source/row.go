package source

import (
	"slices"

	"github.com/clip2le/clip2le/dataset/internal/cell"
)

// Cell is text, or a number if Text is nil. A missing number is NaN.
type Cell struct {
	Text   []byte
	Number float64
	// padded is the text as the file has it, if that has white space around it, and otherwise "".
	padded string
}

// TextCell returns the cell of some text, without the white space around it.
func TextCell(text []byte) Cell {
	c := Cell{Text: cell.Trim(text)}
	if len(c.Text) < len(text) {
		c.padded = string(text)
	}
	return c
}

// Row has one cell per field.
type Row struct {
	// Cells is nil if the row is packed.
	Cells []Cell
	// A packed row has its cells in Text, with one byte between them, and Ends says where each stops.
	// Few cells of a large file are ever needed as text, and to store a Cell for each would slow its loading by a third.
	Text []byte
	Ends []int32
	// Numbers is nil, or has each cell that is a plain number already read, and NaN for the others.
	Numbers []float32
	// Stored is nil, or lists in rising order the only cells that may differ from the number zero.
	Stored []int32
	// Lists has the list of each field that is a [Field.NumberList], which is nil where that is null.
	Lists [][]float64
	// Blank means that the row is one of empty cells in a file of text or a workbook. Of such a row, Bare means
	// that its line has no separator or quote either.
	Blank, Bare bool
	// Record is the row's object in a JSON file, and otherwise nil.
	Record []byte
	// Line is where the row starts in the file, from 1.
	Line int
	// File names the row's file, if the source has several.
	File string
	// Spelt is nil, or the packed row that Cells came from. Its cell First is Cells[0].
	Spelt *Row
	First int
}

// Packed reports whether the row has Text and Ends in place of Cells.
func (r *Row) Packed() bool { return r.Ends != nil }

// Width returns the number of cells.
func (r *Row) Width() int { return max(len(r.Cells), len(r.Ends)) }

// Cell returns cell j, whether or not the row is packed.
func (r *Row) Cell(j int) Cell {
	if !r.Packed() {
		return r.Cells[j]
	}
	return Cell{Text: cell.Trim(r.packedText(j))}
}

func (r *Row) packedText(j int) []byte {
	start := int32(0)
	if j > 0 {
		start = r.Ends[j-1] + 1
	}
	return r.Text[start:r.Ends[j]]
}

// Untrimmed returns the text of cell j with the white space around it, if the format has kept that.
func (r *Row) Untrimmed(j int) []byte {
	switch {
	case r.Packed():
		return r.packedText(j)
	case r.Spelt != nil && r.First+j < len(r.Spelt.Ends):
		return r.Spelt.packedText(r.First + j)
	case r.Cells[j].padded != "":
		return []byte(r.Cells[j].padded)
	}
	return r.Cells[j].Text
}

// Unpacked returns the row with its Cells. If it is packed, the result is spare, whose storage is used again.
func (r *Row) Unpacked(spare *Row) *Row {
	if !r.Packed() {
		return r
	}
	cells := slices.Grow(spare.Cells[:0], len(r.Ends))
	for j := range r.Ends {
		cells = append(cells, r.Cell(j))
	}
	*spare = Row{Cells: cells, Numbers: r.Numbers, Bare: r.Bare, Line: r.Line, Spelt: r}
	return spare
}

// Clone returns a copy that stays valid, and is not packed.
func (r *Row) Clone() *Row {
	c := &Row{Cells: make([]Cell, r.Width()), Stored: slices.Clone(r.Stored), Lists: slices.Clone(r.Lists), Record: slices.Clone(r.Record), Blank: r.Blank, Line: r.Line, File: r.File}
	spelt := r.Spelt
	if r.Packed() {
		spelt = r
	}
	if spelt != nil {
		c.Spelt, c.First = &Row{Text: slices.Clone(spelt.Text), Ends: slices.Clone(spelt.Ends)}, r.First
	}
	size := 0
	for j := range c.Cells {
		c.Cells[j] = r.Cell(j)
		size += len(c.Cells[j].Text)
	}
	texts := make([]byte, 0, size) // One allocation serves all cells.
	for j, old := range c.Cells {
		if old.Text != nil {
			start := len(texts)
			texts = append(texts, old.Text...)
			c.Cells[j].Text = slices.Clip(texts[start:])
		}
	}
	for j := range c.Lists {
		c.Lists[j] = slices.Clone(c.Lists[j])
	}
	return c
}

// NewSparseRow returns a row of zeros, to be filled with [Row.Set].
func NewSparseRow(fields int) *Row { return &Row{Cells: make([]Cell, fields), Stored: []int32{}} }

// Set stores cell j of a sparse row.
func (r *Row) Set(j int, c Cell) {
	r.Cells[j] = c
	r.Stored = append(r.Stored, int32(j))
}

// Reset puts a sparse row back to zeros.
func (r *Row) Reset() {
	for _, j := range r.Stored {
		r.Cells[j] = Cell{}
	}
	r.Stored = r.Stored[:0]
}
