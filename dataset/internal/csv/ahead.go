package csv

import (
	"bytes"
	"io"
	"slices"

	"github.com/clip2le/clip2le/dataset/internal/cell"
	"github.com/clip2le/clip2le/dataset/internal/source"
)

const (
	// A block's size keeps its text and numbers in a core's cache, and still outweighs the start of a goroutine.
	blockBytes, blockLines = 1 << 17, 1 << 10
	// blocksAhead leaves every thread a block to split while the caller waits for the first.
	blocksAhead = 8
)

// readAhead splits lines and reads their plain numbers on other goroutines, a block of lines on each.
//
// Each line is split as if a row started there. That fails for the first line of a cell that has line
// breaks, and the caller then splits this row itself, taking the lines that follow as plain text.
type readAhead struct {
	read      func() ([]byte, error)
	separator byte
	width     int
	mark      cell.Mark
	// queue holds the blocks in the file's order. The first has been split, and at lines of it are taken.
	queue []*block
	at    int
	// unsplit holds the blocks that no goroutine has taken yet.
	unsplit chan *block
	// end is the error that follows the last block, such as io.EOF.
	end error
}

// block is a run of lines. Its storage serves again for later lines.
type block struct {
	text []byte
	ends []int
	// rows has each line's row, without cells if the line could not be split alone.
	rows     []source.Row
	cellEnds []int32
	numbers  []float32
	done     chan struct{}
}

func newReadAhead(read func() ([]byte, error), separator byte, width int, mark cell.Mark) *readAhead {
	a := &readAhead{read: read, separator: separator, width: width, mark: mark, unsplit: make(chan *block, blocksAhead)}
	for range blocksAhead {
		a.queue = append(a.queue, &block{text: []byte{}, done: make(chan struct{}, 1)})
	}
	for _, b := range a.queue[1:] {
		a.start(b)
	}
	return a
}

// start fills a block with the next lines, and has them split. The goroutine ends whether or not anyone waits for it.
func (a *readAhead) start(b *block) {
	b.text, b.ends = b.text[:0], b.ends[:0]
	for a.end == nil && len(b.text) < blockBytes && len(b.ends) < blockLines {
		var line []byte
		if line, a.end = a.read(); a.end == nil {
			b.text = append(b.text, line...)
			b.ends = append(b.ends, len(b.text))
		}
	}
	a.unsplit <- b
	go a.splitOldest()
}

// splitOldest takes the block that the caller needs soonest, since Go runs the newest goroutine first.
func (a *readAhead) splitOldest() {
	b := <-a.unsplit
	b.split(a.separator, a.width, a.mark)
	b.done <- struct{}{}
}

// next returns the next line, and its row if it is a whole one. Both are valid until the next call.
func (a *readAhead) next() ([]byte, *source.Row, error) {
	b := a.queue[0]
	if a.at == len(b.ends) {
		a.start(b)
		a.queue, a.at = append(a.queue[1:], b), 0
		b = a.queue[0]
		<-b.done
	}
	if len(b.ends) == 0 {
		return nil, nil, a.end
	}
	line, row := b.line(a.at), &b.rows[a.at]
	a.at++
	if row.Width() == 0 {
		return line, nil, nil
	}
	return line, row, nil
}

func (b *block) line(i int) []byte {
	if i == 0 {
		return b.text[:b.ends[0]]
	}
	return b.text[b.ends[i-1]:b.ends[i]]
}

func (b *block) split(separator byte, width int, mark cell.Mark) {
	// A line has at most one more cell than it has separators, so the storage never moves.
	// Only the last line can take a block past blockBytes.
	most := len(b.ends) + min(bytes.Count(b.text, []byte{separator}), blockBytes+source.MaxColumns)
	b.cellEnds = slices.Grow(b.cellEnds[:0], most)
	b.numbers = slices.Grow(b.numbers[:0], most)
	b.rows = slices.Grow(b.rows[:0], len(b.ends))
	s := splitter{separator: separator, width: width, alone: true, line: func() ([]byte, error) { return nil, io.EOF }}
	taken := 0
	for i := range b.ends {
		// The splitter appends, so each row gets the storage after the last one's.
		s.row.Ends = b.cellEnds[taken:taken]
		s.unquoted = s.unquoted[len(s.unquoted):]
		if s.split(b.line(i)) != nil {
			b.rows = append(b.rows, source.Row{})
			continue
		}
		s.row.Numbers = b.numbers[taken : taken+s.row.Width()]
		cell.PlainRow(s.row.Numbers, s.row.Text, s.row.Ends, mark)
		b.rows = append(b.rows, s.row)
		taken += s.row.Width()
	}
}
