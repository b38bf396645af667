// Package pipeline is the one way from a table to soft labels and to a saved model. The root
// package, package learn and the paper's experiments all go through it.
//
// It has three steps, and each may be repeated on the result of the one before:
//
//   - [Open] checks the table, and runs what learns nothing from the rows: the frozen encoders.
//   - [Pipeline.FitEncoders] fits, on all rows or some, the way to a method's input.
//   - [Encoders.Recover] runs a method on that input.
//
// [Enhance] takes all three, and is the main job.
package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/export"
	"github.com/clip2le/clip2le/internal/duplicate"
	"github.com/clip2le/clip2le/internal/scale"
	"github.com/clip2le/clip2le/models"
	"github.com/clip2le/clip2le/notice"
)

// Pipeline is a checked table, with the frozen parts that all fits on its rows share.
type Pipeline struct {
	// Rows holds all the table's rows.
	Rows Rows
	// Notices holds the remarks on those rows, without the table's own.
	Notices []notice.Note
	// Duplicates groups the rows that are copies of each other.
	Duplicates duplicate.Groups

	opts Options
	// info is what every saved model says about the table.
	info export.Info
	// scaler was fitted on all rows.
	scaler *scale.Scaler
	// cut says that the labels were cut from distributions.
	cut bool
	// readsNames says that the labels are also predicted from their names.
	readsNames bool
	// prior is nil if there is none, and until the first fit opens it.
	prior models.Frozen
}

// Open checks the table, which no later step does again, and turns its text and images into vectors.
// It never reads the table's Truth. The caller closes the result.
func Open(ctx context.Context, table *dataset.Table, opts Options) (*Pipeline, error) {
	if err := cmp.Or(opts.HandOver.Check(), checkTable(table, opts)); err != nil {
		return nil, err
	}
	given, err := evidenceOf(table, opts)
	if err != nil {
		return nil, err
	}
	embedded, err := Embed(ctx, table.Features, table.Content, WithInnerLayers, opts)
	if err != nil {
		return nil, err
	}
	p := &Pipeline{opts: opts, cut: table.Cut, readsNames: opts.readsNames(table)}
	p.info = export.Info{Schema: schemaOf(table), Encoders: embedded.Encoders, Notes: notice.Texts(table.Notices)}
	p.Rows = Rows{Features: embedded.Features, Labels: table.Labels, Ballots: table.Ballots, Evidence: given}
	if columnsOf(p.Rows.Features) == 0 || p.readsNames && !p.Rows.hasLabels() {
		p.opts.NoRecode = true // votes alone, or texts alone, leave nothing to align
	}
	p.scaler = p.fitScaler(p.Rows.Features)
	copies, warnings := duplicate.Survey(p.Rows.Features)
	p.Duplicates = copies
	p.Notices = slices.Concat(embedded.Notices, p.scaler.Notices(p.info.FeatureNames()), copies.Notices(p.Rows.Labels), warnings)
	return p, nil
}

// OpenPrior makes the prior ready, if there is one. [Pipeline.FitEncoders] calls it too.
func (p *Pipeline) OpenPrior(ctx context.Context) error {
	prior := p.opts.prior()
	if prior == nil || p.prior != nil {
		return nil
	}
	opened, err := prior.Open(ctx, p.info.Schema.Labels)
	if err != nil {
		return fmt.Errorf("prior: %w", err)
	}
	p.prior = opened
	return nil
}

// Close frees the prior, after which no labels can be encoded or saved. All its results have
// been read by then, so a failure loses nothing.
func (p *Pipeline) Close() {
	if p.prior != nil {
		_ = p.prior.Close()
		p.prior = nil
	}
}
