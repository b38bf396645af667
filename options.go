package clip2le

import (
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/pipeline"
)

// Options holds the choices of a run; [pipeline.Options] describes its fields. The zero value is the
// default: CLIP2LE with the built-in prior and MLP encoders, followed by [enhance.Posterior].
type Options = pipeline.Options

// Known holds the true distributions of a few rows: their numbers in Rows, and a distribution or counts of votes in Values.
type Known = enhance.KnownRows

// The values of [Options].HandOver.
const (
	IfItHelps   = pipeline.IfItHelps
	FeatureCode = pipeline.FeatureCode
	BothCodes   = pipeline.BothCodes
)
