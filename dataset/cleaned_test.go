package dataset

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/notice"
)

// twoRows cleans a table of two rows: the first stays, and the second gets the first label.
var twoRows = Cleaning{Labels: [][]int{{0}, {0}}, Confidence: []float64{0.75, 0.5}, Changed: []bool{false, true}}

// clean writes the cleaned table beside the data, and returns its path.
func clean(tb testing.TB, data, name string, opts Options, c Cleaning) (string, []notice.Note) {
	tb.Helper()
	path := filepath.Join(filepath.Dir(data), name)
	notes, err := WriteCleaned(tb.Context(), path, data, opts, load(tb, data, opts), c)
	must(tb, err)
	return path, notes
}

const ownColumns = "id,x,big,zip,ok,day,note,label"

const ownTable = ownColumns + `
a,0.123456789012,9007199254740993,007,True,2024-01-02,"one, ""two""",cat
b,-1e-05,NA,12,False,2024-03-04,,dog
`

func TestCleanedTextKeepsEveryValue(t *testing.T) {
	opts := Options{ID: "id", Labels: "label"}
	path, notes := clean(t, file(t, "data.csv", ownTable), "cleaned.csv", opts, twoRows)
	want := ownColumns + `,clean_label,clean_confidence,clean_changed
a,0.123456789012,9007199254740993,007,True,2024-01-02,"one, ""two""",cat,cat,0.75,0
b,-1e-05,NA,12,False,2024-03-04,,dog,cat,0.5,1
`
	wantEqual(t, "table", readFile(t, path), want)
	wantEqual(t, "notes", len(notes), 0)
	again, _ := clean(t, path, "again.csv", opts, twoRows)
	wantEqual(t, "cleaned again", readFile(t, again), want)
}

func TestCleanedTextKeepsItsSpaces(t *testing.T) {
	const line, lines = "1,\" two  words\n\",a\n2,end ,b\n", 1200 // Later rows take another way than the first.
	c := Cleaning{Labels: slices.Repeat([][]int{{0}}, lines), Confidence: make([]float64, lines), Changed: make([]bool, lines)}
	path, _ := clean(t, file(t, "data.csv", "x,text,label\n"+strings.Repeat(line, lines/2)), "cleaned.csv", Options{Labels: "label", Text: "text"}, c)
	wantEqual(t, "whole lines", strings.Count(readFile(t, path), "1,\" two  words\n\",a,a,0,0\n2,\"end \",b,a,0,0\n"), lines/2)
}

func TestCleanedTypesSurviveParquet(t *testing.T) {
	opts := Options{ID: "id", Labels: "label"}
	data := file(t, "data.csv", ownTable)
	want := `{"id":"a","x":0.123456789012,"big":9007199254740993,"zip":"007","ok":true,"day":"2024-01-02","note":"one, \"two\"","label":"cat","clean_label":"cat","clean_confidence":0.75,"clean_changed":0}
{"id":"b","x":-1e-05,"big":null,"zip":"12","ok":false,"day":"2024-03-04","note":"","label":"dog","clean_label":"cat","clean_confidence":0.5,"clean_changed":1}
`
	for _, name := range []string{"built.parquet", "copied.parquet", ""} {
		lines, _ := clean(t, data, "cleaned.jsonl", opts, twoRows)
		wantEqual(t, "from "+filepath.Base(data), readFile(t, lines), want)
		if name != "" {
			data, _ = clean(t, data, name, opts, twoRows)
		}
	}
}

func TestCleanedFormulasStayText(t *testing.T) {
	opts := Options{Labels: "label", Features: "x"}
	path, notes := clean(t, file(t, "data.csv", "x,note,label\n-5%,=1+1,=a\n2,-,b\n"), "cleaned.csv", opts, twoRows)
	want := "x,note,label,clean_label,clean_confidence,clean_changed\n-5%,'=1+1,'=a,'=a,0.75,0\n2,-,b,'=a,0.5,1\n"
	wantEqual(t, "table", readFile(t, path), want)
	wantEqual(t, "notes", len(notes), 1)
	again, _ := clean(t, path, "again.csv", opts, twoRows)
	wantEqual(t, "cleaned again", readFile(t, again), want)
}

