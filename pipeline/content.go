package pipeline

import (
	"context"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/export"
	"github.com/clip2le/clip2le/internal/reshape"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models/pretrained"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/runtime"
)

// embedder turns a table's text and image columns into vectors, in one batch of rows or in many.
type embedder struct {
	// byKind holds the one encoder that all columns of a kind share.
	byKind  map[string]*pretrained.Encoder
	columns []*pretrained.Column
	// described has an entry for each column.
	described []export.Encoder
}

// Depth says how much of a text encoder's work a row holds.
type Depth int

const (
	// WithInnerLayers is what a fit takes: the model's own vector, and then the means of some inner layers.
	WithInnerLayers Depth = iota
	// OwnVector is the model's own vector alone.
	OwnVector
)

// newEmbedder calls open once for each kind of column. The caller closes the result.
func newEmbedder(specs []dataset.ContentSpec, depth Depth, open func(kind string) (*pretrained.Encoder, error)) (*embedder, error) {
	e := &embedder{byKind: make(map[string]*pretrained.Encoder)}
	for _, spec := range specs {
		if e.byKind[spec.Kind] == nil {
			opened, err := open(spec.Kind)
			if err != nil {
				e.close()
				return nil, err
			}
			e.byKind[spec.Kind] = opened
		}
		encoder := e.byKind[spec.Kind]
		id := encoder.Identity()
		column := encoder.FeatureColumn(spec.Name)
		if depth == OwnVector {
			column = encoder.Column(spec.Name)
		}
		e.columns = append(e.columns, column)
		e.described = append(e.described, export.Encoder{
			Column: spec.Name, Kind: spec.Kind, Width: column.Width(), InnerWidth: column.Width() - encoder.Width(),
			Repository: id.Repository, Commit: id.Commit, Folder: id.Folder, Weights: id.Weights, Checksum: id.Checksum,
			Recipe: id.Recipe, Prompt: id.Prompt,
		})
	}
	return e, nil
}

// reopenEncoder loads the very encoder that a model was fitted with.
func reopenEncoder(ctx context.Context, info export.Info, kind string, rt runtime.Options) (*pretrained.Encoder, error) {
	for _, e := range info.Encoders {
		if e.Kind == kind {
			id := pretrained.Identity{
				Kind: kind, Repository: e.Repository, Commit: e.Commit, Folder: e.Folder, Weights: e.Weights, Checksum: e.Checksum,
				Recipe: e.Recipe, Prompt: e.Prompt,
			}
			return pretrained.ReopenAt(ctx, id, e.MovedTo, rt)
		}
	}
	return nil, notice.Errorf(notice.BadOption, "the model was fitted on no %s column", kind)
}

// EncoderONNX returns a model's pretrained encoder of text or of images as an ONNX file.
func EncoderONNX(ctx context.Context, model *export.Model, kind string, rt runtime.Options) ([]byte, error) {
	encoder, err := reopenEncoder(ctx, model.Info(), kind, rt)
	if err != nil {
		return nil, err
	}
	defer encoder.Close()
	return encoder.ONNX()
}

// extend returns the features with each column's vectors after them. A missing value gives NaN.
func (e *embedder) extend(ctx context.Context, features matrix.Matrix, content []dataset.ContentColumn) (matrix.Matrix, error) {
	if len(e.columns) == 0 {
		return features, nil
	}
	vectors := make([]*matrix.Dense, len(e.columns))
	for k, column := range e.columns {
		var err error
		if vectors[k], err = column.Encode(ctx, content[k].Values); err != nil {
			return nil, err
		}
	}
	joined := vectors[0]
	if len(vectors) > 1 {
		joined = matrix.Join(vectors...)
	}
	if columnsOf(features) == 0 {
		return joined, nil
	}
	return reshape.Join(new(matrix.Dense), features, joined), nil
}

// columnsOf returns the width of x, which may be nil.
func columnsOf(x matrix.Matrix) int {
	if x == nil {
		return 0
	}
	_, columns := x.Dims()
	return columns
}

// notices returns the remarks on all rows so far.
func (e *embedder) notices() (notes []notice.Note) {
	for _, column := range e.columns {
		notes = append(notes, column.Notes()...)
	}
	return notes
}

// close frees the encoders. All their results have been read by then, so a failure loses nothing.
func (e *embedder) close() {
	for _, encoder := range e.byKind {
		_ = encoder.Close()
	}
}

// Embedded is some features with the vectors of a table's text and image columns after them.
type Embedded struct {
	Features matrix.Matrix
	// Encoders has an entry for each of those columns.
	Encoders []export.Encoder
	Notices  []notice.Note
}

// Embed runs the pretrained encoders that the options name on whole columns. features may be nil.
func Embed(ctx context.Context, features matrix.Matrix, content []dataset.ContentColumn, depth Depth, opts Options) (*Embedded, error) {
	if err := checkContent(features, content); err != nil {
		return nil, err
	}
	names := map[string]string{dataset.ContentText: opts.TextModel, dataset.ContentImage: opts.ImageModel}
	e, err := newEmbedder(specsOf(content), depth, func(kind string) (*pretrained.Encoder, error) {
		return pretrained.OpenWithPrompt(ctx, kind, names[kind], opts.TextPrompt, opts.Runtime)
	})
	if err != nil {
		return nil, err
	}
	defer e.close()
	if len(content) > 0 {
		if err := checkVectorMemory(len(content[0].Values), widthOf(e.described)); err != nil {
			return nil, err
		}
	}
	extended, err := e.extend(ctx, features, content)
	if err != nil {
		return nil, err
	}
	notices := e.notices()
	for _, kind := range []string{dataset.ContentText, dataset.ContentImage} {
		if names[kind] != "" && e.byKind[kind] == nil {
			note := notice.Notef(noteUnusedModel, "the %s model was not used, since there is no %s column", kind, kind)
			notices = append(notices, note.Trying(kind, ""))
		}
	}
	return &Embedded{Features: extended, Encoders: e.described, Notices: notices}, nil
}

// widthOf returns the number of values that the encoders give a row.
func widthOf(encoders []export.Encoder) (width int) {
	for _, e := range encoders {
		width += e.Width
	}
	return width
}

func specsOf(content []dataset.ContentColumn) (specs []dataset.ContentSpec) {
	for _, column := range content {
		specs = append(specs, dataset.ContentSpec{Name: column.Name, Kind: column.Kind})
	}
	return specs
}
