// Package layout finds the table in a sheet of cells: below titles, beside empty
// columns and between blank rows. CSV files and workbooks share it.
package layout

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/clip2le/clip2le/dataset/internal/cell"
	"github.com/clip2le/clip2le/dataset/internal/source"
)

const (
	sampleRows  = 1000
	sampleCells = 1 << 18
)

// Sheet is a run of rows whose cells are all text.
type Sheet struct {
	Next func() (*source.Row, error)
	// Ragged means that the format leaves out empty cells at the end of a row.
	Ragged bool
}

// table is a sheet whose header has been found.
type table struct {
	Sheet
	src *source.Source
	// ahead holds the rows that were read to find the header.
	ahead []*source.Row
	// header is nil if the table has none.
	header []source.Cell
	// The table's columns are cells lo to hi-1 of a row.
	lo, hi int
	// optional counts the last columns that a row may leave out.
	optional int
	gaps
	lastLine int
	skipped  int
	// sawTotal means that a row in the middle starts with Total, which is then an ordinary value.
	sawTotal bool
	// Storage for the sheet's row, and for the table's part of it.
	unpacked, row source.Row
}

// Find sets the fields, the decimal mark and the rows of src.
func Find(src *source.Source, sheet Sheet) error {
	t := &table{Sheet: sheet, src: src, gaps: gaps{above: map[int]gap{}}}
	for cells := 0; len(t.ahead) < sampleRows && (cells < sampleCells || len(t.ahead) < 4); {
		row, err := t.filledRow()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		t.ahead, cells = append(t.ahead, row.Clone()), cells+len(row.Cells)
	}
	if len(t.ahead) == 0 {
		return source.ErrEmpty
	}
	if titles := t.titles(); titles > 0 {
		src.Notef("skipped the text above the table, which starts at %s %d", src.LineName, t.ahead[titles].Line)
		t.ahead = t.ahead[titles:]
		delete(t.above, t.ahead[0].Line)
	}
	t.nameColumns()
	t.surveyGaps()
	src.Mark, src.Next = t.mark(), t.next
	return nil
}

func isFilled(c source.Cell) bool { return len(c.Text) > 0 }

func isValue(c source.Cell) bool {
	if _, err := cell.Number(c.Text, cell.Point); err == nil {
		return true
	}
	_, date := cell.ParseDate(c.Text)
	return date || isNumberList(c.Text)
}

func isNumberList(text []byte) bool {
	items, _ := cell.List(nil, text)
	return len(items) > 1 && !slices.ContainsFunc(items, func(item cell.Item) bool {
		_, number := item.Number()
		return !number
	})
}

func isWord(c source.Cell) bool {
	return !cell.Missing(c.Text) && !cell.Placeholder(c.Text) && !isValue(c)
}

func filled(row *source.Row) (n int) {
	for _, c := range row.Cells {
		if isFilled(c) {
			n++
		}
	}
	return n
}

func (t *table) filledRow() (*source.Row, error) {
	for {
		row, err := t.Next()
		if err != nil {
			return nil, err
		}
		if !t.isPlainlyData(row) {
			row = row.Unpacked(&t.unpacked)
		}
		if row.Packed() || slices.ContainsFunc(row.Cells, isFilled) {
			t.close(row.Line)
			return row, nil
		}
		t.open.add(row)
		t.skipped++
	}
}

// isPlainlyData reports whether a packed row may stay so: it fits the table, and its first cell
// shows that it is neither blank, nor the header, nor totals.
func (t *table) isPlainlyData(row *source.Row) bool {
	if !row.Packed() || t.lo > 0 || row.Width() != t.hi {
		return false
	}
	first := row.Cell(0)
	return isFilled(first) && !isTotal(first) && (t.header == nil || !sameHeading(first, t.header[0]))
}

// used returns the number of cells up to the last filled one.
func used(cells []source.Cell) int {
	n := len(cells)
	for n > 0 && !isFilled(cells[n-1]) {
		n--
	}
	return n
}

