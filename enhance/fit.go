package enhance

import (
	"context"
	"sync"

	"github.com/clip2le/clip2le/enhance/internal/evidence"
	"github.com/clip2le/clip2le/enhance/internal/observation"
	"github.com/clip2le/clip2le/enhance/internal/regression"
	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
)

// Fit is what [Posterior] learnt from a table: one regression, and an observation model over it.
// Suspects and the model for new rows draw on it, so they cost no second fit.
//
// A Fit refers to the matrices of its input and of its result, which must not change while it is
// in use. It is safe for concurrent use.
type Fit struct {
	in      Input
	kind    LabelKind
	guessed bool
	mass    float64
	tags    bool

	regression  *regression.Model
	observation observation.Model
	// classes is the observation model too, unless the kind is [Top], when it is nil.
	classes *evidence.Model
	// warmStart is set where this fit repeats another.
	warmStart evidence.WarmStart
	// lazy holds what is fitted on first use. Copies of a Fit share it.
	lazy      *lazyJudge
	sharpness Sharpness
	notes     []notice.Note
	// known is nil unless the observation model learnt from the known rows, which leaves nothing for [Calibrate].
	known *knownScore

	// result holds the table's final distributions.
	result *matrix.Dense
	// calibrated says that they come from [Calibrate], and not from the observation model.
	calibrated bool
}

type lazyJudge struct {
	sync.Mutex
	judge judge
}

// A knownScore is the mean Chebyshev distance on the known rows, without them and cross-validated with them.
type knownScore struct{ before, after float64 }

// fit checks the input and fits it. The result is not yet there.
func (p Posterior) fit(ctx context.Context, in Input) (*Fit, error) {
	massGiven := p.Mass != 0
	if err := beginWithAnyFeatures(ctx, in, p.settings()); err != nil {
		return nil, err
	}
	if err := in.checkForPosterior(); err != nil {
		return nil, err
	}
	f := &Fit{in: in, mass: p.Mass, tags: in.hasTags(), lazy: new(lazyJudge)}
	f.kind, f.guessed = p.chooseKind(in, massGiven)
	if err := f.observe(ctx); err != nil {
		return nil, err
	}
	if in.Codes != nil && f.regression.CodeWeight == 0 && !f.regression.WeighsColumns {
		f.notes = append(f.notes, notice.Notef(NoteCodesUnused,
			"CLIP2LE was left out: no held-back rows showed that it adds to the features"))
	}
	return f, nil
}

// regress fits the regression, with the settings that best predict labels: the input's own, or shares of votes.
// weights says how much each row counts, or is nil.
func (f *Fit) regress(ctx context.Context, labels *matrix.Dense, weights []float32) (*regression.Model, error) {
	data := regression.Data{Features: f.in.Features, Labels: labels, Weights: weights, Seed: f.in.Seed, Checked: f.in.Checked}
	if f.kind != Top && !labelcell.Labelled(labels.Data) {
		data.Features = matrix.NewDense(labels.Rows, 0) // with nothing to learn from, it would only cost time
	}
	if f.in.Blocks != nil {
		data.Blocks = f.in.Blocks.Widths
	}
	if f.in.Codes != nil {
		data.HeldBack, data.Relevance = f.in.Codes.HeldBack, f.in.Codes.Relevance
	}
	// A code has seen its row's label. The other kinds weigh that label against the prediction, which must not know it.
	if f.in.Codes != nil && f.kind == Top {
		data.Codes = f.in.Codes.Feature
	}
	return regression.Fit(ctx, data)
}

// Verify returns the result with other verified rows in place of the input's. They may be nil. It keeps the
// regression where it can, starts where f ended, and so takes a fraction of the first fit's time. f stays as it is.
func (f *Fit) Verify(ctx context.Context, verified *KnownRows) (_ *Result, err error) {
	defer parallel.Recover(&err)
	next := &Fit{in: f.in, kind: f.kind, guessed: f.guessed, mass: f.mass, tags: f.tags, regression: f.regression, lazy: new(lazyJudge)}
	next.in.Verified = verified
	if f.classes != nil {
		next.warmStart = f.classes.WarmStart()
	}
	if err := next.in.checkForPosterior(); err != nil {
		return nil, err
	}
	if next.in.Predictions, err = relearnt(ctx, f.in.Predictions, verified); err != nil {
		return nil, err
	}
	if err := next.observe(ctx); err != nil {
		return nil, err
	}
	result, err := next.finish(ctx)
	if err != nil || !f.calibrated {
		return result, err
	}
	calibration, err := Calibrate(ctx, next.in, result, f.in.Known.Rows, f.in.Known.Values)
	if err != nil {
		return nil, err
	}
	return &calibration.Result, nil
}

// finish computes the rows' distributions.
func (f *Fit) finish(ctx context.Context) (_ *Result, err error) {
	if f.result, err = f.observation.Distribution(ctx); err != nil {
		return nil, err
	}
	result := &Result{Distribution: f.result, Sharpness: f.sharpness, Fit: f}
	result.note(f.notes...)
	return result, nil
}

// Distribution returns each row's soft label, as in the [Result] that holds the fit. The caller must not change it.
func (f *Fit) Distribution() *matrix.Dense { return f.result }

// LabelsAre returns the kind of labels that was taken, and whether that was a guess.
func (f *Fit) LabelsAre() (kind LabelKind, guessed bool) { return f.kind, f.guessed }

// BlockWeights returns the share of each of [Input].Blocks in the distances between rows, as the regression
// chose it. A block that did not help to predict left-out labels has 0. Without features it is nil.
func (f *Fit) BlockWeights() []float64 { return f.regression.BlockWeights() }

// Predicted returns the distribution that the features alone give each row. No row's own labels
// go into its prediction. Each call computes a new matrix.
func (f *Fit) Predicted() *matrix.Dense { return f.observation.Predicted() }
