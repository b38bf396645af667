package models

import (
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/internal/scale"
	"github.com/clip2le/clip2le/matrix"
)

// TextColumns lists, for each of a table's texts, the columns of the features that hold its vector.
type TextColumns []scale.Subset

// Sum returns a new matrix with the sum of each row's vectors, which stands for all its texts.
func (c TextColumns) Sum(features matrix.Matrix) *matrix.Dense {
	rows, _ := features.Dims()
	sum := matrix.NewDense(rows, len(c[0]))
	for _, columns := range c {
		kernel.Add(sum.Data, sum.Data, matrix.ToDense(columns.Apply(features)).Data)
	}
	return sum
}

// TextPrototypes scores rows against one prototype for each label. A logit is the product of the
// row's text vector with the label's prototype, plus the label's bias.
type TextPrototypes struct {
	Columns TextColumns
	// Vectors has a row for each label.
	Vectors *matrix.Dense
	Bias    []float32
}

// Score returns a logit for each row and label.
func (p *TextPrototypes) Score(features matrix.Matrix) *matrix.Dense {
	logits := new(matrix.Dense)
	kernel.MulNT(logits, p.Columns.Sum(features), p.Vectors)
	kernel.AddBias(logits, p.Bias)
	return logits
}

// AddTo adds [TextPrototypes.Score] to a graph.
func (p *TextPrototypes) AddTo(g *onnxgraph.Graph, features onnxgraph.Value) onnxgraph.Value {
	sum := p.Columns[0].AddTo(g, features)
	for _, columns := range p.Columns[1:] {
		sum = g.Op("Add", sum, columns.AddTo(g, features))
	}
	weights := new(matrix.Dense)
	kernel.Transpose(weights, p.Vectors)
	return g.Linear(sum, g.Floats(weights.Data, weights.Rows, weights.Cols), g.Floats(p.Bias))
}
