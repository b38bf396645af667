package arrow

import (
	"encoding/binary"
	"errors"
	"io"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/clip2le/clip2le/dataset/internal/source"
)

// The library allocates whatever number of fields a schema claims, and a failed allocation ends
// the program. So this file first checks those numbers against the size of the schema.

// The places of members in their tables, from Arrow's Message.fbs, File.fbs and Schema.fbs.
const (
	messageHeader  = 8
	footerSchema   = 6
	schemaFields   = 6
	schemaMetadata = 8
	fieldChildren  = 14
	fieldMetadata  = 16
)

var errSchema = errors.New("its schema does not fit in its bytes")

// checkSchema looks at a file's footer, or at a stream's first message.
func checkSchema(file *io.SectionReader, isFile bool) (err error) {
	defer func() {
		if recover() != nil { // An offset led outside the bytes.
			err = errSchema
		}
	}()
	const word = 4
	lengthAt, member := int64(len(StreamMagic)), flatbuffers.VOffsetT(messageHeader)
	if isFile {
		lengthAt, member = file.Size()-int64(len(FileMagic))-word, footerSchema
	}
	var length uint32
	if binary.Read(io.NewSectionReader(file, lengthAt, word), binary.LittleEndian, &length) != nil || int64(length) > file.Size() {
		return errSchema
	}
	start := lengthAt + word
	if isFile {
		start = lengthAt - int64(length)
	}
	content := make([]byte, length)
	if _, err := file.ReadAt(content, start); err != nil {
		return errSchema
	}
	root := flatbuffers.Table{Bytes: content, Pos: flatbuffers.GetUOffsetT(content)}
	schema := flatbuffers.Table{Bytes: content, Pos: root.Indirect(root.Pos + flatbuffers.UOffsetT(root.Offset(member)))}
	left := entryBudget(len(content) / word) // Each entry of a list is at least an offset.
	return left.spend(schema, schemaFields, schemaMetadata, 0)
}

// entryBudget is how many more entries the schema's lists may have.
type entryBudget int

// spend counts the fields and the metadata of a schema or of a field, and those of all fields below.
func (left *entryBudget) spend(t flatbuffers.Table, fields, metadata flatbuffers.VOffsetT, depth int) error {
	if depth > source.MaxDepth {
		return errTooDeep
	}
	for _, member := range []flatbuffers.VOffsetT{metadata, fields} {
		list := flatbuffers.UOffsetT(t.Offset(member))
		if list == 0 {
			continue
		}
		if *left -= entryBudget(t.VectorLen(list)); *left < 0 {
			return errSchema
		}
		for k := 0; member == fields && k < t.VectorLen(list); k++ {
			field := flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(t.Vector(list) + flatbuffers.UOffsetT(k*flatbuffers.SizeUOffsetT))}
			if err := left.spend(field, fieldChildren, fieldMetadata, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}
