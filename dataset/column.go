package dataset

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/clip2le/clip2le/dataset/internal/cell"
	"github.com/clip2le/clip2le/dataset/internal/source"
	"github.com/clip2le/clip2le/notice"
)

// content is what a feature column holds. Its first filled cell decides, and the rest must agree.
type content uint8

const (
	undecided content = iota
	numbers
	booleans
	words
	dates
)

// mostCategories is the most that a column of words gets without being declared categorical.
const mostCategories = 1000

// column reads one feature column. Numbers go straight to the grid; words and dates wait here.
type column struct {
	Column
	// field is the column's index in the file, or absent.
	field   int
	content content
	missing int
	words   *wordCells
	dates   *dateCells
	// exact holds the column's numbers or days before they become float32, or is nil.
	exact []float64
}

const absent = -1

type wordCells struct {
	*dictionary
	codes []int32
	// padded holds the code of each cell that had white space around it.
	padded map[string]int32
	// declared means that the user, the file or a model says that the column is categorical.
	declared bool
	// typed means that the file has nulls of its own, and says that the cells are strings. So NA is a word, and 01 a code.
	typed bool
	// hasFraction means that one of such strings is a number that is no code, such as 1.5 or -3.
	hasFraction             bool
	firstWord, firstNumber  place
	wordCount, numberCount  int
	isNumber, isPlaceholder []bool
	// position maps a code to its column among the categories, once all rows are in.
	position []int32
	// listLead is how many more of the distinct cells are lists than are not.
	listLead int
	// tags holds the columns of each code, in place of position, if the cells are lists.
	tags [][]int32
	// unfit says why lists cannot be used, if they cannot.
	unfit fate
}

type dateCells struct {
	dayFirst, monthFirst []float64
	// The first cells that can only be read one way, and the first that can be read both ways.
	provesDayFirst, provesMonthFirst, doubtful place
}

// read takes the column's cell of the current row, which is the i-th of its table, and returns what the grid should hold.
func (c *column) read(r *reader, i int) (float32, error) {
	if c.content == undecided {
		c.decide(r)
	}
	var v float32
	var err error
	switch c.content {
	case numbers:
		v, err = r.value(c.field)
	case booleans:
		v, err = r.flag(c.field)
	case dates:
		return 0, c.readDate(r, i)
	default:
		return c.readWord(r, i)
	}
	if errors.Is(err, cell.ErrWord) {
		return 0, c.strayWord(r, r.here(c.field))
	} else if err != nil {
		return 0, r.errorAt(r.here(c.field), "%v", err)
	}
	if isNaN(v) {
		c.missing++
	}
	return v, nil
}

func (c *column) strayWord(r *reader, p place) error {
	return r.errorAt(p, "is not a number, unlike other cells of the column; correct it, or say that the column holds categories or text").
		Trying("categorical", c.Name).Trying("text", c.Name)
}

func (c *column) decide(r *reader) {
	text := r.text(c.field)
	if cell.Missing(text) || cell.Placeholder(text) {
		return
	}
	c.content = words
	if _, err := r.value(c.field); !errors.Is(err, cell.ErrWord) {
		if r.Fields[c.field].Type != source.TextType {
			c.content = numbers
		}
	} else if _, ok := cell.ParseDate(text); ok {
		c.content = dates
	}
	if c.content != words && c.words != nil {
		c.missing, c.words = len(c.words.codes), nil
	}
}

func newWordCells(field source.Field, declared bool) *wordCells {
	w := &wordCells{dictionary: newDictionary(field.Categories), declared: declared}
	w.typed = field.Type == source.TextType || field.Categorical
	w.literal = w.typed
	switch {
	case field.Tags:
		w.listLead = settledLead
	case field.Categories != nil:
		w.listLead = -settledLead
	}
	return w
}

// settledLead is the lead of lists over other cells, or the reverse, at which a column's further cells are not looked at.
const settledLead = 20

// see weighs a cell that is new to the column.
func (w *wordCells) see(text []byte) {
	switch {
	case w.listLead == settledLead || w.listLead == -settledLead || cell.Missing(text) || cell.Placeholder(text):
	case isList(string(text)):
		w.listLead++
	default:
		w.listLead--
	}
}

func (w *wordCells) areLists() bool { return w.listLead > 0 }

