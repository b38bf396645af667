package dataset

import (
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
)

// streamAll joins the tables of a stream, after the schema has been through JSON as in a saved model.
func streamAll(tb testing.TB, path string, schema Schema, opts Options) (*Table, error) {
	tb.Helper()
	stored, err := json.Marshal(schema)
	must(tb, err)
	all, x := &Table{Labels: &matrix.Dense{Cols: len(schema.Labels)}}, &matrix.Dense{Cols: len(schema.Features.EncodedNames())}
	must(tb, json.Unmarshal(stored, &all.Schema))
	for t, err := range Stream(tb.Context(), path, all.Schema, opts) {
		if err != nil {
			return nil, err
		}
		part := matrix.ToDense(t.Features)
		x.Rows, x.Data = x.Rows+part.Rows, append(x.Data, part.Data...)
		if t.Labels != nil {
			all.Labels.Rows, all.Labels.Data = x.Rows, append(all.Labels.Data, t.Labels.Data...)
		}
		all.Features, all.IDs, all.Notices = x, append(all.IDs, t.IDs...), append(all.Notices, t.Notices...)
	}
	return all, nil
}

func TestStreamEqualsLoad(t *testing.T) {
	var long strings.Builder
	long.WriteString("key,x,kind,day,ok,tags\n")
	for i := range 2*batchRows + 1 {
		fmt.Fprintf(&long, "k%d,%d,c%d,%d/3/2024,%t,t%d;u\n", i, i, i/1000, max(1, 28-i), i%3 == 0, i/3000)
	}
	for content, opts := range map[string]Options{
		long.String():          {Labels: "tags", ID: "key"},
		cleanCSV:               {Labels: "dog,cat"},
		sparseARFF:             {},
		"0,2 1:1 3:2\n1 2:1\n": {},
		"1,5,0,1\n2,6,1,0\n":   {Labels: "last:2"},
		npyBytes("True", "2, 3", 5, 6, 0, 1, 1, 0):                                                           {Labels: "last:2"},
		matBytes(t, variable("data", rows{{1}, {2}, {3}}), variable("target", rows{{1, -1, 1}, {-1, 1, 1}})): {},
		"x\n1\n2\n": {LabelsFile: file(t, "y.npy", npyBytes("False", "2, 2", 1, 0, 1, 1))},
	} {
		path := file(t, "data", content)
		want := load(t, path, opts)
		got, err := streamAll(t, path, want.Schema, Options{LabelsFile: opts.LabelsFile})
		must(t, err)
		wantEqual(t, "features", values(got.Features), values(want.Features))
		wantEqual(t, "labels", values(got.Labels), values(want.Labels))
		wantEqual(t, "ids", got.IDs, want.IDs)
	}
}

func TestStreamMatchesByName(t *testing.T) {
	schema := load(t, file(t, "a.csv", cleanCSV), Options{Labels: "cat,dog"}).Schema
	got, err := streamAll(t, file(t, "b.csv", "Dog;extra;born;COLOUR;cat;weight\n1;x;2 Jan 1970;Red;0;1,5\n0;y;;green;1;2\n"), schema, Options{})
	must(t, err)
	wantRows(t, "features", got.Features, rows{{1.5, 0, 1, 1}, {2, 0, 0, nan}})
	wantRows(t, "labels", got.Labels, rows{{0, 1}, {1, 0}})
	wantNote(t, got.Notices, "not seen in 1 cell")
	wantNote(t, got.Notices, "filled 1 missing")

	unlabelled := file(t, "c.csv", "weight,colour,born\n1,red,1970-01-01\n")
	_, err = streamAll(t, unlabelled, schema, Options{})
	testkit.WantError(t, err, "c.csv", `lacks 2 label columns: "cat", "dog"`)
	schema.Labels = nil
	got, err = streamAll(t, unlabelled, schema, Options{})
	must(t, err)
	wantRows(t, "unlabelled", got.Features, rows{{1, 0, 1, 0}})
	for content, want := range map[string]string{
		"wieght,colour,born\n1,red,1970-01-01\n":   `"weight"; did you mean "wieght"`,
		"weight,colour,born\nyes,red,1970-01-01\n": `"yes" is not a number`,
		"weight,colour,born\n1,red,01/02/1970\n":   "day or the month first",
		"weight,colour,born\n":                     "no rows",
		npyBytes("False", "1, 2", 1, 2):            "2 columns without names, but the model has 3",
	} {
		_, err = streamAll(t, file(t, "d", content), schema, Options{})
		testkit.WantError(t, err, want)
	}
}

func TestStreamSkipsTheColumnsOfAnArrayThatTheFitLeftOut(t *testing.T) {
	schema := Schema{Features: Columns{{Name: "x0"}, {Name: "x2"}}}
	got, err := streamAll(t, file(t, "a.npy", npyBytes("False", "1, 3", 1, 2, 3)), schema, Options{})
	must(t, err)
	wantRows(t, "features", got.Features, rows{{1, 3}})
	_, err = streamAll(t, file(t, "b.npy", npyBytes("False", "1, 4", 1, 2, 3, 4)), schema, Options{})
	testkit.WantError(t, err, "4 columns without names, but the model has 2")
}

func TestStreamOfLabelsAlone(t *testing.T) {
	tables := 0
	for table, err := range Stream(t.Context(), file(t, "a.csv", cleanCSV), Schema{Labels: []string{"dog", "cat"}}, Options{}) {
		must(t, err)
		wantRows(t, "labels", table.Labels, rows{{0, 1}, {1, 0}, {1, 1}})
		wantEqual(t, "features", table.Features, nil)
		tables++
	}
	wantEqual(t, "tables", tables, 1)
}

func TestStreamPadsLibSVM(t *testing.T) {
	schema := load(t, file(t, "a.svm", "0,1 0:1 3:1\n2 1:1\n"), Options{}).Schema
	got, err := streamAll(t, file(t, "b.svm", "1,7 1:5\n2 2:6\n"), schema, Options{})
	must(t, err)
	wantRows(t, "features", got.Features, rows{{0, 5, 0, 0}, {0, 0, 6, 0}})
	wantRows(t, "labels", got.Labels, rows{{0, 1, 0}, {0, 0, 1}})
	wantNote(t, got.Notices, `has not seen: "7"`)
}

func TestStreamHoldsConstantMemory(t *testing.T) {
	const batches = 40
	path := file(t, "long.csv", "key,a,b,c\n"+strings.Repeat("some id,1,2,red\n", batches*batchRows))
	schema := Schema{ID: "key", Features: Columns{{Name: "a"}, {Name: "b"}, {Name: "c", Categories: []string{"red"}}}}
	var live []uint64
	for _, err := range Stream(t.Context(), path, schema, Options{}) {
		must(t, err)
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		live = append(live, stats.HeapAlloc)
	}
	if len(live) != batches || slices.Max(live) > live[1]+500_000 {
		t.Errorf("live bytes after each table: %v", live)
	}
}
