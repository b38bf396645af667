package pipeline

import (
	"context"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
)

// Suspects ranks the table's rows by how strongly their features contradict their labels.
// If the method is posterior, its settings say what the labels are.
func Suspects(ctx context.Context, table *dataset.Table, opts Options) ([]enhance.Suspect, error) {
	opts.NoRecode = true
	p, err := Open(ctx, table, opts)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	e, err := p.FitEncoders(ctx, p.Rows, nil)
	if err != nil {
		return nil, err
	}
	return e.suspects(ctx, e.Input, opts.Method)
}

// suspectsBeside ranks all the table's rows. It fits a regression only if the outcome has none on all of them.
func (p *Pipeline) suspectsBeside(ctx context.Context, e *Encoders, out *Outcome) (_ []enhance.Suspect, err error) {
	if out.Fit != nil && out.Sampled == nil {
		return out.Fit.Suspects(ctx)
	}
	in := e.Input
	if out.Sampled != nil {
		in.Labels, in.Ballots = p.Rows.Labels, p.Rows.Ballots
		if in.Features, err = e.features.Run(ctx, p.Rows.Features); err != nil {
			return nil, err
		}
	}
	return e.suspects(ctx, in, p.opts.Method)
}

func (e *Encoders) suspects(ctx context.Context, in enhance.Input, method enhance.Method) ([]enhance.Suspect, error) {
	in.Codes = nil // a row's code has seen the very labels in question
	posterior, _ := asPosterior(method)
	return e.suited(posterior).Suspects(ctx, in)
}
