package dataset

import (
	"slices"
	"strings"

	"github.com/clip2le/clip2le/dataset/internal/cell"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
)

// This file leaves out a feature that only repeats the labels, or the votes' majority, by their names or by codes.
// It would vouch for every label, right or wrong, and new rows would not have it.

// labelledRow is a row that has one label.
type labelledRow struct {
	row   int
	label int32
}

// dropLabelCopies removes such columns, unless nothing else would be left to fit.
func (d *draft) dropLabelCopies() error {
	if len(d.Schema.Features) == 0 || d.Schema.Shape != nil || len(d.Schema.Labels) < 2 {
		return nil
	}
	if d.Ballots != nil {
		if err := d.fillLabels(); err != nil {
			return err
		}
	}
	search := copySearch{features: d.Features, rows: d.rowsWithOneLabel(), labelOf: map[float32]int32{}, valueOf: map[int32]float32{}}
	var kept, copies, tellers Columns
	var encoded []int
	from := 0
	for _, c := range d.Schema.Features {
		matches := c.width() <= len(d.Schema.Labels) && search.isCopy(c, from)
		if matches && !search.hasOwnWords(c, d.Schema.Labels) {
			copies = append(copies, c)
		} else {
			if matches {
				tellers = append(tellers, c)
			}
			kept = append(kept, c)
			for j := range c.width() {
				encoded = append(encoded, from+j)
			}
		}
		from += c.width()
	}
	if tellers != nil {
		note := notice.Warnf(noteLabelCopy, "kept %s, which tells every row's label in other words; if it was made from the labels, leave it out", some(tellers.names()))
		d.notes.add(note.Trying("features", ""))
	}
	switch names := some(copies.names()); {
	case copies == nil:
	case kept == nil && d.Content == nil && d.Ballots == nil:
		d.notes.add(notice.Warnf(noteLabelCopy, "the features, %s, only repeat the labels, so no wrong label can be found", names))
	default:
		d.notes.add(notice.Notef(noteLabelCopy, "left out %s, which only repeats each row's label or commonest answer", names).Trying("features", ""))
		d.Schema.Features = kept
		return d.keepFeatures(encoded)
	}
	return nil
}

// rowsWithOneLabel starts with a row of each label, on which most columns show that they are no copy.
func (d *draft) rowsWithOneLabel() []labelledRow {
	var first, others []labelledRow
	var positives []int32
	seen := make([]bool, len(d.Schema.Labels))
	for i := range d.rows {
		switch positives = d.positives(positives[:0], i); {
		case len(positives) != 1:
		case seen[positives[0]]:
			others = append(others, labelledRow{i, positives[0]})
		default:
			first, seen[positives[0]] = append(first, labelledRow{i, positives[0]}), true
		}
	}
	return append(first, others...)
}

// copySearch looks for a one-to-one match between a column's values and the labels.
type copySearch struct {
	features matrix.Matrix
	rows     []labelledRow
	labelOf  map[float32]int32
	valueOf  map[int32]float32
}

// isCopy is for the column whose encoding starts at the given one.
func (s *copySearch) isCopy(c Column, from int) bool {
	// Outside the commonest label, a row matches by chance at most half the time, so ten do once in a thousand.
	const fewestMatches = 10
	clear(s.labelOf)
	clear(s.valueOf)
	matches := map[int32]int{}
	for _, r := range s.rows {
		value := s.value(c, from, r.row)
		if isNaN(value) {
			continue
		}
		label, knownValue := s.labelOf[value]
		_, knownLabel := s.valueOf[r.label]
		switch {
		case knownValue && label == r.label:
			matches[label]++
		case knownValue || knownLabel:
			return false
		default:
			s.labelOf[value], s.valueOf[r.label] = r.label, value
		}
	}
	all, most := 0, 0
	for _, n := range matches {
		all, most = all+n, max(most, n)
	}
	return all-most >= fewestMatches
}

// hasOwnWords reports whether a column that was just matched says something else than the labels, as a colour may tell a species:
// both are words and not codes, and no word starts its partner, as "pos" does "positive". That may be a real feature.
func (s *copySearch) hasOwnWords(c Column, labels []string) bool {
	if c.Categories == nil {
		return false
	}
	for value, label := range s.labelOf {
		word, name := cell.Fold(c.Categories[int(value)]), cell.Fold(labels[label])
		_, wordIsCode := asNumber(word)
		_, nameIsCode := asNumber(name)
		if wordIsCode || nameIsCode || strings.HasPrefix(word, name) || strings.HasPrefix(name, word) {
			return false
		}
	}
	return true
}

// value returns a column's number in a row, or the place of its first category. It is NaN if there is none.
func (s *copySearch) value(c Column, from, row int) float32 {
	if c.Categories == nil {
		return cellAt(s.features, row, from)
	}
	for k := range c.Categories {
		if cellAt(s.features, row, from+k) == 1 {
			return float32(k)
		}
	}
	return nan
}

func cellAt(m matrix.Matrix, i, j int) float32 {
	sparse, isSparse := m.(*matrix.Sparse)
	if !isSparse {
		return matrix.ToDense(m).Row(i)[j]
	}
	cols, values := sparse.Row(i)
	if k, stored := slices.BinarySearch(cols, int32(j)); stored {
		return values[k]
	}
	return 0
}

// keepFeatures keeps the given rising encoded columns, in the storage that suits them.
func (d *draft) keepFeatures(encoded []int) error {
	_, width := d.Features.Dims()
	place := slices.Repeat([]int32{absent}, width)
	for k, j := range encoded {
		place[j] = int32(k)
	}
	out, row := newGrid(len(encoded), false, func() int { return d.rows }), encodedRow{cols: []int32{}}
	put := func(j int, v float32) {
		if place[j] != absent {
			row.put(place[j], v)
		}
	}
	for i := range d.rows {
		row.cols, row.values = row.cols[:0], row.values[:0]
		switch m := d.Features.(type) {
		case *matrix.Dense:
			for j, v := range m.Row(i) {
				put(j, v)
			}
		case *matrix.Sparse:
			cols, values := m.Row(i)
			for k, j := range cols {
				put(int(j), values[k])
			}
		}
		if err := out.add(row.cols, row.values); err != nil {
			return err
		}
	}
	d.Features = out.matrix()
	return nil
}
