package clip2le

import (
	"context"
	"fmt"
	"slices"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/export"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/internal/progress"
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
	arranged, err := pipeline.Arrange(table, model)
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

// Applied says what [ApplyFile] did.
type Applied struct {
	Rows int
	// Notices counts what was filled or left out, such as categories that the model has not seen.
	Notices []notice.Note
}

// ApplyFile streams the rows of the file in through the model, and writes their
// distributions to the file out. A model without distributions gives its codes,
// side by side. Columns are matched by name, as [dataset.Stream] says. A file
// without label columns gets what its features predict, or their code alone.
// If it fails, an earlier out stays whole.
func ApplyFile(ctx context.Context, model *export.Model, in, out string, data dataset.Options, rt runtime.Options) (_ *Applied, err error) {
	defer parallel.Recover(&err)
	if err := dataset.CheckOutput(out, in, data.LabelsFile, data.Votes); err != nil {
		return nil, err
	}
	applier, err := pipeline.NewApplier(ctx, model, rt)
	if err != nil {
		return nil, err
	}
	defer applier.Close()
	applied := new(Applied)
	apply := func(table *dataset.Table) (dataset.Frame, error) {
		outputs, err := applier.Run(ctx, table)
		if err != nil {
			return dataset.Frame{}, err
		}
		applied.Rows += table.Rows()
		applied.Notices = table.Notices
		return frameOf(model, table, outputs), progress.Step(ctx, "applying the model", applied.Rows, 0)
	}
	data.LabelsOptional = model.Has(export.Features)
	if err := dataset.WriteStream(out, parallel.Overlap(dataset.Stream(ctx, in, schemaToRead(model), data), apply)); err != nil {
		return nil, err
	}
	applied.Notices = slices.Concat(applied.Notices, applier.Notices())
	return applied, nil
}

// schemaToRead returns the model's schema without the columns that its graph does not take.
func schemaToRead(model *export.Model) dataset.Schema {
	schema := model.Info().Schema
	if !model.Has(export.Labels) {
		schema.Labels, schema.LabelColumn = nil, ""
	}
	if !model.Has(export.Features) {
		schema.Features, schema.Content, schema.Shape = nil, nil, nil
	}
	return schema
}

// frameOf returns what is written of the outputs for the table's rows.
func frameOf(model *export.Model, table *dataset.Table, outputs map[string]*matrix.Dense) dataset.Frame {
	if model.Has(export.Distribution) {
		return table.Frame(model.Info().Schema.Labels, outputs[export.Distribution])
	}
	var names []string
	var codes []*matrix.Dense
	for _, port := range model.Outputs() {
		if port.Name == export.LabelCode && table.Labels == nil {
			continue
		}
		codes = append(codes, outputs[port.Name])
		for j := range port.Width {
			names = append(names, fmt.Sprintf("%s_%d", port.Name, j))
		}
	}
	return table.Frame(names, matrix.Join(codes...))
}
