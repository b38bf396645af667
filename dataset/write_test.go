package dataset

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
)

var outputs = []string{"a.csv", "a.TSV", "a.csv.gz", "a.parquet", "a.npy", "a.npz", "a.mat"}

func awkwardFrame() Frame {
	return Frame{Names: []string{"zebra", "=1+1", `é "a", b`}, ID: "key", IDs: []string{"007", "-x", "@a;b"},
		Values: matrix.FromRows(rows{{.5, .25, .25}, {1e-20, 1.0 / 3, 2.0 / 3}, {0, 0, 1}})}
}

func contentOf(tb testing.TB, path string) string {
	tb.Helper()
	content, err := os.ReadFile(path)
	must(tb, err)
	return string(content)
}

func TestSoftLabelsSurviveEveryFormat(t *testing.T) {
	numbered, plain := awkwardFrame(), awkwardFrame()
	numbered.IDs, plain.ID, plain.IDs = []string{"0", "1", "2"}, "", nil
	classes := Frame{Names: []string{"1", "2", "10"}, Values: plain.Values}
	two := Frame{Names: []string{"0", "1"}, Values: matrix.FromRows(rows{{.5, .5}, {.25, .75}, {1, 0}})}
	for _, f := range []Frame{awkwardFrame(), numbered, plain, classes, two} {
		for _, name := range outputs {
			path := filepath.Join(t.TempDir(), name)
			must(t, CheckOutput(path))
			must(t, WriteStream(path, func(yield func(Frame, error) bool) {
				for _, cut := range [][2]int{{0, 1}, {1, 1}, {1, 3}} {
					part := Frame{Names: f.Names, ID: f.ID, Values: f.Values.Slice(cut[0], cut[1])}
					if f.IDs != nil {
						part.IDs = f.IDs[cut[0]:cut[1]]
					}
					yield(part, nil)
				}
			}))
			got, err := ReadSoft(t.Context(), path)
			must(t, err)
			if wantEqual(t, name, values(got.Values), values(f.Values)); name != "a.npy" {
				wantEqual(t, name, []any{got.Names, got.ID, got.IDs}, []any{f.Names, f.ID, f.IDs})
			}
		}
	}
}

func TestFormulasStayText(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.csv")
	must(t, Write(path, awkwardFrame()))
	wantEqual(t, "frame", contentOf(t, path), "key,zebra,'=1+1,\"é \"\"a\"\", b\"\n007,0.5,0.25,0.25\n'-x,1e-20,0.33333334,0.6666667\n\"'@a;b\",0,0,1\n")
	must(t, WriteText(path, []string{"row", "+a"}, slices.Values([][]string{{"-1.5", "=cmd"}})))
	wantEqual(t, "text", contentOf(t, path), "row,'+a\n-1.5,'=cmd\n")
}

func TestFailedWriteLeavesEarlierOutput(t *testing.T) {
	failure := errors.New("stopped")
	for _, name := range outputs {
		path := file(t, name, "earlier")
		err := WriteStream(path, func(yield func(Frame, error) bool) { _ = yield(awkwardFrame(), nil) && yield(Frame{}, failure) })
		left, _ := os.ReadDir(filepath.Dir(path))
		if !errors.Is(err, failure) || contentOf(t, path) != "earlier" || len(left) != 1 {
			t.Errorf("%s: error %v, and the folder holds %v", name, err, left)
		}
	}
}

func TestOutputsAreChecked(t *testing.T) {
	input := file(t, "a.csv", cleanCSV)
	folder := filepath.Dir(input)
	testkit.WantError(t, CheckOutput(input, input), "also an input")
	testkit.WantError(t, CheckOutput(filepath.Join(folder, "no", "b.csv")), "cannot write")
	testkit.WantError(t, CheckOutput(filepath.Join(folder, "b.doc")), ".npz")
	testkit.WantError(t, CheckTextOutput(filepath.Join(folder, "b.npz")), ".csv or .tsv")
	testkit.WantError(t, Write(input, Frame{Names: []string{"a"}, Values: matrix.NewDense(1, 2)}), "1 name for 2 columns")
	testkit.WantError(t, Write(input, Frame{}), "nil matrix")
	testkit.WantError(t, WriteArrays(input, Array{"../a", matrix.NewDense(1, 1)}), "cannot name an array")
}

func TestWriteArrays(t *testing.T) {
	x, y := rows{{1, 2}, {3, 4}, {5, 6}}, rows{{1, 0}, {0, 1}, {1, 1}}
	for _, name := range outputs {
		path, opts := filepath.Join(t.TempDir(), name), Options{Labels: "last:2"}
		must(t, WriteArrays(path, Array{"features", matrix.FromRows(x)}, Array{"labels", matrix.FromRows(y)}))
		if hasExtension(name, ".npz", ".mat") {
			opts.Labels = ""
		}
		table := load(t, path, opts)
		wantRows(t, name, table.Features, x)
		wantRows(t, name, table.Labels, y)
	}
}

