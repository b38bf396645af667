package findings

import (
	"fmt"
	"math"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/clip2le/clip2le/internal/suggest"
)

const (
	// listedLabels is the most labels that a phrase names.
	listedLabels = 8
	// nameLetters is more than a name that people read has. It only bounds a page's size.
	nameLetters = 300
)

// Name returns a label, an id or a column's name for showing. One that is far too long loses its middle,
// since names that are much alike differ at one of their ends.
func Name(name string) string {
	letters := []rune(name)
	if len(letters) <= nameLetters {
		return name
	}
	return string(letters[:nameLetters/2]) + " … " + string(letters[len(letters)-nameLetters/2:])
}

// Shorten returns the first letters of a text, and marks that there are more.
func Shorten(text string, most int) string {
	letters := 0
	for at := range text {
		letters++
		if letters > most {
			return text[:at] + "…"
		}
	}
	return text
}

// Label returns the name of label j.
func (f *Findings) Label(j int) string { return Name(f.Table.Schema.Labels[j]) }

// List names the labels, or says that there are none.
func (f *Findings) List(labels []int) string {
	if len(labels) == 0 {
		return "no label"
	}
	names := make([]string, len(labels))
	for k, j := range labels {
		names[k] = f.Label(j)
	}
	return suggest.Abridge(names, listedLabels)
}

// GivenText names a row's given labels. Of tied classes only one can be right.
func (f *Findings) GivenText(r Row) string {
	if r.Tied && len(r.Given) <= listedLabels {
		var names []string
		for _, j := range r.Given {
			names = append(names, f.Label(j))
		}
		return strings.Join(names, " or ")
	}
	return f.List(r.Given)
}

// Quoted is [Findings.List] for the middle of a sentence, where a label such as "not sure" would mislead.
func (f *Findings) Quoted(labels []int) string { return f.quotedWith(labels, ", ") }

func (f *Findings) quotedWith(labels []int, separator string) string {
	if len(labels) == 0 {
		return "no label"
	}
	var names []string
	for _, j := range labels[:min(len(labels), listedLabels)] {
		names = append(names, "“"+f.Label(j)+"”")
	}
	if more := len(labels) - len(names); more > 0 {
		names = append(names, fmt.Sprint(more, " more"))
	}
	return strings.Join(names, separator)
}

// Percent writes a chance, and never rounds it to a certainty.
func Percent(chance float64) string {
	switch {
	case chance > 0.99:
		return "over 99%"
	case chance < 0.01:
		return "under 1%"
	}
	return Share(chance)
}

// Share writes a part of a whole in percent.
func Share(share float64) string {
	if math.IsNaN(share) {
		return "–"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

// Number writes a count, with its thousands apart.
func Number(n int) string { return message.NewPrinter(language.English).Sprint(n) }

// Count writes a number of things.
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return Number(n) + " " + many
}
