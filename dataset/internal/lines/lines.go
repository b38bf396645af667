// Package lines splits a text file into lines of bounded length.
package lines

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/clip2le/clip2le/dataset/internal/source"
	"github.com/clip2le/clip2le/notice"
)

// Decode returns the text of a file in UTF-8, or in UTF-16 with a byte-order mark.
func Decode(r io.Reader) io.Reader {
	buffered := bufio.NewReader(r)
	if first, _ := buffered.Peek(1); len(first) == 1 && first[0] < utf8.RuneSelf {
		return buffered // Every mark starts above ASCII, and the decoder would copy the text twice more.
	}
	return transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))
}

// NotUTF8 returns the error for a line that is in another encoding.
func NotUTF8(line int) error {
	return notice.Errorf(notice.BadData, `line %d is not UTF-8 text; save the file in the UTF-8 encoding (in Excel: "CSV UTF-8"), or name its own, `+
		"which for Excel in western Europe and the Americas is windows-1252", line).Trying("encoding", "windows-1252")
}

// Reader returns lines that end in LF, CRLF or CR, without their ends.
type Reader struct {
	// Number counts the line that Next returned last, from 1.
	Number int

	scanner *bufio.Scanner
	ahead   [][]byte
	// usual is the end that the last line had, which is the one to look for first.
	usual byte
}

// NewReader decodes and splits r.
func NewReader(r io.Reader) *Reader {
	l := &Reader{scanner: bufio.NewScanner(fullReads{Decode(r)}), usual: '\n'}
	l.scanner.Buffer(make([]byte, 1<<16), source.MaxLine)
	l.scanner.Split(l.split)
	return l
}

// fullReads fills the scanner's buffer at once, so that a long line is searched a few times and not once per small read.
type fullReads struct{ r io.Reader }

func (f fullReads) Read(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var more int
		more, err = f.r.Read(p[n:])
		n += more
	}
	return n, err
}

func (l *Reader) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexByte(data, l.usual)
	if end < 0 {
		end = len(data)
	}
	if other := bytes.IndexByte(data[:end], '\n'+'\r'-l.usual); other >= 0 {
		end = other
	}
	switch {
	case len(data) == 0, !atEOF && (end == len(data) || end == len(data)-1 && data[end] == '\r'):
		return 0, nil, nil
	case end == len(data):
		if err := l.scanner.Err(); err != nil {
			return 0, nil, err // Half a line would hide the real cause.
		}
		return end, data, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], nil
	}
	l.usual = data[end]
	return end + 1, data[:end], nil
}

// Next returns the next line, or io.EOF. The line is valid until the next call.
func (l *Reader) Next() ([]byte, error) {
	l.Number++
	if len(l.ahead) > 0 {
		line := l.ahead[0]
		l.ahead = l.ahead[1:]
		return line, nil
	}
	return l.scan(l.Number)
}

func (l *Reader) scan(number int) ([]byte, error) {
	if l.scanner.Scan() {
		if !utf8.Valid(l.scanner.Bytes()) {
			return nil, NotUTF8(number)
		}
		return l.scanner.Bytes(), nil
	}
	if errors.Is(l.scanner.Err(), bufio.ErrTooLong) {
		return nil, fmt.Errorf("line %d is longer than %d MiB, which is the limit", number, source.MaxLine>>20)
	}
	return nil, cmp.Or(l.scanner.Err(), io.EOF)
}

// Ahead returns the first lines, and leaves them for Next. It must be the first call.
func (l *Reader) Ahead(count int) ([][]byte, error) {
	const enough = 1 << 20
	for size := 0; len(l.ahead) < count && (size < enough || len(l.ahead) < 4); {
		line, err := l.scan(len(l.ahead) + 1)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		l.ahead, size = append(l.ahead, bytes.Clone(line)), size+len(line)
	}
	return l.ahead, nil
}
