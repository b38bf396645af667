package layout

import (
	"slices"

	"github.com/clip2le/clip2le/dataset/internal/source"
)

// This file tells a row whose cells are all missing from a line that only makes space.
// To drop the first would move every later result up by one.

// gap is a run of lines without a filled cell.
type gap struct {
	// written counts those that spell out their empty cells, as ",," and "" do, and bare those that have nothing.
	written, bare int
}

func (g *gap) add(row *source.Row) {
	if row.Bare {
		g.bare++
	} else {
		g.written++
	}
}

// gaps holds the gaps that have been read, until the rows below them are passed on.
type gaps struct {
	// open is the gap since the last filled row, and above has the gap above each filled row's line.
	open  gap
	above map[int]gap
	// What the first rows show: that a gap follows each of them, and that every column has missing cells.
	doubleSpaced, everyColumnHasGaps bool
	// waiting is how many rows of missing cells come before the row held, and passed how many have come so far.
	waiting, passed int
	held            *source.Row
}

// close ends the open gap at a filled row.
func (g *gaps) close(line int) {
	if g.open != (gap{}) {
		g.above[line], g.open = g.open, gap{}
	}
}

// surveyGaps is for a table whose columns are known.
func (t *table) surveyGaps() {
	t.doubleSpaced = len(t.ahead) > 2 && !slices.ContainsFunc(t.ahead[1:], func(row *source.Row) bool { return t.above[row.Line] == gap{} })
	t.everyColumnHasGaps = true
	for j := t.lo; j < t.hi && t.everyColumnHasGaps; j++ {
		t.everyColumnHasGaps = slices.ContainsFunc(t.ahead, func(row *source.Row) bool { return j >= len(row.Cells) || !isFilled(row.Cells[j]) })
	}
}

// rowsAbove returns how many of the lines in the gap above a row are rows of the table. A bare line is one only
// where a row of missing cells would be written so: in a single column, or in a workbook.
func (t *table) rowsAbove(line int) int {
	g := t.above[line]
	delete(t.above, line)
	switch {
	case t.doubleSpaced && (g.bare > 0 || !t.isOneColumn()):
		return 0
	case t.isOneColumn(), t.Ragged && t.everyColumnHasGaps:
		return g.written + g.bare
	}
	return g.written
}

// rowsAtEnd is [table.rowsAbove] for the file's end, where a spreadsheet writes the rows that were once used.
// Those are many, and follow a table that need have no other gaps.
func (t *table) rowsAtEnd() int {
	written := t.open.written
	t.open = gap{}
	if t.isOneColumn() || !t.doubleSpaced && (t.everyColumnHasGaps || t.passed > 0) && written <= t.passed+1 {
		return written
	}
	return 0
}

func (t *table) isOneColumn() bool { return t.hi-t.lo == 1 }

// blankRow returns the next of the waiting rows.
func (t *table) blankRow() *source.Row {
	t.waiting--
	t.passed++
	t.skipped--
	line := t.lastLine + 1
	if t.held != nil {
		line = t.held.Line - 1 - t.waiting
	}
	return &source.Row{Cells: slices.Repeat([]source.Cell{{Text: []byte{}}}, t.hi-t.lo), Blank: true, Line: line}
}
