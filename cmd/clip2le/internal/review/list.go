package review

import (
	"net/http"
	"slices"

	"github.com/clip2le/clip2le/cmd/clip2le/internal/findings"
)

const (
	// listRows fills a tall window.
	listRows = 25
	// listLetters fills two lines of the list.
	listLetters = 120
	// offeredPairs keeps the menu of confused pairs to the ones that matter.
	offeredPairs = 50
)

// entry is a row in a list: its name, a glimpse of it, and how its labels stand.
type entry struct {
	findings.Row
	Name, Glimpse string
	// Image is the address of its first image, or is empty.
	Image string
	// Labels is what it has now. Instead is the suggestion, if that differs.
	Labels, Instead  string
	Checked, Skipped bool
}

func (now state) entry(i, letters int) entry {
	r := now.rows[i]
	e := entry{Row: r, Name: findings.Name(now.RowName(i)), Labels: now.GivenText(r), Skipped: slices.Contains(now.skipped, i)}
	e.Glimpse = now.Glimpse(i, letters)
	if images, _ := contentOf(now.Table, i); len(images) > 0 {
		e.Image = images[0].Source
	}
	switch decision := now.decisions.labels[i]; {
	case decision != nil:
		e.Labels, e.Checked = now.List(decision), true
	case r.Changes(r.Best) || r.Unlabelled || r.Tied:
		e.Instead = now.List(r.Best)
	}
	return e
}

// queueView is the parts of the page that change from row to row.
type queueView struct {
	Progress progressView
	Filter   filter
	Pairs    []option
	// Entries is the stretch of the queue from From on. Total counts the whole queue.
	Entries     []entry
	From, Total int
	// At is the current row's place in the queue or, if it is not there, the place to go on from.
	At     int
	Queued bool
	// Row is nil if the queue is empty.
	Row *rowView
}

// option is a line of a menu.
type option struct {
	Value, Text string
	Selected    bool
}

// queueView shows the row that the address names. Without one it shows the row at a place in the
// queue, or the next if that is the one which the user has just left.
func (s *Server) queueView(r *http.Request) (*queueView, error) {
	now, q := s.state(r.Context()), queryOf(r)
	f, rows := q.filter(now.Findings), len(now.rows)
	row, left, at := q.index("row", rows), q.index("left", rows), max(q.index("at", rows+listRows), 0)
	if q.err != nil {
		return nil, q.err
	}
	queue := s.queue(now, f)
	if at < len(queue) && queue[at] == left {
		at++
	}
	if at >= len(queue) {
		at = 0
	}
	if row < 0 && len(queue) > 0 {
		row = queue[at]
	}
	v := &queueView{Progress: s.progressOf(now), Filter: f, Pairs: now.pairOptions(f.Pair), Total: len(queue), At: at}
	if place := slices.Index(queue, row); place >= 0 {
		v.At, v.Queued = place, true
	}
	v.From = v.At / listRows * listRows
	for _, i := range queue[v.From:min(v.From+listRows, len(queue))] {
		v.Entries = append(v.Entries, now.entry(i, listLetters))
	}
	if row < 0 {
		return v, nil
	}
	var err error
	v.Row, err = now.rowView(row)
	return v, err
}

// Earlier and Later return the places at which the list's neighbouring stretches start, or -1.
func (v *queueView) Earlier() int { return max(v.From-listRows, -1) }

func (v *queueView) Later() int {
	if v.From+listRows >= v.Total {
		return -1
	}
	return v.From + listRows
}

// pairOptions offers the commonest pairs. The chosen one stays on offer when its last flagged row is gone.
func (now state) pairOptions(chosen *findings.Pair) (options []option) {
	var pairs []findings.Pair
	for _, c := range now.pairs[:min(len(now.pairs), offeredPairs)] {
		pairs = append(pairs, c.Pair)
	}
	if chosen != nil && !slices.Contains(pairs, *chosen) {
		pairs = append(pairs, *chosen)
	}
	for _, pair := range pairs {
		options = append(options, option{pair.String(), now.PairText(pair), chosen != nil && pair == *chosen})
	}
	return options
}

func (s *Server) queueParts(w http.ResponseWriter, r *http.Request) error {
	v, err := s.queueView(r)
	if err != nil {
		return err
	}
	return render(w, "parts", v)
}
