package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/clip2le/clip2le/cmd/clip2le/internal/findings"
)

const (
	exampleRows = 6
	exampleBars = 8
)

// bar shows one label of an example row.
type bar struct {
	Label, Tag, TagClass string
	// Truth is empty if there is none. The widths are percentages.
	Degree, Truth     string
	Width, TruthWidth int
}

func (v *view) examples() section {
	s := section{Title: "Example rows", Paragraphs: []string{"A few random rows. Beside each label is whether it was given, or its votes, and then its share of the soft label in blue."}}
	rows := slices.Sorted(slices.Values(v.sample[:min(len(v.sample), exampleRows)]))
	var longest float32
	for _, i := range rows {
		longest = max(longest, slices.Max(v.highest(i)))
	}
	if v.Table.Truth != nil {
		s.Paragraphs[0] += " The true share, which the fit never saw, is orange."
	}
	for _, i := range rows {
		s.Cards = append(s.Cards, v.example(i, longest))
	}
	return s
}

// highest returns, for each label of row i, the larger of its recovered and true degrees.
func (v *view) highest(i int) []float32 {
	degrees := slices.Clone(v.Result.Distribution.Row(i))
	if v.Table.Truth != nil {
		for j, truth := range v.Table.Truth.Row(i) {
			if truth > degrees[j] {
				degrees[j] = truth
			}
		}
	}
	return degrees
}

func (v *view) example(i int, longest float32) card {
	r := v.Row(i)
	e, degrees := v.card(r), r.Degrees
	given := v.Table.Labels.Row(i)
	if v.Table.Ballots != nil {
		given = v.counts(i)
	}
	shown := findings.Largest(v.highest(i), exampleBars)
	if len(shown) == len(degrees) {
		shown = v.Order // the same in every row
	}
	rest := float32(1)
	for _, j := range shown {
		b := bar{Label: v.Table.Schema.Labels[j], Tag: "0", TagClass: "off", Degree: findings.Share(float64(degrees[j])), Width: int(100 * degrees[j] / longest)}
		switch y := given[j]; {
		case math.IsNaN(float64(y)):
			b.Tag = "?"
		case y > 0.5:
			b.Tag, b.TagClass = fmt.Sprintf("%g", y), "on"
		}
		if truth := v.Table.Truth; truth != nil && truth.Row(i)[j] >= 0 {
			b.Truth, b.TruthWidth = findings.Share(float64(truth.Row(i)[j])), int(100*truth.Row(i)[j]/longest)
		}
		e.Bars = append(e.Bars, b)
		rest -= degrees[j]
	}
	if hidden := len(degrees) - len(shown); hidden > 0 {
		e.Rest = fmt.Sprintf("%d more, with %s in all", hidden, findings.Share(float64(max(rest, 0))))
	}
	return e
}
