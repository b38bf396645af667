package export

import (
	"errors"

	"github.com/clip2le/clip2le/internal/onnxgraph"
)

// Graphs holds the trained parts of a model, each a serialised ONNX model at opset 17.
type Graphs struct {
	// Prepare maps the file's features to those that the other parts take. It may be nil.
	Prepare []byte
	// Feature maps features to their code, and Label maps labels to theirs. [New] takes both or neither.
	Feature, Label []byte
	// Head maps the features, the labels and then the two codes, if there are any, to distributions.
	// It may leave out the last code or both, and may be nil.
	Head []byte
}

// New joins trained parts into a model with the inputs [Features] and [Labels].
// A model of votes alone has only the second.
func New(graphs Graphs, info Info) (*Model, error) {
	if (graphs.Feature == nil) != (graphs.Label == nil) || graphs.Feature == nil && graphs.Head == nil {
		return nil, errors.New("a model needs both encoders, a head, or all three")
	}
	g := onnxgraph.New("clip2le")
	var x onnxgraph.Value
	if info.featureWidth() > 0 {
		x = preparedFeatures(g, graphs, info)
	}
	y := g.Input(Labels, onnxgraph.Float, onnxgraph.Batch, len(info.Schema.Labels))
	if x == "" {
		x = g.Op("Slice", y, g.Ints(0), g.Ints(0), g.Ints(1)) // as many rows, and no columns
	}
	values := []onnxgraph.Value{x, y}
	if graphs.Feature != nil {
		f, featureErr := addOutput(g, FeatureCode, graphs.Feature, x)
		l, labelErr := addOutput(g, LabelCode, graphs.Label, y)
		if err := errors.Join(featureErr, labelErr); err != nil {
			return nil, err
		}
		values = append(values, f, l)
	}
	if graphs.Head != nil {
		if _, err := addOutput(g, Distribution, graphs.Head, values...); err != nil {
			return nil, err
		}
	}
	return finish(g, info)
}

// Classifier joins the parts of a classifier into a model with the input [Features] and the output
// [Distribution]. There is no Label, and Head maps the
// features, and then the feature code if it takes one, to the probabilities. The code is no
// output of the model, but [Model.Part] gives it.
func Classifier(graphs Graphs, info Info) (*Model, error) {
	if graphs.Label != nil || graphs.Head == nil {
		return nil, errors.New("a classifier needs a head, and has no label encoder")
	}
	g := onnxgraph.New("clip2le")
	values := []onnxgraph.Value{preparedFeatures(g, graphs, info)}
	if graphs.Feature != nil {
		code, width, err := inline(g, FeatureCode, graphs.Feature, values...)
		if err != nil {
			return nil, err
		}
		values = append(values, g.Inner(FeatureCode, code, onnxgraph.Float, onnxgraph.Batch, width))
	}
	if _, err := addOutput(g, Distribution, graphs.Head, values...); err != nil {
		return nil, err
	}
	return finish(g, info)
}

// preparedFeatures declares the input [Features], and returns it as the other parts take it.
func preparedFeatures(g *onnxgraph.Graph, graphs Graphs, info Info) onnxgraph.Value {
	x := g.Input(Features, onnxgraph.Float, onnxgraph.Batch, info.featureWidth())
	if graphs.Prepare == nil {
		return x
	}
	return g.Inline(graphs.Prepare, x)[0]
}

// addOutput makes the one result of a part an output of g.
func addOutput(g *onnxgraph.Graph, name string, part []byte, inputs ...onnxgraph.Value) (onnxgraph.Value, error) {
	v, width, err := inline(g, name, part, inputs...)
	if err != nil {
		return "", err
	}
	g.Output(name, v, onnxgraph.Float, onnxgraph.Batch, width)
	return v, nil
}

// inline applies a part inside g to as many of the inputs as it takes, and returns its one result and that result's width.
func inline(g *onnxgraph.Graph, name string, part []byte, inputs ...onnxgraph.Value) (onnxgraph.Value, int, error) {
	m, err := onnxgraph.Parse(part)
	if err != nil {
		return "", 0, err
	}
	outputs := m.Outputs()
	if len(outputs) != 1 || width(outputs[0]) < 1 {
		return "", 0, errors.New("the graph for " + name + " needs one float output [n, k], and has " + m.Signature())
	}
	inputs = inputs[:min(len(inputs), len(m.Inputs()))]
	return g.Inline(part, inputs...)[0], width(outputs[0]), nil
}

func finish(g *onnxgraph.Graph, info Info) (*Model, error) {
	if err := writeInfo(g, info); err != nil {
		return nil, err
	}
	data, err := g.Marshal()
	if err != nil {
		return nil, err
	}
	return Parse(data)
}
