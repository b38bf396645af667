package dataset

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/clip2le/clip2le/dataset/internal/source"
)

// UndeclaredError reports that nothing says which columns are the labels.
type UndeclaredError struct {
	// Path is the file.
	Path string
	// Likely names the columns that look like labels. It may be empty.
	Likely []string
	// Spec is the value of [Options.Labels] that selects them.
	Spec string

	columns, arrays, questions []string
}

func (e *UndeclaredError) Error() string {
	text := displayName(e.Path) + " does not say which columns are the labels"
	switch {
	case e.questions != nil:
		return fmt.Sprintf("%s; it has the answers to %s, in %s; likely the first", text, count(len(e.questions), "question"), some(e.questions))
	case len(e.arrays) > 1:
		return fmt.Sprintf("%s; it holds %s; name the array", text, strings.Join(e.arrays, ", "))
	case e.Likely == nil:
		return fmt.Sprintf("%s, and none of %s looks like one", text, some(e.columns))
	}
	return fmt.Sprintf("%s; likely %s", text, some(e.Likely))
}

// Unwrap returns the same error as a *[notice.Error], with the options to try.
func (e *UndeclaredError) Unwrap() error {
	err := badData("%s", e.Error()).Trying("labels", e.Spec)
	if e.Likely == nil {
		return err.Trying("labels-file", "").Trying("votes", "")
	}
	return err
}

// Command returns the given command line with the likely labels added, quoted for a POSIX shell.
func (e *UndeclaredError) Command(args ...string) string {
	spec := e.Spec
	if spec == "" {
		spec = "NAMES"
	}
	words := slices.Concat(args, []string{"--labels", spec})
	for k, word := range words {
		words[k] = shellQuote(word)
	}
	return strings.Join(words, " ")
}

// shellQuote also drops control characters, which a terminal would act on.
func shellQuote(word string) string { return shellescape.Quote(shellescape.StripUnsafe(word)) }

// sample describes the first rows of some columns.
type sample struct {
	// rows holds the cells as numbers, with NaN for words and gaps.
	rows [][]float32
	// Per column: whether all cells are 0/1, and the distinct cells if they are few.
	binary   []bool
	distinct []map[string]bool
	words    []bool
	tags     []bool
	empty    []bool
	// besideID means that the file also has a column named like an id.
	besideID bool
}

const mostClasses = 50

func takeSample(ctx context.Context, r *reader, fields []int) (*sample, error) {
	n := len(fields)
	s := &sample{binary: slices.Repeat([]bool{true}, n), distinct: make([]map[string]bool, n), words: make([]bool, n), tags: make([]bool, n), empty: make([]bool, n)}
	s.besideID = slices.ContainsFunc(r.Fields, func(f source.Field) bool { return namesID(f.Name) })
	for len(s.rows) < min(1000, 10+1_000_000/(n+1)) {
		if ok, err := r.next(ctx); err != nil {
			return nil, err
		} else if !ok {
			break
		}
		row := make([]float32, n)
		for k, field := range fields {
			v, err := r.flag(field)
			if err != nil {
				v, s.words[k] = nan, true
				s.tags[k] = s.tags[k] || strings.ContainsAny(string(r.text(field)), ";|[")
			}
			row[k], s.binary[k] = v, s.binary[k] && err == nil && (v == 0 || v == 1 || v == -1 || isNaN(v))
			if s.distinct[k] == nil {
				s.distinct[k] = map[string]bool{}
			}
			if len(s.distinct[k]) <= mostClasses {
				s.distinct[k][string(r.text(field))] = true
			}
		}
		s.rows = append(s.rows, row)
	}
	if s.rows == nil {
		return nil, errNoRows
	}
	for k := range fields {
		s.empty[k] = !s.words[k] && !slices.ContainsFunc(s.rows, func(row []float32) bool { return !isNaN(row[k]) })
		s.binary[k] = s.binary[k] && !s.empty[k]
	}
	return s, nil
}

