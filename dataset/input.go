package dataset

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/clip2le/clip2le/dataset/internal/source"
)

// input is an open file or pipe, unpacked if it is compressed.
type input struct {
	*bufio.Reader
	// stored yields the file's bytes. file is nil if they are in an archive.
	stored io.Reader
	file   *os.File
	// size is the file's size, or 0 for a pipe, and taken counts the bytes read from it.
	size, taken int64
	// packed means that the content is not the file's own bytes.
	packed  bool
	cleanUp []func()
}

func openInput(ctx context.Context, path string) (*input, error) {
	in := &input{file: os.Stdin}
	if path != "-" {
		f, err := os.Open(path)
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			return nil, pathErr.Err
		}
		in.file, in.cleanUp = f, []func(){func() { f.Close() }}
	}
	in.stored = in.file
	info, err := in.file.Stat()
	if err == nil && info.IsDir() {
		err = errFolder
	}
	if err == nil {
		if info.Mode().IsRegular() && path != "-" {
			in.size = info.Size()
		}
		err = in.unpack(ctx)
	}
	if err != nil {
		in.close()
		return nil, err
	}
	return in, nil
}

func openArchived(ctx context.Context, f *zip.File) (*input, error) {
	if err := source.Within("bytes when unpacked", f.UncompressedSize64, source.MaxUnpacked); err != nil {
		return nil, err
	}
	stored, err := f.Open() // It holds no resource of its own, and so need not be closed.
	if err != nil {
		return nil, errPacking
	}
	in := &input{stored: stored}
	return in, in.unpack(ctx)
}

type readFunc func([]byte) (int, error)

func (f readFunc) Read(p []byte) (int, error) { return f(p) }

const inputBuffer = 1 << 16

func (in *input) unpack(ctx context.Context) (err error) {
	in.Reader = bufio.NewReaderSize(readFunc(func(p []byte) (int, error) {
		n, err := in.stored.Read(p)
		in.taken += int64(n)
		return n, cmp.Or(ctx.Err(), err)
	}), inputBuffer)
	var unpacked io.Reader
	switch head, _ := in.Peek(10); {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		if unpacked, err = gzip.NewReader(in.Reader); err != nil {
			return errPacking
		}
	case bytes.HasPrefix(head, []byte("BZh")) && bytes.HasSuffix(head, []byte("1AY&SY")):
		unpacked = bzip2.NewReader(in.Reader)
	default:
		return nil
	}
	var total int64
	in.packed, in.Reader = true, bufio.NewReaderSize(readFunc(func(p []byte) (int, error) {
		n, err := unpacked.Read(p)
		if total += int64(n); total > source.MaxUnpacked {
			return n, fmt.Errorf("it unpacks to more than %d GiB, which is the limit", source.MaxUnpacked>>30)
		}
		if err != nil && err != io.EOF { //nolint:errorlint // Readers return EOF bare.
			err = errPacking
		}
		return n, cmp.Or(ctx.Err(), err)
	}), inputBuffer)
	return nil
}

var (
	errPacking = errors.New("the compressed file is cut off or damaged")
	errFolder  = errors.New("it is a folder, and holds neither tables nor images")
)

// decode makes the input yield UTF-8, if the name of another encoding is given.
func (in *input) decode(name string) error {
	if name == "" {
		return nil
	}
	encoding, err := htmlindex.Get(name)
	if err != nil || encoding == unicode.UTF8 { // That decoder would hide a wrong byte, which the readers name.
		return err
	}
	decoded := transform.NewReader(in.Reader, unicode.BOMOverride(encoding.NewDecoder()))
	in.packed, in.Reader = true, bufio.NewReaderSize(decoded, inputBuffer)
	return nil
}

// share returns how much of the file has been read, or 0 if that is unknown.
func (in *input) share() float64 {
	if in.size == 0 {
		return 0
	}
	return float64(in.taken) / float64(in.size)
}

// whole gives access to the content at any offset. A pipe or a compressed file is copied to a temporary file for that.
func (in *input) whole() (*io.SectionReader, error) {
	if in.size > 0 && !in.packed {
		return io.NewSectionReader(in.file, 0, in.size), nil
	}
	f, remove, err := temporary()
	if err != nil {
		return nil, err
	}
	in.cleanUp = append(in.cleanUp, remove)
	size, err := io.Copy(f, in.Reader)
	return io.NewSectionReader(f, 0, size), err
}

func temporary() (f *os.File, remove func(), err error) {
	if f, err = os.CreateTemp("", "clip2le-"); err != nil {
		return nil, nil, err
	}
	// Where an open file can be removed, not even a kill leaves it behind.
	removed := os.Remove(f.Name()) == nil
	return f, func() {
		if f.Close(); !removed {
			os.Remove(f.Name())
		}
	}, nil
}

// rereadable reports whether path gives the same content a second time, which a pipe does not.
func rereadable(path string) bool {
	info, err := os.Stat(path)
	return path != "-" && err == nil && (info.Mode().IsRegular() || info.IsDir())
}

// sameFile reports whether two paths name one file.
func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return a == b || os.SameFile(first, second)
}

func (in *input) close() {
	for _, f := range in.cleanUp {
		f()
	}
}
