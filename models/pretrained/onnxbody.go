package pretrained

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"

	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/runtime"
)

// The inputs of a text encoder. It must have the first.
const (
	idsInput   = "input_ids"
	maskInput  = "attention_mask"
	typesInput = "token_type_ids"
)

var tokenInputs = []string{idsInput, maskInput, typesInput}

var errNoEncoder = errors.New("is no encoder")

// onnxBody is a model's own ONNX file.
type onnxBody struct {
	path    string
	outputs []string
	inputs  []onnxgraph.Port
	batches bool
	// ready is the file's content until the first call of graph, if it can run as it is.
	ready []byte
}

func readONNXBody(ctx context.Context, files *source, s *settings, file string) (body, error) {
	at, err := files.path(ctx, file)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(at); err == nil && info.Size() > math.MaxInt32 {
		return nil, fmt.Errorf("%s is larger than the 2 GiB that one ONNX file can hold", file)
	}
	content, err := os.ReadFile(at)
	if err != nil {
		return nil, err
	}
	model, err := onnxgraph.Parse(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	output, ok := chooseOutput(model.Outputs(), s)
	outputs := append([]string{output}, innerOutputs(model, s.innerLayers())...)
	if len(model.Outputs()) > 1 || len(outputs) > 1 || !model.SelfContained() {
		content = nil
	}
	if ok && content == nil {
		model, err = model.Extract(outputs...)
	}
	if err != nil {
		return nil, err
	}
	if !ok || !suits(model.Inputs(), s) {
		return nil, fmt.Errorf("%s %w: %s; this has %s", file, errNoEncoder, contract(s), model.Signature())
	}
	for _, name := range model.ExternalFiles() {
		if _, err := files.path(ctx, path.Join(path.Dir(file), name)); err != nil {
			return nil, fmt.Errorf("cannot find the weights of %s: %v", file, err) //nolint:errorlint // The model itself is not missing.
		}
	}
	b := &onnxBody{path: at, outputs: outputs, inputs: model.Inputs(), ready: content}
	b.batches = !model.QuantisesDynamically() && (b.inputs[0].Shape == nil || b.inputs[0].Shape[0] < 0)
	return b, nil
}

func contract(s *settings) string {
	if s.isImage() {
		return fmt.Sprintf("an image encoder takes float [n, 3, %d, %d], and gives float last_hidden_state, pooler_output or image_embeds",
			s.processor.Size.Y, s.processor.Size.X)
	}
	if s.head.unpooled > 0 {
		return "include_prompt is false, so it must take int64 input_ids [n, tokens] and give float last_hidden_state [n, tokens, k]"
	}
	return "a sentence encoder takes int64 input_ids [n, tokens], perhaps with attention_mask and token_type_ids, " +
		"and gives float last_hidden_state [n, tokens, k] or sentence_embedding [n, k]"
}

// chooseOutput prefers a model's own pooling to its tokens' states.
func chooseOutput(outputs []onnxgraph.Port, s *settings) (name string, ok bool) {
	names := []string{"sentence_embedding", "text_embeds", "last_hidden_state", "token_embeddings"}
	switch {
	case s.isImage() && s.head.needsFirstTokenOnly(): // A ViT's pooler_output is often a layer that was never trained.
		names = []string{"image_embeds", "last_hidden_state", "pooler_output"}
	case s.isImage():
		names = []string{"image_embeds", "pooler_output", "last_hidden_state"}
	case s.head.unpooled > 0: // A file's own pooling cannot know where the prompt ends.
		names = []string{"last_hidden_state", "token_embeddings"}
	}
	for _, name := range names {
		if slices.ContainsFunc(outputs, func(p onnxgraph.Port) bool { return p.Name == name && p.Type == onnxgraph.Float }) {
			return name, true
		}
	}
	return outputs[0].Name, len(outputs) == 1 && outputs[0].Type == onnxgraph.Float && outputs[0].Name != "logits" && s.head.unpooled == 0
}

// layerEnd matches the name that PyTorch's exporter gives the states after a layer of BERT's or DistilBERT's kind.
var layerEnd = regexp.MustCompile(`/layer\.(\d+)/(?:output/LayerNorm|output_layer_norm)/(?:Add_1|LayerNormalization)_output_0$`)

// innerOutputs returns the tensors that hold the states of the given layers, or none if the file does not name them all.
func innerOutputs(model *onnxgraph.Model, layers []int) []string {
	names := make([]string, len(layers))
	for _, name := range model.Tensors() {
		if match := layerEnd.FindStringSubmatch(name); match != nil {
			layer, _ := strconv.Atoi(match[1]) // They are digits.
			if k := slices.Index(layers, layer); k >= 0 {
				names[k] = name
			}
		}
	}
	if slices.Contains(names, "") {
		return nil
	}
	return names
}

func suits(inputs []onnxgraph.Port, s *settings) bool {
	if s.isImage() {
		return len(inputs) == 1 && inputs[0].Type == onnxgraph.Float && admits(inputs[0], 1, 3, s.processor.Size.Y, s.processor.Size.X)
	}
	const anyLength = -1
	for _, p := range inputs {
		if !slices.Contains(tokenInputs, p.Name) || p.Type != onnxgraph.Int64 || !admits(p, 1, anyLength) {
			return false
		}
	}
	return slices.ContainsFunc(inputs, func(p onnxgraph.Port) bool { return p.Name == idsInput })
}

func admits(p onnxgraph.Port, shape ...int) bool {
	return p.Shape == nil || slices.EqualFunc(p.Shape, shape, func(declared, size int) bool { return declared < 0 || declared == size })
}

func (b *onnxBody) graph() ([]byte, error) {
	if content := b.ready; content != nil {
		b.ready = nil
		return content, nil
	}
	model, err := onnxgraph.ReadFile(b.path)
	if err != nil {
		return nil, err
	}
	if model, err = model.Extract(b.outputs...); err != nil {
		return nil, err
	}
	return model.Marshal()
}

func (b *onnxBody) feed(batch runtime.Tensor) ([]runtime.Tensor, error) {
	inputs := slices.Repeat([]runtime.Tensor{batch}, len(b.inputs))
	for i, p := range b.inputs {
		switch p.Name {
		case maskInput:
			inputs[i].Int64 = slices.Repeat([]int64{1}, len(batch.Int64))
		case typesInput:
			inputs[i].Int64 = make([]int64, len(batch.Int64))
		}
	}
	return inputs, nil
}

func (b *onnxBody) takesBatches() bool { return b.batches }

func (b *onnxBody) portable() ([]byte, error) { return b.graph() }

func (b *onnxBody) close() error { return nil }
