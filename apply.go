package clip2le

import (
	"context"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/export"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/pipeline"
	"github.com/clip2le/clip2le/runtime"
)

// Load reads a model that [export.Model.Save] wrote.
func Load(path string) (*export.Model, error) { return export.Load(path) }

// Apply returns the model's distributions for the table's rows, with the labels in the model's order.
// It matches columns by name. Columns without names must be in the model's order.
//
// Rows without labels get what their features predict, and a model of votes takes the table's Ballots.
func Apply(ctx context.Context, model *export.Model, table *dataset.Table, rt runtime.Options) (_ *matrix.Dense, err error) {
	defer parallel.Recover(&err)
	if !model.Has(export.Distribution) {
		return nil, notice.Errorf(notice.BadOption, "the model gives codes and no distributions; run it with its Open method")
	}
	arranged, err := arrangeTable(table, model)
	if err != nil {
		return nil, err
	}
	applier, err := pipeline.NewApplier(ctx, model, rt)
	if err != nil {
		return nil, err
	}
	defer applier.Close()
	outputs, err := applier.Run(ctx, arranged)
	return outputs[export.Distribution], err
}
