package transformer

import (
	"fmt"
	"math"

	"github.com/clip2le/clip2le/internal/onnxgraph"
)

const (
	channels   = 3
	patchLayer = "embeddings.patch_embeddings.projection"
)

// ImageGraph returns a graph from pixel_values [n, 3, height, width] to the last state of the class token, [n, 1, width].
func (m *Model) ImageGraph(height, width int) ([]byte, error) {
	filters, err := m.tensor(patchLayer+".weight", m.config.Width, channels, free, free)
	if err != nil {
		return nil, err
	}
	patch := filters.Shape[2:]
	rows, cols := height/patch[0], width/patch[1]
	if rows == 0 || cols == 0 {
		return nil, fmt.Errorf("an image of %d by %d pixels is smaller than one patch", width, height)
	}

	b := m.newBuilder()
	pixels := b.Input("pixel_values", onnxgraph.Float, onnxgraph.Batch, channels, height, width)
	grid := b.OpWith("Conv", onnxgraph.Attrs{"strides": patch}, pixels,
		b.Floats(b.read(patchLayer+".weight", filters.Shape...).Data, filters.Shape...), b.Floats(b.read(patchLayer+".bias", m.config.Width).Data))
	patches := b.Transpose(b.Reshape(grid, 0, 0, rows*cols), 0, 2, 1)
	// The class token is the same for every image, so it enters with the positions, in a first row of zeros.
	tokens := b.Op("Add", b.Op("Pad", patches, b.Ints(0, 1, 0, 0, 0, 0)), b.imagePositions(rows, cols))
	return b.finish(b.norm("layernorm", b.blocks(tokens, "", Outputs{FirstOnly: true})[0]))
}

// imagePositions returns the class token plus its position, and then each patch's position: [1 + rows*cols, width].
// A model that was trained on another grid has its positions resized, bicubically.
func (b *builder) imagePositions(rows, cols int) onnxgraph.Value {
	width := b.config.Width
	class, table := b.read("embeddings.cls_token", 1, 1, width), b.read("embeddings.position_embeddings", 1, free, width)
	if b.err != nil {
		return ""
	}
	first := b.Op("Add", b.constant(class), b.Floats(table.Data[:width], 1, width))
	rest := table.Data[width:]
	trained := len(rest) / width
	side := int(math.Sqrt(float64(trained)))
	if trained == rows*cols && (rows == cols || side*side != trained) {
		return b.OpWith("Concat", onnxgraph.Attrs{"axis": 0}, first, b.Floats(rest, trained, width))
	}
	if side == 0 || side*side != trained {
		b.err = fmt.Errorf("the model has %d positions, which do not suit %d by %d patches", trained, cols, rows)
		return ""
	}
	planes := b.Transpose(b.Floats(rest, 1, side, side, width), 0, 3, 1, 2)
	resized := b.OpWith("Resize", onnxgraph.Attrs{"mode": "cubic"}, planes, "", "", b.Ints(1, width, rows, cols))
	return b.OpWith("Concat", onnxgraph.Attrs{"axis": 0}, first, b.Reshape(b.Transpose(resized, 0, 2, 3, 1), rows*cols, width))
}
