package report

import (
	"fmt"
	"math"
	"strings"

	"github.com/clip2le/clip2le/cmd/clip2le/internal/findings"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/internal/suggest"
	"github.com/clip2le/clip2le/internal/tabular"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/votes"
)

const (
	shownNames = 20
	shownNotes = 40
)

// TableText says in a phrase what a table holds.
func TableText(t *dataset.Table) string {
	rows, features := t.Features.Dims()
	parts := []string{fmt.Sprint(rows, " rows")}
	if features > 0 || len(t.Content) == 0 {
		parts = append(parts, findings.Count(features, "feature", "features"))
	}
	for _, c := range t.Schema.Content {
		parts = append(parts, fmt.Sprintf("%s column %q", c.Kind, findings.Name(c.Name)))
	}
	parts = append(parts, fmt.Sprint(t.Labels.Cols, " labels"))
	if t.Ballots != nil {
		parts = append(parts, fmt.Sprint(CountBallots(t.Ballots), " votes"))
	}
	if t.Ballots != nil && len(t.Ballots.Annotators) > 0 {
		parts = append(parts, fmt.Sprint(len(t.Ballots.Annotators), " annotators"))
	}
	return strings.Join(parts, ", ")
}

func (v *view) reading() section {
	schema := v.Table.Schema
	var numeric, categorical, labels []string
	for _, c := range schema.Features {
		if c.Categories == nil {
			numeric = append(numeric, findings.Name(c.Name))
		} else {
			categorical = append(categorical, fmt.Sprintf("%s (%d categories)", findings.Name(c.Name), len(c.Categories)))
		}
	}
	content := make(map[string][]string)
	for _, c := range schema.Content {
		content[c.Kind] = append(content[c.Kind], findings.Name(c.Name))
	}
	unit := "rows"
	if v.Table.Ballots != nil {
		unit = "votes"
	}
	for _, j := range v.inOrder(findings.Largest(v.given, shownNames)) {
		labels = append(labels, fmt.Sprintf("%s (%s %s)", v.Label(j), findings.Number(v.given[j]), unit))
	}
	if rarer := len(v.Order) - len(labels); rarer > 0 {
		labels = append(labels, "and "+findings.Count(rarer, "rarer one", "rarer ones"))
	}
	t := tabular.Table{Keys: 2}
	for _, line := range [][2]string{
		{"File", v.Name},
		{"Id", schema.ID},
		{"Numbers", suggest.Abridge(numeric, shownNames)},
		{"Categories", suggest.Abridge(categorical, shownNames)},
		{"Text", suggest.Abridge(content[dataset.ContentText], shownNames)},
		{"Images", suggest.Abridge(content[dataset.ContentImage], shownNames)},
		{"Labels", strings.Join(labels, ", ")},
		{"Method", v.methodText()},
	} {
		if line[1] != "" {
			t.Rows = append(t.Rows, tabular.Texts(line[:]...))
		}
	}
	notes := notice.Texts(v.Notes)
	if more := len(notes) - shownNotes; more > 0 {
		notes = append(notes[:shownNotes], fmt.Sprintf("and %d more notes", more))
	}
	s := section{Title: "How it was read and fitted", Tables: tablesOf(t), List: notes}
	if strings.Contains(v.Sharpness+strings.Join(notes, " "), "ballot") {
		s.Paragraphs = []string{"A ballot is one annotator's vote on one row."}
	}
	return s
}

// methodText says in a few sentences how the result was made.
func (v *view) methodText() string {
	text := v.Method
	if v.Result.Fit != nil {
		text += ", which weighs each row's own labels against what the other rows predict for it"
	}
	if sampled := v.Result.Sampled; sampled != nil {
		text += fmt.Sprintf(". It was fitted on a sample of %s rows", findings.Number(len(sampled)))
	}
	switch {
	case v.codesUsed():
		text += fmt.Sprintf(". CLIP2LE recoded the features first, in %d epochs", len(v.Result.Recoding.History))
	case v.Result.Recoding != nil:
		text += ". Recoding the features with CLIP2LE was tried, and left out since it did not help"
	}
	return text + "."
}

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
