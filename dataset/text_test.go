package dataset

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/clip2le/clip2le/internal/testkit"
)

const cleanCSV = `weight,colour,born,cat,dog
1500.5,red,2024-01-13,1,0
-2.25,dark blue,2024-02-01,0,1
0.125,red,2024-03-02,1,1
`

var cleanFeatures = rows{{1500.5, 0, 1, 19735}, {-2.25, 1, 0, 19754}, {0.125, 0, 1, 19784}}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanCSV) }
	dates := func(a, b, c string) string { return swap("2024-01-13", a, "2024-02-01", b, "2024-03-02", c) }
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(swap(",", "\t", "\n", "\r\n"))
	must(t, err)
	header, body, _ := strings.Cut(cleanCSV, "\n")
	for name, content := range map[string]string{
		"clean":                cleanCSV,
		"gzip":                 gzipText(cleanCSV),
		"byte-order mark":      "\ufeff" + cleanCSV,
		"UTF-16":               utf16,
		"CRLF":                 swap("\n", "\r\n"),
		"CR":                   swap("\n", "\r"),
		"no last line end":     strings.TrimSpace(cleanCSV),
		"bars":                 swap(",", "|"),
		"decimal commas":       swap(",", ";", ".", ","),
		"grouped commas":       swap("1500.5", "1.500,5", ",", ";", ".", ","),
		"grouped points":       swap("1500.5", `"1,500.50"`),
		"ornaments":            swap("1500.5", "$1 500.5", "-2.25", "(2.25)", "0.125", "12.5%"),
		"sep line":             "sep=;\n" + swap(",", ";"),
		"titles":               "Pets of 2024\nExported:,2024-05-06\n\n" + cleanCSV,
		"padded title":         "Pets,,,,\n,,,,\n" + cleanCSV,
		"comment":              "# a, b, c, d, e\n" + cleanCSV,
		"units":                header + "\n[kg],-,-,,\n" + body,
		"one unit":             header + "\n[kg],,,,\n" + body,
		"totals":               cleanCSV + "Total,,,2,2\n",
		"header again":         strings.Replace(cleanCSV, "\n-2", "\n"+header+"\n-2", 1),
		"blank rows":           swap("\n", "\n \n,,,,\n"),
		"spaces":               swap(",", " ,\u00a0", "dark blue", "dark  blue"),
		"quotes":               `"` + strings.TrimSuffix(swap(",", `", "`, "\n", "\"\n\""), `"`),
		"letter case":          strings.Replace(swap("cat,dog", "CAT,Dog"), "red", "RED", 1),
		"trailing separators":  swap("\n", ",,\n"),
		"leading empty column": "," + strings.TrimSuffix(swap("\n", "\n,"), ","),
		"pandas index":         swap("weight", ",weight", "1500", "0,1500", "-2.25", "1,-2.25", "0.125", "2,0.125"),
		"saved index":          swap("weight", "Unnamed: 0,weight", "1500", "0,1500", "-2.25", "1,-2.25", "0.125", "2,0.125"),
		"R's row names":        swap("1500", "1,1500", "-2.25", "2,-2.25", "0.125", "3,0.125"),
		"day first":            dates("13.01.2024", "1.2.2024", "02.03.24"),
		"month first":          dates("1/13/2024", "2/1/2024 12:00 AM", "03/02/2024"),
		"month names":          dates("13-Jan-24", `"Thursday, February 1st, 2024"`, "2024-03-02T01:00:00+01:00"),
		"minus one":            swap(",1,0\n", ",1,-1\n", ",0,1\n", ",-1,+1\n"),
		"words":                swap(",1,0\n", ",Yes,no\n", ",0,1\n", ",FALSE,true\n", ",1,1\n", ",1.0,1.0\n"),
		"no header":            body,
	} {
		t.Run(name, func(t *testing.T) {
			table := load(t, file(t, "pets.csv", content), Options{Labels: "last:2"})
			wantRows(t, "features", table.Features, cleanFeatures)
			wantRows(t, "labels", table.Labels, rows{{1, 0}, {0, 1}, {1, 1}})
		})
	}
}

func TestCSVErrorsNameTheCause(t *testing.T) {
	for _, c := range []struct{ content, want string }{
		{"x,a,b\n1,0,1\n2,2,0\n", `row 2 (line 3), column "a": "2" is not a label`},
		{"x,a,b\n1,0,-5\n", `row 1 (line 2), column "b": "-5" is not a label`},
		{"x,a,b\n1,0,maybe\n", `"maybe" is not a label`},
		{"x,a,b\n1,0,1\n2,-1,1\n", `"-1" is not a label beside "0"`},
		{"x,a,b\n1,0.5,0.5\n2,0.3,0.3\n", "row 2 (line 3) sums to 0.6"},
		{"x,a,b\n1,0,1\n\noops,1,0\n", `row 2 (line 4), column "x": "oops" is not a number`},
		{"x,a,b\noops,0,1\n1,1,0\n2,1,0\n", `row 1 (line 2), column "x": "oops" is not a number`},
		{"x,a,b\nfew,0,1\nfew,1,0\n2,1,0\n", "holds categories"},
		{"x,a,b\n1,0,1\n-Inf,1,0\n", "is infinite"},
		{"x,a,b\n1,0,1\n1e39,1,0\n", "too large"},
		{"x;a;b\n1,234;0;1\n", "decimal comma or a thousands separator"},
		{"x,a,b\n01/02/2024,0,1\n", "day or the month first"},
		{"x,a,b\n13/02/2024,0,1\n02/13/2024,0,1\n", "has the month first"},
		{"x,a,b\n2024-01-01,0,1\nsoon,0,1\n", `"soon" is not a date`},
		{"x,a,b\n1,0,1\n2,0,1\n3,1\n", "line 4 has 2 of the table's 3 cells"},
		{"x,a,b\n1,0,1\n2,0,1\n3,5,1,0\n", "line 4 has 4 cells"},
		{"x,a,b\n1,0,1\n\"2,0,1\n3,0,1\n", "line 3 opens a quote"},
		{"x,x,a,b\n1,1,0,1\n", `two columns are named "x"`},
		{"x,a,b\n1,0,1\ncaf\xe9,0,1\n", "line 3 is not UTF-8"},
		{"x\x00,\x00a\x00", "NUL bytes"},
		{"x,a,b\n", "no rows"},
		{"\n\n", "empty"},
		{"a,b\n1,0\n", "no features"},
		{`<?xml version="1.0"?>`, "XML"},
		{gzipText(cleanCSV)[:40], "cut off"},
		{strings.Repeat(",", 1_000_001), "the limit"},
	} {
		_, err := Load(t.Context(), file(t, "bad.csv", c.content), Options{Labels: "last:2"})
		testkit.WantError(t, err, "bad.csv", c.want)
	}
}

