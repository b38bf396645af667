package restarts

import (
	"encoding/binary"
	"image"
	"image/jpeg"
	"math/bits"
	"slices"
)

// The only scans of a progressive file that several components share hold the blocks' means, or DC
// coefficients (T.81, G.1.2.1). The first codes each as its difference from the one before: a Huffman
// code for the number of bits, and then those bits. A later scan adds one plain bit to each.

// decoderState is what the segments so far have set.
type decoderState struct {
	frame
	interval int
	// tables holds the Huffman tables for means, by their number.
	tables [16]huffmanTable
}

func (d *decoderState) note(s segment) {
	switch s.marker {
	case restartInterval:
		d.interval = s.interval()
	case huffmanTables:
		for rest := s.header; len(rest) > longestCode; {
			var table huffmanTable
			name := rest[0]
			table, rest = parseHuffmanTable(rest[1:])
			if int(name) < len(d.tables) { // The higher names are those of the other coefficients' tables.
				d.tables[name] = table
			}
		}
	}
}

// lumaOf returns segments that hold the luma's part of a scan of other components too, if it has one.
func (d *decoderState) lumaOf(scan segment) ([]segment, error) {
	// The header has the count of components, an id and the tables of each, and three bytes that tell the coefficients and their bits.
	const tail = 3
	header := scan.header
	if len(header) < 1+2+tail || len(header) != 1+2*int(header[0])+tail {
		return nil, errDamaged
	}
	components, coefficients := header[1:len(header)-tail], header[len(header)-tail:]
	if components[0] != d.luma { // A scan lists its components in the frame's order.
		return nil, nil
	}
	if !d.progressive {
		return nil, jpeg.UnsupportedError("the luma in two sequential scans")
	}
	refines := coefficients[2]>>4 != 0
	means, err := d.readMeans(scan.coded, components, refines)
	if err != nil {
		return nil, err
	}
	return []segment{
		{marker: huffmanTables, header: plainTable()},
		{marker: restartInterval, header: []byte{0, 0}},
		{marker: startOfScan, header: slices.Concat([]byte{1, d.luma, 0}, coefficients), coded: codeMeans(means, refines)},
		{marker: restartInterval, header: binary.BigEndian.AppendUint16(nil, uint16(d.interval))},
	}, nil
}

// cover returns how many tiles it takes to cover size, across and down.
func cover(size, tile image.Point) image.Point {
	return image.Pt((size.X+tile.X-1)/tile.X, (size.Y+tile.Y-1)/tile.Y)
}

// readMeans returns the luma's values in a shared scan, row after row of blocks.
func (d *decoderState) readMeans(coded, components []byte, refines bool) ([]int, error) {
	unit := d.sampling[d.luma]
	blocks := cover(d.size, image.Pt(blockSide, blockSide))
	units := cover(blocks, unit)
	means := make([]int, blocks.X*blocks.Y)
	r := &bitReader{data: coded}
	var previous [256]int // By the component's id.
	for u := 0; u < units.X*units.Y && r.err == nil; u++ {
		if d.interval > 0 && u > 0 && u%d.interval == 0 {
			r.restart()
			clear(previous[:])
		}
		for component := range slices.Chunk(components, 2) {
			id, table := component[0], d.tables[component[1]>>4]
			for k := range d.sampling[id].X * d.sampling[id].Y {
				if refines {
					previous[id] = r.read(1)
				} else {
					previous[id] += r.difference(table)
				}
				x, y := u%units.X*unit.X+k%unit.X, u/units.X*unit.Y+k/unit.X
				if id == d.luma && x < blocks.X && y < blocks.Y {
					means[y*blocks.X+x] = previous[id]
				}
			}
		}
	}
	return means, r.err
}

// The plain table codes each number of bits, from 0 to 15, as itself in five bits.
const plainCodes, plainCodeLength = 16, 5

func plainTable() []byte {
	table := make([]byte, 1+longestCode) // Its name is 0, and then come the counts of codes by their length.
	table[plainCodeLength] = plainCodes
	for size := range plainCodes {
		table = append(table, byte(size))
	}
	return table
}

// codeMeans returns the data of a scan of one component under [plainTable], with no restarts.
func codeMeans(means []int, refines bool) []byte {
	var w bitWriter
	previous := 0
	for _, mean := range means {
		if refines {
			w.write(mean, 1)
			continue
		}
		difference := mean - previous
		previous = mean
		size := bits.Len(uint(max(difference, -difference)))
		if difference < 0 {
			difference-- // The ones' complement.
		}
		w.write(size, plainCodeLength)
		w.write(difference, size)
	}
	return w.finish()
}
