package ridge

import (
	"math"
	"slices"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/matrix"
)

// Predictor is a regression's answer for new rows. It is safe for concurrent use.
type Predictor struct {
	space   *space
	gains   []float32
	weights *matrix.Dense
	bias    []float32
}

// Predictor fits y, which has a row for each of the model's. The result holds the landmark rows, so
// save [Model.Anonymous] instead.
func (m *Model) Predictor(y *matrix.Dense) *Predictor {
	mean, products := project(m.basis, m.units.merged(y), m.units.weights)
	return m.predictor(mean, products)
}

// predictor takes the targets' mean, and their products with the features that the solver has whitened.
func (s *solution) predictor(mean []float32, products *matrix.Dense) *Predictor {
	p := &Predictor{space: s.space, gains: s.gains, weights: new(matrix.Dense), bias: mean}
	kernel.MulTN(p.weights, s.solver, products)
	if s.whitener != nil {
		kernel.MulTN(p.weights, s.whitener, p.weights.Clone())
	}
	for l, c := range s.centre {
		kernel.Axpy(p.bias, -c, p.weights.Row(l))
	}
	return p
}

// Predict resizes dst and sets it to the predictions for the rows of x.
func (p *Predictor) Predict(dst *matrix.Dense, x matrix.Matrix) {
	rows, _ := x.Dims()
	dst.Resize(rows, p.weights.Cols)
	scratch := make([]matrix.Dense, parallel.Workers())
	parallel.For(rows, chunkRows, func(worker, lo, hi int) {
		k := &scratch[worker]
		k.Resize(hi-lo, p.weights.Rows)
		p.space.similarities(k, matrix.Slice(x, lo, hi), p.gains)
		kernel.MulSerial(dst.Slice(lo, hi), k, p.weights)
	})
	kernel.AddBias(dst, p.bias)
}

// AddTo adds [Predictor.Predict] to a graph.
func (p *Predictor) AddTo(g *onnxgraph.Graph, x onnxgraph.Value) onnxgraph.Value {
	return g.Linear(p.addSimilaritiesTo(g, x), g.Floats(p.weights.Data, p.weights.Rows, p.weights.Cols), g.Floats(p.bias))
}

// addSimilaritiesTo adds [space.similarities] to a graph.
func (p *Predictor) addSimilaritiesTo(g *onnxgraph.Graph, x onnxgraph.Value) onnxgraph.Value {
	if p.space.linear {
		return g.Op("Mul", p.space.blocks[0].addPointsTo(g, x), g.Scalar(slope(p.gains[0])))
	}
	var terms []onnxgraph.Value
	for k, b := range p.space.blocks {
		if p.gains[k] > 0 {
			terms = append(terms, b.addDistancesTo(g, x, -p.gains[k]))
		}
	}
	exponent := terms[0]
	for _, term := range terms[1:] {
		exponent = g.Op("Add", exponent, term)
	}
	exponent = g.Op("Clip", exponent, g.Scalar(lowestExponent), g.Scalar(0))
	return g.Op("Exp", exponent)
}

// addDistancesTo adds factor times the squared distances from the rows x to the landmarks to a graph.
// Each pass over the result is costly, so |x - l|² is one product: [x, |x|², 1] · [-2l, 1, |l|²].
func (b *block) addDistancesTo(g *onnxgraph.Graph, x onnxgraph.Value, factor float32) onnxgraph.Value {
	landmarks := b.dense
	if landmarks == nil {
		landmarks = matrix.ToDense(b.sparse)
	}
	weights := matrix.NewDense(landmarks.Rows+2, landmarks.Cols)
	kernel.Scale(weights.Slice(0, landmarks.Rows).Data, -2*factor, landmarks.Data)
	copy(weights.Row(landmarks.Rows), slices.Repeat([]float32{factor}, landmarks.Cols))
	kernel.Scale(weights.Row(landmarks.Rows+1), factor, b.norms)

	points := b.addPointsTo(g, x)
	lengths := g.OpWith("ReduceSumSquare", onnxgraph.Attrs{"axes": []int{1}}, points)
	ones := g.Op("Expand", g.Scalar(1), g.Op("Shape", lengths))
	extended := g.OpWith("Concat", onnxgraph.Attrs{"axis": 1}, points, lengths, ones)
	return g.Op("MatMul", extended, g.Floats(weights.Data, weights.Rows, weights.Cols))
}

// addPointsTo adds the points of the rows x to a graph.
func (b *block) addPointsTo(g *onnxgraph.Graph, x onnxgraph.Value) onnxgraph.Value {
	x = b.columns.AddTo(g, x)
	if b.dense == nil {
		return b.unitRows.AddTo(g, x)
	}
	x = b.scaler.AddTo(g, x)
	if b.ranks != nil {
		x = b.ranks.AddTo(g, x)
	}
	x = g.Op("Clip", x, g.Scalar(-farthest), g.Scalar(farthest))
	if b.factor != nil {
		x = g.Op("Mul", x, g.Floats(b.factor))
	}
	return x
}

// Stored returns about how many values [Predictor.AddTo] puts in a graph.
func (p *Predictor) Stored() int {
	stored := len(p.weights.Data)
	for k, b := range p.space.blocks {
		switch {
		case p.gains[k] == 0 || p.space.linear:
		case b.dense != nil:
			stored += len(b.dense.Data)
		default:
			stored += b.sparse.Rows * b.sparse.Cols
		}
	}
	return stored
}

// Reach bounds each output's size: it is the length of the output's weights and bias, times the
// greatest length of a row of similarities with a 1 appended.
func (p *Predictor) Reach() []float64 {
	reach := make([]float64, len(p.bias))
	for j, b := range p.bias {
		squares := float64(b * b)
		for l := range p.weights.Rows {
			w := float64(p.weights.Row(l)[j])
			squares += w * w
		}
		reach[j] = math.Sqrt(squares * float64(p.weights.Rows+1))
	}
	return reach
}
