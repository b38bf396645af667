package evidence

import (
	"context"
	"math"
	"slices"

	"github.com/clip2le/clip2le/matrix"
)

// A source is a kind of evidence on the rows' classes. To add one, implement this in a file of its
// own, and list it in [Model.chooseSources].
type source interface {
	// learn fits the source's parameters to the chances of each row's class: the M step.
	// With thorough it also makes the slower choices, which need not be made in every round.
	learn(chances *matrix.Dense, thorough bool)
	// weigh multiplies l by the likelihood of those of a row's ballots that are this source's: its part of the
	// E step. chances is the row's own when the source last learnt, so that the row can be left out of what judges it.
	weigh(l *likelihood, chances []float32, ballots []ballot)
}

// chooseSources decides which source explains which ballots, and sets the chances that the fit starts from.
func (m *Model) chooseSources(ctx context.Context) {
	rules := findRules(m.tally)
	if rules == nil && m.tally.mostlyLone() {
		lone := m.fitLoneLabels(ctx)
		m.usual = lone.confusion
		m.inferChances()
		if m.tally.namesSeveral() && len(m.predictors) > 0 {
			m.sources = []source{newLonePeople(m.tally, lone.confusion)}
		}
		return
	}
	m.sources = []source{newPeople(m.tally, rules)}
	if rules != nil {
		m.sources = append(m.sources, rules)
	}
	m.chances = m.plain.Clone()
	rates := m.tally.rates()
	for i := range m.chances.Rows {
		if slices.Max(m.chances.Row(i)) == 0 {
			copy(m.chances.Row(i), rates)
		}
	}
}

// sourcesLearn reports whether rounds of the fit can change any source. Lone labels are fitted at once.
func (m *Model) sourcesLearn() bool {
	_, lone := m.sources[0].(loneLabels)
	return !lone
}

// mostlyLone reports whether at most half of the rows that have ballots have several.
func (t *tally) mostlyLone() bool {
	var answered, several int
	for i := range t.rows() {
		if len(t.on(i)) > 0 {
			answered++
		}
		if repeated(t.on(i)) {
			several++
		}
	}
	return 2*several <= answered
}

// namesSeveral reports whether the ballots are of more than one annotator.
func (t *tally) namesSeveral() bool {
	return slices.ContainsFunc(t.ballots, func(b ballot) bool { return b.annotator != t.ballots[0].annotator })
}

// A likelihood is the product of the evidence on one row, for each class, up to a factor. It is for one goroutine.
type likelihood struct {
	values []float64
	// logScale is the logarithm of that factor.
	logScale float64
	// factors, counts and ticks are room for a source's work. counts is all 0 between rows.
	factors, counts []float32
	ticks           []tick
	// unscaled counts the factors since the values were last scaled.
	unscaled int
}

func newLikelihood(labels int) *likelihood {
	return &likelihood{values: make([]float64, labels), factors: make([]float32, labels), counts: make([]float32, labels)}
}

// reset forgets all evidence.
func (l *likelihood) reset() {
	for class := range l.values {
		l.values[class] = 1
	}
	l.logScale, l.unscaled = 0, 0
}

// multiply adds evidence with those chances under each class, as if it had been seen weight times.
func (l *likelihood) multiply(chances []float32, weight float32) {
	if weight == 1 {
		values := l.values[:len(chances)]
		for class, chance := range chances {
			values[class] *= float64(chance)
		}
	} else {
		most := chances[argmax(chances)]
		l.logScale += float64(weight) * math.Log(float64(most))
		for class, chance := range chances {
			const lowest = -200 // no class is ever ruled out by rounding, which other evidence could not undo
			l.values[class] *= math.Exp(max(float64(weight)*math.Log(float64(chance/most)), lowest))
		}
		l.rescale()
	}
	const mostUnscaled = 16 // factors as small as tiny fit in a float64
	if l.unscaled++; l.unscaled == mostUnscaled {
		l.rescale()
	}
}

// rescale makes the largest value 1.
func (l *likelihood) rescale() {
	most := slices.Max(l.values)
	l.logScale += math.Log(most)
	for class := range l.values {
		const least = 1e-100 // leaves room for the next factors
		l.values[class] = max(l.values[class]/most, least)
	}
	l.unscaled = 0
}
