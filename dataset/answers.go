package dataset

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/clip2le/clip2le/dataset/internal/cell"
	"github.com/clip2le/clip2le/dataset/internal/lists"
	"github.com/clip2le/clip2le/dataset/internal/source"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/votes"
)

// labelSets holds labels as a code for each row, and the rising labels of each code. Those are nil where unknown.
type labelSets struct {
	codes []int32
	sets  [][]int32
}

func (s *labelSets) dense(labels int) *matrix.Dense {
	m := matrix.NewDense(len(s.codes), labels)
	for i, code := range s.codes {
		if s.sets[code] == nil {
			fill(m.Row(i), nan)
		}
		for _, j := range s.sets[code] {
			m.Row(i)[j] = 1
		}
	}
	return m
}

// ballots returns a ballot for each row that has a label. If counts is not nil, it says how many people gave each.
func (s *labelSets) ballots(labels int, counts []float32) *votes.Ballots {
	b := &votes.Ballots{Row: make([]int32, 0, len(s.codes)), Ticks: newTicks(labels, len(s.codes))}
	for i, code := range s.codes {
		if len(s.sets[code]) == 0 || counts != nil && counts[i] == 0 {
			continue
		}
		b.Row = append(b.Row, int32(i))
		appendTicks(b.Ticks, s.sets[code])
		if counts != nil {
			b.Count = append(b.Count, counts[i])
		}
	}
	return b
}

// answerColumns reads cells that name a class or some tags: one column of them, a column
// for each annotator, or one column that lists everybody's answers.
type answerColumns struct {
	r           *reader
	fields      []int
	byAnnotator bool
	// listed is nil unless the cells list several answers each.
	listed *listedAnswers
	// separator is [Options.TagSeparator], and noAnswer [Options.NoAnswer].
	separator, noAnswer string
	// fixed, if not nil, gives the labels and the separator.
	fixed *Schema
	// Each answer has a code for its whole text, and the distinct ones are split at the end. cells has the first of each.
	answers codedColumn
	cells   []place
	// For ballots, whose empty cells are not kept: each answer's row, and its annotator's column.
	rows           int32
	row, annotator []int32
}

func newAnswerColumns(r *reader, p roles, opts Options, fixed *Schema) *answerColumns {
	c := &answerColumns{r: r, fields: p.labels, byAnnotator: p.byAnnotator, separator: opts.TagSeparator, noAnswer: opts.NoAnswer, fixed: fixed}
	onlyColumn := p.byAnnotator && (fixed == nil || len(fixed.AnnotatorColumns) == 1)
	if len(c.fields) == 1 && (c.field().Listing != nil || onlyColumn) {
		c.listed = newListedAnswers(r, c.fields[0])
	}
	return c
}

func (c *answerColumns) areBallots() bool { return c.byAnnotator || c.listed != nil }

func (c *answerColumns) add() error {
	c.rows++
	if c.listed != nil {
		return c.listed.each(func(answer []byte) { c.take(answer, c.fields[0]) })
	}
	for k, field := range c.fields {
		switch text := c.r.text(field); {
		case !c.byAnnotator:
			c.take(text, field)
		case len(text) > 0:
			c.take(text, field)
			c.annotator = append(c.annotator, int32(k))
		}
	}
	return nil
}

func (c *answerColumns) take(answer []byte, field int) {
	if c.answers.add(answer) {
		first := c.r.here(field)
		first.text = string(answer)
		c.cells = append(c.cells, first)
	}
	if c.areBallots() {
		c.row = append(c.row, c.rows-1)
	}
}

// syntax says how the cells of a column hold their labels.
type syntax struct {
	// separator is "" if a cell that is no list is one label.
	separator string
	lists     bool
	// whole knows the tags that have the separator inside them.
	whole wholeTags
	// unlabelled is a cell, such as "-1", that means no answer. It is "" if there is none.
	unlabelled string
}

// field returns the first field, whose declarations stand for all.
func (c *answerColumns) field() source.Field { return c.r.Fields[c.fields[0]] }

