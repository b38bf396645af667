package enhance

import (
	"math"
	"slices"

	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/internal/scale"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
)

var errDiverged = notice.Errorf(notice.Diverged, "the method diverged; try a smaller learning rate or settings nearer the defaults")

// finish turns a method's n x L weights into its result, in place. Negative weights count
// as zero and each row is divided by its sum. It also keeps two promises that ties among
// neighbours and random starts would break: rows that are equal in x and in their labels
// get equal degrees, and a label that is never positive gets each row's smallest.
func finish(weights *matrix.Dense, x matrix.Matrix, labels *matrix.Dense) (*Result, error) {
	if checkFinite("weights", weights, labels.Rows) != nil {
		return nil, errDiverged
	}
	never := neverPositive(labels)
	for i := range weights.Rows {
		row := weights.Row(i)
		if len(never) > 0 {
			least := slices.Min(row)
			for _, j := range never {
				row[j] = least
			}
		}
		normaliseRow(row)
	}
	averageEqualRows(weights, firstEqualRows(x, labels))
	return &Result{Distribution: weights, Sharpness: Fixed}, nil
}

// finishSolved is [finish] with a note if the method's solver ran out of steps.
func finishSolved(weights *matrix.Dense, x matrix.Matrix, labels *matrix.Dense, converged bool) (*Result, error) {
	result, err := finish(weights, x, labels)
	if err == nil && !converged {
		result.note(notice.Warnf(NoteStepLimit, "the solver stopped at its step limit, short of its tolerance"))
	}
	return result, err
}

// normaliseRow makes the positive weights sum to 1. A row without any becomes uniform.
func normaliseRow(row []float32) {
	var sum float64
	for _, v := range row {
		sum += float64(max(v, 0))
	}
	for j, v := range row {
		if sum > 0 {
			row[j] = float32(float64(max(v, 0)) / sum)
		} else {
			row[j] = 1 / float32(len(row))
		}
	}
}

// softmaxRows replaces each row of scores by its softmax, and returns scores.
func softmaxRows(scores *matrix.Dense) *matrix.Dense {
	for i := range scores.Rows {
		row := scores.Row(i)
		top := slices.Max(row)
		for j, v := range row {
			row[j] = float32(math.Exp(float64(v - top)))
		}
		normaliseRow(row)
	}
	return scores
}

// averageEqualRows gives each group of rows with one value of first the group's mean.
func averageEqualRows(p *matrix.Dense, first []int) {
	count := make([]int32, p.Rows)
	for i, f := range first {
		count[f]++
		mean := p.Row(f)
		for j, v := range p.Row(i) {
			mean[j] += (v - mean[j]) / float32(count[f])
		}
	}
	for i, f := range first {
		copy(p.Row(i), p.Row(f))
	}
}

// firstEqualRows returns, for each row, the first row that has the same features and labels.
func firstEqualRows(x matrix.Matrix, labels *matrix.Dense) []int {
	sameBits := func(a, b float32) bool { return cellBits(a) == cellBits(b) }
	equal := func(a, b int) bool {
		colsA, valuesA := scale.StoredRow(x, a)
		colsB, valuesB := scale.StoredRow(x, b)
		return slices.Equal(colsA, colsB) && slices.Equal(valuesA, valuesB) &&
			slices.EqualFunc(labels.Row(a), labels.Row(b), sameBits)
	}
	first := make([]int, labels.Rows)
	seen := make(map[uint64]int, labels.Rows)
	for i, key := range rowHashes(x, labels) {
		for ; ; key++ { // a different row with this key moves ours to the next one
			other, taken := seen[key]
			if !taken {
				seen[key], other = i, i
			}
			if !taken || equal(other, i) {
				first[i] = other
				break
			}
		}
	}
	return first
}

// rowHashes returns a hash of each row's features and labels.
func rowHashes(x matrix.Matrix, labels *matrix.Dense) []uint64 {
	const chunkRows = 256
	hashes := make([]uint64, labels.Rows)
	parallel.For(labels.Rows, chunkRows, func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			cols, values := scale.StoredRow(x, i)
			hashes[i] = hashCells(hashCells(0, values), labels.Row(i))
			for _, j := range cols {
				hashes[i] = mix(hashes[i], uint32(j))
			}
		}
	})
	return hashes
}

func hashCells(hash uint64, values []float32) uint64 {
	for _, v := range values {
		hash = mix(hash, cellBits(v))
	}
	return hash
}

func mix(hash uint64, word uint32) uint64 {
	hash = (hash ^ uint64(word)) * 0x9e3779b97f4a7c15
	return hash ^ hash>>29
}

// cellBits returns the bits of v, with one pattern for both zeros and one for every NaN.
func cellBits(v float32) uint32 {
	switch {
	case v == 0:
		return 0
	case !labelcell.Known(v):
		return math.MaxUint32
	}
	return math.Float32bits(v)
}
