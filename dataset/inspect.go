package dataset

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/votes"
)

// Summary says how a file was understood.
type Summary struct {
	Path   string `json:"path"`
	Format string `json:"format"`
	Rows   int    `json:"rows"`
	// Features counts the encoded columns, and Labels the labels.
	Features int  `json:"features"`
	Labels   int  `json:"labels"`
	TestRows int  `json:"test_rows"`
	Sparse   bool `json:"sparse"`
	HasTruth bool `json:"has_truth"`
	// Missing counts the encoded feature cells that will be filled.
	Missing int `json:"missing"`
	// Positives counts, for each of Schema.Labels, the rows that have it.
	Positives []int `json:"positives"`
	// Cardinality is the mean number of positive labels in a row.
	Cardinality float64 `json:"cardinality"`
	// Ballots counts people's answers, if the labels came as votes, and Annotators the people with ids.
	Ballots    int `json:"ballots,omitempty"`
	Annotators int `json:"annotators,omitempty"`
	// Schema gives each column's role.
	Schema Schema `json:"schema"`
	// Notices is what [Table.Notices] would be, and Problems warns of what deserves a second look.
	Notices, Problems []notice.Note `json:"-"`
}

// Inspect reads a file as [Load] does, and describes it. A file that does not
// declare its labels is described without them, and that is its first problem.
func Inspect(ctx context.Context, path string, opts Options) (*Summary, error) {
	var problems notes
	l := loading{path: path, opts: opts, unlabelled: opts.LabelsOptional}
	d, err := l.load(ctx)
	if _, undeclared := errors.AsType[*UndeclaredError](err); undeclared && rereadable(path) {
		advice, _ := errors.AsType[*notice.Error](err)
		problems.add(notice.Note{Kind: noteProblem, Text: err.Error(), Try: advice.Try})
		l.unlabelled = true
		d, err = l.load(ctx)
	}
	if err != nil {
		return nil, err
	}
	s := &Summary{Path: path, Format: d.format, Schema: d.Schema, TestRows: d.TestRows, HasTruth: d.Truth != nil, Positives: []int{}}
	s.describeFeatures(d.Features, &problems)
	if d.Ballots != nil {
		s.describeBallots(d.Ballots)
		if _, err := d.table(); err != nil {
			return nil, inFile(path, err)
		}
	}
	if d.Labels != nil || d.sets != nil {
		s.describeLabels(d, &problems)
	}
	if ids := repeats(d.IDs); ids > 0 {
		problems.addf(noteProblem, "%s with the id of an earlier row", count(ids, "row"))
	}
	for k := range problems {
		problems[k].Warning = true
	}
	s.Notices, s.Problems = d.notes, problems
	return s, nil
}

func (s *Summary) describeBallots(b *votes.Ballots) {
	s.Schema.Votes, s.Annotators = true, len(b.Annotators)
	people := 0.0
	for k := range b.Len() {
		people += float64(b.People(k))
	}
	s.Ballots = int(math.Round(people))
}

// positives appends the labels that row i has.
func (d *draft) positives(dst []int32, i int) []int32 {
	if d.Labels == nil {
		return append(dst, d.sets.sets[d.sets.codes[i]]...)
	}
	for j, v := range d.Labels.Row(i) {
		if v == 1 {
			dst = append(dst, int32(j))
		}
	}
	return dst
}

func (s *Summary) describeFeatures(x matrix.Matrix, problems *notes) {
	s.Rows, s.Features = x.Dims()
	first, varies, filled := slices.Repeat([]float32{nan}, s.Features), make([]bool, s.Features), make([]int, s.Features)
	see := func(j int, v float32) {
		if filled[j]++; isNaN(v) {
			s.Missing++
		} else if isNaN(first[j]) {
			first[j] = v
		} else if v != first[j] {
			varies[j] = true
		}
	}
	switch x := x.(type) {
	case *matrix.Sparse:
		s.Sparse = true
		for k, v := range x.Val {
			see(int(x.Col[k]), v)
		}
	case *matrix.Dense:
		for i := range x.Rows {
			for j, v := range x.Row(i) {
				see(j, v)
			}
		}
	}
	var constant []string
	for j, name := range s.Schema.Features.EncodedNames() {
		if filled[j] < s.Rows {
			see(j, 0)
		}
		if !varies[j] {
			constant = append(constant, name)
		}
	}
	if constant != nil {
		problems.addf(noteProblem, "%s with one value throughout: %s", count(len(constant), "feature"), some(constant))
	}
}

