package dataset

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/clip2le/clip2le/notice"
)

var errTwoPipes = errors.New("only one file can come from standard input")

// loadPair reads the features from one file and the labels from another.
func (l loading) loadPair(ctx context.Context) (*draft, error) {
	if l.path == "-" && l.opts.LabelsFile == "-" {
		return nil, errTwoPipes
	}
	d, err := loading{path: l.path, opts: l.opts.forRows(), purpose: rowsOnly, unlabelled: true}.loadOne(ctx)
	if err != nil {
		return nil, err
	}
	second := loading{path: l.opts.LabelsFile, opts: l.opts.forLabels(), purpose: labelsFile, labelsOnly: true, rows: d.rows, optionalID: true}
	second.opts.ID = d.Schema.ID
	labels, err := second.loadOne(ctx)
	if err != nil {
		return nil, err
	}
	if d.isVotedOnBy(labels) {
		err = d.takeVotes(labels, l.opts)
	} else {
		err = d.takeRows(labels)
	}
	if err != nil {
		return nil, inFile(second.path, err)
	}
	if d.Schema.Features == nil && d.Content == nil && d.Ballots == nil && !l.opts.FeaturesOptional {
		return nil, inFile(l.path, noFeatures(d.notes))
	}
	return d, d.checkApart(l.path, second.path)
}

// sharesID reports whether a second file has d's id column.
func (d *draft) sharesID(labels *draft) bool {
	return d.IDs != nil && labels.lines.key.found() && looseName(labels.lines.key.name) == looseName(d.Schema.ID)
}

// isVotedOnBy reports whether a file of labels is a long table of votes: its ids repeat, and it has no line for each row.
func (d *draft) isVotedOnBy(labels *draft) bool {
	key := &labels.lines.key
	if d.sharesID(labels) {
		return key.repeats() && !slices.Equal(key.cells(), d.IDs)
	}
	return labels.rows != d.rows && key.repeats()
}

// takeLabels replaces all that d says about its labels by what a second file says, except their cells.
func (d *draft) takeLabels(from *draft) {
	if d.Truth != nil && d.Truth.Cols != len(from.Schema.Labels) {
		d.Truth = nil
	}
	s := from.Schema
	d.Schema.Labels, d.Schema.LabelColumn, d.Schema.TagSeparator, d.Schema.AnnotatorColumns = s.Labels, s.LabelColumn, s.TagSeparator, s.AnnotatorColumns
	d.Cut, d.Soft = from.Cut, from.Soft
	d.notes.drop(noteCut, noteLabels, noteMinusOne, noteBallots)
	d.notes = append(d.notes, from.notes...)
}

// takeRows gives d the labels of a file with a line for each row: by id if both have ids, and otherwise as they come.
func (d *draft) takeRows(labels *draft) error {
	keys := labels.lines.key.cells()
	var order []int
	var err error
	switch {
	case d.sharesID(labels):
		order, err = rowsOf(d.IDs, keys)
	case labels.rows != d.rows:
		mismatch := badData("%s of labels for %s of features", count(labels.rows, "row"), count(d.rows, "row"))
		if keys != nil {
			return fmt.Errorf("%w; as a file of votes it may leave rows out", mismatch.Trying("votes", ""))
		}
		return mismatch
	case d.spareID != nil && keys != nil && !slices.Equal(keys, d.spareID.values):
		d.notes.add(notice.Warnf(noteMatched, "matched the labels to the rows by position, although the two files' ids differ").Trying("id", d.spareID.name))
	}
	if err != nil {
		return err
	}
	if order != nil {
		labels.reorder(order)
	}
	d.takeLabels(labels)
	d.Labels, d.sets, d.Ballots = labels.Labels, labels.sets, labels.Ballots
	if labels.Truth != nil {
		d.Truth = labels.Truth
	}
	return nil
}

// reorder keeps the labels of the given rows, in that order.
func (d *draft) reorder(rows []int) {
	d.Ballots = d.Ballots.Take(rows)
	if d.sets != nil {
		d.sets.codes = pick(d.sets.codes, rows)
	}
	if d.Labels != nil {
		d.Labels = d.Labels.Take(rows)
	}
	if d.Truth != nil {
		d.Truth = d.Truth.Take(rows)
	}
}

// checkApart refuses a feature that has the name of a label from the second file, since it would give the label away.
func (d *draft) checkApart(path, second string) error {
	labels := map[string]bool{d.Schema.LabelColumn: true}
	for _, name := range slices.Concat(d.Schema.Labels, d.Schema.AnnotatorColumns) {
		labels[name] = true
	}
	for _, c := range d.Schema.Features {
		if labels[c.Name] {
			return badData("both %s and %s have a column %s, so it would be a feature and a label",
				displayName(path), displayName(second), quote(c.Name)).Trying("features", "").Trying("labels", "")
		}
	}
	return nil
}
