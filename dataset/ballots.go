package dataset

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/clip2le/clip2le/dataset/internal/cell"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/votes"
)

// loadWithVotes reads the rows from one file and their ballots from another.
func (l loading) loadWithVotes(ctx context.Context) (*draft, error) {
	answers, err := loadVotes(ctx, l.opts.Votes, l.opts, Schema{})
	if err != nil {
		return nil, err
	}
	first := loading{path: l.path, opts: l.opts.forRows(), purpose: rowsOnly, unlabelled: true, labelsOnly: l.labelsOnly}
	if l.opts.ID == "" {
		first.opts.ID, first.optionalID = answers.lines.key.name, true
	}
	d, err := first.loadOne(ctx)
	if err != nil {
		return nil, err
	}
	if err := d.takeVotes(answers, l.opts); err != nil {
		return nil, inFile(l.opts.Votes, err)
	}
	return d, d.checkApart(l.path, l.opts.Votes)
}

// loadVotes reads a file of votes. The rows of the result are its lines.
func loadVotes(ctx context.Context, path string, opts Options, saved Schema) (*draft, error) {
	second := loading{path: path, opts: opts.forLabels(), purpose: votesFile, labelsOnly: true, optionalID: true, saved: saved}
	second.opts.Counts = true
	if opts.Votes == "" {
		second.purpose = labelsFile // Its headers are read as they were in the fit.
	}
	return second.loadOne(ctx)
}

// byRowNumber reports whether a long table's key counts the rows, for a table whose id has the given name.
func (l *longTable) byRowNumber(id string) bool {
	return id == "" || looseName(l.key.name) == "row" && looseName(id) != "row"
}

// takeVotes gives d the ballots of a long table.
func (d *draft) takeVotes(answers *draft, opts Options) error {
	key := &answers.lines.key
	if looseName(key.name) != "row" && key.found() {
		d.adoptSpareID()
	}
	finder := rowFinder{rows: d.rows}
	if !answers.lines.byRowNumber(d.Schema.ID) {
		finder.ids = newNameIndex(d.IDs)
	}
	if !key.found() && (answers.rows != d.rows || answers.lines.annotator != nil) {
		return badData(`nothing says which row each of its %s is for; it needs a column "id", "task" or "row"`, count(answers.rows, "line")).Trying("id", "")
	}
	if finder.ids == nil && key.found() && looseName(key.name) != "row" {
		if err := d.checkRowNumbers(key.name); err != nil {
			return err
		}
	}
	rows := make([]int32, len(key.texts))
	for code, id := range key.texts {
		row, err := finder.find(id)
		if err != nil {
			return fmt.Errorf("row %d, column %s: %s %w", key.lineOf(code), quote(key.name), quote(id), err)
		}
		rows[code] = int32(row)
	}
	d.takeLabels(answers)
	if !key.found() {
		return d.castBallots(answers, nil, opts)
	}
	return d.castBallots(answers, pick(rows, key.codes), opts)
}

// gatherLines turns a long table into a table with a row for each id, in the order of their first lines.
// A row has the features of its first line.
func (d *draft) gatherLines(opts Options) error {
	answers, key := *d, &d.lines.key
	d.lines, d.Truth = nil, nil
	if !key.found() {
		if answers.sets != nil || answers.lines.annotator != nil {
			return badData(`nothing says which row each ballot is for; it needs a column "id" or "task"`).Trying("id", "")
		}
		return d.castBallots(&answers, nil, opts)
	}
	if missing := slices.Index(key.texts, ""); missing >= 0 {
		return fmt.Errorf("row %d, column %s: the id is missing", key.lineOf(missing), quote(key.name))
	}
	first := make([]int, 0, len(key.texts))
	for line, code := range key.codes {
		if int(code) == len(first) {
			first = append(first, line)
		}
	}
	d.rows = len(first)
	d.setID(idColumn{key.name, key.texts, key.kind})
	if d.Features != nil {
		d.Features = matrix.Take(d.Features, first)
	}
	for k, c := range d.Content {
		d.Content[k].Values = pick(c.Values, first)
	}
	return d.castBallots(&answers, key.codes, opts)
}

func pick[T any, Index int | int32](values []T, which []Index) []T {
	picked := make([]T, len(which))
	for k, i := range which {
		picked[k] = values[i]
	}
	return picked
}

