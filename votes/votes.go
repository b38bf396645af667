// Package votes holds what people answered about the rows of a table.
package votes

import (
	"fmt"
	"math"
	"slices"

	"github.com/clip2le/clip2le/matrix"
)

// Anonymous stands in [Ballots.Annotator] for a person without an id.
const Anonymous = -1

// Ballots lists answers in any order. A ballot is one person's answer for one row, and ticks one
// label or several. A row may have any number of ballots, or none.
type Ballots struct {
	// Row holds each ballot's row in the table, from 0.
	Row []int32
	// Ticks has a row for each ballot and a column for each label, with a 1 for each ticked label.
	Ticks *matrix.Sparse
	// Count says how many people gave each ballot. Nil means one each.
	Count []float32
	// Annotator holds each ballot's index in Annotators, or [Anonymous]. Nil means that nobody has an id.
	Annotator []int32
	// Annotators holds the people's ids.
	Annotators []string
}

// FromCounts returns anonymous ballots for a matrix that says how many people gave each label to
// each row. A cell that is NaN counts as 0.
func FromCounts(counts *matrix.Dense) *Ballots {
	b := &Ballots{Ticks: matrix.NewSparse(counts.Cols), Count: []float32{}}
	for i := range counts.Rows {
		for j, count := range counts.Row(i) {
			if count > 0 {
				b.Row = append(b.Row, int32(i))
				b.Ticks.AppendRow([]int32{int32(j)}, []float32{1})
				b.Count = append(b.Count, count)
			}
		}
	}
	return b
}

// FromLabels returns one anonymous ballot for each row of 0/1 labels that has a positive label.
func FromLabels(labels *matrix.Dense) *Ballots {
	b := &Ballots{Ticks: matrix.NewSparse(labels.Cols), Row: make([]int32, 0, labels.Rows)}
	b.Ticks.Ptr, b.Ticks.Col, b.Ticks.Val = slices.Grow(b.Ticks.Ptr, labels.Rows), make([]int32, 0, labels.Rows), make([]float32, 0, labels.Rows)
	ones := slices.Repeat([]float32{1}, labels.Cols)
	var ticked []int32
	for i := range labels.Rows {
		ticked = ticked[:0]
		for j, label := range labels.Row(i) {
			if label > 0.5 {
				ticked = append(ticked, int32(j))
			}
		}
		if len(ticked) > 0 {
			b.Row = append(b.Row, int32(i))
			b.Ticks.AppendRow(ticked, ones[:len(ticked)])
		}
	}
	return b
}

// Len returns the number of ballots listed, whatever their counts.
func (b *Ballots) Len() int { return len(b.Row) }

// HasTags reports whether some ballot ticks several labels.
func (b *Ballots) HasTags() bool { return len(b.Ticks.Col) > b.Len() }

// People returns how many people gave ballot k.
func (b *Ballots) People(k int) float32 {
	if b.Count == nil {
		return 1
	}
	return b.Count[k]
}

// Check reports what makes b unfit for a table of so many rows and labels.
func (b *Ballots) Check(rows, labels int) error {
	if err := matrix.Check(b.Ticks); err != nil {
		return fmt.Errorf("ballots: %w", err)
	}
	n := b.Len()
	if b.Ticks.Rows != n || b.Ticks.Cols != labels {
		return fmt.Errorf("the ballots' ticks are %d x %d, but %d x %d is needed", b.Ticks.Rows, b.Ticks.Cols, n, labels)
	}
	if b.Count != nil && len(b.Count) != n || b.Annotator != nil && len(b.Annotator) != n {
		return fmt.Errorf("there are %d ballots, but %d counts and %d annotators", n, len(b.Count), len(b.Annotator))
	}
	for k := range n {
		if err := b.checkBallot(k, rows); err != nil {
			return fmt.Errorf("ballot %d (from 0) %w", k, err)
		}
	}
	return nil
}

func (b *Ballots) checkBallot(k, rows int) error {
	_, ticks := b.Ticks.Row(k)
	switch {
	case b.Row[k] < 0 || int(b.Row[k]) >= rows:
		return fmt.Errorf("is for row %d, and the table's rows are 0 to %d", b.Row[k], rows-1)
	case len(ticks) == 0 || slices.Min(ticks) != 1 || slices.Max(ticks) != 1:
		return fmt.Errorf("stores %v; it must store a 1 for each ticked label, and tick at least one", ticks)
	case !(b.People(k) > 0 && b.People(k) <= math.MaxFloat32):
		return fmt.Errorf("has the count %g; a count is finite and above 0", b.People(k))
	case b.Annotator != nil && (b.Annotator[k] < Anonymous || int(b.Annotator[k]) >= len(b.Annotators)):
		return fmt.Errorf("is by annotator %d, and there are %d", b.Annotator[k], len(b.Annotators))
	}
	return nil
}

// Counts returns how many people ticked each label of each row.
func (b *Ballots) Counts(rows int) *matrix.Dense {
	counts := matrix.NewDense(rows, b.Ticks.Cols)
	for k, i := range b.Row {
		ticked, _ := b.Ticks.Row(k)
		for _, j := range ticked {
			counts.Row(int(i))[j] += b.People(k)
		}
	}
	return counts
}

// Labels returns the ballots as 0/1 labels, for the stages that take nothing else. A label is
// positive if it is the row's commonest, or ties with it. A row without ballots is all NaN.
func (b *Ballots) Labels(rows int) *matrix.Dense {
	labels := b.Counts(rows)
	for i := range rows {
		row := labels.Row(i)
		most := slices.Max(row)
		for j, count := range row {
			switch {
			case most == 0:
				row[j] = float32(math.NaN())
			case count == most:
				row[j] = 1
			default:
				row[j] = 0
			}
		}
	}
	return labels
}

// Take returns the ballots of the given rows, which are distinct, numbered as in that list.
// Nil ballots stay nil.
func (b *Ballots) Take(rows []int) *Ballots {
	if b == nil {
		return nil
	}
	place := make(map[int32]int32, len(rows))
	for at, i := range rows {
		place[int32(i)] = int32(at)
	}
	taken := &Ballots{Annotators: b.Annotators}
	var kept []int
	for k, i := range b.Row {
		at, wanted := place[i]
		if !wanted {
			continue
		}
		kept = append(kept, k)
		taken.Row = append(taken.Row, at)
		if b.Count != nil {
			taken.Count = append(taken.Count, b.Count[k])
		}
		if b.Annotator != nil {
			taken.Annotator = append(taken.Annotator, b.Annotator[k])
		}
	}
	taken.Ticks = b.Ticks.Take(kept)
	return taken
}
