package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/clip2le/clip2le/cmd/clip2le/internal/report"
	"github.com/clip2le/clip2le/cmd/clip2le/internal/visible"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/export"
	"github.com/clip2le/clip2le/internal/suggest"
	"github.com/clip2le/clip2le/notice"
)

// shownNames is how many of a model's features and labels are listed.
const shownNames = 10

func (a *app) inspectCommand() *cobra.Command {
	var data dataFlags
	cmd := &cobra.Command{
		Use:   "inspect FILE",
		Short: "Show how a data file is understood, or what a saved model holds",
		Example: `  clip2le demo --dir .
  clip2le inspect songs.csv --labels last:6 --id song
  clip2le inspect songs.onnx`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			path, err := data.operand(cmd, args)
			if err != nil {
				return err
			}
			return a.inspect(cmd.Context(), path, &data)
		},
	}
	cmd.Flags().SortFlags = false
	data.add(cmd)
	return cmd
}

func (a *app) inspect(ctx context.Context, path string, data *dataFlags) error {
	if isONNX(path) {
		return a.inspectModel(path)
	}
	if err := data.check(); err != nil {
		return err
	}
	summary, err := dataset.Inspect(ctx, path, data.options())
	if err != nil {
		return err
	}
	shown := inspection{Summary: summary, Notices: append([]notice.Note{}, slices.Concat(summary.Notices, summary.Problems)...)}
	shown.Notes = a.adviseInPlace(summary.Notices)
	shown.Problems = a.adviseInPlace(summary.Problems)
	return a.print(shown, func(w io.Writer) { fmt.Fprint(w, summary) })
}

// inspection is what inspect prints as JSON about a table.
type inspection struct {
	*dataset.Summary
	Notes    []string      `json:"notes"`
	Problems []string      `json:"problems"`
	Notices  []notice.Note `json:"notices"`
}

// adviseInPlace adds the flags worth trying to each note's text, and returns the texts.
func (a *app) adviseInPlace(notes []notice.Note) []string {
	texts := make([]string, len(notes))
	for k, note := range notes {
		texts[k] = a.advise(note.Text, note.Try)
		notes[k].Text = strings.ReplaceAll(texts[k], "\n", "\n\t") // further lines stay in the column
	}
	return texts
}

func (a *app) inspectModel(path string) error {
	model, err := export.Load(path)
	if err != nil {
		return err
	}
	info := model.Info()
	summary := struct {
		export.Info
		Inputs  []export.Port `json:"inputs"`
		Outputs []export.Port `json:"outputs"`
	}{info, model.Inputs(), model.Outputs()}
	return a.print(summary, func(w io.Writer) {
		fmt.Fprintf(w, "Model\t%s, format version %d, fitted on %d rows\n", path, info.Format, info.Rows)
		fmt.Fprintf(w, "Inputs\t%s\nOutputs\t%s\n", portsText(summary.Inputs), portsText(summary.Outputs))
		showSchema(w, info.Schema)
		for _, e := range info.Encoders {
			source := e.Folder
			if e.Repository != "" {
				source = e.Repository + "@" + e.Commit
			}
			fmt.Fprintf(w, "Encoder\t%s column %q, as %d values from %s\n", e.Kind, e.Column, e.Width, visible.Line(source))
		}
		var settings []string
		for _, key := range slices.Sorted(maps.Keys(info.Settings)) {
			settings = append(settings, key+"="+info.Settings[key])
		}
		fmt.Fprintf(w, "Settings\t%s\n", visible.Line(strings.Join(settings, " ")))
		if kind := enhance.LabelKind(info.LabelsAre); kind != "" {
			fmt.Fprintf(w, "Labels are\t%s\n", report.KindText(kind, false))
		}
		if text, ok := sharpnessText[enhance.Sharpness(info.Sharpness)]; ok {
			fmt.Fprintf(w, "Sharpness\t%s\n", text)
		}
		if info.Head != nil {
			fmt.Fprintf(w, "Error\t%s\n", headText(info.Head))
		}
		for _, note := range info.Notes {
			fmt.Fprintf(w, "Note\t%s\n", visible.Line(note))
		}
	})
}

func showSchema(w io.Writer, schema dataset.Schema) {
	line := func(title string, names ...string) {
		if text := suggest.Abridge(names, shownNames); text != "" {
			fmt.Fprintf(w, "%s\t%s\n", title, visible.Line(text))
		}
	}
	line("Id", schema.ID)
	line("Features", schema.Features.EncodedNames()...)
	line("Labels", schema.Labels...)
}

func portsText(ports []export.Port) string {
	texts := make([]string, len(ports))
	for i, p := range ports {
		texts[i] = fmt.Sprintf("%s [n, %d]", visible.Line(p.Name), p.Width)
	}
	return strings.Join(texts, ", ")
}
