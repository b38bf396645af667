package enhance

import (
	"cmp"
	"math"
	"slices"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/scale"
	"github.com/clip2le/clip2le/matrix"
)

// explainedRows is the number of rows behind the columns' means and variances, which it gives to about 1%.
const explainedRows = 10_000

// Explainer finds what a person can hold a row's labels against: the rows most like it, and the columns that
// speak for a label. It describes the data in simple terms, and does not trace the model's own arithmetic.
// It is safe for concurrent use.
type Explainer struct {
	features matrix.Matrix
	// own counts the first columns, which are not part of a text's or an image's vector.
	own int
	// members holds, for each label, the sampled rows whose likeliest label it is.
	members        [][]int
	mean, variance []float64
	// weight is each column's factor in the squared distance between rows.
	weight []float64
	// norms holds each row's squared distance from the mean, less that of a row of zeros.
	norms []float64
}

// Clue says how much one column of a row speaks for a label against a rival.
type Clue struct {
	Column int
	// LogOdds is positive for the label, and negative for the rival.
	LogOdds float64
	// Typical and RivalTypical are the column's means among the rows of each.
	Typical, RivalTypical float64
}

// Explainer prepares explanations, in one pass over the features. It is nil without features.
func (f *Fit) Explainer() *Explainer {
	_, columns := f.in.Features.Dims()
	if columns == 0 {
		return nil
	}
	if f.in.Blocks == nil {
		return newExplainer(f.in.Features, f.Chances(), []int{columns}, []float64{1})
	}
	shares := f.BlockWeights()
	if shares == nil { // there were no labels to weigh them by
		shares = slices.Repeat([]float64{1}, len(f.in.Blocks.Widths))
	}
	return newExplainer(f.in.Features, f.Chances(), f.in.Blocks.Widths, shares)
}

// newExplainer takes the width of each block of features, and its share in the distances.
func newExplainer(features matrix.Matrix, chances *matrix.Dense, widths []int, shares []float64) *Explainer {
	e := &Explainer{features: features, own: widths[0], members: make([][]int, chances.Cols)}
	sample := make([]int, min(chances.Rows, explainedRows))
	for k := range sample {
		i := k * chances.Rows / len(sample)
		likeliest := slices.Index(chances.Row(i), slices.Max(chances.Row(i)))
		e.members[likeliest] = append(e.members[likeliest], i)
		sample[k] = i
	}
	e.mean = e.meanOf(sample)
	e.variance = e.varianceOf(sample)
	e.weight = e.weights(widths, shares, len(sample))
	e.norms = make([]float64, chances.Rows)
	for i := range e.norms {
		e.visit(i, func(j int, x float64) { e.norms[i] += e.weight[j] * x * (x - 2*e.mean[j]) })
	}
	return e
}

// visit calls cell for each value that the features store for row i.
func (e *Explainer) visit(i int, cell func(j int, x float64)) {
	columns, values := scale.StoredRow(e.features, i)
	for k, x := range values {
		j := k
		if columns != nil {
			j = int(columns[k])
		}
		cell(j, float64(x))
	}
}

func (e *Explainer) meanOf(rows []int) []float64 {
	_, columns := e.features.Dims()
	mean := make([]float64, columns)
	for _, i := range rows {
		e.visit(i, func(j int, x float64) { mean[j] += x })
	}
	for j := range mean {
		mean[j] /= float64(len(rows))
	}
	return mean
}

func (e *Explainer) varianceOf(rows []int) []float64 {
	variance := make([]float64, len(e.mean))
	zeros := slices.Repeat([]float64{float64(len(rows))}, len(e.mean))
	for _, i := range rows {
		e.visit(i, func(j int, x float64) {
			variance[j] += (x - e.mean[j]) * (x - e.mean[j])
			zeros[j]--
		})
	}
	for j, mean := range e.mean {
		variance[j] = (variance[j] + zeros[j]*mean*mean) / float64(len(rows))
	}
	return variance
}