// findSyntax looks at the distinct cells, and notes what only the user can settle.
func (c *answerColumns) findSyntax(n *notes) syntax {
	var s syntax
	var plain []string
	for _, p := range c.cells {
		if isList(p.text) {
			s.lists = true
		} else if !c.isMissing(p.text) {
			plain = append(plain, p.text)
		}
	}
	s.unlabelled = c.findUnlabelled(plain, n)
	switch {
	case c.field().Tags && c.listed == nil:
		s.separator = ";"
	case c.separator == noSeparator, c.separator == "" && c.listed != nil:
	case c.separator != "":
		s.separator = c.separator
	case c.fixed != nil && c.fixed.TagSeparator != "":
		s.separator = c.savedSeparator(plain)
	case c.fixed != nil && (c.fixed.LabelColumn != "" || c.fixed.AnnotatorColumns != nil), c.field().Categories != nil:
	default:
		s.separator = c.guessSeparator(plain, s.lists, n)
	}
	switch {
	case c.fixed != nil:
		s.whole = newWholeTags(c.fixed.Labels, s.separator)
	case s.separator == ",":
		tags := tagsWithCommas(plain)
		if s.whole = newWholeTags(tags, s.separator); tags != nil {
			n.addf(noteLabels, "took each of these as one tag, commas and all: %s", some(tags))
		}
	}
	return s
}

// savedSeparator returns the first separator that cuts a cell into labels which a saved model knows, or else the model's own.
func (c *answerColumns) savedSeparator(cells []string) string {
	known := foldedSet(c.fixed.Labels)
	for _, separator := range append([]string{c.fixed.TagSeparator}, usualSeparators...) {
		whole := newWholeTags(c.fixed.Labels, separator)
		if slices.ContainsFunc(cells, func(text string) bool {
			tags := whole.rejoin(splitAt(text, separator))
			return len(tags) > 1 && !known[cell.Fold(text)] && slices.ContainsFunc(tags, func(tag string) bool { return known[cell.Fold(tag)] })
		}) {
			return separator
		}
	}
	return c.fixed.TagSeparator
}

func (c *answerColumns) guessSeparator(plain []string, lists bool, n *notes) string {
	separator := findSeparator(plain, usualSeparators)
	if separator == "," && c.fixed == nil && (lists || !commasSeparate(plain)) {
		example := plain[slices.IndexFunc(plain, func(text string) bool { return strings.Contains(text, ",") })]
		n.add(notice.Notef(noteLabels, "took %s as one label, not as tags between commas", quote(example)).Trying("tag-separator", ","))
		return ""
	}
	return separator
}

// noteHiddenSeparator warns of a label that may be several, unless the user or the file has said what a label is.
func (c *answerColumns) noteHiddenSeparator(labels *dictionary, s syntax, n *notes) {
	if c.separator != "" || s.lists || c.field().Tags || c.field().Categories != nil {
		return
	}
	candidates := rareSeparators
	if s.separator != "" {
		candidates = usualSeparators // Among tags, "pop rock" may well stand beside "pop" and "rock".
	}
	if hidden, example := hiddenSeparator(slices.Sorted(maps.Keys(labels.spellings)), candidates); hidden != "" {
		n.add(notice.Warnf(noteLabels, "took %s as one label, although each of its parts is a label too", quote(example)).Trying("tag-separator", hidden))
	}
}

