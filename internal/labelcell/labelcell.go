// Package labelcell reads the cells of a label matrix, and fills the unknown ones.
//
// A cell is 1, 0, or NaN for unknown. Any other value is a noisy label, and is positive above 0.5.
package labelcell

import (
	"slices"

	"github.com/clip2le/clip2le/matrix"
)

// Positive reports whether a cell is known and counts as 1.
func Positive(cell float32) bool { return cell > 0.5 }

// Negative reports whether a cell is known and counts as 0.
func Negative(cell float32) bool { return cell <= 0.5 }

// Known reports whether a cell is not NaN.
func Known(cell float32) bool { return cell == cell }

// Labelled reports whether any of a row's cells is known.
func Labelled(row []float32) bool { return slices.ContainsFunc(row, Known) }

// Count returns the numbers of a row's positive and known cells.
func Count(row []float32) (positive, known int) {
	for _, cell := range row {
		if Positive(cell) {
			positive++
		}
		if Known(cell) {
			known++
		}
	}
	return positive, known
}

// HasTags reports whether some row has several positive labels.
func HasTags(labels *matrix.Dense) bool {
	for i := range labels.Rows {
		if positive, _ := Count(labels.Row(i)); positive > 1 {
			return true
		}
	}
	return false
}

// Positives lists the positive labels of a row.
func Positives(row []float32) []int {
	var labels []int
	for j, cell := range row {
		if Positive(cell) {
			labels = append(labels, j)
		}
	}
	return labels
}

// Rates returns each label's mean over its known cells, within [0, 1]. Where a label is never known
// to be negative, as when only positives were recorded, that mean would be 1, so its unknown cells count as 0.
func Rates(labels *matrix.Dense) []float32 {
	sums, known := make([]float64, labels.Cols), make([]int, labels.Cols)
	hasNegative := make([]bool, labels.Cols)
	for i := range labels.Rows {
		for j, cell := range labels.Row(i) {
			if Known(cell) {
				sums[j] += float64(cell)
				known[j]++
				hasNegative[j] = hasNegative[j] || Negative(cell)
			}
		}
	}
	rates := make([]float32, labels.Cols)
	for j, sum := range sums {
		cells := known[j]
		if !hasNegative[j] {
			cells = max(labels.Rows, 1)
		}
		rates[j] = float32(min(max(sum/float64(cells), 0), 1))
	}
	return rates
}

// Fill returns a copy of the labels in which each unknown cell holds its label's rate.
func Fill(labels *matrix.Dense, rates []float32) *matrix.Dense {
	filled := labels.Clone()
	for i := range filled.Rows {
		row := filled.Row(i)
		for j, cell := range row {
			if !Known(cell) {
				row[j] = rates[j]
			}
		}
	}
	return filled
}

// Filled is [Fill] with the labels' own [Rates].
func Filled(labels *matrix.Dense) *matrix.Dense { return Fill(labels, Rates(labels)) }

// Rounded returns a copy of the labels in which each known cell is exactly 0 or 1.
func Rounded(labels *matrix.Dense) *matrix.Dense {
	rounded := labels.Clone()
	for k, cell := range rounded.Data {
		switch {
		case Positive(cell):
			rounded.Data[k] = 1
		case Negative(cell):
			rounded.Data[k] = 0
		}
	}
	return rounded
}
