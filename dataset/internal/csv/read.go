// Package csv reads and writes tables of separated values.
//
// It splits rows itself because encoding/csv allocates a string for each, and
// that garbage would double the memory that a large file needs.
package csv

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"slices"

	"github.com/clip2le/clip2le/dataset/internal/cell"
	"github.com/clip2le/clip2le/dataset/internal/layout"
	"github.com/clip2le/clip2le/dataset/internal/lines"
	"github.com/clip2le/clip2le/dataset/internal/source"
)

var separators = []struct {
	char   byte
	format string
}{
	{',', "CSV"}, {';', "CSV with semicolons"}, {'\t', "TSV"}, {'|', "CSV with bars"}, {' ', "text with spaces"},
}

// Read finds the separator and the header of a text table. A file of labels may be
// one column of tags, whose separators are then not the table's. So may a file
// whose whole first line is one of the names in lone, which are those of free text.
func Read(r io.Reader, labels bool, lone []string) (*source.Source, error) {
	text := lines.NewReader(r)
	first, err := text.Ahead(200)
	if err != nil {
		return nil, err
	}
	best, most := separators[0], 0
	for _, separator := range separators {
		if separator.char == ' ' && most > 1 {
			break // Words have spaces between them, so a space is the last resort.
		}
		if fit := score(first, separator.char); fit > most {
			best, most = separator, fit
		}
	}
	if best.char == ' ' && len(first) > 0 && score(first[:1], ' ') == 0 && !mostlyNumbers(first) {
		best = separators[0] // One column, whose cells hold spaces.
	}
	if labels && oneColumn(first, best.char) || len(first) > 0 && isOneOf(first[0], lone) {
		best.char, best.format = '\n', "CSV"
	}
	s := &splitter{separator: best.char, width: usualWidth(first, best.char), line: text.Next}
	src := &source.Source{Format: best.format, LineName: "line"}
	s.noteStray = func(line int) {
		src.Notef("took the quotation mark in line %d as text, since it is not closed there, and whole rows follow", line)
	}
	if err := layout.Find(src, layout.Sheet{Next: s.next}); err != nil {
		return nil, err
	}
	s.startReadingAhead(src.Mark)
	return src, nil
}

func isOneOf(line []byte, names []string) bool {
	header := cell.Fold(string(bytes.Trim(line, `" `)))
	return header != "" && slices.ContainsFunc(names, func(name string) bool { return cell.Fold(name) == header })
}

// mostlyNumbers reports whether more than half of the words in some lines are numbers, which in "grade 3" they are not.
func mostlyNumbers(first [][]byte) bool {
	lead := 0
	for _, line := range first {
		for word := range bytes.FieldsSeq(line) {
			if _, err := cell.Number(word, cell.Point); err == nil {
				lead++
			} else {
				lead--
			}
		}
	}
	return lead > 0
}

// oneColumn reports whether the first row has one cell, and no table of even width follows it.
func oneColumn(first [][]byte, separator byte) bool {
	var widths []int
	for s := splitLines(first, separator); ; {
		row, err := s.next()
		if err != nil {
			break
		}
		if row.Width() > 1 || len(row.Cell(0).Text) > 0 {
			widths = append(widths, row.Width())
		}
	}
	start := slices.IndexFunc(widths, func(width int) bool { return width > 1 })
	return start > 0 && (start == len(widths)-1 || slices.Min(widths[start:]) < slices.Max(widths))
}

func splitLines(first [][]byte, separator byte) *splitter {
	return &splitter{separator: separator, width: usualWidth(first, separator), line: func() (line []byte, err error) {
		if len(first) == 0 {
			return nil, io.EOF
		}
		line, first = first[0], first[1:]
		return line, nil
	}}
}

// score counts the rows of the most usual width and the numbers in them.
func score(first [][]byte, separator byte) (best int) {
	s, byWidth := splitLines(first, separator), map[int]int{}
	for {
		row, err := s.next()
		if err != nil {
			return best
		}
		width := row.Width()
		if width < 2 {
			continue
		}
		byWidth[width]++
		for j := range min(width, 16) {
			if _, err := cell.Number(row.Cell(j).Text, cell.Point); err == nil {
				byWidth[width]++
			}
		}
		best = max(best, byWidth[width])
	}
}

// splitter cuts lines into packed rows.
type splitter struct {
	separator byte
	line      func() ([]byte, error)
	// width is the usual number of cells in a line, and alone says that there are no further lines to look at.
	width int
	alone bool
	// peeked holds lines that were read ahead, and failure the error that came after them.
	peeked  [][]byte
	failure error
	// noteStray, if not nil, is told of the first line with a stray quote.
	noteStray func(line int)
	number    int
	row       source.Row
	// ready is the last line's row, if another goroutine has split it.
	ready *source.Row
	// unquoted holds the text of a row that has quotes.
	unquoted []byte
}

