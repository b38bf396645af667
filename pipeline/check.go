package pipeline

import (
	"cmp"
	"fmt"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models/prepare"
	"github.com/clip2le/clip2le/models/pretrained"
	"github.com/clip2le/clip2le/notice"
)

// checkTable finds the faults that a table filled by hand can have.
func checkTable(t *dataset.Table, opts Options) error {
	switch {
	case t == nil:
		return badData("there is no table")
	case t.Features == nil && len(t.Content) > 0:
		return badData("the table has no features; beside text or images alone, set them to matrix.NewDense(rows, 0)")
	case t.Features == nil:
		return badData("the table needs features and labels, and has no features")
	case t.Labels == nil:
		return badData("the table needs features and labels, and has no labels")
	}
	if err := cmp.Or(prepare.Check("features", t.Features), prepare.Check("labels", t.Labels)); err != nil {
		return err
	}
	rows, features := t.Features.Dims()
	schema := schemaOf(t)
	named := len(schema.Features.EncodedNames())
	switch {
	case rows != t.Labels.Rows:
		return badData("the table has %d rows of features and %d of labels", rows, t.Labels.Rows)
	case rows < 1 || t.Labels.Cols < 2:
		return badData("the table has %d rows and %d labels; a distribution needs at least 1 and 2", rows, t.Labels.Cols)
	case features+len(t.Content) == 0 && t.Ballots == nil && opts.Predictions == nil:
		return badData("the table has no features, text or images, which only votes and predictions can do without")
	case t.Descriptions != nil && len(t.Descriptions) != t.Labels.Cols:
		return badData("the table has %d labels and %d descriptions", t.Labels.Cols, len(t.Descriptions))
	case t.Descriptions != nil && !opts.readsNames(t) && !labelcell.Labelled(t.Labels.Data) && opts.Predictions == nil && opts.Verified == nil:
		return notice.Errorf(notice.BadData, "no row has a label, and the labels' names can be matched only with a column of text").Trying("text", "").Trying("labels", "")
	case named != features || len(schema.Labels) != t.Labels.Cols:
		return badData("the schema names %d features and %d labels, and the table has %d and %d", named, len(schema.Labels), features, t.Labels.Cols)
	}
	if t.Ballots != nil {
		if err := t.Ballots.Check(rows, t.Labels.Cols); err != nil {
			return badData("%w", err)
		}
	}
	return nil
}

// checkContent finds the faults of text and image columns before any is encoded. features may be nil.
func checkContent(features matrix.Matrix, content []dataset.ContentColumn) error {
	if err := checkRowCounts(features, content); err != nil {
		return err
	}
	for _, column := range content {
		switch column.Kind {
		case dataset.ContentText:
		case dataset.ContentImage:
			if err := pretrained.FindImages(column.Name, column.Values); err != nil {
				return err
			}
		default:
			return badData("the column %q is of the kind %q, and not %s or %s", column.Name, column.Kind, dataset.ContentText, dataset.ContentImage)
		}
	}
	return nil
}

func checkRowCounts(features matrix.Matrix, content []dataset.ContentColumn) error {
	for _, column := range content {
		rows := len(content[0].Values)
		if features != nil {
			rows, _ = features.Dims()
		}
		if len(column.Values) != rows {
			return badData("the table has %d rows, and its column %q has %d", rows, column.Name, len(column.Values))
		}
	}
	return nil
}

func badData(format string, args ...any) error { return notice.Errorf(notice.BadData, format, args...) }

// schemaOf returns the table's schema, with numbered names where it has none.
// They are those that package dataset gives, so that a file without names lines up with them.
func schemaOf(t *dataset.Table) dataset.Schema {
	schema := t.Schema
	schema.Content = specsOf(t.Content)
	if schema.Features == nil {
		_, features := t.Features.Dims()
		for j := range features {
			schema.Features = append(schema.Features, dataset.Column{Name: fmt.Sprint("x", j)})
		}
	}
	if schema.Labels == nil && t.Labels != nil {
		for j := range t.Labels.Cols {
			schema.Labels = append(schema.Labels, fmt.Sprint("label", j))
		}
	}
	return schema
}
