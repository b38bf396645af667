package top

import (
	"math"
	"slices"

	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/matrix"
)

const (
	// enoughRows is the fewest fully known rows that can stand alone. With fewer, the counts of mostly known rows are guessed.
	enoughRows = 30
	// mostEvidence is the most rows that the counts are worth. The model is never exactly right,
	// so a huge table must not silence the priors.
	mostEvidence = 2500
)

// A histogram says how many rows have each count of positive labels.
type histogram struct {
	labels int
	counts []int     // those that occur, rising
	rows   []float64 // for each of counts
	total  float64   // the sum of rows
	// positiveShare is the share of positives among the known cells.
	positiveShare float32
	// mostFlips is the largest share of flipped cells that the labels allow: flips leave no label rarer than that.
	mostFlips float64
}

func newHistogram(labels *matrix.Dense) histogram {
	exact, guessed := make([]float64, labels.Cols+1), make([]float64, labels.Cols+1)
	var positives, cells, exactRows int
	for i := range labels.Rows {
		count, known := labelcell.Count(labels.Row(i))
		positives += count
		cells += known
		switch {
		case known == labels.Cols:
			exact[count]++
			exactRows++
		case 2*known > labels.Cols:
			guessed[(count*labels.Cols+known/2)/known]++
		}
	}
	c := histogram{labels: labels.Cols, positiveShare: (float32(positives) + 0.5) / float32(cells+1), mostFlips: rarestBound(labels)}
	for count, rows := range exact {
		if exactRows < enoughRows {
			rows += guessed[count]
		}
		c.add(count, rows)
	}
	return c
}

// rarestBound returns an upper bound on the rate of the rarest label, or of the commonest one's absence.
func rarestBound(labels *matrix.Dense) float64 {
	const deviations = 4 // few of even 1,000 labels fall so far below their rate by chance
	rates := labelcell.Rates(labels)
	rarest := float64(min(slices.Min(rates), 1-slices.Max(rates)))
	rows := float64(labels.Rows)
	return rarest + deviations*math.Sqrt(rarest*rows+1)/rows
}

func (c *histogram) add(count int, rows float64) {
	if rows > 0 {
		c.counts, c.rows = append(c.counts, count), append(c.rows, rows)
		c.total += rows
	}
}

// where returns the histogram of the rows whose counts pass the test.
func (c histogram) where(test func(count int) bool) histogram {
	part := histogram{labels: c.labels}
	for k, count := range c.counts {
		if test(count) {
			part.add(count, c.rows[k])
		}
	}
	return part
}

// byRule returns the histogram of the rows whose counts the rule can give.
func (c histogram) byRule(mass float32) histogram {
	return c.where(func(count int) bool { return allowed(count, c.labels, mass) })
}

// crowded counts the rows with more positives than the rule can give.
func (c histogram) crowded(mass float32) int {
	return int(c.where(func(count int) bool { return count > 0 && !allowed(count, c.labels, mass) }).total)
}

// singleShare returns the share of rows with one positive label.
func (c histogram) singleShare() float64 {
	return c.where(func(count int) bool { return count == 1 }).total / max(c.total, 1)
}

// worth returns what one row counts for in a likelihood.
func (c histogram) worth() float64 { return min(1, mostEvidence/max(c.total, 1)) }

// bestPossible returns the log-likelihood that no model of the counts can beat: that of their own shares.
func (c histogram) bestPossible() (sum float64) {
	for _, rows := range c.rows {
		sum += rows * math.Log(rows/c.total)
	}
	return sum * c.worth()
}
