package enhance

import (
	"strconv"
	"strings"

	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/votes"
)

// The kinds of the notes on the evidence.
const (
	// NoteCopies names annotators who share their errors, and so count as one.
	NoteCopies notice.Kind = "copied-sources"
	// NoteOnlyMachines says that no person's label tells what is right.
	NoteOnlyMachines notice.Kind = "only-machines"
	// NoteFittedPredictions says that the user's predictions look fitted on the labels that they are to check.
	NoteFittedPredictions notice.Kind = "fitted-predictions"
)

// describeEvidence sets the sharpness, and adds the notes on the model of the evidence.
func (f *Fit) describeEvidence() {
	f.describeWeight()
	for _, group := range f.classes.Copies() {
		var names []string
		for _, a := range group {
			names = append(names, strconv.Quote(f.in.Ballots.Annotators[a]))
		}
		note := notice.Notef(NoteCopies, "%s make the same mistakes, so they count as one annotator", strings.Join(names, ", "))
		if f.in.Machines == nil {
			note.Text += "; if they are models, say so, and the people will define what is right"
			note = note.Trying("machines", "")
		}
		f.notes = append(f.notes, note)
	}
	if f.classes.OnlyMachines() {
		f.notes = append(f.notes, notice.Warnf(NoteOnlyMachines, "people labelled too few rows, or none, so the result only reflects "+
			"the machines, and cannot show the mistakes that they share").Trying("verified", ""))
	}
}

// describeWeight says where the weight of a row's own ballots came from.
func (f *Fit) describeWeight() {
	var note notice.Note
	switch known := f.classes.Known(); {
	case f.in.Known != nil:
		f.sharpness, f.known = Known, &knownScore{before: known.Before, after: known.After}
		note = notice.Notef(NoteSharpness, "the known rows spoke for no change to the weight of a row's own labels")
		if known.Used {
			note.Text = "the weight of a row's own labels was fitted to the known rows"
		}
	case f.classes.MeasuredRows() > 0:
		f.sharpness = Measured
		note = notice.Notef(NoteSharpness, "the weight of a row's own ballots was measured on %d rows with two or more", f.classes.MeasuredRows())
	case hasSecondVotes(f.ballots(), f.in.Labels.Rows):
		f.sharpness = Guessed
		note = notice.Notef(NoteSharpness, "the weight of a row's own ballots was guessed, since too few rows have several to measure it on").Trying("known", "")
	default:
		f.sharpness = Guessed
		note = notice.Notef(NoteSharpness, "the weight of a row's own label was guessed from how well the features predict the labels; "+
			"a second vote on some rows would measure it").Trying("votes", "").Trying("known", "")
	}
	f.notes = append(f.notes, note)
}

// hasSecondVotes reports whether any of so many rows has more than one vote. The ballots may be nil.
func hasSecondVotes(b *votes.Ballots, rows int) bool {
	if b == nil {
		return false
	}
	people := make([]float32, rows)
	for k, i := range b.Row {
		if people[i] += b.People(k); people[i] >= 2 {
			return true
		}
	}
	return false
}

// fittedNotes warns of each of the user's predictions that agrees with nearly every label.
func (f *Fit) fittedNotes() (notes []notice.Note) {
	// Even well-kept sets have more than one wrong label in two hundred, and a model that has not seen them errs besides.
	const fewestRows, leastDisagreement = 100, 0.005
	for _, p := range f.in.Predictions {
		if p.NewRows != nil {
			continue // one of ours, which are out of fold
		}
		if rows, differing := p.disagreements(f.in.Labels, f.HasTags()); rows >= fewestRows && float64(differing) < leastDisagreement*float64(rows) {
			notes = append(notes, notice.Warnf(NoteFittedPredictions, "%s agree with %d of %d labels; if the model was fitted on "+
				"these very labels, it hides their mistakes, so give predictions from cross-validation", p.Name, rows-differing, rows))
		}
	}
	return notes
}
