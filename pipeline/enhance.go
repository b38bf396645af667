package pipeline

import (
	"context"
	"slices"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/export"
	"github.com/clip2le/clip2le/train"
)

// Job is one run of the main job. The root package documents the fields.
type Job struct {
	Options
	Recipient
	Known  *enhance.KnownRows
	Sample int
	// WantModel and WantSuspects ask for those fields of the [Outcome].
	WantModel, WantSuspects bool
}

// Outcome is all that a [Job] has made.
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
	// Head is nil unless a model was fitted, for saving or for the rows outside the sample.
	Head  *export.HeadScore
	Model *export.Model
}

// Enhance recovers a distribution for each row of the table.
func Enhance(ctx context.Context, table *dataset.Table, job Job) (*Outcome, error) {
	p, err := Open(ctx, table, job.Options)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	s, err := drawSample(p.Rows, job)
	if err != nil {
		return nil, err
	}
	e, err := p.FitEncoders(ctx, s.rows, &job.Recipient)
	if err != nil {
		return nil, err
	}
	defer e.Close()

	result, err := e.Recover(ctx, job.Recipient, s.known)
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
	if job.WantSuspects {
		if out.Suspects, err = p.jobSuspects(ctx, e, job, out); err != nil {
			return nil, err
		}
	}
	if job.WantModel || s.numbers != nil {
		if err := p.generalise(ctx, e, s, job, out); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// generalise carries the outcome to rows that the method did not see: those outside the sample,
// and those that a saved model will get.
func (p *Pipeline) generalise(ctx context.Context, e *Encoders, s sample, job Job, out *Outcome) error {
	c, score, err := fitCarrier(ctx, e.Input, &out.Result)
	if err != nil {
		return err
	}
	out.Head = score
	out.Notices = slices.Concat(out.Notices, judgeCarrier(score, &out.Result))
	if s.numbers != nil {
		if out.Distribution, err = s.extend(ctx, out.Distribution, p.Rows, e, c); err != nil {
			return err
		}
	}
	if job.WantModel {
		out.Model, err = e.enhancerModel(c, job, out)
	}
	return err
}
