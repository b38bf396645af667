package evidence

import (
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/matrix"
)

// triedAnswers is how many of a row's likeliest answers are tried as its next ballot.
const triedAnswers = 8

// Gains returns each row's expected drop in squared error from one more person's ballot. For a posterior
// mean, that is the expected square of the step that the ballot makes it take.
func (m *Model) Gains() []float64 {
	gains := make([]float64, m.table.Rows)
	inBatches(m.table.Rows, m.labels, func(lo, hi int) { m.setGains(gains[lo:hi], m.sightOf(lo, hi)) })
	for i := range m.table.Verified {
		gains[i] = 0
	}
	return gains
}

func (m *Model) setGains(gains []float64, rows sight) {
	now := m.shares.apply(rows, nil)
	untried := now.Clone() // the chance of each answer
	if m.table.Consensus {
		untried = m.usual.answers(rows.chances)
	}
	next := sight{rows.prediction, matrix.NewDense(now.Dims()), matrix.NewDense(now.Dims())}
	chances, covered := make([]float64, now.Rows), make([]float64, now.Rows)
	for range min(triedAnswers, m.labels) {
		copy(next.counts.Data, rows.counts.Data)
		for i := range now.Rows {
			answer := argmax(untried.Row(i))
			chances[i], untried.Row(i)[answer] = float64(untried.Row(i)[answer]), -1
			next.counts.Row(i)[answer]++
			kernel.Multiply(next.chances.Row(i), rows.chances.Row(i), m.usual.Row(answer))
			normalise(next.chances.Row(i))
		}
		moved := m.shares.apply(next, nil)
		for i, chance := range chances {
			gains[i] += chance * float64(kernel.SquaredDistance(moved.Row(i), now.Row(i)))
			covered[i] += chance
		}
	}
	for i := range gains {
		gains[i] /= covered[i] // the answers that were not tried are taken to move a row as far
	}
}