func TestCleanedTableHasOneDecimalMark(t *testing.T) {
	path, _ := clean(t, file(t, "data.csv", "Sales\n\nx;label\n1.234,5;1\n-0,5;2\n"), "cleaned.csv", Options{Labels: "label"}, twoRows)
	wantEqual(t, "table", readFile(t, path), "x,label,clean_label,clean_confidence,clean_changed\n1234.5,1,1,0.75,0\n-0.5,2,1,0.5,1\n")
}

func TestCleanedVotesAloneHaveTheirIDs(t *testing.T) {
	c := twoRows
	c.Origin, c.Mean, c.Spread = []string{"people", "model-labelled"}, []float64{1.25, 1.5}, []float64{0.25, 0.5}
	data := file(t, "votes.csv", "id,annotator,label\na,p,1\nb,p,2\na,q,1\n")
	for _, opts := range []Options{{}, {Votes: data}} {
		path, _ := clean(t, data, "cleaned.tsv", opts, c)
		wantEqual(t, "table", readFile(t, path), "id\tclean_label\tclean_confidence\tclean_changed\tclean_origin\tclean_mean\tclean_spread\n"+
			"a\t1\t0.75\t0\tpeople\t1.25\t0.25\nb\t1\t0.5\t1\tmodel-labelled\t1.5\t0.5\n")
	}
}

func TestCleanedTagsAreListsWhereTheFormatHasThem(t *testing.T) {
	c := twoRows
	c.Labels, c.Tags = [][]int{{0, 1}, {}}, true
	data, opts := file(t, "data.csv", "x,tags\n1,a|b\n2,b\n"), Options{Labels: "tags"}
	text, _ := clean(t, data, "cleaned.csv", opts, c)
	wantEqual(t, "text", readFile(t, text), "x,tags,clean_label,clean_confidence,clean_changed\n1,\"a|b\",\"a|b\",0.75,0\n2,b,[],0.5,1\n")
	typed, _ := clean(t, data, "cleaned.parquet", opts, c)
	wantRows(t, "Parquet", load(t, typed, Options{Labels: cleanLabel, Features: "x"}).Labels, rows{{1, 1}, {0, 0}})
}

func TestCleaningRefusesADataFileThatChanged(t *testing.T) {
	data, opts := file(t, "data.csv", "id,x,label\na,1,cat\nb,2,dog\n"), Options{ID: "id", Labels: "label"}
	table := load(t, data, opts)
	for _, content := range []string{"id,x,label\nb,2,dog\na,1,cat\n", "id,x,label\na,1,cat\n"} {
		must(t, os.WriteFile(data, []byte(content), 0o600))
		_, err := WriteCleaned(t.Context(), data+".tsv", data, opts, table, twoRows)
		testkit.WantError(t, err, "changed since it was read")
	}
	testkit.WantError(t, CheckCleanedOutput("cleaned.csv", "-"), "can be read only once")
	testkit.WantError(t, CheckCleanedOutput("cleaned.npy", data), "must end in")
}

func TestCleanedJSONKeepsItsNesting(t *testing.T) {
	opts := Options{Labels: "label", Features: "data.x"}
	path := file(t, "data.jsonl", `{"data":{"x":1.50,"more":[{"a":null}]},"label":"cat"}`+"\n"+`{"label":"dog","data":{"x":2}}`)
	for _, name := range []string{"cleaned.jsonl", "again.jsonl"} {
		path, _ = clean(t, path, name, opts, twoRows)
		wantEqual(t, name, readFile(t, path), `{"data":{"x":1.50,"more":[{"a":null}]},"label":"cat","clean_label":"cat","clean_confidence":0.75,"clean_changed":0}
{"label":"dog","data":{"x":2},"clean_label":"cat","clean_confidence":0.5,"clean_changed":1}
`)
	}
}
