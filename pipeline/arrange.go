package pipeline

import (
	"slices"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/export"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/votes"
)

// Arrange returns what the model takes of the table, with the columns in the model's order.
func Arrange(table *dataset.Table, model *export.Model) (*dataset.Table, error) {
	if table == nil || table.Features == nil {
		return nil, badData("the table has no features; beside text or images alone, set them to matrix.NewDense(rows, 0)")
	}
	schema := model.Info().Schema
	features, err := arrange(table.Features, table.Schema.Features, schema.Features)
	if err != nil {
		return nil, err
	}
	arranged := &dataset.Table{Features: withOffsets(features, table.Schema.Features, schema.Features)}
	for _, spec := range schema.Content {
		k := slices.IndexFunc(table.Content, func(c dataset.ContentColumn) bool { return c.Name == spec.Name && c.Kind == spec.Kind })
		if k < 0 {
			return nil, badData("the model needs the %s column %q, which the table lacks", spec.Kind, spec.Name)
		}
		arranged.Content = append(arranged.Content, table.Content[k])
	}
	if table.Labels == nil || !model.Has(export.Labels) {
		return arranged, nil
	}
	have, want := columns(table.Schema.Labels), columns(schema.Labels)
	labels, err := arrange(table.Labels, have, want)
	if err != nil {
		return nil, err
	}
	arranged.Labels = matrix.ToDense(labels)
	if table.Ballots == nil {
		return arranged, nil
	}
	if err := table.Ballots.Check(table.Rows(), table.Labels.Cols); err != nil {
		return nil, badData("%w", err)
	}
	counts, err := arrange(countsForModel(table, model.Info().Machines), have, want)
	if err != nil {
		return nil, err
	}
	arranged.Ballots = votes.FromCounts(matrix.ToDense(counts))
	return arranged, nil
}

func columns(names []string) (cs dataset.Columns) {
	for _, name := range names {
		cs = append(cs, dataset.Column{Name: name})
	}
	return cs
}

// arrange returns m, whose columns are have, with the columns want. A category that m lacks is all zeros.
func arrange(m matrix.Matrix, have, want dataset.Columns) (matrix.Matrix, error) {
	from, to := have.EncodedNames(), want.EncodedNames()
	if err := matrix.Check(m); err != nil {
		return nil, badData("%w", err)
	}
	if have == nil || slices.Equal(from, to) {
		return m, nil
	}
	rows, cols := m.Dims()
	if cols != len(from) {
		return nil, badData("the schema names %d columns, and the matrix has %d", len(from), cols)
	}
	categorical := make(map[string]bool)
	for _, c := range have {
		categorical[c.Name] = c.Categories != nil
	}
	for _, c := range want {
		if is, ok := categorical[c.Name]; !ok {
			return nil, badData("the model needs the column %q, which the table lacks", c.Name)
		} else if is != (c.Categories != nil) {
			return nil, badData("the column %q holds categories in only one of the model and the table", c.Name)
		}
	}
	target := make(map[string]int32)
	for j, name := range to {
		target[name] = int32(j)
	}
	moves := make([]int32, cols)
	for j, name := range from {
		if at, ok := target[name]; ok {
			moves[j] = at
		} else {
			moves[j] = -1
		}
	}
	return moveColumns(matrix.ToSparse(m), moves, rows, len(to)), nil
}

// moveColumns puts column j of s in column moves[j] of the result, and drops it if that is negative.
func moveColumns(s *matrix.Sparse, moves []int32, rows, width int) *matrix.Sparse {
	result, row := matrix.NewSparse(width), make([]float32, width)
	var cols []int32
	var values []float32
	for i := range rows {
		cols, values = cols[:0], values[:0]
		oldCols, oldValues := s.Row(i)
		for k, j := range oldCols {
			if at := moves[j]; at >= 0 {
				cols, row[at] = append(cols, at), oldValues[k]
			}
		}
		slices.Sort(cols)
		for _, at := range cols {
			values = append(values, row[at])
		}
		result.AppendRow(cols, values)
	}
	return result
}

// withOffsets returns m, whose columns are want, with their offsets subtracted in place of those that it had.
func withOffsets(m matrix.Matrix, have, want dataset.Columns) matrix.Matrix {
	had := make(map[string]float64)
	for _, c := range have {
		had[c.Name] = c.Offset
	}
	shifts, width := make(map[int]float64), 0
	for _, c := range want {
		if had[c.Name] != c.Offset {
			shifts[width] = had[c.Name] - c.Offset
		}
		width += max(1, len(c.Categories))
	}
	if _, cols := m.Dims(); len(shifts) == 0 || cols != width {
		return m
	}
	shifted := matrix.ToDense(m).Clone()
	for j, shift := range shifts {
		for i := range shifted.Rows {
			shifted.Row(i)[j] = float32(float64(shifted.Row(i)[j]) + shift)
		}
	}
	return shifted
}
