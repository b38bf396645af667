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
	rank           int // Of the body's first output.
	// widths holds that of the model's own vector, and then that of each inner layer.
	widths      []int
	batchTokens int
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
	n.rank = len(states[0].Shape)

	g := onnxgraph.New("head")
	const vectorWidth = -2 // Each negative number stands for a size that is left open.
	var inputs []onnxgraph.Value
	for k, output := range states {
		open := []int{onnxgraph.Batch, -3 - 3*k, -4 - 3*k, -5 - 3*k}
		inputs = append(inputs, g.Input(fmt.Sprint("states_", k), onnxgraph.Float, open[:len(output.Shape)]...))
	}
	g.Output("vector", n.settings.head.apply(g, inputs, n.rank, ""), onnxgraph.Float, onnxgraph.Batch, vectorWidth)
	if graph, err = g.Marshal(); err != nil {
		return err
	}
	if n.vector, err = runtime.Open(ctx, rt, graph); err != nil {
		return err
	}
	vector, err := n.vector.Run(ctx, states...)
	if err != nil {
		return err
	}
	n.widths = []int{len(vector[0].Float32)}
	for _, inner := range states[1:] {
		width := inner.Shape[len(inner.Shape)-1]
		n.widths[0] -= width
		n.widths = append(n.widths, width)
	}
	return nil
}

// width returns the number of values that the network gives for each input.
func (n *network) width() (sum int) {
	for _, width := range n.widths {
		sum += width
	}
	return sum
}

func (n *network) runBody(ctx context.Context, batch runtime.Tensor) ([]runtime.Tensor, error) {
	inputs, err := n.body.feed(batch)
	if err != nil {
		return nil, err
	}
	outputs, err := n.states.Run(ctx, inputs...)
	if err != nil {
		return nil, err
	}
	for _, states := range outputs {
		if rank := len(states.Shape); rank < 2 || rank > 4 || states.Shape[0] != batch.Shape[0] || len(states.Float32) == 0 {
			return nil, fmt.Errorf("for an input %v the model gave %v, not [n, tokens, k] or [n, k]", batch.Shape, states.Shape)
		}
	}
	return outputs, nil
}

// run returns a row for each of some batches of one, all of the same shape.
func (n *network) run(ctx context.Context, inputs []runtime.Tensor) (*matrix.Dense, error) {
	states, err := n.runBody(ctx, stack(inputs))
	if err != nil {
		return nil, err
	}
	// The head takes a value at a time, since the order of its sums, and so their last bits, depend on the size of a batch.
	vectors := matrix.NewDense(len(inputs), n.width())
	for i := range vectors.Rows {
		if err := n.vector.RunInto(ctx, []runtime.Tensor{{Shape: []int{1, vectors.Cols}, Float32: vectors.Row(i)}}, valueOf(states, i)...); err != nil {
			return nil, err
		}
	}
	if slices.ContainsFunc(vectors.Data, func(v float32) bool { return math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) }) {
		return nil, errors.New("the model gave values that are not finite")
	}
	return vectors, nil
}

// runWindows returns one row for all the windows of a long text. Each fills a CPU's batch by itself.
func (n *network) runWindows(ctx context.Context, windows []runtime.Tensor) (*matrix.Dense, error) {
	vectors := matrix.NewDense(len(windows), n.width())
	for i := range windows {
		vector, err := n.run(ctx, windows[i:i+1])
		if err != nil {
			return nil, err
		}
		copy(vectors.Row(i), vector.Data)
	}
	pooled := matrix.NewDense(1, vectors.Cols)
	poolWindows(pooled.Data, vectors, n.widths)
	return pooled, nil
}

// stack joins batches of one.
func stack(inputs []runtime.Tensor) runtime.Tensor {
	batch := runtime.Tensor{Shape: append([]int{len(inputs)}, inputs[0].Shape[1:]...)}
	for _, input := range inputs {
		batch.Int64 = append(batch.Int64, input.Int64...)
		batch.Float32 = append(batch.Float32, input.Float32...)
	}
	return batch
}

// valueOf returns the states of a batch's value i, as batches of one.
func valueOf(states []runtime.Tensor, i int) (own []runtime.Tensor) {
	for _, batch := range states {
		size := len(batch.Float32) / batch.Shape[0]
		own = append(own, runtime.Tensor{Shape: append([]int{1}, batch.Shape[1:]...), Float32: batch.Float32[i*size:][:size]})
	}
	return own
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
