package dataset

import (
	"bytes"
	"io"
	"math"
	"strconv"

	"github.com/clip2le/clip2le/dataset/internal/csv"
	"github.com/clip2le/clip2le/dataset/internal/jsonl"
	"github.com/clip2le/clip2le/internal/atomicfile"
	"github.com/clip2le/clip2le/internal/parallel"
)

// Records is a list for people to work through, such as the suspects.
type Records struct {
	Count   int
	Columns []RecordColumn
}

// RecordColumn gives each record a value. Its function is called from several goroutines.
type RecordColumn struct {
	Name string
	// appendTo appends the value of record k, as JSON or as plain text.
	appendTo func(text []byte, k int, asJSON bool) []byte
	// isText says that a spreadsheet must not take the value for a formula.
	isText bool
}

// IntColumn returns a column of whole numbers.
func IntColumn(name string, value func(k int) int) RecordColumn {
	return RecordColumn{Name: name, appendTo: func(text []byte, k int, _ bool) []byte { return strconv.AppendInt(text, int64(value(k)), 10) }}
}

// FloatColumn returns a column of numbers. NaN is an empty cell, or null.
func FloatColumn(name string, value func(k int) float64) RecordColumn {
	return RecordColumn{Name: name, appendTo: func(text []byte, k int, asJSON bool) []byte {
		const digits = 7 // as many as a float32 has
		switch v := value(k); {
		case asJSON:
			return appendJSONNumber(text, v)
		case !math.IsNaN(v):
			return strconv.AppendFloat(text, v, 'g', digits, 64)
		}
		return text
	}}
}

// TextColumn returns a column of text.
func TextColumn(name string, value func(k int) string) RecordColumn {
	return RecordColumn{Name: name, isText: true, appendTo: func(text []byte, k int, asJSON bool) []byte {
		if asJSON {
			return append(text, jsonl.Quote(value(k))...)
		}
		return append(text, value(k)...)
	}}
}

// LabelsColumn returns a column of lists of labels, which value gives by their places in names. Plain text joins them by semicolons.
func LabelsColumn(name string, names []string, value func(k int) []int) RecordColumn {
	quoted := make([]string, len(names))
	for j, label := range names {
		quoted[j] = jsonText(label)
	}
	return RecordColumn{Name: name, isText: true, appendTo: func(text []byte, k int, asJSON bool) []byte {
		if asJSON {
			return append(appendJoined(append(text, '['), quoted, value(k), ','), ']')
		}
		return appendJoined(text, names, value(k), ';')
	}}
}

func appendJoined(text []byte, names []string, labels []int, separator byte) []byte {
	for at, j := range labels {
		if at > 0 {
			text = append(text, separator)
		}
		text = append(text, names[j]...)
	}
	return text
}

// Header returns the columns' names.
func (r Records) Header() (names []string) {
	for _, c := range r.Columns {
		names = append(names, c.Name)
	}
	return names
}

// CheckRecordsOutput is [CheckOutput] for [Records.Save].
func CheckRecordsOutput(path string, inputs ...string) error {
	if hasExtension(path, ".jsonl") {
		return atomicfile.Check(path, inputs...)
	}
	return CheckTextOutput(path, inputs...)
}

// Save writes CSV or TSV that is safe in a spreadsheet, or JSON Lines, where lists stay lists and names stay exact.
func (r Records) Save(path string) error {
	if hasExtension(path, ".jsonl") {
		return create(path, func(w io.Writer) error { return writeInBlocks(w, r.Count, r.writeJSONLines) })
	}
	separator, err := textSeparator(path)
	if err != nil {
		return err
	}
	return create(path, func(w io.Writer) error {
		header := csv.NewWriter(w, separator)
		header.Text(r.Header()...)
		if err := header.EndRow(); err != nil {
			return err
		}
		return writeInBlocks(w, r.Count, func(w io.Writer, lo, hi int) error { return r.writeText(csv.NewWriter(w, separator), lo, hi) })
	})
}

func (r Records) writeText(out *csv.Writer, lo, hi int) error {
	var text []byte
	for k := lo; k < hi; k++ {
		for _, c := range r.Columns {
			if text = c.appendTo(text[:0], k, false); c.isText {
				out.Text(string(text))
			} else {
				out.Number(text)
			}
		}
		if err := out.EndRow(); err != nil {
			return err
		}
	}
	return nil
}

func (r Records) writeJSONLines(w io.Writer, lo, hi int) error {
	out := jsonl.NewWriter(w, false)
	var text []byte
	for k := lo; k < hi; k++ {
		out.Begin(nil)
		for _, c := range r.Columns {
			text = c.appendTo(text[:0], k, true)
			out.Raw(c.Name, text)
		}
		if err := out.EndRow(); err != nil {
			return err
		}
	}
	return nil
}

// writeInBlocks spells runs of rows on all cores, and writes them in their order.
func writeInBlocks(w io.Writer, rows int, write func(w io.Writer, lo, hi int) error) error {
	const blockRows = 4096 // a few hundred kilobytes, which stay in a core's cache
	blocks := make([]bytes.Buffer, 4*parallel.Workers())
	for first := 0; first < rows; first += len(blocks) * blockRows {
		err := parallel.Try(len(blocks), 1, func(_, b, end int) (err error) {
			for ; b < end && err == nil; b++ {
				lo := min(first+b*blockRows, rows)
				err = write(&blocks[b], lo, min(lo+blockRows, rows))
			}
			return err
		})
		for b := 0; b < len(blocks) && err == nil; b++ {
			_, err = blocks[b].WriteTo(w)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