func (s *Summary) describeLabels(d *draft, problems *notes) {
	s.Labels = len(s.Schema.Labels)
	s.Positives = make([]int, s.Labels)
	none, all, total := 0, 0, 0
	var positives []int32
	for i := range s.Rows {
		positives = d.positives(positives[:0], i)
		for _, j := range positives {
			s.Positives[j]++
		}
		total += len(positives)
		switch len(positives) {
		case 0:
			none++
		case s.Labels:
			all++
		}
	}
	s.Cardinality = float64(total) / float64(s.Rows)
	var never, always tally
	for j, n := range s.Positives {
		switch n {
		case 0:
			never.add(s.Schema.Labels[j], 1)
		case s.Rows:
			always.add(s.Schema.Labels[j], 1)
		}
	}
	never.report(problems, noteProblem, "label", "%s that no row has: %s")
	always.report(problems, noteProblem, "label", "%s that every row has: %s")
	if none > 0 {
		problems.addf(noteProblem, "%s without a positive label", count(none, "row"))
	}
	if all > 0 {
		problems.addf(noteProblem, "%s with every label", count(all, "row"))
	}
	if s.Labels < 2 {
		problems.addf(noteProblem, "a distribution needs at least two labels")
	}
}

// String lays the summary out for a terminal.
func (s *Summary) String() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	line := func(name, format string, args ...any) { fmt.Fprintf(w, "%s\t%s\n", name, fmt.Sprintf(format, args...)) }
	line("file", "%s (%s)", printable(displayName(s.Path)), printable(s.Format))
	line("rows", "%d", s.Rows)
	if s.TestRows > 0 {
		line("test rows", "the last %d", s.TestRows)
	}
	if s.Schema.ID != "" {
		line("id", "%s", quote(s.Schema.ID))
	}
	line("features", "%d, %s", s.Features, map[bool]string{false: "dense", true: "sparse"}[s.Sparse])
	if s.Schema.Shape != nil {
		line("  shape", "%s", strings.ReplaceAll(strings.Trim(fmt.Sprint(s.Schema.Shape), "[]"), " ", " x "))
	}
	kinds := map[string][]string{}
	for _, c := range s.Schema.Features {
		kind, _, _ := strings.Cut(c.Kind, "-")
		if c.Categories != nil && kind == "" {
			kind = "categorical"
		} else if kind == "" {
			kind = "numeric"
		}
		kinds[kind] = append(kinds[kind], c.Name)
	}
	for _, c := range s.Schema.Content {
		kinds[c.Kind] = append(kinds[c.Kind], c.Name)
	}
	for _, kind := range []string{"numeric", "categorical", kindTags, kindBoolean, kindDate, ContentText, ContentImage} {
		if names := kinds[kind]; names != nil {
			line("  "+kind, "%s: %s", count(len(names), "column"), some(names))
		}
	}
	if s.Ballots > 0 {
		line("ballots", "%d, %.2f a row; the labels are each row's commonest answers", s.Ballots, float64(s.Ballots)/float64(s.Rows))
	}
	if s.Annotators > 0 {
		line("annotators", "%d", s.Annotators)
	}
	line("labels", "%d, %.2f a row", s.Labels, s.Cardinality)
	const most = 30
	for j, n := range s.Positives[:min(len(s.Positives), most, len(s.Schema.Labels))] {
		name := printable(s.Schema.Labels[j])
		if len(name) > 60 {
			name = quote(s.Schema.Labels[j])
		}
		line("", "%*d  %s", len(strconv.Itoa(s.Rows)), n, name)
	}
	if len(s.Positives) > most {
		line("", "and %d more", len(s.Positives)-most)
	}
	line("truth", "%s", map[bool]string{false: "none", true: "present, for scoring only"}[s.HasTruth])
	for _, note := range s.Notices {
		line("note", "%s", note.Text)
	}
	for _, problem := range s.Problems {
		line("problem", "%s", problem.Text)
	}
	w.Flush()
	return text.String()
}

// printable quotes text that has characters which a terminal would act on or hide.
func printable(text string) string {
	if strings.ContainsFunc(text, func(c rune) bool { return !unicode.IsPrint(c) }) {
		return strconv.Quote(text)
	}
	return text
}
