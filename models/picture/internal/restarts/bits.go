package restarts

// longestCode is in bits.
const longestCode = 16

// huffmanTable holds the symbols of each length of code, from 1 bit on, in the order of their codes.
type huffmanTable [longestCode][]byte

// parseHuffmanTable reads the counts of codes by their length, and then the symbols (T.81, B.2.4.2).
func parseHuffmanTable(data []byte) (table huffmanTable, rest []byte) {
	rest = data[longestCode:]
	for i, count := range data[:longestCode] {
		n := min(int(count), len(rest))
		table[i], rest = rest[:n], rest[n:]
	}
	return table, rest
}

// bitReader reads a scan's coded data. After a fault it gives zeros.
type bitReader struct {
	data    []byte
	current byte
	left    int // The bits of current that are still to be read.
	err     error
}

func (r *bitReader) read(count int) (value int) {
	for range count {
		if r.left == 0 {
			r.current, r.left = r.nextByte(), 8
		}
		r.left--
		value = value<<1 | int(r.current>>r.left&1)
	}
	return value
}

// nextByte also takes the 0 that follows each 0xFF.
func (r *bitReader) nextByte() byte {
	switch data := r.data; {
	case len(data) > 0 && data[0] != 0xFF:
		r.data = data[1:]
		return data[0]
	case len(data) > 1 && data[1] == 0:
		r.data = data[2:]
		return data[0]
	}
	r.err = errDamaged
	return 0
}

// restart drops the rest of a byte, and passes the restart marker after it.
func (r *bitReader) restart() {
	r.left = 0
	for len(r.data) > 0 && r.data[0] == 0xFF {
		r.data = r.data[1:]
	}
	if len(r.data) == 0 || !isRestart(r.data[0]) {
		r.err = errDamaged
		return
	}
	r.data = r.data[1:]
}

func (r *bitReader) symbol(table huffmanTable) int {
	place := 0 // Of the bits so far among the codes that are no shorter.
	for _, symbols := range table {
		place = place<<1 | r.read(1)
		if place < len(symbols) {
			return int(symbols[place])
		}
		place -= len(symbols)
	}
	r.err = errDamaged
	return 0
}

// difference reads a number of bits and then those bits, of which a leading 0 means a negative value (T.81, F.2.2.1).
func (r *bitReader) difference(table huffmanTable) int {
	size := r.symbol(table)
	if size >= plainCodes {
		r.err = errDamaged
		return 0
	}
	value := r.read(size)
	if size > 0 && value < 1<<(size-1) {
		value -= 1<<size - 1
	}
	return value
}

// bitWriter writes a scan's coded data.
type bitWriter struct {
	data    []byte
	current byte
	filled  int
}

// write adds the lowest count bits of value.
func (w *bitWriter) write(value, count int) {
	for bit := count - 1; bit >= 0; bit-- {
		w.current = w.current<<1 | byte(value>>bit&1)
		w.filled++
		if w.filled < 8 {
			continue
		}
		w.data = append(w.data, w.current)
		if w.current == 0xFF {
			w.data = append(w.data, 0)
		}
		w.filled = 0
	}
}

// finish fills the last byte with ones.
func (w *bitWriter) finish() []byte {
	w.write(-1, (8-w.filled)%8)
	return w.data
}
