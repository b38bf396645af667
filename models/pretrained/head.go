package pretrained

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/models/pretrained/internal/safetensors"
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
}

// step maps vectors [n, k] to others.
type step func(g *onnxgraph.Graph, x onnxgraph.Value) onnxgraph.Value

func (h head) needsFirstTokenOnly() bool { return slices.Equal(h.modes, []string{classPooling}) }

// apply maps a network's output of the given rank to [n, width]. The mask, if there
// is one, is [n, tokens] in float, with 0 for padding. An output of rank 2 is already the vector.
func (h head) apply(g *onnxgraph.Graph, states onnxgraph.Value, rank int, mask onnxgraph.Value) onnxgraph.Value {
	switch rank {
	case 2:
		return states
	case 4: // A convolutional network's [n, k, height, width].
		return g.Op("Flatten", g.Op("GlobalAveragePool", states))
	}
	var pooled []onnxgraph.Value
	for _, mode := range h.modes {
		pooled = append(pooled, pool(g, mode, states, mask))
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
	return g.Op("Div", x, g.Op("Max", g.OpWith("ReduceL2", onnxgraph.Attrs{"axes": []int{1}}, x), g.Scalar(least)))
}

// readHead follows a sentence-transformers model's modules. A model with none takes the mean of its tokens.
func readHead(ctx context.Context, files *source, modules []module) (head, error) {
	h := head{modes: []string{meanPooling}}
	for _, m := range modules {
		var err error
		switch m.class() {
		case "Transformer":
		case "Pooling":
			h.modes, err = readPooling(ctx, files, m)
		case "Normalize":
			h.steps = append(h.steps, unitLength)
		case "Dense":
			var layer step
			layer, err = readDense(ctx, files, m)
			h.steps = append(h.steps, layer)
		default:
			err = fmt.Errorf("its module %s is not supported", m.Type)
		}
		if err != nil {
			return head{}, err
		}
	}
	return h, nil
}

// poolingSwitches holds the older way to name the modes, in the order of their results.
var poolingSwitches = []struct{ key, mode string }{
	{"pooling_mode_cls_token", classPooling}, {"pooling_mode_max_tokens", maxPooling}, {"pooling_mode_mean_tokens", meanPooling},
	{"pooling_mode_mean_sqrt_len_tokens", rootMeanPooling},
	{"pooling_mode_weightedmean_tokens", "weightedmean"}, {"pooling_mode_lasttoken", "lasttoken"},
}

func readPooling(ctx context.Context, files *source, m module) (modes []string, err error) {
	content, err := files.read(ctx, m.file("config.json"))
	if err != nil {
		return nil, err
	}
	var config map[string]any
	if err := json.Unmarshal(content, &config); err != nil {
		return nil, fmt.Errorf("%s: %w", m.file("config.json"), err)
	}
	switch named := config["pooling_mode"].(type) {
	case string:
		modes = []string{named}
	case []any:
		for _, mode := range named {
			modes = append(modes, fmt.Sprint(mode))
		}
	default:
		for _, s := range poolingSwitches {
			if config[s.key] == true {
				modes = append(modes, s.mode)
			}
		}
	}
	known := []string{classPooling, maxPooling, meanPooling, rootMeanPooling}
	if len(modes) == 0 || slices.ContainsFunc(modes, func(mode string) bool { return !slices.Contains(known, mode) }) {
		return nil, fmt.Errorf("it pools by %q, and only %s are supported", modes, strings.Join(known, ", "))
	}
	return modes, nil
}

// denseActivations holds the ONNX operator for each of PyTorch's classes.
var denseActivations = map[string]string{"Identity": "Identity", "Tanh": "Tanh", "ReLU": "Relu", "Sigmoid": "Sigmoid"}

func readDense(ctx context.Context, files *source, m module) (step, error) {
	config := struct {
		Activation string `json:"activation_function"`
	}{"Tanh"}
	if err := files.readOptional(ctx, m.file("config.json"), &config); err != nil {
		return nil, err
	}
	activation, ok := denseActivations[module{Type: config.Activation}.class()]
	if !ok {
		return nil, fmt.Errorf("the activation %s of its module %s is not supported", config.Activation, m.Path)
	}
	file := m.file(safetensorsFile)
	content, err := files.read(ctx, file)
	if err != nil {
		return nil, err
	}
	tensors, err := safetensors.Parse(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	shape := tensors["linear.weight"].Shape
	if len(shape) != 2 {
		return nil, fmt.Errorf("%s has no matrix linear.weight", file)
	}
	weight, err := tensors["linear.weight"].Floats()
	bias := make([]float32, shape[0])
	if stored, ok := tensors["linear.bias"]; ok && err == nil {
		err = stored.ReadAt(bias, 0)
	}
	return func(g *onnxgraph.Graph, x onnxgraph.Value) onnxgraph.Value {
		return g.Op(activation, g.OpWith("Gemm", onnxgraph.Attrs{"transB": 1}, x, g.Floats(weight, shape...), g.Floats(bias)))
	}, err
}
