package review

import (
	"bytes"
	"embed"
	"html/template"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/clip2le/clip2le/cmd/clip2le/internal/findings"
	"github.com/clip2le/clip2le/cmd/clip2le/internal/visible"
)

//go:embed templates
var templateFiles embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"name":    visible.Line,
	"text":    func(text string) string { return visible.Text(strings.ReplaceAll(text, "\r\n", "\n")) },
	"number":  findings.Number,
	"count":   findings.Count,
	"percent": func(share float32) string { return findings.Share(float64(share)) },
	"chance":  findings.Percent,
}).ParseFS(templateFiles, "templates/*.html"))

// render answers with a template. It writes nothing unless all went well.
func render(w http.ResponseWriter, name string, data any) error {
	var page bytes.Buffer
	if err := templates.ExecuteTemplate(&page, name, data); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, err := page.WriteTo(w)
	return err
}

// frame is what every whole page has around its content.
type frame struct {
	// View names the open tab.
	View, Data, File string
	HasAnnotators    bool
	HasVotes         bool
}

func (s *Server) frame(view string) frame {
	now := s.fits.latest()
	return frame{view, now.Name, filepath.Base(s.ledger.path), len(now.Annotators) > 0, now.Table.Ballots != nil}
}

func (s *Server) queuePage(w http.ResponseWriter, r *http.Request) error {
	v, err := s.queueView(r)
	if err != nil {
		return err
	}
	now := s.fits.latest()
	page := struct {
		Frame              frame
		Queue              *queueView
		Labels, Annotators []option
		HasTags            bool
	}{Frame: s.frame("review"), Queue: v, HasTags: now.HasTags}
	for _, j := range now.Order {
		page.Labels = append(page.Labels, option{strconv.Itoa(j), now.Label(j), j == v.Filter.Label})
	}
	for k, name := range now.AnnotatorNames() {
		page.Annotators = append(page.Annotators, option{strconv.Itoa(k), findings.Name(name), k == v.Filter.Annotator})
	}
	return render(w, "queue", page)
}

// reportPage shows some of the report's sections.
func (s *Server) reportPage(w http.ResponseWriter, view string, draw func() (template.HTML, error)) error {
	body, err := draw()
	if err != nil {
		return err
	}
	return render(w, "view", struct {
		Frame frame
		Body  template.HTML
	}{s.frame(view), body})
}

func (s *Server) summaryPage(w http.ResponseWriter, _ *http.Request) error {
	return s.reportPage(w, "summary", s.fits.latest().views.Summary.Body)
}

func (s *Server) agreementPage(w http.ResponseWriter, _ *http.Request) error {
	return s.reportPage(w, "agreement", s.fits.latest().views.Agreement.Body)
}

// annotatorsPage shows them all, or the one that the address names.
func (s *Server) annotatorsPage(w http.ResponseWriter, r *http.Request) error {
	now, q := s.fits.latest(), queryOf(r)
	annotator := q.index("annotator", len(now.Annotators))
	switch {
	case q.err != nil:
		return q.err
	case annotator == anyOne:
		return s.reportPage(w, "annotators", now.allAnnotators)
	}
	return s.reportPage(w, "annotators", now.views.Annotator(annotator).Body)
}
