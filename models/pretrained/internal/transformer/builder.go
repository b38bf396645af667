package transformer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models/pretrained/internal/safetensors"
)

// Model is a checkpoint of a family that [Config.Check] accepts.
type Model struct {
	config  Config
	family  family
	weights map[string]safetensors.Tensor
}

// oldNames turns the names of the first BERT checkpoints into today's.
var oldNames = strings.NewReplacer("LayerNorm.gamma", "LayerNorm.weight", "LayerNorm.beta", "LayerNorm.bias")

// New joins a model's settings and weights. The weights are read when they are needed.
func New(config Config, weights map[string]safetensors.Tensor) *Model {
	m := &Model{config: config.withDefaults(), family: families[config.Family], weights: map[string]safetensors.Tensor{}}
	for name, tensor := range weights {
		m.weights[oldNames.Replace(strings.TrimPrefix(name, m.family.prefix))] = tensor
	}
	return m
}

// Width returns the number of values in a token's state.
func (m *Model) Width() int { return m.config.Width }

// free stands for any size in the shape that a weight must have.
const free = -1

func (m *Model) tensor(name string, shape ...int) (safetensors.Tensor, error) {
	t, ok := m.weights[name]
	if !ok {
		return t, fmt.Errorf("the weights lack %s, which a %s model has", name, m.config.Family)
	}
	if !slices.EqualFunc(t.Shape, shape, func(got, want int) bool { return got > 0 && (got == want || want == free) }) {
		return t, fmt.Errorf("the weights do not match config.json: %s has the shape %v", name, t.Shape)
	}
	return t, nil
}

// builder writes a model into a graph. Like the graph, it keeps its first error, after which every weight is empty.
type builder struct {
	*onnxgraph.Graph
	*Model
	err error
}

func (m *Model) newBuilder() *builder {
	return &builder{Graph: onnxgraph.New(m.config.Family), Model: m}
}

// read returns a weight as a matrix with a row for each index of its first axis.
func (b *builder) read(name string, shape ...int) *matrix.Dense {
	if b.err != nil {
		return &matrix.Dense{}
	}
	t, err := b.tensor(name, shape...)
	var values []float32
	if err == nil {
		values, err = t.Floats()
	}
	if err != nil {
		b.err = err
		return &matrix.Dense{}
	}
	return &matrix.Dense{Rows: t.Shape[0], Cols: len(values) / t.Shape[0], Data: values}
}

func (b *builder) has(name string) bool {
	_, ok := b.weights[name]
	return ok
}

func (b *builder) constant(m *matrix.Dense) onnxgraph.Value { return b.Floats(m.Data, m.Rows, m.Cols) }

// Outputs says which states a graph gives: last_hidden_state, and then those of some inner layers.
type Outputs struct {
	// FirstOnly has the last layer compute the first token alone: [n, 1, width].
	FirstOnly bool
	// Inner lists layers, counted from 0.
	Inner []int
}

// finish returns the graph with states [n, tokens, width] as its outputs.
func (b *builder) finish(states ...onnxgraph.Value) ([]byte, error) {
	if b.err != nil {
		return nil, b.err
	}
	const lastTokens, tokens = -3, -2 // Each negative number stands for a size that is left open.
	b.Output("last_hidden_state", states[0], onnxgraph.Float, onnxgraph.Batch, lastTokens, b.config.Width)
	for k, inner := range states[1:] {
		b.Output(fmt.Sprint("inner_state_", k), inner, onnxgraph.Float, onnxgraph.Batch, tokens, b.config.Width)
	}
	return b.Marshal()
}
