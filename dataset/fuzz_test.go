package dataset

import (
	"archive/zip"
	"bytes"
	"compress/zlib"
	"context"
	"encoding/binary"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/clip2le/clip2le/dataset/internal/mat"
	"github.com/clip2le/clip2le/dataset/internal/npy"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
)

var veryWide = regexp.MustCompile(`\b0*[1-9]\d{5}(?::| \d)`)

func fuzzFile(f *testing.F, name string, seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	path := filepath.Join(f.TempDir(), name)
	f.Fuzz(func(t *testing.T, content []byte) {
		if name == "data.svm" && veryWide.Match(content) {
			t.Skip("hundreds of thousands of columns are valid, but so slow that the fuzzer takes them for a hang")
		}
		checkFile(t, path, content)
	})
}

// checkFile feeds a file to every reader. Whatever loads must be a sound table that streams too.
func checkFile(t *testing.T, path string, content []byte) {
	must(t, os.WriteFile(path, content, 0o600))
	ctx := context.Background()
	_, _ = ReadSoft(ctx, path)
	_, _ = LoadTruth(ctx, path, Options{})
	for _, opts := range []Options{{}, {Labels: "last:1"}, {Labels: "last:2", Categorical: "first:1"}, {Votes: path}, {AnnotatorColumns: "last:2"}, {Labels: "last:1", Text: "first:1"}} {
		table, err := Load(ctx, path, opts)
		if err != nil {
			continue
		}
		checkSound(t, table)
		_, _ = LoadKnown(ctx, path, table)
		_, _ = LoadVerified(ctx, path, table)
		_, _ = LoadPredictions(ctx, path, table)
		for part, err := range Stream(ctx, path, table.Schema, opts) {
			if err == nil {
				checkSound(t, part)
			}
		}
	}
}

func checkSound(t *testing.T, table *Table) {
	must(t, matrix.Check(table.Features))
	must(t, matrix.Check(table.Labels))
	rows, cols := table.Features.Dims()
	if rows != table.Labels.Rows || cols != len(table.Schema.Features.EncodedNames()) || table.Labels.Cols != len(table.Schema.Labels) {
		t.Fatalf("%d x %d features and %d x %d labels for the schema %v", rows, cols, table.Labels.Rows, table.Labels.Cols, table.Schema)
	}
	if table.Ballots != nil {
		must(t, table.Ballots.Check(rows, table.Labels.Cols))
	}
	if slices.ContainsFunc(table.Labels.Data, func(v float32) bool { return v != 0 && v != 1 && !isNaN(v) }) {
		t.Fatalf("labels %v", table.Labels.Data)
	}
}

func FuzzCSV(f *testing.F) {
	fuzzFile(f, "data.csv", cleanCSV, longVotes, "id,task_id,label,n\n1,7,a;b,2\n2,7,b,1\n", "v,t,y\n[.5 1],\"['a' 'b']\",[0 1 1]\n[2 3],[],[1 0 0]\n", "id,a,b\n1,3,0\n2,2,2\n", "Title\n\n;a;\"b\"\"c\";t\r\n0;1,5;-;x|y\r\n1;2.000,5;\"p\nq\";\r\n",
		"1 2 0 1\n3 4 1 0\n", "row\td\ta\tb\n0\t13/1/24\t.25\t75%\n1\t\t1\t0\n", gzipText("a,t\n1,\"['x', 'y']\"\nNA,[]\n"))
}

func FuzzJSON(f *testing.F) {
	fuzzFile(f, "data.jsonl", cleanJSONLines, `[{"v": [1, 2.5], "m": {"a": [{"b": "\u00e9"}, {"c": NaN}]}, "y": ["a"]}, {"v": null, "y": "b"}]`)
}

func FuzzArrow(f *testing.F) { fuzzFile(f, "data.arrow", arrowBytes(f, false), arrowBytes(f, true)) }

func FuzzARFF(f *testing.F) {
	fuzzFile(f, "data.arff", cleanARFF, awkwardARFF, sparseARFF, datedARFF("dd/MM/yyyy HH:mm", "01/02/1970 12:00"))
}

