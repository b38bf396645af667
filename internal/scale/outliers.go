package scale

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
)

// The kinds of this package's notes.
const (
	// WildValues is about the rows of a fit.
	WildValues notice.Kind = "wild-values"
	// BeyondRange is about new rows.
	BeyondRange notice.Kind = "beyond-range"
)

// namedColumns is the most columns that a note names, so that it stays one line.
const namedColumns = 3

// Outliers describes the cells of a column that lie far outside its range.
type Outliers struct {
	Column, Cells int
	// Value is the largest of them in size.
	Value float32
	// Low and High are the range.
	Low, High float32
}

func (o *Outliers) add(v float32) {
	if o.Cells == 0 || math.Abs(float64(v)) > math.Abs(float64(o.Value)) {
		o.Value = v
	}
	o.Cells++
}

// Notices returns a warning that names the wild values, if [Fit] met any. names has a name for each column, or is nil.
func (s *Scaler) Notices(names []string) []notice.Note {
	if len(s.Wild) == 0 {
		return nil
	}
	return []notice.Note{notice.Warnf(WildValues,
		"some values lie far from all others and were moved to the edge of their column's range: %s; if they stand for no data, leave those cells empty",
		describe(s.Wild, names))}
}

// Range counts the new rows that lie far outside the bounds of a fit. Its exported fields are all that need saving.
type Range struct {
	// Low and High are a [Scaler]'s.
	Low  []float32 `json:"low"`
	High []float32 `json:"high"`

	rows    int
	columns map[int]*Outliers
}

// Add counts the rows of x that have a cell outside the bounds by more than the bounds are apart. Fresh rows
// of a wide table often pass some bound by a little. Constant columns play no part in a fit, and none here.
func (r *Range) Add(x matrix.Matrix) {
	rows, _ := x.Dims()
	for i := range rows {
		stored, values := StoredRow(x, i)
		beyond := false
		for k, v := range values {
			j := columnOf(stored, k)
			if r.far(v, j) {
				beyond = true
				r.column(j).add(v)
			}
		}
		if beyond {
			r.rows++
		}
	}
}

func (r *Range) far(v float32, j int) bool {
	least, most := r.Limits(j)
	return v < least || v > most
}

// Limits returns the values of column j past which [Range.Add] counts a row.
func (r *Range) Limits(j int) (least, most float32) {
	low, high := r.Low[j], r.High[j]
	span := high - low
	if varies := span > 2*roundingError*max(-low, high); !varies {
		return -math.MaxFloat32, math.MaxFloat32
	}
	return low - span, high + span
}

func (r *Range) column(j int) *Outliers {
	if r.columns == nil {
		r.columns = map[int]*Outliers{}
	}
	if r.columns[j] == nil {
		r.columns[j] = &Outliers{Column: j, Low: r.Low[j], High: r.High[j]}
	}
	return r.columns[j]
}

// Notices returns a warning that counts those rows, if there were any. names has a name for each column, or is nil.
func (r *Range) Notices(names []string) []notice.Note {
	if r.rows == 0 {
		return nil
	}
	var found []Outliers
	for _, o := range r.columns {
		found = append(found, *o)
	}
	return []notice.Note{notice.Warnf(BeyondRange, "%s far beyond the range that the model was fitted on, and read as if at its edge: %s",
		counted(r.rows, "row is", "rows are"), describe(found, names))}
}

// describe names the columns with the most outliers.
func describe(found []Outliers, names []string) string {
	found = slices.SortedFunc(slices.Values(found), func(a, b Outliers) int {
		if a.Cells != b.Cells {
			return b.Cells - a.Cells
		}
		return a.Column - b.Column
	})
	var parts []string
	for _, o := range found[:min(len(found), namedColumns)] {
		name := fmt.Sprint(o.Column + 1)
		if o.Column < len(names) {
			name = fmt.Sprintf("%q", names[o.Column])
		}
		parts = append(parts, fmt.Sprintf("%.8g in column %s (%s, against %.4g to %.4g)", o.Value, name, counted(o.Cells, "cell", "cells"), o.Low, o.High))
	}
	if more := len(found) - len(parts); more > 0 {
		parts = append(parts, "and "+counted(more, "more column", "more columns"))
	}
	return strings.Join(parts, ", ")
}

func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
