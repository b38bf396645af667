// Package findings puts a fit's results into plain words, row by row. The report and the review page
// both draw on it, so they tell one story. It only looks up and counts what the model has estimated.
package findings

import (
	"cmp"
	"slices"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
)

// Findings is a table and its result, indexed by row. It does not change, and is safe for concurrent use.
type Findings struct {
	Table *dataset.Table
	// Result holds the suspects too.
	Result *clip2le.Result
	// HasTags says that a row may have several labels.
	HasTags bool
	// Order lists the labels as a reader expects them: the steps of a scale rise.
	Order []int

	// suspects is in the table's order, or is nil. cleaned is nil unless one fit saw all the rows.
	suspects []enhance.Suspect
	cleaned  []enhance.CleanLabel
	// ballots lists each row's ballots, or is nil.
	ballots [][]int32
}

// New indexes a result.
func New(table *dataset.Table, result *clip2le.Result) *Findings {
	f := &Findings{Table: table, Result: result, HasTags: table.HasTags(), Order: labelOrder(table, cmp.Or(result.FullFit, result.Fit))}
	if result.Suspects != nil {
		f.suspects = make([]enhance.Suspect, table.Rows())
	}
	for _, s := range result.Suspects {
		f.suspects[s.Row] = s
	}
	if result.FullFit != nil {
		f.cleaned = result.FullFit.Cleaned()
	}
	if table.Ballots != nil {
		f.ballots = make([][]int32, table.Rows())
		for k, i := range table.Ballots.Row {
			f.ballots[i] = append(f.ballots[i], int32(k))
		}
	}
	return f
}

func labelOrder(table *dataset.Table, fit *enhance.Fit) []int {
	order := make([]int, table.Labels.Cols)
	for j := range order {
		order[j] = j
	}
	if fit != nil && fit.Steps() != nil {
		steps := fit.Steps()
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(steps[a], steps[b]) })
	}
	return order
}

// Kind returns the kind of labels that was taken. It is empty for a method that has no such notion.
func (f *Findings) Kind() (kind enhance.LabelKind, guessed bool) {
	if f.Result.Fit == nil {
		return "", false
	}
	return f.Result.Fit.LabelsAre()
}

// Largest returns the places of the n largest values, largest first.
func Largest[T cmp.Ordered](values []T, n int) []int {
	places := make([]int, len(values))
	for j := range places {
		places[j] = j
	}
	slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(values[b], values[a]) })
	return places[:min(n, len(places))]
}

// Without returns the labels that are not among the others.
func Without(labels, others []int) []int {
	return slices.DeleteFunc(slices.Clone(labels), func(j int) bool { return slices.Contains(others, j) })
}