// checkRepeats looks for cells that name a label twice, which no set of tags does. If the labels
// are 0 and 1, they are rows of cells that were not recognised. Otherwise they may hold several people's answers.
func (c *answerColumns) checkRepeats(sets [][]int32, uses []int, labels []string, n *notes) error {
	var first place
	several, repeating := 0, 0
	for code, set := range sets {
		if len(set) > 1 {
			several += uses[code]
		}
		if len(slices.Compact(slices.Sorted(slices.Values(set)))) < len(set) {
			first = cmp.Or(first, c.cells[code])
			repeating += uses[code]
		}
	}
	// People mostly agree, so their lists mostly repeat a label. Among tags that is a slip.
	const fewestCells = 5
	areAnswers := repeating >= fewestCells && 4*repeating > several && c.separator == "" && !c.areBallots()
	switch name := c.field().Name; {
	case repeating == 0:
	case areAnswers:
		return ambiguous("%s in %s names a label more than once, as %d more cells do, so column %s may list people's answers, or else tags",
			quote(first.text), c.r.rowName(first), repeating-1, quote(name)).Trying("annotator-columns", name).Trying("tag-separator", cmp.Or(findSeparator([]string{first.text}, usualSeparators), ","))
	case !slices.ContainsFunc(labels, func(name string) bool { return name != "0" && name != "1" }):
		return c.r.errorAt(first, "is no set of tags; for a 0 or 1 for each label, write all cells as [0, 1, 1], with one length and no quotes")
	default:
		n.add(notice.Warnf(noteLabels, "%s in %s names a label more than once, which counted once; if these are people's answers, say so",
			quote(first.text), c.r.rowName(first)).Trying("annotator-columns", name))
	}
	return nil
}

// isMissing reports whether a cell stands for no value. Where a format has nulls of its own, a word such as NA does not.
func (c *answerColumns) isMissing(text string) bool {
	if c.field().Type == source.TextType || c.listed != nil && c.field().Tags {
		return text == "" || text == "?"
	}
	return cell.Missing([]byte(text)) && !slices.Contains(c.field().Categories, text)
}

// split returns the dictionary's codes for each distinct cell, which are nil where the labels are unknown.
func (c *answerColumns) split(names *dictionary, s syntax, uses []int) ([][]int32, error) {
	whole := newDictionary(c.field().Categories)
	if c.fixed != nil {
		whole = newDictionary(slices.Concat(c.field().Categories, c.fixed.Labels))
	}
	sets := make([][]int32, len(c.cells))
	for code, p := range c.cells {
		_, known := whole.spellings[p.text]
		noTags := p.text == "" && s.separator != "" && (c.field().Tags || !s.lists)
		noList := (s.lists || c.fixed != nil) && p.text == "None" // How Python prints that there is none.
		unlabelled := s.unlabelled != "" && categoryKey(p.text) == categoryKey(s.unlabelled)
		if unlabelled || !known && !noTags && (c.isMissing(p.text) || noList) {
			continue
		}
		tags := []string{p.text}
		if !known {
			var err error
			if tags, err = splitTags(p.text, s.separator); err != nil {
				return nil, c.r.errorAt(p, "%v", err)
			}
			if !isList(p.text) {
				tags = s.whole.rejoin(tags)
			}
		}
		sets[code] = []int32{}
		for _, tag := range tags {
			if v, ok := asNumber(tag); ok && v != math.Trunc(v) && !known && !names.literal {
				return nil, c.r.errorAt(p, "is a measurement, not a class or a tag; the labels are one column of classes or tags, or a column for each label").Trying("labels", "")
			}
			sets[code] = append(sets[code], names.use(tag, uses[code]))
		}
		if len(names.names) > source.MaxLabels {
			return nil, notice.Errorf(notice.TooLarge, "column %s has more than %d labels, which is the limit", quote(c.r.Fields[p.field].Name), source.MaxLabels)
		}
	}
	return sets, nil
}

func (c *answerColumns) finish(d *draft) error {
	s := c.findSyntax(&d.notes)
	dictionary := newDictionary(c.field().Categories)
	dictionary.literal = c.field().Categorical
	uses := c.answers.uses()
	sets, err := c.split(dictionary, s, uses)
	if err != nil {
		return err
	}
	dictionary.preferCommonest()
	names, position := dictionary.sorted()
	if c.field().Ordered {
		names, position = dictionary.names, dictionary.positions(dictionary.names)
	}
	if c.fixed != nil {
		names = c.fixed.Labels
		if position, err = c.savedPositions(dictionary); err != nil {
			return err
		}
	} else {
		if err := c.checkRepeats(sets, uses, names, &d.notes); err != nil {
			return err
		}
		c.noteHiddenSeparator(dictionary, s, &d.notes)
		c.noteReading(&d.notes, s, len(names))
		dictionary.noteSpellings(&d.notes, "classes")
	}
	for code, set := range sets {
		c.countCell(c.cells[code].text, set, uses[code])
		for k, tag := range set {
			if set[k] = position[tag]; set[k] == noCode {
				c.r.unseenLabels.add(dictionary.names[tag], uses[code])
			}
		}
		slices.Sort(set)
		sets[code] = slices.DeleteFunc(slices.Compact(set), func(j int32) bool { return j == noCode })
	}
	d.Schema.Labels, d.Schema.TagSeparator = names, s.separator
	if s.lists {
		d.Schema.TagSeparator = cmp.Or(s.separator, ",")
	}
	answers := &labelSets{codes: c.answers.codes, sets: sets}
	if c.areBallots() {
		return c.finishBallots(d, answers)
	}
	d.sets, d.Schema.LabelColumn = answers, c.field().Name
	return nil
}

