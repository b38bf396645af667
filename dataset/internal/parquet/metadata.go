package parquet

import (
	"bytes"
	"encoding/base64"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/clip2le/clip2le/dataset/internal/source"
)

// extendedMetadata returns the metadata for a copy of f with other columns. pandas and Hugging Face describe the
// columns by name, so theirs stays. Arrow's schema, which holds categories and time zones, must list all columns.
// The rest, such as Spark's schema, would hide the added columns, and is left out.
func extendedMetadata(f *parquet.File, drop func(name string) bool, added []source.Column) (metadata []format.KeyValue) {
	for _, key := range []string{"pandas", "huggingface"} {
		if text, ok := f.Lookup(key); ok {
			metadata = append(metadata, format.KeyValue{Key: key, Value: text})
		}
	}
	const key = "ARROW:schema"
	stored, _ := f.Lookup(key)
	if extended, err := extendArrowSchema(stored, drop, added); err == nil {
		metadata = append(metadata, format.KeyValue{Key: key, Value: extended})
	}
	return metadata
}

// arrowTypes has the types of the columns that get added.
var arrowTypes = map[string]arrow.DataType{
	source.TextType:     arrow.BinaryTypes.String,
	source.IntegerType:  arrow.PrimitiveTypes.Int64,
	source.DoubleType:   arrow.PrimitiveTypes.Float64,
	source.BoolType:     arrow.FixedWidthTypes.Boolean,
	source.TextListType: arrow.ListOf(arrow.BinaryTypes.String),
}

// extendArrowSchema takes and returns the start of an Arrow stream, in base 64.
func extendArrowSchema(stored string, drop func(name string) bool, added []source.Column) (string, error) {
	message, err := base64.StdEncoding.DecodeString(stored)
	if err != nil {
		return "", err
	}
	r, err := ipc.NewReader(bytes.NewReader(message))
	if err != nil {
		return "", err
	}
	defer r.Release()
	fields := slices.DeleteFunc(r.Schema().Fields(), func(field arrow.Field) bool { return drop(field.Name) })
	for _, c := range added {
		fields = append(fields, arrow.Field{Name: c.Name, Type: arrowTypes[c.Type], Nullable: true})
	}
	metadata := r.Schema().Metadata()
	var extended bytes.Buffer
	err = ipc.NewWriter(&extended, ipc.WithSchema(arrow.NewSchema(fields, &metadata))).Close()
	return base64.StdEncoding.EncodeToString(extended.Bytes()), err
}
