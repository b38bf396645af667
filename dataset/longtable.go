package dataset

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/clip2le/clip2le/dataset/internal/source"
	"github.com/clip2le/clip2le/notice"
)

// The names by which the columns of a long table of votes are known, best first, as [joinedName] gives them.
var (
	keyHeaders = []string{"id", "task", "item", "taskid", "itemid", "rowid", "row"}
	// A visitor who is not logged in may have a user name, and no id.
	annotatorHeaders = []string{"annotator", "worker", "rater", "coder", "labeler", "labeller", "annotatorid", "workerid", "raterid", "coderid", "labelerid", "labellerid",
		"completedby", "username", "user", "userid"}
	answerHeaders = []string{"label", "labels", "answer", "class", "tags", "choice", "vote", "rating", "response", "annotation"}
	countHeaders  = []string{"count", "counts", "n", "votes", "nvotes", "numvotes"}
)

func isKeyHeader(name string) bool {
	return len(name) <= len("task_id") && slices.Contains(keyHeaders, joinedName(name))
}

// lineFields are the fields of a long table that go with each line's answer. Any may be absent.
type lineFields struct {
	key, annotator, count int
	// rivals are the other fields that could be the key, by their names.
	rivals []int
}

// assignLines recognises a long table of votes, which has a line for each ballot.
// A file that is not given as one must show it by its headers.
func (a *assignment) assignLines() error {
	if a.purpose == rowsOnly {
		return nil
	}
	person, err := a.namedPerson()
	if err != nil {
		return err
	}
	f, labels, others := a.findLineFields(person)
	if a.r.Tool != "" && a.labels == nil && (labels == nil || questions(a.r.Fields) != nil) {
		return nil // The tool's other columns are no labels, so the user has to name them.
	}
	if a.purpose == wholeTable && (a.r.Ballots || person != absent) {
		a.purpose = ownVotes
	}
	nothingElse := f.key != absent && len(labels) == 1 && len(others) == 0
	switch {
	case a.purpose == wholeTable && (!nothingElse || a.mayHaveFeatures(f)):
		return a.doubtLongTable(f, labels)
	case a.purpose == labelsFile && a.labels == nil && !nothingElse:
		// All columns but the id are labels, and one may well be named "task" or "answer".
		f, labels = lineFields{key: a.id, annotator: absent, count: absent}, nil
		if f.key == absent {
			f.key = a.s.first(a.s.counted, idHeaders...)
		}
	}
	a.lines, a.labels = &f, labels
	for _, j := range append([]int{f.key, f.annotator, f.count}, labels...) {
		if j != absent && j != a.id && a.taken[j] == "" {
			a.taken[j] = "part of the votes"
		}
	}
	a.id = absent
	return nil
}

// namedPerson returns the field that [Options.AnnotatorID] names. It is absent if there is none, or if it runs beside a list of answers.
func (a *assignment) namedPerson() (int, error) {
	if a.opts.AnnotatorID == "" || len(a.labels) == 1 && a.r.Fields[a.labels[0]].Listing != nil {
		return absent, nil
	}
	person, err := a.s.one(a.s.fullName(a.opts.AnnotatorID))
	if err != nil {
		return absent, inOption("annotator-id", err)
	}
	if a.byAnnotator || person == a.id || slices.Contains(a.labels, person) {
		return absent, badData("column %s cannot say who answered, since it or the labels have another part", quote(a.r.Fields[person].Name))
	}
	return person, nil
}

// findLineFields looks for the headers of a long table. It also returns the labels, and the fields that are left.
func (a *assignment) findLineFields(person int) (f lineFields, labels, others []int) {
	others = without(a.s.counted, append([]int{person}, a.labels...))
	find := func(headers []string) int {
		j := a.s.first(others, headers...)
		if j != absent {
			others = without(others, []int{j})
		}
		return j
	}
	f, labels = lineFields{key: a.id, annotator: person, count: absent}, a.labels
	if f.key == absent {
		f.key = find(keyHeaders)
	}
	if labels == nil {
		if answer := find(answerHeaders); answer != absent {
			labels = []int{answer}
		}
	}
	if !a.byAnnotator && f.annotator == absent {
		f.annotator = firstDeclared(a.r.Fields, source.Person)
	}
	if !a.byAnnotator && f.annotator == absent {
		f.annotator = find(annotatorHeaders)
	}
	if !a.byAnnotator && f.annotator == absent {
		f.annotator = firstDeclared(a.r.Fields, source.FileName)
	}
	if !a.byAnnotator && len(labels) == 1 && f.annotator == absent {
		f.count = find(countHeaders)
	}
	if f.key == absent && a.purpose >= votesFile {
		f.key = a.guessKey(others)
	}
	for _, j := range others {
		if a.purpose >= votesFile && f.key != absent && j != f.key && mayNameRows(a.r.Fields[j].Name) {
			f.rivals = append(f.rivals, j)
		}
	}
	return f, labels, others
}

