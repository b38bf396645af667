package dataset

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
)

func classTable(tb testing.TB) *Table {
	return load(tb, file(tb, "pets.csv", "id,x,label\na,1,cat\nb,2,dog\nc,3,cat\nd,4,fox\n"), Options{ID: "id", Labels: "label"})
}

func tagTable(tb testing.TB) *Table {
	return load(tb, file(tb, "songs.csv", "id,x,mood\na,1,calm|sad\nb,2,glad\nc,3,sad\nd,4,calm\n"), Options{ID: "id", Labels: "mood"})
}

func readFile(tb testing.TB, path string) string {
	tb.Helper()
	content, err := os.ReadFile(path)
	must(tb, err)
	return string(content)
}

// The files in testdata/verified are as users have them. Every later release must read them, so they never change.
func TestReleasedVerifiedFilesOpen(t *testing.T) {
	classes, err := LoadVerified(t.Context(), "testdata/verified/classes.csv", classTable(t))
	must(t, err)
	wantEqual(t, "rows", classes.Rows(), []int{2, 0})
	wantRows(t, "classes", classes.Values(), rows{{0, 0, 1}, {1, 0, 0}})
	tags, err := LoadVerified(t.Context(), "testdata/verified/tags.csv", tagTable(t))
	must(t, err)
	wantEqual(t, "rows", tags.Rows(), []int{3, 0, 1, 2})
	wantRows(t, "tags", tags.Values(), rows{{1, 1, 0}, {0, 0, 0}, {0, 1, 1}, {1, 0, 1}})
}

func TestVerifiedFilesAsPeopleTypeThem(t *testing.T) {
	for _, content := range []string{
		"id,label\nd,dog\nb,cat\n", "Label;ID\r\n DOG ;d\r\n\r\nCat;b\r\n", "row,label\n3,dog\n0,\n1,cat\n", "Checked on Monday\n\nid\tlabel\tnote\nd\tdog\t\nb\tcat\tsure\n",
	} {
		v, err := LoadVerified(t.Context(), file(t, "v.csv", content), classTable(t))
		must(t, err)
		wantEqual(t, content, v.Rows(), []int{3, 1})
		wantRows(t, content, v.Values(), rows{{0, 1, 0}, {1, 0, 0}})
	}
	for _, content := range []string{"", "id,label\n"} {
		v, err := LoadVerified(t.Context(), file(t, "v.csv", content), classTable(t))
		must(t, err)
		wantEqual(t, content, v.Len(), 0)
	}
}

func TestVerifiedErrorsNameTheCause(t *testing.T) {
	for content, part := range map[string]string{
		"id,label\nz,cat\n":        `"z" is the id of 0 rows`,
		"id,label\na,dgo\n":        `"dgo" is not among the data's labels`,
		"id,label\na,cat\na,dog\n": "already given in row 1",
		"id,label\na,cat|dog\n":    "names 2 labels",
		"name,label\na,cat\n":      `needs a column "id"`,
		"id,class\na,cat\n":        `no column is named "label"`,
		"row,label\n4,cat\n":       "count the rows from 0",
	} {
		_, err := LoadVerified(t.Context(), file(t, "v.csv", content), classTable(t))
		testkit.WantError(t, err, part)
	}
	if _, err := LoadVerified(t.Context(), filepath.Join(t.TempDir(), "none.csv"), classTable(t)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
}

func TestSavingVerifiedRowsKeepsTheUsersColumns(t *testing.T) {
	path := file(t, "v.csv", "note,id,label\n'=sure,c,fox\nask Ann,d,\n,a,cat\n")
	v, err := LoadVerified(t.Context(), path, classTable(t))
	must(t, err)
	v.Remove(0)
	v.Remove(2)
	v.Set(1, []int{0})
	v.Set(3, []int{1})
	must(t, v.Save(path))
	wantEqual(t, "file", readFile(t, path), "note,id,label\n'=sure,c,\nask Ann,d,dog\n,b,cat\n")
}

func TestVerifiedRowsComeBackWhateverTheirNames(t *testing.T) {
	table := tagTable(t)
	table.Schema.Labels = []string{"=x", "NA", "a;b", "a|b", "1", "2", "a", "b", "[a]", `say "no"`, "a, b"}
	sets := [][]int{{}, {4, 5}, {6, 7}, {2, 3, 10}, {0, 1}, {8, 9}}
	for j := range table.Schema.Labels {
		sets = append(sets, []int{j})
	}
	for _, ids := range [][]string{{"=1", "NA", "a;b", "007"}, {"a", "a", "b", "c"}, nil} {
		table.IDs = ids
		for _, set := range sets {
			v, path := NewVerified(table), file(t, "v.csv", "")
			for row := range 4 {
				v.Set(row, set)
			}
			must(t, v.Save(path))
			again, err := LoadVerified(t.Context(), path, table)
			must(t, err)
			wantEqual(t, readFile(t, path), again.Rows(), v.Rows())
			wantEqual(t, readFile(t, path), again.Values(), v.Values())
		}
	}
}
