package evaluate

import (
	"slices"

	"gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/stat"
)

// AUROC returns the area under the ROC curve: the chance that a positive case has a higher score
// than a negative one, where a tie counts half. It is 0.5 unless there are cases of both sorts.
func AUROC(scores []float64, positive []bool) float64 {
	if !slices.Contains(positive, true) || !slices.Contains(positive, false) {
		return 0.5
	}
	scores, positive = slices.Clone(scores), slices.Clone(positive)
	stat.SortWeightedLabeled(scores, positive, nil)
	truePositives, falsePositives, _ := stat.ROC(nil, scores, positive, nil)
	return integrate.Trapezoidal(falsePositives, truePositives)
}
