package jsonl

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"

	"github.com/valyala/fastjson"

	"github.com/clip2le/clip2le/dataset/internal/lines"
	"github.com/clip2le/clip2le/dataset/internal/source"
	"github.com/clip2le/clip2le/notice"
)

// records yields a file's objects one at a time, whether they are lines, the items of one array, or indented.
//
// It finds each object's end itself, since the decoder of encoding/json refuses the NaN that Python writes.
type records struct {
	scanner *bufio.Scanner
	parser  fastjson.Parser
	// line is where the last object starts, and nextLine where the unread text does. Both count from 1.
	line, nextLine int
	// inArray is true between the brackets of a file that is an array.
	inArray, sawArray bool
}

func newRecords(r io.Reader) *records {
	s := &records{scanner: bufio.NewScanner(lines.Decode(r)), nextLine: 1}
	s.scanner.Buffer(make([]byte, 1<<18), source.MaxLine)
	s.scanner.Split(s.split)
	return s
}

// next returns the next object and its text, or io.EOF. Both are valid until the next call.
func (s *records) next() (*fastjson.Value, []byte, error) {
	if !s.scanner.Scan() {
		if errors.Is(s.scanner.Err(), bufio.ErrTooLong) {
			return nil, nil, notice.Errorf(notice.TooLarge, "the record in line %d is longer than %d MiB, which is the limit", s.nextLine, source.MaxLine>>20)
		}
		if s.scanner.Err() == nil && s.inArray {
			return nil, nil, errors.New("the file is cut off: its array is not closed")
		}
		return nil, nil, cmp.Or(s.scanner.Err(), io.EOF)
	}
	text := s.scanner.Bytes()
	if !utf8.Valid(text) {
		return nil, nil, lines.NotUTF8(s.line)
	}
	record, err := s.parser.ParseBytes(text)
	if err != nil && bytes.Contains(text, infinity) {
		record, err = s.parser.ParseBytes(pythonInfinity.ReplaceAll(text, []byte("${1}Inf")))
	}
	if err != nil {
		return nil, nil, s.notJSON(err)
	}
	return record, text, nil
}

// The parser knows an infinite number only as Inf, and Python spells it out.
var (
	infinity       = []byte("Infinity")
	pythonInfinity = regexp.MustCompile(`([:,\[]\s*-?)Infinity\b`)
)

// enclosing matches the parser's list of the objects and arrays around a fault.
var enclosing = regexp.MustCompile(`^(?:cannot parse [\w ]+: )+`)

func (s *records) notJSON(cause error) error {
	return fmt.Errorf("the record in line %d is not JSON: %.100s", s.line, enclosing.ReplaceAllString(cause.Error(), ""))
}

// split is a [bufio.SplitFunc].
func (s *records) split(data []byte, atEOF bool) (advance int, object []byte, err error) {
	start, err := s.skipToObject(data)
	if err != nil || start == len(data) {
		return start, nil, err
	}
	length, depth := objectLength(data[start:])
	switch {
	case depth > source.MaxDepth:
		return 0, nil, notice.Errorf(notice.TooLarge, "the record in line %d is cut off, or nested more than %d deep, which is the limit", s.nextLine, source.MaxDepth)
	case depth > 0 && atEOF:
		return 0, nil, fmt.Errorf("the record in line %d is cut off: a bracket or a quote is not closed", s.nextLine)
	case depth > 0:
		return start, nil, nil
	}
	object = data[start : start+length]
	s.line = s.nextLine
	s.nextLine += bytes.Count(object, []byte("\n"))
	return start + length, object, nil
}

// skipToObject passes over what stands between objects, and returns how many bytes that is.
func (s *records) skipToObject(data []byte) (int, error) {
	for i, c := range data {
		switch {
		case c == '{':
			return i, nil
		case c == '\n':
			s.nextLine++
		case c == '[' && !s.inArray:
			s.inArray, s.sawArray = true, true
		case c == ']' && s.inArray:
			s.inArray = false
		case bytes.IndexByte([]byte(" \t\r,\ufeff"), c) < 0: // Files that were joined end to end have a byte-order mark each.
			start, _, _ := bytes.Cut(data[i:], []byte("\n"))
			return 0, fmt.Errorf(`line %d has %.30q where a record should start; each row must be an object, such as {"text": "..."}`, s.nextLine, start)
		}
	}
	return len(data), nil
}

// objectLength returns the length of the object that data starts with, and a depth of 0.
// If data ends first, or passes the deepest nesting allowed, it returns how many brackets are open.
func objectLength(data []byte) (length, depth int) {
	for i := 0; i < len(data) && depth <= source.MaxDepth; i++ {
		switch data[i] {
		case '"':
			i += stringLength(data[i:]) - 1
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth == 0 {
				return i + 1, 0
			}
		}
	}
	return 0, depth
}

// stringLength returns the length of the string that data starts with, quotes included, or that of data if it is not closed.
func stringLength(data []byte) int {
	for end := 1; ; end++ {
		quote := bytes.IndexByte(data[end:], '"')
		if quote < 0 {
			return len(data)
		}
		end += quote
		backslashes := 0
		for data[end-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return end + 1
		}
	}
}
