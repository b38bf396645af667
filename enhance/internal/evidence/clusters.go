package evidence

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/ridge"
	"github.com/clip2le/clip2le/matrix"
)

// clusters is the evidence in a predictor's scores themselves. Labels hardly tell separate classes with many
// mistakes from classes that overlap. But only separate classes make the scores fall into clusters.
//
// So the scores are taken as normal within each class, with one covariance, as in discriminant analysis. With the
// prediction for each row's share in each class, their log-likelihood beats that of one normal distribution by at least
//
//	gain = Σ entropy(prediction) − rows × entropy(classes' rates) − rows / 2 × log(det within / det total)
type clusters struct {
	// scores has columns of mean 0, and total is their covariance.
	scores *matrix.Dense
	total  *mat.SymDense
	// logDetTotal is the logarithm of its determinant.
	logDetTotal float64
}

// clustersOf returns the clusters in the first predictor's scores, in the units in which those are about normal:
// least squares as it is, and probabilities by their logarithms.
func (m *Model) clustersOf(t terms) *clusters {
	excess, logRatios := t.weighted[0], t.weighted[1]
	if m.predictors[0].Regressed {
		return newClusters(excess)
	}
	return newClusters(logRatios)
}

// newClusters takes a row of scores for each row, of which only the differences count.
func newClusters(scores *matrix.Dense) *clusters {
	// Scores sum to 0, and some labels are never predicted. Directions with less than this share of the usual variance are such.
	const leastVariance = 0.01
	c := &clusters{scores: scores.Clone(), total: mat.NewSymDense(scores.Cols, nil)}
	means := ridge.ColumnMeans(scores)
	for i := range scores.Rows {
		row := c.scores.Row(i)
		addScaled(row, -1, means)
		kernel.Affine(row, 1, row, -kernel.Sum(row)/float32(len(row)))
	}
	variance := kernel.Dot(c.scores.Data, c.scores.Data) / float32(len(scores.Data))
	kernel.Scale(c.scores.Data, 1/sqrt(variance+tiny), c.scores.Data)
	products := crossProduct(c.scores, c.scores)
	for a := range products.Rows {
		for b := range a + 1 {
			c.total.SetSym(a, b, float64(products.Row(a)[b])/float64(scores.Rows))
		}
		c.total.SetSym(a, a, c.total.At(a, a)+leastVariance)
	}
	c.logDetTotal, _ = mat.LogDet(c.total)
	return c
}

// loss returns the negative log-likelihood of the scores, and sets grad to its gradient by the prediction's logits.
//
// Real scores are not quite normal, so a large gain counts only by its logarithm. That cannot tell clear clusters
// from perfect ones, so the logarithm of the mean entropy counts too, as a prior for separable classes.
func (c *clusters) loss(grad, predicted *matrix.Dense) float64 {
	const leastEntropy = 0.01 // about one row in a thousand misplaced; sharper predictions gain nothing more
	logs, rows := logsOf(predicted), float64(predicted.Rows)
	entropy := -float64(kernel.Dot(predicted.Data, logs.Data))
	gain := entropy + c.discriminate(grad, predicted)
	meanEntropy := leastEntropy + entropy/rows

	byGain := float32(-1 / math.Hypot(1, gain/clusterTrust))
	byEntropy := byGain + float32(clusterTrust/(meanEntropy*rows))
	kernel.Axpby(grad.Data, byGain, grad.Data, -byEntropy, logs.Data)
	for i := range predicted.Rows { // from the gradient by the shares to that by their logits
		row := grad.Row(i)
		mean := kernel.Dot(predicted.Row(i), row)
		for class, share := range predicted.Row(i) {
			row[class] = share * (row[class] - mean)
		}
	}
	return clusterTrust * (math.Log(meanEntropy) - math.Asinh(gain/clusterTrust))
}

// discriminate returns the gain without its first term. It sets grad to the gradient of
// that by each row's share in each class, which is the class's linear discriminant.
func (c *clusters) discriminate(grad, predicted *matrix.Dense) float64 {
	rates := ridge.ColumnMeans(predicted)
	centres, within := c.classes(predicted, rates)
	var factors mat.Cholesky
	var slopes mat.Dense
	if !factors.Factorize(within) || factors.SolveTo(&slopes, centres.T()) != nil {
		*grad = *matrix.NewDense(predicted.Dims())
		return math.NaN() // only a wild step of the search gets here, and it is not taken
	}
	perRow := (c.logDetTotal - factors.LogDet()) / 2
	weights, bias := matrix.NewDense(len(rates), len(rates)), make([]float32, len(rates))
	for class, rate := range rates {
		perRow += float64(rate * log(rate))
		bias[class] = log(rate) - float32(mat.Dot(centres.RowView(class), slopes.ColView(class)))/2
		for j := range rates {
			weights.Row(class)[j] = float32(slopes.At(j, class))
		}
	}
	kernel.MulNTSerial(grad, c.scores, weights)
	kernel.AddBias(grad, bias)
	return float64(predicted.Rows) * perRow
}

// classes returns the mean scores of each class, and the covariance within the classes.
func (c *clusters) classes(predicted *matrix.Dense, rates []float32) (centres *mat.Dense, within *mat.SymDense) {
	sums := crossProduct(predicted, c.scores)
	centres, within = mat.NewDense(sums.Rows, sums.Cols, nil), mat.NewSymDense(sums.Cols, nil)
	within.CopySym(c.total)
	for class, rate := range rates {
		for j, sum := range sums.Row(class) {
			centres.Set(class, j, float64(sum/(rate*float32(predicted.Rows)+tiny)))
		}
		within.SymRankOne(within, -float64(rate), centres.RowView(class))
	}
	return centres, within
}
