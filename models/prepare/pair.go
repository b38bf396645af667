package prepare

import (
	"math"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/internal/scale"
	"github.com/clip2le/clip2le/matrix"
)

// Vectors describes the last columns of some features, which come from pretrained encoders.
type Vectors struct {
	// Width counts those columns.
	Width int
	// Pair is zero unless two of the vectors are to be compared.
	Pair Pair
}

// Pair is two vectors of one encoder, such as those of a premise and a hypothesis. Side by side they hardly show
// a kernel how alike they are, so their product and absolute difference become features too (Conneau et al., 2017).
type Pair struct {
	// First and Second are where the vectors start among the columns of [Vectors]. Each has Width values.
	First, Second, Width int
}

// Added returns the number of columns that the pair adds after all others.
func (p Pair) Added() int { return 2 * p.Width }

// comparison is a [Pair] among some features.
type comparison struct {
	first, second scale.Subset
	// gain brings the product to the scale of the vectors, and so of their difference.
	gain float32
}

// newComparison returns nil without a pair. The cells of x are filled.
func newComparison(x matrix.Matrix, vectors Vectors) *comparison {
	p := vectors.Pair
	if p.Width == 0 {
		return nil
	}
	_, columns := x.Dims()
	span := func(start int) scale.Subset {
		start += columns - vectors.Width
		return scale.Span(start, start+p.Width)
	}
	c := &comparison{first: span(p.First), second: span(p.Second), gain: 1}
	values := matrix.ToDense(c.first.Apply(x)).Data
	if squares := kernel.Dot(values, values); squares > 0 {
		c.gain = float32(math.Sqrt(float64(len(values)) / float64(squares)))
	}
	return c
}

// apply returns each row's product, and then its absolute difference.
func (c *comparison) apply(x matrix.Matrix) *matrix.Dense {
	first, second := matrix.ToDense(c.first.Apply(x)), matrix.ToDense(c.second.Apply(x))
	result := matrix.NewDense(first.Rows, 2*first.Cols)
	for i := range result.Rows {
		product, difference := result.Row(i)[:first.Cols], result.Row(i)[first.Cols:]
		for j, a := range first.Row(i) {
			b := second.Row(i)[j]
			product[j], difference[j] = a*b*c.gain, max(a-b, b-a)
		}
	}
	return result
}

// addTo adds [comparison.apply] to a graph.
func (c *comparison) addTo(g *onnxgraph.Graph, x onnxgraph.Value) onnxgraph.Value {
	first, second := c.first.AddTo(g, x), c.second.AddTo(g, x)
	product := g.Op("Mul", g.Op("Mul", first, second), g.Scalar(c.gain))
	return g.OpWith("Concat", onnxgraph.Attrs{"axis": 1}, product, g.Op("Abs", g.Op("Sub", first, second)))
}