// likely returns the positions of the columns that look most like labels.
func (s *sample) likely(names []string) []int {
	all := make([]int, len(names))
	for k := range all {
		all[k] = k
	}
	where := func(match func(k int) bool) []int {
		return slices.DeleteFunc(slices.Clone(all), func(k int) bool { return !match(k) })
	}
	if named := where(func(k int) bool {
		return slices.Contains([]string{"labels", "label", "tags", "class", "target"}, looseName(names[k]))
	}); len(named) == 1 {
		return named
	}
	if others := where(func(k int) bool { return !s.binary[k] }); len(others) > 0 {
		if after := all[others[len(others)-1]+1:]; len(after) > 1 {
			return after
		}
		if before := all[:others[0]]; len(before) > 1 {
			return before
		}
	}
	for lo := len(all) - 2; lo >= max(0, len(all)-1000); lo-- {
		if !slices.ContainsFunc(s.rows, func(row []float32) bool { return !sumsToOne(row[lo:]) }) {
			return all[lo:]
		}
	}
	if counts := s.counts(); counts > 0 {
		return all[len(all)-counts:]
	}
	if binary := where(func(k int) bool { return s.binary[k] }); len(binary) > 1 && len(binary) < len(all) {
		return binary
	}
	if s.allCounts() {
		return all
	}
	for _, single := range [][]int{
		where(func(k int) bool { return s.tags[k] }),
		where(func(k int) bool {
			return !s.empty[k] && (s.words[k] || k == len(all)-1) && len(s.distinct[k]) <= min(mostClasses, len(s.rows)/2)
		}),
	} {
		if len(single) > 0 {
			return single[len(single)-1:]
		}
	}
	return nil
}

// counts returns how many of the last columns are whole numbers with the same sum in every row, as votes often are, or 0.
func (s *sample) counts() int {
	const fewestRows = 5 // Fewer may have one sum by chance.
	sums, columns := make([]float32, len(s.rows)), len(s.binary)
	for n := 1; n <= columns && len(s.rows) >= fewestRows; n++ {
		for i, row := range s.rows {
			v := row[columns-n]
			if v < 0 || v != float32(int32(v)) {
				return 0
			}
			sums[i] += v
		}
		if n > 1 && sums[0] > 1 && slices.Min(sums) == slices.Max(sums) {
			return n
		}
	}
	return 0
}

// allCounts reports whether the columns look like nothing but votes: a few of them, all whole numbers, some above 1.
func (s *sample) allCounts() bool {
	const mostColumns = 30 // More are likelier pixels or word counts, with a class.
	cells := slices.Concat(s.rows...)
	return s.besideID && len(s.binary) > 1 && len(s.binary) <= mostColumns && slices.Contains(cells, 0) && slices.Max(cells) > 1 &&
		!slices.ContainsFunc(cells, func(v float32) bool { return v < 0 || v != float32(int32(v)) })
}

// undeclared looks at the first rows, and returns the error that tells the user what to run.
func undeclared(ctx context.Context, path string, r *reader, fields []int) error {
	if asked := questions(r.Fields); len(asked) > 1 {
		names := fieldNames(r.Fields, asked)
		return &UndeclaredError{Path: path, Likely: names[:1], Spec: names[0], questions: names}
	}
	s, err := takeSample(ctx, r, fields)
	if err != nil {
		return err
	}
	e := &UndeclaredError{Path: path, columns: fieldNames(r.Fields, fields), arrays: r.Contents}
	var likely []int
	for _, k := range s.likely(e.columns) {
		likely, e.Likely = append(likely, fields[k]), append(e.Likely, e.columns[k])
	}
	e.Spec = shortestSpec(r.Fields, likely)
	return e
}

// shortestSpec returns an option's value that selects the given fields.
func shortestSpec(all []source.Field, fields []int) string {
	for _, spec := range []string{fmt.Sprint("last:", len(fields)), fmt.Sprint("first:", len(fields)), commonStart(fieldNames(all, fields)) + "*"} {
		if found, _ := newSelector(all).resolve("", spec); len(fields) > 1 && slices.Equal(found, fields) {
			return spec
		}
	}
	return specOf(fieldNames(all, fields))
}

// commonStart returns the longest start that all names share.
func commonStart(names []string) string {
	if len(names) == 0 {
		return ""
	}
	start := names[0]
	for _, name := range names {
		for !strings.HasPrefix(name, start) {
			start = start[:len(start)-1]
		}
	}
	return strings.ToValidUTF8(start, "")
}
