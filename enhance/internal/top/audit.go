package top

import (
	"math"
	"slices"

	"github.com/clip2le/clip2le/enhance/internal/regression"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/internal/ridge"
	"github.com/clip2le/clip2le/matrix"
)

const (
	// rivalRows is the number of other rows' label sets with which a row's own set competes.
	rivalRows = 256
	// auditRows is the most rows to which the audit's two numbers are fitted.
	auditRows = 2000
	// auditRounds is the number of times that the rows are judged, each time by a cleaner regression.
	auditRounds = 3
	// cleanRows is the prior on the share of wrong rows: as if so many had been checked and found right.
	cleanRows = 10
	// rateShare is the part of a prediction that goes to its label's rate, and leastRate keeps the log-odds finite.
	rateShare, leastRate = 0.1, 1e-4
	// That share is at least leastWrong, since hardly any table is cleaner and a glaring row must be able to
	// stand out. It is at most mostWrong, since the regression needs a clear majority of clean rows.
	leastWrong, mostWrong = 0.003, 0.4
	// Tilts go from leastTilt, where the features hardly matter, to mostTilt, where they decide. The fit is flat within a step.
	leastTilt, tiltStep, mostTilt = 0.05, 1.2, 20
)

// An audit judges whether a row's labels belong to its features. The chance of a label set is
// its frequency, tilted by exp(tilt * agreement with the regression's prediction). The share
// wrong of all rows is taken to have some other row's labels.
type audit struct {
	rates       []float32
	rivals      *matrix.Dense // label sets, less the rates
	tilt, wrong float32
	// targets are the sample's labels, with suspect rows moved towards their predictions.
	targets *matrix.Dense
	// chanceClean is the chance that each sampled row's labels are its own.
	chanceClean []float32
	// scale says that the labels look like the steps of a rating scale.
	scale bool
}

func newAudit(r *regression.Model) *audit {
	n := len(r.Sample)
	filled := labelcell.Filled(labelcell.Rounded(r.Data.Labels.Take(r.Sample)))
	a := &audit{rates: ridge.ColumnMeans(filled), targets: filled.Clone(), chanceClean: make([]float32, n)}
	a.rivals = centred(filled.Take(regression.Spaced(n, rivalRows)), a.rates)
	judged := regression.Spaced(n, auditRows)
	var predicted matrix.Dense
	for range auditRounds {
		r.LeaveOneOut(&predicted, a.targets)
		a.fit(filled.Take(judged), predicted.Take(judged))
		for i, v := range a.evidence(filled, &predicted) {
			a.chanceClean[i] = 1 - a.chanceWrong(v)
		}
		blend(a.targets, filled, &predicted, a.chanceClean)
	}
	a.scale = formsScale(filled, &predicted, a.rates)
	return a
}

func centred(y *matrix.Dense, rates []float32) *matrix.Dense {
	c := matrix.NewDense(y.Dims())
	for i := range y.Rows {
		kernel.Sub(c.Row(i), y.Row(i), rates)
	}
	return c
}

// logOddsRatios returns by how much the features raise each label's log-odds above those of its rate.
func (a *audit) logOddsRatios(predicted *matrix.Dense) *matrix.Dense {
	logOddsRatios, absent := predicted.Clone(), make([]float32, predicted.Cols)
	usual := slices.Clone(a.rates)
	toLogOdds := func(row []float32) {
		// The regression is linear and overshoots 0 and 1, so a share of the rate is mixed in.
		kernel.Clamp(row, row, 0, 1)
		kernel.Axpby(row, 1-rateShare, row, rateShare, a.rates)
		kernel.Clamp(row, row, leastRate, 1-leastRate)
		kernel.Affine(absent, -1, row, 1)
		kernel.Divide(row, row, absent)
		kernel.Log(row, row)
	}
	toLogOdds(usual)
	for i := range logOddsRatios.Rows {
		toLogOdds(logOddsRatios.Row(i))
		kernel.Sub(logOddsRatios.Row(i), logOddsRatios.Row(i), usual)
	}
	return logOddsRatios
}

