package dataset

import (
	"regexp"
	"slices"
	"strings"

	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
)

// This file looks for the signs that a file of votes means something other than its headers were taken for.

// numberedPerson matches a header such as "rater1" or "Annotator_B", as [looseName] gives it.
var numberedPerson = regexp.MustCompile(`^(?:annotator|worker|rater|coder|judge|labell?er)(?: ?\d+| \pL)$`)

func numberedPeople(names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !numberedPerson.MatchString(looseName(name)) })
}

// checkNotPeople is for label columns that nobody chose. If they are people by their names, it refuses
// a file of votes. A file of labels may mean it so, and gets a warning.
func (a *assignment) checkNotPeople() error {
	people := numberedPeople(fieldNames(a.r.Fields, a.labels))
	switch {
	case len(people) < 2:
	case a.purpose == labelsFile:
		a.notes.add(notice.Warnf(noteVotes, "took %s as labels, although they seem to be people", some(people)).Trying("annotator-columns", specOf(people)))
	default:
		return ambiguous("the columns %s seem to be people, not labels", some(people)).
			Trying("annotator-columns", specOf(people)).Trying("labels", specOf(people))
	}
	return nil
}

// looksRated reports whether columns of whole numbers may be people's ratings, and not counts of votes.
// Counts have many zeros, or one sum, and a vote for one label is none for the others. Raters rise and fall together.
func looksRated(cells *matrix.Dense) bool {
	const (
		highestRating = 10
		fewestRows    = 10  // With fewer, both signs come by chance.
		weak          = 0.3 // Below this, a correlation is usually called weak.
	)
	if cells.Rows < fewestRows || slices.ContainsFunc(cells.Data, func(v float32) bool { return v > highestRating }) {
		return false
	}
	correlation, sumsVary := meanCorrelation(cells)
	return sumsVary && (!slices.Contains(cells.Data, 0) || correlation > weak)
}

// meanCorrelation returns the columns' mean covariance over their mean variance, and whether the rows' sums differ.
// A missing cell counts as its column's mean.
func meanCorrelation(cells *matrix.Dense) (correlation float64, sumsVary bool) {
	means, filled := make([]float64, cells.Cols), make([]float64, cells.Cols)
	for k, v := range cells.Data {
		if !isNaN(v) {
			means[k%cells.Cols] += float64(v)
			filled[k%cells.Cols]++
		}
	}
	var ofCells, ofSums float64
	sums := make([]float64, cells.Rows)
	for i := range cells.Rows {
		deviation := 0.0
		for j, v := range cells.Row(i) {
			if !isNaN(v) {
				own := float64(v) - means[j]/filled[j]
				ofCells += own * own
				deviation += own
				sums[i] += float64(v)
			}
		}
		ofSums += deviation * deviation
	}
	return (ofSums/ofCells - 1) / float64(cells.Cols-1), slices.Min(sums) != slices.Max(sums)
}

// checkNoTotal refuses counts of votes of which one column adds up the others.
func checkNoTotal(counts *matrix.Dense, names []string) error {
	const fewestRows = 5 // that would not all add up by chance
	if counts.Cols < 3 {
		return nil
	}
	isTotal := slices.Repeat([]bool{true}, counts.Cols)
	rows := 0
	for i := range counts.Rows {
		all := 0.0
		for _, v := range counts.Row(i) {
			if !isNaN(v) {
				all += float64(v)
			}
		}
		if all == 0 {
			continue
		}
		rows++
		for j, v := range counts.Row(i) {
			isTotal[j] = isTotal[j] && 2*float64(v) == all
		}
	}
	total := slices.Index(isTotal, true)
	if total < 0 || rows < fewestRows {
		return nil
	}
	others := slices.Delete(slices.Clone(names), total, total+1)
	return badData("column %s is the sum of the other counts, not a label", quote(names[total])).Trying("labels", specOf(others))
}

// mayNameRows reports whether a header is one that a column of the rows' ids could have.
func mayNameRows(name string) bool {
	return endsInID.MatchString(name) || slices.Contains(keyHeaders, joinedName(name))
}

// checkRowNumbers is for votes whose key is about to be taken for the row's number, though it is not named "row".
func (d *draft) checkRowNumbers(key string) error {
	for _, c := range d.Schema.Features {
		if mayNameRows(c.Name) {
			return badData(`the data has no column %s; say if its %s is meant, or name this column "row" if it counts the rows from 0`,
				quote(key), quote(c.Name)).Trying("id", c.Name)
		}
	}
	d.notes.add(notice.Warnf(noteMatched, "the data has no id, so took the votes' %s for the row's number, from 0", quote(key)).Trying("id", ""))
	return nil
}

// noteRivalKey warns of a key that may number the ballots, as a database's does: it never repeats, and another id does.
func (c *lineReader) noteRivalKey(n *notes) {
	if len(c.rivals) == 0 || c.key.repeats() {
		return
	}
	for _, rival := range c.rivals {
		if other := rival.column(); repeats(other.values) > 0 {
			n.add(notice.Warnf(noteVotes, "took %s for the row's id, which gives each row one ballot; if it numbers the ballots, and %s is the row's id, remove it",
				quote(c.key.name), quote(other.name)).Trying("id", other.name))
			return
		}
	}
}

// checkCountedLines is for a long table whose label columns were taken for counts. They may be an answer and its time.
func (d *draft) checkCountedLines(n *notes) error {
	if d.Ballots == nil || d.Schema.AnnotatorColumns != nil || d.Schema.LabelColumn != "" {
		return nil
	}
	if d.lines.annotator != nil {
		return badData("one person's line cannot count votes in %s; name the column of answers", some(d.Schema.Labels)).Trying("labels", "")
	}
	if d.lines.key.repeats() {
		n.add(notice.Warnf(noteVotes, "added up the counts in %s over lines with the same id; if each line is one ballot, name its column of answers",
			some(d.Schema.Labels)).Trying("labels", ""))
	}
	return nil
}

// noteLeftOutOfVotes names the columns of a long table that play no part, beside those that do.
func (a *assignment) noteLeftOutOfVotes(fields []int) {
	if len(fields) == 0 {
		return
	}
	var parts []string
	tell := func(part string, fields ...int) {
		if fields[0] != absent {
			parts = append(parts, some(fieldNames(a.r.Fields, fields))+" as the "+part)
		}
	}
	tell("row", a.lines.key)
	tell("person", a.lines.annotator)
	tell("count", a.lines.count)
	tell("answer", a.labels...)
	note := notice.Notef(noteVotes, "took %s, and left out %s of the votes: %s",
		strings.Join(parts, ", "), count(len(fields), "other column"), some(fieldNames(a.r.Fields, fields)))
	if a.purpose == ownVotes {
		note = note.Trying("features", "").Trying("text", "")
	}
	a.notes.add(note)
}
