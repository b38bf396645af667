package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/clip2le/clip2le/cmd/clip2le/internal/findings"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/notice"
)

// The checks' thresholds are rules of thumb.
const (
	// selfCheckSlack lets the result tie with a baseline, as it must where the features or the ballots say nothing.
	selfCheckSlack = 1.01
	// fewWrong is a share of wrong labels that a review would hardly repay.
	fewWrong = 0.02
	// shownWarnings leaves the top of the page to the checks. All notes are listed at its end.
	shownWarnings = 4
)

// poorModel is the kind of the warning about a saved model that is far from the result. It has a check of its own.
const poorModel notice.Kind = "poor-model"

// checks returns the short answer: a verdict on each thing that the run can tell.
func (v *view) checks(signal check) []check {
	all := []check{v.heldBackCheck(), v.accuracyCheck(), v.agreementCheck(), v.kindCheck(), v.sharpnessCheck(), signal, v.labelCheck(signal), v.originCheck(), v.modelCheck()}
	all = slices.DeleteFunc(all, func(c check) bool { return c.Level == "" })
	warnings := 0
	for _, note := range v.Notes {
		if note.Warning && note.Kind != poorModel && warnings < shownWarnings {
			all = append(all, check{caution, "Warning", note.Text})
			warnings++
		}
	}
	return all
}

func goodIf(ok bool) level {
	if ok {
		return good
	}
	return caution
}

func (v *view) heldBackCheck() check {
	c := v.SelfCheck
	switch {
	case c != nil && !c.Informative:
		return check{caution, "Self-check", fmt.Sprintf("On %s, the result does no better than the same shares for every row: its squared error is %.3f, against %.3f. "+
			"The votes may be random, or joined to the wrong rows.", findings.Count(c.Ballots, "hidden vote", "hidden votes"), c.Result.SquaredError, c.BaseRates.SquaredError)}
	case c != nil:
		ours, shares, features := c.Result.SquaredError, c.Shares.SquaredError, c.Features.SquaredError
		return check{goodIf(ours <= selfCheckSlack*min(shares, features)), "Self-check", fmt.Sprintf(
			"On %s, the squared error is %.3f. Counting each row's other votes has %.3f, and the features alone %.3f. Lower is better.",
			findings.Count(c.Ballots, "hidden vote", "hidden votes"), ours, shares, features)}
	case v.fromPeople() && v.Result.Known == nil:
		return check{unknown, "Self-check", "Too few rows have several votes to test against, so the weight of a row's own label was guessed. " +
			"A second vote on some rows, given with --votes, would measure it, and the error too."}
	}
	return check{}
}

func (v *view) accuracyCheck() check {
	if s := v.Scores; s != nil && v.fromPeople() {
		ours, labels, smoothed := s.SquaredError, s.Baselines.Labels.SquaredError, s.Baselines.Smoothed.SquaredError
		return check{goodIf(ours < min(labels, smoothed, s.Baselines.Uniform.SquaredError)), "Accuracy", fmt.Sprintf(
			"The squared error against the truth is %.3f. The given labels have %.3f, and label smoothing %.3f.", ours, labels, smoothed)}
	}
	if s := v.Scores; s != nil {
		ours, uniform, softmax := s.Chebyshev, s.Baselines.Uniform.Chebyshev, s.Baselines.Softmax.Chebyshev
		return check{goodIf(ours < min(uniform, softmax)), "Accuracy", fmt.Sprintf(
			"A row's worst degree is off by %.3f on average. The uniform distribution is off by %.3f, and a softmax of the 0/1 labels by %.3f.",
			ours, uniform, softmax)}
	}
	if k := v.Result.Known; k != nil {
		return check{unknown, "Accuracy", fmt.Sprintf(
			"On the %d known rows, a row's worst degree is off by %.3f on average, cross-validated; %.3f before calibration.", k.Rows, k.After, k.Before)}
	}
	if v.fromPeople() {
		return check{} // the self-check speaks of it
	}
	return check{unknown, "Accuracy", "There are no true distributions to score against. About 20 rows with true degrees or vote counts, given with --known, measure the error."}
}

// kindCheck speaks only of a guess, since everything else on the page rests on it.
func (v *view) kindCheck() check {
	kind, guessed := v.Kind()
	if !guessed {
		return check{}
	}
	return check{unknown, "Kind of labels", "Taken as " + KindText(kind, guessed) + "."}
}

func (v *view) sharpnessCheck() check {
	if v.fromPeople() {
		return check{}
	}
	source, text := v.Result.Sharpness, "The rows' sharpness was "+v.Sharpness+"."
	if source == enhance.Inferred {
		text += " That assumes that a row's positives are its top labels, taken until they pass --mass."
	}
	return check{goodIf(source == enhance.Inferred || source == enhance.Known), "Sharpness", text}
}

func (v *view) labelCheck(signal check) check {
	wrong, labelled := v.expectedWrong()
	if labelled == 0 {
		return check{}
	}
	share := wrong / float64(labelled)
	_, guessed := v.Kind()
	c := check{goodIf(share < fewWrong), "Wrong labels", fmt.Sprintf("About %s expected to have wrong labels (%.1f%%). %s flagged for review.",
		findings.Count(int(math.Round(wrong)), "row is", "rows are"), 100*share, findings.Count(len(v.flagged), "row is", "rows are"))}
	if v.SelfCheck != nil {
		return c
	}
	// Without a second ballot, the data cannot tell a wrong label from a hard row. The estimate then rests on the kind of labels.
	switch {
	case signal.Level != good:
		c.Level = unknown
		c.Text += " Nothing here shows that the features can contradict a label, so that is little more than a guess."
	case v.predicted != nil && (v.fromPeople() || guessed || !v.HasTags):
		against := v.contradicted()
		if c.Level == good && against >= fewWrong {
			c.Level = unknown
		}
		c.Text += fmt.Sprintf(" The features alone favour another label in %.1f%% of the rows. "+
			"How many of those are mistakes is a guess until some rows have a second vote.", 100*against)
	}
	return c
}

// originCheck counts the rows that no person answered.
func (v *view) originCheck() check {
	rows := v.modelLabelled()
	if rows == 0 {
		return check{}
	}
	return check{unknown, "Model-labelled", fmt.Sprintf("No person answered %s of the %s rows. Their labels come from models or rules alone.",
		findings.Number(rows), findings.Number(v.Table.Rows()))}
}

func (v *view) modelLabelled() (rows int) {
	for i := range v.Table.Rows() {
		if v.Cleaned(i).Origin == enhance.ByModel {
			rows++
		}
	}
	return rows
}

func (v *view) modelCheck() check {
	h := v.Result.Head
	if h == nil || h.Rows == 0 {
		return check{}
	}
	poor := slices.ContainsFunc(v.Notes, func(note notice.Note) bool { return note.Kind == poorModel })
	c := check{goodIf(!poor), "New rows", fmt.Sprintf(
		"On %d rows, the model for new rows differs from these soft labels by %.3f, on average, in a row's worst degree.", h.Rows, h.Chebyshev)}
	switch {
	case poor:
		c.Text += " That makes it a poor copy; more rows would help."
	case len(v.Annotators) > 0:
		c.Text += " It does not know who gave each vote."
	}
	return c
}
