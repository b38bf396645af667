package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/export"
)

type applyJob struct {
	data    dataFlags
	runtime runtimeFlags
	output  string
}

func (a *app) applyCommand() *cobra.Command {
	var job applyJob
	cmd := &cobra.Command{
		Use:   "apply MODEL DATA -o soft.csv",
		Short: "Run a saved model on new rows",
		Long: "Run a saved model on new rows, in constant memory. Columns are matched by name.\n" +
			"A model from `enhance` weighs the rows' labels or votes as its fit did. Rows without\n" +
			"labels, and all rows under a model from `learn`, get what their features predict.",
		Example: `  clip2le demo --dir .
  clip2le apply songs.onnx songs.csv -o soft.csv
  clip2le apply songs.onnx songs-untagged.csv -o predicted.csv`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && job.data.Votes != "" {
				args = append(args, job.data.Votes) // the votes are all the data
			}
			if err := operands(2)(cmd, args); err != nil {
				return err
			}
			return a.apply(cmd.Context(), args[0], args[1], &job)
		},
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVarP(&job.output, "output", "o", "", "`file` for the result: .csv, .tsv, .parquet, .npy, .npz, .mat, or - for standard output")
	require(cmd, "output")
	job.data.add(cmd)
	job.runtime.add(cmd)
	return cmd
}

func (a *app) apply(ctx context.Context, modelPath, path string, job *applyJob) error {
	rt, err := job.runtime.options()
	if err != nil {
		return err
	}
	if err := job.data.check(); err != nil {
		return err
	}
	if err := a.checkOutputs(job.data.inputs(modelPath, path), output{"-o", job.output, dataset.CheckOutput}); err != nil {
		return err
	}
	model, err := export.Load(modelPath)
	if err != nil {
		return err
	}
	for _, e := range model.Info().Encoders {
		if given := job.data.textPrompt; e.Kind == dataset.ContentText && given != "" && given != e.Prompt {
			return usagef("a saved model keeps the prompt that it was fitted with, which is not %q; leave out --text-prompt", given)
		}
	}
	model = model.WithEncoderAt(dataset.ContentText, job.data.textModel).WithEncoderAt(dataset.ContentImage, job.data.imageModel)
	applied, err := clip2le.ApplyFile(ctx, model, path, job.output, job.data.options(), rt)
	if err != nil {
		return err
	}
	a.notify(applied.Notices...)
	summary := struct {
		Rows   int    `json:"rows"`
		Output string `json:"output"`
		remarks
	}{applied.Rows, job.output, a.remarks()}
	return a.summarise(summary, func(w io.Writer) {
		wrote(w, job.output, fmt.Sprint(applied.Rows, " rows"))
		if head := model.Info().Head; head != nil && model.Has(export.Distribution) {
			fmt.Fprintf(w, "Model\t%s\n", headText(head))
		}
	})
}
