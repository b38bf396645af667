package dataset

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/clip2le/clip2le/matrix"
)

// gappyTable returns small whole numbers, of which about half are missing. The first row is full.
func gappyTable(random *rand.Rand, cols int) *matrix.Dense {
	m := matrix.NewDense(30+random.IntN(2000), cols)
	for k := range m.Data {
		if m.Data[k] = float32(random.IntN(4)); k >= cols && random.IntN(2) == 0 {
			m.Data[k] = nan
		}
	}
	return m
}

// savedAsPandasDoes returns the table as a file in each format that can hold a missing cell.
func savedAsPandasDoes(t *testing.T, names []string, m *matrix.Dense) (paths []string) {
	t.Helper()
	text, book := strings.Join(names, ",")+"\n", excelize.NewFile()
	must(t, book.SetSheetRow("Sheet1", "A1", &names))
	for i := range m.Rows {
		cells := make([]string, m.Cols)
		for j, v := range m.Row(i) {
			if !isNaN(v) {
				cells[j] = fmt.Sprint(v)
				must(t, book.SetCellValue("Sheet1", string(rune('A'+j))+strconv.Itoa(i+2), v))
			}
		}
		if line := strings.Join(cells, ","); line != "" {
			text += line + "\n"
		} else {
			text += "\"\"\n"
		}
	}
	paths = []string{file(t, "a.csv", text), file(t, "a.tsv", strings.ReplaceAll(text, ",", "\t"))}
	for _, name := range []string{"a.jsonl", "a.json", "a.parquet"} {
		paths = append(paths, filepath.Join(t.TempDir(), name))
		must(t, Write(paths[len(paths)-1], Frame{Names: names, Values: m}))
	}
	// A workbook cannot show that it ends in an empty row.
	if slices.ContainsFunc(m.Row(m.Rows-1), func(v float32) bool { return !isNaN(v) }) && m.Rows < 1000 {
		paths = append(paths, filepath.Join(t.TempDir(), "a.xlsx"))
		must(t, book.SaveAs(paths[len(paths)-1]))
	}
	return paths
}

func TestEveryRowInGivesARowOut(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for trial := range 9 {
		names := []string{"a", "b", "c"}[:1+trial%3]
		m := gappyTable(random, len(names))
		var schema Schema
		for _, name := range names {
			schema.Features = append(schema.Features, Column{Name: name})
		}
		var answered []string
		for k, v := range m.Data {
			if !isNaN(v) {
				answered = append(answered, fmt.Sprintf("%d:%s:%v", k/m.Cols, names[k%m.Cols], v))
			}
		}
		slices.Sort(answered)
		for _, path := range savedAsPandasDoes(t, names, m) {
			what := fmt.Sprint(len(names), " columns in ", filepath.Base(path))
			wantEqual(t, what, values(load(t, path, Options{LabelsOptional: true}).Features), values(m))
			streamed, err := streamAll(t, path, schema, Options{})
			must(t, err)
			wantEqual(t, what+", streamed", values(streamed.Features), values(m))
			if len(names) > 1 {
				votes := load(t, path, Options{AnnotatorColumns: "*"})
				wantEqual(t, what+", as votes", []any{votes.Rows(), ballots(t, votes)}, []any{m.Rows, answered})
			}
		}
	}
}

func TestLinesThatOnlyMakeSpaceAreNoRows(t *testing.T) {
	for content, want := range map[string]int{
		"x,y\n1,a\n\n2,b\n3,a\n":            3,
		"x,y\n1,a\n2,b\n3,a\n,\n,\n":        3,
		"id,x,y\n1,1,a\n,,\n2,2,b\n3,3,a\n": 3,
		"x\r\r\n1\r\r\n2\r\r\n3\r\r\n":      3,
		"x\n1\n2\n3\n\n\n":                  3,
		"x\n1\n\n2\n3\n":                    4,
	} {
		wantEqual(t, strconv.Quote(content), load(t, file(t, "a.csv", content), Options{LabelsOptional: true}).Rows(), want)
	}
}

func TestOneColumnMayHoldAWordAndANumber(t *testing.T) {
	table := load(t, file(t, "a.csv", "grade\nlevel 1\nlevel 2\nlevel 1\nlevel 2\nlevel 1\nlevel 2\n"), Options{LabelsOptional: true})
	wantEqual(t, "the features", strings.Join(table.Schema.Features.EncodedNames(), ","), "grade=level 1,grade=level 2")
	titled := load(t, file(t, "a.txt", "results\n1 2 3\n4 5 6\n7 8 0\n"), Options{LabelsOptional: true})
	wantEqual(t, "the features under a title", len(titled.Schema.Features.EncodedNames()), 3)
}

func TestStrayQuotesSwallowNoRows(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	strays := []string{`"Never again`, `that was all"`, `"No" she said`, `5" nails`}
	for _, separator := range []string{"\t", "|"} {
		for range 10 {
			var texts []string
			content := "n" + separator + "text" + separator + "label\n"
			for i := range 1200 {
				texts = append(texts, "remark "+strconv.Itoa(i))
				if random.IntN(100) == 0 || i == 1199 {
					texts[i] = strays[random.IntN(len(strays))]
				}
				content += fmt.Sprint(i, separator, texts[i], separator, "c", i%2, "\n")
			}
			table := load(t, file(t, "a.tsv", content), Options{Labels: "label", Text: "text"})
			if !slices.Equal(table.Content[0].Values, texts) {
				t.Fatalf("%d rows, whose texts differ from the 1200 written", table.Rows())
			}
		}
	}
	for content, want := range map[string]string{
		"n,text,label\n1,\"Never,a\n2,so,b\n3,all\",a\n":                    `["\"Never" "so" "all\""]`,
		"label\ttext\na\t\"if x:\n\treturn\"\nb\t\"two\nlines\"\n":          `["if x:\n\treturn" "two\nlines"]`,
		"label,text\na,\"Hi\nthere, you\nand you, too\"\nb,\"\"\"x\"\"\"\n": `["Hi\nthere, you\nand you, too" "\"x\""]`,
	} {
		wantEqual(t, content, fmt.Sprintf("%q", load(t, file(t, "a.txt", content), Options{Labels: "label", Text: "text"}).Content[0].Values), want)
	}
}

func TestSurveyToolsHeaders(t *testing.T) {
	const header, answers = "ResponseId,Q1,Q2\nResponse ID,Your age?,Your mood?\n", "R_1,30,calm\nR_2,41,glad\n"
	for _, content := range []string{
		header + `"{""ImportId"":""_recordId""}","{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"` + "\n" + answers,
		header + answers,
		"ResponseId,Q1,Q2,Approve,Reject\nR_1,30,calm\nR_2,41,glad,x\n",
	} {
		table := load(t, file(t, "a.csv", content), Options{ID: "ResponseId", Labels: "Q2", Features: "Q1"})
		wantEqual(t, content, []any{table.IDs, values(table.Features), table.Schema.Labels}, "[[R_1 R_2] 2x1 [30 41] [calm glad]]")
	}
}
