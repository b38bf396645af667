package report

import (
	"fmt"
	"html/template"
	"strings"
	"unicode"

	"github.com/clip2le/clip2le/cmd/clip2le/internal/findings"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/internal/suggest"
)

// What a card shows of a row. With the number of cards, these keep a page under 3 MB.
const (
	cardTexts  = 4
	cardImages = 2
	cardLabels = 8
	// A card's texts share cardLetters. Of each, all but openLetters is folded away.
	cardLetters = 4000
	openLetters = 400
)

// card is one row as a reviewer needs to see it. It shows whichever parts it has.
type card struct {
	Name string
	// Badge says why the row was chosen, and Alarm marks it as a flagged one.
	Badge                string
	Alarm, ModelLabelled bool

	Images         []thumbnail
	Texts          []excerpt
	Advice, Caveat string
	Facts          []fact
	Bars           []bar
	// Rest sums up the labels without a bar.
	Rest string
}

type thumbnail struct {
	Source template.URL
	Column string
}

// excerpt is a text, whose Rest the reader unfolds. Column is empty if the table has only one.
type excerpt struct{ Column, Start, Rest string }

// fact is a line such as "Given: cat".
type fact struct{ Term, Text string }

// card returns a row's card, with its name, texts, images and given labels.
func (v *view) card(r findings.Row) card {
	c := card{Name: v.RowName(r.Index), ModelLabelled: r.ModelLabelled(), Facts: []fact{v.givenFact(r)}}
	letters := cardLetters / max(min(len(v.Table.Content), cardTexts), 1)
	for _, column := range v.Table.Content {
		value := column.Values[r.Index]
		switch {
		case value == "":
		case column.Kind == dataset.ContentImage && len(c.Images) < cardImages:
			if source, err := thumbnailOf(value); err == nil {
				c.Images = append(c.Images, thumbnail{source, column.Name})
			} else {
				c.Texts = append(c.Texts, excerpt{Column: column.Name, Start: "The image could not be read."})
			}
		case column.Kind == dataset.ContentText && len(c.Texts) < cardTexts:
			e := excerptOf(value, letters)
			if len(v.Table.Content) > 1 {
				e.Column = column.Name
			}
			c.Texts = append(c.Texts, e)
		}
	}
	return c
}

// excerptOf folds a text between two words, and keeps at most so many of its letters.
func excerptOf(text string, most int) excerpt {
	letters := []rune(strings.ReplaceAll(strings.TrimSpace(text), "\r\n", "\n"))
	if len(letters) <= openLetters {
		return excerpt{Start: string(letters)}
	}
	fold := openLetters
	for fold > openLetters/2 && !unicode.IsSpace(letters[fold-1]) {
		fold--
	}
	e := excerpt{Start: string(letters[:fold]), Rest: string(letters[fold:min(len(letters), most)])}
	if len(letters) > most {
		e.Rest += fmt.Sprintf("… (%s; clip2le review shows all)", findings.Count(len(letters)-most, "more letter", "more letters"))
	}
	return e
}

// givenFact shows a row's labels or, where there are votes, how many each got.
func (v *view) givenFact(r findings.Row) fact {
	if v.Table.Ballots == nil {
		return fact{"Given", v.List(r.Given)}
	}
	counts := v.counts(r.Index)
	var tallies []string
	for _, j := range findings.Largest(counts, len(counts)) {
		if counts[j] > 0 {
			tallies = append(tallies, fmt.Sprintf("%s\u00a0×%g", v.Label(j), counts[j]))
		}
	}
	if tallies == nil {
		return fact{"Votes", "none"}
	}
	return fact{"Votes", suggest.Abridge(tallies, cardLabels)}
}

// counts returns how many people ticked each label of row i.
func (v *view) counts(i int) (counts []float32) {
	for _, tally := range v.Tallies(i) {
		counts = append(counts, tally.Votes)
	}
	return counts
}

// leadingFact shows a row's largest degrees.
func (v *view) leadingFact(r findings.Row) fact {
	const shown = 3
	var parts []string
	for _, j := range findings.Largest(r.Degrees, shown) {
		parts = append(parts, v.Label(j)+"\u00a0"+findings.Share(float64(r.Degrees[j])))
	}
	return fact{"Soft label", strings.Join(parts, ", ")}
}