func TestFolderOfParquetFiles(t *testing.T) {
	folder := filepath.Dir(file(t, "_SUCCESS", ""))
	_, err := Load(t.Context(), folder, Options{})
	testkit.WantError(t, err, "folder")
	all := matrix.FromRows(rows{{5, 1, 0}, {6, 0, 1}, {7, 1, 1}})
	for name, part := range map[string]*matrix.Dense{"0.parquet": all.Slice(0, 0), "1.parquet": all.Slice(0, 2), "2.parquet": all.Slice(2, 3)} {
		must(t, Write(filepath.Join(folder, name), Frame{Names: []string{"x", "a", "b"}, Values: part}))
	}
	wantRows(t, "features", load(t, folder, Options{Labels: "a,b"}).Features, rows{{5}, {6}, {7}})
	must(t, Write(filepath.Join(folder, "3.parquet"), Frame{Names: []string{"x", "b", "a"}, Values: all}))
	_, err = Load(t.Context(), folder, Options{Labels: "a,b"})
	testkit.WantError(t, err, "differ in their columns")
}

func pets() *Table {
	return &Table{Labels: matrix.NewDense(3, 2), IDs: []string{"p", "q", "7"}, Schema: Schema{ID: "key", Labels: []string{"cat", "dog"}}}
}

func TestAlign(t *testing.T) {
	for _, content := range []string{
		"cat,dog\n1,0\n.75,.25\n.5,.5\n", "1,0\n.75,.25\n.5,.5\n", ",Dog,Cat,remark\n0,0,1,ok\n1,25%,75%,ok\n2,.499,.499,\n", "key;dog;cat\n7;0,5;0,5\np;0;1\nq;0,25;0,75\n",
	} {
		f, err := ReadSoft(t.Context(), file(t, "soft.csv", content))
		must(t, err)
		got, err := f.Align(pets())
		must(t, err)
		wantRows(t, content, got, rows{{1, 0}, {.75, .25}, {.5, .5}})
	}
	for content, want := range map[string]string{
		"cat,dog\n1,0\n": "1 row, but the data has 3", "cat,fox\n1,0\n1,0\n1,0\n": `"dog"`, "cat,dog\n1,1\n": "sums to 2",
		"cat,dog\n2,-1\n": "negative", "key,cat,dog\np,1,0\nq,1,0\nr,1,0\n": `"7"`, "cat,dog\n.5,half\n": `"half" is not a number`,
	} {
		f, err := ReadSoft(t.Context(), file(t, "soft.csv", content))
		if err == nil {
			_, err = f.Align(pets())
		}
		testkit.WantError(t, err, want)
	}
}

func TestLoadTruth(t *testing.T) {
	truth := rows{{.75, .25}, {0, 1}, {1, 0}}
	for content, opts := range map[string]Options{
		"x,a,b\nany,.75,.25\n5,0,1\n6,1,0\n": {Labels: "a,b"},
		"a,b\n.75,.25\n0,1\n1,0\n":           {},
		matBytes(t, variable("data", rows{{1}, {2}, {3}}), variable("target", rows{{.75, 0, 1}, {.25, 1, 0}})): {},
	} {
		table, err := LoadTruth(t.Context(), file(t, "truth", content), opts)
		must(t, err)
		wantRows(t, "truth", table.Truth, truth)
		wantRows(t, "labels", table.Labels, rows{{1, 0}, {0, 1}, {1, 0}})
	}
	_, err := LoadTruth(t.Context(), file(t, "a.csv", cleanCSV), Options{Labels: "last:2"})
	testkit.WantError(t, err, "no true distributions")
}

func TestLoadKnown(t *testing.T) {
	for _, content := range []string{
		"row,cat,dog\n2,0.75,0.25\n0,0,1\n", "Votes\n\nDOG;Row;cat;remark\n1;2;3;sure\n5;0,0;0;\n", "key,cat,dog\n7.0,75%,25%\nP,0,100%\n",
	} {
		known, err := LoadKnown(t.Context(), file(t, "known.csv", content), pets())
		must(t, err)
		wantEqual(t, "rows", known.Rows, []int{2, 0})
		wantRows(t, "known", known.Shares(), rows{{.75, .25}, {0, 1}})
	}
	for content, want := range map[string]string{
		"row,cat,dog\n3,1,0\n": "rows 0 to 2", "row,cat,dog\n0.5,1,0\n": "rows 0 to 2", "row,cat,dog\n1,1,0\n1,0,1\n": "already given in row 1",
		"key,cat,dog\nz,1,0\n": "0 rows", "cat,dog\n1,0\n": `a column "key"`, "row,cat\n1,1\n": `"dog"`, "row,cat,dog\n1,0,0\n": "only zeros",
		"row,cat,dog\n1,-1,2\n": "negative", "row,cat,dog\n1,,2\n": "write 0", "row,cat,dog\n": "no rows",
	} {
		_, err := LoadKnown(t.Context(), file(t, "known.csv", content), pets())
		testkit.WantError(t, err, "known.csv", want)
	}
}
