// Package enhance recovers label distributions from 0/1 labels. Each method is a [Method].
package enhance

import (
	"context"

	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models/prepare"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/votes"
)

// Method is a label enhancement method. The zero value of each method in this
// package has its default settings.
type Method interface {
	// Enhance recovers one distribution per row. It does not change in.
	Enhance(ctx context.Context, in Input) (*Result, error)
}

// Input is all that a method may see. It holds no true distributions but those that the user gives as Known.
type Input struct {
	// Features is n x F, unscaled, with no missing cells. For [Posterior], F may be 0.
	Features matrix.Matrix
	// Labels is n x L and holds 0, 1, or NaN for unknown. Where a method needs a
	// set of labels, any other value counts as positive above 0.5.
	Labels *matrix.Dense
	// Codes is CLIP2LE's recoding of the rows, or nil to work on Features alone.
	Codes *Codes
	// Seed fixes every random choice.
	Seed uint64

	// Ballots holds what people answered, or is nil. Labels is then Ballots.Labels(n), for the methods that take nothing else.
	Ballots *votes.Ballots
	// Blocks says which columns of Features belong together, or is nil if all do.
	Blocks *Blocks
	// Known holds a few rows whose distributions are known, or is nil. [Posterior] learns from them
	// under [Votes] and [Consensus]. For any method, pass them to [Calibrate] afterwards.
	Known *KnownRows
	// Verified holds the labels that the user has checked, as 0/1 values, or is nil. They need not be a random sample.
	Verified *KnownRows
	// Predictions holds what other predictors than the regression say about the rows.
	Predictions []Prediction
	// Machines says for each of Ballots.Annotators whether it is a model or a rule. Nil means that none is.
	Machines []bool
	// LabelNames holds the labels' names, or is nil. They tell the order and the values of a rating scale's steps.
	LabelNames []string

	// Checked spares the method scans that the pipeline has made. Other callers leave it zero.
	Checked prepare.Checked
}

// Blocks cuts the features into runs of columns that have one source each, such as a table's own
// columns and the vector of a text. [Posterior] weighs each block by how well it predicts the labels.
type Blocks struct {
	// Widths holds each block's number of columns, from left to right.
	Widths []int
}

// KnownRows holds the true distributions of a few rows, which should be a random sample.
type KnownRows struct {
	// Rows counts from 0.
	Rows []int
	// Values has a distribution, or counts of votes, for each of Rows.
	Values *matrix.Dense
}

// Codes is what CLIP2LE hands to a method.
type Codes struct {
	// Feature is n x d.
	Feature *matrix.Dense
	// Label is n x d, or nil to hand over the feature code alone.
	Label *matrix.Dense
	// HeldBack lists the rows that the encoders never trained on, in rising order.
	HeldBack []int
	// Relevance says for each column of the features how much the feature code depends on it, or is nil.
	Relevance []float32
}

// Result is what a method recovered.
type Result struct {
	// Distribution is n x L. Each row is finite and sums to 1.
	Distribution *matrix.Dense
	// Sharpness says what decided how peaked the rows are.
	Sharpness Sharpness
	// Notices holds remarks for the user.
	Notices []notice.Note
	// Fit is the model behind the result of [Posterior]. It is nil for other methods.
	Fit *Fit
}

// note adds remarks to the result.
func (r *Result) note(notes ...notice.Note) {
	r.Notices = append(r.Notices, notes...)
}

// The kinds of this package's notes.
const (
	// NoteLabelsAre says which [LabelKind] was taken.
	NoteLabelsAre notice.Kind = "labels-are"
	// NoteSharpness says where the sharpness came from.
	NoteSharpness notice.Kind = "sharpness"
	// NoteCrowded counts the rows with more positive labels than the mass allows.
	NoteCrowded notice.Kind = "crowded-rows"
	// NoteFlippedCells says that single cells of the labels look wrong, and how many.
	NoteFlippedCells notice.Kind = "flipped-cells"
	// NoteKnownRows says that known rows changed nothing but themselves.
	NoteKnownRows notice.Kind = "known-rows"
	// NoteCodesUnused says that CLIP2LE's codes added nothing to the features.
	NoteCodesUnused notice.Kind = "codes-unused"
	// NoteStepLimit says that a solver stopped short of its tolerance.
	NoteStepLimit notice.Kind = "step-limit"
)

// Sharpness is the source of a result's sharpness.
type Sharpness string

// The sources of sharpness.
const (
	// Fixed means that the method's own settings decide.
	Fixed Sharpness = "fixed"
	// Inferred means that the rows' counts of positive labels decide.
	Inferred Sharpness = "inferred"
	// Bounded means that the counts only bound the sharpness, or say nothing about it.
	Bounded Sharpness = "bounded"
	// Known means that it was fitted to rows with known distributions.
	Known Sharpness = "known"
)

// handOver returns the features that a published method works on: the codes if there are any.
func (in Input) handOver() matrix.Matrix {
	switch {
	case in.Codes == nil:
		return in.Features
	case in.Codes.Label == nil:
		return in.Codes.Feature
	}
	return matrix.Join(in.Codes.Feature, in.Codes.Label)
}
