package duplicate

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/internal/scale"
	"github.com/clip2le/clip2le/matrix"
)

// chunkRows is the number of rows that one thread takes at a time.
const chunkRows = 256

// equalRows returns the groups of rows whose cells are all equal. It goes by a hash of 64 bits, under
// which a million distinct rows have a collision once in 30 million tables.
func equalRows(x matrix.Matrix) Groups {
	rows, _ := x.Dims()
	hashes := make([]uint64, rows)
	parallel.For(rows, chunkRows, func(_, lo, hi int) {
		var row []cell
		for i := lo; i < hi; i++ {
			row = cellsOf(row[:0], x, i)
			var hash uint64
			for _, c := range row {
				hash += mix(uint64(c))
			}
			hashes[i] = hash
		}
	})
	g := alone(rows)
	for i, before := range predecessors(hashes) {
		if before >= 0 {
			g[i] = g[before]
		}
	}
	return g.orNil()
}

// A cell is a column, in the upper half, and the bits of a value that is not zero.
type cell uint64

func (c cell) column() int { return int(c >> 32) }

// cellsOf appends the cells of row i to dst.
func cellsOf(dst []cell, x matrix.Matrix, i int) []cell {
	const anyNaN = 0x7fc00000
	cols, values := scale.StoredRow(x, i)
	for j, v := range values {
		if cols != nil {
			j = int(cols[j])
		}
		switch {
		case v != v:
			dst = append(dst, cell(j)<<32|anyNaN)
		case v != 0:
			dst = append(dst, cell(j)<<32|cell(math.Float32bits(v)))
		}
	}
	return dst
}

// mix scrambles the bits of v. It is the last step of the generator SplitMix64.
func mix(v uint64) uint64 {
	v = (v ^ v>>30) * 0xbf58476d1ce4e5b9
	v = (v ^ v>>27) * 0x94d049bb133111eb
	return v ^ v>>31
}

// predecessors returns, for each of the scrambled keys, the last place before it that has the same key, or -1.
// Its open hash table takes a fifth of a map's time and memory.
func predecessors[K uint32 | uint64](keys []K) []int32 {
	last := slices.Repeat([]int32{-1}, 2<<bits.Len(uint(len(keys))))
	before, mask := make([]int32, len(keys)), K(len(last)-1)
	for i, key := range keys {
		slot := key & mask
		for last[slot] >= 0 && keys[last[slot]] != key {
			slot = (slot + 1) & mask
		}
		before[i], last[slot] = last[slot], int32(i)
	}
	return before
}

// sampleOf returns at most count of the rows, drawn at random but the same every time.
func sampleOf(rows []int, count int) []int {
	rng, sample := rand.New(rand.NewPCG(1, 1)), slices.Clone(rows)
	count = min(count, len(rows))
	for k := range count {
		other := k + rng.IntN(len(rows)-k)
		sample[k], sample[other] = sample[other], sample[k]
	}
	return slices.Clone(sample[:count])
}