func FuzzLibSVM(f *testing.F) {
	fuzzFile(f, "data.svm", "0,2 1:0.5 3:1e-3 # remark\n 2:3\n1 qid:4 3:1 0:2\n", "2 4 3\n0,1 0:1\n2 3:1\n", "+1 1:2\n-1 2:?\n")
}

func FuzzMAT(f *testing.F) {
	plain := matBytes(f, variable("data", rows{{1, 2}, {3, 4}, {5, 6}}), variable("target", rows{{1, -1, 1}, {-1, 1, 1}}),
		mat.Variable{Name: "label_names", Texts: []string{"a", "é"}})
	var packed bytes.Buffer
	z := zlib.NewWriter(&packed)
	_, _ = z.Write([]byte(matBytes(f, variable("truth", rows{{1, 0}, {0, 1}, {.5, .5}}))[128:]))
	z.Close()
	tag := binary.LittleEndian.AppendUint32([]byte{15, 0, 0, 0}, uint32(packed.Len()))
	fuzzFile(f, "data.mat", plain, plain+string(tag)+packed.String(), structMAT(binary.LittleEndian), structMAT(binary.BigEndian))
}

func FuzzNumPy(f *testing.F) {
	var texts bytes.Buffer
	must(f, npy.WriteStrings(&texts, []string{"a", "b"}))
	fuzzFile(f, "data.npy", npyBytes("False", "2, 3", 5, 0, 1, 6, 1, 0), npyBytes("True", "2, 2, 2", 1, 2, 3, 4, 0, 1, 1, 0), texts.String(),
		npzBytes(f, "x", npyBytes("False", "2, 1", 1, 2), "y", texts.String()), sparseNPZ(f))
}

// FuzzSheet changes a sheet's XML, since changes to a whole workbook would only break its checksums.
func FuzzSheet(f *testing.F) {
	f.Add(`<worksheet><sheetData><row r="1"><c r="A1" t="str"><v>x</v></c><c t="inlineStr"><is><t>y</t></is></c></row>` +
		`<row><c><v>1.5</v></c><c><f>A2</f><v>0</v></c></row><row><c><f>2*A2</f></c><c t="b"><v>1</v></c></row>` +
		`<row r="5"><c r="A5"><f>SUM(A2:A3)</f><v>3</v></c></row></sheetData></worksheet>`)
	empty := testkit.Must(excelize.NewFile().WriteToBuffer()).Bytes()
	parts := testkit.Must(zip.NewReader(bytes.NewReader(empty), int64(len(empty))))
	path := filepath.Join(f.TempDir(), "data.xlsx")
	f.Fuzz(func(t *testing.T, sheet string) {
		var book bytes.Buffer
		w := zip.NewWriter(&book)
		for _, part := range parts.File {
			content := testkit.Must(fs.ReadFile(parts, part.Name))
			if part.Name == "xl/worksheets/sheet1.xml" {
				content = []byte(sheet)
			}
			_, err := testkit.Must(w.CreateHeader(&zip.FileHeader{Name: part.Name})).Write(content)
			must(t, err)
		}
		must(t, w.Close())
		checkFile(t, path, book.Bytes())
	})
}

func FuzzParquet(f *testing.F) {
	type sparkVector struct {
		Type    int32     `parquet:"type"`
		Size    int32     `parquet:"size"`
		Indices []int32   `parquet:"indices,list"`
		Values  []float64 `parquet:"values,list"`
	}
	type row struct {
		Vector sparkVector `parquet:"v"`
		Tags   []string    `parquet:"tags,list"`
	}
	const pandas = `{"index_columns": [{"name": "id", "start": 5, "step": 1}], "columns": [{"field_name": "tags", "pandas_type": "categorical"}]}`
	table := []row{{sparkVector{0, 2, []int32{1}, []float64{.5}}, []string{"a", "b"}}, {sparkVector{1, 0, nil, []float64{1, 2}}, []string{"a"}}}
	var seed bytes.Buffer
	must(f, parquet.Write(&seed, table, parquet.KeyValueMetadata("pandas", pandas)))
	fuzzFile(f, "data.parquet", seed.String())
}
