package jsonl

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"strconv"
)

// Writer writes records member by member.
type Writer struct {
	w       io.Writer
	asArray bool
	rows    int
	row     []byte
	// keys holds each name as it is written, since every row repeats it.
	keys map[string][]byte
}

// NewWriter returns a writer of JSON Lines, or of one array with a line for each record. It makes one call of w.Write per row.
func NewWriter(w io.Writer, asArray bool) *Writer {
	return &Writer{w: w, asArray: asArray, keys: map[string][]byte{}}
}

// Begin starts a row with the members of a record that was read, or with none if that is nil.
func (w *Writer) Begin(record []byte) {
	w.row = w.row[:0]
	switch {
	case w.asArray && w.rows == 0:
		w.row = append(w.row, "[\n"...)
	case w.asArray:
		w.row = append(w.row, ",\n"...)
	}
	if record == nil {
		record = []byte("{}")
	}
	// JSON has line breaks only between its tokens.
	for line := range bytes.Lines(record[:len(record)-1]) {
		w.row = append(w.row, bytes.TrimSpace(line)...)
	}
}

// Raw adds a member whose value is already JSON.
func (w *Writer) Raw(name string, value []byte) {
	if w.keys[name] == nil {
		w.keys[name] = append(Quote(name), ':')
	}
	if w.row[len(w.row)-1] != '{' {
		w.row = append(w.row, ',')
	}
	w.row = append(append(w.row, w.keys[name]...), value...)
}

// Text adds a string.
func (w *Writer) Text(name, text string) { w.Raw(name, Quote(text)) }

// Number adds a number with the fewest digits that read back exactly. One that is not finite is null.
func (w *Writer) Number(name string, v float32) {
	if math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) {
		w.Raw(name, []byte("null"))
		return
	}
	w.Raw(name, nil)
	w.row = strconv.AppendFloat(w.row, float64(v), 'g', -1, 32)
}

// EndRow writes the row.
func (w *Writer) EndRow() error {
	w.rows++
	w.row = append(w.row, '}')
	if !w.asArray {
		w.row = append(w.row, '\n')
	}
	_, err := w.w.Write(w.row)
	return err
}

// Close ends an array.
func (w *Writer) Close() (err error) {
	switch {
	case w.asArray && w.rows == 0:
		_, err = io.WriteString(w.w, "[]\n")
	case w.asArray:
		_, err = io.WriteString(w.w, "\n]\n")
	}
	return err
}

// Quote returns text as a JSON string.
func Quote(text string) []byte {
	quoted, _ := json.Marshal(text) // No string fails.
	return quoted
}
