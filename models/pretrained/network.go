package pretrained

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/runtime"
)

// The most tokens in one run. A CPU is fastest while a layer's values stay in its cache, and a GPU when it is kept full.
const (
	cpuBatchTokens = 256
	gpuBatchTokens = 8192
)

// network is a body and a head that are ready to run. They are two sessions, so that a model's own file runs as it is.
type network struct {
	body           body
	settings       *settings
	states, vector *runtime.Session
	rank           int // Of the body's output.
	width          int
	batchTokens    int
}

// openNetwork takes over b, even if it fails.
func openNetwork(ctx context.Context, b body, s *settings, rt runtime.Options) (*network, error) {
	n := &network{body: b, settings: s, batchTokens: cpuBatchTokens}
	if rt.Provider == runtime.CUDA {
		n.batchTokens = gpuBatchTokens
	}
	if !b.takesBatches() {
		n.batchTokens = 0
	}
	rt.Threads = 1 // Several runs at once keep the result the same at any number of threads.
	if err := n.start(ctx, rt); err != nil {
		return nil, errors.Join(err, n.close())
	}
	return n, nil
}

// start opens the sessions, and learns the shapes of their outputs from a first run.
func (n *network) start(ctx context.Context, rt runtime.Options) error {
	graph, err := n.body.graph()
	if err != nil {
		return err
	}
	if n.states, err = runtime.Open(ctx, rt, graph); err != nil {
		return err
	}
	states, err := n.runBody(ctx, n.settings.reader.sample())
	if err != nil {
		return err
	}
	n.rank = len(states.Shape)

	g := onnxgraph.New("head")
	const tokens, height, width, vectorWidth = -2, -3, -4, -5 // Each negative number stands for a size that is left open.
	input := g.Input("states", onnxgraph.Float, []int{onnxgraph.Batch, tokens, height, width}[:n.rank]...)
	g.Output("vector", n.settings.head.apply(g, input, n.rank, ""), onnxgraph.Float, onnxgraph.Batch, vectorWidth)
	if graph, err = g.Marshal(); err != nil {
		return err
	}
	if n.vector, err = runtime.Open(ctx, rt, graph); err != nil {
		return err
	}
	vector, err := n.vector.Run(ctx, states)
	if err != nil {
		return err
	}
	n.width = len(vector[0].Float32)
	return nil
}

func (n *network) runBody(ctx context.Context, batch runtime.Tensor) (runtime.Tensor, error) {
	inputs, err := n.body.feed(batch)
	if err != nil {
		return runtime.Tensor{}, err
	}
	outputs, err := n.states.Run(ctx, inputs...)
	if err != nil {
		return runtime.Tensor{}, err
	}
	states := outputs[0]
	if rank := len(states.Shape); rank < 2 || rank > 4 || states.Shape[0] != batch.Shape[0] || len(states.Float32) == 0 {
		return runtime.Tensor{}, fmt.Errorf("for an input %v the model gave %v, not [n, tokens, k] or [n, k]", batch.Shape, states.Shape)
	}
	return states, nil
}

// run returns a vector for each value of a batch.
func (n *network) run(ctx context.Context, batch runtime.Tensor) (*matrix.Dense, error) {
	states, err := n.runBody(ctx, batch)
	if err != nil {
		return nil, err
	}
	// The head takes a value at a time, since the order of its sums, and so their last bits, depend on the size of a batch.
	vectors := matrix.NewDense(batch.Shape[0], n.width)
	one := runtime.Tensor{Shape: append([]int{1}, states.Shape[1:]...)}
	size := len(states.Float32) / vectors.Rows
	for i := range vectors.Rows {
		one.Float32 = states.Float32[i*size:][:size]
		if err := n.vector.RunInto(ctx, []runtime.Tensor{{Shape: []int{1, n.width}, Float32: vectors.Row(i)}}, one); err != nil {
			return nil, err
		}
	}
	if slices.ContainsFunc(vectors.Data, func(v float32) bool { return math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) }) {
		return nil, errors.New("the model gave values that are not finite")
	}
	return vectors, nil
}

func (n *network) close() error {
	err := n.body.close()
	for _, session := range []*runtime.Session{n.states, n.vector} {
		if session != nil {
			err = errors.Join(err, session.Close())
		}
	}
	return err
}
