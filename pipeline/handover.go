package pipeline

import (
	"context"

	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/train"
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

// share returns in with only the codes that the method is to get, and a note if that is none.
func (r Recipient) share(ctx context.Context, in enhance.Input, recoder *train.Recoder) (enhance.Input, []notice.Note, error) {
	if in.Codes == nil || r.HandOver == BothCodes {
		return in, nil, nil
	}
	codes := *in.Codes
	codes.Label = nil
	in.Codes = &codes
	if _, judgesItself := asPosterior(r.Method); judgesItself || !r.optional(in) {
		return in, nil, nil
	}
	helps, err := recoder.Helps(ctx)
	if err != nil || helps {
		return in, nil, err
	}
	in.Codes = nil
	note := notice.Notef(enhance.NoteCodesUnused, "the CLIP2LE codes were left out: no held-back rows showed that they beat the features")
	return in, []notice.Note{note.Trying("recoded", string(FeatureCode)).Trying("recoded", string(BothCodes))}, nil
}