// margins returns by how much each rival agrees better with each row's prediction than the row's own labels do.
func (a *audit) margins(filled, predicted *matrix.Dense) *matrix.Dense {
	var margins matrix.Dense
	own, raised := centred(filled, a.rates), a.logOddsRatios(predicted)
	kernel.MulNTSerial(&margins, raised, a.rivals)
	for i := range margins.Rows {
		kernel.Affine(margins.Row(i), 1, margins.Row(i), -kernel.Dot(own.Row(i), raised.Row(i)))
	}
	return &margins
}

// weigh sets dst to the log of how much likelier each row's labels are at random than given its features.
func weigh(dst []float32, margins *matrix.Dense, tilt float32) {
	terms := make([]float32, margins.Cols+1) // the last is for the row's own labels
	for i := range dst {
		kernel.Scale(terms[:margins.Cols], tilt, margins.Row(i))
		terms[margins.Cols] = 0
		dst[i] = kernel.Softmax(terms, terms) - log(float32(len(terms)))
	}
}

// evidence returns the log of how much likelier each row's labels are at random than given its features.
func (a *audit) evidence(filled, predicted *matrix.Dense) []float32 {
	evidence := make([]float32, filled.Rows)
	parallel.For(filled.Rows, rivalRows, func(_, lo, hi int) {
		weigh(evidence[lo:hi], a.margins(filled.Slice(lo, hi), predicted.Slice(lo, hi)), a.tilt)
	})
	return evidence
}

// chanceWrong turns evidence into the chance that a row's labels are not its own.
func (a *audit) chanceWrong(evidence float32) float32 {
	return a.wrong / (a.wrong + (1-a.wrong)*exp(-evidence))
}

// fit sets tilt and wrong to their most probable values. It tries ever larger tilts until the fit has fallen twice.
func (a *audit) fit(filled, predicted *matrix.Dense) {
	margins, ratios := a.margins(filled, predicted), make([]float32, filled.Rows)
	// An earlier round's tilt is near, so the search starts two steps below it.
	first := max(a.tilt/(tiltStep*tiltStep), leastTilt)
	// The fit to beat is that of features that say nothing.
	a.tilt, a.wrong = 0, leastWrong
	best, falls := cleanRows*math.Log(1-leastWrong), 0
	for tilt := first; tilt < mostTilt && falls < 2; tilt *= tiltStep {
		weigh(ratios, margins, tilt)
		kernel.Scale(ratios, -1, ratios)
		kernel.Exp(ratios, ratios)
		wrong, fit := likeliestShare(ratios)
		falls++
		if fit > best {
			best, falls = fit, 0
			a.tilt, a.wrong = tilt, wrong
		}
	}
}

// likeliestShare returns the most probable share of wrong rows, and its log-posterior. ratios holds how much
// likelier each row's labels are given its features than at random. Weak features cannot tell wrong labels
// from a small tilt, so the prior favours few wrong rows. The log-posterior is concave, so bisection on its slope finds the peak.
func likeliestShare(ratios []float32) (wrong float32, fit float64) {
	const steps = 12 // to four digits
	var lo, hi float32 = leastWrong, mostWrong
	for range steps {
		wrong = (lo + hi) / 2
		slope := -cleanRows / (1 - wrong)
		for _, ratio := range ratios {
			slope += (1 - ratio) / (wrong + (1-wrong)*ratio)
		}
		if slope > 0 {
			lo = wrong
		} else {
			hi = wrong
		}
	}
	logs := make([]float32, len(ratios))
	kernel.Affine(logs, 1-wrong, ratios, wrong)
	kernel.Log(logs, logs)
	return wrong, float64(kernel.Sum(logs) + cleanRows*log(1-wrong))
}
