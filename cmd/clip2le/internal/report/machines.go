package report

import (
	"fmt"

	"github.com/clip2le/clip2le/cmd/clip2le/internal/findings"
	"github.com/clip2le/clip2le/internal/tabular"
	"github.com/clip2le/clip2le/notice"
)

// machines gives each machine's verdict.
func (v *view) machines(most int) section {
	if len(v.Machines) == 0 {
		return section{}
	}
	s := section{Title: "Can a machine replace a person?", Paragraphs: []string{
		"On rows that several people answered, each person is left out in turn. The machine and that person are then both compared with the rest.",
	}}
	if len(v.Machines) > most {
		s.Paragraphs[0] += fmt.Sprintf(" These are the first %d of %s machines; --json has all.", most, findings.Number(len(v.Machines)))
	}
	for _, c := range v.Machines[:min(len(v.Machines), most)] {
		s.List = append(s.List, findings.Name(c.Name)+" – "+c.Sentence()+".")
	}
	return s
}

// prevalence gives the labels' shares of all rows, if the run estimated them.
func (v *view) prevalence() section {
	if v.Prevalence == nil {
		return section{}
	}
	t := tabular.Table{Header: []string{"Label", "Share of rows", "95% interval"}, Keys: 1}
	shown := v.inOrder(findings.Largest(v.given, listedLabels))
	if len(shown) < len(v.Order) {
		t.Note = fmt.Sprintf("These are the %d most common of %s labels; --prevalence has all.", len(shown), findings.Number(len(v.Order)))
	}
	for _, j := range shown {
		s := v.Prevalence.Shares[j]
		t.Rows = append(t.Rows, tabular.Texts(v.Label(j), fmt.Sprintf("%.1f%%", 100*s.Share), fmt.Sprintf("%.1f to %.1f%%", 100*s.Low, 100*s.High)))
	}
	return section{Title: "How common each label is", Tables: tablesOf(t), List: notice.Texts(v.Prevalence.Notices)}
}
