package pretrained

import (
	"encoding/json"

	"github.com/clip2le/clip2le/internal/onnxgraph"
)

// ONNX returns the encoder as one file for other programs, whose output "embedding" is a row of [Encoder.FeatureColumn] for each input.
// A text encoder takes input_ids and attention_mask, padded on the right, and an image encoder
// takes pixel_values. The metadata holds the tokenizer or the image settings, and the identity.
func (e *Encoder) ONNX() ([]byte, error) {
	content, err := e.network.body.portable()
	if err != nil {
		return nil, err
	}
	model, err := onnxgraph.Parse(content)
	if err != nil {
		return nil, err
	}
	s, g := e.network.settings, onnxgraph.New(e.identity.Kind)
	var inputs []onnxgraph.Value
	var mask onnxgraph.Value
	if s.isImage() {
		inputs = append(inputs, g.Input("pixel_values", onnxgraph.Float, onnxgraph.Batch, 3, s.processor.Size.Y, s.processor.Size.X))
	} else {
		const tokens = -2 // A negative number stands for a size that is left open.
		byName := map[string]onnxgraph.Value{
			idsInput:  g.Input(idsInput, onnxgraph.Int64, onnxgraph.Batch, tokens),
			maskInput: g.Input(maskInput, onnxgraph.Int64, onnxgraph.Batch, tokens),
		}
		byName[typesInput] = g.Op("Mul", byName[idsInput], g.Int(0))
		for _, p := range model.Inputs() {
			inputs = append(inputs, byName[p.Name])
		}
		mask = g.OpWith("Cast", onnxgraph.Attrs{"to": onnxgraph.Float}, byName[maskInput])
	}
	g.Output("embedding", s.head.apply(g, g.Inline(content, inputs...), e.network.rank, mask), onnxgraph.Float, onnxgraph.Batch, e.network.width())

	identity, err := json.Marshal(e.identity)
	if err != nil {
		return nil, err
	}
	g.SetMetadata("encoder", string(identity))
	for key, value := range s.metadata {
		g.SetMetadata(key, value)
	}
	return g.Marshal()
}
