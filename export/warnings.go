package export

import (
	"slices"

	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/internal/scale"
)

// The outputs that [Serving].Warnings adds. They hold booleans.
const (
	// beyondRange has a value for each of the table's own encoded features: whether it is far beyond the fitted range.
	beyondRange = "beyond_range"
	// unseen has a value for each input of strings: whether it holds one that is neither known nor empty.
	unseen = "unseen"
)

// addBeyondRange adds that output, which a model without bounds goes without.
func addBeyondRange(g *onnxgraph.Graph, features onnxgraph.Value, bounds *Bounds) []Port {
	if bounds == nil || len(bounds.Low) == 0 {
		return nil
	}
	width := len(bounds.Low)
	usual := scale.Range{Low: bounds.Low, High: bounds.High}
	least, most := make([]float32, width), make([]float32, width)
	for j := range width {
		least[j], most[j] = usual.Limits(j)
	}
	own := g.Op("Slice", features, g.Ints(0), g.Ints(width), g.Ints(1))
	beyond := g.Op("Or", g.Op("Less", own, g.Floats(least)), g.Op("Greater", own, g.Floats(most)))
	g.Output(beyondRange, beyond, onnxgraph.Bool, onnxgraph.Batch, width)
	return []Port{{Name: beyondRange, Width: width}}
}

// addUnseen adds that output, which a model without inputs of strings goes without.
func addUnseen(g *onnxgraph.Graph, columns []ColumnInput, inputs []onnxgraph.Value) []Port {
	var each []onnxgraph.Value
	for k, c := range columns {
		if !slices.Contains([]string{inputBoolean, inputCategory, inputTags}, c.Kind) {
			continue
		}
		isUnseen := map[string]float32{"": 0}
		for spelling := range c.lookupTable() {
			isUnseen[spelling] = 0
		}
		each = append(each, g.OpWith("ReduceMax", onnxgraph.Attrs{"axes": []int{1}}, g.Lookup(inputs[k], isUnseen, 1)))
	}
	if each == nil {
		return nil
	}
	all := g.OpWith("Concat", onnxgraph.Attrs{"axis": 1}, each...)
	g.Output(unseen, g.Op("Greater", all, g.Scalar(0)), onnxgraph.Bool, onnxgraph.Batch, len(each))
	return []Port{{Name: unseen, Width: len(each)}}
}
