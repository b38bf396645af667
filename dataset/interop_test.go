//go:build interop

package dataset

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/dataset/internal/cell"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
)

const peers, typedPeers = "testdata/peers.py", "testdata/typed.py"

func glob(t *testing.T, parts ...string) []string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(parts...))
	if len(paths) == 0 {
		t.Fatalf("no file matches %v", parts)
	}
	return paths
}

func TestInteropPublicDataLoadsAsInPython(t *testing.T) {
	root, out := testkit.Data(t, ""), t.TempDir()
	paths := slices.Concat(glob(t, root, "le/*.mat"), glob(t, root, "le/*/Artificial.mat"), glob(t, root, "partial/*.mat"),
		glob(t, root, "partial/uci/*"), glob(t, root, "multilabel/*/*"))
	paths = slices.DeleteFunc(paths, isLabelList)
	testkit.Python(t, append([]string{peers, "public", out}, paths...)...)
	flags := map[string]string{"emotions.csv": "last:6", "abalone.arff": "last:1"}
	for k, path := range paths {
		table := load(t, path, Options{Labels: flags[filepath.Base(path)]})
		for part, got := range []*matrix.Dense{matrix.ToDense(table.Features), table.Labels, table.Truth} {
			raw, err := os.ReadFile(fmt.Sprintf("%s/%d-%d", out, k, part))
			if got == nil || err != nil {
				wantEqual(t, path+" has a truth", got != nil, err == nil)
				continue
			}
			if len(raw) != 4*len(got.Data) {
				t.Fatalf("%s, part %d: %d values, want %d", path, part, len(got.Data), len(raw)/4)
			}
			for i, v := range got.Data {
				if want := math.Float32frombits(binary.LittleEndian.Uint32(raw[4*i:])); v != want && (!isNaN(v) || !isNaN(want)) {
					t.Fatalf("%s, part %d: value %d is %v, want %v", path, part, i, v, want)
				}
			}
		}
	}
	t.Logf("%d data sets agree", len(paths))
}

func TestInteropOneTableInAllFormats(t *testing.T) {
	out := t.TempDir()
	testkit.Python(t, peers, "write", out)
	want := load(t, filepath.Join(out, "numbers/declared-plain.mat"), Options{})
	wantEqual(t, "storage", fmt.Sprintf("%T %d", want.Features, want.Labels.Rows), "*matrix.Sparse 60")
	for _, path := range glob(t, out, "numbers/*") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			opts := Options{Labels: "last:3"}
			if strings.HasPrefix(filepath.Base(path), "declared") {
				opts.Labels = ""
			}
			got := load(t, path, opts)
			wantSameNumbers(t, got, want)
			streamed, err := streamAll(t, path, got.Schema, Options{})
			must(t, err)
			wantEqual(t, "streamed", values(streamed.Features)+values(streamed.Labels), values(want.Features)+values(want.Labels))
		})
	}
	for _, path := range glob(t, out, "mixed/*") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			got := load(t, path, Options{Labels: "tags", ID: "key"})
			wantEqual(t, "ids", got.IDs, "[9007199254740993 2 3]")
			wantRows(t, "features", got.Features, rows{{0.123456789, 0, 1, 19724, 1}, {nan, 1, 0, nan, nan}, {-2.5, 0, 0, -1, 0}})
			wantRows(t, "labels", got.Labels, rows{{1, 1}, {nan, nan}, {0, 1}})
		})
	}
	sheets := filepath.Join(out, "sheets.xlsx")
	_, err := Load(t.Context(), sheets, Options{Labels: "tags"})
	testkit.WantError(t, err, "Pets Copy")
	wantTry(t, err, "sheet", "")
	load(t, sheets, Options{Labels: "tags", Sheet: "pets"})
}

