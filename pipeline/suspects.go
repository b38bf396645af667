package pipeline

import (
	"context"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
)

// Suspects ranks the table's rows by how strongly their features contradict their labels.
// If the method is posterior, its settings say what the labels are.
func Suspects(ctx context.Context, table *dataset.Table, opts Options) ([]enhance.Suspect, error) {
	p, err := Open(ctx, table, opts)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	p.opts.NoRecode = true
	e, err := p.FitEncoders(ctx, p.Rows, nil)
	if err != nil {
		return nil, err
	}
	if err := p.addNames(ctx, e, table, nil); err != nil {
		return nil, err
	}
	return e.judge(opts.Method).Suspects(ctx, e.Input)
}

// judgeAllRows adds the suspects and the fit on all rows, as far as they are needed. It fits again only if the outcome has no such fit.
func (p *Pipeline) judgeAllRows(ctx context.Context, e *Encoders, out *Outcome) (err error) {
	if out.Sampled == nil {
		out.FullFit = out.Fit
	}
	if out.FullFit == nil && (p.opts.Clean || p.Rows.beyondModel()) {
		if err := p.fitAllRows(ctx, e, out); err != nil {
			return err
		}
	}
	if !p.opts.Suspects {
		return nil
	}
	if out.FullFit != nil {
		out.Suspects, err = out.FullFit.Suspects(ctx)
		return err
	}
	in, err := p.inputOfAllRows(ctx, e, out)
	if err != nil {
		return err
	}
	out.Suspects, err = e.judge(p.opts.Method).Suspects(ctx, in)
	return err
}

func (p *Pipeline) fitAllRows(ctx context.Context, e *Encoders, out *Outcome) error {
	in, err := p.inputOfAllRows(ctx, e, out)
	if err != nil {
		return err
	}
	result, err := e.judge(p.opts.Method).Enhance(ctx, in)
	if err != nil {
		return err
	}
	out.FullFit = result.Fit
	if p.Rows.beyondModel() {
		out.Distribution = result.Distribution
	}
	return nil
}

// inputOfAllRows has no codes, since a row's code has seen the very labels in question.
func (p *Pipeline) inputOfAllRows(ctx context.Context, e *Encoders, out *Outcome) (in enhance.Input, err error) {
	in = e.Input
	in.Codes, in.Known = nil, p.opts.Known
	if out.Sampled != nil {
		in.Labels, in.Ballots = p.Rows.Labels, p.Rows.Ballots
		p.Rows.addTo(&in)
		in.Features, err = e.features.Run(ctx, p.Rows.Features)
	}
	return in, err
}

// judge returns the posterior that judges the labels: the method itself, or else its defaults.
func (e *Encoders) judge(method enhance.Method) enhance.Posterior {
	posterior, _ := asPosterior(method)
	return e.suited(posterior)
}
