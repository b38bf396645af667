// Package learner holds the mathematics of the downstream learners. Each is a [Fit] function
// from a [Problem] to a [Predictor], which runs in Go and can be written as an ONNX graph.
//
// The default is [Ensemble], a case of knowledge distillation: a kernel machine is the teacher, and
// networks are its students. The other neural learners share that network, and differ in their [objective].
package learner

import (
	"context"
	"math/rand/v2"

	"github.com/clip2le/clip2le/internal/duplicate"
	"github.com/clip2le/clip2le/matrix"
)

// Kind says what the 0/1 labels of the training rows mean.
type Kind int

// The kinds of supervision.
const (
	// Sets are complete sets of labels. NaN is unknown.
	Sets Kind = iota
	// Candidates hold the one true class among false ones.
	Candidates
	// Positives are some of the true labels, usually one.
	Positives
	// Classes have one true class per row. Classes that tie in a vote share the row.
	Classes
)

// Rows is all that a predictor may see of some rows.
type Rows struct {
	// Features is unscaled and has no missing cells.
	Features matrix.Matrix
	// Code is CLIP2LE's feature code, or nil.
	Code *matrix.Dense
}

func (r Rows) take(rows []int) Rows {
	taken := Rows{Features: matrix.Take(r.Features, rows)}
	if r.Code != nil {
		taken.Code = r.Code.Take(rows)
	}
	return taken
}

// Labelled is rows with their labels.
type Labelled struct {
	Rows
	Labels *matrix.Dense
}

// Problem is all that a learner may see. Unless Kind is Sets, every row has a positive label and no NaN.
type Problem struct {
	Kind Kind
	// Labelled holds at least two training rows.
	Labelled
	// Shares holds the share of a row's voters who gave each label, or is nil if there was no vote.
	Shares *matrix.Dense
	// Soft holds an enhancement method's distributions, for [Enhanced] and [SoftLabels].
	Soft *matrix.Dense
	// Flagged marks the rows whose labels are probably wrong, for [DropFlagged].
	Flagged []bool

	// Copies groups the rows with equal features. Groups joins to those the rows with one id,
	// and no split parts one of its groups.
	Copies, Groups duplicate.Groups
	// Blocks holds the widths of the table's own columns and of each pretrained vector, or is nil.
	Blocks []int
	// BlockWeights is set by a fit that weighs the Blocks: the share that it gave to each.
	BlockWeights []float64

	// LabelCode is CLIP2LE's label code. It is set for the paper's hand-over alone, in which
	// enhancement works on both codes, and the classifier on the feature code without the features.
	LabelCode *matrix.Dense
	// Unseen lists the rows that CLIP2LE's encoders did not train on.
	Unseen []int

	// Validation, if not nil, chooses epochs and weights. Otherwise some training rows are held out for that.
	Validation *Labelled
	// Complete says that Validation has complete label sets, although Kind is Positives.
	Complete bool
	// OnlyScored says that the predictor will not be saved. A kernel machine then keeps its
	// rows for landmarks, which spares a second fit.
	OnlyScored bool
	Seed       uint64
}

// Fit trains a learner.
type Fit func(ctx context.Context, p *Problem) (*Predictor, error)

// The random streams that one seed feeds.
const (
	streamOrder = 0x1ea52 + iota
	streamSample
	streamEnhancer
	streamNetwork // and one more for each further network
)

func (p *Problem) rng(stream uint64) *rand.Rand { return rand.New(rand.NewPCG(p.Seed, stream)) }

// targets returns all that the table says of the rows, as the kind's loss takes it. The caller must not change it.
func (p *Problem) targets() *matrix.Dense {
	if p.Shares != nil {
		return p.Shares
	}
	return p.Kind.targets(p.Labels)
}

// source returns what a single model classifies.
func (p *Problem) source() source {
	switch {
	case p.Code == nil:
		return features
	case p.LabelCode != nil:
		return code
	}
	return featuresAndCode
}

// enhancerInput returns what a published method's enhancement stage works on, given its classifier's scaled input.
func (p *Problem) enhancerInput(scaled matrix.Matrix) matrix.Matrix {
	if p.LabelCode == nil {
		return scaled
	}
	codes := matrix.Join(p.Code, p.LabelCode)
	return standardScaling(codes).apply(codes)
}