// mayHaveFeatures reports whether a data file with only the headers of a long table may still be an ordinary one.
// Given its labels, a table of "item" or "count" has features, unless it plainly names annotators.
func (a *assignment) mayHaveFeatures(f lineFields) bool {
	if a.byAnnotator || a.r.Tool != "" || a.opts.Features+a.opts.Categorical+a.opts.Text+a.opts.Image != "" {
		return true
	}
	onlyID := f.annotator == absent && f.count == absent && (f.key == a.id || namesID(a.r.Fields[f.key].Name))
	return a.labels != nil && !onlyID && !a.namesAnnotators(f)
}

// namesAnnotators reports whether the annotators' header could mean nothing else, as "user" could.
func (a *assignment) namesAnnotators(f lineFields) bool {
	return f.annotator != absent && !strings.HasPrefix(looseName(a.r.Fields[f.annotator].Name), "user")
}

// doubtLongTable points out a data file that has other columns too, but may have a line for each ballot.
// If the user has yet to name the labels, it asks which is meant.
func (a *assignment) doubtLongTable(f lineFields, labels []int) error {
	if f.key == absent || !a.namesAnnotators(f) {
		return nil
	}
	person := a.r.Fields[f.annotator].Name
	if a.labels == nil && !a.unlabelled && len(labels) == 1 {
		return ambiguous("each line may be the ballot of the person in column %s, or a row of its own with features", quote(person)).
			Trying("annotator-id", person).Trying("labels", a.r.Fields[labels[0]].Name)
	}
	a.notes.add(notice.Notef(noteVotes, "took each line as a row of its own, although column %s suggests that each is one person's ballot",
		quote(person)).Trying("votes", a.path))
	return nil
}

// guessKey returns the only field whose name ends in "id", or absent.
func (a *assignment) guessKey(free []int) int {
	keys := slices.DeleteFunc(slices.Clone(free), func(j int) bool { return !endsInID.MatchString(a.r.Fields[j].Name) })
	if len(keys) != 1 {
		return absent
	}
	return keys[0]
}

// longTable holds what a long table says beside its answers.
type longTable struct {
	// key names the row that each line is for. It has no cells if the lines are the rows.
	key keyColumn
	// annotator is nil, or has each line's index in annotators.
	annotator  []int32
	annotators []string
	// count is nil, or says how many people each line stands for.
	count []float32
}

// keyColumn holds a long table's ids. Its texts are the distinct ones, in the order of their first lines.
type keyColumn struct {
	// name is "" if the table has no such column. kind is a value of [Table.IDType].
	name, kind string
	codedColumn
}

func (k *keyColumn) found() bool { return k.codes != nil }

// lineOf returns the first line, from 1, that has an id.
func (k *keyColumn) lineOf(code int) int { return slices.Index(k.codes, int32(code)) + 1 }

// lineReader collects a [longTable].
type lineReader struct {
	r      *reader
	fields lineFields
	rivals []*idReader
	people codedColumn
	longTable
}

func newLineReader(r *reader, fields lineFields) *lineReader {
	c := &lineReader{r: r, fields: fields}
	for _, field := range fields.rivals {
		c.rivals = append(c.rivals, &idReader{r: r, field: field})
	}
	return c
}

func (c *lineReader) add() error {
	if c.fields.annotator != absent {
		c.people.add(c.r.text(c.fields.annotator))
	}
	if c.fields.count != absent {
		v, err := c.r.value(c.fields.count)
		if err != nil || v < 0 || v > mostVotes || float64(v) != math.Trunc(float64(v)) {
			return c.r.errorAt(c.r.here(c.fields.count), "is not a number of people")
		}
		c.count = append(c.count, v)
	}
	for _, rival := range c.rivals {
		if err := rival.add(); err != nil {
			return err
		}
	}
	if c.fields.key != absent {
		c.key.add(c.currentKey())
	}
	return nil
}

// currentKey is [reader.id] without a copy of ordinary text.
func (c *lineReader) currentKey() []byte {
	if text := c.r.row.Cell(c.fields.key).Text; len(text) > 0 && text[0] != '\'' {
		return text
	}
	return []byte(c.r.id(c.fields.key))
}

func (c *lineReader) finish(d *draft) error {
	if c.fields.key != absent {
		field := c.r.Fields[c.fields.key]
		c.key.name, c.key.kind = field.Name, cmp.Or(field.Type, idType(c.key.texts))
	}
	c.noteRivalKey(&d.notes)
	if c.fields.annotator != absent {
		c.annotators, c.annotator = numberPeople(&c.people, c.r.Fields[c.fields.annotator].Type == source.TextType, &d.notes)
	}
	if c.fields.annotator != absent && c.r.Fields[c.fields.annotator].Role == source.FileName && c.key.found() && !c.key.repeats() {
		d.notes.add(notice.Warnf(noteVotes, "took each file for one annotator's, although no two have a row in common; if they are parts of one table, join them"))
	}
	d.lines = &c.longTable
	return nil
}
