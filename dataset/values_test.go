package dataset

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/clip2le/clip2le/matrix"
)

// linesOf returns a header and a line for each of so many rows.
func linesOf(header string, rows int, line func(i int) string) string {
	var text strings.Builder
	text.WriteString(header)
	for i := range rows {
		text.WriteString(line(i) + "\n")
	}
	return text.String()
}

func TestCloseValuesKeepTheirDifferences(t *testing.T) {
	const n = 5000 // more than one streamed table
	path := file(t, "a.csv", linesOf("far,unix,when,place,plain,late,y\n", n, func(i int) string {
		far, late := fmt.Sprint(1_000_000_000+i%3), ""
		if i == 0 {
			far = "0" // A stray value does not hide the rest.
		}
		if i > 100 {
			late = far
		}
		when := time.Unix(1_700_000_000+int64(i), 0).UTC().Format(time.DateTime)
		return fmt.Sprintf("%s,%d,%s,48.1370%03d,%d,%s,c%d", far, 1_700_000_000+i, when, i%1000, 1_700_000_000+86400*i, late, i%2)
	}))
	table := load(t, path, Options{Labels: "y"})
	x := matrix.ToDense(table.Features)
	for j, step := range []float64{1, 1, 1.0 / 86400, 1e-7, 86400, 1} {
		if got := float64(x.Row(4001)[j] - x.Row(4000)[j]); math.Abs(got/step-1) > 0.01 {
			t.Errorf("%s rises by %g, want %g", table.Schema.Features[j].Name, got, step)
		}
	}
	wantEqual(t, "the first value", float64(x.Row(1)[0])+table.Schema.Features[0].Offset, 1e9+1)
	wantEqual(t, "a column that needs no offset", table.Schema.Features[4].Offset, 0)
	streamed, err := streamAll(t, path, table.Schema, Options{})
	must(t, err)
	wantSameNumbers(t, streamed, table)
}

func TestAnArrayStoredByColumnsKeepsItsDifferences(t *testing.T) {
	content := []byte(strings.Replace(npyBytes("True", "3, 2"), "<f4", "<f8", 1))
	for _, v := range []float64{1, 2, 3, 1e9 - 1, 1e9, 1e9 + 1} {
		content = binary.LittleEndian.AppendUint64(content, math.Float64bits(v))
	}
	wantRows(t, "features", load(t, file(t, "a.npy", string(content)), Options{LabelsOptional: true}).Features, rows{{1, -1}, {2, 0}, {3, 1}})
}

func TestTypedStringsStayWhatTheyAre(t *testing.T) {
	path := file(t, "a.jsonl", linesOf("", 60, func(i int) string {
		return fmt.Sprintf(`{"region": %s, "zip": %q, "size": %q, "n": "%d", "y": %d}`,
			[]string{`"NA"`, `"null"`, `"EU"`, "null"}[i%4], []string{"02134", "2134", "SW1"}[i%3], []string{"NA", "1.5", "2"}[i%3], i, i%5)
	}))
	table := load(t, path, Options{Labels: "y"})
	wantEqual(t, "names", table.Schema.Features.EncodedNames(), "[region=EU region=NA region=null zip=02134 zip=2134 zip=SW1 size n]")
	wantRows(t, "features", matrix.Take(table.Features, []int{0, 1, 3}), rows{{0, 1, 0, 1, 0, 0, nan, 0}, {0, 0, 1, 0, 1, 0, 1.5, 1}, {0, 0, 0, 1, 0, 0, nan, 3}})
	streamed, err := streamAll(t, path, table.Schema, Options{})
	must(t, err)
	wantSameNumbers(t, streamed, table)
}

func TestACopyOfTheLabelsIsNoFeature(t *testing.T) {
	path := file(t, "a.csv", linesOf("a,b,c,top,name,nearly,x,clean_changed\n", 60, func(i int) string {
		counts := [3]int{1, 0, 0}
		counts[i%3] += 2
		return fmt.Sprintf("%d,%d,%d,%d,%s,%d,%d,0", counts[0], counts[1], counts[2], i%3, []string{"Ay", "Bee", "Cee"}[i%3], min(i, 58)%3, i)
	}))
	wantEqual(t, "of the majority", load(t, path, Options{Labels: "a,b,c"}).Schema.Features.names(), "[nearly x]")
	table := load(t, path, Options{Labels: "name"})
	wantEqual(t, "of the class", table.Schema.Features.names(), "[a b c nearly x]")
	wantRows(t, "the rest", matrix.Take(table.Features, []int{4}), rows{{1, 2, 0, 1, 4}})
	wantEqual(t, "if named", load(t, path, Options{Labels: "name", Features: "top,x"}).Schema.Features.names(), "[top x]")
}

func TestAColumnThatTellsTheLabelInItsOwnWordsIsKept(t *testing.T) {
	path := file(t, "a.csv", linesOf("colour,fruit,code,x\n", 60, func(i int) string {
		return fmt.Sprintf("%s,%d,%d", []string{"red,cherry", "green,lime", "blue,plum"}[i%3], i%3, i)
	}))
	wantEqual(t, "beside names", load(t, path, Options{Labels: "fruit"}).Schema.Features.names(), "[colour x]")
	wantEqual(t, "beside codes", load(t, path, Options{Labels: "code"}).Schema.Features.names(), "[x]")
}

func TestTagsWithCommasOfTheirOwn(t *testing.T) {
	for _, options := range [][]string{
		{"Design", "Help (chat, phone, mail)", "Price", "Speed"},
		{"Design", "Fish, chips, and peas", "Price", "Washington, DC"},
		{"No", "Price", "Yes, often", "Yes, once"},
	} {
		path := file(t, "a.csv", linesOf("x,y\n", 15, func(i int) string {
			var ticked []string
			for k, option := range options {
				if (i+1)>>k&1 == 1 {
					ticked = append(ticked, option)
				}
			}
			return fmt.Sprintf("%d,%q", i, strings.Join(ticked, ", "))
		}))
		table := load(t, path, Options{Labels: "y"})
		wantEqual(t, "labels", fmt.Sprintf("%q", table.Schema.Labels), fmt.Sprintf("%q", options))
		for _, separator := range []string{", ", ";", "|"} {
			streamed, err := streamAll(t, file(t, "b.csv", fmt.Sprintf("x,y\n1,%q\n", options[1]+separator+options[3])), table.Schema, Options{})
			must(t, err)
			wantRows(t, "a new row with "+separator, streamed.Labels, rows{{0, 1, 0, 1}})
		}
	}
	nested := file(t, "a.csv", "x,y\n1,\"animal, cat, wild\"\n2,\"animal, dog, wild\"\n3,\"animal, fox\"\n")
	wantEqual(t, "tags that go together", load(t, nested, Options{Labels: "y"}).Schema.Labels, "[animal cat dog fox wild]")
}

func TestASplitOfImagesIsNoClass(t *testing.T) {
	for folders, want := range map[string]string{"train/cat train/dog test": "[cat dog]", "train bus": "[bus train]", "train/train train/bus test/bus": "[bus train]"} {
		root := t.TempDir()
		for _, folder := range strings.Fields(folders) {
			must(t, os.MkdirAll(filepath.Join(root, folder), 0o700))
			beside(t, filepath.Join(root, folder, "a.png"), "a.png", "")
		}
		table := load(t, root, Options{})
		wantEqual(t, folders, []any{table.Schema.Labels, table.Rows()}, []any{want, len(strings.Fields(folders))})
	}
}
