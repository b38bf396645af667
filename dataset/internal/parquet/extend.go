package parquet

import (
	"bytes"
	"io"
	"math"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/clip2le/clip2le/dataset/internal/source"
)

// footer, rowGroup, columnChunk and chunkMetadata are the parts of the format's FileMetaData that a reader needs, under its
// field numbers. The library's own types would state a count of 0 nulls wherever the copied file gives no statistics.
type (
	footer struct {
		Version   int32                  `thrift:"1,required"`
		Schema    []format.SchemaElement `thrift:"2,required"`
		Rows      int64                  `thrift:"3,required"`
		Groups    []rowGroup             `thrift:"4,required"`
		Metadata  []format.KeyValue      `thrift:"5,optional"`
		CreatedBy string                 `thrift:"6,optional"`
	}
	rowGroup struct {
		Columns []columnChunk `thrift:"1,required"`
		Bytes   int64         `thrift:"2,required"`
		Rows    int64         `thrift:"3,required"`
	}
	columnChunk struct {
		Deprecated int64         `thrift:"2,required"`
		Metadata   chunkMetadata `thrift:"3,required"`
	}
	chunkMetadata struct {
		Type             format.Type             `thrift:"1,required"`
		Encodings        []format.Encoding       `thrift:"2,required"`
		Path             []string                `thrift:"3,required"`
		Codec            format.CompressionCodec `thrift:"4,required"`
		Values           int64                   `thrift:"5,required"`
		Bytes            int64                   `thrift:"6,required"`
		CompressedBytes  int64                   `thrift:"7,required"`
		DataOffset       int64                   `thrift:"9,required"`
		DictionaryOffset int64                   `thrift:"11,optional"`
	}
)

// Extend copies a file, less the top-level columns that drop names, and adds columns whose cells come from cellsOf.
// The file's pages are copied byte for byte, which keeps every type, and the order of each dictionary's categories.
func Extend(w io.Writer, file *io.SectionReader, drop func(name string) bool, added []source.Column, cellsOf func(row int) ([][]byte, error)) error {
	if err := checkFooter(file); err != nil {
		return err
	}
	own, err := parquet.OpenFile(file, file.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return damaged(err)
	}
	more, err := writeBeside(own, added, cellsOf)
	if err != nil {
		return err
	}
	old := own.Metadata()
	f := footer{Version: old.Version, Rows: old.NumRows, CreatedBy: old.CreatedBy, Metadata: extendedMetadata(own, drop, added)}
	f.Schema = joinSchemas(old.Schema, drop, more.Metadata().Schema)
	if _, err := io.WriteString(w, Magic); err != nil {
		return err
	}
	out := &chunkCopier{w: w, offset: int64(len(Magic))}
	for _, group := range old.RowGroups {
		if group.NumRows == 0 {
			continue
		}
		joined := rowGroup{Rows: group.NumRows}
		if err := out.copyGroup(&joined, own, group, drop); err != nil {
			return err
		}
		if err := out.copyGroup(&joined, more, more.Metadata().RowGroups[len(f.Groups)], func(string) bool { return false }); err != nil {
			return err
		}
		f.Groups = append(f.Groups, joined)
	}
	end, err := thrift.Marshal(new(thrift.CompactProtocol), &f)
	if err != nil {
		return err
	}
	_, err = w.Write(append(little.AppendUint32(end, uint32(len(end))), Magic...))
	return err
}

// writeBeside makes a file in memory that has only the added columns, in the same row groups as own.
func writeBeside(own *parquet.File, added []source.Column, cellsOf func(row int) ([][]byte, error)) (*parquet.File, error) {
	var file bytes.Buffer
	out, row := newTableWriter(&file, added, math.MaxInt64), 0
	for _, group := range own.Metadata().RowGroups {
		for range group.NumRows {
			cells, err := cellsOf(row)
			if err != nil {
				return nil, err
			}
			if err := out.Write(cells); err != nil {
				return nil, err
			}
			row++
		}
		if err := out.file.Flush(); err != nil {
			return nil, err
		}
	}
	if err := out.Close(); err != nil {
		return nil, err
	}
	return parquet.OpenFile(bytes.NewReader(file.Bytes()), int64(file.Len()))
}

// joinSchemas takes trees that are listed depth first, each from its root.
func joinSchemas(own []format.SchemaElement, drop func(name string) bool, more []format.SchemaElement) []format.SchemaElement {
	joined := []format.SchemaElement{own[0]}
	columns := more[0].NumChildren.V
	for start, end := 1, 1; start < len(own); start = end {
		for left := int32(1); left > 0 && end < len(own); end++ {
			left += own[end].NumChildren.V - 1
		}
		if !drop(own[start].Name) {
			joined = append(joined, own[start:end]...)
			columns++
		}
	}
	joined[0].NumChildren.V = columns
	return append(joined, more[1:]...)
}

// chunkCopier writes column chunks one after another.
type chunkCopier struct {
	w      io.Writer
	offset int64
}

func (c *chunkCopier) copyGroup(to *rowGroup, file io.ReaderAt, from format.RowGroup, drop func(name string) bool) error {
	for _, chunk := range from.Columns {
		m := chunk.MetaData
		if drop(m.PathInSchema[0]) {
			continue
		}
		moved := chunkMetadata{m.Type, m.Encoding, m.PathInSchema, m.Codec, m.NumValues, m.TotalUncompressedSize, m.TotalCompressedSize, c.offset, 0}
		start := m.DataPageOffset
		if m.DictionaryPageOffset > 0 && m.DictionaryPageOffset < start {
			start = m.DictionaryPageOffset
			moved.DictionaryOffset, moved.DataOffset = c.offset, c.offset+m.DataPageOffset-start
		}
		if _, err := io.CopyN(c.w, io.NewSectionReader(file, start, m.TotalCompressedSize), m.TotalCompressedSize); err != nil {
			return err
		}
		c.offset += m.TotalCompressedSize
		to.Columns, to.Bytes = append(to.Columns, columnChunk{Metadata: moved}), to.Bytes+m.TotalUncompressedSize
	}
	return nil
}
