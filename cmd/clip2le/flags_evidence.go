package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/dataset"
)

// evidenceFlags name what the user knows of the rows beyond their table.
type evidenceFlags struct {
	verified, known, predictions, machines, labelNames string
}

func (f *evidenceFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.labelNames, "label-names", "", "`file` with a column label, and perhaps description; with it, rows of --text need no labels")
	flags.StringVar(&f.verified, "verified", "", "`file` with the labels that you have checked: the id or row, and label")
	flags.StringVar(&f.predictions, "predictions", "", "`file` with your own model's out-of-fold probabilities or logits: the id and a column for each label, or an array")
	flags.StringVar(&f.machines, "machines", "", "annotators that are models or rules, as a `spec`: names or a glob")
	flags.StringVar(&f.known, "known", "", "`file` with a few random rows' true distributions or vote counts, to calibrate to")
}

// inputs returns the files that the flags name, which no output may replace.
func (f *evidenceFlags) inputs() []string {
	return []string{f.verified, f.known, f.predictions, f.labelNames}
}

// prepare tells the data's flags what the table may lack. Call it before the table is read.
func (f *evidenceFlags) prepare(data *dataFlags) {
	data.LabelNames = f.labelNames
	data.FeaturesOptional = f.predictions != ""
}

// load reads the files into opts.
func (f *evidenceFlags) load(ctx context.Context, a *app, table *dataset.Table, opts *clip2le.Options) error {
	opts.Machines = f.machines
	if f.verified != "" {
		verified, err := dataset.LoadVerified(ctx, f.verified, table)
		if err != nil {
			return err
		}
		a.notify(verified.Notices...)
		opts.Verified = &clip2le.Known{Rows: verified.Rows(), Values: verified.Values()}
	}
	if f.known != "" {
		known, err := dataset.LoadKnown(ctx, f.known, table)
		if err != nil {
			return err
		}
		a.notify(known.Notices...)
		opts.Known = &clip2le.Known{Rows: known.Rows, Values: known.Values}
	}
	if f.predictions != "" {
		predictions, err := dataset.LoadPredictions(ctx, f.predictions, table)
		if err != nil {
			return err
		}
		a.notify(predictions.Notices...)
		opts.Predictions = predictions.Values
	}
	return nil
}

// ownTable returns the file that a cleaned table copies: the data, unless that is votes on standard input.
func (f *dataFlags) ownTable(path string) string {
	if path == stdio && f.Votes == stdio {
		return ""
	}
	return path
}
