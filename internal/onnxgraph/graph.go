// Package onnxgraph builds, reads, joins and differentiates ONNX graphs. It needs no ONNX Runtime.
//
// A [Graph] is written to; a [Model] is a file that was read. Everything that a
// Graph marshals is at IR 8 and opset 17. A Graph's methods return no errors:
// the first one is kept, and [Graph.Marshal] returns it.
package onnxgraph

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/clip2le/clip2le/internal/onnxpb"
)

// The versions of every file that a [Graph] writes.
const (
	IRVersion = 8
	Opset     = 17
)

// Batch is the dimension that counts rows, however many there are. Every other
// negative number also names a free dimension, and equal numbers are equal sizes.
const Batch = -1

// Type is a tensor's element type.
type Type = onnxpb.TensorProto_DataType

// The element types in use.
const (
	Float  = onnxpb.TensorProto_FLOAT
	Double = onnxpb.TensorProto_DOUBLE
	Int64  = onnxpb.TensorProto_INT64
	Bool   = onnxpb.TensorProto_BOOL
	String = onnxpb.TensorProto_STRING
)

// Value names a tensor in a [Graph]. The empty Value leaves out an optional input.
type Value string

// Graph is a model under construction.
type Graph struct {
	graph    *onnxpb.GraphProto
	metadata map[string]string
	names    int
	// inputs holds the inputs' names, which may be a user's and so look like fresh ones.
	inputs map[string]bool
	// usesML says that an operator is from mlDomain.
	usesML bool
	err    error
}

// New returns an empty graph.
func New(name string) *Graph {
	return &Graph{graph: &onnxpb.GraphProto{Name: &name}, metadata: map[string]string{}, inputs: map[string]bool{}}
}

// Map returns a model from one float input "x" [n, in] to one float output "y" [n, out].
func Map(name string, in, out int, body func(g *Graph, x Value) Value) ([]byte, error) {
	g := New(name)
	g.Output("y", body(g, g.Input("x", Float, Batch, in)), Float, Batch, out)
	return g.Marshal()
}

// Input declares the next input.
func (g *Graph) Input(name string, t Type, dims ...int) Value {
	g.graph.Input = append(g.graph.Input, valueInfo(name, t, dims))
	g.inputs[name] = true
	return Value(name)
}

// Output declares v as the next output. With v's own name, no copy is made.
func (g *Graph) Output(name string, v Value, t Type, dims ...int) {
	if Value(name) != v {
		g.graph.Node = append(g.graph.Node, newNode("Identity", []string{string(v)}, []string{name}))
	}
	g.graph.Output = append(g.graph.Output, valueInfo(name, t, dims))
}

// Inner gives v a name and a shape without making it an output, so that [Model.Extract] can make it one later.
func (g *Graph) Inner(name string, v Value, t Type, dims ...int) Value {
	g.graph.Node = append(g.graph.Node, newNode("Identity", []string{string(v)}, []string{name}))
	g.graph.ValueInfo = append(g.graph.ValueInfo, valueInfo(name, t, dims))
	return Value(name)
}

// ClearOutputs forgets the outputs so far, so that the same operators can go into another file.
func (g *Graph) ClearOutputs() { g.graph.Output = nil }

// SetMetadata stores a text in the file.
func (g *Graph) SetMetadata(key, value string) { g.metadata[key] = value }

// Floats returns a constant copy of data with the given dimensions; with none, it is a vector.
func (g *Graph) Floats(data []float32, dims ...int) Value {
	if len(dims) == 0 {
		dims = []int{len(data)}
	}
	if product(dims) != len(data) {
		g.fail(fmt.Errorf("%d values do not fill the shape %v", len(data), dims))
	}
	return g.constant(newTensor(Float, dims, data))
}

// Scalar returns a float constant of rank 0.
func (g *Graph) Scalar(v float32) Value { return g.constant(newTensor(Float, nil, []float32{v})) }

// Double is [Graph.Scalar] in float64.
func (g *Graph) Double(v float64) Value { return g.constant(newTensor(Double, nil, []float64{v})) }