// castBallots sets d's ballots to the answers of a long table. Its lines are for the given rows or, if those are nil, are the rows.
func (d *draft) castBallots(answers *draft, rowOf []int32, opts Options) error {
	if err := answers.checkCountedLines(&d.notes); err != nil {
		return err
	}
	b, err := answers.ballotsByLine()
	if err != nil {
		return err
	}
	blank, last := answers.rows, int32(-1)
	for k, line := range b.Row { // The lines rise.
		if line != last {
			blank--
		}
		last = line
		if rowOf != nil {
			b.Row[k] = rowOf[line]
		}
	}
	if blank > 0 {
		d.notes.addf(noteVotes, "skipped %s without an answer", count(blank, "line"))
	}
	d.notes.drop(noteUnknown)
	d.Ballots, d.Labels, d.sets = b, nil, nil
	if answers.Ballots == nil { // Other ballots have been through this.
		if err := d.dropAbstentions(opts.NoAnswer); err != nil {
			return err
		}
	}
	d.Ballots = d.mergeRepeats(d.Ballots, opts.TagSeparator)
	return d.noteBallots()
}

// ballotsByLine returns the answers of a long table, with each ballot's line in place of its row.
func (d *draft) ballotsByLine() (*votes.Ballots, error) {
	b := d.Ballots
	switch {
	case b != nil:
	case d.sets != nil:
		b = d.sets.ballots(len(d.Schema.Labels), d.lines.count)
	case d.Truth != nil && d.Cut:
		return nil, badData("it holds distributions, where ballots or counts of votes are needed").Trying("labels-file", "")
	default:
		b = votes.FromLabels(d.Labels)
	}
	if d.lines.annotator != nil {
		b.Annotators, b.Annotator = d.lines.annotators, pick(d.lines.annotator, b.Row)
	}
	return b, nil
}

// pickBallots returns the given ballots of b, with other ticks.
func pickBallots(b *votes.Ballots, which []int, ticks *matrix.Sparse) *votes.Ballots {
	picked := &votes.Ballots{Row: pick(b.Row, which), Ticks: ticks, Annotators: b.Annotators}
	if b.Count != nil {
		picked.Count = pick(b.Count, which)
	}
	if b.Annotator != nil {
		picked.Annotator = pick(b.Annotator, which)
	}
	return picked
}

// noteBallots says how many ballots there are, in place of any earlier count.
func (d *draft) noteBallots() error {
	b := d.Ballots
	if b.Len() == 0 {
		return errors.New("it has no ballot with an answer")
	}
	voted := make([]bool, d.rows)
	people, unnamed, rows := 0.0, 0, 0
	for k, i := range b.Row {
		people += float64(b.People(k))
		if b.Annotator != nil && b.Annotator[k] == votes.Anonymous {
			unnamed++
		}
		if !voted[i] {
			voted[i] = true
			rows++
		}
	}
	text := "read " + count(int(math.Round(people)), "ballot")
	if b.Annotators != nil {
		text += " by " + count(len(b.Annotators), "annotator")
	}
	text += " on " + count(rows, "row")
	if rows < d.rows {
		text += fmt.Sprintf(", and none on %d more", d.rows-rows)
	}
	if unnamed > 0 {
		text += fmt.Sprintf("; with no person named, %s counted as a different person's each", count(unnamed, "ballot"))
	}
	d.notes.drop(noteBallots)
	d.notes.addf(noteBallots, "%s", text)
	return nil
}

// noteOtherAnswers points out feature columns whose categories are the label column's own classes.
// They may be other people's answers.
func (d *draft) noteOtherAnswers() {
	if d.Schema.LabelColumn == "" {
		return
	}
	labels := foldedSet(d.Schema.Labels)
	var names []string
	for _, c := range d.Schema.Features {
		if len(c.Categories) > 1 && !slices.ContainsFunc(c.Categories, func(name string) bool { return !labels[cell.Fold(name)] }) {
			names = append(names, c.Name)
		}
	}
	if names != nil {
		d.notes.add(notice.Notef(noteVotes, "took %s as features, although the cells are the labels' own classes, as other people's answers would be", some(names)).
			Trying("annotator-columns", specOf(append(names, d.Schema.LabelColumn))))
	}
}
