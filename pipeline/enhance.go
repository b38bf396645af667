package pipeline

import (
	"context"
	"slices"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/export"
	"github.com/clip2le/clip2le/train"
)

// Outcome is all that [Enhance] has made.
type Outcome struct {
	// Result has a distribution for each row of the table, and the notes of every step.
	enhance.Result
	// Recoder is nil without CLIP2LE. It is closed.
	Recoder *train.Recoder
	// Calibration is nil without known rows.
	Calibration *enhance.Calibration
	// Sampled numbers the rows that the method saw, or is nil if it saw all.
	Sampled  []int
	Suspects []enhance.Suspect
	// FullFit is posterior's fit on all rows. Where that is not Fit, it is there only if something needed it.
	FullFit *enhance.Fit
	// Head is nil unless a model was fitted, for saving or for the rows outside the sample.
	Head  *export.HeadScore
	Model *export.Model
}

// Enhance recovers a distribution for each row of the table, and fits a model for new rows if one is wanted.
func Enhance(ctx context.Context, table *dataset.Table, opts Options, wantModel bool) (*Outcome, error) {
	if wantModel {
		opts.LazyRecode = false // a saved model gives the codes too
	}
	p, err := Open(ctx, table, opts)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	s, err := drawSample(p.Rows, opts)
	if err != nil {
		return nil, err
	}
	recipient := opts.recipient()
	e, err := p.FitEncoders(ctx, s.rows, &recipient)
	if err != nil {
		return nil, err
	}
	defer e.Close()
	if err := p.addNames(ctx, e, table, s.numbers); err != nil {
		return nil, err
	}

	result, err := e.Recover(ctx, recipient, s.known)
	if err != nil {
		return nil, err
	}
	out := &Outcome{Result: *result, Recoder: e.Recoder, Sampled: s.numbers}
	if s.known != nil {
		if out.Calibration, err = e.Calibrate(ctx, result, s.known); err != nil {
			return nil, err
		}
		out.Result = out.Calibration.Result
	}
	out.Notices = slices.Concat(p.Notices, s.notices, e.Notices, p.weighingNotices(result), out.Notices)
	if wantModel || s.numbers != nil && !p.Rows.beyondModel() {
		if err := p.generalise(ctx, e, s, out, wantModel); err != nil {
			return nil, err
		}
	}
	if err := p.judgeAllRows(ctx, e, out); err != nil {
		return nil, err
	}
	return out, nil
}

// generalise carries the outcome to rows that the method did not see: those outside the sample,
// and those that a saved model will get.
func (p *Pipeline) generalise(ctx context.Context, e *Encoders, s sample, out *Outcome, wantModel bool) error {
	c, score, err := fitSurrogate(ctx, e.Input, &out.Result)
	if err != nil {
		return err
	}
	out.Head = score
	out.Notices = slices.Concat(out.Notices, judgeSurrogate(score, &out.Result))
	if s.numbers != nil && !p.Rows.beyondModel() {
		if out.Distribution, err = s.extend(ctx, out.Distribution, p.Rows, e, c); err != nil {
			return err
		}
	}
	if wantModel {
		out.Notices = slices.Concat(out.Notices, p.Rows.modelNotices())
		out.Notices = append(out.Notices, e.SavingNotices()...)
		out.Model, err = e.enhancerModel(c, p.opts, out)
	}
	return err
}
