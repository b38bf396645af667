package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/internal/atomicfile"
)

// records is a list for people to work through, such as the suspects.
type records struct {
	count   int
	columns []column
}

// column gives each record a string, an int, a float64 or a []string.
type column struct {
	name  string
	value func(k int) any
}

// recordFormats is for the help of the flags that name such a list.
const recordFormats = ".csv, .tsv or .jsonl"

func isJSONLines(path string) bool { return extensionOf(path) == "jsonl" }

// checkRecordsOutput reports why [records.save] could not write path.
func checkRecordsOutput(path string, inputs ...string) error {
	if isJSONLines(path) {
		return atomicfile.Check(path, inputs...)
	}
	return dataset.CheckTextOutput(path, inputs...)
}

// save writes text that is safe in a spreadsheet, or JSON Lines, where lists stay lists and names stay exact.
func (r records) save(path string) error {
	if isJSONLines(path) {
		return atomicfile.Write(path, r.writeJSONLines)
	}
	return dataset.WriteText(path, r.header(), func(yield func([]string) bool) {
		cells := make([]string, len(r.columns))
		for k := range r.count {
			for j, c := range r.columns {
				cells[j] = cellText(c.value(k))
			}
			if !yield(cells) {
				return
			}
		}
	})
}

func (r records) header() (names []string) {
	for _, c := range r.columns {
		names = append(names, c.name)
	}
	return names
}

func cellText(value any) string {
	switch value := value.(type) {
	case float64:
		if math.IsNaN(value) {
			return ""
		}
		const digits = 7 // as many as a float32 has
		return strconv.FormatFloat(value, 'g', digits, 64)
	case []string:
		return strings.Join(value, ";")
	}
	return fmt.Sprint(value)
}

func (r records) writeJSONLines(w io.Writer) (err error) {
	var keys []string
	for _, c := range r.columns {
		keys = append(keys, strconv.Quote(c.name)+":")
	}
	var line []byte
	for k := range r.count {
		line = append(line[:0], '{')
		for j, c := range r.columns {
			line = append(line, keys[j]...)
			if line, err = appendJSON(line, c.value(k)); err != nil {
				return err
			}
			line = append(line, ',')
		}
		line = append(line[:len(line)-1], "}\n"...)
		if _, err := w.Write(line); err != nil {
			return err
		}
	}
	return nil
}

// appendJSON writes numbers itself: they are most of a list, and [json.Marshal] takes several times as long.
func appendJSON(line []byte, value any) ([]byte, error) {
	switch value := value.(type) {
	case int:
		return strconv.AppendInt(line, int64(value), 10), nil
	case float64:
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return append(line, "null"...), nil // JSON has no word for these
		}
		return strconv.AppendFloat(line, value, 'g', -1, 64), nil
	}
	text, err := json.Marshal(value)
	return append(line, text...), err
}
