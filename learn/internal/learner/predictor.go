package learner

import (
	"slices"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/internal/reshape"
	"github.com/clip2le/clip2le/matrix"
)

// A step maps each row on its own, in Go and in ONNX. It never changes its input.
type step struct {
	apply func(x matrix.Matrix) matrix.Matrix
	addTo func(g *onnxgraph.Graph, x onnxgraph.Value) onnxgraph.Value
	// complexity is set if the step ends in a linear layer. It returns the sum over the outputs of the
	// length of their weights, times the root mean square length of what that layer gets from x.
	complexity func(x matrix.Matrix) float64
	// stored counts the cells of the training rows or landmarks that addTo writes out.
	stored int
}

// A source is what a member takes of a row.
type source int

const (
	features source = iota
	code
	featuresAndCode
)

func (s source) of(r Rows) matrix.Matrix {
	switch s {
	case code:
		return r.Code
	case featuresAndCode:
		return reshape.Join(new(matrix.Dense), r.Features, r.Code)
	}
	return r.Features
}

// addTo is [source.of] in a graph.
func (s source) addTo(g *onnxgraph.Graph, x, featureCode onnxgraph.Value) onnxgraph.Value {
	switch s {
	case code:
		return featureCode
	case featuresAndCode:
		return g.OpWith("Concat", onnxgraph.Attrs{"axis": 1}, x, featureCode)
	}
	return x
}

// A member is a chain of steps from a source to one logit per label, with its weight in a [Predictor].
type member struct {
	source source
	steps  []step
	weight float32
}

func (m member) then(steps ...step) member {
	m.steps = slices.Concat(m.steps, steps)
	return m
}

func (m member) weighted(weight float32) member {
	m.weight = weight
	return m
}

func (m member) apply(r Rows) matrix.Matrix { return applyAll(m.steps, m.source.of(r)) }

func (m member) logits(r Rows) *matrix.Dense { return matrix.ToDense(m.apply(r)) }

func applyAll(steps []step, x matrix.Matrix) matrix.Matrix {
	for _, s := range steps {
		x = s.apply(x)
	}
	return x
}

func addAll(g *onnxgraph.Graph, steps []step, x onnxgraph.Value) onnxgraph.Value {
	for _, s := range steps {
		x = s.addTo(g, x)
	}
	return x
}

// Predictor turns a weighted sum of its members' logits into probabilities.
type Predictor struct {
	members []member
	link    []step
}

func alone(m member, link ...step) *Predictor { return &Predictor{members: []member{m}, link: link} }

// UsesCode reports whether predictions depend on the feature code.
func (p *Predictor) UsesCode() bool {
	return slices.ContainsFunc(p.members, func(m member) bool { return m.source != features })
}

// StoredCells counts the cells of the training rows or landmarks that [Predictor.AddTo] writes out.
func (p *Predictor) StoredCells() (cells int) {
	for _, m := range p.members {
		for _, s := range m.steps {
			cells += s.stored
		}
	}
	return cells
}

func cellsOf(x matrix.Matrix) int {
	rows, cols := x.Dims()
	return rows * cols
}

// Predict returns a probability for each row and label.
func (p *Predictor) Predict(r Rows) *matrix.Dense {
	return matrix.ToDense(applyAll(p.link, p.logits(r)))
}

func (p *Predictor) logits(r Rows) (sum *matrix.Dense) {
	for _, m := range p.members {
		z := m.logits(r)
		if sum == nil {
			sum = matrix.NewDense(z.Dims())
		}
		kernel.Axpy(sum.Data, m.weight, z.Data)
	}
	return sum
}

// AddTo adds [Predictor.Predict] to a graph.
func (p *Predictor) AddTo(g *onnxgraph.Graph, x, featureCode onnxgraph.Value) onnxgraph.Value {
	var terms []onnxgraph.Value
	for _, m := range p.members {
		logits := addAll(g, m.steps, m.source.addTo(g, x, featureCode))
		terms = append(terms, g.Op("Mul", logits, g.Scalar(m.weight)))
	}
	return addAll(g, p.link, g.Op("Sum", terms...))
}

// Complexity returns the sum over the labels of |w_j| rms|h|, for the logits seen as w_j h with h the
// members' last hidden layers on r. Over the root of the number of rows, it bounds the summed
// Rademacher complexities of the linear heads whose weights are no longer than the fitted ones.
func (p *Predictor) Complexity(r Rows) (sum float64) {
	for _, m := range p.members {
		earlier, last := m.steps[:len(m.steps)-1], m.steps[len(m.steps)-1]
		if last.complexity != nil {
			sum += float64(m.weight) * last.complexity(applyAll(earlier, m.source.of(r)))
		}
	}
	return sum
}

// rowStep is the step that applies fn to every row of a dense matrix.
func rowStep(fn func(dst, src []float32), addTo func(*onnxgraph.Graph, onnxgraph.Value) onnxgraph.Value) step {
	return step{addTo: addTo, apply: func(x matrix.Matrix) matrix.Matrix {
		src := matrix.ToDense(x)
		dst := matrix.NewDense(src.Dims())
		for i := range src.Rows {
			fn(dst.Row(i), src.Row(i))
		}
		return dst
	}}
}

func operator(name string) func(*onnxgraph.Graph, onnxgraph.Value) onnxgraph.Value {
	return func(g *onnxgraph.Graph, x onnxgraph.Value) onnxgraph.Value { return g.Op(name, x) }
}

var (
	// ONNX Runtime's own Sigmoid rounds small probabilities to zero, which would tie their ranks.
	sigmoidStep = rowStep(kernel.Sigmoid, func(g *onnxgraph.Graph, x onnxgraph.Value) onnxgraph.Value {
		return g.Op("Reciprocal", g.Op("Add", g.Op("Exp", g.Op("Neg", x)), g.Scalar(1)))
	})
	softmaxStep    = rowStep(func(dst, src []float32) { kernel.Softmax(dst, src) }, operator("Softmax"))
	logSoftmaxStep = rowStep(func(dst, src []float32) {
		logSum := kernel.Softmax(dst, src)
		kernel.Affine(dst, 1, src, -logSum)
	}, operator("LogSoftmax"))
)

func affineStep(gain, shift float32) step {
	return rowStep(func(dst, src []float32) { kernel.Affine(dst, gain, src, shift) },
		func(g *onnxgraph.Graph, x onnxgraph.Value) onnxgraph.Value {
			return g.Op("Add", g.Op("Mul", x, g.Scalar(gain)), g.Scalar(shift))
		})
}
