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

// infer sets dst to the chances of row i's class, given some of its ballots and nothing that the user has verified.
func (m *Model) infer(dst []float32, l *likelihood, i int, ballots []ballot) {
	m.weigh(l, i, ballots)
	if label, ok := onlyAnswer(ballots); ok {
		l.values[label] *= rarityBoost(l.values, label, m.rates)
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

// settle infers the final chances. They differ from those of the fit, which must not be biased, by [rarityBoost].
func (m *Model) settle() *matrix.Dense {
	m.rates = ridge.ColumnMeans(m.prediction)
	settled := matrix.NewDense(m.chances.Dims())
	inBatches(m.table.Rows, m.labels, func(lo, hi int) {
		l := newLikelihood(m.labels)
		for i := lo; i < hi; i++ {
			m.infer(settled.Row(i), l, i, m.tally.on(i))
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
	concentration := m.shares.concentration()
	designEffect := 1 + others/(1+concentration)
	kernel.Clamp(chances, chances, tiny*tiny, 1)
	kernel.Log(chances, chances)
	kernel.Scale(chances, 1/designEffect, chances)
	kernel.Softmax(chances, chances)
	m.favourTheLeader(chances, ballots, concentration)
}

// favourTheLeader weighs each class by the chance that it is the largest of the row's shares, given the anonymous
// ballots. Nothing is known of who gave those, so where they are many, the right label is the commonest.
func (m *Model) favourTheLeader(chances []float32, ballots []ballot, concentration float32) {
	first := len(ballots)
	for first > 0 && ballots[first-1].annotator == m.tally.anonymous() {
		first--
	}
	if first == len(ballots) {
		return
	}
	counts := make([]float32, m.labels)
	addCounts(counts, ballots[first:], nil)
	leader := argmax(counts)
	for class := range chances {
		if counts[class] == counts[leader] {
			continue
		}
		// The normal approximation to the lead of one Dirichlet share over another, before and after the ballots.
		own, rival := concentration*m.usual.Row(class)[class], concentration*m.usual.Row(leader)[class]
		before := leadChance(own, rival)
		after := leadChance(own+counts[class], rival+counts[leader])
		chances[class] *= min(after/before, 1)
	}
	normalise(chances)
}

func leadChance(own, rival float32) float32 {
	return float32(max(distuv.UnitNormal.CDF(float64(own-rival)/math.Sqrt(float64(own+rival+tiny))), tiny))
}
