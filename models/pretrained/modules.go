package pretrained

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/models/pretrained/internal/safetensors"
)

// module is one step of a sentence-transformers model.
type module struct{ Type, Path string }

// class returns the Python class without its package, which differs between releases.
func (m module) class() string { return m.Type[strings.LastIndex(m.Type, ".")+1:] }

func (m module) file(name string) string { return path.Join(m.Path, name) }

// readHead follows a sentence-transformers model's modules. A model with none takes the mean of its tokens.
func readHead(ctx context.Context, files *source, modules []module, recipe int) (head, error) {
	h := head{modes: []string{meanPooling}}
	if err := checkOrder(modules); err != nil && recipe != cutRecipe {
		return head{}, err
	}
	for _, m := range modules {
		var err error
		switch m.class() {
		case "Transformer":
		case "Pooling":
			h.modes, h.withoutPrompt, err = readPooling(ctx, files, m)
		case "Normalize":
			h.steps = append(h.steps, unitLength)
		case "Dense":
			var layer step
			layer, err = readDense(ctx, files, m, recipe)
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

// checkOrder wants the transformer in the model's own folder, and every other step after the pooling.
func checkOrder(modules []module) error {
	pooling := slices.IndexFunc(modules, func(m module) bool { return m.class() == "Pooling" })
	for i, m := range modules {
		switch isTransformer := m.class() == "Transformer"; {
		case isTransformer && path.Clean(m.Path) != ".":
			return fmt.Errorf("its module %s lies in the subfolder %s, which is not supported", m.Type, m.Path)
		case !isTransformer && i < pooling:
			return fmt.Errorf("its module %s comes before the pooling, which is not supported", m.Type)
		}
	}
	return nil
}

// poolingSwitches holds the older way to name the modes, in the order of their results.
var poolingSwitches = []struct{ key, mode string }{
	{"pooling_mode_cls_token", classPooling}, {"pooling_mode_max_tokens", maxPooling}, {"pooling_mode_mean_tokens", meanPooling},
	{"pooling_mode_mean_sqrt_len_tokens", rootMeanPooling},
	{"pooling_mode_weightedmean_tokens", "weightedmean"}, {"pooling_mode_lasttoken", "lasttoken"},
}

func readPooling(ctx context.Context, files *source, m module) (modes []string, withoutPrompt bool, err error) {
	content, err := files.read(ctx, m.file("config.json"))
	if err != nil {
		return nil, false, err
	}
	var config map[string]any
	if err := json.Unmarshal(content, &config); err != nil {
		return nil, false, fmt.Errorf("%s: %w", m.file("config.json"), err)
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
		return nil, false, fmt.Errorf("it pools by %q, and only %s are supported", modes, strings.Join(known, ", "))
	}
	return modes, config["include_prompt"] == false, nil
}

// denseActivations holds the ONNX operator for each of PyTorch's classes.
var denseActivations = map[string]string{"Identity": "Identity", "Tanh": "Tanh", "ReLU": "Relu", "Sigmoid": "Sigmoid"}

// denseSettings is the config.json of a Dense module.
type denseSettings struct {
	Activation string `json:"activation_function"`
	Residual   bool   `json:"use_residual"`
	Input      string `json:"module_input_name"`
	Output     string `json:"module_output_name"`
}

func readDense(ctx context.Context, files *source, m module, recipe int) (step, error) {
	config := denseSettings{Activation: "Tanh"}
	if err := files.readOptional(ctx, m.file("config.json"), &config); err != nil {
		return nil, err
	}
	if recipe == cutRecipe {
		config = denseSettings{Activation: config.Activation}
	}
	const vector = "sentence_embedding"
	if cmp.Or(config.Input, vector) != vector || cmp.Or(config.Output, vector) != vector {
		return nil, fmt.Errorf("its module %s has another module_input_name or module_output_name than %s, which is not supported", m.Path, vector)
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
	layer, err := denseStep(content, activation, config.Residual)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return layer, nil
}

// denseStep is activation(linear(x)). A residual one adds x, which has a projection of its own if the widths differ.
func denseStep(content []byte, activation string, residual bool) (step, error) {
	tensors, err := safetensors.Parse(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, err
	}
	linear, err := linearStep(tensors, "linear")
	if err != nil {
		return nil, err
	}
	plain := func(g *onnxgraph.Graph, x onnxgraph.Value) onnxgraph.Value { return g.Op(activation, linear(g, x)) }
	if !residual {
		return plain, nil
	}
	shortcut := step(func(_ *onnxgraph.Graph, x onnxgraph.Value) onnxgraph.Value { return x })
	if shape := tensors["linear.weight"].Shape; shape[0] != shape[1] {
		shortcut, err = linearStep(tensors, "residual")
	}
	return func(g *onnxgraph.Graph, x onnxgraph.Value) onnxgraph.Value {
		return g.Op("Add", plain(g, x), shortcut(g, x))
	}, err
}

// linearStep reads one of PyTorch's linear layers.
func linearStep(tensors map[string]safetensors.Tensor, name string) (step, error) {
	shape := tensors[name+".weight"].Shape
	if len(shape) != 2 {
		return nil, fmt.Errorf("it has no matrix %s.weight", name)
	}
	weight, err := tensors[name+".weight"].Floats()
	bias := make([]float32, shape[0])
	if stored, ok := tensors[name+".bias"]; ok && err == nil {
		err = stored.ReadAt(bias, 0)
	}
	return func(g *onnxgraph.Graph, x onnxgraph.Value) onnxgraph.Value {
		return g.OpWith("Gemm", onnxgraph.Attrs{"transB": 1}, x, g.Floats(weight, shape...), g.Floats(bias))
	}, err
}
