package pretrained

import (
	"math"
	"slices"

	"github.com/clip2le/clip2le/internal/onnxgraph"
)

// The ways to pool tokens, by their names in sentence-transformers.
const (
	classPooling    = "cls"
	maxPooling      = "max"
	meanPooling     = "mean"
	rootMeanPooling = "mean_sqrt_len_tokens"
)

// head turns the states of a value's tokens into its vector.
type head struct {
	// modes are the poolings, whose results stand side by side.
	modes []string
	// steps follow the pooling.
	steps []step
	// withoutPrompt says that the pooling leaves out a prompt, and unpooled how many first tokens that makes.
	withoutPrompt bool
	unpooled      int
	// keptValues, unless it is 0, cuts the vector short.
	keptValues int
}

// step maps vectors [n, k] to others.
type step func(g *onnxgraph.Graph, x onnxgraph.Value) onnxgraph.Value

func (h head) needsFirstTokenOnly() bool {
	return slices.Equal(h.modes, []string{classPooling}) && h.unpooled == 0
}

// apply maps a network's outputs, of which the first has the given rank, to [n, width]: the model's own vector, and then the
// mean of each inner layer at that vector's length. The mask, if there is one, is [n, tokens] in float, with 0 for padding.
func (h head) apply(g *onnxgraph.Graph, outputs []onnxgraph.Value, rank int, mask onnxgraph.Value) onnxgraph.Value {
	if mask != "" {
		mask = h.pooledTokens(g, mask)
	}
	own := h.ownVector(g, outputs[0], rank, mask)
	if h.keptValues > 0 {
		own = g.Op("Slice", own, g.Ints(0), g.Ints(h.keptValues), g.Ints(1))
	}
	parts := []onnxgraph.Value{own}
	for _, states := range outputs[1:] {
		mean := pool(g, meanPooling, h.pooledTokens(g, states), mask)
		parts = append(parts, g.Op("Mul", unitLength(g, mean), lengths(g, own)))
	}
	return g.OpWith("Concat", onnxgraph.Attrs{"axis": 1}, parts...)
}

// pooledTokens drops the unpooled tokens from x, which is [n, tokens, ...].
func (h head) pooledTokens(g *onnxgraph.Graph, x onnxgraph.Value) onnxgraph.Value {
	if h.unpooled == 0 {
		return x
	}
	return g.Op("Slice", x, g.Ints(h.unpooled), g.Ints(math.MaxInt32), g.Ints(1))
}

// ownVector takes an output of rank 2 for the vector itself.
func (h head) ownVector(g *onnxgraph.Graph, states onnxgraph.Value, rank int, mask onnxgraph.Value) onnxgraph.Value {
	switch rank {
	case 2:
		return states
	case 4: // A convolutional network's [n, k, height, width].
		return g.Op("Flatten", g.Op("GlobalAveragePool", states))
	}
	var pooled []onnxgraph.Value
	for _, mode := range h.modes {
		pooled = append(pooled, pool(g, mode, h.pooledTokens(g, states), mask))
	}
	x := g.OpWith("Concat", onnxgraph.Attrs{"axis": 1}, pooled...)
	for _, next := range h.steps {
		x = next(g, x)
	}
	return x
}

// pool maps states [n, tokens, k] to [n, k].
func pool(g *onnxgraph.Graph, mode string, states, mask onnxgraph.Value) onnxgraph.Value {
	if mode == classPooling {
		return g.OpWith("Gather", onnxgraph.Attrs{"axis": 1}, states, g.Int(0))
	}
	if mask == "" {
		mask = g.Op("Expand", g.Scalar(1), g.OpWith("Shape", onnxgraph.Attrs{"end": 2}, states))
	}
	weights := g.Op("Unsqueeze", mask, g.Ints(2))
	if mode == maxPooling {
		const farBelow = 1e9 // Any state.
		lowered := g.Op("Add", states, g.Op("Mul", g.Op("Sub", weights, g.Scalar(1)), g.Scalar(farBelow)))
		return g.OpWith("ReduceMax", onnxgraph.Attrs{"axes": []int{1}, "keepdims": 0}, lowered)
	}
	overTokens := func(x onnxgraph.Value) onnxgraph.Value {
		return g.OpWith("ReduceSum", onnxgraph.Attrs{"keepdims": 0}, x, g.Ints(1))
	}
	count := overTokens(weights)
	if mode == rootMeanPooling {
		count = g.Op("Sqrt", count)
	}
	return g.Op("Div", overTokens(g.Op("Mul", states, weights)), count)
}

func unitLength(g *onnxgraph.Graph, x onnxgraph.Value) onnxgraph.Value {
	const least = 1e-12 // As in PyTorch.
	return g.Op("Div", x, g.Op("Max", lengths(g, x), g.Scalar(least)))
}

// lengths maps vectors [n, k] to [n, 1].
func lengths(g *onnxgraph.Graph, x onnxgraph.Value) onnxgraph.Value {
	return g.OpWith("ReduceL2", onnxgraph.Attrs{"axes": []int{1}}, x)
}
