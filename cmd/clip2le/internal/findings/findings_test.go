package findings

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/votes"
)

const cat, dog, fox = 0, 1, 2

// pets returns findings on rows with these votes for cat, dog and fox. Each is flagged, with fox as the other choice.
func pets(chanceWrong float64, counts ...[]float32) *Findings {
	table := &dataset.Table{Ballots: votes.FromCounts(matrix.FromRows(counts)), Schema: dataset.Schema{Labels: []string{"cat", "dog", "fox"}}}
	table.Labels = table.Ballots.Labels(len(counts))
	result := new(clip2le.Result)
	result.Distribution = matrix.FromRows(slices.Repeat([][]float32{{0.2, 0.5, 0.3}}, len(counts)))
	for i := range counts {
		s := enhance.Suspect{Row: i, Suggested: []int{fox}, ChanceWrong: chanceWrong, Flagged: true}
		for j, label := range table.Labels.Row(i) {
			if label == 1 {
				s.Given = append(s.Given, j)
			}
		}
		result.Suspects = append(result.Suspects, s)
	}
	return New(table, result)
}

func TestAChangeIsUrgedOnlyWhereItIsMoreLikelyRight(t *testing.T) {
	for _, c := range []struct {
		chanceWrong   float64
		counts        []float32
		advice, badge string
		caveat        bool
	}{
		{0.25, []float32{0, 2, 1}, "In doubt, but still most likely “dog”. If not, then “fox”.", "25% chance wrong", false},
		{0.8, []float32{0, 2, 1}, "Most likely “fox”, not “dog”.", "80% chance wrong", true},
		{0.3, []float32{1, 1, 0}, "The votes are tied. Most likely “dog”.", "tied votes", false},
		{0, []float32{0, 0, 0}, "Most likely “dog”.", "no label yet", false},
	} {
		f := pets(c.chanceWrong, c.counts)
		if r := f.Row(0); f.Advice(r) != c.advice || r.Badge() != c.badge || f.Caveat(r) != "" != c.caveat {
			t.Errorf("%+v: got %q, %q and %q", c, f.Advice(r), r.Badge(), f.Caveat(r))
		}
	}
}

func TestConfusionsCountNoRowTwiceAndComeByTheirCount(t *testing.T) {
	f := pets(0.5, []float32{2, 0, 0}, []float32{1, 1, 0}, []float32{0, 2, 0}, []float32{0, 2, 1})
	want := []Confusion{{Pair{dog, fox}, 2, 1}, {Pair{cat, fox}, 1, 0.5}}
	if got := f.Confusions(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLongNamesStayApart(t *testing.T) {
	for _, length := range []int{50, 5000} {
		stem := strings.Repeat("ü", length)
		if Name(stem+"a") == Name(stem+"b") || Name("a"+stem) == Name("b"+stem) || len(Name(stem)) > 3*nameLetters {
			t.Errorf("at %d letters, got %q", length, Name(stem+"a"))
		}
	}
}

func TestValuesReadAsInTheFile(t *testing.T) {
	f := pets(0, []float32{1, 0, 0})
	f.Table.Schema.Features = dataset.Columns{
		{Name: "weight"}, {Name: "coat", Categories: []string{"red", "grey"}}, {Name: "tame", Kind: "boolean"}, {Name: "born", Kind: "date"}, {Name: "age"},
	}
	f.Table.Features = matrix.FromRows([][]float32{{4.1, 0, 1, 0, 19723, float32(math.NaN())}})
	if got, more := f.Values(0, 10); fmt.Sprint(got, more) != "[{weight 4.1} {coat grey} {tame no} {born 2024-01-01} {age –}] 0" {
		t.Errorf("got %v", got)
	}
	clues := []enhance.Clue{{Column: 5}, {Column: 1}, {Column: 2, LogOdds: -2, Typical: 0.1, RivalTypical: 0.9}, {Column: 0, LogOdds: 1, Typical: 4.2345, RivalTypical: 30}}
	if got := f.Telling(0, clues, 5); fmt.Sprint(got) != "[{{coat grey} 10% 90% true} {{weight 4.1} 4.23 30 false}]" {
		t.Errorf("got %v", got)
	}
}
