package dataset

import (
	"errors"
	"fmt"
	"slices"

	"github.com/clip2le/clip2le/notice"
)

// The kinds of note. A format's own remarks have the kind source.Layout.
const (
	noteLeftOut   notice.Kind = "left-out"
	noteIDLeftOut notice.Kind = "id-left-out"
	noteContent   notice.Kind = "content-left-out"
	noteLabelCopy notice.Kind = "label-copy"
	noteEncoded   notice.Kind = "encoded"
	noteMissing   notice.Kind = "missing"
	noteUnseen    notice.Kind = "unseen"
	noteMatched   notice.Kind = "matched"
	noteLabels    notice.Kind = "labels"
	noteMinusOne  notice.Kind = "minus-one"
	noteCut       notice.Kind = "labels-cut"
	noteSpelling  notice.Kind = "label-spelling"
	noteVotes     notice.Kind = "votes"
	noteBallots   notice.Kind = "ballots"
	noteUnknown   notice.Kind = "labels-unknown"
	noteRepeated  notice.Kind = "repeated-ballot"
	noteFromOne   notice.Kind = "counted-from-one"
	noteProblem   notice.Kind = "data-problem"
)

// notes collects remarks for the user.
type notes []notice.Note

func (n *notes) add(note notice.Note) { *n = append(*n, note) }

func (n *notes) addf(kind notice.Kind, format string, args ...any) {
	n.add(notice.Notef(kind, format, args...))
}

// drop removes the notes of the given kinds.
func (n *notes) drop(kinds ...notice.Kind) {
	*n = slices.DeleteFunc(*n, func(note notice.Note) bool { return slices.Contains(kinds, note.Kind) })
}

// badData returns an error about a file, to which options to try can be added.
func badData(format string, args ...any) *notice.Error {
	return notice.Errorf(notice.BadData, format, args...)
}

// ErrAmbiguous marks the error for a table that has two readings. Each of its options to try settles on one.
var ErrAmbiguous = errors.New("the table can be read in two ways")

func ambiguous(format string, args ...any) *notice.Error {
	return badData("%w: %s", ErrAmbiguous, fmt.Sprintf(format, args...))
}

// tally counts events by name, in the order in which the names first appear.
type tally struct {
	names []string
	seen  map[string]bool
	total int
}

func (t *tally) add(name string, n int) {
	if n == 0 {
		return
	}
	if t.seen == nil {
		t.seen = map[string]bool{}
	}
	t.total += n
	if !t.seen[name] {
		t.seen[name], t.names = true, append(t.names, name)
	}
}

// report adds a note, whose format takes the count of nouns and the names, if there was any event.
func (t *tally) report(n *notes, kind notice.Kind, noun, format string) {
	if t.total > 0 {
		n.addf(kind, format, count(t.total, noun), some(t.names))
	}
}
