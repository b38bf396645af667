package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/clip2le/clip2le/cmd/clip2le/internal/findings"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/internal/tabular"
)

const (
	shownAnnotators = 15
	// shownAnswers is enough to see what goes wrong. The queue has all of an annotator's rows.
	shownAnswers = 30
	// glimpseLetters is about a line of a table.
	glimpseLetters = 100
)

// annotators lists the least accurate ones.
func (v *view) annotators(most int) section {
	if len(v.Annotators) == 0 {
		return section{}
	}
	order := make([]int, len(v.Annotators))
	for k := range order {
		order[k] = k
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(v.Annotators[a].Accuracy, v.Annotators[b].Accuracy) })
	which := fmt.Sprintf("The least accurate of the %s comes first.", findings.Number(len(order)))
	if len(order) > most {
		which = fmt.Sprintf("These are only the %d least accurate of %s; --annotators writes them all.", most, findings.Number(len(order)))
	}
	t := table{Table: tabular.Table{
		Note: which + " Accuracy estimates how many of their votes give the right label. Someone with few votes is taken to be much like the rest. " +
			"To lean to a label is to give it more often than others would.",
		Header: []string{"Annotator", "Leans to", "Votes", "Accuracy"}, Keys: 2,
	}}
	anyChecked := slices.ContainsFunc(v.Annotators, func(a enhance.Annotator) bool { return a.Verified > 0 })
	if anyChecked {
		t.Header = append(t.Header, "Right on checked rows")
		t.Note += " Checked rows are mostly the doubtful ones, so everyone does worse on them."
	}
	for _, k := range order[:min(len(order), most)] {
		t.Rows = append(t.Rows, v.annotatorCells(v.Annotators[k])[:len(t.Header)])
		if v.inReview {
			t.Links = append(t.Links, fmt.Sprint("annotators?annotator=", k))
		}
	}
	return section{Title: "Annotators", Tables: []table{t}}
}

func (v *view) annotatorCells(a enhance.Annotator) []tabular.Cell {
	name, leaning, checked := findings.Name(a.Name), "–", "–"
	if a.Machine {
		name += " (machine)"
	}
	if a.LeansTo >= 0 {
		leaning = v.Label(a.LeansTo)
	}
	if a.Verified > 0 {
		checked = fmt.Sprintf("%d of %d", a.VerifiedRight, a.Verified)
	}
	return tabular.Texts(name, leaning, findings.Number(a.Ballots), findings.Share(a.Accuracy), checked)
}

func (v *view) annotatorText(a enhance.Annotator) string {
	whose := "this annotator's"
	if a.Machine {
		whose = "this machine's"
	}
	text := fmt.Sprintf("About %s of %s %s are right.", findings.Share(a.Accuracy), whose, findings.Count(a.Ballots, "vote", "votes"))
	if a.Verified > 0 {
		text += fmt.Sprintf(" On the rows that you checked, %d of %d were.", a.VerifiedRight, a.Verified)
	}
	if a.LeansTo >= 0 {
		text += fmt.Sprintf(" They give %s more often than others would.", v.Quoted([]int{a.LeansTo}))
	}
	return text
}

// habits shows annotator k's confusion matrix.
func (v *view) habits(k int) section {
	confusion := v.Result.FullFit.Confusion(k)
	if confusion == nil {
		return section{}
	}
	given := make([]int, confusion.Cols)
	for _, i := range v.RowsOf(k) {
		for _, j := range v.Answer(i, k) {
			given[j]++
		}
	}
	shown := v.inOrder(findings.Largest(given, shownLabels))
	caption := "Each row is a right label, and shows how often they answer with the label of each column."
	if len(shown) < len(v.Order) {
		caption += fmt.Sprintf(" These are the %d labels that they give most, of %s.", len(shown), findings.Number(len(v.Order)))
	}
	chance := func(right, answer int) float64 { return float64(confusion.Row(right)[answer]) }
	return section{Title: "What they confuse", Heatmaps: []heatmap{v.heatmap(caption, shown, chance, findings.Share)}}
}

// answers lists annotator k's votes, those first that go against the surest labels.
func (v *view) answers(k int) section {
	type answer struct {
		row int
		// against is the confidence in the best label if the vote differs from that, and otherwise 0.
		against float64
	}
	var all []answer
	for _, i := range v.RowsOf(k) {
		a := answer{row: i}
		if best := v.Cleaned(i); !slices.Equal(v.Answer(i, k), best.Labels) {
			a.against = best.Confidence
		}
		all = append(all, a)
	}
	slices.SortFunc(all, func(a, b answer) int { return cmp.Or(cmp.Compare(b.against, a.against), cmp.Compare(a.row, b.row)) })
	t := table{Table: tabular.Table{Header: []string{"Row", "Their vote", "Most likely", "Chance"}, Keys: 3}}
	for _, a := range all[:min(len(all), shownAnswers)] {
		row, best := cmp.Or(v.Glimpse(a.row, glimpseLetters), findings.Name(v.RowName(a.row))), v.Cleaned(a.row)
		t.Rows = append(t.Rows, tabular.Texts(row, v.List(v.Answer(a.row, k)), v.List(best.Labels), findings.Percent(best.Confidence)))
		t.Links = append(t.Links, fmt.Sprintf("./?annotator=%d&row=%d", k, a.row))
	}
	return section{
		Title: "Their votes", Tables: []table{t}, Link: link{fmt.Sprint("./?annotator=", k), "Review all their rows"},
		Paragraphs: []string{fmt.Sprintf("These are %d of %s, the most clearly wrong first.", len(t.Rows), findings.Number(len(all)))},
	}
}
