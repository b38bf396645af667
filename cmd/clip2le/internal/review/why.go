package review

import (
	"net/http"

	"github.com/clip2le/clip2le/cmd/clip2le/internal/findings"
)

// A glance takes in about this many.
const (
	nearestRows   = 5
	tellingValues = 5
	// nearestLetters is a few lines of a similar row's text. A click shows all of it.
	nearestLetters = 240
)

// whyView is the evidence beside a row. It is fetched apart from the row, since it looks at the whole table.
type whyView struct {
	Nearest []entry
	Telling []findings.Telling
	// Label and Rival are the two that the values tell apart.
	Label, Rival string
}

func (s *Server) whyPart(w http.ResponseWriter, r *http.Request) error {
	now, q := s.state(r.Context()), queryOf(r)
	row := q.required("row", len(now.rows))
	if q.err != nil {
		return q.err
	}
	return render(w, "why", now.whyView(row))
}

func (now state) whyView(row int) (v whyView) {
	if now.explainer == nil {
		return v
	}
	for _, i := range now.explainer.Nearest(row, nearestRows) {
		e := now.entry(i, nearestLetters)
		e.Instead, e.Flagged = "", false // the evidence is what people said of the row
		v.Nearest = append(v.Nearest, e)
	}
	if label, rival, ok := now.contenders(now.rows[row]); ok && now.OwnColumns {
		v.Label, v.Rival = now.Label(label), now.Label(rival)
		v.Telling = now.Telling(row, now.explainer.Clues(row, label, rival), tellingValues)
	}
	return v
}

// contenders returns the two labels between which the user most likely has to choose. A tag that is
// only to be added or removed stands against the likeliest other one.
func (now state) contenders(r findings.Row) (label, rival int, ok bool) {
	var candidates []int
	if pair, ok := now.Pair(r); ok {
		candidates = findings.Without([]int{pair.Instead, pair.Given}, []int{findings.NoLabel})
	}
	leading := findings.Largest(now.Result.Fit.Chances().Row(r.Index), 2)
	candidates = append(candidates, findings.Without(leading, candidates)...)
	if len(candidates) < 2 {
		return 0, 0, false
	}
	return candidates[0], candidates[1], true
}