// startReadingAhead hands the rest of the file to other goroutines, which need its decimal mark.
func (s *splitter) startReadingAhead(mark cell.Mark) {
	ahead := newReadAhead(s.line, s.separator, s.width, mark)
	s.line = func() (line []byte, err error) {
		line, s.ready, err = ahead.next()
		return line, err
	}
}

func (s *splitter) next() (*source.Row, error) {
	line, err := s.nextLine()
	if err != nil {
		return nil, err
	}
	s.number++
	if s.ready != nil {
		s.ready.Line = s.number
		return s.ready, nil
	}
	s.row.Line, s.row.Ends = s.number, s.row.Ends[:0]
	return &s.row, s.split(line)
}

// split fills the row, whose ends are empty, from a line and perhaps the lines after it.
func (s *splitter) split(line []byte) error {
	if s.separator == ' ' {
		line = bytes.TrimSpace(line)
	}
	if len(line) >= source.MaxColumns && s.separator != ' ' && bytes.Count(line, []byte{s.separator}) >= source.MaxColumns {
		return s.tooWide()
	}
	quoted := bytes.IndexByte(line, '"') >= 0
	s.row.Bare = false
	if quoted {
		stray, kept, err := s.hasStrayQuote(line)
		if err != nil {
			return err
		}
		quoted, line = !stray, kept
	}
	if quoted || s.separator == ' ' && len(line) > 0 {
		return s.splitQuoted(line)
	}
	s.splitPlain(line)
	s.row.Bare = len(s.row.Ends) == 1
	return nil
}

// splitPlain cuts a line that has no quotes.
func (s *splitter) splitPlain(line []byte) {
	ends := s.row.Ends
	for at := 0; at < len(line); at += maskBytes {
		for found := positions(line[at:], s.separator); found != 0; found &= found - 1 {
			ends = append(ends, int32(at+bits.TrailingZeros64(found)))
		}
	}
	s.row.Text = line
	s.row.Ends = append(ends, int32(len(line)))
}

// maskBytes is how many bytes [positions] looks at. A loop over so many separators ends, unpredictably, only once.
const maskBytes = 64

// positions sets bit i if byte i of the text is the wanted one. It compares eight bytes at a time.
func positions(text []byte, wanted byte) (mask uint64) {
	const (
		eachByte  = 0x0101010101010101
		low, high = 0x7f * eachByte, 0x80 * eachByte
		gather    = 0x0002040810204081 // A product with it has the top bits of all eight bytes in its top byte.
	)
	text = text[:min(len(text), maskBytes)]
	pattern, i := uint64(wanted)*eachByte, 0
	for ; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64(text[i:]) ^ pattern
		zeros := ^(word&low + low | word) & high
		mask |= zeros * gather >> 56 << (i % maskBytes)
	}
	for ; i < len(text); i++ {
		if text[i] == wanted {
			mask |= 1 << i
		}
	}
	return mask
}

func (s *splitter) tooWide() error {
	return fmt.Errorf("line %d has more than %d columns, which is the limit", s.row.Line, source.MaxColumns)
}

// splitQuoted takes a quote as special only at the start of a cell.
func (s *splitter) splitQuoted(line []byte) (err error) {
	s.unquoted = s.unquoted[:0]
	for more := true; more; {
		if start := bytes.TrimLeft(line, " "); len(start) > 0 && start[0] == '"' {
			if line, err = s.quoted(start[1:]); err != nil {
				return err
			}
		} else if s.separator == ' ' {
			line = start
		}
		var rest []byte
		rest, line, more = bytes.Cut(line, []byte{s.separator})
		s.unquoted = append(s.unquoted, rest...)
		s.row.Ends = append(s.row.Ends, int32(len(s.unquoted)))
		s.unquoted = append(s.unquoted, s.separator)
		if len(s.row.Ends) > source.MaxColumns {
			return s.tooWide()
		}
	}
	s.row.Text = s.unquoted
	return nil
}

// quoted takes the text up to the closing quote, from further lines if need be, and returns what follows it.
func (s *splitter) quoted(line []byte) ([]byte, error) {
	for {
		text, rest, closed := bytes.Cut(line, []byte{'"'})
		s.unquoted = append(s.unquoted, text...)
		switch {
		case closed && len(rest) > 0 && rest[0] == '"':
			s.unquoted, line = append(s.unquoted, '"'), rest[1:]
		case closed:
			// Text after a quote that closes on a later line means that the first quote was a stray one.
			if after := bytes.TrimLeft(rest, " "); s.number > s.row.Line && len(after) > 0 && after[0] != s.separator && s.separator != ' ' {
				return nil, s.unclosed()
			}
			return rest, nil
		default:
			var err error
			if line, err = s.nextLine(); errors.Is(err, io.EOF) || len(s.unquoted) > source.MaxLine {
				return nil, s.unclosed()
			} else if err != nil {
				return nil, err
			}
			s.number++
			s.unquoted = append(s.unquoted, '\n')
		}
	}
}

func (s *splitter) unclosed() error {
	return fmt.Errorf("line %d opens a quote that is not closed", s.row.Line)
}
