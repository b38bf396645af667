package pipeline

import (
	"cmp"

	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models"
	"github.com/clip2le/clip2le/runtime"
	"github.com/clip2le/clip2le/tableenc"
	"github.com/clip2le/clip2le/train"
)

// Options holds the choices of a run, and is the root package's Options. The zero value is the
// default: CLIP2LE with the built-in prior and MLP encoders, followed by [enhance.Posterior].
type Options struct {
	// Method recovers the distributions.
	Method enhance.Method
	// LabelsAre says how the labels were made, for [enhance.Posterior] if it has no such setting, and for
	// the suspects. By default the table and its labels tell.
	LabelsAre enhance.LabelKind
	// NoRecode skips CLIP2LE, and gives Method the features themselves.
	NoRecode bool
	// LazyRecode skips CLIP2LE where it is plain beforehand that Method cannot gain from it, unless a model is
	// wanted. The distributions are the same either way, but the result then has no codes.
	LazyRecode bool
	// HandOver says which of CLIP2LE's codes Method gets. The default is [IfItHelps].
	HandOver HandOver
	// Prior is the frozen table encoder under the label encoder, by default the built-in one. NoPrior leaves it out.
	Prior   tableenc.Prior
	NoPrior bool
	// Backbone, if not nil, is a frozen network that runs once on the unscaled features. Its output takes
	// their place in every later stage. It stays the caller's to close.
	Backbone models.Frozen
	// Train holds CLIP2LE's own settings. Its Prior and Seed, unless they are set, come from the fields here.
	Train train.Config
	// TextModel and ImageModel name the pretrained encoders of the table's text and image columns: a
	// repository on the Hugging Face hub, perhaps as REPO@REVISION, or a folder. The defaults are
	// sentence-transformers/all-MiniLM-L6-v2 and facebook/dinov2-small.
	TextModel, ImageModel string
	// TextPrompt comes before each text, in place of the text model's own prompt. The e5 models need "query: ".
	TextPrompt string
	// Suspects also ranks the rows by how likely their labels are wrong, from the run's own fit.
	Suspects bool
	// Clean also gives a fit on all rows, from which their best labels and the labels' shares are read.
	Clean bool
	// Verified holds the labels that the user has checked, as 0/1 values. They stay, and teach the fit its sources' errors.
	Verified *enhance.KnownRows
	// Predictions holds, for each row and label, the probability or the logit from a model of the user's own that has not
	// seen that row's labels. A row of NaN has none. With them the table needs no features.
	Predictions *matrix.Dense
	// Machines selects the annotators that are models or rules: names or globs, separated by commas.
	Machines string
	// Known calibrates the result to a few rows with true distributions.
	Known *enhance.KnownRows
	// Sample, if positive, fits on that many random rows, the known and verified ones, and a row of each
	// label that those lack. The fitted model gives the rest.
	Sample int
	// Seed fixes every random choice.
	Seed uint64
	// Runtime says where the default prior and the pretrained encoders run.
	Runtime runtime.Options
}

// recipient returns the method and its hand-over, with their defaults.
func (o Options) recipient() Recipient {
	to := Recipient{Method: o.Method, HandOver: cmp.Or(o.HandOver, IfItHelps)}
	if to.Method == nil {
		to.Method = enhance.Posterior{}
	}
	return to
}

// prior returns the prior that the pipeline has to open, or nil.
func (o Options) prior() tableenc.Prior {
	switch {
	case o.NoRecode || o.NoPrior || o.Train.Prior != nil:
		return nil
	case o.Prior == nil:
		return tableenc.Builtin{Runtime: o.Runtime}
	}
	return o.Prior
}
