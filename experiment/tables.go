package experiment

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/clip2le/clip2le/experiment/internal/stats"
	"github.com/clip2le/clip2le/internal/tabular"
)

func (r *recovery) tabulate() {
	var names []string
	for _, set := range r.sets {
		names = append(names, set.name)
	}
	if names == nil {
		return
	}
	r.doc.Notes = append(r.doc.Notes, fmt.Sprintf("Run on %s, with %s.", strings.Join(names, ", "), r.seedsText()))
	add := func(t tabular.Table) {
		if len(t.Rows) > 0 {
			r.doc.Tables = append(r.doc.Tables, t)
		}
	}
	if r.headline {
		add(r.headlineTable())
	}
	for _, st := range r.studies {
		add(r.overviewTable(st))
		for _, m := range r.metrics {
			add(r.testTable(st, m))
			add(r.scoreTable(st, m))
		}
		add(r.settingsTable(st))
	}
}

// outcome returns a method's outcome under a variant. A baseline has the same under all.
func (r *recovery) outcome(set setFile, st study, v variant, method string) (outcome, bool) {
	if slices.Contains(baselines, method) {
		v.name = without
	}
	o, ok := r.outcomes[slot{set.name, st.noise, v.name, method, false}]
	return o, ok
}

// columns lists the methods with the baselines.
func (r *recovery) columns() []string { return slices.Concat(baselines, r.methods) }

// scoreTable gives every figure of one metric, the paper's beside them, and the average ranks.
func (r *recovery) scoreTable(st study, m metric) tabular.Table {
	t := tabular.Table{
		Title: fmt.Sprintf("%s by set and method%s", m.title, st.suffix()),
		Note: fmt.Sprintf("Mean ± standard deviation over the seeds; %s. Each set's best measured figure is bold. "+
			"A rank is among the columns of one row.", direction(m.sign)),
		Header: append([]string{"Set", "CLIP2LE"}, r.columns()...), Keys: 2,
	}
	for _, set := range r.sets {
		var best *tabular.Cell
		for _, v := range st.variants {
			row := tabular.Texts(set.name, v.name)
			for _, method := range r.columns() {
				o, _ := r.outcome(set, st, v, method)
				row = append(row, meanCell(m.values(o)))
			}
			for j, cell := range row {
				if cell.Value != nil && (best == nil || m.sign**cell.Value > m.sign**best.Value) {
					best = &row[j]
				}
			}
			t.Rows = append(t.Rows, row)
		}
		if best != nil {
			best.Best = true
		}
		for _, v := range st.variants {
			if row := r.paperRow(set, st, v, m); row != nil {
				t.Rows = append(t.Rows, row)
			}
		}
	}
	for _, v := range st.variants {
		t.Rows = append(t.Rows, append(tabular.Texts("Average rank", v.name), r.averageRanks(st, v, m)...))
	}
	return t
}

// paperRow returns the paper's figures for a variant, or nil if it has none.
func (r *recovery) paperRow(set setFile, st study, v variant, m metric) (row []tabular.Cell) {
	cells := append(tabular.Texts(set.name, v.name+" (paper)"), make([]tabular.Cell, len(r.columns()))...)
	for j, method := range r.columns() {
		if value, ok := published(set, st, v, m, method); ok {
			cells[2+j], row = tabular.Number("%.3f", value), cells
		}
	}
	return row
}

// averageRanks ranks the columns on each set where none failed.
func (r *recovery) averageRanks(st study, v variant, m metric) []tabular.Cell {
	columns := r.columns()
	ranks := make([][]float64, len(columns))
	for _, set := range r.sets {
		var costs []float64
		for _, method := range columns {
			if o, ok := r.outcome(set, st, v, method); ok {
				costs = append(costs, -m.sign*m.mean(o))
			}
		}
		if len(costs) == len(columns) {
			for j, rank := range stats.Ranks(costs) {
				ranks[j] = append(ranks[j], rank)
			}
		}
	}
	cells := make([]tabular.Cell, len(columns))
	for j := range cells {
		if ranks[j] != nil {
			cells[j] = tabular.Number("%.2f", stat.Mean(ranks[j], nil))
		}
	}
	return cells
}

