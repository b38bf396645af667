package report

import (
	"context"
	"fmt"
	"strings"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/internal/suggest"
	"github.com/clip2le/clip2le/internal/tabular"
	"github.com/clip2le/clip2le/notice"
)

const (
	shownNames = 20
	shownNotes = 40
)

func (v *view) metrics(context.Context) (section, error) {
	if v.Scores == nil {
		return section{}, nil
	}
	t := v.Scores.Table()
	t.Note = "The baselines ignore the features: labels is the given labels or votes as shares, and smoothed adds label smoothing of 0.1. " +
		"Order asks whether labels that share a 0/1 value are ranked rightly, " +
		"so no choice of sharpness can improve it."
	return section{Title: "Against the truth", Tables: []tabular.Table{t}}, nil
}

// TableText says in a phrase what a table holds.
func TableText(t *dataset.Table) string {
	rows, features := t.Features.Dims()
	parts := []string{fmt.Sprint(rows, " rows")}
	if features > 0 || len(t.Content) == 0 {
		parts = append(parts, countOf(features, "feature", "features"))
	}
	for _, c := range t.Schema.Content {
		parts = append(parts, fmt.Sprintf("%s column %q", c.Kind, shorten(c.Name, nameLetters)))
	}
	parts = append(parts, fmt.Sprint(t.Labels.Cols, " labels"))
	if t.Ballots != nil {
		parts = append(parts, fmt.Sprint(CountBallots(t.Ballots), " ballots"))
	}
	if t.Ballots != nil && len(t.Ballots.Annotators) > 0 {
		parts = append(parts, fmt.Sprint(len(t.Ballots.Annotators), " annotators"))
	}
	return strings.Join(parts, ", ")
}

func (v *view) reading(context.Context) (section, error) {
	schema := v.Table.Schema
	var numeric, categorical, labels []string
	for _, c := range schema.Features {
		if c.Categories == nil {
			numeric = append(numeric, shorten(c.Name, nameLetters))
		} else {
			categorical = append(categorical, fmt.Sprintf("%s (%d categories)", shorten(c.Name, nameLetters), len(c.Categories)))
		}
	}
	content := make(map[string][]string)
	for _, c := range schema.Content {
		content[c.Kind] = append(content[c.Kind], shorten(c.Name, nameLetters))
	}
	var positives int
	for _, j := range largest(v.positives, len(v.positives)) {
		labels = append(labels, fmt.Sprintf("%s (%d rows)", shorten(schema.Labels[j], nameLetters), v.positives[j]))
		positives += v.positives[j]
	}
	t := tabular.Table{Keys: 2}
	for _, line := range [][2]string{
		{"File", v.Name},
		{"Id", schema.ID},
		{"Numbers", suggest.Abridge(numeric, shownNames)},
		{"Categories", suggest.Abridge(categorical, shownNames)},
		{"Text", suggest.Abridge(content[dataset.ContentText], shownNames)},
		{"Images", suggest.Abridge(content[dataset.ContentImage], shownNames)},
		{"Labels", suggest.Abridge(labels, shownNames)},
		{"Positive labels", fmt.Sprintf("%.2f a row", float64(positives)/float64(v.Table.Labels.Rows))},
	} {
		if line[1] != "" {
			t.Rows = append(t.Rows, tabular.Texts(line[:]...))
		}
	}
	notes := notice.Texts(v.Notes)
	if more := len(notes) - shownNotes; more > 0 {
		notes = append(notes[:shownNotes], fmt.Sprintf("and %d more notes", more))
	}
	return section{Title: "How the file was read, and the run's notes", Tables: []tabular.Table{t}, List: notes}, nil
}
