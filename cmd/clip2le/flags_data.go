package main

import (
	"context"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
)

const defaultMass = 0.5

// dataFlags say how to read a data file, and what its labels, texts and images are.
type dataFlags struct {
	dataset.Options
	labelsAre, textModel, textPrompt, imageModel string

	mass *pflag.Flag
}

func (f *dataFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.Labels, "labels", "", "label columns, as a `spec`: names, a glob, first:N, last:N, or an array's name")
	flags.StringVar(&f.LabelsFile, "labels-file", "", "second `file` that holds the labels")
	flags.Var(votesFiles{&f.Options}, "votes", "`file` with one ballot a line: the row's id, label, and perhaps annotator; repeat it, or give a folder, for a file per annotator")
	flags.StringVar(&f.AnnotatorID, "annotator-id", "", "`column` that says who gave each ballot (default: annotator, worker or the like)")
	flags.StringVar(&f.AnnotatorColumns, "annotator-columns", "", "columns that each hold one person's answers, as a `spec`, or one column that lists everybody's")
	flags.StringVar(&f.NoAnswer, "no-answer", "", "`class` that stands for no answer, or none (default: -1, where the other classes show that)")
	choice(cmd, &f.labelsAre, "labels-are", "what a row's labels are (default: told from the data)", "", "votes", "consensus", "top")
	flags.Float64Var(&f.Mass, "mass", defaultMass, "share of a row's distribution that its positive labels just pass; implies --labels-are top")
	flags.StringVar(&f.TagSeparator, "tag-separator", "", "`text` between the tags in a cell, or none if a cell is one class (default: ; | or ,)")
	flags.StringVar(&f.ID, "id", "", "`column` that names the rows; it is copied to the output")
	flags.StringVar(&f.Features, "features", "", "feature columns, as a `spec` (default: all the others)")
	flags.StringVar(&f.Categorical, "categorical", "", "feature columns to treat as categories, as a `spec`")
	flags.StringVar(&f.Text, "text", "", "columns of free text, as a `spec`")
	flags.StringVar(&f.Image, "image", "", "columns of image paths, relative to the data file, as a `spec`")
	flags.StringVar(&f.textModel, "text-model", "", "text `model`: a Hugging Face REPO, REPO@REVISION or a folder (default sentence-transformers/all-MiniLM-L6-v2)")
	flags.StringVar(&f.textPrompt, "text-prompt", "", "`words` that the text model wants before each text, such as \"query: \" for e5 (default: the model's own)")
	flags.StringVar(&f.imageModel, "image-model", "", "image `model`, named likewise (default facebook/dinov2-small)")
	flags.StringVar(&f.Sheet, "sheet", "", "`name` of the sheet to read from a workbook")
	flags.StringVar(&f.Encoding, "encoding", "", "`name` of the text files' encoding, such as windows-1252 (default UTF-8)")
	f.mass = flags.Lookup("mass")
}

// votesFiles is the value of --votes, each use of which adds a file.
type votesFiles struct{ opts *dataset.Options }

func (v votesFiles) String() string { return v.opts.Votes }
func (v votesFiles) Type() string   { return "stringArray" }

func (v votesFiles) Set(path string) error {
	if v.opts.Votes == "" {
		v.opts.Votes = path
	} else {
		v.opts.MoreVotes = append(v.opts.MoreVotes, path)
	}
	return nil
}

// givenMass returns --mass, or 0 if it was left out. To give it is to say that the labels are the top ones.
func (f *dataFlags) givenMass() float64 {
	if !f.mass.Changed {
		return 0
	}
	return f.Mass
}

// inputs returns the given paths and those that the flags may name, which no output may replace.
func (f *dataFlags) inputs(paths ...string) []string {
	return slices.Concat(paths, f.MoreVotes, []string{f.LabelsFile, f.Votes, f.textModel, f.imageModel})
}

func (f *dataFlags) check() error {
	if inside := f.Mass > 0 && f.Mass < 1; !inside {
		return usagef("--mass is %g; it must lie between 0 and 1", f.Mass)
	}
	if f.givenMass() != 0 && f.labelsAre != "" && f.labelsAre != string(enhance.Top) {
		return usagef("--mass says where top labels were cut, so it does not go with --labels-are %s", f.labelsAre)
	}
	return nil
}

// options returns the flags as the reader takes them.
func (f *dataFlags) options() dataset.Options {
	opts := f.Options
	opts.Counts = f.labelsAre == string(enhance.Votes)
	return opts
}

// apply puts in opts the flags that are about the fit, and not the reading.
func (f *dataFlags) apply(opts *clip2le.Options) {
	opts.TextModel, opts.TextPrompt, opts.ImageModel = f.textModel, f.textPrompt, f.imageModel
	opts.LabelsAre = enhance.LabelKind(f.labelsAre)
	if f.givenMass() != 0 {
		opts.LabelsAre = enhance.Top
	}
}

// operand returns a command's DATA. Without one, the votes are all the data. Several are the annotators' files of votes.
func (f *dataFlags) operand(cmd *cobra.Command, args []string) (string, error) {
	if len(args) > 1 && f.Votes == "" && !slices.ContainsFunc(args, isAbsent) {
		f.Votes, f.MoreVotes, args = args[0], args[1:], nil
	}
	if len(args) == 0 && f.Votes != "" {
		return f.Votes, nil
	}
	if err := operands(1)(cmd, args); err != nil {
		return "", err
	}
	return args[0], nil
}

// isAbsent tells a word that lost its flag, or the name of an output, from a file of votes.
func isAbsent(path string) bool {
	_, err := os.Stat(path)
	return err != nil
}

// load reads a table, and prints what was filled, encoded or left out.
func (a *app) load(ctx context.Context, path string, f *dataFlags) (*dataset.Table, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	table, err := dataset.Load(ctx, path, f.options())
	if err != nil {
		return nil, err
	}
	a.notify(table.Notices...)
	limitGarbage(table)
	return table, nil
}
