package learn

import (
	"slices"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/matrix"
)

// givenDegrees returns the distributions that a table has for its labels, if the task trains on such, and otherwise nil.
func givenDegrees(table *dataset.Table, task Task) *matrix.Dense {
	if !table.Soft || !task.complete() || table.Ballots != nil {
		return nil
	}
	return table.Truth
}

// checkDegrees finds what keeps a table's own distributions from being learnt.
func checkDegrees(table *dataset.Table) error {
	degrees, labels := table.Truth, table.Labels
	if matrix.Check(degrees) != nil || degrees.Rows != labels.Rows || degrees.Cols != labels.Cols {
		return badData("the table's distributions do not have the shape of its labels")
	}
	if k := slices.IndexFunc(degrees.Data, func(v float32) bool { return v < 0 || v > 1 }); k >= 0 {
		return badData("row %d (from 0) has the degree %g; degrees lie between 0 and 1", k/degrees.Cols, degrees.Data[k])
	}
	return nil
}

// asClasses reads distributions for [Classify]. It returns them with unknown degrees as 0, and labels
// that mark each row's largest. A row with no degree above 0 has no positive label.
func asClasses(given *matrix.Dense) (degrees, labels *matrix.Dense) {
	degrees, labels = labelcell.Fill(given, make([]float32, given.Cols)), matrix.NewDense(given.Dims())
	for i := range degrees.Rows {
		largest := kernel.Max(degrees.Row(i))
		for j, degree := range degrees.Row(i) {
			if degree == largest && degree > 0 {
				labels.Row(i)[j] = 1
			}
		}
	}
	return degrees, labels
}
