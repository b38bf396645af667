package train

import (
	"cmp"
	"math"

	"github.com/clip2le/clip2le/models"
	"github.com/clip2le/clip2le/models/prepare"
	"github.com/clip2le/clip2le/notice"
)

// Objective is a variant of contrastive training.
type Objective string

// The objectives.
const (
	// CLIP is the contrastive loss alone.
	CLIP Objective = "clip"
	// Mask is MaskCLIP. It adds self-distillation from masked features, and the prediction of hidden labels.
	Mask Objective = "mask"
	// Meta is MetaCLIP. On every pass it thins out the rows whose label patterns are common.
	Meta Objective = "meta"
)

// DefaultOTWeight is the paper's weight of the optimal transport term.
const DefaultOTWeight = 1e-3

const defaultCodeWidth = 32

// Config holds the settings of [Fit]. The zero value of each field is its default.
type Config struct {
	// Encoder is the feature encoder, by default [models.MLP]. If it has a method
	// EpochFactor() int, the default number of epochs is multiplied by that.
	Encoder models.Encoder
	// Prior, if any, runs once on each distinct label row, under the label encoder.
	// It stays the caller's, to close after the [Recoder]'s last use.
	Prior models.Frozen
	// Checked spares [Fit] scans that the pipeline has made. Other callers leave it zero.
	Checked prepare.Checked `json:"-"`

	// Objective defaults to [CLIP].
	Objective Objective
	// SampleWeights learns a weight for each row's loss.
	SampleWeights bool
	// LearnedPrototypes trains two random matrices in place of the frozen prototypes.
	LearnedPrototypes bool
	// PrototypePerLabel takes one prototype for each label, as [models.Prototypes] does, in place of
	// [models.SpanningPrototypes]. With few labels the loss then sees only a small part of each code.
	PrototypePerLabel bool

	// OTWeight weighs the optimal transport term. nil means [DefaultOTWeight], and new(0.0) removes the term.
	OTWeight *float64
	// OTEpsilon is Sinkhorn's entropic smoothing, from 1e-6 to 1000. The default is 0.05.
	OTEpsilon float64
	// OTRounds is the number of Sinkhorn rounds. The default is 5, from a close first guess.
	OTRounds int

	// CodeWidth is the width of both codes, from 2 to 1,024. The default is the
	// number of features and labels, or 32 if that is less.
	CodeWidth int
	// Epochs limits training. An epoch is one pass over the training rows, or over
	// 65,536 of them if there are more. The default is 200, or as many as take 6,000 steps.
	Epochs int
	// NoEarlyStopping holds no rows back, and trains for all the epochs.
	NoEarlyStopping bool
	// StopIfUseless also ends training once the held-back rows show that the feature code is not
	// going to predict the labels better than the features do. See [Recoder.Helps].
	StopIfUseless bool
	// BatchSize is the most rows in a step, from 2 to 16,384. The default is 256.
	BatchSize int
	// LearningRate is AdamW's. The default is 0.002.
	LearningRate float64
	// Seed fixes every random choice.
	Seed uint64
}

// Check reports the first setting that is out of range. [Fit] calls it too.
func (c Config) Check() error {
	c = c.withDefaults()
	if c.Objective != CLIP && c.Objective != Mask && c.Objective != Meta {
		return notice.Errorf(notice.BadOption, "unknown objective %q; use %s, %s or %s", c.Objective, CLIP, Mask, Meta)
	}
	for _, s := range []struct {
		name          string
		value, lo, hi float64
	}{
		{"OT weight", *c.OTWeight, 0, math.Inf(1)},
		{"OT epsilon", c.OTEpsilon, 1e-6, 1000},
		{"number of OT rounds", float64(c.OTRounds), 1, 100_000},
		{"code width", float64(cmp.Or(c.CodeWidth, 2)), 2, 1024},
		{"number of epochs", float64(c.Epochs), 0, math.Inf(1)},
		{"batch size", float64(cmp.Or(c.BatchSize, 2)), 2, 16384},
		{"learning rate", c.LearningRate, 0, math.Inf(1)},
	} {
		switch {
		case s.value >= s.lo && s.value <= s.hi && !math.IsInf(s.value, 0):
		case math.IsInf(s.hi, 0):
			return notice.Errorf(notice.BadOption, "the %s must be finite and not negative, not %g", s.name, s.value)
		default:
			return notice.Errorf(notice.BadOption, "the %s must be from %g to %g, not %g", s.name, s.lo, s.hi, s.value)
		}
	}
	return nil
}

// CodeWidthFor returns the width that both codes have on a table with so many features and labels.
func (c Config) CodeWidthFor(features, labels int) int {
	return cmp.Or(c.CodeWidth, min(defaultCodeWidth, features+labels))
}

// withDefaults fills the defaults that do not depend on the data.
func (c Config) withDefaults() Config {
	if c.Encoder == nil {
		c.Encoder = models.MLP{}
	}
	c.Objective = cmp.Or(c.Objective, CLIP)
	c.OTWeight = cmp.Or(c.OTWeight, new(DefaultOTWeight))
	c.OTEpsilon = cmp.Or(c.OTEpsilon, 0.05)
	c.OTRounds = cmp.Or(c.OTRounds, 5)
	c.LearningRate = cmp.Or(c.LearningRate, 2e-3)
	return c
}
