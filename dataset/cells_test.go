package dataset

import (
	"fmt"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
)

// withCells writes a table whose column t has the given cells, beside a number x and a class y.
func withCells(tb testing.TB, cells ...string) string {
	tb.Helper()
	content := "x,y,t\n"
	for i, text := range cells {
		content += fmt.Sprintf("%d,%c,\"%s\"\n", i, 'a'+i%2, strings.ReplaceAll(text, `"`, `""`))
	}
	return file(tb, "a.csv", content)
}

func TestLabelCells(t *testing.T) {
	both := rows{{1, 1}, {1, 0}, {0, 1}}
	for _, c := range []struct {
		cells                  []string
		separator, names, note string
		want                   rows
	}{
		{[]string{"[0, 1, 1, 0]", "[1 0 0 0]", ""}, "", "t_0|t_1|t_2|t_3", "", rows{{0, 1, 1, 0}, {1, 0, 0, 0}, {nan, nan, nan, nan}}},
		{[]string{"[0, 1]", "[1, 0]"}, "", "t_0|t_1", "", rows{{0, 1}, {1, 0}}},
		{[]string{"[np.False_, np.True_]", "[np.True_, np.False_]"}, "", "t_0|t_1", "", rows{{0, 1}, {1, 0}}},
		{[]string{`c("a", "b")`, "a", "character(0)"}, "", "a|b", "", rows{{1, 1}, {1, 0}, {0, 0}}},
		{[]string{"['a', 'b', 'a']", "['a']", "['b']"}, "", "a|b", "more than once", both},
		{[]string{"a;b", "a,b", "b"}, "", "a|a,b|b", `"a,b" as one label`, rows{{1, 0, 1}, {0, 1, 0}, {0, 0, 1}}},
		{[]string{"['a', 'b']", "None"}, "", "a|b", "as unknown", rows{{1, 1}, {nan, nan}}},
		{[]string{"[0.25 0.75]", "[1. 0.]"}, "", "t_0|t_1", "distributions", rows{{0, 1}, {1, 0}}},
		{[]string{"[0, 3]", "[0]", "[3]"}, "", "0|3", "", both},
		{[]string{"[0, 3]", "[3, 7]"}, "", "0|3|7", "", rows{{1, 1, 0}, {0, 1, 1}}},
		{[]string{"['login' 'refund']", "['login']", "array(['refund'], dtype=object)"}, "", "login|refund", "", both},
		{[]string{`["Food, drink", "Toys"]`, `["Food, drink"]`, `["Toys"]`}, "", "Food, drink|Toys", "", both},
		{[]string{`{"choices": ["a, b", "refund"]}`, "a, b", "refund"}, "", "a, b|refund", "", both},
		{[]string{"login#refund", "login", "refund"}, "#", "login|refund", "", both},
		{[]string{"login refund", "login", "refund"}, " ", "login|refund", "", both},
		{[]string{"Food, drink", "Toys"}, "", "Food, drink|Toys", "as one label", rows{{1, 0}, {0, 1}}},
		{[]string{"a,b", "b,c", "a,c"}, "", "a|b|c", "", rows{{1, 1, 0}, {0, 1, 1}, {1, 0, 1}}},
		{[]string{"a;b", "a"}, "none", "a|a;b", "", rows{{0, 1}, {1, 0}}},
		{[]string{"cat", "-1", "dog"}, "", "cat|dog", "-1 among", rows{{1, 0}, {nan, nan}, {0, 1}}},
		{[]string{"1", "-1", "0"}, "", "-1|0|1", "-1 as a class", rows{{0, 0, 1}, {1, 0, 0}, {0, 1, 0}}},
		{[]string{"EU", "NA", "US"}, "", "EU|US", `"NA" as missing`, rows{{1, 0}, {nan, nan}, {0, 1}}},
	} {
		t.Run(c.cells[0], func(t *testing.T) {
			path := withCells(t, c.cells...)
			table := load(t, path, Options{Labels: "last:1", TagSeparator: c.separator})
			wantEqual(t, "names", strings.Join(table.Schema.Labels, "|"), c.names)
			wantRows(t, "labels", table.Labels, c.want)
			wantNote(t, table.Notices, c.note)
			// A saved model reads each row alone as the fit read it among the others.
			for i, text := range c.cells {
				one, err := streamAll(t, withCells(t, text), table.Schema, Options{})
				must(t, err)
				wantRows(t, "row "+text, one.Labels, c.want[i:i+1])
			}
		})
	}
	for _, separator := range []string{"#", " "} {
		wantAdvice(t, load(t, withCells(t, "login"+separator+"refund", "login", "refund"), Options{Labels: "t"}), "tag-separator", separator)
	}
	for text, want := range map[string]string{`{"a": 1, "b": 2}`: "cannot be read as a list", "[0, 1, 1": "cannot be read as a list", "['a' ... 'z']": "shortened"} {
		_, err := Load(t.Context(), withCells(t, text, "a"), Options{Labels: "t"})
		testkit.WantError(t, err, "row 1", want)
	}
}

