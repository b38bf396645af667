package clip2le

import (
	"context"
	"slices"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/export"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/pipeline"
	"github.com/clip2le/clip2le/train"
)

// Recoding is what CLIP2LE made of a table's rows.
type Recoding struct {
	// Feature and Label hold the two codes of each row, with values in (-1, 1).
	Feature, Label *matrix.Dense
	// History holds the losses of each epoch.
	History []train.Epoch
	// BestEpoch is the index in History of the epoch whose weights were kept.
	BestEpoch int
	// Alignment shows what training did to a few rows.
	Alignment train.Alignment
	// Notices holds remarks for the user.
	Notices []notice.Note
}

// Recode trains CLIP2LE's encoders on the table, and returns its rows' codes.
// It ignores the options that concern enhancement.
func Recode(ctx context.Context, table *dataset.Table, opts Options) (*Recoding, error) {
	recoding, _, err := recode(ctx, table, opts, false)
	return recoding, err
}

// FitEncoders is [Recode], and also returns the encoders as a model.
func FitEncoders(ctx context.Context, table *dataset.Table, opts Options) (*Recoding, *export.Model, error) {
	return recode(ctx, table, opts, true)
}

func recode(ctx context.Context, table *dataset.Table, opts Options, wantModel bool) (_ *Recoding, _ *export.Model, err error) {
	defer parallel.Recover(&err)
	opts.NoRecode = false
	p, err := pipeline.Open(ctx, table, opts)
	if err != nil {
		return nil, nil, err
	}
	defer p.Close()
	e, err := p.FitEncoders(ctx, p.Rows, nil)
	if err != nil {
		return nil, nil, err
	}
	defer e.Close()
	if e.Recoder == nil {
		return nil, nil, notice.Errorf(notice.BadData, "the table has no features, text or images to recode")
	}
	recoding := recodingOf(e.Recoder)
	recoding.Notices = slices.Concat(p.Notices, e.Notices)
	if !wantModel {
		return recoding, nil, nil
	}
	model, err := p.EncoderModel(e)
	return recoding, model, err
}

func recodingOf(r *train.Recoder) *Recoding {
	if r == nil {
		return nil
	}
	return &Recoding{
		Feature: r.FeatureCodes, Label: r.LabelCodes, History: r.History, BestEpoch: r.BestEpoch, Alignment: r.Alignment,
		Notices: r.Notices,
	}
}

// Embedding is what the pretrained encoders made of a table's text and image columns.
type Embedding struct {
	// Vectors holds each column's vector, side by side. Those of a missing value are NaN.
	Vectors *matrix.Dense
	// Names has a name for each column of Vectors, such as "review[0]".
	Names []string
	// Encoders has an entry for each of the table's text and image columns.
	Encoders []export.Encoder
	// Notices holds remarks for the user.
	Notices []notice.Note
}

// Embed returns the pretrained encoders' own vectors of the table's text and image columns. It needs
// no labels. Of the options it reads TextModel, TextPrompt, ImageModel and Runtime.
func Embed(ctx context.Context, table *dataset.Table, opts Options) (*Embedding, error) {
	return embed(ctx, table, pipeline.OwnVector, opts)
}

// EmbedFeatures is [Embed] for what a fit and its saved model take: each text's vector is followed by some of the encoder's inner layers.
func EmbedFeatures(ctx context.Context, table *dataset.Table, opts Options) (*Embedding, error) {
	return embed(ctx, table, pipeline.WithInnerLayers, opts)
}

func embed(ctx context.Context, table *dataset.Table, depth pipeline.Depth, opts Options) (_ *Embedding, err error) {
	defer parallel.Recover(&err)
	if table == nil || len(table.Content) == 0 {
		return nil, notice.Errorf(notice.BadData, "the table has no text or image column").Trying("text", "").Trying("image", "")
	}
	embedded, err := pipeline.Embed(ctx, nil, table.Content, depth, opts)
	if err != nil {
		return nil, err
	}
	names := export.Info{Encoders: embedded.Encoders}.FeatureNames()
	return &Embedding{Vectors: matrix.ToDense(embedded.Features), Names: names, Encoders: embedded.Encoders, Notices: embedded.Notices}, nil
}
