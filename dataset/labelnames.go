package dataset

import (
	"context"
	"slices"
	"strings"

	"github.com/clip2le/clip2le/dataset/internal/cell"
	"github.com/clip2le/clip2le/dataset/internal/source"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
)

// The headers of a file of labels' names, best first.
var (
	nameHeaders        = []string{labelHeader, "labels", "class", "category", "intent", "tag", "labelname", "name"}
	descriptionHeaders = []string{"description", "definition", "meaning", "labelname", "name"}
)

// namedLabel is one line of such a file.
type namedLabel struct{ name, description string }

// loadLabelNames reads the file that [Options.LabelNames] names. Without one the result is nil.
func loadLabelNames(ctx context.Context, opts Options) ([]namedLabel, error) {
	if opts.LabelNames == "" {
		return nil, nil
	}
	want := labelsOnly()
	want.wholeLists = true
	r, _, err := open(ctx, opts.LabelNames, Options{Encoding: opts.Encoding}, want)
	if err != nil {
		return nil, inFile(opts.LabelNames, err)
	}
	defer r.close()
	labels, err := readLabelNames(ctx, r)
	return labels, inFile(opts.LabelNames, err)
}

func readLabelNames(ctx context.Context, r *reader) (labels []namedLabel, err error) {
	columns := newSelector(r.Fields)
	name := columns.first(columns.counted, nameHeaders...)
	if name == absent {
		return nil, badData(`its first line must be a header with a column "label", and perhaps "description"; it has %s`, some(columns.names))
	}
	description := columns.first(without(columns.counted, []int{name}), descriptionHeaders...)
	seen := newDictionary(nil)
	for {
		more, err := r.next(ctx)
		switch {
		case err != nil:
			return nil, err
		case !more && labels == nil:
			return nil, errNoRows
		case !more:
			return labels, nil
		}
		label := namedLabel{name: categoryName(r.exactText(name))}
		if description != absent {
			label.description = strings.Join(strings.Fields(r.exactText(description)), " ")
		}
		switch {
		case label == namedLabel{}:
			continue
		case label.name == "":
			return nil, r.errorAt(r.here(description), "describes a label that has no name")
		case int(seen.code([]byte(label.name))) < len(labels):
			return nil, r.errorAt(r.here(name), "is listed twice")
		}
		labels = append(labels, label)
		if err := source.Within("labels", len(labels), source.MaxLabels); err != nil {
			return nil, err
		}
	}
}

// nameLabels describes the table's labels, and adds those that no row has. A table without labels gets unknown ones.
func (t *Table) nameLabels(listed []namedLabel) error {
	own := t.Schema.Labels
	names, descriptions := slices.Clone(own), make(map[string]string)
	find := labelFinder(own)
	for _, label := range listed {
		name, found := find(label.name)
		if _, taken := descriptions[name]; !found || taken {
			name, names = label.name, append(names, label.name)
		}
		descriptions[name] = label.description
	}
	t.noteNamedLabels(names[len(own):], descriptions)
	if err := checkLabelCells(t.Rows(), len(names)); err != nil {
		return err
	}
	// A column of classes gives its labels in order. They keep it, so that the output's columns do not move as rows get labels.
	if sorted, _ := newDictionary(own).sorted(); slices.Equal(sorted, own) {
		names, _ = newDictionary(names).sorted()
	}
	t.widenLabels(names)
	for _, name := range names {
		t.Descriptions = append(t.Descriptions, descriptions[name])
	}
	return nil
}

// labelFinder returns a function that finds a label by any spelling: "Card arrival" is card_arrival.
func labelFinder(labels []string) func(spelling string) (name string, found bool) {
	exact, joined := newDictionary(labels), make(map[string]string)
	key := func(name string) string { return joint.ReplaceAllString(looseName(name), "$1$2") }
	for _, name := range labels {
		joined[key(name)] = name
	}
	return func(spelling string) (string, bool) {
		if j, ok := exact.lookUp(spelling); ok {
			return labels[j], true
		}
		name, ok := joined[key(spelling)]
		return name, ok
	}
}

// widenLabels gives the table the named labels, among which are its own. A labelled row has none of the new ones.
func (t *Table) widenLabels(names []string) {
	places := newDictionary(t.Schema.Labels).positions(names)
	t.Schema.Labels = names
	if t.Labels == nil {
		t.Labels = matrix.NewDense(t.Rows(), 0)
	}
	t.Labels = spreadColumns(t.Labels, places, len(names))
	if t.Truth != nil && t.Truth.Cols == len(places) {
		t.Truth = spreadColumns(t.Truth, places, len(names))
	}
	if t.Ballots != nil { // The labels keep their order, so each ballot's ticks still rise.
		t.Ballots.Ticks.Cols, t.Ballots.Ticks.Col = len(names), pick(places, t.Ballots.Ticks.Col)
	}
}

// spreadColumns moves the columns of x to their places among more. The others hold 0, or NaN in a row without a known cell.
func spreadColumns(x *matrix.Dense, places []int32, cols int) *matrix.Dense {
	wide := matrix.NewDense(x.Rows, cols)
	for i := range x.Rows {
		if !slices.ContainsFunc(x.Row(i), func(v float32) bool { return !isNaN(v) }) {
			fill(wide.Row(i), nan)
		}
		for j, v := range x.Row(i) {
			wide.Row(i)[places[j]] = v
		}
	}
	return wide
}

// noteNamedLabels says how the listed labels differ from the table's own, which it still has.
func (t *Table) noteNamedLabels(added []string, listed map[string]string) {
	unlisted := slices.DeleteFunc(slices.Clone(t.Schema.Labels), func(name string) bool {
		_, ok := listed[name]
		return ok
	})
	switch {
	case len(added) > 0 && len(unlisted) > 0:
		t.Notices = append(t.Notices, notice.Warnf(noteSpelling,
			"the labels' names list %s, which no row has, and lack %s, which rows have; all were kept as labels of their own", some(added), some(unlisted)))
	case len(added) > 0 && len(t.Schema.Labels) > 0:
		t.Notices = append(t.Notices, notice.Notef(noteLabels, "added %s that no row has: %s", count(len(added), "label"), some(added)))
	}
	if len(t.Schema.Labels) > 0 {
		return
	}
	names := foldedSet(added)
	for _, c := range t.Schema.Features {
		if len(c.Categories) > 0 && !slices.ContainsFunc(c.Categories, func(name string) bool { return !names[cell.Fold(name)] }) {
			t.Notices = append(t.Notices, notice.Warnf(noteLabels, "took column %s as a feature, although its cells are labels", quote(c.Name)).Trying("labels", c.Name))
		}
	}
}
