// Package arrow reads Arrow's two formats: the file, which is also Feather's, and the stream that Hugging Face datasets saves.
package arrow

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/clip2le/clip2le/dataset/internal/source"
	"github.com/clip2le/clip2le/internal/memory"
	"github.com/clip2le/clip2le/notice"
)

// What a file and a stream start with.
const (
	FileMagic   = "ARROW1"
	StreamMagic = "\xff\xff\xff\xff"
)

// batches is what the library's two readers share.
type batches interface {
	Schema() *arrow.Schema
	Read() (arrow.RecordBatch, error)
}

type reader struct {
	batches batches
	memory  *checkedAllocator
	leaves  []*leaf
	// batch holds the current rows, of which at have been passed on.
	batch arrow.RecordBatch
	at    int
	row   source.Row
}

// Read opens a file or a stream.
func Read(file *io.SectionReader) (*source.Source, error) {
	r := &reader{}
	if err := r.open(file); err != nil {
		return nil, r.damaged(err)
	}
	schema := r.batches.Schema()
	src := &source.Source{Format: "Arrow", Next: r.next}
	src.HuggingFace, _ = schema.Metadata().GetValue(source.HuggingFaceKey)
	var err error
	if r.leaves, err = findLeaves(schema); err != nil {
		return nil, err
	}
	for _, l := range r.leaves {
		src.Fields = append(src.Fields, l.field)
	}
	r.row.Cells, r.row.Lists = make([]source.Cell, len(r.leaves)), make([][]float64, len(r.leaves))
	return src, nil
}

func (r *reader) open(file *io.SectionReader) (err error) {
	r.memory = &checkedAllocator{Allocator: arrowmemory.DefaultAllocator, fileSize: file.Size()}
	// No message is larger than its file, whatever it claims.
	options := []ipc.Option{ipc.WithAllocator(r.memory), ipc.WithMetadataSizeLimit(file.Size()), ipc.WithBodySizeLimit(file.Size())}
	start := make([]byte, len(FileMagic))
	if _, err := file.ReadAt(start, 0); err != nil {
		return err
	}
	isFile := string(start) == FileMagic
	if err := checkSchema(file, isFile); err != nil {
		return err
	}
	if isFile {
		r.batches, err = ipc.NewFileReader(file, options...)
	} else {
		r.batches, err = ipc.NewReader(bufio.NewReader(file), options...)
	}
	return err
}

func (r *reader) damaged(cause error) error {
	if r.memory.refusal != nil {
		return r.memory.refusal
	}
	if errors.Is(cause, notice.TooLarge) {
		return cause
	}
	return fmt.Errorf("the Arrow file is cut off or damaged: %.200s", strings.Join(strings.Fields(cause.Error()), " "))
}

func (r *reader) next() (*source.Row, error) {
	for r.batch == nil || r.at >= int(r.batch.NumRows()) {
		batch, err := r.batches.Read()
		if err == io.EOF { //nolint:errorlint // One that is wrapped is the end of a file that was cut off.
			return nil, io.EOF
		} else if err != nil {
			return nil, r.damaged(err)
		}
		r.batch, r.at = batch, 0
	}
	for j, l := range r.leaves {
		r.row.Cells[j], r.row.Lists[j] = l.read(r.batch.Column(l.column), r.at)
	}
	r.at++
	return &r.row, nil
}

// checkedAllocator refuses a buffer that does not fit in memory, since a compressed one may claim any size.
type checkedAllocator struct {
	arrowmemory.Allocator
	fileSize int64
	refusal  error
}

// Allocate can only refuse by a panic, which the library or the caller of this package turns into an error.
func (a *checkedAllocator) Allocate(size int) []byte {
	a.check(size)
	return a.Allocator.Allocate(size)
}

func (a *checkedAllocator) Reallocate(size int, old []byte) []byte {
	a.check(size)
	return a.Allocator.Reallocate(size, old)
}

func (a *checkedAllocator) check(size int) {
	const (
		small         = 1 << 24 // To check costs more than such a buffer does.
		greatestRatio = 1 << 15 // zstd, which packs tighter than LZ4, needs 4 bytes for a block of 128 KiB.
	)
	if size < small {
		return
	}
	if int64(size)/greatestRatio > a.fileSize {
		panic("a buffer claims more bytes than the file can unpack to")
	}
	if a.refusal = memory.Check("a batch of the Arrow file's rows", float64(size)); a.refusal != nil {
		panic(a.refusal)
	}
}

var errTooDeep = notice.Errorf(notice.TooLarge, "a column is nested more than %d deep, which is the limit", source.MaxDepth)

// Categorical returns the names of the columns of categories, given the schema that Arrow's writers keep in a Parquet file.
func Categorical(encodedSchema string) (names []string, err error) {
	content, err := base64.StdEncoding.DecodeString(encodedSchema)
	if err != nil {
		return nil, err
	}
	r := &reader{}
	if err := r.open(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))); err != nil {
		return nil, err
	}
	leaves, err := findLeaves(r.batches.Schema())
	for _, l := range leaves {
		if l.field.Categorical {
			names = append(names, l.field.Name)
		}
	}
	return names, err
}
