// Ablation measures what each part of the prediction from the labels' names adds:
// DATA=folder go run ./bench/named/ablation. It scores that prediction alone, before any pooling.
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/internal/duplicate"
	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/internal/scale"
	"github.com/clip2le/clip2le/internal/tabular"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models"
	"github.com/clip2le/clip2le/models/pretrained"
	"github.com/clip2le/clip2le/runtime"
	"github.com/clip2le/clip2le/tableenc"
	"github.com/clip2le/clip2le/train/named"
)

// A run is a set, and its file of labels or "none".
type run struct{ set, labels string }

var runs = []run{
	{"banking", "none"}, {"banking", "one"}, {"banking", "five"},
	{"banking_skewed", "none"}, {"banking_skewed", "one"},
	{"hwu", "none"}, {"hwu", "one"}, {"hwu", "five"},
}

var variants = []struct {
	title   string
	without named.Parts
	// namesAlone keeps every row out of the prototypes.
	namesAlone bool
}{
	{title: "whole"},
	{title: "no names", without: named.Parts{Names: true}},
	{title: "no prototypes", without: named.Parts{Unlabelled: true, Training: true}, namesAlone: true},
	{title: "no unlabelled rows", without: named.Parts{Unlabelled: true}},
	{title: "no transport", without: named.Parts{Transport: true}},
	{title: "no training", without: named.Parts{Training: true}},
	{title: "no neighbours", without: named.Parts{Neighbours: true}},
}

func main() {
	if err := printTable(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func printTable(ctx context.Context) error {
	encoder, err := pretrained.Open(ctx, pretrained.Text, "", runtime.Options{})
	if err != nil {
		return err
	}
	defer encoder.Close()
	table := tabular.Table{Title: "Accuracy without each part", Header: []string{"Set", "Labels"}, Keys: 2}
	for _, v := range variants {
		table.Header = append(table.Header, v.title)
	}
	means := make([]float64, len(variants))
	for _, r := range runs {
		accuracies, err := r.measure(ctx, encoder)
		if err != nil {
			return fmt.Errorf("%s, %s: %w", r.set, r.labels, err)
		}
		for k, accuracy := range accuracies {
			means[k] += accuracy / float64(len(runs))
		}
		table.Rows = append(table.Rows, cells(r, accuracies))
	}
	table.Rows = append(table.Rows, cells(run{set: "mean"}, means))
	document := tabular.Document{Title: "The parts of the prediction from names", Tables: []tabular.Table{table}}
	fmt.Print(document.Markdown())
	return nil
}

// cells leaves NaN empty.
func cells(r run, accuracies []float64) []tabular.Cell {
	row := tabular.Texts(r.set, r.labels)
	for _, accuracy := range accuracies {
		var cell tabular.Cell
		if !math.IsNaN(accuracy) {
			cell = tabular.Number("%.3f", accuracy)
		}
		row = append(row, cell)
	}
	return row
}

// measure returns each variant's accuracy on the unlabelled rows. It is NaN with neither names nor labels.
func (r run) measure(ctx context.Context, encoder *pretrained.Encoder) (accuracies []float64, err error) {
	gold, err := r.load(ctx, "gold")
	if err != nil {
		return nil, err
	}
	given, err := r.load(ctx, r.labels)
	if err != nil {
		return nil, err
	}
	unlabelled, err := r.load(ctx, "none")
	if err != nil {
		return nil, err
	}
	vectors, _, err := encoder.Encode(ctx, "text", given.Content[0].Values)
	if err != nil {
		return nil, err
	}
	data := named.Data{Features: vectors, Columns: models.TextColumns{scale.Span(0, vectors.Cols)}, Copies: duplicate.Find(vectors)}
	if data.Names, err = tableenc.ReadNames(ctx, encoder, given.Schema.Labels, nil); err != nil {
		return nil, err
	}
	for _, v := range variants {
		if v.without.Names && r.labels == "none" {
			accuracies = append(accuracies, math.NaN())
			continue
		}
		labels := given.Labels
		if v.namesAlone {
			labels = unlabelled.Labels
		}
		data.Without = v.without
		predictor, err := named.New(ctx, data)
		if err != nil {
			return nil, err
		}
		result, err := predictor.Fit(ctx, named.Labels{Shares: labels})
		if err != nil {
			return nil, err
		}
		accuracies = append(accuracies, accuracy(result.Logits, given.Labels, gold.Labels))
	}
	return accuracies, nil
}

func (r run) load(ctx context.Context, labels string) (*dataset.Table, error) {
	file := func(name string) string { return filepath.Join(os.Getenv("DATA"), "named", r.set, name+".csv") }
	opts := dataset.Options{ID: "id", Text: "text", LabelNames: file("names")}
	if labels != "none" {
		opts.LabelsFile, opts.Labels = file(labels), "label"
	}
	return dataset.Load(ctx, file("items"), opts)
}

// accuracy is that on the rows that were given no label.
func accuracy(logits, given, gold *matrix.Dense) float64 {
	var right, rows float64
	for i := range logits.Rows {
		if !labelcell.Labelled(given.Row(i)) {
			rows++
			right += float64(gold.Row(i)[slices.Index(logits.Row(i), slices.Max(logits.Row(i)))])
		}
	}
	return right / rows
}
