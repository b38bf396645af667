package train

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/clip2le/clip2le/internal/duplicate"
	"github.com/clip2le/clip2le/internal/reshape"
	"github.com/clip2le/clip2le/matrix"
)

// table holds the rows that a fit works on, as the encoders take them: the
// training rows first, and then those that decide when to stop.
type table struct {
	features matrix.Matrix
	labels   matrix.Matrix // a row per pattern
	pattern  []int32       // per row
	patterns *patterns
	training int
	copies   duplicate.Groups
}

// labelsOf returns the label cells of rows lo to hi-1.
func (data *table) labelsOf(lo, hi int) *matrix.Dense {
	numbers := make([]int, hi-lo)
	for k, u := range data.pattern[lo:hi] {
		numbers[k] = int(u)
	}
	return data.patterns.take(numbers)
}

// batch is the input of one step. Filling it again allocates nothing.
type batch struct {
	features, labels matrix.Matrix // a row per row, and a row per pattern
	groups           groups
	// Each row's and each pattern's share of the batch.
	rowShares, patternShares []float32

	featureRows, labelRows reshape.Buffer
	present                []int   // the table's number of each pattern
	place                  []int32 // per pattern of the table: 1 more than its number here, or 0
}

// fill makes b hold copies of the given rows.
func (b *batch) fill(data *table, rows []int) {
	b.features = b.featureRows.Take(data.features, rows)
	b.group(data, rows)
}

// span returns the batch of rows lo to hi-1, which shares the table's features.
func (data *table) span(lo, hi int) *batch {
	b := &batch{features: matrix.Slice(data.features, lo, hi)}
	b.group(data, sequence(lo, hi))
	return b
}

func (b *batch) group(data *table, rows []int) {
	count, _ := data.labels.Dims()
	b.place, b.present = resized(b.place, count), b.present[:0]
	b.groups.of, b.groups.counts = resized(b.groups.of, len(rows)), b.groups.counts[:0]
	b.rowShares = resized(b.rowShares, len(rows))
	for i, row := range rows {
		u := data.pattern[row]
		if b.place[u] == 0 {
			b.present, b.groups.counts = append(b.present, int(u)), append(b.groups.counts, 0)
			b.place[u] = int32(len(b.present))
		}
		b.groups.of[i], b.rowShares[i] = b.place[u]-1, 1/float32(len(rows))
		b.groups.counts[b.place[u]-1]++
	}
	b.patternShares = resized(b.patternShares, len(b.present))
	for k, u := range b.present {
		b.place[u], b.patternShares[k] = 0, b.groups.counts[k]/float32(len(rows))
	}
	b.labels = b.labelRows.Take(data.labels, b.present)
}

// chance returns the loss above the floor of codes that say nothing: the entropy of the patterns.
func (b *batch) chance() (entropy float64) {
	for _, share := range b.patternShares {
		entropy -= float64(share) * math.Log(float64(share))
	}
	return entropy
}

// sequence returns the numbers lo to hi-1.
func sequence(lo, hi int) []int {
	numbers := make([]int, hi-lo)
	for k := range numbers {
		numbers[k] = lo + k
	}
	return numbers
}

// sampler deals the training rows into batches.
type sampler struct {
	data *table
	size int
	rng  *rand.Rand
	// keep is each pattern's chance to be in a pass, or nil for all rows.
	keep []float32

	whole   *batch // all rows, if every step takes them
	order   []int  // the rows of this pass
	next    int
	current batch
}

func newSampler(data *table, size int, objective Objective, rng *rand.Rand) *sampler {
	s := &sampler{data: data, size: size, rng: rng}
	if objective == Meta {
		s.keep = balance(data.pattern[:data.training])
	} else if size >= data.training {
		s.whole = data.span(0, data.training)
	}
	return s
}

// balance returns MetaCLIP's chance of keeping a row, by its pattern: patterns that
// are more common than the median one are thinned to that one's count.
func balance(pattern []int32) []float32 {
	counts := make([]float32, slices.Max(pattern)+1)
	for _, u := range pattern {
		counts[u]++
	}
	median := slices.Sorted(slices.Values(counts))[len(counts)/2]
	for u, count := range counts {
		counts[u] = min(1, median/count)
	}
	return counts
}

// batch returns the next batch, which is valid until the one after.
func (s *sampler) batch() *batch {
	if s.whole != nil {
		return s.whole
	}
	if s.next == len(s.order) {
		s.shuffle()
	}
	// Batches of a pass are equal in size, since a short one would have too few negatives.
	left := len(s.order) - s.next
	size := left / ((left + s.size - 1) / s.size)
	s.current.fill(s.data, s.order[s.next:s.next+size])
	s.next += size
	return &s.current
}

func (s *sampler) shuffle() {
	s.order, s.next = s.order[:0], 0
	for i, u := range s.data.pattern[:s.data.training] {
		if s.keep == nil || s.rng.Float32() < s.keep[u] {
			s.order = append(s.order, i)
		}
	}
	s.rng.Shuffle(len(s.order), func(i, j int) { s.order[i], s.order[j] = s.order[j], s.order[i] })
}
