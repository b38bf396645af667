package dataset

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
)

// KnownFile is what [LoadKnown] read: the true distributions of a few of a table's rows.
type KnownFile struct {
	// Rows holds the table's row, from 0, of each row of Values.
	Rows []int
	// Values is in the order of the table's labels. Its rows sum to 1, unless they are counts.
	Values *matrix.Dense
	// Counts says that every cell is a whole number, and so a count of votes.
	Counts  bool
	Notices []notice.Note
}

// LoadKnown reads the true distributions of a few of t's rows. The file has a column "row", which
// counts from 0, or t's id column, and a column for each label with degrees, percentages or vote counts.
func LoadKnown(ctx context.Context, path string, t *Table) (*KnownFile, error) {
	known := &KnownFile{}
	if err := readKeyed(ctx, path, t, labelsOnly(), func(f *keyedFile) error { return known.read(ctx, f) }); err != nil {
		return nil, err
	}
	known.Counts = !slices.ContainsFunc(known.Values.Data, func(v float32) bool { return float64(v) != math.Trunc(float64(v)) })
	if !known.Counts {
		normaliseRows(known.Values)
	}
	return known, nil
}

// Shares returns a copy of Values whose rows sum to 1, even if they are counts.
func (k *KnownFile) Shares() *matrix.Dense {
	shares := k.Values.Clone()
	normaliseRows(shares)
	return shares
}

// checkFirstRow warns of a file that counts from 1: the known rows then fit the labels of the rows before them.
func (k *KnownFile) checkFirstRow(labels *matrix.Dense) []notice.Note {
	fits := func(at, row int) bool {
		degrees := k.Values.Row(at)
		return labels.Row(row)[slices.Index(degrees, slices.Max(degrees))] == 1
	}
	asGiven, moved, differ := 0, 0, 0
	for at, row := range k.Rows {
		here, before := fits(at, row), fits(at, row-1)
		if here {
			asGiven++
		}
		if before {
			moved++
		}
		if here != before {
			differ++
		}
	}
	// A sign test: by chance alone, the lead has a standard deviation of the root of the rows that differ.
	const deviations = 1.7
	if float64(moved-asGiven) <= deviations*math.Sqrt(float64(differ)) {
		return nil
	}
	return []notice.Note{notice.Warnf(noteFromOne,
		"the known rows contradict their labels, and fit when moved up by one (%d of %d fit, against %d); rows are counted from 0, and this file seems to count from 1",
		moved, len(k.Rows), asGiven)}
}

func (k *KnownFile) read(ctx context.Context, f *keyedFile) error {
	if err := f.needKey(); err != nil {
		return err
	}
	fields, err := f.labelFields()
	if err != nil {
		return err
	}
	k.Values = &matrix.Dense{Cols: len(fields)}
	err = f.each(ctx, func(row int) error {
		degrees, err := readDegrees(f, fields)
		k.Rows = append(k.Rows, row)
		k.Values.Rows, k.Values.Data = len(k.Rows), append(k.Values.Data, degrees...)
		return err
	})
	switch {
	case err != nil:
		return err
	case k.Rows == nil:
		return errNoRows
	case f.byNumber() && !slices.Contains(k.Rows, 0):
		k.Notices = k.checkFirstRow(f.table.Labels)
	}
	return nil
}

// readDegrees returns the distribution or the counts in the current line.
func readDegrees(f *keyedFile, fields []int) (degrees []float32, err error) {
	degrees = make([]float32, len(fields))
	for j, field := range fields {
		switch degrees[j], err = f.value(field); {
		case err != nil:
			return nil, f.errorAt(f.here(field), "%v", err)
		case isNaN(degrees[j]):
			return nil, f.errorAt(f.here(field), "is not a degree or a count; write 0 for none")
		case degrees[j] < 0:
			return nil, f.errorAt(f.here(field), "is negative")
		}
	}
	if !slices.ContainsFunc(degrees, func(v float32) bool { return v > 0 }) {
		return nil, fmt.Errorf("%s has only zeros, so it is not a distribution", f.rowName(f.here(f.key)))
	}
	return degrees, nil
}