func (c *column) readWord(r *reader, i int) (float32, error) {
	if c.words == nil {
		c.words = newWordCells(r.Fields[c.field], false)
	}
	w, text := c.words, r.text(c.field)
	_, known := w.spellings[string(text)]
	code := int32(noCode)
	if !known {
		w.see(text)
	}
	switch {
	case !known && !w.typed && cell.Missing(text), len(text) == 0:
		c.missing++
	case !known && !w.declared && !w.areLists() && len(w.names) > mostCategories:
		if !cell.Missing(text) && !cell.Placeholder(text) {
			w.count(r, c.field, isNumber(text, r.Mark))
		}
	default:
		if code = w.code(text); int(code) >= len(w.isNumber) && !w.declared {
			w.isNumber = append(w.isNumber, isNumber(text, r.Mark))
			w.isPlaceholder = append(w.isPlaceholder, cell.Placeholder(text) || cell.Missing(text))
		}
		if untrimmed := r.row.Untrimmed(c.field); len(untrimmed) > len(text) {
			w.notePadded(untrimmed, code)
		}
		if !w.declared && !w.isPlaceholder[code] {
			w.count(r, c.field, w.isNumber[code])
		}
	}
	if w.codes = append(w.codes[:i], code); c.content == undecided {
		return nan, nil
	}
	if len(w.names) > source.MaxCategories && !w.areLists() {
		return 0, notice.Errorf(notice.TooLarge, "column %s has more than %d categories, which is the limit", quote(c.Name), source.MaxCategories)
	}
	if w.typed && !w.declared && w.wordCount == 0 {
		return c.readSpeltNumber(r)
	}
	return 0, nil
}

// readSpeltNumber gives the grid the number that a string spells, in case the whole column is such.
func (c *column) readSpeltNumber(r *reader) (float32, error) {
	v, err := r.value(c.field)
	if err != nil {
		return 0, r.errorAt(r.here(c.field), "%v", err).Trying("categorical", c.Name)
	}
	return v, nil
}

// areSpeltNumbers reports whether strings are measurements in quotes: all are numbers, and they cannot be categories.
func (w *wordCells) areSpeltNumbers() bool {
	return w.typed && !w.declared && w.wordCount == 0 && w.numberCount > 0 && !w.areCodes()
}

// areCodes reports whether the numbers among a column's strings are categories, as postcodes are.
func (w *wordCells) areCodes() bool { return w.typed && !w.hasFraction && !w.mostlyDiffer() }

// mostlyDiffer reports whether the cells are too diverse to be categories.
func (w *wordCells) mostlyDiffer() bool {
	distinct, filled := len(w.names), w.wordCount+w.numberCount
	return distinct > mostCategories || distinct > 50 && 2*distinct > filled || distinct >= filled && filled >= 8
}

func isNumber(text []byte, mark cell.Mark) bool {
	_, err := cell.Number(text, mark)
	return !errors.Is(err, cell.ErrWord)
}

func (w *wordCells) count(r *reader, field int, number bool) {
	n, first := &w.wordCount, &w.firstWord
	if number {
		n, first = &w.numberCount, &w.firstNumber
		w.hasFraction = w.hasFraction || w.typed && bytes.ContainsFunc(r.text(field), func(c rune) bool { return c < '0' || c > '9' })
	}
	if *n++; *n == 1 {
		*first = r.here(field)
	}
}

func (c *column) readDate(r *reader, i int) error {
	if c.dates == nil {
		c.dates = &dateCells{dayFirst: slices.Repeat([]float64{math.NaN()}, i), monthFirst: slices.Repeat([]float64{math.NaN()}, i)}
	}
	d, text := c.dates, r.text(c.field)
	date, ok := parseDate(r.Fields[c.field], text)
	var first *place
	switch {
	case !ok && (cell.Missing(text) || cell.Placeholder(text)):
		date = cell.Date{DayFirst: math.NaN(), MonthFirst: math.NaN()}
		c.missing++
	case !ok && r.Fields[c.field].Date != nil:
		return r.errorAt(r.here(c.field), "is not a date in the format that the file declares")
	case !ok:
		return r.errorAt(r.here(c.field), "is not a date, unlike other cells of the column; write it as 2024-12-31").Trying("categorical", c.Name)
	case math.IsNaN(date.MonthFirst):
		first, date.MonthFirst = &d.provesDayFirst, date.DayFirst
	case math.IsNaN(date.DayFirst):
		first, date.DayFirst = &d.provesMonthFirst, date.MonthFirst
	case date.DayFirst != date.MonthFirst:
		first = &d.doubtful
	}
	if first != nil && !first.found() {
		*first = r.here(c.field)
	}
	d.dayFirst, d.monthFirst = append(d.dayFirst, date.DayFirst), append(d.monthFirst, date.MonthFirst)
	return nil
}

