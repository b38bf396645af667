package onnxgraph

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/clip2le/clip2le/internal/onnxpb"
)

// Model is an ONNX file that has been read.
type Model struct{ proto *onnxpb.ModelProto }

// Parse reads a serialised model.
func Parse(data []byte) (*Model, error) {
	m := &onnxpb.ModelProto{}
	if err := proto.Unmarshal(data, m); err != nil || len(m.GetGraph().GetOutput()) == 0 || len(m.OpsetImport) == 0 {
		return nil, errors.New("not an ONNX model, or one that was cut short")
	}
	return &Model{m}, nil
}

// Port describes an input or output.
type Port struct {
	Name string
	// Type is UNDEFINED for a sequence, a map or anything else that is no tensor.
	Type Type
	// Shape has -1 for each free dimension. It is nil if the model does not state the rank.
	Shape []int
}

// String returns a text such as "features float [?, 24]".
func (p Port) String() string {
	if p.Type == onnxpb.TensorProto_UNDEFINED {
		return p.Name + " (not a tensor)"
	}
	text := p.Name + " " + strings.ToLower(p.Type.String())
	if p.Shape == nil {
		return text
	}
	dims := make([]string, len(p.Shape))
	for i, size := range p.Shape {
		if dims[i] = "?"; size >= 0 {
			dims[i] = strconv.Itoa(size)
		}
	}
	return text + " [" + strings.Join(dims, ", ") + "]"
}

// Inputs returns the inputs that a caller must feed, in order.
func (m *Model) Inputs() []Port {
	stored := map[string]bool{}
	for _, t := range m.proto.Graph.Initializer {
		stored[t.GetName()] = true
	}
	return slices.DeleteFunc(ports(m.proto.Graph.Input), func(p Port) bool { return stored[p.Name] })
}

// Outputs returns the outputs, in order.
func (m *Model) Outputs() []Port { return ports(m.proto.Graph.Output) }

// Inner returns the other tensors whose type the file states.
func (m *Model) Inner() []Port { return ports(m.proto.Graph.ValueInfo) }

// Signature lists the inputs and outputs on one line, for errors.
func (m *Model) Signature() string {
	list := func(ports []Port) string {
		texts := make([]string, len(ports))
		for i, p := range ports {
			texts[i] = p.String()
		}
		return "(" + strings.Join(texts, ", ") + ")"
	}
	return "inputs " + list(m.Inputs()) + " and outputs " + list(m.Outputs())
}

// Metadata returns a copy of the texts that the file stores.
func (m *Model) Metadata() map[string]string { return entryMap(m.proto.MetadataProps) }

// SetMetadata replaces the texts that the file stores.
func (m *Model) SetMetadata(metadata map[string]string) { m.proto.MetadataProps = entries(metadata) }

// Versions returns the file's IR version and the opset of its standard operators.
func (m *Model) Versions() (ir, opset int) {
	return int(m.proto.GetIrVersion()), standardOpset(m.proto.OpsetImport)
}

// Marshal returns the file.
func (m *Model) Marshal() ([]byte, error) { return marshal(m.proto) }

// Extract returns the part of m that computes the named tensors, with only the
// inputs that it needs and with m's metadata. A name may also be an inner
// tensor's, which is taken to be float unless the file says otherwise.
func (m *Model) Extract(names ...string) (*Model, error) {
	graph := m.proto.Graph
	known := slices.Concat(graph.Output, graph.ValueInfo)
	computed := m.Tensors()
	var outputs []*onnxpb.ValueInfoProto
	for _, name := range names {
		if i := slices.IndexFunc(known, func(info *onnxpb.ValueInfoProto) bool { return info.GetName() == name }); i >= 0 {
			outputs = append(outputs, known[i])
		} else if slices.Contains(computed, name) {
			outputs = append(outputs, shapelessInfo(name, Float))
		} else {
			const shown = 12
			return nil, fmt.Errorf("the model has no tensor %q; it has %s, and its last tensors are %s",
				name, m.Signature(), strings.Join(computed[max(0, len(computed)-shown):], ", "))
		}
	}
	return &Model{&onnxpb.ModelProto{
		IrVersion:     m.proto.IrVersion,
		OpsetImport:   m.proto.OpsetImport,
		ProducerName:  m.proto.ProducerName,
		MetadataProps: m.proto.MetadataProps,
		Functions:     m.proto.Functions,
		Graph:         pruned(graph, outputs),
	}}, nil
}

// Tensors names what the main graph computes, in order.
func (m *Model) Tensors() []string {
	var names []string
	for _, n := range m.proto.Graph.Node {
		if n.GetOpType() != "Constant" {
			names = append(names, n.Output...)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func ports(infos []*onnxpb.ValueInfoProto) []Port {
	list := make([]Port, len(infos))
	for i, info := range infos {
		tensor := info.GetType().GetTensorType()
		list[i] = Port{Name: info.GetName(), Type: Type(tensor.GetElemType())}
		if tensor.GetShape() != nil {
			list[i].Shape = []int{}
		}
		for _, dim := range tensor.GetShape().GetDim() {
			size := -1
			if _, fixed := dim.GetValue().(*onnxpb.TensorShapeProto_Dimension_DimValue); fixed {
				size = max(-1, int(dim.GetDimValue()))
			}
			list[i].Shape = append(list[i].Shape, size)
		}
	}
	return list
}

func isStandard(domain string) bool { return domain == "" || domain == "ai.onnx" }

// standardOpset returns the version of the standard operators, or 0 if they are not imported.
func standardOpset(imports []*onnxpb.OperatorSetIdProto) int {
	for _, id := range imports {
		if isStandard(id.GetDomain()) {
			return int(id.GetVersion())
		}
	}
	return 0
}
