package clip2le

import (
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models"
	"github.com/clip2le/clip2le/pipeline"
	"github.com/clip2le/clip2le/runtime"
	"github.com/clip2le/clip2le/tableenc"
	"github.com/clip2le/clip2le/train"
)

// Options holds the choices of a run. The zero value is the default: CLIP2LE
// with the built-in prior and MLP encoders, followed by [enhance.Posterior].
type Options struct {
	// Method recovers the distributions.
	Method enhance.Method
	// LabelsAre says how the labels were made, for [enhance.Posterior] if it has no such setting, and for
	// the suspects. By default the table and its labels tell.
	LabelsAre enhance.LabelKind
	// NoRecode skips CLIP2LE, and gives Method the features themselves.
	NoRecode bool
	// FeaturesOnly always gives Method the feature code. BothCodes gives it the two codes side by side,
	// as the paper does. With neither, a method of package enhance gets the feature code only where
	// held-back rows show it to beat the features, and CLIP2LE stops early where it will not.
	// A method of the caller's own gets both.
	FeaturesOnly, BothCodes bool
	// Prior is the frozen table encoder under the label encoder, and NoPrior leaves it out.
	Prior   tableenc.Prior
	NoPrior bool
	// Backbone, if not nil, is a frozen network that runs once on the unscaled features. Its output takes
	// their place in every later stage. It stays the caller's to close.
	Backbone models.Frozen
	// Train holds CLIP2LE's own settings. Its Prior and Seed are set from the fields here.
	Train train.Config
	// TextModel and ImageModel name the pretrained encoders of the table's text and image columns: a
	// repository on the Hugging Face hub, perhaps as REPO@REVISION, or a folder. The defaults are
	// sentence-transformers/all-MiniLM-L6-v2 and facebook/dinov2-small.
	TextModel, ImageModel string
	// Suspects also ranks the rows as [Suspects] does, but from the run's own fit.
	Suspects bool
	// Known calibrates the result to a few rows with true distributions.
	Known *Known
	// Sample, if positive, fits on that many random rows, the known ones, and a row of each label that
	// those lack. The fitted model gives the rest.
	Sample int
	// Seed fixes every random choice.
	Seed uint64
	// Runtime says where the default prior and the pretrained encoders run.
	Runtime runtime.Options
}

// Known holds the true distributions of a few rows.
type Known struct {
	// Rows numbers them in the table, from 0.
	Rows []int
	// Values has, for each of them, a distribution or vote counts.
	Values *matrix.Dense
}

func (o Options) pipeline() pipeline.Options {
	o.Train.Prior, o.Train.Seed = nil, 0
	return pipeline.Options{
		NoRecode: o.NoRecode, Prior: o.Prior, NoPrior: o.NoPrior, Backbone: o.Backbone, Train: o.Train,
		TextModel: o.TextModel, ImageModel: o.ImageModel, LabelsAre: o.LabelsAre, Seed: o.Seed, Runtime: o.Runtime,
	}
}

func (o Options) job() pipeline.Job {
	job := pipeline.Job{Options: o.pipeline(), Known: (*enhance.KnownRows)(o.Known), Sample: o.Sample, WantSuspects: o.Suspects}
	job.Method = o.Method
	if o.Method == nil {
		job.Method = enhance.Posterior{}
	}
	switch {
	case o.FeaturesOnly:
		job.HandOver = pipeline.FeatureCode
	case o.BothCodes:
		job.HandOver = pipeline.BothCodes
	default:
		job.HandOver = pipeline.DefaultHandOver(job.Method)
	}
	return job
}
