package evidence

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/ridge"
	"github.com/clip2le/clip2le/matrix"
)

// weigh sets l to the likelihood of some ballots on row i.
func (m *Model) weigh(l *likelihood, i int, ballots []ballot) {
	l.reset()
	for _, s := range m.sources {
		s.weigh(l, m.chances.Row(i), ballots)
	}
}

// posterior sets dst to a prediction times the likelihood, as chances. It returns the product's sum.
func (l *likelihood) posterior(dst, prediction []float32) (total float64) {
	for class, chance := range prediction {
		total += l.values[class] * float64(chance)
	}
	for class, chance := range prediction {
		dst[class] = float32(l.values[class] * float64(chance) / total)
		if dst[class] < tiny*tiny { // denormal numbers are slow
			dst[class] = 0
		}
	}
	return total
}

// keepOnly leaves the likelihood of a verified class alone.
func (l *likelihood) keepOnly(class int) {
	value := max(l.values[class], tiny*tiny)
	clear(l.values)
	l.values[class] = value
}

// inferChances is the E step: it sets each row's chances from its prediction and its evidence.
func (m *Model) inferChances() {
	inBatches(m.table.Rows, m.labels, func(lo, hi int) {
		l := newLikelihood(m.labels)
		for i := lo; i < hi; i++ {
			m.weigh(l, i, m.tally.on(i))
			l.posterior(m.chances.Row(i), m.prediction.Row(i))
		}
	})
	m.setVerified(m.chances)
}

// setVerified gives each verified row its class. That the user chose the rows by what this model said of
// them does no harm: a choice that rests on what was seen is ignorable (Rubin, 1976).
func (m *Model) setVerified(chances *matrix.Dense) {
	for i, class := range m.table.Verified {
		clear(chances.Row(i))
		chances.Row(i)[class] = 1
	}
}

// infer sets dst to the chances of row i's class, without what the user has verified. examples holds how many rows have each label.
func (m *Model) infer(dst []float32, l *likelihood, i int, examples []float32) {
	m.weigh(l, i, m.tally.on(i))
	if label, ok := onlyAnswer(m.tally.on(i)); ok {
		l.values[label] *= rarityBoost(l.values, label, m.rates)
		// The regression cannot know a label from few rows, nor at all from none but this one. Its doubt is then no evidence.
		if m.table.Regression != nil && len(m.predictors) == 1 {
			least := m.rates[label] / max(examples[label]*examples[label], 1)
			l.values[label] *= float64(max(least/m.prediction.Row(i)[label], 1))
		}
	}
	l.posterior(dst, m.prediction.Row(i))
}

// onlyAnswer returns the label that all the ballots name, if they all name just one.
func onlyAnswer(ballots []ballot) (label int, ok bool) {
	for _, b := range ballots {
		if len(b.labels) != 1 || b.labels[0] != ballots[0].labels[0] {
			return 0, false
		}
	}
	if len(ballots) == 0 {
		return 0, false
	}
	return int(ballots[0].labels[0]), true
}

// rarityBoost returns the factor on a label's likelihood that keeps it first against the classes' rates alone.
// Being rare is no evidence about a row. A class that the evidence itself favours may still win.
func rarityBoost(values []float64, label int, rates []float32) float64 {
	var rival float64
	for class, value := range values {
		if class != label {
			rival = max(rival, min(value, values[label])*float64(rates[class]))
		}
	}
	own := values[label] * float64(rates[label])
	if own >= rarityOdds*rival || values[label] < values[argmax64(values)] {
		return 1
	}
	return rarityOdds * rival / own
}

func argmax64(values []float64) (best int) {
	for j, v := range values {
		if v > values[best] {
			best = j
		}
	}
	return best
}

// settle infers the final chances. They differ from those of the fit, which must not be biased, in that they protect rare labels.
func (m *Model) settle() *matrix.Dense {
	m.rates = ridge.ColumnMeans(m.prediction)
	examples := make([]float32, m.labels)
	kernel.AddColumnSums(examples, m.plain)
	settled := matrix.NewDense(m.chances.Dims())
	inBatches(m.table.Rows, m.labels, func(lo, hi int) {
		l := newLikelihood(m.labels)
		for i := lo; i < hi; i++ {
			m.infer(settled.Row(i), l, i, examples)
		}
	})
	return settled
}

// temper makes a row's chances as sure as its ballots allow. They err together, by as much as the held-back
// ballots showed, so n of them say less than n independent ones would: Kish's design effect.
func (m *Model) temper(chances []float32, ballots []ballot) {
	if !repeated(ballots) {
		return
	}
	others := peopleIn(ballots) - 1
	designEffect := 1 + others/(1+m.shares.concentration())
	kernel.Clamp(chances, chances, tiny*tiny, 1)
	kernel.Log(chances, chances)
	kernel.Scale(chances, 1/designEffect, chances)
	kernel.Softmax(chances, chances)
	m.favourTheLeader(chances, ballots)
}

// favourTheLeader moves a row's chances towards each label's chance of being the commonest answer, as its anonymous
// ballots grow. Nothing is known of who gave those, so where they are many, nothing can be known better than by counting.
func (m *Model) favourTheLeader(chances []float32, ballots []ballot) {
	first := len(ballots)
	for first > 0 && ballots[first-1].annotator == m.tally.anonymous() {
		first--
	}
	if first == len(ballots) {
		return
	}
	leads := make([]float32, m.labels)
	addCounts(leads, ballots[first:], nil)
	most := kernel.Max(leads)
	for label, count := range leads {
		// The odds of passing the leader, by the normal approximation to a difference of counts.
		passes := distuv.UnitNormal.CDF(float64(count-most) / math.Sqrt(float64(count+most)))
		leads[label] = float32(passes / (1 - passes))
	}
	normalise(leads)
	// From about rowConcentration ballots on, they say more of the row itself than of its class.
	excess := peopleIn(ballots[first:]) / rowConcentration
	weight := 1 - 1/(1+excess*excess)
	kernel.Axpby(chances, 1-weight, chances, weight, leads)
}
