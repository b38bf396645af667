package report

import (
	"fmt"
	"slices"

	"github.com/clip2le/clip2le/cmd/clip2le/internal/findings"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/internal/tabular"
)

const (
	// The page shows as many suspects as are flagged, within these limits.
	minSuspects, maxSuspects = 6, 24
	shownConfusions          = 10
	shownQuestions           = 6
)

// ToAdd returns the suggested labels that a row lacks.
func ToAdd(s enhance.Suspect) []int { return findings.Without(s.Suggested, s.Given) }

// ToRemove returns a row's labels that are not suggested.
func ToRemove(s enhance.Suspect) []int { return findings.Without(s.Given, s.Suggested) }

// Flagged returns the suspects that are flagged for review.
func Flagged(suspects []enhance.Suspect) (flagged []enhance.Suspect) {
	for _, s := range suspects {
		if s.Flagged {
			flagged = append(flagged, s)
		}
	}
	return flagged
}

func (v *view) suspects() section {
	shown := slices.Clone(v.flagged[:min(len(v.flagged), maxSuspects)])
	for _, suspect := range v.Result.Suspects {
		if len(shown) < minSuspects && !suspect.Flagged && suspect.ChanceWrong > 0 {
			shown = append(shown, suspect)
		}
	}
	var which string
	switch flagged := findings.Count(len(v.flagged), "flagged row", "flagged rows"); {
	case len(shown) == 0:
		return section{}
	case len(v.flagged) == 0:
		which = fmt.Sprintf("No row is flagged. These %d come nearest.", len(shown))
	case len(shown) < len(v.flagged):
		which = fmt.Sprintf("These are only the worst %d of the %s.", len(shown), flagged)
	case len(shown) > len(v.flagged):
		which = fmt.Sprintf("These are the %s, and the %d that come next.", flagged, len(shown)-len(v.flagged))
	default:
		which = fmt.Sprintf("These are all the %s, worst first.", flagged)
	}
	s := section{Title: "Suspect rows", Paragraphs: []string{
		which + " To go through all rows and mend them, run clip2le review on the same data; --suspects writes them as a list.",
	}}
	for _, suspect := range shown {
		s.Cards = append(s.Cards, v.suspectCard(v.Row(suspect.Row)))
	}
	return s
}

func (v *view) suspectCard(r findings.Row) card {
	c := v.card(r)
	c.Badge, c.Alarm, c.Advice, c.Caveat = r.Badge(), r.Flagged, v.Advice(r), v.Caveat(r)
	c.Facts = append(c.Facts, v.leadingFact(r))
	return c
}

func (v *view) confusions() section {
	all := v.Confusions()
	if len(all) == 0 {
		return section{}
	}
	t := table{Table: tabular.Table{
		Note: "Each flagged row counts once, under its given label and the likeliest other one, and the commonest pairs come first. " +
			"A pair that stands out may need a clearer definition.",
		Header: []string{"Given → instead", "Flagged rows", "Probably wrong"}, Keys: 1,
	}}
	if !v.HasTags && v.Table.Ballots != nil {
		t.Note += " Rows with tied votes are left out."
	}
	if len(all) > shownConfusions {
		t.Note += fmt.Sprintf(" These are the first %d of %s pairs.", shownConfusions, findings.Number(len(all)))
	}
	for _, c := range all[:min(len(all), shownConfusions)] {
		t.Rows = append(t.Rows, tabular.Texts(v.PairText(c.Pair), findings.Number(c.Rows), fmt.Sprintf("%.0f", c.Wrong)))
		if v.inReview {
			t.Links = append(t.Links, "./?pair="+c.String())
		}
	}
	return section{Title: "Labels that get confused", Tables: []table{t}}
}

func (v *view) questions() section {
	if len(v.Questions) == 0 {
		return section{}
	}
	shown := v.Questions[:min(len(v.Questions), shownQuestions)]
	s := section{Title: "Rows to ask about", Paragraphs: []string{fmt.Sprintf(
		"One more vote would improve the soft labels most on these %d rows. --ask-next ranks all %s.", len(shown), findings.Number(len(v.Questions)),
	)}}
	for _, q := range shown {
		r := v.Row(q.Row)
		c := v.card(r)
		c.Facts = append(c.Facts, v.leadingFact(r))
		s.Cards = append(s.Cards, c)
	}
	return s
}
