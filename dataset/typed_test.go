package dataset

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/clip2le/clip2le/internal/memory"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
)

func datedARFF(format, date string) string {
	return fmt.Sprintf("@relation t\n@attribute d date %q\n@attribute class {a,b}\n@data\n%q,a\n?,b\n", format, date)
}

func TestARFFDatesFollowTheirFormat(t *testing.T) {
	for format, date := range map[string]string{
		"dd/MM/yyyy HH:mm": "01/02/1970 12:00", "MM/dd/yyyy h a": "2/1/1970 12 PM", "yyyyMMddHH": "1970020112",
		"EEE, d MMM yy HH:mm Z": "Sun, 1 Feb 70 13:00 +0100", "yyyy-MM-dd'T'HH:mm:ss.SSS": "1970-02-01T12:00:00.000",
	} {
		wantRows(t, format, load(t, file(t, "a.arff", datedARFF(format, date)), Options{}).Features, rows{{31.5}, {nan}})
	}
	_, err := Load(t.Context(), file(t, "a.arff", datedARFF("dd/MM/yyyy", "02/13/1970")), Options{})
	testkit.WantError(t, err, "format that the file declares")
}

func TestFormulasWithoutResultsAreNotData(t *testing.T) {
	book := excelize.NewFile()
	for i, row := range [][]any{{"x", "twice", "y"}, {1, 0, "a"}, {2, 0, "b"}, {3, nil, "Total"}} {
		must(t, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row))
	}
	for name, formula := range map[string]string{"B2": "2*A2", "B3": "2*A3", "A4": "SUM(A2:A3)"} {
		must(t, book.SetCellFormula("Sheet1", name, formula))
	}
	must(t, book.SetCalcProps(&excelize.CalcPropsOptions{FullCalcOnLoad: new(true)}))
	content, err := book.WriteToBuffer()
	must(t, err)
	table := load(t, file(t, "a.xlsx", content.String()), Options{Labels: "y"})
	wantRows(t, "features", table.Features, rows{{1}, {2}})
	wantNote(t, table.Notices, "without a stored result as missing: 2, the first in B2")
	wantNote(t, table.Notices, "sheet row 4, which holds totals")
}

func TestArraysKeepAllSplitsAndAllDigits(t *testing.T) {
	one := func(v float32) string { return npyBytes("False", "1, 1", v) }
	pair := npyBytes("False", "1, 2", 0, 1)
	table := load(t, file(t, "a.npz", npzBytes(t, "X_test", one(3), "X_val", one(2), "X_train", one(1), "X_extra", one(4), "y_test", pair, "y_val", pair, "y_train", pair)), Options{})
	wantRows(t, "features", table.Features, rows{{1}, {2}, {3}})
	wantEqual(t, "test rows", table.TestRows, 1)
	wantNote(t, table.Notices, "left out X_extra")

	ids := bytes.NewBufferString(strings.Replace(npyBytes("False", "1,"), "<f4", "<i8", 1))
	must(t, binary.Write(ids, binary.LittleEndian, int64(1234567890123456789)))
	table = load(t, file(t, "a.npz", npzBytes(t, "X", one(1), "logicalLabel", pair, "ids", ids.String())), Options{})
	wantEqual(t, "ids", []any{table.IDs, table.IDType, table.Cut}, "[[1234567890123456789] int64 true]")
}

func TestLibSVMForAModelWithoutNames(t *testing.T) {
	schema := load(t, file(t, "a.npz", npzBytes(t, "X", npyBytes("False", "1, 3", 1, 2, 3), "y", npyBytes("False", "1, 2", 0, 1))), Options{}).Schema
	for _, content := range []string{"1 0:0 1:5\n", "1 2:5 3:0\n", "1 3 2\n1 1:5\n"} {
		got, err := streamAll(t, file(t, "a.svm", content), schema, Options{})
		must(t, err)
		wantEqual(t, content, values(got.Features)+values(got.Labels), "1x3 [0 5 0]1x2 [0 1]")
	}
	for content, want := range map[string]string{"1 1:5\n": "add 0:0 or 3:0", "2 0:1\n": "numbered 0 to 1", "300 3 2\n1 1:5\n": "declares 300 rows, but 1 follow",
		"1 3 2\n1 7:5\n": "declares 3 features", "1 3 2\n5 1:5\n": "declares 2 labels"} {
		_, err := streamAll(t, file(t, "a.svm", content), schema, Options{})
		testkit.WantError(t, err, want)
	}
}

