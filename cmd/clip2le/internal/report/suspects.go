package report

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/internal/tabular"
)

const (
	// The page shows as many suspects as are flagged, within these limits.
	minSuspects, maxSuspects = 6, 24
	shownConfusions          = 10
)

// HasTags reports whether a row may have several labels. Classes that tie in a row's votes do not make it so.
func HasTags(t *dataset.Table) bool {
	if t.Ballots != nil {
		return len(t.Ballots.Ticks.Col) > t.Ballots.Len()
	}
	for i := range t.Labels.Rows {
		if positive, _ := labelcell.Count(t.Labels.Row(i)); positive > 1 {
			return true
		}
	}
	return false
}

// ToAdd returns the suggested labels that a row lacks.
func ToAdd(s enhance.Suspect) []int { return without(s.Suggested, s.Given) }

// ToRemove returns a row's labels that are not suggested.
func ToRemove(s enhance.Suspect) []int { return without(s.Given, s.Suggested) }

func without(labels, others []int) []int {
	return slices.DeleteFunc(slices.Clone(labels), func(j int) bool { return slices.Contains(others, j) })
}

// Flagged returns the suspects that are flagged for review.
func Flagged(suspects []enhance.Suspect) (flagged []enhance.Suspect) {
	for _, s := range suspects {
		if s.Flagged {
			flagged = append(flagged, s)
		}
	}
	return flagged
}

func (v *view) suspects(context.Context) (section, error) {
	all := v.Result.Suspects
	if len(all) == 0 {
		return section{}, nil
	}
	s := section{Title: "Suspect rows", Paragraphs: []string{fmt.Sprintf(
		"%s flagged for review, and the worst come first. --suspects writes the whole list.", countOf(len(v.flagged), "row is", "rows are"))}}
	if len(v.flagged) == 0 {
		s.Paragraphs[0] = "No row is flagged for review. These come nearest, and --suspects writes the whole list."
	}
	shown := slices.Clone(v.flagged[:min(len(v.flagged), maxSuspects)])
	for _, suspect := range all {
		if len(shown) < minSuspects && !suspect.Flagged {
			shown = append(shown, suspect)
		}
	}
	for _, suspect := range shown {
		s.Cards = append(s.Cards, v.suspectCard(suspect))
	}
	return s, nil
}

func (v *view) suspectCard(s enhance.Suspect) card {
	c := v.card(s.Row)
	c.Badge, c.Alarm = percent(s.ChanceWrong)+" likely wrong", s.Flagged
	suggestion := fact{Term: "Suggested", Text: v.labelList(s.Suggested), Class: "suggested"}
	if !s.Flagged { // Its labels are probably right, so the page must not urge a change.
		suggestion = fact{Term: "If wrong", Text: suggestion.Text}
	}
	c.Facts = []fact{v.givenFact(s.Row), suggestion}
	if v.hasTags && s.Flagged {
		if add := ToAdd(s); len(add) > 0 {
			c.Facts = append(c.Facts, fact{Term: "Add", Text: v.labelList(add)})
		}
		if remove := ToRemove(s); len(remove) > 0 {
			c.Facts = append(c.Facts, fact{Term: "Remove", Text: v.labelList(remove)})
		}
	}
	c.Facts = append(c.Facts, v.leadingFact(s.Row))
	return c
}

// noLabel stands in a [swap] that only adds a label, or only removes one.
const noLabel = -1

// swap is one label given where another is suggested.
type swap struct{ given, suggested int }

// swaps returns each pair of a label to remove and a label to add.
func swaps(s enhance.Suspect) (all []swap) {
	orNone := func(labels []int) []int {
		if len(labels) == 0 {
			return []int{noLabel}
		}
		return labels[:min(len(labels), cardLabels)]
	}
	added := orNone(ToAdd(s))
	for _, given := range orNone(ToRemove(s)) {
		for _, suggested := range added {
			if given != suggested {
				all = append(all, swap{given, suggested})
			}
		}
	}
	return all
}

func (v *view) confusions(context.Context) (section, error) {
	rows, expected := make(map[swap]int), make(map[swap]float64)
	for _, s := range v.flagged {
		for _, pair := range swaps(s) {
			rows[pair]++
			expected[pair] += s.ChanceWrong
		}
	}
	if len(rows) == 0 {
		return section{}, nil
	}
	pairs := slices.SortedFunc(maps.Keys(rows), func(a, b swap) int {
		return cmp.Or(cmp.Compare(expected[b], expected[a]), cmp.Compare(a.given, b.given), cmp.Compare(a.suggested, b.suggested))
	})
	name := func(j int) string {
		if j == noLabel {
			return "–"
		}
		return v.labelName(j)
	}
	t := tabular.Table{
		Note:   "The commonest changes among the flagged rows. A pair that stands out may need a clearer definition.",
		Header: []string{"Given", "Suggested", "Flagged rows", "Likely wrong"}, Keys: 2,
	}
	for _, pair := range pairs[:min(len(pairs), shownConfusions)] {
		t.Rows = append(t.Rows, tabular.Texts(name(pair.given), name(pair.suggested), fmt.Sprint(rows[pair]), fmt.Sprintf("%.1f", expected[pair])))
	}
	return section{Title: "Labels that get confused", Tables: []tabular.Table{t}}, nil
}

// percent writes a chance, and never rounds it to a certainty.
func percent(chance float64) string {
	switch {
	case chance > 0.99:
		return "over 99%"
	case chance < 0.01:
		return "under 1%"
	}
	return fmt.Sprintf("%.0f%%", 100*chance)
}

func countOf(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}
