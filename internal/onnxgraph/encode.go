package onnxgraph

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/clip2le/clip2le/internal/onnxpb"
)

// Attrs are an operator's attributes. A value is an int, []int, float32, float64, []float32, string, []string or [Type].
type Attrs map[string]any

func (attrs Attrs) protos() []*onnxpb.AttributeProto {
	var list []*onnxpb.AttributeProto
	for _, name := range slices.Sorted(maps.Keys(attrs)) {
		list = append(list, newAttribute(name, attrs[name]))
	}
	return list
}

func newAttribute(name string, value any) *onnxpb.AttributeProto {
	a := &onnxpb.AttributeProto{Name: &name}
	switch v := value.(type) {
	case int:
		a.Type, a.I = onnxpb.AttributeProto_INT.Enum(), new(int64(v))
	case Type:
		a.Type, a.I = onnxpb.AttributeProto_INT.Enum(), new(int64(v))
	case []int:
		a.Type, a.Ints = onnxpb.AttributeProto_INTS.Enum(), convert[int64](v)
	case float32:
		a.Type, a.F = onnxpb.AttributeProto_FLOAT.Enum(), &v
	case float64:
		a.Type, a.F = onnxpb.AttributeProto_FLOAT.Enum(), new(float32(v))
	case []float32:
		a.Type, a.Floats = onnxpb.AttributeProto_FLOATS.Enum(), slices.Clone(v)
	case string:
		a.Type, a.S = onnxpb.AttributeProto_STRING.Enum(), []byte(v)
	case []string:
		a.Type = onnxpb.AttributeProto_STRINGS.Enum()
		for _, text := range v {
			a.Strings = append(a.Strings, []byte(text))
		}
	case *onnxpb.TensorProto:
		a.Type, a.T = onnxpb.AttributeProto_TENSOR.Enum(), v
	case *onnxpb.GraphProto:
		a.Type, a.G = onnxpb.AttributeProto_GRAPH.Enum(), v
	default:
		panic(fmt.Sprintf("onnxgraph: attribute %s has the type %T", name, value))
	}
	return a
}

func newTensor[T float32 | float64 | int64](t Type, dims []int, data []T) *onnxpb.TensorProto {
	raw, _ := binary.Append(make([]byte, 0, binary.Size(data)), binary.LittleEndian, data) // T has a fixed size.
	return &onnxpb.TensorProto{DataType: new(int32(t)), Dims: convert[int64](dims), RawData: raw}
}

func valueInfo(name string, t Type, dims []int) *onnxpb.ValueInfoProto {
	shape := &onnxpb.TensorShapeProto{}
	for _, size := range dims {
		dim := &onnxpb.TensorShapeProto_Dimension{}
		switch {
		case size == Batch:
			dim.Value = &onnxpb.TensorShapeProto_Dimension_DimParam{DimParam: "n"}
		case size < 0:
			dim.Value = &onnxpb.TensorShapeProto_Dimension_DimParam{DimParam: fmt.Sprintf("d%d", -size)}
		default:
			dim.Value = &onnxpb.TensorShapeProto_Dimension_DimValue{DimValue: int64(size)}
		}
		shape.Dim = append(shape.Dim, dim)
	}
	info := shapelessInfo(name, t)
	info.Type.GetTensorType().Shape = shape
	return info
}

func shapelessInfo(name string, t Type) *onnxpb.ValueInfoProto {
	tensor := &onnxpb.TypeProto_Tensor{ElemType: new(int32(t))}
	return &onnxpb.ValueInfoProto{Name: &name, Type: &onnxpb.TypeProto{Value: &onnxpb.TypeProto_TensorType{TensorType: tensor}}}
}

func entries(m map[string]string) []*onnxpb.StringStringEntryProto {
	var list []*onnxpb.StringStringEntryProto
	for _, key := range slices.Sorted(maps.Keys(m)) {
		list = append(list, &onnxpb.StringStringEntryProto{Key: &key, Value: new(m[key])})
	}
	return list
}

func entryMap(list []*onnxpb.StringStringEntryProto) map[string]string {
	m := map[string]string{}
	for _, e := range list {
		m[e.GetKey()] = e.GetValue()
	}
	return m
}

func convert[To, From int | int64](values []From) []To {
	out := make([]To, len(values))
	for i, v := range values {
		out[i] = To(v)
	}
	return out
}

func strs[To, From ~string](values []From) []To {
	out := make([]To, len(values))
	for i, v := range values {
		out[i] = To(v)
	}
	return out
}

func product(dims []int) int {
	size := 1
	for _, d := range dims {
		size *= d
	}
	return size
}
