package review

import (
	"math"
	"net/http"
	"slices"
)

const (
	// recentRows is enough to see a trend, and few enough to follow the queue as it thins out.
	recentRows = 20
	// worthwhile is the hit rate below which the model, too, stops flagging rows.
	worthwhile = 0.2
)

// tally counts the work done, and what the model expects to be left.
type tally struct {
	Checked, Changed int
	// Labelled and Unlabelled count the open rows. Mistakes is how many of the first probably have wrong
	// labels, and WrongGuesses how many of the second probably have a wrong suggestion.
	Labelled, Unlabelled   int
	Mistakes, WrongGuesses int
	// Recent says for each of the last decisions on labelled rows, oldest first, whether it was a change. Hits counts those.
	Recent []bool
	Hits   int
}

func tallyOf(s *snapshot, d *decisions) tally {
	t := tally{Checked: len(d.rows)}
	var mistakes, wrongGuesses float64
	for i := range s.rows {
		switch r := &s.rows[i]; {
		case d.has(i):
		case r.Unlabelled:
			t.Unlabelled++
			wrongGuesses += 1 - r.Confidence
		default:
			t.Labelled++
			mistakes += r.ChanceWrong
		}
	}
	t.Mistakes, t.WrongGuesses = int(math.Round(mistakes)), int(math.Round(wrongGuesses))
	for _, row := range slices.Backward(d.rows) {
		changed := s.rows[row].Changes(d.labels[row])
		recent := !s.rows[row].Unlabelled && len(t.Recent) < recentRows
		if recent {
			t.Recent = slices.Insert(t.Recent, 0, changed)
		}
		if changed {
			t.Changed++
		}
		if changed && recent {
			t.Hits++
		}
	}
	return t
}

// DryingUp reports whether so few recent rows needed a change that the user may want to stop.
func (t tally) DryingUp() bool { return len(t.Recent) == recentRows && t.Hits < worthwhile*recentRows }

// progressView is the strip above the queue.
type progressView struct {
	tally
	refitStatus
	// Learning says that a refit is running, or is due.
	Learning bool
	Warning  string
}

func (s *Server) progressOf(now state) progressView {
	status := s.fits.progress()
	return progressView{tallyOf(now.snapshot, now.decisions), status, now.decided != now.decisions && status.Failure == "", now.warning}
}

func (s *Server) progressPart(w http.ResponseWriter, r *http.Request) error {
	return render(w, "progress", s.progressOf(s.state(r.Context())))
}
