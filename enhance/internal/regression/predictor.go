package regression

import (
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/internal/ridge"
	"github.com/clip2le/clip2le/matrix"
)

// A blend is the regression's answer for rows outside the sample.
type blend struct {
	features, codes *ridge.Predictor // nil as in the Model
	codeWeight      float32
	mean            []float32 // of the targets: the answer without features
}

// blend fits the targets of the whole sample, with the given fit for each view of the rows.
func (m *Model) blend(targets *matrix.Dense, fit func(*ridge.Model, *matrix.Dense) *ridge.Predictor) blend {
	b := blend{codeWeight: m.CodeWeight, mean: ridge.ColumnMeans(targets)}
	if m.features != nil {
		b.features = fit(m.features, targets)
	}
	if m.codes != nil {
		b.codes = fit(m.codes, targets)
	}
	return b
}

// Predictor is the regression's answer for new rows. It holds none of the table's rows, so
// it may be saved. It is safe for concurrent use.
type Predictor struct{ blend }

// Predictor fits the targets of the whole sample. It costs about as much as [Fit].
func (m *Model) Predictor(targets *matrix.Dense) *Predictor {
	return &Predictor{m.blend(targets, (*ridge.Model).Anonymous)}
}

// Predict resizes dst and sets it to the rows' predictions. The codes are read only if they have a weight.
func (p blend) Predict(dst *matrix.Dense, features matrix.Matrix, codes *matrix.Dense) {
	if p.features == nil {
		rows, _ := features.Dims()
		dst.Resize(rows, len(p.mean))
		clear(dst.Data)
		kernel.AddBias(dst, p.mean)
		return
	}
	p.features.Predict(dst, features)
	if p.codes != nil {
		var fromCodes matrix.Dense
		p.codes.Predict(&fromCodes, codes)
		kernel.Axpby(dst.Data, 1-p.codeWeight, dst.Data, p.codeWeight, fromCodes.Data)
	}
}

// AddTo adds [Predictor.Predict] to a graph.
func (p *Predictor) AddTo(g *onnxgraph.Graph, features, codes onnxgraph.Value) onnxgraph.Value {
	if p.features == nil {
		rows := g.OpWith("Shape", onnxgraph.Attrs{"end": 1}, features)
		shape := g.OpWith("Concat", onnxgraph.Attrs{"axis": 0}, rows, g.Ints(len(p.mean)))
		return g.Op("Expand", g.Floats(p.mean), shape)
	}
	predicted := p.features.AddTo(g, features)
	if p.codes == nil {
		return predicted
	}
	fromFeatures := g.Op("Mul", predicted, g.Scalar(1-p.codeWeight))
	fromCodes := g.Op("Mul", p.codes.AddTo(g, codes), g.Scalar(p.codeWeight))
	return g.Op("Add", fromFeatures, fromCodes)
}
