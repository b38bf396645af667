package pipeline

import (
	"slices"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
)

// Evidence is what the user knows of some rows beyond their table. [enhance.Input] describes the fields.
type Evidence struct {
	Verified    *enhance.KnownRows
	Predictions []enhance.Prediction
	Machines    []bool
}

// noteNotInModel says what of the evidence a saved model lacks.
const noteNotInModel notice.Kind = "not-in-model"

// evidenceOf checks the options that speak of the table's rows and annotators.
func evidenceOf(table *dataset.Table, opts Options) (e Evidence, err error) {
	if opts.Verified != nil && len(opts.Verified.Rows) > 0 {
		e.Verified = opts.Verified
	}
	_, isPosterior := asPosterior(opts.recipient().Method)
	if !isPosterior && (e.Verified != nil || opts.Predictions != nil || opts.Machines != "") {
		return e, notice.Errorf(notice.BadOption, "only the method posterior takes verified labels, predictions and machines").Trying("method", "posterior")
	}
	if err := checkKnown("verified", e.Verified, table.Labels); err != nil {
		return e, err
	}
	if e.Machines, err = table.SelectAnnotators(opts.Machines); err != nil || opts.Predictions == nil {
		return e, err
	}
	if p := opts.Predictions; p.Rows != table.Labels.Rows || p.Cols != table.Labels.Cols {
		return e, badData("the predictions have %d rows of %d labels, and the table has %d of %d", p.Rows, p.Cols, table.Labels.Rows, table.Labels.Cols)
	}
	own, err := enhance.NewPrediction("your predictions", opts.Predictions, table.HasTags())
	e.Predictions = []enhance.Prediction{own}
	return e, err
}

// checkKnown checks known or verified rows, which may be nil, against the table's labels.
func checkKnown(what string, known *enhance.KnownRows, labels *matrix.Dense) error {
	if known == nil {
		return nil
	}
	if known.Values == nil || len(known.Rows) == 0 || known.Values.Rows != len(known.Rows) || known.Values.Cols != labels.Cols {
		return notice.Errorf(notice.BadOption, "the %s rows need one or more row numbers, and %d values for each", what, labels.Cols)
	}
	for _, row := range known.Rows {
		if row < 0 || row >= labels.Rows {
			return notice.Errorf(notice.BadOption, "%s row %d is not among the table's rows, 0 to %d", what, row, labels.Rows-1)
		}
	}
	return nil
}

func (e Evidence) addTo(in *enhance.Input) {
	in.Verified, in.Predictions, in.Machines = e.Verified, e.Predictions, e.Machines
}

// take returns the evidence on the given rows, numbered as in that list.
func (e Evidence) take(rows []int) Evidence {
	taken := Evidence{Verified: takeKnown(e.Verified, rows), Machines: e.Machines}
	for _, p := range e.Predictions {
		p.Logits = p.Logits.Take(rows)
		p.Relearn, p.Varied = nil, nil // they number the rows as the whole table does
		taken.Predictions = append(taken.Predictions, p)
	}
	return taken
}

// takeKnown returns the known rows among the given ones, numbered as in that list, or nil if there is none.
func takeKnown(known *enhance.KnownRows, rows []int) *enhance.KnownRows {
	if known == nil {
		return nil
	}
	place := make(map[int]int, len(rows))
	for at, row := range rows {
		place[row] = at
	}
	var places, kept []int
	for k, row := range known.Rows {
		if at, wanted := place[row]; wanted {
			places, kept = append(places, at), append(kept, k)
		}
	}
	if kept == nil {
		return nil
	}
	return &enhance.KnownRows{Rows: places, Values: known.Values.Take(kept)}
}

// beyondModel reports whether some evidence cannot go into a model for new rows. Rows outside
// a sample then get their result from a fit on all rows, and not from that model.
func (e Evidence) beyondModel() bool { return e.Machines != nil || e.hasOwnPredictions() }

func (e Evidence) hasOwnPredictions() bool {
	for _, p := range e.Predictions {
		if p.NewRows == nil {
			return true
		}
	}
	return false
}

// modelNotices says what a saved model does without.
func (e Evidence) modelNotices() (notes []notice.Note) {
	if e.hasOwnPredictions() {
		notes = append(notes, notice.Notef(noteNotInModel, "the saved model does not need or use your predictions: it judges new rows by their features and labels"))
	}
	if e.Machines != nil {
		notes = append(notes, notice.Notef(noteNotInModel, "the saved model does not know the machines' errors: on a new row, "+
			"their ballots together count as one person's, and only where no person answered"))
	}
	return notes
}

func machineNames(in enhance.Input) (names []string) {
	for source, isMachine := range in.Machines {
		if isMachine {
			names = append(names, in.Ballots.Annotators[source])
		}
	}
	return names
}

// countsForModel returns the people's counts of each label. A saved model takes every ballot for an independent person's,
// so the named machines, which err together, would outvote them. They get one ballot in all, on a row that no person answered.
func countsForModel(table *dataset.Table, machines []string) *matrix.Dense {
	b, rows := table.Ballots, table.Rows()
	if machines == nil {
		return b.Counts(rows)
	}
	isMachine := make([]bool, len(b.Annotators))
	for source, name := range b.Annotators {
		isMachine[source] = slices.Contains(machines, name)
	}
	counts, all := b.Without(isMachine).Counts(rows), b.Counts(rows)
	for i := range rows {
		if ticks := kernel.Sum(all.Row(i)); ticks > 0 && slices.Max(counts.Row(i)) == 0 {
			kernel.Scale(counts.Row(i), 1/ticks, all.Row(i))
		}
	}
	return counts
}
