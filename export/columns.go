package export

import (
	"math"
	"slices"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/notice"
)

// The kinds of a [ColumnInput], besides [dataset.ContentText] and [dataset.ContentImage].
const (
	inputNumber   = "number"
	inputDate     = "date"
	inputBoolean  = "boolean"
	inputCategory = "category"
	inputTags     = "tags"
	inputTensor   = "tensor"
)

// anyWidth is the free dimension of an input of tags. Each such input gets its own.
const anyWidth = -2

// Served is a model for other programs, which [Model.ByColumns] makes. [Load] does not read it.
type Served struct {
	// File is the content of the ONNX file.
	File   []byte
	Inputs []ColumnInput
	// Outputs starts with the model's result.
	Outputs []Port
}

// Serving holds the choices of [Model.ByColumns].
type Serving struct {
	// Matrix takes the table's own columns as one input, [Features], already encoded.
	Matrix bool
	// Warnings adds outputs that mark the cells which `apply` would warn of.
	Warnings bool
}

// ColumnInput is an input of a [Served] model.
type ColumnInput struct {
	Name string `json:"name"`
	// Kind is "number", "date" (days since 1970), "text" or "image" (the column's vector) or "tensor" (all
	// the features, flattened), which are float32; or "category", "boolean" or "tags", which are strings.
	Kind string `json:"kind"`
	// Width is the number of values per row. It is 0 for tags, where any number may be given, padded with "".
	Width int `json:"width"`
	// Float64 means that a number or a date comes as float64, since float32 would lose the column's differences.
	Float64 bool `json:"float64,omitempty"`

	categories []string
	// met is the column's [dataset.Column.Spellings].
	met    map[string]int
	offset float64
}

func (m *Model) columnInputs(matrix bool) []ColumnInput {
	var inputs []ColumnInput
	schema := m.info.Schema
	if schema.Shape != nil || matrix {
		inputs = append(inputs, ColumnInput{Name: Features, Kind: inputTensor, Width: len(schema.Features.EncodedNames())})
	} else {
		for _, c := range schema.Features {
			inputs = append(inputs, columnInput(c))
		}
	}
	for _, e := range m.info.Encoders {
		inputs = append(inputs, ColumnInput{Name: e.Column, Kind: e.Kind, Width: e.Width})
	}
	return inputs
}

func columnInput(c dataset.Column) ColumnInput {
	input := ColumnInput{Name: c.Name, Kind: inputDate, Width: 1, Float64: c.Offset != 0, categories: c.Categories, met: c.Spellings, offset: c.Offset}
	switch {
	case c.Kind == inputTags:
		input.Kind, input.Width = inputTags, 0
	case c.Categories != nil:
		input.Kind = inputCategory
	case c.Kind == inputBoolean:
		input.Kind = inputBoolean
	case c.Kind == "":
		input.Kind = inputNumber
	}
	return input
}

// ByColumns returns the model as an ONNX file for other programs, with one input for each column
// of the table and the encoding inside the graph. It takes no labels. Its result is
// [Distribution], as the features predict it, or [FeatureCode] if the model has no distributions.
func (m *Model) ByColumns(opts Serving) (*Served, error) {
	output := Distribution
	if !m.Has(Distribution) {
		output = FeatureCode
	}
	if !m.Has(Features) {
		return nil, notice.Errorf(notice.BadOption, "the model takes only labels, so it has no columns to be served from")
	}
	part, err := m.Part(output)
	if err != nil {
		return nil, err
	}
	file, err := part.Bytes()
	if err != nil {
		return nil, err
	}

	g := onnxgraph.New("clip2le")
	columns := m.columnInputs(opts.Matrix)
	outputs := []string{output}
	if opts.Warnings {
		outputs = append(outputs, beyondRange, unseen)
	}
	cells, err := declareColumns(g, columns, outputs)
	if err != nil {
		return nil, err
	}
	features := encodeColumns(g, columns, cells)
	given := map[string]onnxgraph.Value{Features: features, Labels: unknownLabels(g, features, len(m.info.Schema.Labels))}
	var inputs []onnxgraph.Value
	for _, port := range part.Inputs() {
		inputs = append(inputs, given[port.Name])
	}
	g.Output(output, g.Inline(file, inputs...)[0], onnxgraph.Float, onnxgraph.Batch, part.Outputs()[0].Width)
	if err := writeMetadata(g, map[string]any{columnsKey: columns, labelNamesKey: m.info.Schema.Labels, infoKey: m.info}); err != nil {
		return nil, err
	}
	served := &Served{Inputs: columns, Outputs: part.Outputs()[:1]}
	if opts.Warnings {
		served.Outputs = slices.Concat(served.Outputs, addBeyondRange(g, features, m.info.Bounds), addUnseen(g, columns, cells))
	}
	if served.File, err = g.Marshal(); err != nil {
		return nil, err
	}
	return served, nil
}