// savedPositions returns the position of each code among a saved model's labels. Where the model had a column
// for each label and the file has only their numbers, as libsvm does, those count from 0.
func (c *answerColumns) savedPositions(d *dictionary) ([]int32, error) {
	labels := c.fixed.Labels
	position := d.positions(labels)
	numbered := c.fixed.LabelColumn == "" && (c.r.Padded || labels[0] == positionalLabel(0) || labels[0] == lists.Name(c.field().Name, 0))
	if !numbered || slices.ContainsFunc(position, func(j int32) bool { return j != noCode }) {
		return position, nil
	}
	for code, name := range d.names {
		j, err := strconv.Atoi(name)
		if err != nil || j < 0 || j >= len(labels) {
			return nil, fmt.Errorf("column %s has the label %s, but the model's labels are numbered 0 to %d", quote(c.field().Name), quote(name), len(labels)-1)
		}
		position[code] = int32(j)
	}
	return position, nil
}

func (c *answerColumns) finishBallots(d *draft, answers *labelSets) error {
	b := answers.ballots(len(d.Schema.Labels), nil)
	if c.listed == nil {
		b.Annotators = fieldNames(c.r.Fields, c.fields)
	} else {
		b.Annotators, c.annotator = c.listed.finish(&d.notes)
	}
	if b.Annotators != nil {
		b.Annotator = pick(c.annotator, b.Row)
	}
	b.Row = pick(c.row, b.Row)
	if c.byAnnotator {
		d.Schema.AnnotatorColumns = fieldNames(c.r.Fields, c.fields)
	} else {
		d.Schema.LabelColumn = c.field().Name
	}
	if c.listed != nil {
		b = d.mergeRepeats(b, c.separator)
	}
	d.Ballots = b
	if c.fixed != nil {
		return nil
	}
	return cmp.Or(d.dropAbstentions(c.noAnswer), d.noteBallots())
}

// countCell counts the uses of a cell that names no label.
func (c *answerColumns) countCell(text string, set []int32, uses int) {
	if set == nil && text != "" && text != "?" && cell.Missing([]byte(text)) {
		c.r.missingWords.add(text, uses)
	}
	switch {
	case c.areBallots():
	case set == nil:
		c.r.unknownLabels += uses
	case text == "" && !c.field().Tags:
		c.r.emptyTags += uses
	}
}

func (c *answerColumns) noteReading(n *notes, s syntax, labels int) {
	what := "column " + quote(c.field().Name)
	switch {
	case c.listed != nil:
		what = "the answers that are listed in " + what
	case c.byAnnotator:
		what = "the answers in " + count(len(c.fields), "column")
	}
	switch {
	case c.field().Tags && c.listed == nil:
	case s.lists:
		n.addf(noteLabels, "read %s as lists of %s", what, count(labels, "tag"))
	case s.separator == "":
		n.addf(noteLabels, "read %s as %s, one label each", what, count(labels, "class"))
	case s.separator == "," && c.separator == "":
		n.add(notice.Notef(noteLabels, `read %s as %s separated by ","`, what, count(labels, "tag")).Trying("tag-separator", noSeparator))
	default:
		n.addf(noteLabels, "read %s as %s separated by %q", what, count(labels, "tag"), s.separator)
	}
}
