package csv

import (
	"bytes"
	"errors"
	"slices"

	"github.com/clip2le/clip2le/dataset/internal/cell"
)

// This file finds the quotation marks that are only text. Many programs write a TSV file without quoting, and
// a mark at the start of one text and another at the end of a later one would then swallow the rows between them.

// errNeedsLines is for a splitter that has one line only.
var errNeedsLines = errors.New("the row may go on in further lines")

// usualWidth returns the commonest number of cells that the lines have if quotes mean nothing.
func usualWidth(lines [][]byte, separator byte) (usual int) {
	counts := map[int]int{}
	for _, line := range lines {
		width := bytes.Count(line, []byte{separator}) + 1
		if counts[width]++; counts[width] > counts[usual] {
			usual = width
		}
	}
	return usual
}

// isRareInText reports whether the separator is one that writers use in order to need no quotes.
func (s *splitter) isRareInText() bool { return s.separator == '\t' || s.separator == '|' }

// plainCells returns a line's cells if it is a whole row without any quoting, and otherwise nil.
func (s *splitter) plainCells(line []byte) [][]byte {
	if s.width < 2 || s.separator == ' ' || bytes.Count(line, []byte{s.separator})+1 != s.width {
		return nil
	}
	return bytes.Split(line, []byte{s.separator})
}

// opensQuote reports whether a cell starts with a quote that it does not close.
func opensQuote(text []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(text, " "), []byte(`"`)) && bytes.Count(text, []byte(`"`))%2 == 1
}

// goesOnAfterQuote recognises a cell such as: "No," she said.
func goesOnAfterQuote(text []byte) bool {
	text = cell.Trim(text)
	return len(text) > 1 && text[0] == '"' && text[len(text)-1] != '"'
}

// hasStrayQuote reports whether a line is a whole row whose quotes are text. It returns the line, which it may have had to copy.
func (s *splitter) hasStrayQuote(line []byte) (stray bool, kept []byte, err error) {
	if !s.isRareInText() && bytes.Count(line, []byte(`"`))%2 == 0 {
		return false, line, nil
	}
	cells := s.plainCells(line)
	switch {
	case bytes.Count(line, []byte(`"`))%2 == 0:
		return slices.ContainsFunc(cells, goesOnAfterQuote), line, nil
	case !slices.ContainsFunc(cells, opensQuote):
		return false, line, nil
	case s.alone:
		return false, line, errNeedsLines
	}
	line = bytes.Clone(line)
	if stray = s.wholeRowsFollow(s.plainCells(line)); stray && s.noteStray != nil {
		s.noteStray(s.number)
		s.noteStray = nil
	}
	return stray, line, nil
}

// wholeRowsFollow reports whether the lines up to the next quote are rows like the given one, and not the rest of a cell.
// Text often has commas, so there the rows must also have numbers in the same places.
func (s *splitter) wholeRowsFollow(first [][]byte) bool {
	const enoughRows = 100
	isNumber := func(text []byte) bool {
		_, plain := cell.Plain(cell.Trim(text), cell.Point)
		return plain
	}
	if !s.isRareInText() && !slices.ContainsFunc(first, isNumber) {
		return false
	}
	for k := range enoughRows {
		line, ok := s.peek(k)
		cells := s.plainCells(line)
		switch {
		case !ok:
			return k > 0 || s.isRareInText()
		case len(line) == 0:
		case cells == nil, len(cells[0]) == 0 && s.width == 2: // The second is an indented line of text.
			return false
		case !s.isRareInText() && !slices.EqualFunc(cells, first, func(a, b []byte) bool { return isNumber(a) == isNumber(b) }):
			return false
		case bytes.IndexByte(line, '"') >= 0:
			return k > 0 || s.isRareInText()
		}
	}
	return true
}

// peek returns the k-th of the lines to come, from 0, and leaves it for [splitter.nextLine].
func (s *splitter) peek(k int) (line []byte, ok bool) {
	for len(s.peeked) <= k && s.failure == nil {
		if line, s.failure = s.line(); s.failure == nil {
			s.peeked = append(s.peeked, bytes.Clone(line))
		}
	}
	if k < len(s.peeked) {
		return s.peeked[k], true
	}
	return nil, false
}

func (s *splitter) nextLine() (line []byte, err error) {
	if len(s.peeked) == 0 && s.failure == nil {
		return s.line()
	}
	s.ready = nil
	if len(s.peeked) == 0 {
		return nil, s.failure
	}
	line, s.peeked = s.peeked[0], s.peeked[1:]
	return line, nil
}
