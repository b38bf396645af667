package arrow

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/clip2le/clip2le/dataset/internal/cell"
	"github.com/clip2le/clip2le/dataset/internal/jsonl"
	"github.com/clip2le/clip2le/dataset/internal/source"
)

// leaf is a field of the table: a column, or a member of the structs in one.
type leaf struct {
	field  source.Field
	column int
	// members has the member's place in each struct on the way to it.
	members []int
	// Storage for a list's cell.
	text   []byte
	values []float64
}

// findLeaves names a struct's members by dotted paths. A list of structs gives a list for each member, as in Parquet.
func findLeaves(schema *arrow.Schema) (leaves []*leaf, err error) {
	var walk func(t arrow.DataType, l leaf, inList bool, depth int)
	walk = func(t arrow.DataType, l leaf, inList bool, depth int) {
		if depth > source.MaxDepth {
			err = errTooDeep
			return
		}
		switch t := t.(type) {
		case arrow.ExtensionType:
			walk(t.StorageType(), l, inList, depth+1)
		case *arrow.DictionaryType:
			l.field.Categorical = !inList
			walk(t.ValueType, l, inList, depth+1)
		case arrow.ListLikeType:
			walk(t.Elem(), l, true, depth+1)
		case *arrow.StructType:
			for k, member := range t.Fields() {
				inner := l
				inner.field.Name += "." + member.Name
				inner.members = append(slices.Clip(l.members), k)
				walk(member.Type, inner, inList, depth+1)
			}
		default:
			l.describe(t.ID(), inList)
			leaves = append(leaves, &l)
		}
	}
	for j, f := range schema.Fields() {
		walk(f.Type, leaf{field: source.Field{Name: strings.TrimSpace(f.Name)}, column: j}, false, 0)
	}
	if err != nil {
		return nil, err
	}
	return leaves, source.Within("columns", len(leaves), source.MaxColumns)
}

// idTypes holds the values of [source.Field.Type] that ids keep from a file to its results.
var idTypes = map[arrow.Type]string{
	arrow.STRING: source.TextType, arrow.LARGE_STRING: source.TextType, arrow.STRING_VIEW: source.TextType,
	arrow.INT32: "int32", arrow.INT64: source.IntegerType, arrow.UINT64: "uint64", arrow.FLOAT64: "float64", arrow.DATE32: "date",
}

func (l *leaf) describe(t arrow.Type, inList bool) {
	numeric := arrow.IsInteger(t) || arrow.IsFloating(t) || arrow.IsDecimal(t) || t == arrow.FLOAT16
	switch {
	case !inList:
		l.field.Numeric, l.field.Type = numeric, idTypes[t]
	case numeric || t == arrow.BOOL:
		l.field.NumberList, l.values = true, []float64{}
	default:
		l.field.Tags = true
	}
}

// read returns the leaf's cell in row i of its column or, if that is a list of numbers, the list.
func (l *leaf) read(column arrow.Array, i int) (source.Cell, []float64) {
	v := value{column, i, l.members}.resolve()
	switch {
	case v.isNull() && l.field.Tags:
		return source.Cell{Text: []byte("?")}, nil
	case v.isNull():
		return source.Cell{Number: math.NaN()}, nil
	case l.field.NumberList:
		l.values = v.appendNumbers(l.values[:0])
		return source.Cell{Number: math.NaN()}, l.values
	case l.field.Tags:
		l.text = v.appendJSON(l.text[:0])
		return source.Cell{Text: l.text}, nil
	}
	return v.cell(), nil
}

// value is entry i of an array, with the members still to be followed.
type value struct {
	array   arrow.Array
	i       int
	members []int
}

func (v value) isNull() bool { return v.array.IsNull(v.i) || v.array.DataType().ID() == arrow.NULL }

// resolve goes down to a null, a list or a plain value.
func (v value) resolve() value {
	for !v.isNull() {
		switch a := v.array.(type) {
		case array.ExtensionArray:
			v.array = a.Storage()
		case *array.Dictionary:
			v.array, v.i = a.Dictionary(), a.GetValueIndex(v.i)
		case *array.Struct:
			v.array, v.members = a.Field(v.members[0]), v.members[1:]
		default:
			return v
		}
	}
	return v
}

// each visits the entries of a resolved value, and reports whether it is a list.
func (v value) each(visit func(entry value)) bool {
	list, isList := v.array.(array.ListLike)
	if !isList || v.isNull() {
		return false
	}
	start, end := list.ValueOffsets(v.i)
	entries := list.ListValues()
	for k := start; k < min(end, int64(entries.Len())); k++ {
		visit(value{entries, int(k), v.members}.resolve())
	}
	return true
}

func (v value) appendNumbers(numbers []float64) []float64 {
	if v.each(func(entry value) { numbers = entry.appendNumbers(numbers) }) {
		return numbers
	}
	if v.isNull() {
		return append(numbers, math.NaN())
	}
	c := v.cell()
	if c.Text != nil {
		c.Number, _ = cell.Item{Text: c.Text}.Number()
	}
	return append(numbers, c.Number)
}

func (v value) appendJSON(text []byte) []byte {
	if v.isNull() {
		return append(text, "null"...)
	}
	if _, isList := v.array.(array.ListLike); !isList {
		return append(text, jsonl.Quote(string(v.cell().Text))...)
	}
	text = append(text, '[')
	first := len(text)
	v.each(func(entry value) {
		if len(text) > first {
			text = append(text, ',')
		}
		text = entry.appendJSON(text)
	})
	return append(text, ']')
}

// cell returns a plain value that is not null as a text file would have it.
func (v value) cell() source.Cell {
	switch a := v.array.(type) {
	case *array.Float32:
		return source.Cell{Number: float64(a.Value(v.i))}
	case *array.Float64:
		return source.Cell{Number: a.Value(v.i)}
	case *array.Timestamp:
		unit := a.DataType().(*arrow.TimestampType).Unit
		return source.Cell{Text: []byte(cell.FormatDate(a.Value(v.i).ToTime(unit)))}
	case interface{ Value(i int) []byte }:
		if content := a.Value(v.i); !utf8.Valid(content) {
			return source.Cell{Text: content}
		}
		return source.TextCell(a.Value(v.i))
	}
	return source.TextCell([]byte(v.array.ValueStr(v.i)))
}
