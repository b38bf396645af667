package main

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/export"
	"github.com/clip2le/clip2le/internal/atomicfile"
	"github.com/clip2le/clip2le/notice"
)

type embedJob struct {
	data        dataFlags
	runtime     runtimeFlags
	output      string
	innerLayers bool
}

func (a *app) embedCommand() *cobra.Command {
	var job embedJob
	cmd := &cobra.Command{
		Use:   "embed DATA --text COLUMNS --image COLUMNS -o vectors.npy",
		Short: "Write the pretrained encoders' vectors of text and image columns",
		Long: `Write the pretrained encoders' vectors of text and image columns, column after column.
It needs no labels. An empty cell gives NaN. The vectors are also cached, so a later run on the same values encodes nothing.`,
		Example: `  clip2le embed reviews.csv --text review -o vectors.npy
  clip2le embed photos.csv --image path --id name -o vectors.parquet`,
		Args:    operands(1),
		PreRunE: job.runtime.checkProvider,
		RunE:    func(cmd *cobra.Command, args []string) error { return a.embed(cmd.Context(), args[0], &job) },
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVarP(&job.output, "output", "o", "", "`file` for the vectors: .npy, .npz, .mat, .parquet, .csv or .tsv")
	cmd.Flags().BoolVar(&job.innerLayers, "inner-layers", false, "add the text model's inner layers to each vector, as a fit does; a served model takes these")
	job.data.add(cmd)
	job.runtime.add(cmd)
	return cmd
}

// embedSummary is the --json output of `embed`.
type embedSummary struct {
	Rows     int              `json:"rows"`
	Width    int              `json:"width"`
	Encoders []export.Encoder `json:"encoders"`
	Output   string           `json:"output"`
	remarks
}

func (a *app) embed(ctx context.Context, path string, job *embedJob) error {
	if job.output == "" {
		return usagef("nothing to write; add -o vectors.npy")
	}
	rt, err := job.runtime.options()
	if err != nil {
		return err
	}
	if err := a.checkOutputs(job.data.inputs(path, rt.Library), output{"-o", job.output, dataset.CheckOutput}); err != nil {
		return err
	}
	table, err := a.loadContent(ctx, path, &job.data)
	if err != nil {
		return err
	}
	opts := clip2le.Options{Runtime: rt}
	job.data.apply(&opts)
	embed := clip2le.Embed
	if job.innerLayers {
		embed = clip2le.EmbedFeatures
	}
	embedding, err := embed(ctx, table, opts)
	if err != nil {
		return err
	}
	a.notify(embedding.Notices...)
	frame := table.Frame(embedding.Names, embedding.Vectors)
	if err := atomicfile.WriteAll(ctx, file(job.output, func(path string) error { return writeVectors(path, frame) })); err != nil {
		return err
	}

	s := embedSummary{Rows: frame.Values.Rows, Width: frame.Values.Cols, Encoders: embedding.Encoders, Output: job.output, remarks: a.remarks()}
	return a.summarise(s, func(w io.Writer) {
		for _, e := range s.Encoders {
			fmt.Fprintf(w, "Encoded\t%s: %d values by %s\n", e.Column, e.Width, e.Repository+e.Folder)
		}
		wrote(w, s.Output, fmt.Sprintf("%d rows of %d values", s.Rows, s.Width))
	})
}

// featureNotes are the kinds of the reader's notes on columns that embed does not use.
var featureNotes = []notice.Kind{"encoded", "missing", "left-out"}

// loadContent reads a table for its text and images.
func (a *app) loadContent(ctx context.Context, path string, f *dataFlags) (*dataset.Table, error) {
	opts := f.options()
	opts.LabelsOptional = true
	table, err := dataset.Load(ctx, path, opts)
	if err != nil {
		return nil, err
	}
	a.notify(slices.DeleteFunc(table.Notices, func(note notice.Note) bool { return slices.Contains(featureNotes, note.Kind) })...)
	return table, nil
}

// writeVectors calls the array "vectors" in the formats that name theirs.
func writeVectors(path string, frame dataset.Frame) error {
	if format := extensionOf(path); format == "npz" || format == "mat" {
		return dataset.WriteArrays(path, dataset.Array{Name: "vectors", Values: frame.Values})
	}
	return dataset.Write(path, frame)
}
