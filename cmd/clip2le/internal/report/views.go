package report

import "github.com/clip2le/clip2le/cmd/clip2le/internal/findings"

// Views holds the pages that the review shows beside its queue. They link to that, and to each other.
// It is safe for concurrent use.
type Views struct {
	// Summary is the report's opening. Agreement says how far people agree, and Annotators lists them all.
	Summary, Agreement, Annotators *Page

	view *view
}

// NewViews draws the pages of a run whose fit saw all rows.
func NewViews(run Run) *Views {
	v := newView(run)
	v.inReview = true
	confusions := v.confusions()
	agreement := &Page{Title: "Do people agree?", Verdict: "No row has two votes, so nothing tells."}
	if v.Agreement != nil {
		agreement.Verdict = v.agreementText()
	}
	annotators := &Page{Title: "Who answers well?"}
	return &Views{
		Summary:    v.opening().add(confusions, v.selfCheck(), v.reading()),
		Agreement:  agreement.add(v.agreement(), confusions),
		Annotators: annotators.add(v.machines(len(v.Machines)), v.annotators(len(v.Annotators))),
		view:       v,
	}
}

// Annotator returns the page of annotator k.
func (views *Views) Annotator(k int) *Page {
	v := views.view
	p := &Page{Title: findings.Name(v.Annotators[k].Name), Verdict: v.annotatorText(v.Annotators[k])}
	return p.add(v.habits(k), v.answers(k))
}