func TestListsAsFeatures(t *testing.T) {
	for _, c := range []struct {
		cells       []string
		names, note string
		want        rows
	}{
		{[]string{"[0.1, 0.2]", "", "[3e-1\n 4.]"}, "[x t_0 t_1]", "", rows{{0, .1, .2}, {1, nan, nan}, {2, .3, 4}}},
		{[]string{"['b' 'a']", "[]", "['b']"}, "[x t=a t=b]", "each tag", rows{{0, 1, 1}, {1, 0, 0}, {2, 0, 1}}},
		{[]string{"['b' 'a']", "a", "['b']"}, "[x t=a t=b]", "each tag", rows{{0, 1, 1}, {1, 1, 0}, {2, 0, 1}}},
		{[]string{"[0.1, 0.2]", "[0.3]"}, "[x]", "differ in length", rows{{0}, {1}}},
		{[]string{"[0.1 ... 0.2]", "[0.3 ... 0.4]"}, "[x]", "shortened", rows{{0}, {1}}},
		{[]string{"[deleted]", "fine"}, "[x t=[deleted] t=fine]", "", rows{{0, 1, 0}, {1, 0, 1}}},
	} {
		table := load(t, withCells(t, c.cells...), Options{Labels: "y"})
		wantEqual(t, "names", table.Schema.Features.EncodedNames(), c.names)
		wantRows(t, c.cells[0], table.Features, c.want)
		wantNote(t, table.Notices, c.note)
		for i, text := range c.cells {
			one, err := streamAll(t, withCells(t, text), table.Schema, Options{})
			must(t, err)
			wantRows(t, "row "+text, one.Features, rows{append([]float32{0}, c.want[i][1:]...)})
		}
	}
	// A model that took such cells as categories still does.
	saved := Schema{Features: Columns{{Name: "t", Categories: []string{"[1, 2]", "[3, 4]"}}}}
	got, err := streamAll(t, withCells(t, "[3, 4]"), saved, Options{})
	must(t, err)
	wantRows(t, "whole cells", got.Features, rows{{0, 1}})
}

func TestManyRoundedDegreesAreADistribution(t *testing.T) {
	const labels = 60
	content := "x" + strings.Repeat(",l%d", labels) + "\n"
	for j := range labels {
		content = strings.Replace(content, "%d", fmt.Sprint(j), 1)
	}
	content += "1" + strings.Repeat(",0.02", labels) + "\n2,0.8" + strings.Repeat(",0.00", labels-1) + "\n"
	table := load(t, file(t, "a.csv", content), Options{Labels: "l*"})
	wantRows(t, "degrees", matrix.FromRows(rows{{table.Truth.Row(0)[0], table.Truth.Row(1)[0]}}), rows{{1.0 / labels, 1}})
	wantEqual(t, "cut", table.Cut, true)
}

func TestNamesWithCommasCanBeChosen(t *testing.T) {
	table := load(t, file(t, "a.csv", "\"a, b\",x,c,z\n1,5,0,3\n0,6,1,4\n"), Options{Labels: "a, b,c"})
	wantEqual(t, "labels", table.Schema.Labels, []string{"a, b", "c"})
}

func TestTotalIsAnOrdinaryValueInTheMiddle(t *testing.T) {
	table := load(t, file(t, "a.csv", "y,x\ntotal,1\npartial,2\ntotal,3\n"), Options{Labels: "y"})
	wantRows(t, "features", table.Features, rows{{1}, {2}, {3}})
}

func TestRowsOfCellsAreNotTakenForTheTagsZeroAndOne(t *testing.T) {
	for _, cells := range [][]string{{"0,1,1", "1,0,0"}, {"[0, 1, 1]", "[1, 0]"}, {"['0', '1', '1']", "['1', '0', '0']"}} {
		_, err := Load(t.Context(), withCells(t, cells...), Options{Labels: "t"})
		testkit.WantError(t, err, "row 1", "no set of tags")
	}
}
