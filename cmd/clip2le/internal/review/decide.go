package review

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/clip2le/clip2le/cmd/clip2le/internal/visible"
)

// decide writes a decision to the file, and only then confirms it, in a sentence.
func (s *Server) decide(w http.ResponseWriter, r *http.Request) error {
	// Labels is null to take a decision back. Was is the decision that the page showed, and null for none.
	body := struct {
		Row         int
		Labels, Was []int
	}{Row: -1}
	if err := readJSON(r, &body); err != nil {
		return err
	}
	now := s.fits.latest()
	slices.Sort(body.Labels)
	if err := now.checkDecision(body.Row, body.Labels); err != nil {
		return err
	}
	name := visible.Line(now.RowName(body.Row))
	// A tab that closes must not stop the writing halfway.
	err := s.ledger.record(context.WithoutCancel(r.Context()), body.Row, body.Was, body.Labels)
	if errors.Is(err, errOvertaken) {
		return refusal{http.StatusConflict, fmt.Sprintf(
			"Not saved: %s was changed in another tab or program. The page now shows that; decide again to replace it.", name)}
	}
	if err != nil {
		return refusal{http.StatusInternalServerError, fmt.Sprintf("Not saved: %v. The file is as it was.", err)}
	}
	s.setSkipped(body.Row, false)
	return say(w, name+" "+visible.Line(now.outcome(body.Row, body.Labels)))
}

func (s *snapshot) checkDecision(row int, labels []int) error {
	switch {
	case row < 0 || row >= len(s.rows):
		return badRequest("There is no such row.")
	case slices.ContainsFunc(labels, func(j int) bool { return j < 0 || j >= s.Table.Labels.Cols }):
		return badRequest("There is no such label.")
	case len(slices.Compact(slices.Clone(labels))) < len(labels):
		return badRequest("A label is given twice.")
	case labels != nil && len(labels) != 1 && !s.HasTags:
		return badRequest("A row of this table has one label.")
	}
	return nil
}

// outcome says what a decision did to a row.
func (s *snapshot) outcome(row int, labels []int) string {
	r := s.rows[row]
	switch {
	case labels == nil:
		return "is open again"
	case r.Changes(labels):
		return "changed to " + s.Quoted(labels)
	case r.Unlabelled || r.Tied:
		return "labelled " + s.Quoted(labels)
	}
	return "kept as " + s.Quoted(labels)
}

// skip sends a row to the end of the queue, or takes that back.
func (s *Server) skip(w http.ResponseWriter, r *http.Request) error {
	body := struct {
		Row     int
		Skipped bool
	}{Row: -1}
	if err := readJSON(r, &body); err != nil {
		return err
	}
	now := s.fits.latest()
	if err := now.checkDecision(body.Row, nil); err != nil {
		return err
	}
	s.setSkipped(body.Row, body.Skipped)
	outcome := " is back in its place"
	if body.Skipped {
		outcome = " returns at the end"
	}
	return say(w, visible.Line(now.RowName(body.Row))+outcome)
}

func (s *Server) setSkipped(row int, skipped bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.skipped = slices.DeleteFunc(s.skipped, func(other int) bool { return other == row })
	if skipped {
		s.skipped = append(s.skipped, row)
	}
}

func (s *Server) state(ctx context.Context) state {
	now := state{snapshot: s.fits.latest()}
	now.decisions, now.warning = s.ledger.refresh(context.WithoutCancel(ctx))
	s.mu.Lock()
	defer s.mu.Unlock()
	now.skipped = slices.Clone(s.skipped)
	return now
}

func say(w http.ResponseWriter, text string) error {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, err := io.WriteString(w, text)
	return err
}
