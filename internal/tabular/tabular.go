// Package tabular holds results as a plain list of titled tables, and writes them
// as Markdown, LaTeX or the rows of a CSV file. The types marshal to JSON as they are.
//
// All text is stored raw. Each writer escapes it for its own format.
package tabular

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Document is the result of one experiment.
type Document struct {
	Title string `json:"title"`
	// TunedOnTruth says that settings were chosen with the true distributions. Every table's title then says so too.
	TunedOnTruth bool `json:"tuned_on_truth"`
	// Notes says how the figures were made.
	Notes  []string `json:"notes"`
	Tables []Table  `json:"tables"`
	// Failures says what could not be measured, and why.
	Failures []string `json:"failures"`
}

// Table is a grid of cells under a header. Each row is as long as the header.
type Table struct {
	Title string `json:"title"`
	// Note says how to read the table.
	Note   string   `json:"note,omitempty"`
	Header []string `json:"header"`
	// Keys counts the first columns, which together name a row.
	Keys int      `json:"keys"`
	Rows [][]Cell `json:"rows"`
}

// Cell is a text, and the number that it shows, if any.
type Cell struct {
	Text  string   `json:"text"`
	Value *float64 `json:"value,omitempty"`
	// Spread is the standard deviation of the runs whose mean is Value.
	Spread *float64 `json:"spread,omitempty"`
	// Best marks the best of the figures that the table compares.
	Best bool `json:"best,omitempty"`
}

// Texts returns a cell for each text.
func Texts(texts ...string) []Cell {
	cells := make([]Cell, len(texts))
	for i, text := range texts {
		cells[i].Text = text
	}
	return cells
}

// Number returns a cell that shows a finite value in a format of package fmt.
func Number(format string, value float64) Cell {
	return Cell{Text: fmt.Sprintf(format, value), Value: &value}
}

// Tabbed returns the table and its note with tabs between the cells, for a tabwriter to line up.
func (t Table) Tabbed() string {
	var b strings.Builder
	for _, row := range append([][]Cell{Texts(t.Header...)}, t.Rows...) {
		texts := make([]string, len(row))
		for j, c := range row {
			texts[j] = oneLine(c.Text)
		}
		fmt.Fprintln(&b, strings.Join(texts, "\t"))
	}
	if t.Note != "" {
		fmt.Fprintln(&b, oneLine(t.Note))
	}
	return b.String()
}

// RecordHeader names the fields of [Document.Records].
func RecordHeader() []string { return []string{"table", "row", "column", "value", "spread", "text"} }

// Records yields one record for each cell that is not empty, with its numbers in full, and then the notes and failures.
func (d *Document) Records() iter.Seq[[]string] {
	var records [][]string
	for _, t := range d.Tables {
		for _, row := range t.Rows {
			var keys []string
			for _, c := range row[:t.Keys] {
				if c.Text != "" {
					keys = append(keys, c.Text)
				}
			}
			for j, c := range row {
				if j >= t.Keys && c.Text != "" {
					records = append(records, []string{t.Title, strings.Join(keys, " / "), t.Header[j], full(c.Value), full(c.Spread), c.Text})
				}
			}
		}
	}
	for _, text := range d.Notes {
		records = append(records, []string{"note", "", "", "", "", text})
	}
	for _, text := range d.Failures {
		records = append(records, []string{"failure", "", "", "", "", text})
	}
	return slices.Values(records)
}

func full(value *float64) string {
	if value == nil {
		return ""
	}
	return strconv.FormatFloat(*value, 'g', -1, 64)
}

// oneLine puts a space in the place of each control character.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
