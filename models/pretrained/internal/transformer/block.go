package transformer

import (
	"fmt"
	"math"
	"slices"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/matrix"
)

// blocks passes states [n, tokens, width] through every block, and returns the last one's states and then those of the inner
// ones. The mask, if there is one, is added to the attention scores.
func (b *builder) blocks(states, mask onnxgraph.Value, wanted Outputs) []onnxgraph.Value {
	var inner []onnxgraph.Value
	for i := 0; i < b.config.Layers && b.err == nil; i++ {
		at := fmt.Sprintf("%s%d.", b.family.names.block, i)
		states = b.block(at, states, mask, wanted.FirstOnly && i == b.config.Layers-1)
		if slices.Contains(wanted.Inner, i) {
			inner = append(inner, states)
		}
	}
	return slices.Insert(inner, 0, states)
}

// block is self-attention and then a feed-forward layer, each added to its input.
// BERT normalises each sum, and ViT each half's input. The weights' names start with at.
func (b *builder) block(at string, x, mask onnxgraph.Value, firstOnly bool) onnxgraph.Value {
	names := b.family.names
	wanted := func(states onnxgraph.Value) onnxgraph.Value {
		if firstOnly {
			return b.Op("Slice", states, b.Ints(0), b.Ints(1), b.Ints(1))
		}
		return states
	}
	if b.family.image {
		normed := b.norm(at+names.attentionNorm, x)
		x = b.Op("Add", b.attention(at, wanted(normed), normed, mask), wanted(x))
		return b.Op("Add", b.feedForward(at, b.norm(at+names.feedForwardNorm, x)), x)
	}
	x = b.norm(at+names.attentionNorm, b.Op("Add", b.attention(at, wanted(x), x, mask), wanted(x)))
	return b.norm(at+names.feedForwardNorm, b.Op("Add", b.feedForward(at, x), x))
}

// attention lets the tokens of askers attend to those of x: softmax(q kᵀ / √d + mask) v for each head of size d.
func (b *builder) attention(at string, askers, x, mask onnxgraph.Value) onnxgraph.Value {
	names, width, heads := b.family.names, b.config.Width, b.config.Heads
	size := width / heads
	byHead := func(layer linear, x onnxgraph.Value, order ...int) onnxgraph.Value {
		return b.Transpose(b.Reshape(b.apply(layer, x), 0, 0, heads, size), order...)
	}
	query, key := b.linear(at+names.query, width, width), b.linear(at+names.key, width, width)
	for i := range query.weight.Rows {
		query.scaleOutput(i, float32(1/math.Sqrt(float64(size))))
	}
	key.bias = nil // It adds the same to all of a token's scores, which softmax ignores.

	scores := b.Op("MatMul", byHead(query, askers, 0, 2, 1, 3), byHead(key, x, 0, 2, 3, 1))
	if mask != "" {
		scores = b.Op("Add", scores, mask)
	}
	values := byHead(b.linear(at+names.value, width, width), x, 0, 2, 1, 3)
	mixed := b.Op("MatMul", b.Op("Softmax", scores), values)
	joined := b.Reshape(b.Transpose(mixed, 0, 2, 1, 3), 0, 0, width)
	return b.apply(b.scaled(b.linear(at+names.mix, width, width), at, names.attentionScale), joined)
}

func (b *builder) feedForward(at string, x onnxgraph.Value) onnxgraph.Value {
	names, width := b.family.names, b.config.Width
	expand := b.linear(at+names.expand, free, width)
	shrink := b.linear(at+names.shrink, width, expand.weight.Rows)
	hidden := activations[b.config.Activation](b.Graph, b.apply(expand, x))
	return b.apply(b.scaled(shrink, at, names.feedForwardScale), hidden)
}

func (b *builder) norm(name string, x onnxgraph.Value) onnxgraph.Value {
	gain, bias := b.read(name+".weight", b.config.Width), b.read(name+".bias", b.config.Width)
	return b.OpWith("LayerNormalization", onnxgraph.Attrs{"epsilon": b.config.Epsilon}, x, b.Floats(gain.Data), b.Floats(bias.Data))
}

// linear is a layer as PyTorch stores it: a row of weights, and perhaps a bias, for each output.
type linear struct {
	weight *matrix.Dense
	bias   []float32
}

func (b *builder) linear(name string, out, in int) linear {
	layer := linear{weight: b.read(name+".weight", out, in)}
	if b.has(name + ".bias") {
		layer.bias = b.read(name+".bias", layer.weight.Rows).Data
	}
	return layer
}

func (l linear) scaleOutput(i int, factor float32) {
	kernel.Scale(l.weight.Row(i), factor, l.weight.Row(i))
	if len(l.bias) > 0 {
		l.bias[i] *= factor
	}
}

// scaled folds a LayerScale, if the family has one, into the layer before it.
func (b *builder) scaled(layer linear, at, name string) linear {
	if name != "" {
		for i, factor := range b.read(at+name, b.config.Width).Data {
			layer.scaleOutput(i, factor)
		}
	}
	return layer
}

func (b *builder) apply(layer linear, x onnxgraph.Value) onnxgraph.Value {
	columns := &matrix.Dense{}
	kernel.Transpose(columns, layer.weight)
	y := b.Op("MatMul", x, b.constant(columns))
	if layer.bias == nil {
		return y
	}
	return b.Op("Add", y, b.Floats(layer.bias))
}
