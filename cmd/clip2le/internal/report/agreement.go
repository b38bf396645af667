package report

import (
	"fmt"
	"math"

	"github.com/clip2le/clip2le/cmd/clip2le/internal/findings"
	"github.com/clip2le/clip2le/internal/tabular"
	"github.com/clip2le/clip2le/votes"
)

const (
	// The customary bounds on Krippendorff's alpha, for firm and for tentative conclusions.
	firmAlpha, tentativeAlpha = 0.8, 0.667
	// slightAlpha is the customary top of "slight" agreement on measures that are corrected for chance.
	slightAlpha = 0.2
)

var levelMeanings = map[votes.Level]string{
	votes.Nominal: "Any two different labels count as a disagreement.",
	votes.Ordinal: "The labels are steps of a scale, so near ones count as a smaller disagreement.",
	votes.Tags:    "Two votes differ by the tags that only one of them has.",
}

func (v *view) agreementText() string {
	who, alpha := "People", v.Agreement.Alpha
	if v.AgreementWithMachines {
		who = "The annotators, machines included,"
	}
	var how string
	switch {
	case math.IsNaN(alpha):
		return "All votes are the same, so agreement cannot be told from habit."
	case alpha >= firmAlpha:
		how = "agree well"
	case alpha >= tentativeAlpha:
		how = "mostly agree"
	case alpha >= slightAlpha:
		how = "often disagree, so one vote alone is not to be relied on"
	default:
		how = "agree little more than they would by chance"
	}
	return fmt.Sprintf("%s %s: Krippendorff's alpha is %.2f, where 1 is perfect and 0 is chance.", who, how, alpha)
}

func (v *view) agreementCheck() check {
	if v.Agreement == nil {
		return check{}
	}
	return check{goodIf(v.Agreement.Alpha >= tentativeAlpha), "Agreement", v.agreementText()}
}

func (v *view) agreement() section {
	a := v.Agreement
	if a == nil {
		return section{}
	}
	t := tabular.Table{
		Note:   "A label's own alpha says how far people agree on whether it applies. One that is far below the rest may need a clearer definition.",
		Header: []string{"Label", "Votes", "Alpha"}, Keys: 1,
	}
	shown := v.inOrder(findings.Largest(v.given, listedLabels))
	if len(shown) < len(v.Order) {
		t.Note += fmt.Sprintf(" These are the %d most common of %s labels; --json has all.", len(shown), findings.Number(len(v.Order)))
	}
	var links []string
	for _, j := range shown {
		t.Rows = append(t.Rows, tabular.Texts(v.Label(j), findings.Number(v.given[j]), twoDecimals(a.ByLabel[j])))
		if v.inReview {
			links = append(links, fmt.Sprint("./?label=", j))
		}
	}
	return section{Title: "Agreement", Tables: []table{{t, links}}, Paragraphs: []string{fmt.Sprintf(
		"Alpha is %s, on the %s with two votes or more. %s", twoDecimals(a.Alpha), findings.Count(a.Rows, "row", "rows"), levelMeanings[a.Level],
	)}}
}
