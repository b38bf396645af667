package experiment

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/dataset/synth"
	"github.com/clip2le/clip2le/internal/tabular"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models"
	"github.com/clip2le/clip2le/train"
)

// writeSet writes NAME.csv and NAME-truth.csv.
func writeSet(t *testing.T, dir, name string, seed uint64) *dataset.Table {
	t.Helper()
	table := synth.Songs(seed, 60)
	table.Schema.ID, table.IDs = "", nil
	names := slices.Concat(table.Schema.Features.EncodedNames(), table.Schema.Labels)
	for file, frame := range map[string]dataset.Frame{
		name + ".csv":       {Names: names, Values: matrix.Join(matrix.ToDense(table.Features), table.Labels)},
		name + "-truth.csv": {Names: table.Schema.Labels, Values: table.Truth},
	} {
		if err := dataset.Write(filepath.Join(dir, file), frame); err != nil {
			t.Fatal(err)
		}
	}
	return table
}

// countingMLP is the default encoder, and counts how often CLIP2LE is trained.
type countingMLP struct {
	models.MLP
	trainings *int
	// hook, if any, runs before each training, and may fail it.
	hook func() error
}

func (c countingMLP) New(ctx context.Context, in, out int, seed uint64) (models.Network, error) {
	*c.trainings++
	if c.hook != nil {
		if err := c.hook(); err != nil {
			return nil, err
		}
	}
	return c.MLP.New(ctx, in, out, seed)
}

// quick returns options for a folder with the set "a", which need no ONNX Runtime.
func quick(t *testing.T, methods ...string) Options {
	t.Helper()
	opts := Options{
		Data: t.TempDir(), Read: dataset.Options{Labels: "last:6"}, Methods: methods, Seeds: 2,
		Recipe: Recipe{Train: train.Config{Epochs: 2}}, Cache: t.TempDir(),
	}
	writeSet(t, opts.Data, "a", 1)
	return opts
}

func must(t *testing.T, run func(context.Context, Options) (*tabular.Document, error), opts Options) *tabular.Document {
	t.Helper()
	doc, err := run(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	for _, table := range doc.Tables {
		for _, row := range table.Rows {
			if len(row) != len(table.Header) {
				t.Fatalf("%s: the row %v does not fit the header %q", table.Title, row, table.Header)
			}
		}
	}
	return doc
}

// cellAt returns a cell of the first table whose title starts so. row is its keys, as "a / with".
func cellAt(t *testing.T, doc *tabular.Document, title, row, column string) tabular.Cell {
	t.Helper()
	for _, table := range doc.Tables {
		for _, cells := range table.Rows {
			var keys []string
			for _, cell := range cells[:table.Keys] {
				keys = append(keys, cell.Text)
			}
			if j := slices.Index(table.Header, column); strings.HasPrefix(table.Title, title) && strings.Join(keys, " / ") == row && j >= 0 {
				return cells[j]
			}
		}
	}
	t.Fatalf("no cell %q, %q, %q in\n%s", title, row, column, doc.Markdown())
	return tabular.Cell{}
}

func storedCells(t *testing.T, opts Options) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(opts.Cache, "*", "*"))
	if err != nil {
		t.Fatal(err)
	}
	return paths
}