// declareColumns declares the inputs. That comes first, so that no inner tensor takes a column's name.
func declareColumns(g *onnxgraph.Graph, columns []ColumnInput, outputs []string) ([]onnxgraph.Value, error) {
	values := make([]onnxgraph.Value, len(columns))
	taken := map[string]bool{"": true}
	for _, name := range outputs {
		taken[name] = true
	}
	for k, c := range columns {
		if taken[c.Name] {
			return nil, notice.Errorf(notice.BadData, "an input cannot be named %q, which is empty or taken; rename that column and fit again", c.Name)
		}
		taken[c.Name] = true
		switch c.Kind {
		case inputTags:
			values[k] = g.Input(c.Name, onnxgraph.String, onnxgraph.Batch, anyWidth-k)
		case inputCategory, inputBoolean:
			values[k] = g.Input(c.Name, onnxgraph.String, onnxgraph.Batch, 1)
		default:
			precision := onnxgraph.Float
			if c.Float64 {
				precision = onnxgraph.Double
			}
			values[k] = g.Input(c.Name, precision, onnxgraph.Batch, c.Width)
		}
	}
	return values, nil
}

// encodeColumns returns what a table's Features would hold for the inputs.
func encodeColumns(g *onnxgraph.Graph, columns []ColumnInput, inputs []onnxgraph.Value) onnxgraph.Value {
	values := slices.Clone(inputs)
	for k, c := range columns {
		if c.Float64 {
			values[k] = g.OpWith("Cast", onnxgraph.Attrs{"to": onnxgraph.Float}, g.Op("Sub", values[k], g.Double(c.offset)))
		}
		switch c.Kind {
		case inputBoolean:
			values[k] = g.Lookup(values[k], c.lookupTable(), float32(math.NaN()))
		case inputCategory:
			values[k] = oneHot(g, values[k], c)
		case inputTags:
			each := oneHot(g, g.Op("Unsqueeze", values[k], g.Ints(2)), c)
			values[k] = g.OpWith("ReduceMax", onnxgraph.Attrs{"axes": []int{1}, "keepdims": 0}, each)
		}
	}
	return g.OpWith("Concat", onnxgraph.Attrs{"axis": 1}, values...)
}

// oneHot widens the last axis of x, of size 1, to a 0/1 value for each category. Any other string gives zeros.
func oneHot(g *onnxgraph.Graph, x onnxgraph.Value, c ColumnInput) onnxgraph.Value {
	numbers := make([]float32, len(c.categories))
	for k := range numbers {
		numbers[k] = float32(k)
	}
	equal := g.Op("Equal", g.Lookup(x, c.lookupTable(), -1), g.Floats(numbers))
	return g.OpWith("Cast", onnxgraph.Attrs{"to": onnxgraph.Float}, equal)
}

// unknownLabels returns a row of NaN labels for each row of features.
func unknownLabels(g *onnxgraph.Graph, features onnxgraph.Value, labels int) onnxgraph.Value {
	rows := g.OpWith("Shape", onnxgraph.Attrs{"end": 1}, features)
	shape := g.OpWith("Concat", onnxgraph.Attrs{"axis": 0}, rows, g.Ints(labels))
	return g.Op("Expand", g.Scalar(float32(math.NaN())), shape)
}
