package enhance

import (
	"context"
	"math"

	"github.com/clip2le/clip2le/enhance/internal/calibrate"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
)

// rowsPerTask is the number of rows that a thread corrects at a time.
const rowsPerTask = 256

// Calibration is a result that was fitted to rows with known distributions.
type Calibration struct {
	// Result holds the calibrated rows. The known rows keep their given values.
	Result
	// Before is the mean Chebyshev distance on the known rows without calibration.
	Before float64
	// After is the same with calibration, cross-validated: no row is scored by a fit that saw it.
	After float64
}

// Calibrate fits any method's result to a few known rows. Row k of known is the distribution, or
// the vote counts, of the input's row rows[k]. It corrects the sharpness first, and the rows' shape
// and the labels' levels as far as the known rows bear them out. The other rows change only if
// cross-validation speaks for it, in squared error and in log-loss.
// The known rows should be a random sample. Of in, only the labels and the seed are used.
func Calibrate(ctx context.Context, in Input, result *Result, rows []int, known *matrix.Dense) (_ *Calibration, err error) {
	defer parallel.Recover(&err)
	if err := checkCalibration(in.Labels, result, &KnownRows{rows, known}); err != nil {
		return nil, err
	}
	if result.Fit != nil && result.Fit.known != nil {
		return &Calibration{Result: *result, Before: result.Fit.known.before, After: result.Fit.known.after}, nil
	}
	problem := calibrate.New(result.Distribution, in.Labels, priorFor(result.Sharpness))
	change, before, after := problem.Choose(ctx, rows, known, in.Seed)
	distribution := matrix.NewDense(in.Labels.Dims())
	parallel.For(distribution.Rows, rowsPerTask, func(_, lo, hi int) {
		if ctx.Err() == nil {
			problem.Apply(distribution.Slice(lo, hi), lo, change)
		}
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for k, i := range rows {
		copy(distribution.Row(i), known.Row(k))
		normaliseRow(distribution.Row(i))
	}
	c := &Calibration{Result: calibrated(result, distribution), Before: before, After: after}
	if c.Fit != nil {
		c.Fit.in.Known = &KnownRows{rows, known}
	}
	if change.Share == 0 {
		c.note(notice.Notef(NoteKnownRows, "the known rows spoke for no change to the other rows"))
	}
	return c, nil
}

// priorFor says how far a result may be off, by where its sharpness came from: a tenth or so if
// the labels told it, half as much again if they bound it, and a factor of e if settings fixed it.
func priorFor(s Sharpness) calibrate.Prior {
	switch s {
	case Inferred, Known, Measured:
		return calibrate.Prior{Scale: 0.12, Shape: 0.25, Rows: 10}
	case Bounded, Guessed:
		return calibrate.Prior{Scale: 0.5, Shape: 0.25, Rows: 5}
	}
	return calibrate.Prior{Scale: 1, Shape: 0.5, Rows: 0.5}
}

func chebyshev(a, b []float32) (largest float64) {
	for j := range a {
		largest = max(largest, math.Abs(float64(a[j]-b[j])))
	}
	return largest
}

func checkCalibration(labels *matrix.Dense, result *Result, known *KnownRows) error {
	if result == nil {
		return badData("there is no result to calibrate")
	}
	if err := matrix.Check(labels); err != nil {
		return badData("labels: %w", err)
	}
	if err := known.check(labels.Dims()); err != nil {
		return err
	}
	return checkDegrees("result", result.Distribution, labels.Rows, labels.Cols)
}

// calibrated returns result with other distributions, and without its note on the sharpness.
func calibrated(result *Result, distribution *matrix.Dense) Result {
	c := Result{Distribution: distribution, Sharpness: Known}
	for _, note := range result.Notices {
		if note.Kind != NoteSharpness {
			c.Notices = append(c.Notices, note)
		}
	}
	if result.Fit != nil {
		fit := *result.Fit
		fit.result, fit.calibrated = distribution, true
		c.Fit = &fit
	}
	return c
}
