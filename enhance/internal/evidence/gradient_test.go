package evidence

import (
	"slices"
	"testing"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/testkit"
)

// checkGradient compares f's gradient at a random point with finite differences.
func checkGradient(t *testing.T, what string, size int, f objective) {
	t.Helper()
	params := testkit.Normal(1, 1, size).Data
	kernel.Scale(params, 0.5, params)
	grad, scratch := make([]float32, size), make([]float32, size)
	for k := range params {
		params[k] += 0.2 // so that more of the one-sided priors are active
	}
	f(params, grad)
	testkit.Gradient(t, what, params, grad, func() float64 { return f(params, scratch) }, 0.01, 0.01)
}

func TestGradients(t *testing.T) {
	w := newWorld(60, even(4), 1, 1)
	w.ask(1, w.careful(0.7)).ask(2, w.sometimes(0.2, w.careful(0.7)))
	m := w.fit(t, Table{Verified: map[int]int{3: 1}})
	c := m.pooled()
	rows := m.teachingRows(c)
	terms := m.termsOn(c, rows)
	terms.clusters = m.clustersOf(terms)
	for _, pairs := range []float32{0, pairDoubt} {
		n := noise{centre: skilled(0.6, c.rates), levelDoubt: 1.5, pairDoubt: pairs, reluctance: 2}
		checkGradient(t, "calibration and noise", len(c.params)+n.size(), m.loneLoss(c, n, rows, terms))
	}
	questions, _ := m.ballotQuestions()
	checkGradient(t, "shares", len(m.shares.centre.params)+1, m.shares.loss(m.holdBack(questions)))
}

func TestLeavingARowOutMatchesCountingWithoutIt(t *testing.T) {
	w := newWorld(40, even(3), noFeatures, 2)
	m := w.hire(3, w.careful(0.7)).fit(t, Table{})
	p := m.sources[0].(*people)
	p.count(m.chances)
	leftOut := func(own []float32) (chances []float32) {
		for _, tick := range p.ticksOn(7) {
			dst := make([]float32, 3)
			p.leftOut(dst, tick, own)
			chances = append(chances, dst...)
		}
		return chances
	}
	got := leftOut(slices.Clone(m.chances.Row(7)))
	clear(m.chances.Row(7))
	p.count(m.chances)
	testkit.Close(t, "chances of the answers", got, leftOut(make([]float32, 3)), 1e-5)
}
