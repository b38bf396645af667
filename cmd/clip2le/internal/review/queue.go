package review

import (
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/clip2le/clip2le/cmd/clip2le/internal/findings"
	"github.com/clip2le/clip2le/dataset"
)

// queueOrder ranks all rows: the flagged ones, worst first; those without a label, by what an answer
// would bring; and then the rest, worst first.
func (s *snapshot) queueOrder() []int {
	order := make([]int, 0, len(s.rows))
	placed := make([]bool, len(s.rows))
	place := func(row int, wanted bool) {
		if wanted && !placed[row] {
			order, placed[row] = append(order, row), true
		}
	}
	for _, suspect := range s.Result.Suspects {
		place(suspect.Row, suspect.Flagged && !s.rows[suspect.Row].Unlabelled)
	}
	for _, question := range s.Questions {
		place(question.Row, s.rows[question.Row].Unlabelled)
	}
	for row := range s.rows { // under top labels there are no questions
		place(row, s.rows[row].Unlabelled)
	}
	for _, suspect := range s.Result.Suspects {
		place(suspect.Row, true)
	}
	return order
}

// The sets of rows that the queue can show.
const (
	showOpen       = ""
	showUnlabelled = "unlabelled"
	showSkipped    = "skipped"
	showChecked    = "checked"
)

// anyOne stands in a filter for every label, or every annotator.
const anyOne = -1

// filter narrows the queue to the rows that meet all its parts.
type filter struct {
	Show, Search     string
	Label, Annotator int
	Pair             *findings.Pair
}

// Narrows reports whether the filter shows anything but all open rows.
func (f filter) Narrows() bool { return f != filter{Label: anyOne, Annotator: anyOne} }

// state is all that one request looks at.
type state struct {
	*snapshot
	// decisions may be ahead of those that the snapshot has learnt from.
	decisions *decisions
	skipped   []int
	warning   string
}

// queue lists the rows to show. Skipped rows return at its end, and checked ones are shown last first.
func (s *Server) queue(now state, f filter) []int {
	var rows []int
	switch f.Show {
	case showChecked:
		rows = slices.Clone(now.decisions.rows)
		slices.Reverse(rows)
	case showSkipped:
		rows = slices.Clone(now.skipped)
	default:
		skipped := make(map[int]bool, len(now.skipped))
		for _, row := range now.skipped {
			skipped[row] = true
		}
		rows = slices.DeleteFunc(slices.Clone(now.order), func(row int) bool { return skipped[row] })
		rows = append(rows, now.skipped...)
	}
	words := strings.Fields(fold(f.Search))
	return slices.DeleteFunc(rows, func(row int) bool {
		return !f.admits(now, now.rows[row]) || len(words) > 0 && !containsAll(s.texts()[row], words)
	})
}

func (f filter) admits(now state, r findings.Row) bool {
	decision := now.decisions.labels[r.Index]
	switch {
	case f.Show != showChecked && decision != nil,
		f.Show == showUnlabelled && !r.Unlabelled,
		f.Label != anyOne && !slices.Contains(r.Given, f.Label) && !slices.Contains(r.Best, f.Label) && !slices.Contains(decision, f.Label),
		f.Annotator != anyOne && now.Answer(r.Index, f.Annotator) == nil:
		return false
	case f.Pair != nil:
		pair, ok := now.Pair(r)
		return ok && pair == *f.Pair
	}
	return true
}

func containsAll(text string, words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

// fold makes texts equal that differ only in letter case, or in how their accents are composed.
func fold(text string) string { return norm.NFC.String(cases.Fold().String(text)) }

// searchTexts returns each row's name and texts, folded.
func searchTexts(f *findings.Findings) []string {
	texts := make([]string, f.Table.Rows())
	for i := range texts {
		parts := []string{f.RowName(i)}
		for _, column := range f.Table.Content {
			if column.Kind == dataset.ContentText {
				parts = append(parts, column.Values[i])
			}
		}
		texts[i] = fold(strings.Join(parts, "\n"))
	}
	return texts
}
