package enhance

import (
	"context"

	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
)

// LabelKind says how a table's labels were made. The same 0/1 cells mean something else under each kind.
type LabelKind string

// The kinds of labels.
const (
	// Votes are what one person answered, or how many people gave each answer. A person may tick several labels.
	Votes LabelKind = "votes"
	// Consensus is the class that most people or an expert chose: right for most rows, and plainly wrong for some.
	Consensus LabelKind = "consensus"
	// Top labels are a row's largest degrees, taken until their sum passes [Posterior.Mass].
	Top LabelKind = "top"
)

// chooseKind returns the kind of in's labels, and whether it is a guess.
func (p Posterior) chooseKind(in Input, massGiven bool) (kind LabelKind, guessed bool) {
	switch {
	case p.LabelsAre != "":
		return p.LabelsAre, false
	case in.Ballots != nil:
		return Votes, false
	case massGiven:
		return Top, false
	case !labelcell.Labelled(in.Labels.Data): // only predictions speak, and they are of classes
		return Consensus, false
	case oneClassEach(in.Labels):
		return Consensus, true
	}
	return Top, true
}

// oneClassEach reports whether some rows are labelled, and each of those has one positive label and no unknown one.
func oneClassEach(labels *matrix.Dense) bool {
	found := false
	for i := range labels.Rows {
		positive, known := labelcell.Count(labels.Row(i))
		if known == 0 {
			continue
		}
		if positive != 1 || known < labels.Cols {
			return false
		}
		found = true
	}
	return found
}

// observe fits the regression and the observation model for f's kind of labels.
func (f *Fit) observe(ctx context.Context) (err error) {
	if f.kind == Top || f.in.Labels.Cols == 1 { // a lone label has one distribution, whatever its kind
		err = f.observeTop(ctx)
	} else {
		err = f.observeEvidence(ctx)
	}
	f.notes = append(f.notes, f.fittedNotes()...)
	if err == nil && f.guessed {
		f.notes = append(f.notes, guessNote(f.kind))
	}
	return err
}

// guessNote says which kind was taken without being told, and names the likeliest other one.
func guessNote(kind LabelKind) notice.Note {
	if kind == Consensus {
		return notice.Notef(NoteLabelsAre, "the labels were taken as a consensus, as each row has one class; "+
			"if each is one person's opinion, they are votes").Trying("labels-are", string(Votes))
	}
	return notice.Notef(NoteLabelsAre, "the labels were taken as each row's top degrees; "+
		"if each row's are one person's ticks, they are votes").Trying("labels-are", string(Votes))
}
