package report

import "github.com/clip2le/clip2le/cmd/clip2le/internal/findings"

// The pages of this file are the review's. They link to its queue, and to each other.

func reviewView(run Run) *view {
	v := newView(run)
	v.inReview = true
	return v
}

// Summary returns the report's opening, and the sections that bear on a review.
func Summary(run Run) *Page {
	v := reviewView(run)
	return v.opening().add(v.confusions(), v.selfCheck(), v.reading())
}

// Agreement returns the page on how far people agree, and on what.
func Agreement(run Run) *Page {
	v := reviewView(run)
	p := &Page{Title: "Do people agree?", Verdict: "No row has two votes, so nothing tells."}
	if v.Agreement != nil {
		p.Verdict = v.agreementText()
	}
	return p.add(v.agreement(), v.confusions())
}

// Annotators returns the page that lists them all.
func Annotators(run Run) *Page {
	v := reviewView(run)
	return (&Page{Title: "Who answers well?"}).add(v.machines(len(v.Machines)), v.annotators(len(v.Annotators)))
}

// Annotator returns the page of annotator k.
func Annotator(run Run, k int) *Page {
	v := reviewView(run)
	p := &Page{Title: findings.Name(v.Annotators[k].Name), Verdict: v.annotatorText(v.Annotators[k])}
	return p.add(v.habits(k), v.answers(k))
}
