package evidence

import (
	"math"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/matrix"
)

// This file holds the arithmetic on rows of chances.

const (
	// tiny keeps logarithms and quotients finite.
	tiny = 1e-12
	// batchCells is the number of cells that one thread takes at a time, which then stay in its cache.
	batchCells = 8192
)

func exp(x float32) float32  { return float32(math.Exp(float64(x))) }
func log(x float32) float32  { return float32(math.Log(float64(max(x, tiny)))) }
func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// inBatches calls visit on ranges that cover so many rows, on all threads.
func inBatches(rows, labels int, visit func(lo, hi int)) {
	const fewestRows = 32 // for a matrix product to be quick
	parallel.For(rows, max(batchCells/labels, fewestRows), func(_, lo, hi int) { visit(lo, hi) })
}

func sum(row []float32) (total float32) {
	for _, v := range row {
		total += v
	}
	return total
}

// longDot is a dot product that keeps the digits which a search needs, however many its terms.
func longDot(a, b []float32) (total float64) {
	const run = 256
	for lo := 0; lo < len(a); lo += run {
		hi := min(lo+run, len(a))
		total += float64(kernel.Dot(a[lo:hi], b[lo:hi]))
	}
	return total
}

// normalise scales a row to a sum of 1. A row of zeros stays.
func normalise(row []float32) {
	total := sum(row)
	if total < tiny*tiny*tiny { // whose inverse would overflow
		return
	}
	factor := 1 / total
	for j := range row {
		row[j] *= factor
	}
}

// softmaxRows turns each row of logits into chances, in place.
func softmaxRows(logits *matrix.Dense) {
	const lowest = -60 // keeps the chances clear of slow denormal numbers
	for i := range logits.Rows {
		row := logits.Row(i)
		most := largest(row)
		for j := range row {
			row[j] -= most
		}
	}
	kernel.Clamp(logits.Data, logits.Data, lowest, 0)
	kernel.Exp(logits.Data, logits.Data)
	for i := range logits.Rows {
		normalise(logits.Row(i))
	}
}

func logsOf(chances *matrix.Dense) *matrix.Dense {
	logs := matrix.NewDense(chances.Dims())
	kernel.Clamp(logs.Data, chances.Data, tiny, math.MaxFloat32)
	kernel.Log(logs.Data, logs.Data)
	return logs
}

// view returns data as a matrix of that many columns.
func view(data []float32, cols int) *matrix.Dense {
	return &matrix.Dense{Rows: len(data) / cols, Cols: cols, Data: data}
}

// crossProduct returns the transpose of a, times b.
func crossProduct(a, b *matrix.Dense) *matrix.Dense {
	c := matrix.NewDense(a.Cols, b.Cols)
	if a.Rows > 0 {
		kernel.Gemm(true, false, a.Cols, b.Cols, a.Rows, a.Data, a.Cols, b.Data, b.Cols, false, c.Data, b.Cols)
	}
	return c
}

// largest and argmax do without branches, which a row's unpredictable order would make slow.
func largest(row []float32) float32 {
	most := row[0]
	for _, v := range row[1:] {
		most = max(most, v)
	}
	return most
}

func argmax(row []float32) (best int) {
	most := largest(row)
	for j := len(row) - 1; j >= 0; j-- {
		if row[j] >= most {
			best = j
		}
	}
	return best
}

// rowOf returns a row of a matrix with so many columns. A loop over as many values then needs no checks of bounds.
func rowOf(m *matrix.Dense, i int32, cols int) []float32 { return m.Data[int(i)*cols:][:cols] }

// addScaled adds factor times x to dst. Unlike the vector kernels, it is inlined, which matters on rows of a few labels.
func addScaled(dst []float32, factor float32, x []float32) {
	for j, v := range x {
		dst[j] += factor * v
	}
}

// A confusion matrix has a row for each answer, which holds that answer's chance under each class.
// So each column sums to 1, and a ballot's likelihood is one row.
type confusion struct{ *matrix.Dense }

// skilled returns the confusion matrix of a source that knows the class in a share of the rows, and otherwise guesses at those rates.
func skilled(skill float32, rates []float32) confusion {
	c := confusion{matrix.NewDense(len(rates), len(rates))}
	for answer, rate := range rates {
		row := c.Row(answer)
		for class := range row {
			row[class] = (1 - skill) * rate
		}
		row[answer] += skill
	}
	return c
}

// normalise turns counts of answers under each class into chances.
func (c confusion) normalise() {
	totals := make([]float32, c.Cols)
	kernel.AddColumnSums(totals, c.Dense)
	for answer := range c.Rows {
		kernel.Divide(c.Row(answer), c.Row(answer), totals)
	}
}

// answers returns the chance of each answer, for rows whose classes have the given chances.
func (c confusion) answers(chances *matrix.Dense) *matrix.Dense {
	answers := new(matrix.Dense)
	kernel.MulNTSerial(answers, chances, c.Dense)
	return answers
}