// parseDate goes by the field's declared format, if it has one.
func parseDate(field source.Field, text []byte) (cell.Date, bool) {
	if field.Date == nil {
		return cell.ParseDate(text)
	}
	t, ok := field.Date(string(text))
	return cell.Date{DayFirst: cell.Days(t), MonthFirst: cell.Days(t)}, ok
}

// settleDates picks the order of day and month, and leaves the chosen reading in dayFirst.
func (c *column) settleDates(r *reader) error {
	d := c.dates
	switch {
	case d.provesDayFirst.found() && d.provesMonthFirst.found():
		return r.errorAt(d.provesMonthFirst, "has the month first, but %s in %s has the day first", quote(d.provesDayFirst.text), r.rowName(d.provesDayFirst))
	case d.provesDayFirst.found():
		c.Kind = kindDayFirst
	case d.provesMonthFirst.found():
		c.Kind = kindMonthFirst
	case d.doubtful.found() && c.Kind != kindDayFirst && c.Kind != kindMonthFirst:
		return r.errorAt(d.doubtful, "could have the day or the month first; write dates as 2024-12-31").Trying("categorical", c.Name)
	case c.Kind == "":
		c.Kind = kindDate
	}
	if c.Kind == kindMonthFirst {
		d.dayFirst = d.monthFirst
	}
	return nil
}

// settleWords decides what a column of words becomes, and reports whether it is kept.
func (c *column) settleWords(r *reader) (keep bool, err error) {
	w := c.words
	if w.areLists() {
		return c.settleTags()
	}
	if !w.declared {
		if w.numberCount >= w.wordCount && !w.areCodes() {
			return false, c.strayWord(r, w.firstWord)
		}
		c.Kind = w.boolean()
		if c.Kind == "" && w.mostlyDiffer() {
			return false, nil
		}
		if w.numberCount > 0 && !w.areCodes() {
			return false, r.errorAt(w.firstWord, "is not a number, but %s in %s is; correct the column, or say that it holds categories",
				quote(w.firstNumber.text), r.rowName(w.firstNumber)).Trying("categorical", c.Name)
		}
	} else if !r.forced[c.field] {
		c.Kind = w.boolean()
	}
	if c.Kind == "" {
		c.Categories, w.position = w.sorted()
	}
	c.Spellings = w.otherSpellings(c.Column)
	return len(w.names) > 0, nil
}

// settleTags gives a column of lists a category for each tag, unless a schema has. It reports whether the column is kept.
func (c *column) settleTags() (keep bool, err error) {
	w, learning := c.words, c.Categories == nil
	tags := newDictionary(nil)
	w.tags = make([][]int32, len(w.names))
	for code, text := range w.names {
		names, err := splitTags(text, ";")
		if err != nil && learning {
			w.unfit = leftShortened
			return false, nil
		}
		if err != nil {
			return false, fmt.Errorf("column %s: %s %w", quote(c.Name), quote(text), err)
		}
		for _, name := range names {
			if v, number := asNumber(name); number && v != math.Trunc(v) && learning {
				w.unfit = leftUneven
				return false, nil
			}
			if !cell.Placeholder([]byte(text)) {
				w.tags[code] = append(w.tags[code], tags.code([]byte(name)))
			}
		}
	}
	if learning {
		if len(tags.names) == 0 || len(tags.names) > mostCategories && !w.declared {
			return false, nil
		}
		c.Categories, _ = tags.sorted()
	}
	c.Kind = kindTags
	position := tags.positions(c.Categories)
	if learning {
		c.Spellings = w.tagSpellings(c.Categories)
	}
	for code, set := range w.tags {
		for k, tag := range set {
			set[k] = position[tag]
		}
		slices.Sort(set)
		w.tags[code] = slices.Compact(set)
	}
	return true, nil
}

// boolean returns kindBoolean, and makes each code's position its value, if the words are only yes and no.
func (w *wordCells) boolean() string {
	position, letters := make([]int32, len(w.names)), ""
	for code, name := range w.names {
		v, ok := cell.Bool([]byte(name))
		if !ok {
			return ""
		}
		if position[code] = int32(v); len(name) == 1 {
			letters += strings.ToLower(name)
		}
	}
	if !slices.Contains([]string{"", "yn", "ny", "tf", "ft"}, letters) {
		return ""
	}
	w.position = position
	return kindBoolean
}