const (
	cleanARFF = `@relation 'pets: -C -2'
@attribute 'body weight' numeric
@attribute colour {red,'dark blue'}
@attribute c1 {0,1}
@attribute c2 {0,1}
@data
1.5,red,1,0
?,'dark blue',0,?
0,red,1,1
`
	awkwardARFF = "\ufeff% pets\r\n\r\n@RELATION \"pets: -C -2\"\r\n@Attribute\t\"body weight\"\tREAL % kg\r\n@attribute colour{ red , \"dark blue\" }\r\n" +
		"@attribute c1{0,1}\r\n@attribute 'c2'{0, 1}\r\n@DATA\r\n% rows\r\n1.5 , RED , '1' , 0 % one\r\n\r\n? 'dark blue' 0 ?\r\n0,red,1,1,{2}\r\n"
	sparseARFF = `@relation 'pets: -C -2'
@attribute 'body weight' numeric
@attribute colour {red,'dark blue'}
@attribute c1 {0,1}
@attribute c2 {1,0}
@data
{0 1.5, 2 1, 3 0}
{3 ?,0 ?,1 'dark blue'}
0,red,1,1
`
)

func TestARFF(t *testing.T) {
	for _, content := range []string{cleanARFF, awkwardARFF, sparseARFF, gzipText(cleanARFF)} {
		table := load(t, file(t, "pets", content), Options{})
		wantRows(t, "features", table.Features, rows{{1.5, 0, 1}, {nan, 1, 0}, {0, 0, 1}})
		wantRows(t, "labels", table.Labels, rows{{1, 0}, {0, nan}, {1, 1}})
		wantEqual(t, "names", table.Schema.Features.EncodedNames(), []string{"body weight", "colour=dark blue", "colour=red"})
	}
	for row, want := range map[string]string{
		"1,green,0,1": `"green" is not one of its declared values`, "1,red,0": "only 3 values", "1,red,0,1,1": "more values",
		"{4 1}": "not an attribute's index", "{0 1,0 2}": "twice", "{0 1": "closing brace", "1,'red,0,1": "quote", "x,red,0,1": `"x" is not a number`,
	} {
		_, err := Load(t.Context(), file(t, "bad.arff", cleanARFF+row), Options{})
		testkit.WantError(t, err, "line 10", want)
	}
}

func TestMulanListBeatsStaleOption(t *testing.T) {
	path := file(t, "pets-train.arff", strings.NewReplacer("-C -2", "-C 2", "c1", `'it\'s'`).Replace(cleanARFF))
	list := `<labels xmlns="urn:labels"><label name="c2"><label name="it&apos;s"/></label></labels>`
	wantEqual(t, "named list", load(t, path, Options{LabelsFile: file(t, "other.xml", list)}).Schema.Labels, []string{"it's", "c2"})
	beside(t, path, "pets.xml", list)
	wantEqual(t, "list beside", load(t, path, Options{}).Schema.Labels, []string{"it's", "c2"})
	beside(t, path, "pets.xml", `<labels><label name="fish"/></labels>`)
	_, err := Load(t.Context(), path, Options{})
	testkit.WantError(t, err, "pets.xml", `"fish"`)
}

func TestLibSVM(t *testing.T) {
	for _, content := range []string{
		"0,3 1:0.5 3:2\n 2:1\n1 3:4\n",
		"# pets\r\n0, 3\t3:2 1:5e-1 # one\r\n\r\n2:1\r\n1 qid:7 3:4\r\n",
		gzipText("3 3 4\n0,3 0:.5 2:2\n1:1\n1 2:4\n"),
	} {
		table := load(t, file(t, "pets.txt", content), Options{})
		wantRows(t, "features", table.Features, rows{{.5, 0, 2}, {0, 1, 0}, {0, 0, 4}})
		wantRows(t, "labels", table.Labels, rows{{1, 0, 0, 1}, {0, 0, 0, 0}, {0, 1, 0, 0}})
	}
	for row, want := range map[string]string{"1 2:1 2:1": "twice", "1 2:1 x": "not index:value", "1 2:x": "not a number", "1 4000000000:1": "the limit"} {
		_, err := Load(t.Context(), file(t, "bad.txt", "0 1:1\n"+row), Options{})
		testkit.WantError(t, err, want)
	}
}
