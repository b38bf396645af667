package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/clip2le/clip2le/internal/tabular"
	"github.com/clip2le/clip2le/learn"
	"github.com/clip2le/clip2le/notice"
)

// learnSummary is what the learn command prints.
type learnSummary struct {
	Data   string `json:"data"`
	Rows   int    `json:"rows"`
	Labels int    `json:"labels"`
	// Result is nil under --no-score.
	*learn.Result
	FalseCandidates *learn.FalseCandidates `json:"false_candidates,omitempty"`
	// Compared holds the rivals' results on the same folds, and Reference names the one that all differences are from.
	Compared    []*learn.Result `json:"compared,omitempty"`
	Reference   string          `json:"reference,omitempty"`
	Verdict     *learn.Verdict  `json:"verdict,omitempty"`
	Model       string          `json:"model,omitempty"`
	Predictions string          `json:"predictions,omitempty"`
	// These are the whole run's, and hide the result's own.
	Notes   []string      `json:"notes"`
	Notices []notice.Note `json:"notices"`
}

func (s *learnSummary) results() []*learn.Result {
	return append([]*learn.Result{s.Result}, s.Compared...)
}

// metrics returns those that were measured, in the order of their columns.
func (s *learnSummary) metrics() []learn.Metric {
	if _, measured := s.Metrics[learn.LogLoss]; measured {
		return append(s.Task.Metrics(), learn.LogLoss)
	}
	return s.Task.Metrics()
}

// unscored returns the summary for --json under --no-score.
func (s *learnSummary) unscored(cfg learn.Config) any {
	return struct {
		*learnSummary
		Task   learn.Task `json:"task"`
		Method string     `json:"method"`
	}{s, cfg.Task, cmp.Or(cfg.Method, learn.Methods(cfg.Task)[0].Name)}
}

func (s *learnSummary) text(w io.Writer) {
	fmt.Fprintf(w, "%s: %s, %d rows, %d labels, %s\n", s.Data, s.Task, s.Rows, s.Labels, s.Split)
	if f := s.FalseCandidates; f != nil {
		fmt.Fprintf(w, "False candidates: p = %g, r = %d, epsilon = %g\n", f.Share, max(f.Extra, 1), f.Coupling)
	}
	means, _ := s.tables()
	fmt.Fprintf(w, "%s\n\n%s", s.selection(), means.Tabbed())
	if s.Compared != nil {
		fmt.Fprintf(w, "\n%s", s.differenceTable().Tabbed())
	}
	if v := s.Verdict; v != nil {
		fmt.Fprintf(w, "\nDo soft labels pay? %s\n%s\n", v.Text, v.Remark)
	}
	if b := s.Bound; b != nil {
		fmt.Fprintf(w, "\nEstimation error bound: %.3g, with constants measured on the first fit; above M it says nothing.\n", b.Value)
		fmt.Fprintln(w, "  4 √2 kappa c (rho+ + rho-) Rademacher + M √(ln(2/delta) / 2n), where")
		fmt.Fprintf(w, "  n = %d, c = %d, delta = %g, rho+ = %g, rho- = %g, kappa = %.3g, M = %.3g, Rademacher = %.3g\n",
			b.Rows, b.Labels, b.Delta, b.RhoPositive, b.RhoNegative, b.Kappa, b.M, b.Rademacher)
	}
	if s.Model+s.Predictions != "" {
		fmt.Fprintln(w)
	}
	if s.Predictions != "" {
		fmt.Fprintf(w, "Wrote the predictions for %d test rows to %s.\n", len(s.Tested), s.Predictions)
	}
	if s.Model != "" {
		s.savedText(w)
	}
}

func (s *learnSummary) savedText(w io.Writer) {
	fmt.Fprintf(w, "Saved %s; clip2le apply runs it on unlabelled rows.\n", s.Model)
}

func metricHeading(m learn.Metric) string {
	if m.HigherIsBetter() {
		return m.Title() + " ↑"
	}
	return m.Title() + " ↓"
}

