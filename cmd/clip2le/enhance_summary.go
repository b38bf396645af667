package main

import (
	"fmt"
	"io"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/cmd/clip2le/internal/report"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/export"
)

// enhanceSummary says what `enhance` did. It is also that command's --json output.
type enhanceSummary struct {
	Rows     int                   `json:"rows"`
	Features int                   `json:"features"`
	Content  []dataset.ContentSpec `json:"content,omitempty"`
	Labels   []string              `json:"labels"`
	Ballots  int                   `json:"ballots,omitempty"`
	People   int                   `json:"people,omitempty"`

	Method    string              `json:"method"`
	Recoded   bool                `json:"recoded"`
	Epochs    int                 `json:"epochs,omitempty"`
	Sampled   int                 `json:"sampled,omitempty"`
	LabelsAre enhance.LabelKind   `json:"labels_are,omitempty"`
	Guessed   bool                `json:"labels_are_guessed,omitempty"`
	Sharpness enhance.Sharpness   `json:"sharpness"`
	SelfCheck *selfCheck          `json:"self_check,omitempty"`
	Known     *clip2le.KnownScore `json:"known,omitempty"`
	Head      *export.HeadScore   `json:"head,omitempty"`
	// Flagged counts the rows to review. It is nil unless suspects were sought.
	Flagged *int `json:"flagged,omitempty"`
	evidenceSummary

	Output     string `json:"output,omitempty"`
	Cleaned    string `json:"cleaned,omitempty"`
	Shares     string `json:"prevalence_file,omitempty"`
	Suspects   string `json:"suspects,omitempty"`
	Annotators string `json:"annotators,omitempty"`
	AskNext    string `json:"ask_next,omitempty"`
	Model      string `json:"model,omitempty"`
	Report     string `json:"report,omitempty"`
	remarks

	read, method, next string
}

// selfCheck is [enhance.SelfCheck] with names for JSON.
type selfCheck struct {
	Ballots  int  `json:"ballots"`
	Result   loss `json:"result"`
	Shares   loss `json:"shares"`
	Features loss `json:"features"`
	// BaseRates is the loss of the labels' overall shares, and Informative says that the result clearly beats it.
	BaseRates   loss `json:"base_rates"`
	Informative bool `json:"informative"`
}

type loss struct {
	SquaredError float64 `json:"squared_error"`
	LogLoss      float64 `json:"log_loss"`
}

func selfCheckOf(made *enhanced) *selfCheck {
	c := made.selfCheck()
	if c == nil {
		return nil
	}
	return &selfCheck{c.Ballots, loss(c.Result), loss(c.Shares), loss(c.Features), loss(c.BaseRates), c.Informative}
}

func (job *enhanceJob) summary(path string, made *enhanced, notes remarks) *enhanceSummary {
	table := made.table
	s := &enhanceSummary{
		Content: table.Schema.Content, Labels: table.Schema.Labels,
		Method: made.method, Sampled: len(made.Sampled), Sharpness: made.Sharpness, Known: made.Known, Head: made.Head, SelfCheck: selfCheckOf(made),
		evidenceSummary: job.evidenceSummary(made), Cleaned: job.cleaned, Shares: job.prevalence,
		Output: job.output, Suspects: job.suspects, Annotators: job.annotators, AskNext: job.askNext, Model: job.save, Report: job.report,
		remarks: notes, read: report.TableText(table), method: made.methodText(), next: job.next(path, table),
	}
	s.Rows, s.Features = table.Features.Dims()
	s.LabelsAre, s.Guessed = made.labelsAre()
	if table.Ballots != nil {
		s.Ballots, s.People = report.CountBallots(table.Ballots), len(table.Ballots.Annotators)
	}
	if made.Recoding != nil {
		s.Recoded, s.Epochs = true, len(made.Recoding.History)
	}
	if made.Suspects != nil {
		s.Flagged = new(len(report.Flagged(made.Suspects)))
	}
	return s
}

