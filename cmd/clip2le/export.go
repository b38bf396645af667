package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/export"
	"github.com/clip2le/clip2le/internal/atomicfile"
	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/internal/suggest"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/pipeline"
)

// byColumns is the value of --inputs that gives each of the table's columns an input of its own.
const byColumns = "columns"

type exportJob struct {
	part, inputs, output  string
	textModel, imageModel string
	warnings              bool
	runtime               runtimeFlags
}

// isServed reports whether the job asks for a copy that takes no labels, and that clip2le does not read itself.
func (job *exportJob) isServed() bool { return job.inputs == byColumns || job.warnings }

// exported is a file that `export` has made, and its --json output.
type exported struct {
	Output  string        `json:"output"`
	Inputs  []export.Port `json:"inputs"`
	Outputs []export.Port `json:"outputs"`
	// Columns says more about the inputs, under --inputs columns.
	Columns []export.ColumnInput `json:"columns,omitempty"`

	content []byte
	// text describes the inputs and outputs for people.
	text string
}

func (a *app) exportCommand() *cobra.Command {
	var job exportJob
	cmd := &cobra.Command{
		Use:   "export MODEL -o out.onnx",
		Short: "Write a saved model, or one of its encoders, for other programs",
		Long: "Write a saved model for any program that runs ONNX. With --inputs columns it takes the table's\n" +
			"columns as they are, needs no labels, and gives what the features predict. --part cuts out one encoder.",
		Example: `  clip2le demo --dir .
  clip2le export songs.onnx --inputs columns -o served.onnx
  clip2le export songs.onnx --part features -o features.onnx`,
		Args: operands(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.export(cmd.Context(), args[0], &job) },
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVarP(&job.output, "output", "o", "", "ONNX `file` to write")
	choice(cmd, &job.inputs, "inputs", "one matrix of encoded features, or an input for each column", "matrix", byColumns)
	cmd.Flags().BoolVar(&job.warnings, "warnings", false, "add outputs that mark unseen categories and values far out of range")
	choice(cmd, &job.part, "part", "the encoder to keep", "", export.Features, export.Labels, dataset.ContentText, dataset.ContentImage)
	cmd.Flags().StringVar(&job.textModel, "text-model", "", "where the fit's text `model` is now, if it has moved")
	cmd.Flags().StringVar(&job.imageModel, "image-model", "", "where the fit's image `model` is now, if it has moved")
	job.runtime.add(cmd)
	require(cmd, "output")
	return cmd
}

func (a *app) export(ctx context.Context, path string, job *exportJob) error {
	switch {
	case job.output == stdio || job.output == "":
		return usagef("-o needs the name of a file")
	case job.part == "" && !job.isServed():
		return usagef("say what to write: add --inputs columns, or --part")
	case job.part != "" && job.part != export.Features && job.isServed():
		return usagef("--inputs columns and --warnings go with the whole model or --part features, and not with --part %s", job.part)
	}
	if err := a.checkOutputs([]string{path}, output{"-o", job.output, atomicfile.Check}); err != nil {
		return err
	}
	model, err := export.Load(path)
	if err != nil {
		return err
	}
	var made *exported
	if job.part == dataset.ContentText || job.part == dataset.ContentImage {
		made, err = job.pretrained(ctx, model)
	} else {
		made, err = job.trained(model)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if job.part == "" && model.Has(export.Labels) && model.Has(export.Distribution) && !model.Info().Unlabelled {
		a.notify(notice.Notef("old-model", "this model is from a release that did not train for rows without labels; one fitted anew would predict better"))
	}
	made.Output = job.output
	if err := atomicfile.WriteBytes(job.output, made.content); err != nil {
		return err
	}
	return a.summarise(made, func(w io.Writer) { wrote(w, job.output, made.text) })
}

// pretrained returns the encoder of text or of images, which the model only names.
func (job *exportJob) pretrained(ctx context.Context, model *export.Model) (*exported, error) {
	rt, err := job.runtime.options()
	if err != nil {
		return nil, err
	}
	model = model.WithEncoderAt(dataset.ContentText, job.textModel).WithEncoderAt(dataset.ContentImage, job.imageModel)
	content, err := pipeline.EncoderONNX(ctx, model, job.part, rt)
	if err != nil {
		return nil, err
	}
	file, err := onnxgraph.Parse(content)
	if err != nil {
		return nil, err
	}
	made := &exported{content: content, text: file.Signature()}
	for _, p := range file.Inputs() {
		made.Inputs = append(made.Inputs, export.Port{Name: p.Name})
	}
	for _, p := range file.Outputs() {
		made.Outputs = append(made.Outputs, export.Port{Name: p.Name, Width: p.Shape[1]})
	}
	return made, nil
}

// trained returns what the model's own file holds.
func (job *exportJob) trained(model *export.Model) (_ *exported, err error) {
	if job.part != "" {
		code := map[string]string{export.Features: export.FeatureCode, export.Labels: export.LabelCode}[job.part]
		if !model.HasPart(code) {
			return nil, fmt.Errorf("the model has no encoder of %s; a fit without --no-recode saves one, though `learn` only that of features", job.part)
		}
		if model, err = model.Part(code); err != nil {
			return nil, err
		}
	}
	if !job.isServed() {
		made := &exported{Inputs: model.Inputs(), Outputs: model.Outputs()}
		made.text = portsText(made.Inputs) + " to " + portsText(made.Outputs)
		made.content, err = model.Bytes()
		return made, err
	}
	served, err := model.ByColumns(export.Serving{Matrix: job.inputs != byColumns, Warnings: job.warnings})
	if err != nil {
		return nil, err
	}
	made := &exported{Columns: served.Inputs, Outputs: served.Outputs, content: served.File}
	var texts []string
	for _, c := range served.Inputs {
		made.Inputs = append(made.Inputs, export.Port{Name: c.Name, Width: c.Width})
		texts = append(texts, fmt.Sprintf("%s (%s)", c.Name, c.Kind))
	}
	made.text = suggest.Abridge(texts, shownNames) + " to " + portsText(made.Outputs)
	return made, nil
}
