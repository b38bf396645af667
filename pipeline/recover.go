package pipeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/clip2le/clip2le/enhance"
)

// Recover runs a method on the rows that e was fitted on. The known rows may be nil. If they are
// not, pass them to [Encoders.Calibrate] as well, since few methods learn from them themselves.
func (e *Encoders) Recover(ctx context.Context, to Recipient, known *enhance.KnownRows) (*enhance.Result, error) {
	in, notes, err := e.share(ctx, to)
	if err != nil {
		return nil, err
	}
	in.Known = known
	method := to.Method
	if posterior, ok := asPosterior(method); ok {
		method = e.suited(posterior)
	}
	recovered, err := method.Enhance(ctx, in)
	if err != nil {
		return nil, err
	}
	result := *recovered
	result.Notices = slices.Concat(notes, recovered.Notices)
	return &result, nil
}

// Calibrate fits a result of [Encoders.Recover] to the known rows.
func (e *Encoders) Calibrate(ctx context.Context, result *enhance.Result, known *enhance.KnownRows) (*enhance.Calibration, error) {
	return enhance.Calibrate(ctx, e.Input, result, known.Rows, known.Values)
}

// asPosterior returns the method's settings if it is posterior, and otherwise that method's defaults.
func asPosterior(method enhance.Method) (_ enhance.Posterior, ok bool) {
	switch method := method.(type) {
	case enhance.Posterior:
		return method, true
	case *enhance.Posterior:
		return *method, true
	}
	return enhance.Posterior{}, false
}

// suited tells posterior what the options and the table say about the labels, unless it has a setting of its own.
func (e *Encoders) suited(posterior enhance.Posterior) enhance.Posterior {
	posterior.LabelsAre = cmp.Or(posterior.LabelsAre, e.labelsAre)
	if posterior.LabelsAre == "" && e.cut {
		posterior.LabelsAre = enhance.Top
	}
	return posterior
}
