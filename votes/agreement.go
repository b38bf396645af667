package votes

import (
	"cmp"
	"math"
	"slices"
)

// Level says when two answers count as different, and by how much.
type Level string

// The levels of measurement.
const (
	// Nominal answers are equal or not.
	Nominal Level = "nominal"
	// Ordinal answers are steps of a scale. Two differ by the square of the number of answers between them.
	Ordinal Level = "ordinal"
	// Tags are sets of labels. Two differ by the number of labels that only one of them has.
	Tags Level = "tags"
)

// Agreement is Krippendorff's alpha: one less the disagreement between two ballots of one row, over that
// between any two ballots. It is 1 if people always agree, and 0 if they agree no more than by chance.
// It is NaN if all answers are the same.
//
// The definitions are those of Krippendorff, "Computing Krippendorff's Alpha-Reliability" (2011).
type Agreement struct {
	Alpha float64
	Level Level
	// ByLabel holds each label's own alpha, on whether a ballot ticks it.
	ByLabel []float64
	// Rows counts the rows that have two ballots or more. No others go into alpha.
	Rows int
}

// Agreement measures how far the ballots agree, in time linear in their ticks. If the labels are a rating
// scale, steps holds their values, and otherwise it is nil. The result is nil if no row has two ballots.
func (b *Ballots) Agreement(steps []float64) *Agreement {
	rows := b.pairableRows()
	if len(rows) == 0 {
		return nil
	}
	ticks := b.tickSums(rows)
	a := &Agreement{Level: Nominal, Rows: len(rows)}
	var observed, expected float64
	for j, total := range ticks.total {
		byChance := total * (ticks.people - total) / (ticks.people - 1)
		a.ByLabel = append(a.ByLabel, alpha(ticks.disagreement[j], byChance))
		observed += ticks.disagreement[j]
		expected += byChance
	}
	// Two different classes differ in two ticks, so the sums over the labels also give the nominal alpha.
	a.Alpha = alpha(observed, expected)
	switch {
	case len(b.Ticks.Col) > b.Len():
		a.Level = Tags
	case steps != nil:
		a.Level, a.Alpha = Ordinal, b.ordinalAlpha(rows, midranks(ticks.total, steps))
	}
	return a
}

func alpha(observed, expected float64) float64 {
	if expected <= 0 {
		return math.NaN()
	}
	return 1 - observed/expected
}

// pairableRow lists the ballots of a row that at least two people answered.
type pairableRow struct {
	ballots []int
	people  float64
}

func (b *Ballots) pairableRows() []pairableRow {
	if b == nil || b.Len() == 0 {
		return nil
	}
	rows := make([]pairableRow, slices.Max(b.Row)+1)
	sizes, room := make([]int, len(rows)), make([]int, b.Len())
	for _, i := range b.Row {
		sizes[i]++
	}
	for i, size := range sizes {
		rows[i].ballots, room = room[:0:size], room[size:]
	}
	for k, i := range b.Row {
		rows[i].ballots = append(rows[i].ballots, k)
		rows[i].people += float64(b.People(k))
	}
	return slices.DeleteFunc(rows, func(row pairableRow) bool { return row.people < 2 })
}

// tickSums holds sums over the pairable rows.
type tickSums struct {
	people float64
	// total counts each label's ticks.
	total []float64
	// disagreement counts, for each label, the pairs of a row's ballots in which only one ticks it.
	// A row of m ballots weighs each pair by 1/(m-1), so that every ballot counts alike.
	disagreement []float64
}

func (b *Ballots) tickSums(rows []pairableRow) tickSums {
	labels := b.Ticks.Cols
	sums := tickSums{total: make([]float64, labels), disagreement: make([]float64, labels)}
	counts := make([]float64, labels)
	var ticked []int32
	for _, row := range rows {
		ticked = ticked[:0]
		for _, k := range row.ballots {
			ticks, _ := b.Ticks.Row(k)
			ticked = append(ticked, ticks...)
			for _, j := range ticks {
				counts[j] += float64(b.People(k))
			}
		}
		for _, j := range ticked {
			sums.total[j] += counts[j]
			sums.disagreement[j] += counts[j] * (row.people - counts[j]) / (row.people - 1)
			counts[j] = 0 // so that a label with several ticks is added once
		}
		sums.people += row.people
	}
	return sums
}

// midranks returns the mean rank of each label's answers, when all answers are sorted by their steps.
func midranks(totals, steps []float64) []float64 {
	order := make([]int, len(steps))
	for j := range order {
		order[j] = j
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(steps[i], steps[j]) })
	ranks := make([]float64, len(steps))
	var below float64
	for _, j := range order {
		ranks[j] = below + totals[j]/2
		below += totals[j]
	}
	return ranks
}

// ordinalAlpha uses that the ordinal distance is the squared difference of two midranks.
func (b *Ballots) ordinalAlpha(rows []pairableRow, ranks []float64) float64 {
	var observed float64
	var all moments
	for _, row := range rows {
		var within moments
		for _, k := range row.ballots {
			ticks, _ := b.Ticks.Row(k)
			within.add(ranks[ticks[0]], float64(b.People(k)))
			all.add(ranks[ticks[0]], float64(b.People(k)))
		}
		observed += within.disagreement()
	}
	return alpha(observed, all.disagreement())
}

// moments keeps a running mean and sum of squared deviations, by Welford's method.
type moments struct{ count, mean, squares float64 }

func (m *moments) add(value, count float64) {
	deviation := value - m.mean
	m.count += count
	m.mean += deviation * (count / m.count)
	m.squares += count * deviation * (value - m.mean)
}

// disagreement returns the squared differences of all pairs of values, each weighed by 1/(count-1).
func (m *moments) disagreement() float64 { return m.count * m.squares / (m.count - 1) }