// methodCells names a result's method, and says whether it had CLIP2LE.
func methodCells(r *learn.Result) []tabular.Cell {
	if r.Recoded {
		return tabular.Texts(r.Method, "with")
	}
	return tabular.Texts(r.Method, "without")
}

// differenceTable sets each method against the reference.
func (s *learnSummary) differenceTable() tabular.Table {
	t := tabular.Table{
		Title: "Differences from " + s.Reference, Header: []string{"method", "CLIP2LE"}, Keys: 2,
		Note: fmt.Sprintf("Differences from %s on the same test rows, with their paired standard errors.", s.Reference),
	}
	compared := slices.DeleteFunc(s.results(), func(r *learn.Result) bool { return r.Differences == nil })
	for _, r := range compared {
		t.Rows = append(t.Rows, methodCells(r))
	}
	for _, m := range s.metrics() {
		if _, paired := compared[0].Differences[m]; !paired {
			continue
		}
		t.Header = append(t.Header, metricHeading(m))
		for k, r := range compared {
			cell := tabular.Number("%+.4f", r.Differences[m].Mean)
			cell.Text += fmt.Sprintf(" ± %.4f", r.Differences[m].StandardError)
			t.Rows[k] = append(t.Rows[k], cell)
		}
	}
	return t
}

func (s *learnSummary) selection() string {
	against := s.ScoredAgainst
	if against == "true labels" && (s.Task == learn.Classify || s.Task == learn.MultiLabel) {
		against = "their given labels" // nothing says that they are right
	}
	return fmt.Sprintf("Test rows are scored against %s. Settings were chosen on %s.", against, s.Validation)
}

// tables returns each method's mean scores, and its scores in each fold.
func (s *learnSummary) tables() (means, folds tabular.Table) {
	means = tabular.Table{Title: "Test scores", Header: []string{"method", "CLIP2LE"}, Keys: 2}
	folds = tabular.Table{Title: "Fold by fold", Header: []string{"method", "CLIP2LE", "fold"}, Keys: 3}
	if s.Deviations != nil {
		means.Note = "Means over the folds, with their standard deviations."
	}
	for _, m := range s.metrics() {
		means.Header = append(means.Header, metricHeading(m))
		folds.Header = append(folds.Header, metricHeading(m))
	}
	row := func(scores, deviations learn.Scores, cells []tabular.Cell) []tabular.Cell {
		for _, m := range s.metrics() {
			cell := tabular.Number("%.4f", scores[m])
			if deviations != nil {
				cell.Text += fmt.Sprintf(" ± %.3f", deviations[m])
			}
			cells = append(cells, cell)
		}
		return cells
	}
	for _, r := range s.results() {
		means.Rows = append(means.Rows, row(r.Metrics, r.Deviations, methodCells(r)))
		for k, fold := range r.Folds {
			keys := append(methodCells(r), tabular.Cell{Text: fmt.Sprint(k + 1)})
			folds.Rows = append(folds.Rows, row(fold.Metrics, nil, keys))
		}
	}
	return means, folds
}

// document returns the summary for a report.
func (s *learnSummary) document() *tabular.Document {
	means, folds := s.tables()
	doc := &tabular.Document{Title: fmt.Sprintf("Does the classifier work? %s, %s", s.Data, s.Task), Tables: []tabular.Table{means}}
	if v := s.Verdict; v != nil {
		doc.Notes = []string{"Do soft labels pay? " + v.Text, v.Remark}
	}
	doc.Notes = append(doc.Notes, fmt.Sprintf("%d rows, %d labels, %s.", s.Rows, s.Labels, s.Split), s.selection())
	doc.Notes = append(doc.Notes, s.Notes...)
	if s.Compared == nil {
		doc.Notes = append(doc.Notes, "--compare adds the method without CLIP2LE, and the task's baselines, on the same folds.")
	} else {
		doc.Tables = append(doc.Tables, s.differenceTable())
	}
	if len(s.Folds) > 1 {
		doc.Tables = append(doc.Tables, folds)
	}
	return doc
}
