// Package mat reads and writes MATLAB's level 5 files, which save -v6 and -v7 produce.
package mat

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/zlib"

	"github.com/clip2le/clip2le/dataset/internal/array"
	"github.com/clip2le/clip2le/dataset/internal/source"
)

const (
	headerSize   = 128
	maxVariables = 10_000
	maxDepth     = 8
	maxSmall     = 1 << 16 // bytes in a name, a list of sizes or a list of fields
)

// Classes of array, and the flags beside them.
const (
	classCell   = 1
	classStruct = 2
	classChar   = 4
	classSparse = 5
	classDouble = 6
	classSingle = 7
	classUint64 = 15
	classOpaque = 17

	flagLogical = 1 << 9
	flagComplex = 1 << 11
)

// ErrV73 reports the HDF5 form of the format.
var ErrV73 = errors.New("MAT v7.3 and other HDF5 files cannot be read; convert it in MATLAB or Octave with: " +
	"s = load('in.mat'); save('out.mat', '-struct', 's', '-v7')")

// Read lists a file's variables. The fields of a struct are listed as "struct.field".
func Read(r io.ReaderAt, size int64) ([]*array.Array, error) {
	file := io.NewSectionReader(r, 0, size)
	head := make([]byte, headerSize)
	if err := array.ReadFull(file, head); err != nil {
		return nil, err
	}
	var order binary.ByteOrder = binary.LittleEndian
	if string(head[126:]) == "MI" {
		order = binary.BigEndian
	}
	switch {
	case order.Uint16(head[126:]) != 'M'<<8|'I':
		return nil, errors.New("not a MAT v5 file; save it in MATLAB or Octave with -v7")
	case order.Uint16(head[124:]) == 0x200:
		return nil, ErrV73
	}
	var w walker
	for at := int64(headerSize); at < size; {
		if err := array.ReadFull(io.NewSectionReader(r, at, size-at), head[:8]); err != nil {
			return nil, err
		}
		kind, length := order.Uint32(head), int64(order.Uint32(head[4:]))
		if at+8+length > size || kind != miMatrix && kind != miCompressed {
			return nil, array.ErrCutOff
		}
		w.variable = variable{r, order, at, length, kind == miCompressed}
		s, err := w.variable.open(0)
		if err != nil {
			return nil, err
		}
		if _, err := w.walk(s, "", 0); err != nil {
			return nil, err
		}
		at += 8 + length
	}
	return w.arrays, nil
}

// variable is an element at the top of the file.
type variable struct {
	file       io.ReaderAt
	order      binary.ByteOrder
	at, length int64
	compressed bool
}

// open returns the variable's unpacked bytes from offset on.
func (v variable) open(offset int64) (*stream, error) {
	s := &stream{order: v.order, end: v.length + 8}
	s.r = bufio.NewReader(io.NewSectionReader(v.file, v.at, v.length+8))
	if v.compressed {
		z, err := zlib.NewReader(bufio.NewReader(io.NewSectionReader(v.file, v.at+8, v.length)))
		if err != nil {
			return nil, array.ErrCutOff
		}
		s.r, s.end = z, v.length*source.MaxDeflateRatio
	}
	return s, s.skipTo(offset)
}

// header is the start of a matrix element.
type header struct {
	flags, class int
	shape        []int
	name         string
	next         int64
}

func (s *stream) header() (header, error) {
	t, err := s.tag()
	if err != nil {
		return header{}, err
	}
	if t.kind != miMatrix {
		return header{}, array.ErrCutOff
	}
	h := header{next: t.next}
	if t.size == 0 {
		return h, nil
	}
	flags, err := numbers[int](s, 8)
	if err != nil || len(flags) == 0 {
		return h, array.ErrCutOff
	}
	h.flags, h.class = flags[0], flags[0]&0xff
	if h.class != classOpaque {
		if h.shape, err = numbers[int](s, 256); err != nil || len(h.shape) < 2 || slices.Min(h.shape) < 0 {
			return h, array.ErrCutOff
		}
	}
	_, name, err := s.content(maxSmall)
	h.name = string(name)
	return h, err
}

type walker struct {
	variable variable
	arrays   []*array.Array
}

// walk lists the matrix element that comes next, and returns where it ends.
func (w *walker) walk(s *stream, name string, depth int) (next int64, err error) {
	h, err := s.header()
	if err != nil {
		return 0, err
	}
	if name += h.name; name == "" {
		return h.next, nil // MATLAB's own store for objects
	}
	if h.class == classStruct && array.Count(h.shape) == 1 && depth < maxDepth {
		return h.next, w.walkFields(s, name, depth)
	}
	a := &array.Array{Name: name, Shape: h.shape, ColumnMajor: true}
	v, at := w.variable, s.at
	switch {
	case h.flags&flagComplex != 0:
		a.Unreadable = "complex"
	case h.class == classSparse && len(h.shape) == 2:
		a.Sparse = reopen(v, at, h, readSparse)
	case h.class == classChar && len(h.shape) == 2:
		a.Shape, a.Strings = h.shape[:1], reopen(v, at, h, readChars)
	case h.class == classCell:
		a.Strings = reopen(v, at, h, readCells)
	case h.class >= classDouble && h.class <= classUint64:
		err = w.dense(a, s)
	case h.class == classOpaque:
		a.Unreadable = "an object, such as a table; convert it with table2array"
	default:
		a.Unreadable = "not a matrix"
	}
	w.arrays = append(w.arrays, a)
	return h.next, errors.Join(err, source.Within("variables", len(w.arrays), maxVariables))
}

func reopen[T any](v variable, at int64, h header, read func(*stream, header) (T, error)) func() (T, error) {
	return func() (result T, err error) {
		s, err := v.open(at)
		if err != nil {
			return result, err
		}
		return read(s, h)
	}
}

func (w *walker) dense(a *array.Array, s *stream) error {
	t, err := s.tag()
	if err != nil {
		return err
	}
	if a.Type, err = s.numberType(t); err != nil {
		return err
	}
	if int64(array.Count(a.Shape))*int64(a.Type.Size) != t.size {
		return fmt.Errorf("%s has only %d bytes: %w", a, t.size, array.ErrCutOff)
	}
	a.Dense = reopen(w.variable, s.at, header{}, func(s *stream, _ header) (io.Reader, error) { return s, nil })
	return nil
}

func (w *walker) walkFields(s *stream, name string, depth int) error {
	width, err := numbers[int](s, 4)
	if err != nil || len(width) != 1 {
		return array.ErrCutOff
	}
	_, names, err := s.content(maxSmall)
	if err != nil || width[0] <= 0 {
		return err
	}
	var next int64
	for field := range slices.Chunk(names, width[0]) {
		if err := s.skipTo(max(next, s.at)); err != nil {
			return err
		}
		field, _, _ = bytes.Cut(field, []byte{0})
		if next, err = w.walk(s, name+"."+string(field), depth+1); err != nil {
			return err
		}
	}
	return nil
}
