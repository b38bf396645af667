package pipeline

import (
	"context"
	"errors"
	"slices"

	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/export"
	"github.com/clip2le/clip2le/internal/duplicate"
	"github.com/clip2le/clip2le/internal/scale"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models/prepare"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/train"
)

// Encoders is the fitted way from rows to a method's input: it fills and bounds the cells, runs
// the backbone, and adds CLIP2LE's codes.
type Encoders struct {
	// Input is that of the rows that it was fitted on. It outlives [Encoders.Close].
	Input enhance.Input
	// Recoder is nil without CLIP2LE.
	Recoder *train.Recoder
	// Notices holds the remarks on the fit.
	Notices []notice.Note

	features *prepare.Features
	// codesUseless says that the recipient was known, before CLIP2LE trained, to gain nothing from it.
	codesUseless bool
	// droppedEncoder is the feature encoder's graph, after [Encoders.DropRecoder].
	droppedEncoder []byte
	// info is what a saved model says about the table and the encoders.
	info export.Info
	// labelsAre and cut are the pipeline's.
	labelsAre enhance.LabelKind
	cut       bool
}

// FitEncoders fits on some of the pipeline's rows. A method that is given is asked first whether
// they are too many for it, so that nothing trains in vain. The caller closes the result.
func (p *Pipeline) FitEncoders(ctx context.Context, rows Rows, next *Recipient) (*Encoders, error) {
	if err := checkMemory(rows, p.opts); err != nil {
		return nil, err
	}
	scaler, copies := p.scaler, p.Duplicates
	if rows.Features != p.Rows.Features {
		scaler, copies = p.fitScaler(rows.Features), duplicate.Find(rows.Features)
	}
	features, prepared, err := prepare.Fit(ctx, rows.Features, scaler, prepare.Vectors{Width: p.vectorWidth(), Pair: p.textPair()}, p.opts.Backbone)
	if err != nil {
		return nil, err
	}
	e := &Encoders{features: features, info: p.describe(rows, scaler), labelsAre: p.opts.LabelsAre, cut: p.cut}
	e.Input = enhance.Input{Features: prepared, Labels: rows.Labels, Ballots: rows.Ballots, Blocks: p.blocks(prepared), Seed: p.opts.Seed}
	rows.addTo(&e.Input)
	e.Input.LabelNames = p.info.Schema.Labels
	e.Input.Checked = prepare.MarkChecked(prepared, rows.Labels, copies)
	if next != nil {
		if err := next.checkSize(e.Input, p.opts); err != nil {
			return nil, err
		}
	}
	if p.opts.NoRecode {
		return e, nil
	}
	e.codesUseless = next != nil && !e.mayGainFromCodes(*next)
	if e.codesUseless && p.opts.LazyRecode {
		return e, nil
	}
	if err := p.OpenPrior(ctx); err != nil {
		return nil, err
	}
	cfg := p.opts.Train
	if next != nil && next.optional(e.Input) {
		cfg.StopIfUseless = true
	}
	if p.prior != nil {
		cfg.Prior = p.prior
	}
	if e.Input.Codes, e.Recoder, err = enhance.Recode(ctx, e.Input, cfg); err != nil {
		return nil, err
	}
	e.Notices = e.Recoder.Notices
	return e, nil
}

// vectorWidth returns the number of values that the pretrained encoders give a row.
func (p *Pipeline) vectorWidth() int { return widthOf(p.info.Encoders) }

// ShareBackbone runs the backbone on all rows, so that several fits need not each run it. It is
// frozen and maps each row on its own. Where cells are missing, each fit fills them in its own
// way, and so nothing is shared. Fits made after it cannot be saved.
func (p *Pipeline) ShareBackbone(ctx context.Context) error {
	if p.opts.Backbone == nil || slices.ContainsFunc(scale.Values(p.Rows.Features), isNaN) {
		return nil
	}
	_, encoded, err := prepare.Fit(ctx, p.Rows.Features, p.scaler, prepare.Vectors{Width: p.vectorWidth()}, p.opts.Backbone)
	if err != nil {
		return err
	}
	p.Rows.Features, p.scaler = encoded, scale.Fit(encoded)
	p.opts.Backbone = nil
	return nil
}

func isNaN(v float32) bool { return v != v }

// EncodeFeatures passes further rows' checked features through. The code is nil without CLIP2LE.
func (e *Encoders) EncodeFeatures(ctx context.Context, x matrix.Matrix) (prepared matrix.Matrix, code *matrix.Dense, err error) {
	if prepared, err = e.features.Run(ctx, x); err != nil {
		return nil, nil, err
	}
	if e.Recoder == nil {
		return prepared, nil, nil
	}
	code, err = e.Recoder.EncodeFeatures(ctx, prepared)
	return prepared, code, err
}

// encode passes further rows through, with their labels.
func (e *Encoders) encode(ctx context.Context, rows Rows) (enhance.Input, error) {
	prepared, code, err := e.EncodeFeatures(ctx, rows.Features)
	in := enhance.Input{Features: prepared, Labels: rows.Labels, Ballots: rows.Ballots}
	if err != nil || code == nil {
		return in, err
	}
	in.Codes = &enhance.Codes{Feature: code}
	in.Codes.Label, err = e.Recoder.EncodeLabels(ctx, rows.Labels)
	return in, err
}

// ForgetRows lets go of the fitted rows, for a model that outlives its fit.
func (e *Encoders) ForgetRows() { e.Input = enhance.Input{} }

// DropRecoder frees CLIP2LE's encoders, for a classifier that turns out not to use the code. Its
// saved model still holds the feature encoder, as a part that can be exported.
func (e *Encoders) DropRecoder() error {
	if e.Recoder == nil {
		return nil
	}
	graph, err := e.Recoder.FeatureONNX()
	err = errors.Join(err, e.Recoder.Close())
	e.Recoder, e.droppedEncoder = nil, graph
	return err
}

// Close frees CLIP2LE's encoders, but not the backbone or the prior.
func (e *Encoders) Close() error {
	if e.Recoder == nil {
		return nil
	}
	return e.Recoder.Close()
}