// Ints returns a constant int64 vector, such as a shape or a list of axes.
func (g *Graph) Ints(values ...int) Value {
	return g.constant(newTensor(Int64, []int{len(values)}, convert[int64](values)))
}

// Int returns an int64 constant of rank 0.
func (g *Graph) Int(v int) Value { return g.constant(newTensor(Int64, nil, []int64{int64(v)})) }

func (g *Graph) constant(t *onnxpb.TensorProto) Value {
	t.Name = new(g.fresh("const"))
	g.graph.Initializer = append(g.graph.Initializer, t)
	return Value(t.GetName())
}

// Op applies a standard operator that has one output.
func (g *Graph) Op(op string, inputs ...Value) Value { return g.OpWith(op, nil, inputs...) }

// OpWith is [Graph.Op] with attributes.
func (g *Graph) OpWith(op string, attrs Attrs, inputs ...Value) Value {
	return g.OpN(op, attrs, 1, inputs...)[0]
}

// OpN is [Graph.OpWith] for an operator with several outputs.
func (g *Graph) OpN(op string, attrs Attrs, outputs int, inputs ...Value) []Value {
	names := make([]string, outputs)
	for i := range names {
		names[i] = g.fresh(op)
	}
	n := newNode(op, strs[string](inputs), names)
	n.Attribute = attrs.protos()
	g.graph.Node = append(g.graph.Node, n)
	return strs[Value](names)
}

// Reshape gives x new dimensions: 0 keeps x's size on that axis, and -1 takes what is left.
func (g *Graph) Reshape(x Value, dims ...int) Value { return g.Op("Reshape", x, g.Ints(dims...)) }

// Transpose makes axis perm[i] of x the result's axis i.
func (g *Graph) Transpose(x Value, perm ...int) Value {
	return g.OpWith("Transpose", Attrs{"perm": perm}, x)
}

// Linear returns x w + b, over x's last axis.
func (g *Graph) Linear(x, w, b Value) Value { return g.Op("Add", g.Op("MatMul", x, w), b) }

// Marshal returns the file, without whatever no output and no [Graph.Inner] tensor needs.
// The graph may be extended and marshalled again.
func (g *Graph) Marshal() ([]byte, error) {
	if g.err != nil {
		return nil, g.err
	}
	graph := pruned(g.graph, slices.Concat(g.graph.Output, g.graph.ValueInfo))
	graph.Input, graph.Output = g.graph.Input, g.graph.Output
	opsets := []*onnxpb.OperatorSetIdProto{{Domain: new(""), Version: new(int64(Opset))}}
	if g.usesML {
		opsets = append(opsets, &onnxpb.OperatorSetIdProto{Domain: new(mlDomain), Version: new(int64(mlOpset))})
	}
	return marshal(&onnxpb.ModelProto{
		IrVersion:     new(int64(IRVersion)),
		OpsetImport:   opsets,
		ProducerName:  new("clip2le"),
		Graph:         graph,
		MetadataProps: entries(g.metadata),
	})
}

func (g *Graph) fresh(stem string) string {
	for {
		g.names++
		if name := fmt.Sprintf("%s_%d", stem, g.names); !g.inputs[name] {
			return name
		}
	}
}

func (g *Graph) fail(err error) {
	if g.err == nil {
		g.err = err
	}
}

// maxFile is the size of the largest message that protobuf can hold.
const maxFile = 1<<31 - 1

var errTooLarge = fmt.Errorf("the model is larger than the %d GiB that one ONNX file can hold; use a smaller one", (maxFile+1)>>30)

func marshal(m *onnxpb.ModelProto) ([]byte, error) {
	if proto.Size(m) > maxFile {
		return nil, errTooLarge
	}
	return proto.MarshalOptions{Deterministic: true}.Marshal(m)
}

func newNode(op string, inputs, outputs []string) *onnxpb.NodeProto {
	return &onnxpb.NodeProto{OpType: &op, Input: slices.Clone(inputs), Output: slices.Clone(outputs)}
}
