package report

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/internal/tabular"
	"github.com/clip2le/clip2le/votes"
)

const (
	shownAnnotators = 15
	shownQuestions  = 6
)

var kindMeanings = map[enhance.LabelKind]string{
	enhance.Votes:     "what single people answered",
	enhance.Consensus: "the class that most people or an expert chose",
	enhance.Top:       "each row's largest degrees",
}

// KindText says in a phrase which kind of labels was taken, and how to correct a guess.
func KindText(kind enhance.LabelKind, guessed bool) string {
	text := string(kind) + ": " + kindMeanings[kind]
	if guessed {
		text += " (a guess; set it with --labels-are)"
	}
	return text
}

// CountBallots returns how many ballots were given, with each as often as its count says.
func CountBallots(b *votes.Ballots) int {
	var total float64
	for k := range b.Len() {
		total += float64(b.People(k))
	}
	return int(math.Round(total))
}

func (v *view) selfCheck(context.Context) (section, error) {
	c := v.SelfCheck
	if c == nil {
		return section{}, nil
	}
	t := tabular.Table{
		Note: fmt.Sprintf("How well each way predicts %s that it did not see. Lower is better. "+
			"People disagree, so even the true distributions would not score 0.", countOf(c.Ballots, "held-back ballot", "held-back ballots")),
		Header: []string{"", "Squared error", "Log-loss"}, Keys: 1,
	}
	add := func(name string, loss enhance.Loss) {
		squared, log := tabular.Number("%.4f", loss.SquaredError), tabular.Number("%.4f", loss.LogLoss)
		squared.Best = loss.SquaredError == min(c.Result.SquaredError, c.Shares.SquaredError, c.Features.SquaredError)
		log.Best = loss.LogLoss == min(c.Result.LogLoss, c.Shares.LogLoss, c.Features.LogLoss)
		t.Rows = append(t.Rows, []tabular.Cell{{Text: name}, squared, log})
	}
	add("This result", c.Result)
	add("Plain shares", c.Shares)
	add("Features alone", c.Features)
	return section{Title: "Self-check", Tables: []tabular.Table{t}}, nil
}

func (v *view) annotators(context.Context) (section, error) {
	if len(v.Annotators) == 0 {
		return section{}, nil
	}
	people := slices.Clone(v.Annotators)
	slices.SortStableFunc(people, func(a, b enhance.Annotator) int { return cmp.Compare(a.Reliability, b.Reliability) })
	t := tabular.Table{
		Note: fmt.Sprintf("%s, the least reliable first; --annotators writes them all. Agreement is with the other evidence on their rows. "+
			"A person with few ballots is taken to be much like the rest.", countOf(len(people), "person", "people")),
		Header: []string{"Annotator", "Ballots", "Agreement", "Reliability", "Leans to"}, Keys: 1,
	}
	for _, p := range people[:min(len(people), shownAnnotators)] {
		leaning := "–"
		if p.LeansTo >= 0 {
			leaning = v.labelName(p.LeansTo)
		}
		t.Rows = append(t.Rows, tabular.Texts(shorten(p.Name, nameLetters), fmt.Sprint(p.Ballots),
			fmt.Sprintf("%.0f%%", 100*p.Agreement), fmt.Sprintf("%.2f", p.Reliability), leaning))
	}
	return section{Title: "Annotators", Tables: []tabular.Table{t}}, nil
}

func (v *view) questions(context.Context) (section, error) {
	if len(v.Questions) == 0 {
		return section{}, nil
	}
	s := section{Title: "Rows to ask about", Paragraphs: []string{
		"One more ballot would bring the most on these rows. The gain is the expected drop in a row's squared error. --ask-next writes the whole list.",
	}}
	for _, q := range v.Questions[:min(len(v.Questions), shownQuestions)] {
		c := v.card(q.Row)
		c.Badge, c.Facts = fmt.Sprintf("gain %.2g", q.Gain), []fact{v.givenFact(q.Row), v.leadingFact(q.Row)}
		s.Cards = append(s.Cards, c)
	}
	return s, nil
}
