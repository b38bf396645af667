package pipeline

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/export"
	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/internal/scale"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models/pretrained"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/runtime"
)

// Applier takes new rows through a saved model, in as many batches as there are. It is not safe for concurrent use.
type Applier struct {
	model    *export.Model
	session  *export.Session
	embedder *embedder
	// beyond is nil if the model does not bound its inputs.
	beyond           *scale.Range
	rows, unlabelled int
}

// NewApplier loads the model, and the pretrained encoders that it names. The caller closes the result.
func NewApplier(ctx context.Context, model *export.Model, rt runtime.Options) (*Applier, error) {
	session, err := openNeeded(ctx, model, rt)
	if err != nil {
		return nil, err
	}
	info := model.Info()
	var content []dataset.ContentSpec
	if model.Has(export.Features) {
		content = info.Schema.Content
	}
	embedder, err := newEmbedder(content, WithInnerLayers, func(kind string) (*pretrained.Encoder, error) { return reopenEncoder(ctx, info, kind, rt) })
	if err != nil {
		return nil, errors.Join(err, session.Close())
	}
	a := &Applier{model: model, session: session, embedder: embedder}
	if bounds := info.Bounds; bounds != nil && model.Has(export.Features) {
		a.beyond = &scale.Range{Low: bounds.Low, High: bounds.High}
	}
	return a, nil
}

// openNeeded loads only the distributions of a model that has them. They seldom need the codes,
// which would take a third of the time.
func openNeeded(ctx context.Context, model *export.Model, rt runtime.Options) (*export.Session, error) {
	if !model.Has(export.Distribution) {
		return model.Open(ctx, rt)
	}
	part, err := model.Part(export.Distribution)
	if err != nil {
		return nil, err
	}
	return part.Open(ctx, rt)
}

// Close frees the model. All its results have been read by then, so a failure loses nothing.
func (a *Applier) Close() {
	_ = a.session.Close()
	a.embedder.close()
}

// Run returns the model's distributions, or else its codes, by name. The table has its columns in
// the model's order, and may have no labels.
func (a *Applier) Run(ctx context.Context, table *dataset.Table) (map[string]*matrix.Dense, error) {
	if err := checkRowCounts(table.Features, table.Content); err != nil {
		return nil, err
	}
	features, err := a.embedder.extend(ctx, table.Features, table.Content)
	if err != nil {
		return nil, err
	}
	labels := a.labels(table)
	outputs, err := a.session.Run(ctx, features, labels)
	if err != nil {
		return nil, err
	}
	a.rows += table.Rows()
	if a.beyond != nil {
		a.beyond.Add(table.Features)
	}
	if labels != nil {
		a.unlabelled += countUnlabelled(labels)
	}
	return outputs, nil
}

// labels returns the model's input of that name, or nil if it has none.
func (a *Applier) labels(table *dataset.Table) *matrix.Dense {
	info := a.model.Info()
	switch {
	case !a.model.Has(export.Labels):
		return nil
	case table.Labels == nil:
		unknown := slices.Repeat([]float32{float32(math.NaN())}, table.Rows()*len(info.Schema.Labels))
		return &matrix.Dense{Rows: table.Rows(), Cols: len(info.Schema.Labels), Data: unknown}
	case table.Ballots == nil || info.LabelsAre != string(enhance.Votes):
		return table.Labels
	}
	counts := countsForModel(table, info.Machines)
	for i := range counts.Rows {
		if slices.Max(counts.Row(i)) == 0 {
			copy(counts.Row(i), table.Labels.Row(i)) // NaN, for a row without ballots
		}
	}
	return counts
}

func countUnlabelled(labels *matrix.Dense) (rows int) {
	for i := range labels.Rows {
		if _, known := labelcell.Count(labels.Row(i)); known == 0 {
			rows++
		}
	}
	return rows
}

// Notices returns the remarks on all rows so far.
func (a *Applier) Notices() (notes []notice.Note) {
	info := a.model.Info()
	notes = a.embedder.notices()
	if a.beyond != nil {
		notes = append(notes, a.beyond.Notices(info.Schema.Features.EncodedNames())...)
	}
	if a.unlabelled == 0 || !a.model.Has(export.Distribution) {
		return notes
	}
	note := notice.Notef(noteUnlabelled, "%d of %d rows have no labels, so they get what their features predict", a.unlabelled, a.rows)
	if !info.Unlabelled {
		note.Text += "; this model is from a release that did not train for that, and one fitted anew would predict better"
		note.Warning = true
	}
	return append(notes, note)
}
