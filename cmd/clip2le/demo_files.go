package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/internal/atomicfile"
	"github.com/clip2le/clip2le/matrix"
)

// demoFiles names what --dir gets.
const demoFiles = "songs.csv, songs-untagged.csv, songs-votes.csv, songs-truth.csv, songs-known.csv and songs.onnx"

// demoKnown is about as many known rows as calibration needs.
const demoKnown = 20

// demoOutputs returns the files for dir. It refuses to replace a table that is not the demo's own.
func demoOutputs(dir string, tagged, voted *enhanced) ([]atomicfile.Output, error) {
	table := tagged.table
	labels, features := table.Schema.Labels, table.Schema.Features.EncodedNames()
	sound := matrix.ToDense(table.Features)
	known := table.Frame(labels, table.Truth.Slice(0, demoKnown))
	known.IDs = known.IDs[:demoKnown]

	outputs := []atomicfile.Output{file(filepath.Join(dir, "songs.onnx"), tagged.model.Save)}
	headers := make(map[string][]string)
	for name, frame := range map[string]dataset.Frame{
		"songs.csv":          table.Frame(slices.Concat(features, labels), matrix.Join(sound, table.Labels)),
		"songs-untagged.csv": table.Frame(features, sound),
		"songs-truth.csv":    table.Frame(labels, table.Truth),
		"songs-known.csv":    known,
	} {
		headers[name] = append([]string{frame.ID}, frame.Names...)
		outputs = append(outputs, file(filepath.Join(dir, name), func(path string) error { return dataset.Write(path, frame) }))
	}
	ballots := ballotRecords(voted.table)
	headers["songs-votes.csv"] = ballots.Header()
	outputs = append(outputs, file(filepath.Join(dir, "songs-votes.csv"), ballots.Save))

	for name, header := range headers {
		path := filepath.Join(dir, name)
		old, err := os.ReadFile(path)
		if err == nil && !bytes.HasPrefix(old, []byte(strings.Join(header, ","))) {
			return nil, fmt.Errorf("%s exists and is not the demo's; choose another --dir", path)
		}
	}
	return outputs, os.MkdirAll(dir, 0o777)
}

// ballotRecords lists a table's generated ballots as --votes takes them.
func ballotRecords(table *dataset.Table) dataset.Records {
	b := table.Ballots
	return dataset.Records{Count: b.Len(), Columns: []dataset.RecordColumn{
		dataset.TextColumn(table.Schema.ID, func(k int) string { return table.IDs[b.Row[k]] }),
		dataset.TextColumn("annotator", func(k int) string { return b.Annotators[b.Annotator[k]] }),
		dataset.TextColumn("label", func(k int) string {
			ticked, _ := b.Ticks.Row(k)
			return table.Schema.Labels[ticked[0]]
		}),
	}}
}

// writeDemo writes what --dir and --report ask for.
func (a *app) writeDemo(ctx context.Context, job *demoJob, tagged, voted *enhanced) (err error) {
	var outputs []atomicfile.Output
	if job.dir != "" {
		if outputs, err = demoOutputs(job.dir, tagged, voted); err != nil {
			return err
		}
	}
	if job.report != "" {
		page, err := tagged.report(ctx, "Generated songs", tagged.Notices, a.seed)
		if err != nil {
			return err
		}
		outputs = append(outputs, file(job.report, page.Save))
	}
	return atomicfile.WriteAll(ctx, outputs...)
}