// mark returns the decimal mark that the first rows prove, if they prove only one.
func (t *table) mark() cell.Mark {
	var proved [3]bool
	for _, row := range t.ahead {
		for _, c := range row.Cells {
			if !proved[cell.Point] && bytes.IndexByte(c.Text, '.') >= 0 || !proved[cell.Comma] && bytes.IndexByte(c.Text, ',') >= 0 {
				proved[cell.MarkOf(c.Text)] = true
			}
		}
	}
	switch {
	case proved[cell.Point] == proved[cell.Comma]:
		return cell.Unknown
	case proved[cell.Point]:
		return cell.Point
	}
	return cell.Comma
}

// dataRow returns the next row that is neither blank nor the header again.
func (t *table) dataRow() (row *source.Row, err error) {
	for ; ; t.skipped++ {
		if len(t.ahead) > 0 {
			row = t.ahead[0]
			t.ahead[0] = nil // Or the collector would scan these rows until the end.
			t.ahead = t.ahead[1:]
		} else if row, err = t.filledRow(); err != nil {
			return nil, err
		}
		if len(t.header) < 2 || !t.repeatsHeader(row) {
			return row, nil
		}
	}
}

// next returns the table's next row, which may be one of a gap.
func (t *table) next() (*source.Row, error) {
	if t.waiting > 0 {
		return t.blankRow(), nil
	}
	if row := t.held; row != nil {
		t.held = nil
		return row, nil
	}
	row, err := t.nextFilled()
	switch {
	case err == nil:
		t.lastLine = row.Line
		if len(t.above) > 0 {
			t.waiting = t.rowsAbove(row.Line)
		}
	case errors.Is(err, io.EOF):
		t.waiting = t.rowsAtEnd()
	}
	if t.waiting > 0 {
		t.held = row
		return t.blankRow(), nil
	}
	if errors.Is(err, io.EOF) && t.skipped > 0 {
		t.src.Notef("skipped rows that are blank or repeat the header: %d", t.skipped)
		t.skipped = 0
	}
	return row, err
}

// nextFilled returns the table's part of the next row that has a filled cell.
func (t *table) nextFilled() (*source.Row, error) {
	row, err := t.dataRow()
	if err == nil && row.Packed() {
		return row, nil
	}
	if err == nil && !t.sawTotal && looksLikeTotals(row.Cells) {
		row, err = t.unlessLast(row)
	}
	if err != nil {
		return nil, err
	}
	cells := row.Cells
	for len(cells) < t.hi && (t.Ragged || len(cells) >= t.hi-t.optional) {
		cells = append(cells, source.Cell{Text: []byte{}})
	}
	if len(cells) < t.hi || used(cells) > t.hi || used(cells[:t.lo]) > 0 {
		return nil, t.misfit(row)
	}
	t.row = source.Row{Cells: cells[t.lo:t.hi], Line: row.Line, Spelt: row.Spelt, First: t.lo}
	if len(row.Numbers) >= t.hi {
		t.row.Numbers = row.Numbers[t.lo:t.hi]
	}
	return &t.row, nil
}

// unlessLast returns a row that looks like totals, or io.EOF if the table ends with it.
func (t *table) unlessLast(row *source.Row) (*source.Row, error) {
	row = row.Clone()
	below, err := t.dataRow()
	if errors.Is(err, io.EOF) {
		t.src.Notef("skipped %s %d, which holds totals", t.src.LineName, row.Line)
	}
	if err != nil {
		return nil, err
	}
	t.sawTotal, t.ahead = true, slices.Insert(t.ahead, 0, below.Clone())
	return row, nil
}

func (t *table) misfit(row *source.Row) error {
	where := fmt.Sprintf("%s %d", t.src.LineName, row.Line)
	switch {
	case len(row.Cells) < t.hi:
		return fmt.Errorf("%s has %d of the table's %d cells and starts with %.40q; it is cut off, or a note that is not part of the table", where, len(row.Cells), t.hi, row.Cells[0].Text)
	case t.Ragged || used(row.Cells) <= t.hi:
		return fmt.Errorf("%s has a cell in a column without a header", where)
	}
	return fmt.Errorf("%s has %d cells, but the table has %d columns; a name may be missing from the header, or quotes around a cell that holds the separator", where, used(row.Cells), t.hi)
}
