package report

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/clip2le/clip2le/matrix"
)

func (v *view) correlation() section {
	text := "Blue labels go together, and orange ones exclude each other. Shares that sum to 1 lean to the negative. " +
		"A pattern in the soft labels that the given ones lack comes from the features, or from the method."
	if len(v.common) < v.Table.Labels.Cols {
		text += fmt.Sprintf(" These are the %d most common of %d labels.", len(v.common), v.Table.Labels.Cols)
	}
	of := func(caption string, values *matrix.Dense) heatmap {
		return v.heatmap(caption, v.common, func(a, b int) float64 { return v.correlate(values, a, b) }, twoDecimals)
	}
	return section{
		Title: "Label correlation", Paragraphs: []string{text},
		Heatmaps: []heatmap{of("The given labels", v.Table.Labels), of("The soft labels", v.Result.Distribution)},
	}
}

// correlate returns the correlation of two columns over the sampled rows where both are known, or NaN if one is
// constant, or if they are the same.
func (v *view) correlate(values *matrix.Dense, a, b int) float64 {
	var xs, ys []float64
	for _, i := range v.sample {
		if x, y := float64(values.Row(i)[a]), float64(values.Row(i)[b]); !math.IsNaN(x + y) {
			xs, ys = append(xs, x), append(ys, y)
		}
	}
	if a == b || len(xs) < 2 || stat.StdDev(xs, nil) < 1e-9 || stat.StdDev(ys, nil) < 1e-9 {
		return math.NaN()
	}
	return stat.Correlation(xs, ys, nil)
}
