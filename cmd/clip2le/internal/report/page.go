// Package report writes results as one self-contained HTML page.
//
// A page has no scripts and loads nothing. Users' text reaches it only through
// html/template, with steering characters shown as text, and never through a plot.
// Every part shows a bounded number of
// rows, labels and letters, so a page's size does not grow with the data's.
package report

import (
	_ "embed" // for the template and its style sheet
	"html/template"
	"io"

	"github.com/clip2le/clip2le/cmd/clip2le/internal/visible"
	"github.com/clip2le/clip2le/internal/atomicfile"
	"github.com/clip2le/clip2le/internal/tabular"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
)

// textLetters is more than any of the report's own paragraphs has, so it only cuts what users wrote.
const textLetters = 1000

// Page is a report that is ready to be written.
type Page struct {
	Title, Subtitle string
	Checks          []check
	Sections        []section
}

// check is one line of the answer at the top of a page.
type check struct {
	Level       level
	Topic, Text string
}

// level is a check's verdict, and its class in the style sheet.
type level string

const (
	good    level = "good"
	caution level = "caution"
	unknown level = "unknown"
)

// section shows whichever of its parts it has, in this order.
type section struct {
	Title      string
	Paragraphs []string
	Cards      []card
	Figures    []figure
	Heatmaps   []heatmap
	Tables     []tabular.Table
	List       []string
}

// Tables returns a page that shows an experiment's tables.
func Tables(doc *tabular.Document) *Page {
	p := &Page{Title: doc.Title}
	if doc.TunedOnTruth {
		p.Checks = append(p.Checks, check{caution, "Tuned on the truth", "Settings were chosen with the true distributions, which a real run does not have."})
	}
	for _, failure := range doc.Failures {
		p.Checks = append(p.Checks, check{caution, "Not measured", failure})
	}
	for _, t := range doc.Tables {
		p.Sections = append(p.Sections, section{Title: t.Title, Tables: []tabular.Table{t}})
	}
	if len(doc.Notes) > 0 {
		p.Sections = append(p.Sections, section{Title: "How the figures were made", List: doc.Notes})
	}
	return p
}

// Save writes the page. If it fails, an earlier file stays whole.
func (p *Page) Save(path string) error { return atomicfile.Write(path, p.write) }

func (p *Page) write(w io.Writer) error {
	page, err := template.New("page").Funcs(template.FuncMap{
		"style": func() template.CSS { return template.CSS(pageCSS) },
		"name":  func(text string) string { return visible.Line(shorten(text, nameLetters)) },
		"text":  func(text string) string { return visible.Text(shorten(text, textLetters)) },
	}).Parse(pageHTML)
	if err != nil {
		return err
	}
	return page.Execute(w, p)
}

func shorten(text string, most int) string {
	letters := 0
	for at := range text {
		letters++
		if letters > most {
			return text[:at] + "…"
		}
	}
	return text
}
