package csv

import (
	"io"
	"strconv"
	"strings"

	"github.com/clip2le/clip2le/dataset/internal/cell"
)

// Writer writes rows cell by cell.
type Writer struct {
	w         io.Writer
	separator byte
	row       []byte
}

// NewWriter returns a writer that makes one call of w.Write per row.
func NewWriter(w io.Writer, separator byte) *Writer { return &Writer{w: w, separator: separator} }

// Text adds cells that a spreadsheet will not run as formulas.
func (w *Writer) Text(cells ...string) {
	for _, text := range cells {
		w.Verbatim(cell.Guard(text))
	}
}

// Verbatim adds a cell that the caller knows to be safe in a spreadsheet.
func (w *Writer) Verbatim(text string) {
	// Semicolons and tabs are quoted too, since a spreadsheet may split at them.
	if strings.ContainsAny(text, ",;\t|\"\r\n") || text != strings.TrimSpace(text) {
		text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	w.row = append(append(w.row, text...), w.separator)
}

// Number adds a cell that spells a number, and so needs no quotes.
func (w *Writer) Number(text []byte) { w.row = append(append(w.row, text...), w.separator) }

// Numbers adds cells with the fewest digits that read back exactly.
func (w *Writer) Numbers(values []float32) {
	for _, v := range values {
		w.row = append(strconv.AppendFloat(w.row, float64(v), 'g', -1, 32), w.separator)
	}
}

// EndRow writes the row.
func (w *Writer) EndRow() error {
	_, err := w.w.Write(append(w.row[:max(len(w.row)-1, 0)], '\n'))
	w.row = w.row[:0]
	return err
}
