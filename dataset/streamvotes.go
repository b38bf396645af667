package dataset

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/clip2le/clip2le/matrix"
)

// voteStream hands a stream's rows their ballots. A long table is in no order, so all of it is held.
type voteStream struct {
	// all has a row for each distinct key of the votes, and ballots in the order of those rows.
	all *draft
	// start says where each row's ballots begin.
	start []int
	keys  *nameIndex
	// byNumber means that the keys count the stream's rows, and done is how many have passed.
	byNumber bool
	done     int
	used     []bool
}

// openVotes reads the votes for a stream whose id column has the given name, or "".
func openVotes(ctx context.Context, path string, schema Schema, opts Options, id string) (labelStream, error) {
	opts.ID = cmp.Or(opts.ID, id)
	opts = schema.labelOptions(opts)
	all, err := loadVotes(ctx, path, opts, schema)
	if err != nil {
		return nil, err
	}
	s := &voteStream{all: all, byNumber: all.lines.byRowNumber(id) || !all.lines.key.found()}
	key := &all.lines.key
	// As in the fit, a file of labels that cannot be joined by id has a line for each row.
	if !key.found() && all.lines.annotator == nil || opts.Votes == "" && id == "" && !key.repeats() {
		*key = keyColumn{name: "row"}
		for _, number := range rowNumbers(0, all.rows) {
			key.add([]byte(number))
		}
	}
	if err := all.gatherLines(opts); err != nil {
		return nil, inFile(path, err)
	}
	all.relabel(schema.Labels)
	s.keys, s.used, s.start = newNameIndex(all.IDs), make([]bool, all.rows), make([]int, all.rows+1)
	for _, i := range all.Ballots.Row {
		s.start[i+1]++
	}
	for i := range all.rows {
		s.start[i+1] += s.start[i]
	}
	return s, nil
}

// labelOptions returns the options by which the schema's labels were read.
func (s Schema) labelOptions(opts Options) Options {
	if s.LabelColumn != "" && !slices.Contains(usualSeparators, s.TagSeparator) {
		opts.TagSeparator = cmp.Or(opts.TagSeparator, s.TagSeparator, noSeparator)
	}
	if indexOfClass(s.Labels, minusOne) >= 0 {
		opts.NoAnswer = cmp.Or(opts.NoAnswer, allAnswers)
	}
	opts.NoAnswer = cmp.Or(opts.NoAnswer, minusOne)
	return opts
}

// answerFields returns the fields that have the names of the columns that the schema's answers came from, or nil.
// Some annotators may be missing, but no label.
func (s Schema) answerFields(file *nameIndex) (fields []int) {
	switch {
	case s.AnnotatorColumns != nil:
		for _, name := range s.AnnotatorColumns {
			fields = append(fields, file.all(name)...)
		}
	case s.LabelColumn != "":
		fields = file.all(s.LabelColumn)
	case len(s.Labels) > 0:
		fields, _ = file.byName("label column", s.Labels)
	}
	return fields
}

func rowNumbers(from, rows int) []string {
	numbers := make([]string, rows)
	for i := range numbers {
		numbers[i] = strconv.Itoa(from + i)
	}
	return numbers
}

func (s *voteStream) close() {}

func (s *voteStream) addLabels(_ context.Context, d *draft, _ int, more bool) error {
	keys := d.IDs
	if s.byNumber {
		keys = rowNumbers(s.done, d.rows)
	}
	s.done += d.rows
	var which []int
	var rows []int32
	for i, key := range keys {
		found := s.keys.all(key)
		if found == nil {
			found = s.keys.all(key + ".0") // How pandas writes a whole number in a column with gaps.
		}
		for _, at := range found {
			s.used[at] = true
			for k := s.start[at]; k < s.start[at+1]; k++ {
				which, rows = append(which, k), append(rows, int32(i))
			}
		}
	}
	d.Ballots = pickBallots(s.all.Ballots, which, s.all.Ballots.Ticks.Take(which))
	d.Ballots.Row = rows
	if more {
		return nil
	}
	if unused := slices.Index(s.used, false); unused >= 0 {
		return fmt.Errorf("column %s: %s is the id of 0 rows of the data", quote(s.all.Schema.ID), quote(s.all.IDs[unused]))
	}
	d.notes = append(d.notes, s.all.notes...)
	return nil
}

// relabel gives the ballots a saved model's labels.
func (d *draft) relabel(names []string) {
	unseen := d.keepLabels(names)
	d.notes.drop(noteLabels)
	unseen.report(&d.notes, noteUnseen, "label", unseenLabels)
}

// keepLabels numbers the ballots' labels as the given names do. It leaves out and counts other labels, and drops ballots that tick only those.
func (d *draft) keepLabels(names []string) (unseen tally) {
	b, position := d.Ballots, newDictionary(d.Schema.Labels).positions(names)
	ticks := matrix.NewSparse(len(names))
	var kept []int
	var ticked []int32
	for k := range b.Len() {
		own, _ := b.Ticks.Row(k)
		ticked = ticked[:0]
		for _, j := range own {
			if position[j] == noCode {
				unseen.add(d.Schema.Labels[j], 1)
			} else {
				ticked = append(ticked, position[j])
			}
		}
		if len(ticked) > 0 {
			slices.Sort(ticked)
			appendTicks(ticks, slices.Compact(ticked))
			kept = append(kept, k)
		}
	}
	d.Ballots, d.Schema.Labels = pickBallots(b, kept, ticks), names
	return unseen
}

// streamOwnVotes yields one table for a long table of votes that is its own data file.
func streamOwnVotes(ctx context.Context, path string, schema Schema, opts Options, yield func(*Table) bool) error {
	opts = schema.labelOptions(opts)
	opts.Votes, opts.Text, opts.Image = path, schema.contentSpec(ContentText), schema.contentSpec(ContentImage)
	l := loading{path: path, opts: opts, saved: schema}
	if opts.ID == "" {
		l.opts.ID, l.optionalID = schema.ID, true
	}
	d, err := l.load(ctx)
	if err != nil {
		return err
	}
	d.relabel(schema.Labels)
	schema.ID = d.Schema.ID
	d.Schema = schema
	t, err := d.table()
	if err == nil {
		yield(t)
	}
	return inFile(path, err)
}

// contentSpec selects the schema's columns of one kind.
func (s Schema) contentSpec(kind string) string {
	var names []string
	for _, c := range s.Content {
		if c.Kind == kind {
			names = append(names, c.Name)
		}
	}
	return specOf(names)
}
