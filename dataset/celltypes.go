package dataset

import (
	"bytes"
	"math"
	"strconv"

	"github.com/clip2le/clip2le/dataset/internal/cell"
	"github.com/clip2le/clip2le/dataset/internal/source"
)

// typeEvidence finds the type that holds all cells of a column without changing any, where the file declares none.
type typeEvidence struct {
	integer, float, double, boolean, text, missing bool
}

// exactInteger bounds the whole numbers that a float64 holds exactly.
const exactInteger = 1 << 53

func (e *typeEvidence) seeCell(r *reader, field int) {
	if e.text {
		return
	}
	switch c := r.row.Cell(field); {
	case c.Text != nil:
		e.see(withPoint(c.Text, r.Mark))
	case math.IsNaN(c.Number):
	case c.Number == math.Trunc(c.Number) && math.Abs(c.Number) <= 1<<24: // A float32 holds these too.
		e.integer = true
	case float64(float32(c.Number)) == c.Number:
		e.float = true
	default:
		e.double = true
	}
}

func (e *typeEvidence) see(text []byte) {
	_, intErr := strconv.ParseInt(string(text), 10, 64)
	switch v, number := asNumber(string(text)); {
	case cell.Missing(text):
		e.missing = true
	case bytes.EqualFold(text, []byte("true")), bytes.EqualFold(text, []byte("false")):
		e.boolean = true
	case !number, isCode(text):
		e.text = true
	case intErr == nil:
		e.integer = true
	case math.Abs(v) >= exactInteger && !bytes.ContainsAny(text, ".eE"):
		e.text = true
	default:
		e.double = true
	}
}

// isCode reports whether digits would lose something as a number, as a postcode's zero or a telephone's plus.
func isCode(text []byte) bool {
	leadingZero := len(text) > 1 && text[0] == '0' && text[1] != '.' && text[1] != 'e' && text[1] != 'E'
	return leadingZero || bytes.HasPrefix(text, []byte("+")) || bytes.ContainsAny(text, "_xX")
}

func (e *typeEvidence) conclusion() string {
	numbers := e.integer || e.float || e.double
	switch {
	case e.text, numbers == e.boolean:
		return source.TextType
	case e.boolean:
		return source.BoolType
	case e.double:
		return source.DoubleType
	case e.float:
		return source.FloatType
	}
	return source.IntegerType
}

// withPoint spells the number of a file that has decimal commas as all outputs do: 1.234,5 is 1234.5. Other text stays.
func withPoint(text []byte, mark cell.Mark) []byte {
	if mark != cell.Comma || len(bytes.Trim(text, "0123456789-+.,eE")) > 0 {
		return text
	}
	if _, err := cell.Number(text, mark); err != nil || cell.MarkOf(text) == cell.Point {
		return text
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("."), nil), []byte(","), []byte("."))
}

// isNull reports whether a cell stands for no value in a column of the given type.
func isNull(text []byte, columnType string) bool {
	return text == nil || columnType != source.TextType && cell.Missing(text)
}
