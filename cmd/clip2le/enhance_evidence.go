package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/clip2le/clip2le/cmd/clip2le/internal/visible"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/votes"
)

// evidenceSummary is the part of [enhanceSummary] on who labelled the rows, and on what cleaning found.
type evidenceSummary struct {
	Agreement *agreement     `json:"agreement,omitempty"`
	Machines  []machineCheck `json:"machines,omitempty"`
	Verified  int            `json:"verified,omitempty"`
	// Changed and ModelLabelled count rows of the cleaned table.
	Changed       *int         `json:"changed,omitempty"`
	ModelLabelled int          `json:"model_labelled,omitempty"`
	Prevalence    []labelShare `json:"prevalence,omitempty"`
	// Confusions holds each annotator's chance of each answer, with a row for each true label.
	Confusions map[string][][]float32 `json:"confusions,omitempty"`
}

// agreement is [votes.Agreement] with names for JSON.
type agreement struct {
	Alpha   *float64            `json:"alpha"`
	Level   votes.Level         `json:"level"`
	Rows    int                 `json:"rows"`
	ByLabel map[string]*float64 `json:"by_label"`
	// WithMachines says that no two people answered one row, so that alpha counts the machines too.
	WithMachines bool `json:"with_machines,omitempty"`

	byLabelText string
}

// machineCheck is [enhance.MachineCheck] with names for JSON.
type machineCheck struct {
	Name     string          `json:"name"`
	Rows     int             `json:"rows"`
	Machine  *float64        `json:"agreement"`
	Person   *float64        `json:"person_agreement"`
	Low      float64         `json:"low"`
	High     float64         `json:"high"`
	Verdict  enhance.Verdict `json:"verdict"`
	Sentence string          `json:"sentence"`
}

type labelShare struct {
	Label string  `json:"label"`
	Share float64 `json:"share"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// orNull turns NaN, for which JSON has no word, into null.
func orNull(v float64) *float64 {
	if math.IsNaN(v) {
		return nil
	}
	return &v
}

func (job *enhanceJob) evidenceSummary(made *enhanced) evidenceSummary {
	s := evidenceSummary{Agreement: agreementOf(made)}
	for _, c := range enhance.CheckMachines(made.table.Ballots, made.machines) {
		s.Machines = append(s.Machines, machineCheck{c.Name, c.Rows, orNull(c.Machine), orNull(c.Person), c.Low, c.High, c.Verdict, c.Sentence()})
	}
	if made.verified != nil {
		s.Verified = len(made.verified.Rows)
	}
	if job.cleaned != "" {
		s.countCleaned(made.FullFit.Cleaned())
	}
	if made.prevalence != nil {
		for j, share := range made.prevalence.Shares {
			s.Prevalence = append(s.Prevalence, labelShare{made.table.Schema.Labels[j], share.Share, share.Low, share.High})
		}
	}
	if job.annotators != "" {
		s.Confusions = confusionsOf(made)
	}
	return s
}

func (s *evidenceSummary) countCleaned(rows []enhance.CleanLabel) {
	s.Changed = new(0)
	for _, row := range rows {
		*s.Changed += zeroOrOne(row.Changed)
		s.ModelLabelled += zeroOrOne(row.Origin == enhance.ByModel)
	}
}

// mostListed is how many labels or machines the summary names. JSON has them all.
const mostListed = 6

func agreementOf(made *enhanced) *agreement {
	found, withMachines := made.agreement()
	if found == nil {
		return nil
	}
	a := &agreement{Alpha: orNull(found.Alpha), Level: found.Level, Rows: found.Rows, ByLabel: map[string]*float64{}, WithMachines: withMachines}
	var measured []string
	for j, name := range made.table.Schema.Labels {
		if a.ByLabel[name] = orNull(found.ByLabel[j]); a.ByLabel[name] != nil {
			measured = append(measured, name)
		}
	}
	if len(measured) <= 2 && found.Level != votes.Tags {
		return a // Two classes have one alpha.
	}
	slices.SortStableFunc(measured, func(x, y string) int { return cmp.Compare(*a.ByLabel[x], *a.ByLabel[y]) })
	var parts []string
	for _, name := range measured[:min(len(measured), mostListed)] {
		parts = append(parts, fmt.Sprintf("%s %.2f", visible.Line(name), *a.ByLabel[name]))
	}
	a.byLabelText = strings.Join(parts, ", ")
	return a
}

// mostConfusionCells keeps the JSON to about 50 MB. Past it the matrices are left out, and only Go gives them.
const mostConfusionCells = 4 << 20

func confusionsOf(made *enhanced) map[string][][]float32 {
	people, labels := made.annotators(), len(made.table.Schema.Labels)
	if len(people)*labels*labels > mostConfusionCells {
		return nil
	}
	confusions := map[string][][]float32{}
	for k, person := range people {
		confusion := made.widestFit().Confusion(k)
		for j := 0; confusion != nil && j < labels; j++ {
			confusions[person.Name] = append(confusions[person.Name], confusion.Row(j))
		}
	}
	return confusions
}

func (s *evidenceSummary) sourcesText(w io.Writer) {
	if s.Agreement != nil {
		s.Agreement.text(w)
	}
	s.machinesText(w)
	if s.Verified > 0 {
		fmt.Fprintf(w, "Verified\t%d rows\n", s.Verified)
	}
}

func (s *evidenceSummary) machinesText(w io.Writer) {
	if s.Machines == nil {
		return
	}
	if !slices.ContainsFunc(s.Machines, func(c machineCheck) bool { return c.Rows > 0 }) {
		fmt.Fprintf(w, "Machines\t%d; too few rows to tell if one can replace a person: that takes rows which two people answered too\n", len(s.Machines))
		return
	}
	heading := "Machines"
	for _, c := range s.Machines[:min(len(s.Machines), mostListed)] {
		fmt.Fprintf(w, "%s\t%s: %s\n", heading, visible.Line(c.Name), c.Sentence)
		heading = ""
	}
	if more := len(s.Machines) - mostListed; more > 0 {
		fmt.Fprintf(w, "\tand %d more, which --json lists\n", more)
	}
}

func (a *agreement) text(w io.Writer) {
	if a.Alpha == nil {
		fmt.Fprintf(w, "Agreement\tnot defined, since all answers on rows with several are the same\n")
		return
	}
	among := ""
	if a.WithMachines {
		among = ", counting the machines"
	}
	fmt.Fprintf(w, "Agreement\tKrippendorff's alpha %.2f (%s%s) on %d rows; 1 is full agreement, 0 is chance\n", *a.Alpha, a.Level, among, a.Rows)
	if a.byLabelText != "" {
		fmt.Fprintf(w, "\t  lowest first: %s\n", a.byLabelText)
	}
}

func (s *evidenceSummary) cleaningText(w io.Writer, rows int) {
	if s.Changed != nil {
		fmt.Fprintf(w, "Cleaned\t%d of %d rows changed", *s.Changed, rows)
		if s.ModelLabelled > 0 {
			fmt.Fprintf(w, "; %d are model-labelled", s.ModelLabelled)
		}
		fmt.Fprintln(w)
	}
	commonest := slices.SortedStableFunc(slices.Values(s.Prevalence), func(x, y labelShare) int { return cmp.Compare(y.Share, x.Share) })
	heading := "Shares"
	for _, p := range commonest[:min(len(commonest), mostListed)] {
		fmt.Fprintf(w, "%s\t%s %.1f%% (%.1f%% to %.1f%%)\n", heading, visible.Line(p.Label), 100*p.Share, 100*p.Low, 100*p.High)
		heading = ""
	}
}
