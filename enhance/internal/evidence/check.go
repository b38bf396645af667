package evidence

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/matrix"
)

// SelfCheck says how well held-back ballots are predicted.
type SelfCheck struct {
	Ballots int
	// The losses of the soft labels, of the other ballots' plain shares, of the prediction alone, and of the labels' rates.
	Result, Shares, Features, BaseRates Loss
	// Informative says that Result beats BaseRates by more than chance would.
	Informative bool
}

// Loss is the mean error of distributions against ballots.
type Loss struct{ SquaredError, LogLoss float64 }

// add adds a ballot's errors, of which the log-loss may be that of a smoother distribution. It returns the squared error.
func (l *Loss) add(soft, smooth, answer []float32, weight float64) float64 {
	squared := float64(kernel.SquaredDistance(soft, answer))
	l.SquaredError += weight * squared
	for j, share := range answer {
		if share > 0 {
			l.LogLoss -= weight * float64(share*log(smooth[j]))
		}
	}
	return squared
}

// Check returns the self-check, or nil if too few rows have two ballots.
func (m *Model) Check() *SelfCheck { return m.check }

// selfCheck scores soft labels against the held-back ballots, beside the simpler ways to predict those.
func (m *Model) selfCheck(h heldBack, soft *matrix.Dense, questions []question) *SelfCheck {
	// leastStandardErrors is passed by chance about once in a thousand tables.
	const leastStandardErrors = 3
	c := &SelfCheck{Ballots: len(questions)}
	total := float64(kernel.Sum(h.weights))
	rates := make([]float32, m.labels)
	for k, weight := range h.weights {
		addScaled(rates, weight/float32(total), h.answers.Row(k))
	}
	plain, smooth := make([]float32, m.labels), make([]float32, m.labels)
	gains := make([]float64, h.rows[len(h.rows)-1]+1) // by row, since a row's ballots are not independent
	for k, q := range questions {
		weight := float64(q.weight) / total
		clear(plain)
		addCounts(plain, q.left, nil)
		kernel.Affine(smooth, 1, plain, 1/float32(m.labels))
		normalise(smooth)
		normalise(plain)
		c.Shares.add(plain, smooth, q.answer, weight)
		kernel.Exp(plain, h.terms.weighted[predictedTerm].Row(k))
		c.Features.add(plain, plain, q.answer, weight)
		gain := c.BaseRates.add(rates, rates, q.answer, weight) - c.Result.add(soft.Row(k), soft.Row(k), q.answer, weight)
		gains[q.place] += weight * gain
	}
	mean, deviation := stat.MeanStdDev(gains, nil)
	c.Informative = mean > leastStandardErrors*deviation/math.Sqrt(float64(len(gains)))
	return c
}
