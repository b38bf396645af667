package experiment

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/clip2le/clip2le/evaluate"
	"github.com/clip2le/clip2le/experiment/internal/stats"
	"github.com/clip2le/clip2le/internal/tabular"
)

// metric is one of the measures in [evaluate.Scores].
type metric struct {
	name, title string
	// sign is 1 if higher is better, and otherwise -1.
	sign float64
	of   func(evaluate.Scores) float64
}

var (
	chebyshev = metric{"chebyshev", "Chebyshev", -1, func(s evaluate.Scores) float64 { return s.Chebyshev }}
	order     = metric{"order", "Order", 1, func(s evaluate.Scores) float64 { return s.Order }}
	metrics   = []metric{
		chebyshev,
		{"clark", "Clark", -1, func(s evaluate.Scores) float64 { return s.Clark }},
		{"canberra", "Canberra", -1, func(s evaluate.Scores) float64 { return s.Canberra }},
		{"kl", "KL", -1, func(s evaluate.Scores) float64 { return s.KL }},
		{"cosine", "Cosine", 1, func(s evaluate.Scores) float64 { return s.Cosine }},
		{"intersection", "Intersection", 1, func(s evaluate.Scores) float64 { return s.Intersection }},
		order,
	}
)

func chooseMetrics(wanted []string) (chosen []metric, err error) {
	var all []string
	for _, m := range metrics {
		all = append(all, m.name)
	}
	names, err := choose("metric", wanted, all, all)
	for _, name := range names {
		chosen = append(chosen, metrics[slices.Index(all, name)])
	}
	return chosen, err
}

func (m metric) values(o outcome) []float64 {
	values := make([]float64, len(o.scores))
	for k, scores := range o.scores {
		values[k] = m.of(scores)
	}
	return values
}

func (m metric) mean(o outcome) float64 { return stat.Mean(m.values(o), nil) }

func direction(sign float64) string {
	if sign > 0 {
		return "higher is better"
	}
	return "lower is better"
}

// failed stands where a figure is missing.
var failed = tabular.Cell{Text: "failed"}

// meanCell shows the mean of some runs, and their standard deviation if they differ.
func meanCell(values []float64) tabular.Cell {
	if len(values) == 0 {
		return failed
	}
	cell := tabular.Number("%.4f", stat.Mean(values, nil))
	if slices.Min(values) < slices.Max(values) {
		cell.Spread = new(stat.StdDev(values, nil))
		cell.Text += fmt.Sprintf(" ±%.4f", *cell.Spread)
	}
	return cell
}

// pair is a figure of a variant, and that of its reference.
type pair struct{ value, reference float64 }

// gain is how much better the values are than their references, by the geometric mean of
// their ratios. Order can be zero or negative, so its gain is the mean difference.
func (m metric) gain(pairs []pair) tabular.Cell {
	var changes []float64
	for _, p := range pairs {
		if m.name == order.name {
			changes = append(changes, p.value-p.reference)
		} else if p.value > 0 && p.reference > 0 {
			changes = append(changes, math.Log(p.value/p.reference))
		}
	}
	switch {
	case len(changes) == 0:
		return tabular.Cell{}
	case m.name == order.name:
		return tabular.Number("%+.3f", stat.Mean(changes, nil))
	}
	// Adding zero turns -0 into 0.
	return tabular.Number("%+.1f%%", 100*m.sign*math.Expm1(stat.Mean(changes, nil))+0)
}

// tally counts wins, ties and losses.
type tally struct{ wins, ties, losses int }

// add counts a comparison by the sign of its gain.
func (t *tally) add(gain float64) {
	switch {
	case gain > 0:
		t.wins++
	case gain < 0:
		t.losses++
	default:
		t.ties++
	}
}

func (t tally) cell() tabular.Cell {
	return tabular.Cell{Text: fmt.Sprintf("%d / %d / %d", t.wins, t.ties, t.losses)}
}

// signedRank returns the cells that count the gains by their signs, and test them.
func signedRank(gains []float64) []tabular.Cell {
	var signs tally
	for _, gain := range gains {
		signs.add(gain)
	}
	return []tabular.Cell{signs.cell(), pCell(stats.Wilcoxon(gains))}
}

func pCell(p float64) tabular.Cell { return tabular.Number("%.2g", p) }
