package findings

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
)

// Value is one cell of a row's numbers and categories.
type Value struct{ Column, Text string }

// Values returns the row's first columns as the file had them, and counts the others.
func (f *Findings) Values(i, most int) (values []Value, more int) {
	columns, cells := f.Table.Schema.Features, f.cells(i)
	for _, c := range columns[:min(len(columns), most)] {
		width := widthOf(c)
		values = append(values, Value{Name(c.Name), cellText(c, cells[:width])})
		cells = cells[width:]
	}
	return values, len(columns) - len(values)
}

func (f *Findings) cells(i int) []float32 {
	_, width := f.Table.Features.Dims()
	cells := make([]float32, width)
	f.Table.Features.CopyRow(cells, i)
	return cells
}

// widthOf returns the number of features that a column became.
func widthOf(c dataset.Column) int {
	if c.Categories == nil {
		return 1
	}
	return len(c.Categories)
}

func cellText(c dataset.Column, cells []float32) string {
	if c.Categories == nil {
		return numberText(c, float64(cells[0]), -1)
	}
	var names []string
	for k, cell := range cells {
		if cell > 0 {
			names = append(names, Name(c.Categories[k]))
		}
	}
	if names == nil {
		return "–"
	}
	return strings.Join(names, ", ")
}

// numberText writes a numeric column's value with so many significant digits, or with all if that is -1.
func numberText(c dataset.Column, value float64, digits int) string {
	const secondsADay = 24 * 60 * 60
	switch {
	case math.IsNaN(value):
		return "–"
	case c.Kind == "boolean" && value > 0:
		return "yes"
	case c.Kind == "boolean":
		return "no"
	case strings.HasPrefix(c.Kind, "date"):
		return time.Unix(int64((value+c.Offset)*secondsADay), 0).UTC().Format(time.DateOnly)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 32), 64)
	if c.Offset != 0 {
		const exactDigits = 15 // The sum's last digits are the error of adding.
		rounded, _ = strconv.ParseFloat(strconv.FormatFloat(rounded+c.Offset, 'g', exactDigits, 64), 64)
	}
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// Telling is a value of a row that speaks for one of two labels.
type Telling struct {
	Value
	// Typical and RivalTypical are the column's means under each label or, for a category, the shares of rows that have it.
	Typical, RivalTypical string
	ForRival              bool
}

// Telling words the first clues of row i, one for each column. A missing cell tells nothing.
func (f *Findings) Telling(i int, clues []enhance.Clue, most int) (telling []Telling) {
	const meanDigits = 3
	cells := f.cells(i)
	for _, clue := range clues {
		c, category := f.columnOf(clue.Column)
		cell := float64(cells[clue.Column])
		if math.IsNaN(cell) || c.Categories != nil && cell == 0 {
			continue
		}
		t := Telling{Value{Name(c.Name), numberText(c, cell, -1)}, Share(clue.Typical), Share(clue.RivalTypical), clue.LogOdds < 0}
		switch {
		case c.Categories != nil:
			t.Text = Name(c.Categories[category])
		case c.Kind != "boolean":
			t.Typical, t.RivalTypical = numberText(c, clue.Typical, meanDigits), numberText(c, clue.RivalTypical, meanDigits)
		case cell == 0:
			t.Typical, t.RivalTypical = Share(1-clue.Typical), Share(1-clue.RivalTypical)
		}
		if telling = append(telling, t); len(telling) == most {
			break
		}
	}
	return telling
}

// columnOf returns the column that feature j came from, and its place among that column's categories.
func (f *Findings) columnOf(j int) (_ dataset.Column, category int) {
	for _, c := range f.Table.Schema.Features {
		if j < widthOf(c) {
			return c, j
		}
		j -= widthOf(c)
	}
	return dataset.Column{}, 0
}
