package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/clip2le/clip2le/cmd/clip2le/internal/report"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/internal/atomicfile"
	"github.com/clip2le/clip2le/internal/tabular"
)

// tableOutputs say where a command's tables go.
type tableOutputs struct {
	format, report string
	paths          []string
}

func (f *tableOutputs) add(cmd *cobra.Command) {
	choice(cmd, &f.format, "format", "format of the tables on standard output", "markdown", "csv", "latex")
	cmd.Flags().StringArrayVarP(&f.paths, "output", "o", nil, "also write the tables to a `file`: .md, .csv, .tex or .json; may be repeated")
	addReportFlag(cmd, &f.report, "a page with the tables")
}

// check refuses, before any work, outputs that could not be written. others are the command's further outputs.
func (f *tableOutputs) check(a *app, inputs []string, others ...output) error {
	if a.json && f.format != "markdown" {
		return usagef("--json and --format %s cannot share standard output; write one of them with -o", f.format)
	}
	for _, path := range f.paths {
		if !slices.Contains([]string{"md", "csv", "tex", "json"}, extensionOf(path)) {
			return usagef("-o %s must end in .md, .csv, .tex or .json; --format chooses what standard output gets", path)
		}
		others = append(others, output{"-o", path, atomicfile.Check})
	}
	return a.checkOutputs(inputs, append(others, output{"--report", f.report, atomicfile.Check})...)
}

func extensionOf(path string) string {
	return strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
}

// write writes the files and prints the tables. value is the JSON object, which holds doc.
// others are the command's further outputs. If cells failed, it then returns an error.
func (f *tableOutputs) write(ctx context.Context, a *app, doc *tabular.Document, value any, others ...atomicfile.Output) error {
	files := append(others, file(f.report, report.Tables(doc).Save))
	for _, path := range f.paths {
		files = append(files, file(path, func(path string) error { return writeTables(path, doc, value) }))
	}
	err := atomicfile.WriteAll(ctx, files...)
	if err != nil {
		return err
	}
	a.clearBar()
	switch f.format {
	case "csv":
		err = dataset.WriteText(stdio, tabular.RecordHeader(), doc.Records())
	case "latex":
		err = a.print(value, func(w io.Writer) { fmt.Fprint(w, doc.LaTeX()) })
	default:
		err = a.print(value, func(w io.Writer) { fmt.Fprint(w, doc.Markdown()) })
	}
	if err == nil && len(doc.Failures) > 0 {
		return fmt.Errorf("the tables are incomplete; failure 1 of %d: %s", len(doc.Failures), doc.Failures[0])
	}
	return err
}

func writeTables(path string, doc *tabular.Document, value any) error {
	switch extensionOf(path) {
	case "csv":
		return dataset.WriteText(path, tabular.RecordHeader(), doc.Records())
	case "tex":
		return atomicfile.WriteBytes(path, []byte(doc.LaTeX()))
	case "json":
		return atomicfile.Write(path, func(w io.Writer) error { return json.NewEncoder(w).Encode(value) })
	}
	return atomicfile.WriteBytes(path, []byte(doc.Markdown()))
}
