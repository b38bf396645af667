// Package calibrate corrects recovered label distributions with a few true ones.
//
// A correction works on a row's centred log-degrees. It scales them, reshapes them with a few
// terms, and shifts each label. Every parameter has a normal prior about "no change", so a
// handful of rows moves little but the scale. Cross-validation then decides how much of the
// correction is taken, which may be none.
package calibrate

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/matrix"
)

// The parameters. The labels' shifts follow the last.
const (
	logScale = iota // of all the log-degrees
	within          // more of their differences among the positives and among the negatives
	skew            // a higher top and a flatter tail
	contrast        // sharp rows sharper and flat rows flatter
	step            // a gap between positives and negatives, which even a uniform row can take
	terms
)

// Prior says how far off a result may be, as the priors' standard deviations.
type Prior struct {
	// Scale is on the logarithm of the sharpness.
	Scale float64
	// Shape is on each other term, relative to the size of the log-degrees.
	Shape float64
	// Rows is how many known rows the uncorrected result counts for when a correction is judged.
	Rows float64
}

const (
	// The priors of the skew, the step and the shifts, as shares of Prior.Shape. Each is set so that
	// one deviation changes a typical row about as much as one deviation of the other terms does.
	skewShare, stepShare, shiftShare = 0.5, 0.3, 0.4
	// sizedRows is the most rows on which the typical size of the log-degrees, or of a change, is measured.
	sizedRows = 2000
	// leastSize stands in for that size in a uniform result.
	leastSize = 1e-3
	// leastDegree, times the uniform degree, is added before a logarithm, so that a zero is not minus infinity.
	leastDegree = 1e-4
	// largestLogScale keeps a wild step of the optimiser finite.
	largestLogScale = 20
)

// Problem is a result to correct.
type Problem struct {
	recovered, labels *matrix.Dense
	size              float64 // the typical root mean square of a row's log-degrees
	priorRows         float64
	deviations        []float64 // of each parameter's prior
}

// New prepares to correct recovered, whose rows are distributions that came from labels.
func New(recovered, labels *matrix.Dense, prior Prior) *Problem {
	p := &Problem{recovered: recovered, labels: labels, priorRows: prior.Rows, deviations: make([]float64, terms+labels.Cols)}
	logs, rows := make([]float64, labels.Cols), min(labels.Rows, sizedRows)
	for k := range rows {
		p.size += centredLogs(logs, recovered.Row(k*labels.Rows/rows)) / float64(rows)
	}
	p.size = max(p.size, leastSize)
	// The loss counts a row as rowWorth observations, but for the shifts it holds one for each label.
	for k := range p.deviations {
		p.deviations[k] = prior.Shape * shiftShare * math.Sqrt(float64(max(labels.Cols-1, 1))/p.rowWorth())
	}
	copy(p.deviations, []float64{prior.Scale, prior.Shape, prior.Shape * skewShare, prior.Shape, prior.Scale * prior.Shape * stepShare})
	return p
}

// centredLogs sets dst to the degrees' logarithms less their mean, and returns their root mean square.
func centredLogs(dst []float64, degrees []float32) float64 {
	for j, v := range degrees {
		dst[j] = math.Log(float64(v) + leastDegree/float64(len(dst)))
	}
	floats.AddConst(-floats.Sum(dst)/float64(len(dst)), dst)
	return floats.Norm(dst, 2) / math.Sqrt(float64(len(dst)))
}

// A row holds a vector for each term. That of logScale is the centred log-degrees.
type row [terms][]float64

func (p *Problem) newRow() (r row) {
	for k := range r {
		r[k] = make([]float64, p.labels.Cols)
	}
	return r
}

// describe fills r for row i.
func (p *Problem) describe(r row, i int) {
	size := centredLogs(r[logScale], p.recovered.Row(i))
	var sum, count [3]float64 // negative, unknown, positive
	for j, y := range p.labels.Row(i) {
		group := 1
		switch {
		case labelcell.Positive(y):
			group = 2
		case labelcell.Negative(y):
			group = 0
		}
		r[step][j] = float64(group - 1)
		sum[group] += r[logScale][j]
		count[group]++
	}
	unusual := (size - p.size) / (size + p.size)
	for j, z := range r[logScale] {
		group := int(r[step][j]) + 1
		r[within][j] = z - sum[group]/count[group]
		r[skew][j] = math.Sqrt(z*z+size*size) * 2
		r[contrast][j] = 2 * unusual * z
	}
}

// A correction holds each parameter in units of its prior's deviation. Zeros change nothing.
type correction []float64

// predict sets dst to the corrected distribution, and shaped to the part of its logits that the scale multiplies.
func (p *Problem) predict(dst, shaped []float64, r row, c correction) {
	for j := range shaped {
		shaped[j] = r[logScale][j] + p.size*p.deviations[terms+j]*c[terms+j]
	}
	for k := within; k < step; k++ {
		floats.AddScaled(shaped, p.deviations[k]*c[k], r[k])
	}
	floats.Scale(p.scale(c), shaped)
	floats.AddScaledTo(dst, shaped, p.deviations[step]*c[step], r[step])
	top := floats.Max(dst)
	for j, v := range dst {
		dst[j] = math.Exp(v - top)
	}
	floats.Scale(1/floats.Sum(dst), dst)
}

func (p *Problem) scale(c correction) float64 {
	return math.Exp(min(p.deviations[logScale]*c[logScale], largestLogScale))
}

// A Change is a correction, and the share of it that is taken.
type Change struct {
	correction correction
	// Share is the corrected distribution's part in a mixture with the uncorrected one. At 0 nothing changes.
	Share float64
}

// Apply sets dst to the changed distributions of the rows that start at first.
func (p *Problem) Apply(dst *matrix.Dense, first int, c Change) {
	r, corrected, shaped := p.newRow(), make([]float64, dst.Cols), make([]float64, dst.Cols)
	for i := range dst.Rows {
		p.describe(r, first+i)
		p.predict(corrected, shaped, r, c.correction)
		for j, degree := range p.recovered.Row(first + i) {
			dst.Row(i)[j] = float32(c.Share*corrected[j] + (1-c.Share)*float64(degree))
		}
	}
}
