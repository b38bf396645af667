package prepare

import (
	"github.com/clip2le/clip2le/internal/duplicate"
	"github.com/clip2le/clip2le/matrix"
)

// Checked is what is already known about a pair of matrices. Every stage can be called on its own,
// and so would otherwise scan them again. It speaks of those very matrices only, so it stays true
// where a stage puts others in their place. The zero value knows nothing.
type Checked struct {
	features, labels matrix.Matrix
	duplicates       *duplicate.Groups
}

// MarkChecked records that the matrices have passed [Check], and which rows of the features are duplicates.
func MarkChecked(features, labels matrix.Matrix, duplicates duplicate.Groups) Checked {
	return Checked{features: features, labels: labels, duplicates: &duplicates}
}

// Covers reports whether x itself is one of the checked matrices.
func (c Checked) Covers(x matrix.Matrix) bool {
	return x != nil && (x == c.features || x == c.labels)
}

// Check is [Check], unless c covers x.
func (c Checked) Check(what string, x matrix.Matrix) error {
	if c.Covers(x) {
		return nil
	}
	return Check(what, x)
}

// Duplicates returns the groups of duplicates among the rows of x. It looks for them unless x is the checked features.
func (c Checked) Duplicates(x matrix.Matrix) duplicate.Groups {
	if c.duplicates != nil && x == c.features {
		return *c.duplicates
	}
	return duplicate.Find(x)
}
