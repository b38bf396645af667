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
	wanted := s.matches(now, f)
	pick := func(rows []int) []int {
		return slices.DeleteFunc(slices.Clone(rows), func(row int) bool { return !wanted[row] })
	}
	skipped := pick(now.skipped)
	switch f.Show {
	case showChecked:
		checked := pick(now.decisions.rows)
		slices.Reverse(checked)
		return checked
	case showSkipped:
		return skipped
	}
	for _, row := range skipped {
		wanted[row] = false
	}
	return append(pick(now.order), skipped...)
}

// matches says of each row whether the filter admits it. The table's order is several times as quick as the queue's.
func (s *Server) matches(now state, f filter) []bool {
	wanted := make([]bool, len(now.rows))
	for i := range wanted {
		wanted[i] = f.Annotator == anyOne
	}
	if f.Annotator != anyOne {
		for _, i := range now.RowsOf(f.Annotator) {
			wanted[i] = true
		}
	}
	for i := range wanted {
		wanted[i] = wanted[i] && f.admits(now.snapshot, &now.rows[i], now.decisions.labels[i])
	}
	if words := strings.Fields(fold(f.Search)); len(words) > 0 {
		for i, text := range s.texts() {
			wanted[i] = wanted[i] && containsAll(text, words)
		}
	}
	return wanted
}

func (f filter) admits(s *snapshot, r *findings.Row, decision []int) bool {
	switch {
	case f.Show != showChecked && decision != nil,
		f.Show == showUnlabelled && !r.Unlabelled,
		f.Label != anyOne && !slices.Contains(r.Given, f.Label) && !slices.Contains(r.Best, f.Label) && !slices.Contains(decision, f.Label):
		return false
	case f.Pair == nil:
		return true
	case f.Pair.Given != findings.NoLabel && !slices.Contains(r.Given, f.Pair.Given):
		return false
	}
	pair, ok := s.Pair(*r)
	return ok && pair == *f.Pair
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