// next says what to do after the run.
func (job *enhanceJob) next(path string, table *dataset.Table) string {
	switch {
	case job.report != "":
		return "open " + job.report + " in a browser"
	case table.Truth != nil && job.output != "" && job.output != stdio && path != stdio:
		return job.data.scoreCommand(job.output, path)
	case job.save != "":
		return commandLine("apply", job.save, "NEW.csv", "-o", "new-soft.csv")
	}
	return "add --report report.html to check the result, or --save model.onnx to use it on new rows"
}

var sharpnessText = map[enhance.Sharpness]string{
	enhance.Fixed:    "set by the method's own settings; --known fits it to a few true rows",
	enhance.Inferred: "inferred from the counts of positive labels",
	enhance.Bounded:  "only bounded by the counts of positive labels; --known fits it to a few true rows",
	enhance.Measured: "set by the weight of a row's own ballots, which was measured on the rows that have several",
	enhance.Guessed:  "set by a guess at the weight of a row's own label, since too few rows have several votes to measure it on",
	enhance.Known:    "fitted to the known rows",
}

func (s *enhanceSummary) text(w io.Writer) {
	fmt.Fprintf(w, "Read\t%s\n", s.read)
	if s.LabelsAre != "" {
		fmt.Fprintf(w, "Labels are\t%s\n", report.KindText(s.LabelsAre, s.Guessed))
	}
	fmt.Fprintf(w, "Method\t%s\n", s.method)
	fmt.Fprintf(w, "Sharpness\t%s\n", sharpnessText[s.Sharpness])
	s.sourcesText(w)
	if s.SelfCheck != nil {
		s.SelfCheck.text(w)
	}
	if k := s.Known; k != nil {
		fmt.Fprintf(w, "Known rows\t%d; Chebyshev %.4f before calibration, %.4f after (cross-validated)\n", k.Rows, k.Before, k.After)
	}
	if s.Flagged != nil {
		fmt.Fprintf(w, "Flagged\t%d of %d rows (%.1f%%) to review\n", *s.Flagged, s.Rows, 100*float64(*s.Flagged)/float64(s.Rows))
	}
	s.cleaningText(w, s.Rows)
	if s.Head != nil {
		fmt.Fprintf(w, "Model\t%s\n", headText(s.Head))
	}
	wrote(w, s.Output, "soft labels")
	wrote(w, s.Cleaned, "your table with the best labels")
	wrote(w, s.Shares, "the labels' shares")
	wrote(w, s.Suspects, "suspect rows, worst first")
	wrote(w, s.Annotators, "annotators")
	wrote(w, s.AskNext, "rows to ask about, best first")
	wrote(w, s.Model, "model")
	wrote(w, s.Report, "report")
	fmt.Fprintf(w, "Next\t%s\n", s.next)
}

func (c *selfCheck) text(w io.Writer) {
	fmt.Fprintf(w, "Self-check\ton %d held-back ballots; lower is better\n", c.Ballots)
	line := func(name string, l loss) {
		fmt.Fprintf(w, "\t  %-14s  squared error %.4f  log-loss %.4f\n", name, l.SquaredError, l.LogLoss)
	}
	line("this result", c.Result)
	line("plain shares", c.Shares)
	line("features alone", c.Features)
	line("base rates", c.BaseRates)
	if !c.Informative {
		fmt.Fprintf(w, "\t  no better than the labels' overall shares: these ballots may be random\n")
	}
}

func headText(h *export.HeadScore) string {
	if h.Rows == 0 {
		return "too few rows to hold any back and measure its error"
	}
	return fmt.Sprintf("Chebyshev %.4f from the method's result, measured on %d rows", h.Chebyshev, h.Rows)
}

// wrote prints a summary's line for an output, if it was asked for.
func wrote(w io.Writer, path, what string) {
	if path == stdio {
		path = "standard output"
	}
	if path != "" {
		fmt.Fprintf(w, "Wrote\t%s (%s)\n", path, what)
	}
}