// weights gives each block its share of the mean squared distance. A vector's columns keep their sizes. The table's
// own are standardised, and count by the part of their variance that the labels explain: the correlation ratio.
func (e *Explainer) weights(widths []int, shares []float64, sampled int) []float64 {
	weight := slices.Repeat([]float64{1}, len(e.mean))
	for j, between := range e.varianceBetweenLabels(sampled)[:e.own] {
		weight[j] = 0
		if variance := e.variance[j]; variance > 0 {
			byChance := 1 / float64(sampled) // so that columns which all explain nothing count alike
			weight[j] = max(between/variance, byChance) / variance
		}
	}
	first := 0
	for block, width := range widths {
		var total float64
		for j := first; j < first+width; j++ {
			total += weight[j] * e.variance[j]
		}
		for j := first; j < first+width && total > 0; j++ {
			weight[j] *= shares[block] / total
		}
		first += width
	}
	return weight
}

// varianceBetweenLabels returns the variance of each column's mean by label. Its time is that of the stored values.
func (e *Explainer) varianceBetweenLabels(sampled int) []float64 {
	between, sums := make([]float64, len(e.mean)), make([]float64, len(e.mean))
	for _, rows := range e.members {
		for _, i := range rows {
			e.visit(i, func(j int, x float64) { sums[j] += x })
		}
		for _, i := range rows {
			e.visit(i, func(j int, _ float64) {
				between[j] += sums[j] * sums[j] / float64(len(rows))
				sums[j] = 0
			})
		}
	}
	for j, mean := range e.mean {
		between[j] = between[j]/float64(sampled) - mean*mean
	}
	return between
}

func (e *Explainer) row(i int) []float32 {
	values := make([]float32, len(e.mean))
	e.features.CopyRow(values, i)
	return values
}

// Nearest returns the count rows most like the given one, nearest first.
func (e *Explainer) Nearest(row, count int) []int {
	direction := e.row(row)
	for j, x := range direction {
		direction[j] = float32(e.weight[j] * (float64(x) - e.mean[j]))
	}
	var nearest []int
	var distances []float64
	for i, norm := range e.norms {
		distance := norm - 2*e.dot(i, direction) // squared, and less what is the same for all rows
		if i == row || len(nearest) == count && distance >= distances[count-1] {
			continue
		}
		at, _ := slices.BinarySearch(distances, distance)
		kept := min(len(nearest)+1, count)
		nearest = slices.Insert(nearest, at, i)[:kept]
		distances = slices.Insert(distances, at, distance)[:kept]
	}
	return nearest
}

func (e *Explainer) dot(i int, direction []float32) (sum float64) {
	if dense, ok := e.features.(*matrix.Dense); ok {
		return float64(kernel.Dot(dense.Row(i), direction))
	}
	e.visit(i, func(j int, x float64) { sum += x * float64(direction[j]) })
	return sum
}

// Clues returns the table's own columns that tell a label from its rival, the most telling for this row first.
// The odds are those of naive Bayes, with normal columns whose variance the labels share.
func (e *Explainer) Clues(row, label, rival int) (clues []Clue) {
	others := func(j int) []int {
		return slices.DeleteFunc(slices.Clone(e.members[j]), func(i int) bool { return i == row })
	}
	ours, theirs := others(label), others(rival)
	if e.own == 0 || len(ours) == 0 || len(theirs) == 0 {
		return nil
	}
	typical, rivalTypical := e.meanOf(ours), e.meanOf(theirs)
	for j, x := range e.row(row)[:e.own] {
		gap := typical[j] - rivalTypical[j]
		standardError := math.Sqrt(e.variance[j] * (1/float64(len(ours)) + 1/float64(len(theirs))))
		if e.variance[j] == 0 || math.Abs(gap) < 2*standardError { // a gap that chance often gives
			continue
		}
		midpoint := (typical[j] + rivalTypical[j]) / 2
		clues = append(clues, Clue{j, gap * (float64(x) - midpoint) / e.variance[j], typical[j], rivalTypical[j]})
	}
	slices.SortStableFunc(clues, func(a, b Clue) int { return cmp.Compare(math.Abs(b.LogOdds), math.Abs(a.LogOdds)) })
	return clues
}
