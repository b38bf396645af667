package pipeline

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/export"
	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/internal/ridge"
	"github.com/clip2le/clip2le/internal/scale"
	"github.com/clip2le/clip2le/notice"
)

// describe returns what every model that is fitted on these rows says about itself.
func (p *Pipeline) describe(rows Rows, scaler *scale.Scaler) export.Info {
	info := p.info
	info.Rows, info.Settings = rows.Len(), p.opts.settings()
	if own := len(scaler.Low) - p.vectorWidth(); own > 0 {
		info.Bounds = &export.Bounds{Low: scaler.Low[:own], High: scaler.High[:own]}
	}
	return info
}

// infoWith returns the metadata of a model that is built on e, with more settings and the notes of the run.
func (e *Encoders) infoWith(settings map[string]string, notes []notice.Note) export.Info {
	info := e.info
	info.Settings = maps.Clone(info.Settings)
	maps.Copy(info.Settings, settings)
	quotesCells := func(note notice.Note) bool { return note.Kind == scale.WildValues }
	info.Notes = slices.Concat(info.Notes, notice.Texts(slices.DeleteFunc(slices.Clone(notes), quotesCells)))
	return info
}

// SavingNotices remarks on a model that is fitted on too few rows for its statistics to hide them.
func (e *Encoders) SavingNotices() []notice.Note {
	if e.info.Rows >= ridge.ClusterRows {
		return nil
	}
	return []notice.Note{notice.Notef(noteFewRows,
		"the saved model holds each column's mean, spread and range, which tell much about only %d rows; share it as you would the data", e.info.Rows)}
}

// featureGraphs returns [Encoders.EncodeFeatures] as ONNX.
func (e *Encoders) featureGraphs() (export.Graphs, error) {
	graphs := export.Graphs{Feature: e.droppedEncoder}
	var prepareErr, featureErr error
	graphs.Prepare, prepareErr = e.features.ONNX()
	if e.Recoder != nil {
		graphs.Feature, featureErr = e.Recoder.FeatureONNX()
	}
	return graphs, errors.Join(prepareErr, featureErr)
}

// graphs returns [Encoders.encode] as ONNX.
func (e *Encoders) graphs() (export.Graphs, error) {
	graphs, err := e.featureGraphs()
	if err != nil || e.Recoder == nil {
		return graphs, err
	}
	graphs.Label, err = e.Recoder.LabelONNX()
	return graphs, err
}

// EncoderModel returns CLIP2LE's two encoders as a model.
func (p *Pipeline) EncoderModel(e *Encoders) (*export.Model, error) {
	graphs, err := e.graphs()
	if err != nil {
		return nil, err
	}
	return export.New(graphs, e.infoWith(nil, slices.Concat(p.Notices, e.Notices)))
}

// ClassifierModel returns a classifier on top of e as a model. The graph maps the results of
// [Encoders.EncodeFeatures] to a probability for each label. It has no second input if there is no code.
func (e *Encoders) ClassifierModel(graph []byte, settings map[string]string, notes []notice.Note) (*export.Model, error) {
	graphs, err := e.featureGraphs()
	if err != nil {
		return nil, err
	}
	graphs.Head = graph
	return export.Classifier(graphs, e.infoWith(settings, notes))
}

// enhancerModel returns the model that gives new rows what the job gave the fitted ones.
func (e *Encoders) enhancerModel(c surrogate, opts Options, out *Outcome) (*export.Model, error) {
	graphs, err := e.graphs()
	if err != nil {
		return nil, err
	}
	if graphs.Head, err = c.ONNX(); err != nil {
		return nil, err
	}
	info := e.infoWith(opts.methodSettings(), out.Notices)
	info.Sharpness, info.Head = string(out.Sharpness), out.Head
	info.Unlabelled = true
	if e.Recoder != nil {
		info.Settings["recoded"] = string(opts.recipient().HandOver)
	}
	if out.Fit == nil {
		return export.New(graphs, info)
	}
	kind, _ := out.Fit.LabelsAre()
	info.LabelsAre, info.Machines = string(kind), machineNames(e.Input)
	if kind == enhance.Top {
		info.Settings["method.mass"] = cmp.Or(info.Settings["method.mass"], defaultMass)
	}
	if kind == enhance.Votes && graphs.Label != nil && e.Input.Ballots != nil {
		if graphs.Label, err = onCounts(graphs.Label, e.Input.Codes.Label.Cols, len(info.Schema.Labels)); err != nil {
			return nil, err
		}
	}
	return export.New(graphs, info)
}

// defaultMass is that of [enhance.Posterior]. A model records it, since its labels mean nothing without it.
const defaultMass = "0.5"

// onCounts makes a label encoder take counts of votes. It was trained on each row's commonest answers.
func onCounts(encoder []byte, codeWidth, labels int) ([]byte, error) {
	return onnxgraph.Map("commonest", labels, codeWidth, func(g *onnxgraph.Graph, counts onnxgraph.Value) onnxgraph.Value {
		counts = g.Op("Where", g.Op("IsNaN", counts), g.Scalar(0), counts)
		most := g.OpWith("ReduceMax", onnxgraph.Attrs{"axes": []int{1}}, counts)
		commonest := g.OpWith("Cast", onnxgraph.Attrs{"to": onnxgraph.Float}, g.Op("Equal", counts, most))
		voted := g.Op("Greater", most, g.Scalar(0))
		return g.Inline(encoder, g.Op("Where", voted, commonest, g.Scalar(float32(math.NaN()))))[0]
	})
}