// comparison is a variant against its study's reference, for one method or for several together.
type comparison struct {
	variant
	label   string
	methods []string
}

func (r *recovery) comparisons(st study) (list []comparison) {
	for _, v := range st.variants[1:] {
		for _, method := range r.methods {
			list = append(list, comparison{v, method, []string{method}})
		}
		if len(r.methods) > 1 {
			list = append(list, comparison{v, "all", r.methods})
		}
	}
	return list
}

// pairs returns the comparison's measured and published pairs of figures, and each set's mean gain.
func (r *recovery) pairs(st study, c comparison, m metric) (measured, paper []pair, gains []float64) {
	for _, set := range r.sets {
		var own []float64
		for _, method := range c.methods {
			value, ok := r.outcome(set, st, c.variant, method)
			if reference, both := r.outcome(set, st, st.variants[0], method); ok && both {
				p := pair{m.mean(value), m.mean(reference)}
				measured, own = append(measured, p), append(own, m.sign*(p.value-p.reference))
			}
			figure, ok := published(set, st, c.variant, m, method)
			if reference, both := published(set, st, st.variants[0], m, method); ok && both {
				paper = append(paper, pair{figure, reference})
			}
		}
		if own != nil {
			gains = append(gains, stat.Mean(own, nil))
		}
	}
	return measured, paper, gains
}

func (r *recovery) overviewTable(st study) tabular.Table {
	t := tabular.Table{
		Title: fmt.Sprintf("Gain over %q in each metric%s", st.variants[0].name, st.suffix()),
		Note: "A positive gain is an improvement. It is taken from the geometric mean of the sets' ratios, " +
			"and for Order it is the mean difference.",
		Header: []string{"CLIP2LE", "Method"}, Keys: 2,
	}
	for _, m := range metrics {
		t.Header = append(t.Header, m.title)
	}
	for _, c := range r.comparisons(st) {
		row := tabular.Texts(c.name, c.label)
		for _, m := range metrics {
			measured, _, _ := r.pairs(st, c, m)
			row = append(row, m.gain(measured))
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func (r *recovery) testTable(st study, m metric) tabular.Table {
	t := tabular.Table{
		Title: fmt.Sprintf("%s: paired tests against %q%s", m.title, st.variants[0].name, st.suffix()),
		Note: "The test is Wilcoxon's, two-sided, with one pair of means for each set. Fewer than six sets cannot give a p below 0.05. " +
			"The paper's gain is over those of the sets and methods for which its figures are legible.",
		Header: []string{"CLIP2LE", "Method", "Gain", "Sets better / equal / worse", "p", "Paper's gain"}, Keys: 2,
	}
	for _, c := range r.comparisons(st) {
		measured, paper, gains := r.pairs(st, c, m)
		row := append(tabular.Texts(c.name, c.label), m.gain(measured))
		t.Rows = append(t.Rows, append(append(row, signedRank(gains)...), m.gain(paper)))
	}
	return t
}

// settingsTable lists what tuning chose. It is empty without tuning.
func (r *recovery) settingsTable(st study) tabular.Table {
	t := tabular.Table{
		Title:  "Chosen settings" + st.suffix(),
		Note:   "Each has the least mean Chebyshev distance to the true distributions, which a user does not have.",
		Header: []string{"Set", "CLIP2LE", "Method", "Settings"}, Keys: 3,
	}
	for _, set := range r.sets {
		for _, v := range st.variants {
			for _, method := range r.columns() {
				if o, ok := r.outcome(set, st, v, method); ok && len(r.settings(method, set)) > 1 {
					var settings []string
					for _, name := range slices.Sorted(maps.Keys(o.params)) {
						settings = append(settings, name+"="+o.params[name])
					}
					t.Rows = append(t.Rows, tabular.Texts(set.name, v.name, method, strings.Join(settings, ",")))
				}
			}
		}
	}
	return t
}
