package findings

import (
	"slices"

	"github.com/clip2le/clip2le/votes"
)

// Tally is the votes for one label of a row.
type Tally struct {
	Votes float32
	// Annotators numbers those of the voters who have an id.
	Annotators []int
}

// Tallies returns the votes of row i for each label. It is nil if the labels did not come as votes.
func (f *Findings) Tallies(i int) []Tally {
	b := f.Table.Ballots
	if b == nil {
		return nil
	}
	tallies := make([]Tally, b.Ticks.Cols)
	for _, k := range f.ballots[i] {
		ticked, _ := b.Ticks.Row(int(k))
		for _, j := range ticked {
			tallies[j].Votes += b.People(int(k))
			if b.Annotator != nil && b.Annotator[k] != votes.Anonymous {
				tallies[j].Annotators = append(tallies[j].Annotators, int(b.Annotator[k]))
			}
		}
	}
	return tallies
}

// Answer returns the labels that an annotator gave to row i, or nil.
func (f *Findings) Answer(i, annotator int) (labels []int) {
	b := f.Table.Ballots
	if b == nil || b.Annotator == nil {
		return nil
	}
	for _, k := range f.ballots[i] {
		if int(b.Annotator[k]) != annotator {
			continue
		}
		ticked, _ := b.Ticks.Row(int(k))
		for _, j := range ticked {
			labels = append(labels, int(j))
		}
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}

// RowsOf returns the rows on which an annotator voted, rising.
func (f *Findings) RowsOf(annotator int) (rows []int) {
	for k, who := range f.Table.Ballots.Annotator {
		if int(who) == annotator {
			rows = append(rows, int(f.Table.Ballots.Row[k]))
		}
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}

// AnnotatorNames returns the ids of those who voted, or nil.
func (f *Findings) AnnotatorNames() []string {
	if f.Table.Ballots == nil {
		return nil
	}
	return f.Table.Ballots.Annotators
}
