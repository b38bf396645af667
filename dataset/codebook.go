package dataset

import "slices"

// codebook numbers distinct cells in the order in which they first come. Unlike a [dictionary], it compares them exactly.
//
// A long table of votes takes three look-ups a line, which are most of the time of reading it.
// So a cell that repeats the last one, or is a small whole number, is found without hashing.
type codebook struct {
	texts  []string
	byText map[string]int32
	// byNumber holds one more than the code of each number, and 0 for those that have not come.
	byNumber []int32
	last     int32
}

// code returns a cell's code, and whether it is new.
func (b *codebook) code(text []byte) (code int32, isNew bool) {
	if len(b.texts) > 0 && b.texts[b.last] == string(text) {
		return b.last, false
	}
	known := len(b.texts)
	if n, small := smallNumber(text); small {
		b.last = b.numberCode(n, text)
	} else {
		b.last = b.textCode(text)
	}
	return b.last, len(b.texts) > known
}

func (b *codebook) numberCode(n int, text []byte) int32 {
	if n >= len(b.byNumber) {
		b.byNumber = append(b.byNumber, make([]int32, 2*(n+1)-len(b.byNumber))...)
	}
	if b.byNumber[n] == 0 {
		b.byNumber[n] = b.add(string(text)) + 1
	}
	return b.byNumber[n] - 1
}

func (b *codebook) textCode(text []byte) int32 {
	code, known := b.byText[string(text)]
	if !known {
		if b.byText == nil {
			b.byText = map[string]int32{}
		}
		code = b.add(string(text))
		b.byText[b.texts[code]] = code
	}
	return code
}

func (b *codebook) add(text string) int32 {
	b.texts = append(b.texts, text)
	return int32(len(b.texts) - 1)
}

// smallNumber reads a whole number without a sign or leading zeros.
func smallNumber(text []byte) (n int, ok bool) {
	const mostDigits = 6 // The table of such numbers takes up to 8 MB.
	if len(text) == 0 || len(text) > mostDigits || text[0] == '0' && len(text) > 1 {
		return 0, false
	}
	for _, c := range text {
		if c-'0' > 9 {
			return 0, false
		}
		n = 10*n + int(c-'0')
	}
	return n, true
}

// codedColumn holds a column whose cells come many times.
type codedColumn struct {
	codebook
	codes []int32
}

// add appends a cell, and reports whether it is new.
func (c *codedColumn) add(text []byte) bool {
	code, isNew := c.code(text)
	if len(c.codes) == cap(c.codes) {
		c.codes = slices.Grow(c.codes, len(c.codes)+1) // To double copies less than append's smaller steps do.
	}
	c.codes = append(c.codes, code)
	return isNew
}

// uses counts the cells of each code.
func (c *codedColumn) uses() []int {
	uses := make([]int, len(c.texts))
	for _, code := range c.codes {
		uses[code]++
	}
	return uses
}

// repeats reports whether any cell comes twice.
func (c *codedColumn) repeats() bool { return len(c.texts) < len(c.codes) }

// cells returns the text of each cell.
func (c *codedColumn) cells() []string {
	if !c.repeats() {
		return c.texts
	}
	cells := make([]string, len(c.codes))
	for i, code := range c.codes {
		cells[i] = c.texts[code]
	}
	return cells
}
