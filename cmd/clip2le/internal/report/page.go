// Package report writes results as one self-contained HTML page, and lends some of its sections to the review.
//
// A page has no scripts and loads nothing. Users' text reaches it only through html/template, with steering
// characters shown as text, and never through a plot. Every part of the report shows a bounded number of rows,
// labels and letters, and says so, so its size does not grow with the data's.
package report

import (
	_ "embed" // for the template and its style sheet
	"html/template"
	"io"
	"strings"

	"github.com/clip2le/clip2le/cmd/clip2le/internal/findings"
	"github.com/clip2le/clip2le/cmd/clip2le/internal/visible"
	"github.com/clip2le/clip2le/internal/atomicfile"
	"github.com/clip2le/clip2le/internal/tabular"
)

var (
	//go:embed page.html
	pageHTML string
	// Style is the style sheet that [Page.Body] needs.
	//go:embed style.css
	Style string
)

// textLetters is more than a card's texts or any of the report's own paragraphs have, so it only cuts what users wrote.
const textLetters = 2 * cardLetters

var pageTemplate = template.Must(template.New("page").Funcs(template.FuncMap{
	"style":   func() template.CSS { return template.CSS(Style) },
	"name":    func(text string) string { return visible.Line(findings.Name(text)) },
	"text":    func(text string) string { return visible.Text(findings.Shorten(text, textLetters)) },
	"ordinal": func(k int) int { return k + 1 },
}).Parse(pageHTML))

// Page is a report that is ready to be written.
type Page struct {
	// Verdict answers the Title, if that is a question.
	Title, Verdict, Subtitle string
	Checks                   []check
	Sections                 []section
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

// section shows whichever of its parts it has, in this order. One without a title is left out.
type section struct {
	Title      string
	Paragraphs []string
	Link       link
	Cards      []card
	Figures    []figure
	Heatmaps   []heatmap
	Tables     []table
	List       []string
}

// link leads to another page of the review.
type link struct{ Address, Text string }

type table struct {
	tabular.Table
	// Links holds the address behind each row's first cell, or is nil.
	Links []string
}

// Wide reports whether the table has more columns than a phone has room for.
func (t table) Wide() bool { return len(t.Header) > 3 }

func tablesOf(plain ...tabular.Table) (tables []table) {
	for _, t := range plain {
		tables = append(tables, table{Table: t})
	}
	return tables
}

func (p *Page) add(sections ...section) *Page {
	for _, s := range sections {
		if s.Title != "" {
			p.Sections = append(p.Sections, s)
		}
	}
	return p
}

// NeedsContents reports whether the page has more sections than a screen or two would show.
func (p *Page) NeedsContents() bool { return len(p.Sections) > 3 }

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
		p.Sections = append(p.Sections, section{Title: t.Title, Tables: tablesOf(t)})
	}
	if len(doc.Notes) > 0 {
		p.add(section{Title: "How the figures were made", List: doc.Notes})
	}
	return p
}

// Save writes the page. If it fails, an earlier file stays whole.
func (p *Page) Save(path string) error { return atomicfile.Write(path, p.write) }

func (p *Page) write(w io.Writer) error { return pageTemplate.Execute(w, p) }

// Body returns the page's content, for another page to frame.
func (p *Page) Body() (template.HTML, error) {
	var body strings.Builder
	err := pageTemplate.ExecuteTemplate(&body, "body", p)
	return template.HTML(body.String()), err
}
