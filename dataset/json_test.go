package dataset

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"

	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
)

const cleanJSONLines = `{"id": 9007199254740993, "size": 1.5, "meta": {"colour": "red", "new": true}, "label": "cat"}
{"id": 2, "size": null, "meta": {"colour": "b}\"[", "new": false}, "label": "dog"}
{"id": 3, "size": -2e3, "meta": {"colour": "red", "new": true}, "label": null}
`

func TestJSONAsPeopleSaveIt(t *testing.T) {
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanJSONLines) }
	array := "[" + strings.ReplaceAll(strings.TrimSpace(cleanJSONLines), "\n", ",") + "]"
	for name, content := range map[string]string{
		"lines":          cleanJSONLines,
		"an array":       array,
		"indented":       strings.ReplaceAll(array, ", ", ",\r\n\t"),
		"blank lines":    "\n" + swap("\n", "\r\n \r\n"),
		"marks":          "\ufeff" + swap("\n", "\n\ufeff"),
		"gzip":           gzipText(cleanJSONLines),
		"Python's NaN":   swap(`"size": null`, `"size": NaN`),
		"absent keys":    swap(`"size": null, `, "", `, "label": null`, ""),
		"another order":  swap(`"id": 2, `, "", `"dog"`, `"dog", "id": 2`),
		"dotted names":   swap(`"meta": {"colour"`, `"meta.colour"`, `"new"`, `"meta.new"`, "true}", "true", "false}", "false"),
		"quoted numbers": swap("1.5", `"1.5"`),
		"lists of one":   swap(`"cat"`, `["cat"]`, `"dog"`, `["dog"]`),
		"some lists":     swap(`"cat"`, `["cat"]`),
		"some objects":   swap(`"cat"`, `{"choices": ["cat"]}`),
	} {
		t.Run(name, func(t *testing.T) {
			path := file(t, "data", content)
			table := load(t, path, Options{ID: "id", Labels: "label"})
			wantEqual(t, "names", table.Schema.Features.EncodedNames(), `[size meta.colour=b}"[ meta.colour=red meta.new]`)
			wantEqual(t, "ids", []any{table.IDs, table.IDType}, "[[9007199254740993 2 3] int64]")
			wantRows(t, "features", table.Features, rows{{1.5, 0, 1, 1}, {nan, 1, 0, 0}, {-2000, 0, 1, 1}})
			wantRows(t, "labels", table.Labels, rows{{1, 0}, {0, 1}, {nan, nan}})
			streamed, err := streamAll(t, path, table.Schema, Options{})
			must(t, err)
			wantSameNumbers(t, streamed, table)
		})
	}
}

func TestJSONListsAndLateKeys(t *testing.T) {
	usual := `{"v": [0.5, 1], "spans": [{"kind": "a"}, {"kind": "b"}], "y": [0, 2]}` + "\n"
	table := load(t, file(t, "a.jsonl", strings.Repeat(usual, 3000)+`{"spans": [], "y": [1], "late": 7}`), Options{Labels: "y"})
	wantEqual(t, "names", table.Schema.Features.EncodedNames(), "[v_0 v_1 spans.kind=a spans.kind=b late]")
	wantRows(t, "features", matrix.Take(table.Features, []int{0, 3000}), rows{{.5, 1, 1, 1, nan}, {nan, nan, 0, 0, 7}})
	wantRows(t, "labels", table.Labels.Take([]int{0, 3000}), rows{{1, 0, 1}, {0, 1, 0}})
}

func TestFaultsInJSONAreNamed(t *testing.T) {
	for content, want := range map[string]string{
		cleanJSONLines + `{"id": 4, "label": "ca`:            "line 4 is cut off",
		cleanJSONLines + `{"id": 4, 'label': 1}`:             "line 4 is not JSON",
		cleanJSONLines + "total: 3":                          `line 4 has "total: 3"`,
		cleanJSONLines + "{\"label\": \"caf\xe9\"}":          "line 4 is not UTF-8",
		cleanJSONLines + `{"size": -Infinity}`:               "infinite",
		"[" + cleanJSONLines:                                 "array is not closed",
		"[[1, 2], [3, 4]]":                                   "must be an object",
		"[]":                                                 "no rows",
		`{"x": {"0": 1, "1": 2}, "label": {"0": 1, "1": 0}}`: `orient="records"`,
		`{"columns": ["label"], "data": [[1], [2]]}`:         `orient="records"`,
	} {
		_, err := Load(t.Context(), file(t, "a.json", content), Options{Labels: "label"})
		testkit.WantError(t, err, want)
	}
	_, err := Load(t.Context(), file(t, "a.json", strings.Repeat(`{"a":`, 100_000)), Options{})
	if !errors.Is(err, notice.TooLarge) {
		t.Errorf("deep nesting gave %v", err)
	}
}

func TestSoftLabelsComeBackFromJSON(t *testing.T) {
	for _, name := range []string{"a.jsonl", "a.json", "a.jsonl.gz"} {
		for idType, ids := range map[string][]string{"int64": {"7", "9007199254740993"}, "string": {"007", "a\"\n<b"}} {
			path := filepath.Join(t.TempDir(), name)
			want := Frame{Names: []string{"a.b", "é"}, Values: matrix.FromRows(rows{{.1, .9}, {1e-9, 1}}), ID: "id", IDs: ids, IDType: idType}
			must(t, Write(path, want))
			got, err := ReadSoft(t.Context(), path)
			must(t, err)
			wantEqual(t, name, []any{got.Names, got.IDs, got.IDType, values(got.Values)}, []any{want.Names, ids, idType, values(want.Values)})
		}
	}
}

func TestANamedEncodingIsDecoded(t *testing.T) {
	western, _ := charmap.Windows1252.NewEncoder().String("x,label\n1,café\n2,€\n")
	eastern, _ := japanese.ShiftJIS.NewEncoder().String(`{"x": 1, "label": "表"}` + "\n" + `{"x": 2, "label": "猫"}`)
	for _, c := range []struct{ content, encoding, want string }{
		{western, "windows-1252", "[café €]"}, {gzipText(western), "CP1252", "[café €]"}, {eastern, "shift_jis", "[猫 表]"},
		{"\ufeffx,label\n1,café\n2,€\n", "windows-1252", "[café €]"},
	} {
		wantEqual(t, c.encoding, load(t, file(t, "a.txt", c.content), Options{Labels: "label", Encoding: c.encoding}).Schema.Labels, c.want)
	}
	for _, encoding := range []string{"", "utf-8"} {
		_, err := Load(t.Context(), file(t, "a.csv", western), Options{Labels: "label", Encoding: encoding})
		wantTry(t, err, "encoding", "windows-1252")
	}
	_, err := Load(t.Context(), file(t, "a.csv", western), Options{Encoding: "excel"})
	testkit.WantError(t, err, `no encoding is named "excel"`)
}