func TestInteropPythonReadsOurFiles(t *testing.T) {
	frame, args := awkwardFrame(), []string{peers, "read"}
	for _, name := range outputs {
		args = append(args, filepath.Join(t.TempDir(), name))
		must(t, Write(args[len(args)-1], frame))
	}
	var read []struct {
		Names, IDs []string
		Values     rows
	}
	must(t, json.Unmarshal(testkit.Python(t, args...), &read))
	wantEqual(t, "files", len(read), len(outputs))
	for k, got := range read {
		wantRows(t, outputs[k], frame.Values, got.Values)
		texts := slices.Concat(frame.Names, frame.IDs)
		if hasExtension(outputs[k], ".csv", ".tsv") {
			for i, text := range texts {
				texts[i] = cell.Guard(text)
			}
		}
		if outputs[k] != "a.npy" {
			wantEqual(t, outputs[k], slices.Concat(got.Names, got.IDs), texts)
		}
	}
}

func TestInteropTypedFilesAreReadAsWritten(t *testing.T) {
	out := t.TempDir()
	testkit.Python(t, typedPeers, "write", out)
	at := func(name string) string { return filepath.Join(out, name) }
	pairs := rows{{1, 0}, {0, 1}, {1, 0}}
	for _, c := range []struct {
		file             string
		opts             Options
		names, note      string
		features, labels rows
	}{
		{"half.parquet", Options{Labels: "y"}, "[x v_0 v_1]", "", rows{{.5, 1, 2}, {1.5, 3, 4}, {-2, 5, 6}}, pairs},
		{"index.parquet", Options{Labels: "last:2"}, "[x]", "the table's index", rows{{1}, {2}, {3}}, pairs},
		{"categorical.parquet", Options{Labels: "y"}, "[zip=01 zip=1 zip=20]", "", rows{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, pairs},
		{"na.parquet", Options{Labels: "y"}, "[x]", "", rows{{1}, {2}, {3}}, rows{{0, 1}, {1, 0}, {nan, nan}}},
		{"tags.parquet", Options{Labels: "y"}, "[t=a t=b;c]", "", rows{{1, 1}, {1, 0}, {0, 0}}, rows{{1, 0, 1}, {0, 1, 1}, {1, 1, 0}}},
		{"spark.parquet", Options{Labels: "y", Features: "v.values"}, "[v.values_0 v.values_1 v.values_2]", "", rows{{0, 0, 7}, {1, 2, 3}, {4, 5, 0}}, pairs},
		{"parts", Options{Labels: "y"}, "[x town=a/b town=c]", "partition", rows{{1, 1, 0}, {2, 1, 0}, {3, 0, 1}}, pairs},
		{"totals.xlsx", Options{Labels: "y"}, "[x]", "holds totals", rows{{1}, {2}, {3}}, pairs},
		{"formulas.xlsx", Options{Labels: "y"}, "[x]", "without a stored result", rows{{1}, {2}, {3}}, pairs},
	} {
		t.Run(c.file, func(t *testing.T) {
			table := load(t, at(c.file), c.opts)
			wantEqual(t, "names", table.Schema.Features.EncodedNames(), c.names)
			wantRows(t, "features", table.Features, c.features)
			wantRows(t, "labels", table.Labels, c.labels)
			wantNote(t, table.Notices, c.note)
			streamed, err := streamAll(t, at(c.file), table.Schema, Options{})
			must(t, err)
			wantEqual(t, "streamed", values(streamed.Features)+values(streamed.Labels), values(table.Features)+values(table.Labels))
		})
	}
	late := load(t, at("late.parquet"), Options{Labels: "y"})
	wantRows(t, "a list that starts late", matrix.Slice(late.Features, 1999, 2001), rows{{nan, nan}, {.5, 1}})
	ranged := load(t, at("range.parquet"), Options{Labels: "last:2", ID: "task"})
	wantEqual(t, "an index that is not stored", []any{ranged.IDs, ranged.IDType, ranged.Schema.Labels}, "[[30 25 20] int64 [a b]]")
	voted := load(t, at("index.parquet"), Options{Votes: at("votes.parquet"), Features: "x"})
	wantEqual(t, "votes", ballots(t, voted), "[0:7:a+b 2:8:b]")

	ids := glob(t, out, "id-*")
	for _, path := range ids {
		table := load(t, path, Options{Labels: "y", ID: "ids"})
		must(t, Write(path+".out.parquet", table.Frame(table.Schema.Labels, table.Labels)))
	}
	wantEqual(t, "files whose ids merge", strings.TrimSpace(string(testkit.Python(t, append([]string{typedPeers, "merge"}, ids...)...))), len(ids))
}
