package pipeline

import (
	"context"

	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/notice"
)

// HandOver says what a method gets of CLIP2LE's codes.
type HandOver string

// The hand-overs.
const (
	// BothCodes is the paper's: the two codes side by side take the place of the features.
	BothCodes HandOver = "both"
	// FeatureCode leaves out the label code.
	FeatureCode HandOver = "features"
	// IfItHelps is FeatureCode where held-back rows show the code to predict the labels clearly
	// better than the features do. Elsewhere the method runs as it would without CLIP2LE.
	IfItHelps HandOver = "auto"
)

// Recipient is an enhancement method, and what it is to get of the codes.
type Recipient struct {
	Method   enhance.Method
	HandOver HandOver
}

// Check reports a hand-over that is none of the three. The empty one stands for [IfItHelps].
func (h HandOver) Check() error {
	switch h {
	case "", IfItHelps, FeatureCode, BothCodes:
		return nil
	}
	return notice.Errorf(notice.BadOption, "unknown hand-over %q; choose from %s, %s, %s", h, IfItHelps, FeatureCode, BothCodes)
}

// optional reports whether the method may do without the code. It may not if the features are too wide for it.
func (r Recipient) optional(in enhance.Input) bool {
	return r.HandOver == IfItHelps && enhance.CheckSize(r.Method, in.Features, in.Labels.Cols, 0) == nil
}

// checkSize refuses, before CLIP2LE trains, an input that the method would refuse afterwards.
func (r Recipient) checkSize(in enhance.Input, opts Options) error {
	codeColumns := opts.Train.CodeWidthFor(columnsOf(in.Features), in.Labels.Cols)
	switch {
	case opts.NoRecode:
		codeColumns = 0
	case r.HandOver == BothCodes:
		codeColumns *= 2
	}
	return enhance.CheckSize(r.Method, in.Features, in.Labels.Cols, codeColumns)
}

// mayGainFromCodes reports whether codes are worth training for r. Only posterior can tell beforehand that they are not.
func (e *Encoders) mayGainFromCodes(r Recipient) bool {
	posterior, ok := asPosterior(r.Method)
	return !ok || r.HandOver != IfItHelps || e.suited(posterior).MayGainFromCodes(e.Input)
}

// share returns e's input with only the codes that the method is to get, and a note if that is none.
func (e *Encoders) share(ctx context.Context, r Recipient) (enhance.Input, []notice.Note, error) {
	in := e.Input
	if in.Codes == nil || r.HandOver == BothCodes {
		return in, nil, nil
	}
	if e.codesUseless {
		in.Codes = nil
		return in, []notice.Note{notice.Notef(enhance.NoteCodesUnused, "CLIP2LE was left out: it has no useless columns to find in these features")}, nil
	}
	codes := *in.Codes
	codes.Label = nil
	in.Codes = &codes
	if _, judgesItself := asPosterior(r.Method); judgesItself || !r.optional(in) {
		return in, nil, nil
	}
	helps, err := e.Recoder.Helps(ctx)
	if err != nil || helps {
		return in, nil, err
	}
	in.Codes = nil
	note := notice.Notef(enhance.NoteCodesUnused, "the CLIP2LE codes were left out: no held-back rows showed that they beat the features")
	return in, []notice.Note{note.Trying("recoded", string(FeatureCode)).Trying("recoded", string(BothCodes))}, nil
}
