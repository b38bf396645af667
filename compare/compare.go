// Package compare ranks variants of the encoders by how well they predict labels that were held back.
//
// All variants see the same folds. On each, a variant's encoders and then a kernel ridge regression
// are fitted to the other folds' rows. A [calibration] makes probabilities of its predictions, and a row's
// loss is their cross-entropy with its labels, taken as shares that sum to 1.
package compare

import (
	"context"
	"fmt"
	"time"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/internal/duplicate"
	"github.com/clip2le/clip2le/internal/progress"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/pipeline"
)

// Variant is one choice of encoders. Labels are predicted from its feature code, or with NoRecode from its features.
type Variant struct {
	Name    string
	Options pipeline.Options
	// Baseline marks one that is shown beside the others, but is never the best.
	Baseline bool
}

// ratesName is the name of the baseline that predicts every row by how common the labels are.
const ratesName = "label rates"

// Result is a comparison.
type Result struct {
	// Rows counts those that were scored: the ones with a positive label.
	Rows  int `json:"rows"`
	Folds int `json:"folds"`
	// Best names the variant with the least loss.
	Best string `json:"best"`
	// Scores has the least loss first.
	Scores []Score `json:"variants"`
	// Verdict says in a sentence or two what the scores show.
	Verdict string        `json:"verdict"`
	Notices []notice.Note `json:"-"`
}

// Score is how one variant did.
type Score struct {
	Name     string `json:"name"`
	Baseline bool   `json:"baseline"`
	// LogLoss is the mean over held-back rows, in nats.
	LogLoss float64 `json:"log_loss"`
	// Behind is LogLoss less the best variant's, and StandardError is that difference's.
	Behind        float64 `json:"behind"`
	StandardError float64 `json:"standard_error"`
	// Noise says that the difference may be chance. It is false for the best variant itself.
	Noise bool `json:"noise"`
	// EncodeSeconds is the time to turn text and images into vectors, and FitSeconds that of all the folds.
	EncodeSeconds float64 `json:"encode_seconds"`
	FitSeconds    float64 `json:"fit_seconds"`
}

// entry is a variant on its way to a score.
type entry struct {
	Score
	pipeline *pipeline.Pipeline
	// losses holds each row's.
	losses []float64
}

// Run compares the variants, of which at least one is no baseline. It never reads the table's Truth.
func Run(ctx context.Context, table *dataset.Table, variants []Variant, foldCount int, seed uint64) (*Result, error) {
	shares, err := labelShares(table)
	if err != nil {
		return nil, err
	}
	entries, err := open(ctx, table, variants)
	defer func() {
		for _, e := range entries {
			e.pipeline.Close()
		}
	}()
	if err != nil {
		return nil, err
	}
	result := &Result{Folds: foldCount}
	copies := entries[0].pipeline.Duplicates
	for _, e := range entries {
		copies = agreed(copies, e.pipeline.Duplicates, shares.Rows)
		result.Notices = append(result.Notices, e.pipeline.Notices...)
	}
	f, err := newFolds(shares, copies.Join(duplicate.ByKey(table.IDs)), foldCount, seed)
	if err != nil {
		return nil, err
	}

	for i, e := range entries {
		start := time.Now()
		step := func(fold int) error {
			return progress.Step(ctx, "comparing", i*foldCount+fold, len(entries)*foldCount)
		}
		predicted, err := f.predict(withoutSteps(ctx), e.pipeline, step)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", e.Name, err)
		}
		e.FitSeconds = time.Since(start).Seconds()
		e.losses = f.losses(predicted)
	}
	rates := &entry{Score: Score{Name: ratesName, Baseline: true}, losses: f.rateLosses()}
	result.rank(f, append(entries[:len(entries):len(entries)], rates))
	return result, ctx.Err()
}

// open loads all the variants, so that a faulty one fails before any is trained. The caller closes what it returns.
func open(ctx context.Context, table *dataset.Table, variants []Variant) ([]*entry, error) {
	var entries []*entry
	firstSeconds := map[[2]string]float64{} // Later variants with the same models find their vectors cached.
	for _, v := range variants {
		start := time.Now()
		p, err := pipeline.Open(ctx, table, v.Options)
		if err != nil {
			return entries, fmt.Errorf("%s: %w", v.Name, err)
		}
		models := [2]string{v.Options.TextModel, v.Options.ImageModel}
		if _, seen := firstSeconds[models]; !seen && len(table.Content) > 0 {
			firstSeconds[models] = time.Since(start).Seconds()
		}
		entries = append(entries, &entry{Score: Score{Name: v.Name, Baseline: v.Baseline, EncodeSeconds: firstSeconds[models]}, pipeline: p})
		if _, columns := p.Rows.Features.Dims(); columns == 0 {
			return entries, notice.Errorf(notice.BadData, "the table has no features, text or images to predict its labels from")
		}
		if err := p.OpenPrior(ctx); err != nil {
			return entries, fmt.Errorf("%s: %w", v.Name, err)
		}
	}
	return entries, nil
}

// agreed returns the groups of rows that are copies in both a and b. One encoder alone may take
// different rows for equal, as an English one does with all texts in a script that it lacks.
func agreed(a, b duplicate.Groups, rows int) duplicate.Groups {
	keys := make([][2]int, rows)
	for i := range keys {
		keys[i] = [2]int{a.First(i), b.First(i)}
	}
	return duplicate.ByKey(keys)
}

// withoutSteps hides the many short stages of each fold behind the one bar of the whole comparison.
func withoutSteps(ctx context.Context) context.Context {
	return progress.With(ctx, progress.Listener{Note: func(text string) { progress.Note(ctx, "%s", text) }})
}
