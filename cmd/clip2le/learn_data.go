package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/internal/reshape"
	"github.com/clip2le/clip2le/learn"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/votes"
)

// noSeparator is the value of --tag-separator that keeps a cell whole.
const noSeparator = "none"

// loadForLearning reads the table, with the rows of --test after its own.
func (a *app) loadForLearning(ctx context.Context, path string, job *learnJob) (*dataset.Table, error) {
	data := job.data
	// Under classify a cell is one class, even with a comma in it. Only a ballot may tick several.
	wholeCells := learn.Task(job.task) == learn.Classify && data.TagSeparator == "" && data.Votes+data.AnnotatorColumns == ""
	if wholeCells {
		data.TagSeparator = noSeparator
	}
	table, err := a.load(ctx, path, &data)
	if err != nil {
		return nil, err
	}
	if wholeCells && table.Schema.LabelColumn != "" {
		if err := checkClasses(table.Schema.Labels); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	if job.test == "" {
		return table, nil
	}
	if table.TestRows > 0 {
		return nil, usagef("the data has a test split of its own; leave out --test")
	}
	for chunk, err := range dataset.Stream(ctx, job.test, table.Schema, data.options()) {
		if err != nil {
			return nil, err
		}
		a.notify(chunk.Notices...)
		appendRows(table, chunk)
		table.TestRows += chunk.Rows()
	}
	if table.TestRows == 0 {
		return nil, notice.Errorf(notice.BadData, "%s has no rows", job.test)
	}
	return table, nil
}

// checkClasses refuses a class whose name is a list of other classes, since the column then holds tags.
func checkClasses(classes []string) error {
	isSeparator := func(r rune) bool { return strings.ContainsRune(";|,", r) }
	isOther := func(part string) bool { return !slices.Contains(classes, strings.TrimSpace(part)) }
	for _, name := range classes {
		parts := strings.FieldsFunc(name, isSeparator)
		if len(parts) > 1 && !slices.ContainsFunc(parts, isOther) {
			return notice.Errorf(notice.BadData, "%q lists several of the other classes, and task classify takes one a row", name).
				Trying("task", string(learn.MultiLabel)).Trying("task", string(learn.Partial)).Trying("tag-separator", noSeparator)
		}
	}
	return nil
}

// appendRows adds rows that were read by the table's schema.
func appendRows(table, more *dataset.Table) {
	if table.Ballots != nil {
		appendBallots(table.Ballots, table.Rows(), more)
	}
	if table.IDs != nil {
		ids := more.IDs
		if ids == nil {
			ids = make([]string, more.Rows())
		}
		table.IDs = append(table.IDs, ids...)
	}
	reshape.Append(table.Features, more.Features)
	reshape.Append(table.Labels, more.Labels)
	for k, column := range more.Content {
		table.Content[k].Values = append(table.Content[k].Values, column.Values...)
	}
	switch {
	case table.Soft && !more.Soft:
		reshape.Append(table.Truth, more.Labels)
	case table.Truth != nil && more.Truth != nil:
		reshape.Append(table.Truth, more.Truth)
	default:
		table.Truth = nil
	}
}

// appendBallots adds those of test rows that start at firstRow. They only score, so it does not matter who gave them.
func appendBallots(b *votes.Ballots, firstRow int, more *dataset.Table) {
	added := more.Ballots
	if added == nil {
		added = votes.FromLabels(more.Labels)
	}
	if b.Count == nil {
		b.Count = slices.Repeat([]float32{1}, b.Len())
	}
	for k, row := range added.Row {
		b.Row = append(b.Row, int32(firstRow)+row)
		b.Count = append(b.Count, added.People(k))
		if b.Annotator != nil {
			b.Annotator = append(b.Annotator, votes.Anonymous)
		}
	}
	reshape.Append(b.Ticks, added.Ticks)
}
