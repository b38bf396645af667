package experiment

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/clip2le/clip2le/internal/tabular"
)

// headlineTable sets posterior's Chebyshev distance beside the best of the paper's sixteen columns.
func (r *recovery) headlineTable() tabular.Table {
	t := tabular.Table{
		Title: "Chebyshev: posterior against the paper's best figure",
		Note: fmt.Sprintf("Lower is better. Each ratio is the figure on its left over the paper's best, among eight methods with and without CLIP2LE. "+
			"A tie is equal to the paper's three decimals. The last posterior is given the true distributions of %d random rows, "+
			"and is scored on the other rows.", knownRows),
		Header: []string{
			"Set", uniform, softmax, "Paper's best", posterior, "Ratio", "Without CLIP2LE", "Ratio without",
			fmt.Sprintf("With %d known rows", knownRows), "Ratio known",
		},
		Keys: 1,
	}
	runs := []slot{{variant: with}, {variant: without}, {variant: with, known: true}}
	ratios, tallies := make([][]float64, len(runs)), make([]tally, len(runs))
	for _, set := range r.sets {
		row := tabular.Texts(set.name)
		for _, method := range baselines {
			row = append(row, meanCell(chebyshev.values(r.outcomes[slot{set: set.name, variant: without, method: method}])))
		}
		best, ok := paperBest[set.name]
		row = append(row, tabular.Cell{})
		if ok && set.benchmark {
			row[len(row)-1] = tabular.Number("%.3f", best)
		}
		for k, run := range runs {
			run.set, run.method = set.name, posterior
			cell, ratio := meanCell(chebyshev.values(r.outcomes[run])), tabular.Cell{}
			if run.known && set.rows <= knownRows {
				cell.Text = "too few rows"
			}
			if ok && set.benchmark && cell.Value != nil {
				ratio = tabular.Number("%.3f", *cell.Value/best)
				ratios[k] = append(ratios[k], *ratio.Value)
				tallies[k].add(math.Round(1000*best) - math.Round(1000**cell.Value))
			}
			row = append(row, cell, ratio)
		}
		t.Rows = append(t.Rows, row)
	}
	means, counts := tabular.Texts("Geometric mean", "", "", ""), tabular.Texts("Wins / ties / losses", "", "", "")
	for k := range runs {
		if ratios[k] == nil {
			return t
		}
		means = append(means, tabular.Cell{}, tabular.Number("%.3f", stat.GeometricMean(ratios[k], nil)))
		counts = append(counts, tabular.Cell{}, tallies[k].cell())
	}
	t.Rows = append(t.Rows, means, counts)
	return t
}
