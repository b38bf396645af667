package enhance

import (
	"math"
	"slices"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/matrix"
)

const (
	// roundingSlack lets a row count as summing to 1 when its cells were rounded to two digits.
	roundingSlack = 0.05
	// A probability of 0 means "below what the model can tell". It is taken as half the least other
	// probability, as for the votes of a forest, but between these bounds: a hard 0/1 answer has no other,
	// and below the lower one float32 holds nothing but rounding errors of 1 - p.
	leastProbability, mostForZero = 1e-8, 0.01
)

// NewPrediction takes a model's probabilities, percentages or logits, and tells them apart by their range and sums.
// For tags, each cell is its label's own chance. A row of NaN has no prediction.
func NewPrediction(name string, values *matrix.Dense, tags bool) (Prediction, error) {
	if err := matrix.Check(values); err != nil {
		return Prediction{}, badData("%s: %w", name, err)
	}
	census, err := takeCensus(name, values, tags)
	if err != nil {
		return Prediction{}, err
	}
	p := Prediction{Name: name, Logits: values.Clone()}
	switch {
	case census.outside == 0:
		logitsOfProbabilities(p.Logits, tags)
	case 2*census.probabilities > census.rows:
		return Prediction{}, badData("%s: row %d (from 0) is %.4g, but most rows hold probabilities, which lie from 0 to 1",
			name, census.firstOutside, values.Row(census.firstOutside))
	case census.percentages == census.rows:
		kernel.Scale(p.Logits.Data, 0.01, p.Logits.Data)
		logitsOfProbabilities(p.Logits, tags)
	default:
		raiseInfinities(p.Logits.Data)
	}
	return p, nil
}

// predictionCensus counts the rows that have a prediction, by what they look like.
type predictionCensus struct {
	rows, probabilities, percentages int
	// outside counts the rows with a cell outside 0 to 1.
	outside, firstOutside int
}

func takeCensus(name string, values *matrix.Dense, tags bool) (c predictionCensus, err error) {
	for i := range values.Rows {
		row := values.Row(i)
		least, most, sum := rangeAndSum(row)
		switch {
		case sum != sum && !slices.ContainsFunc(row, func(v float32) bool { return v == v }):
			continue
		case sum != sum, most > math.MaxFloat32, most < -math.MaxFloat32:
			return c, badData("%s: row %d (from 0) is %.4g; give a number for each label, or NaN for all", name, i, row)
		case least < 0 || most > 1+1e-6:
			if c.outside++; c.outside == 1 {
				c.firstOutside = i
			}
		case tags || math.Abs(sum-1) < roundingSlack:
			c.probabilities++
		}
		if least >= 0 && most <= 100 && (tags || math.Abs(sum/100-1) < roundingSlack) {
			c.percentages++
		}
		c.rows++
	}
	if c.rows == 0 {
		return c, badData("%s: no row has a prediction", name)
	}
	return c, nil
}

// rangeAndSum has a sum of NaN if any cell is NaN.
func rangeAndSum(row []float32) (least, most float32, sum float64) {
	least, most = row[0], row[0]
	for _, v := range row {
		least, most = min(least, v), max(most, v)
		sum += float64(v)
	}
	return least, most, sum
}

// logitsOfProbabilities works in place, and leaves NaN as it is.
func logitsOfProbabilities(m *matrix.Dense, tags bool) {
	floor := float32(2 * mostForZero)
	for _, p := range m.Data {
		if p > 0 && p < floor {
			floor = p
		}
	}
	floor = max(floor/2, leastProbability)
	parallel.For(m.Rows, rowsPerTask, func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			switch row := m.Row(i); {
			case row[0] != row[0]:
			case tags:
				for j, p := range row {
					row[j] = float32(math.Log(float64(max(p, floor) / max(1-p, floor))))
				}
			default:
				kernel.Clamp(row, row, floor, 1)
				kernel.Log(row, row)
			}
		}
	})
}

// raiseInfinities gives the logarithms of 0 the least other logit, or that of leastProbability if it is lower.
func raiseInfinities(logits []float32) {
	least := float32(math.Log(leastProbability))
	for _, v := range logits {
		if v < least && v >= -math.MaxFloat32 {
			least = v
		}
	}
	for k, v := range logits {
		if v < least {
			logits[k] = least
		}
	}
}
