package enhance

import (
	"math"
	"slices"

	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/internal/scale"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
)

// badData returns an error about a method's input.
func badData(format string, args ...any) error { return notice.Errorf(notice.BadData, format, args...) }

// check reports what makes in unusable. Every method calls it first.
func (in Input) check() error {
	if !in.Checked.Covers(in.Labels) {
		if err := checkLabels(in.Labels); err != nil {
			return err
		}
	}
	if in.Labels.Rows == 0 || in.Labels.Cols == 0 {
		return badData("nothing to enhance: the labels are %d x %d", in.Labels.Rows, in.Labels.Cols)
	}
	if !in.Checked.Covers(in.Features) {
		if err := checkFinite("features", in.Features, in.Labels.Rows); err != nil {
			return err
		}
	}
	if in.Codes == nil {
		return nil
	}
	if err := checkFinite("feature codes", in.Codes.Feature, in.Labels.Rows); err != nil {
		return err
	}
	if in.Codes.Feature.Cols == 0 {
		return badData("feature codes: there are no columns")
	}
	if in.Codes.Label == nil {
		return nil
	}
	return checkFinite("label codes", in.Codes.Label, in.Labels.Rows)
}

// checkForPosterior checks the fields that only [Posterior] reads.
func (in Input) checkForPosterior() error {
	rows, labels := in.Labels.Dims()
	if in.Codes != nil && len(in.Codes.HeldBack) > 0 {
		held := in.Codes.HeldBack
		if !slices.IsSorted(held) || held[0] < 0 || held[len(held)-1] >= rows {
			return badData("the held-back rows must rise and lie from 0 to %d", rows-1)
		}
	}
	if in.Ballots != nil {
		if err := in.Ballots.Check(rows, labels); err != nil {
			return badData("%w", err)
		}
	}
	if in.Known != nil {
		if err := in.Known.check(rows, labels); err != nil {
			return err
		}
	}
	if err := in.checkEvidence(); err != nil {
		return err
	}
	if in.Blocks == nil {
		return nil
	}
	_, cols := in.Features.Dims()
	return in.Blocks.check(cols)
}

// checkEvidence checks the verified rows, the predictions, and what is said of the annotators and the labels.
func (in Input) checkEvidence() error {
	rows, labels := in.Labels.Dims()
	if in.Machines != nil && (in.Ballots == nil || len(in.Machines) != len(in.Ballots.Annotators)) {
		return badData("Machines must have an entry for each annotator of the ballots")
	}
	if in.LabelNames != nil && len(in.LabelNames) != labels {
		return badData("there are %d labels, and %d names for them", labels, len(in.LabelNames))
	}
	for _, p := range in.Predictions {
		if matrix.Check(p.Logits) != nil || p.Logits.Rows != rows || p.Logits.Cols != labels {
			return badData("%s: the logits must be %d x %d", p.Name, rows, labels)
		}
	}
	v := in.Verified
	if v == nil {
		return nil
	}
	if matrix.Check(v.Values) != nil || v.Values.Rows != len(v.Rows) || v.Values.Cols != labels {
		return badData("the verified rows need %d values each", labels)
	}
	for k, i := range v.Rows {
		if i < 0 || i >= rows {
			return badData("verified row %d is outside the data, whose rows are 0 to %d", i, rows-1)
		}
		if positive, _ := labelcell.Count(v.Values.Row(k)); positive != 1 && !in.hasTags() {
			return badData("verified row %d has %d labels, and the table has one class a row", i, positive)
		}
	}
	return nil
}

// hasTags reports whether a row may have several labels.
func (in Input) hasTags() bool {
	if in.Ballots != nil {
		return in.Ballots.HasTags()
	}
	return labelcell.HasTags(in.Labels)
}

func (b *Blocks) check(cols int) error {
	sum := 0
	for _, width := range b.Widths {
		if width < 0 {
			return badData("a block of features has the width %d", width)
		}
		sum += width
	}
	if sum != cols {
		return badData("the blocks have %d columns in all, and the features %d", sum, cols)
	}
	return nil
}

func (k *KnownRows) check(rows, labels int) error {
	if len(k.Rows) == 0 {
		return badData("there are no known rows to calibrate with")
	}
	if err := checkDegrees("known rows", k.Values, len(k.Rows), labels); err != nil {
		return err
	}
	seen := make(map[int]bool, len(k.Rows))
	for _, i := range k.Rows {
		if i < 0 || i >= rows {
			return badData("known row %d is outside the data, whose rows are 0 to %d", i, rows-1)
		}
		if seen[i] {
			return badData("known row %d is given twice", i)
		}
		seen[i] = true
	}
	return nil
}

// checkDegrees reports whether d has that shape, and rows that can be made to sum to 1.
func checkDegrees(what string, d *matrix.Dense, rows, cols int) error {
	if err := matrix.Check(d); err != nil {
		return badData("%s: %w", what, err)
	}
	if d.Rows != rows || d.Cols != cols || cols == 0 {
		return badData("%s: the matrix is %d x %d, but %d x %d is needed", what, d.Rows, d.Cols, rows, max(cols, 1))
	}
	for i := range rows {
		least, most := slices.Min(d.Row(i)), slices.Max(d.Row(i))
		if !(least >= 0 && most > 0 && most <= math.MaxFloat32) {
			return badData("%s: row %d must hold finite values that are not negative and not all zero", what, i+1)
		}
	}
	return nil
}

// checkLabels reports whether labels is a well-formed matrix with no infinite cell.
func checkLabels(labels *matrix.Dense) error {
	if err := matrix.Check(labels); err != nil {
		return badData("labels: %w", err)
	}
	for k, v := range labels.Data {
		if math.IsInf(float64(v), 0) {
			return badData("labels: row %d, column %d is %g; use 0, 1, or NaN for unknown", k/labels.Cols+1, k%labels.Cols+1, v)
		}
	}
	return nil
}

// checkFinite reports whether x is a well-formed matrix with so many rows of finite values.
func checkFinite(what string, x matrix.Matrix, rows int) error {
	if err := matrix.Check(x); err != nil {
		return badData("%s: %w", what, err)
	}
	n, _ := x.Dims()
	if n != rows {
		return badData("the %s have %d rows but the labels have %d", what, n, rows)
	}
	for i := range rows {
		_, values := scale.StoredRow(x, i)
		for _, v := range values {
			if v-v != 0 {
				return badData("%s: row %d holds %g; fill missing cells first", what, i+1, v)
			}
		}
	}
	return nil
}

// standardised returns a copy of x whose columns have unit scale. Mostly empty data stays sparse.
func standardised(x matrix.Matrix) matrix.Matrix {
	x = scale.Canonical(x)
	return scale.Fit(x).Apply(x)
}

// neverPositive returns the labels that are positive in no row.
func neverPositive(labels *matrix.Dense) []int {
	seen := make([]bool, labels.Cols)
	for i := range labels.Rows {
		for j, v := range labels.Row(i) {
			seen[j] = seen[j] || labelcell.Positive(v)
		}
	}
	var never []int
	for j := range seen {
		if !seen[j] {
			never = append(never, j)
		}
	}
	return never
}
