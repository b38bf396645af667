package clip2le

import (
	"context"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/export"
	"github.com/clip2le/clip2le/internal/parallel"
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

// Result is what [Enhance] recovered.
type Result struct {
	// Result holds one distribution per row of the table, and the notes of every stage.
	enhance.Result
	// Recoding is nil with NoRecode. With Sample, it covers the Sampled rows.
	Recoding *Recoding
	// Known is nil unless there were known rows.
	Known *KnownScore
	// Sampled numbers the rows that the method saw, or is nil if it saw all.
	Sampled []int
	// Head is nil unless a model was fitted.
	Head *export.HeadScore
	// Suspects holds all rows, worst first, if the options asked for them.
	Suspects []enhance.Suspect
	// FullFit is the fit of [enhance.Posterior] on all rows, which gives their cleaned labels and the labels' shares.
	// It is Fit, except under Sample or another method, where it may be nil unless the options asked to Clean.
	FullFit *enhance.Fit
}

// KnownScore is the mean Chebyshev distance on the known rows.
type KnownScore struct {
	Rows int `json:"rows"`
	// Before is the distance without calibration, and After the cross-validated one with it.
	Before float64 `json:"chebyshev_before"`
	After  float64 `json:"chebyshev_after"`
}

// Enhance recovers a label distribution for each row of the table.
func Enhance(ctx context.Context, table *dataset.Table, opts Options) (*Result, error) {
	result, _, err := run(ctx, table, opts, false)
	return result, err
}

// Fit is [Enhance], and also returns a model that gives the distributions of new rows.
func Fit(ctx context.Context, table *dataset.Table, opts Options) (*Result, *export.Model, error) {
	return run(ctx, table, opts, true)
}

func run(ctx context.Context, table *dataset.Table, opts Options, wantModel bool) (_ *Result, _ *export.Model, err error) {
	defer parallel.Recover(&err)
	out, err := pipeline.Enhance(ctx, table, opts, wantModel)
	if err != nil {
		return nil, nil, err
	}
	result := &Result{Result: out.Result, Recoding: recodingOf(out.Recoder), Sampled: out.Sampled, Head: out.Head, Suspects: out.Suspects, FullFit: out.FullFit}
	if out.Calibration != nil {
		result.Known = &KnownScore{Rows: len(opts.Known.Rows), Before: out.Calibration.Before, After: out.Calibration.After}
	}
	return result, out.Model, nil
}

// Suspects scores each row by how strongly its features contradict its labels, and returns all
// rows, worst first. It trains no CLIP2LE. Beside [Enhance], [Options].Suspects saves a second fit.
func Suspects(ctx context.Context, table *dataset.Table, opts Options) (_ []enhance.Suspect, err error) {
	defer parallel.Recover(&err)
	return pipeline.Suspects(ctx, table, opts)
}