func TestIDsKeepTheirTypeInParquet(t *testing.T) {
	for last, want := range map[string]string{"-7": "int64", "007": "string"} {
		data := file(t, "a.csv", "id,x\n"+strings.Repeat("1,2\n", batchRows)+last+",3\n")
		out := filepath.Join(t.TempDir(), "soft.parquet")
		must(t, WriteStream(out, func(yield func(Frame, error) bool) {
			for part, err := range Stream(t.Context(), data, Schema{ID: "id", Features: Columns{{Name: "x"}}}, Options{}) {
				must(t, err)
				yield(part.Frame([]string{"x"}, matrix.ToDense(part.Features)), nil)
			}
		}))
		got := load(t, out, Options{ID: "id", LabelsOptional: true})
		wantEqual(t, "type and last row", []any{got.IDType, got.IDs[batchRows], matrix.ToDense(got.Features).Row(batchRows)}, []any{want, last, "[3]"})
	}
}

func TestManyClassesCostNothingToInspect(t *testing.T) {
	const rows, classes = 20_000, 5000
	var content strings.Builder
	content.WriteString("x,y\n")
	for i := range rows {
		fmt.Fprintf(&content, "%d,c%d\n", i, i%classes)
	}
	path, opts := file(t, "a.csv", content.String()), Options{Labels: "y"}
	defer memory.Pretend(300e6)()
	bytes := allocated(func() {
		s, err := Inspect(t.Context(), path, opts)
		must(t, err)
		wantEqual(t, "summary", []any{s.Labels, s.Positives[0], s.Cardinality}, []any{classes, rows / classes, 1})
		_, err = Load(t.Context(), path, opts)
		testkit.WantError(t, err, "20000 rows of 5000 labels would need about 4", "300 MB")
		wantEqual(t, "kind", errors.Is(err, notice.TooLarge), true)
	})
	if bytes > 40e6 {
		t.Errorf("allocated %d bytes; rows times classes is 400e6", bytes)
	}
}

func TestKnownRowsKeepCountsAndTheirNumbering(t *testing.T) {
	table := load(t, file(t, "a.csv", "x,y\n"+strings.Repeat("1,a\n2,b\n", 5)), Options{Labels: "y"})
	for first, warnings := range []int{0, 1} {
		content := "row,a,b\n"
		for i := 2; i < 8; i += 2 {
			content += fmt.Sprintf("%d,3,1\n%d,0,2\n", first+i, first+i+1)
		}
		known, err := LoadKnown(t.Context(), file(t, "k.csv", content), table)
		must(t, err)
		wantEqual(t, "known", []any{known.Counts, known.Values.Row(0), len(known.Notices)}, []any{true, "[3 1]", warnings})
	}
}

func TestIDsThatAreNotTextAreKeptOutOfParquet(t *testing.T) {
	frame := Frame{ID: "id", IDs: []string{"\xff"}, Names: []string{"a"}, Values: matrix.NewDense(1, 1)}
	testkit.WantError(t, Write(filepath.Join(t.TempDir(), "a.parquet"), frame), "is not text")
}

func TestADeltaTableIsRefused(t *testing.T) {
	folder := t.TempDir()
	must(t, os.Mkdir(filepath.Join(folder, "_delta_log"), 0o700))
	must(t, os.WriteFile(filepath.Join(folder, "_delta_log", "0.json"), nil, 0o600))
	_, err := Load(t.Context(), folder, Options{})
	testkit.WantError(t, err, "Delta table")
}

func TestNarrowTablesWithAnIndexKeepTheirHeader(t *testing.T) {
	table := load(t, file(t, "x.csv", ",,x\n7,0,5\n7,1,6\n"), Options{LabelsFile: file(t, "y.csv", ",pet\n0,dog\n1,cat\n")})
	wantEqual(t, "names", []any{table.Schema.Features.EncodedNames(), table.Schema.Labels}, "[[x] [cat dog]]")
	wantRows(t, "labels", table.Labels, rows{{0, 1}, {1, 0}})
}
