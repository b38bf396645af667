package learn

import (
	"context"
	"slices"

	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/export"
	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/learn/internal/learner"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models/prepare"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/pipeline"
)

const (
	// chunkCells is about the most dense cells, and chunkRows the most rows, that are predicted at a time.
	chunkCells, chunkRows = 1 << 22, 2048
	// leastChunkRows keeps the matrix products efficient, however wide the rows are.
	leastChunkRows = 64
	// maxStoredCells keeps a file that holds rows well under ONNX's limit of 2 GB.
	maxStoredCells = 1 << 27
)

// Model is a trained classifier, made by [Fit]. It is safe for concurrent use.
type Model struct {
	// Bound is the estimation error bound of a [SinglePositive] fit, and otherwise nil.
	Bound *Bound
	// Notices holds remarks for the user.
	Notices []notice.Note

	name             string
	holdsRows        bool
	labelsAre        enhance.LabelKind
	settings         map[string]string
	features, labels int
	// prepared and codeWidth are the widths of what the encoders give the predictor.
	prepared, codeWidth int
	encoders            *pipeline.Encoders
	predictor           *learner.Predictor
}

// input passes checked features through the encoders.
func (m *Model) input(ctx context.Context, x matrix.Matrix) (rows learner.Rows, err error) {
	rows.Features, rows.Code, err = m.encoders.EncodeFeatures(ctx, x)
	return rows, err
}

// Predict returns the probability of each label for each row of features, which are unscaled and may
// hold NaN. For [Partial] and [Classify] a row sums to 1. So it does for the default [SinglePositive]
// method, which gives each label's chance of being the one observed. The vectors of text and image
// columns follow the table's own features; clip2le.Apply on the result of [Model.Export] adds them itself.
func (m *Model) Predict(ctx context.Context, features matrix.Matrix) (_ *matrix.Dense, err error) {
	defer parallel.Recover(&err)
	if err := prepare.Check("features", features); err != nil {
		return nil, err
	}
	n, cols := features.Dims()
	if cols != m.features {
		return nil, badData("the rows have %d features, and the model was fitted on %d", cols, m.features)
	}
	result := matrix.NewDense(n, m.labels)
	size := min(max(chunkCells/cols, leastChunkRows), chunkRows)
	for lo := 0; lo < n; lo += size {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		rows, err := m.input(ctx, matrix.Slice(features, lo, min(lo+size, n)))
		if err != nil {
			return nil, err
		}
		copy(result.Data[lo*m.labels:], m.predictor.Predict(rows).Data)
	}
	if k := slices.IndexFunc(result.Data, isNaN); k >= 0 {
		return nil, badData("the prediction for row %d (from 0) is not finite: its features are too large", k/m.labels)
	}
	return result, nil
}

// SavingNotices warns if the result of [Model.Export] gives its training rows away.
func (m *Model) SavingNotices() []notice.Note {
	if !m.holdsRows {
		return m.encoders.SavingNotices()
	}
	note := notice.Warnf(noteHoldsRows, "a saved model of method %s holds every training row, so share it as you would the data; the default method's holds none", m.name)
	return []notice.Note{note.Trying("method", ensemble)}
}

// Export returns [Model.Predict] as a model that can be saved, with the table's names and the settings of the fit.
func (m *Model) Export() (*export.Model, error) {
	if m.predictor.StoredCells() > maxStoredCells {
		return nil, notice.Errorf(notice.TooLarge, "the model is too large to save: it holds training rows or landmarks, which ONNX stores dense; "+
			"use fewer features, or method distil").Trying("method", "distil")
	}
	g := onnxgraph.New(m.name)
	x := g.Input("x", onnxgraph.Float, onnxgraph.Batch, m.prepared)
	var code onnxgraph.Value
	if m.encoders.Recoder != nil {
		code = g.Input("code", onnxgraph.Float, onnxgraph.Batch, m.codeWidth)
	}
	g.Output("y", m.predictor.AddTo(g, x, code), onnxgraph.Float, onnxgraph.Batch, m.labels)
	graph, err := g.Marshal()
	if err != nil {
		return nil, err
	}
	return m.encoders.ClassifierModel(graph, m.settings, slices.Concat(m.Notices, m.SavingNotices()))
}

// ONNX returns [Model.Predict] as a serialised model from [n, F] to [n, L], as export.Predictor takes it.
func (m *Model) ONNX() ([]byte, error) {
	exported, err := m.Export()
	if err != nil {
		return nil, err
	}
	file, err := exported.Bytes()
	if err != nil {
		return nil, err
	}
	return onnxgraph.Map(m.name, m.features, m.labels, func(g *onnxgraph.Graph, x onnxgraph.Value) onnxgraph.Value {
		return g.Inline(file, x)[0]
	})
}

// Close frees CLIP2LE's encoders, but not the backbone or the prior.
func (m *Model) Close() error {
	if m.encoders == nil {
		return nil
	}
	return m.encoders.Close()
}
