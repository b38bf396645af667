package train

import (
	"context"

	"github.com/clip2le/clip2le/internal/duplicate"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/ridge"
	"github.com/clip2le/clip2le/matrix"
)

const (
	// validationRows is the most rows, the held-back ones among them, that the two regressions see.
	validationRows = 4000
	// The code needs fewer landmarks, as the encoder has already done the non-linear work.
	featureLandmarks, codeLandmarks = 400, 64
	// Looks during training give the features fewer. That costs a quarter, and can only make training go on.
	quickLandmarks = 192
	// A clear lead is at least this share of the features' error, and two standard errors.
	clearLead = 0.02
)

// A code that is going to win clears these hurdles: it has at least such a lead after so many steps.
var hurdles = []struct {
	steps int
	gain  float64
}{{64, -0.2}, {256, -clearLead}, {1024, clearLead}}

// A validation sets the feature code against the features: which of them predicts the labels of the
// held-back rows better, through kernel ridge regression?
type validation struct {
	features matrix.Matrix // of some training rows, and then of the held-back ones
	labels   *matrix.Dense
	copies   duplicate.Groups
	trained  int // the number of training rows
	seed     uint64
	// errors holds the features' squared error on each held-back row, by the number of landmarks.
	errors map[int][]float64
	// cleared is the number of hurdles that the code has cleared.
	cleared int
}

// A lead is by how much the code's error is lower, as a share of the features' error.
type lead struct{ gain, standardError float64 }

func (l lead) clear() bool { return l.gain > max(clearLead, 2*l.standardError) }

func newValidation(data *table, seed uint64) *validation {
	end := len(data.pattern)
	first := max(end-validationRows, 0)
	rows := sequence(first, end)
	return &validation{
		features: matrix.Take(data.features, rows), labels: data.labelsOf(first, end), copies: data.copies.Take(rows),
		trained: data.training - first, seed: seed, errors: map[int][]float64{},
	}
}

// heldBackErrors regresses the labels on x, and returns the squared error of each held-back row when it is left out.
func (v *validation) heldBackErrors(ctx context.Context, x matrix.Matrix, opts ridge.Options) ([]float64, error) {
	opts.Groups, opts.Seed = v.copies, v.seed
	errors, err := ridge.LeftOutErrors(ctx, x, v.labels, opts)
	if err != nil {
		return nil, err
	}
	return errors[v.trained:], nil
}

// failed reports whether an encoder that has taken so many steps fails a hurdle. A clear lead clears them all.
func (v *validation) failed(ctx context.Context, e encoder, steps int) (bool, error) {
	due := func() bool { return v.cleared < len(hurdles) && steps >= hurdles[v.cleared].steps }
	if !due() {
		return false, nil
	}
	l, err := v.lead(ctx, e, quickLandmarks)
	if err != nil {
		return false, err
	}
	if l.clear() {
		v.cleared = len(hurdles)
	}
	for ; due(); v.cleared++ {
		if l.gain < hurdles[v.cleared].gain {
			return true, nil
		}
	}
	return false, nil
}

// lead returns the lead of an encoder's code, as it is now, over the features with so many landmarks.
func (v *validation) lead(ctx context.Context, e encoder, landmarks int) (_ lead, err error) {
	if v.errors[landmarks] == nil {
		v.errors[landmarks], err = v.heldBackErrors(ctx, v.features, ridge.Options{Landmarks: landmarks})
		if err != nil {
			return lead{}, err
		}
	}
	codes, err := e.run(ctx, v.features)
	if err != nil {
		return lead{}, err
	}
	kernel.Tanh(codes.Data, codes.Data)
	errors, err := v.heldBackErrors(ctx, codes, ridge.Options{Landmarks: codeLandmarks, Blocks: []int{0, codes.Cols}})
	if err != nil {
		return lead{}, err
	}
	gain, standardError := ridge.Gain(v.errors[landmarks], errors)
	return lead{gain, standardError}, nil
}
