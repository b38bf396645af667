package scale

import (
	"math"
	"slices"

	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/internal/reshape"
	"github.com/clip2le/clip2le/matrix"
)

// An outlier is told by the gap that parts it from the other values, and not by its distance from the
// mean. So a long tail is kept whole, and a no-data code is found even if many rows have it.
const (
	// outlierGap is the least gap, in ranges of the other values. In a normal column it is 20 deviations.
	outlierGap = 3
	// wildGap is the gap from which outliers are worth telling the user about.
	wildGap = 20
	// tailShare is the share of a column's values on each side that may be outliers.
	tailShare = 0.2
	// Outliers have at most so many distinct values, plus one for every rowsPerOutlier rows. More are a cluster.
	distinctOutliers, rowsPerOutlier = 3, 100

	// fenceRows is the size of the sample that tells which values need a closer look.
	fenceRows = 128
	// fewestFenceValues is the fewest values of which one in each tail can be left out.
	fewestFenceValues = 5
	// fewestMeasurements is more distinct values than the steps of a rating scale, whose ends are no codes.
	fewestMeasurements = 20
	// A thread reads a strip of so many dense columns together. A wide one reads memory in longer runs.
	narrowestStrip, widestStrip = 32, 512
)

// A column sums up the values of one column, less its outliers.
type column struct {
	// Values within the fence are counted at once. The others wait in doubtful.
	fenceLow, fenceHigh float32
	doubtful            []float32

	least, most float32
	// The sums are of distances from origin, which keeps the variance accurate however large the mean is.
	origin, sum, squares float64
	count                int
}

// summarise calls visit on every column of x that has a value, from several threads, and returns the wild values.
func summarise(x matrix.Matrix, visit func(j int, c *column)) []Outliers {
	rows, cols := x.Dims()
	read := func(strip []column, first int) { readDense(strip, x.(*matrix.Dense), first) }
	if x, ok := x.(*matrix.Sparse); ok {
		byColumn := reshape.Transpose(x)
		read = func(strip []column, first int) { readSparse(strip, byColumn, first) }
	}
	// No column's result depends on its strip, so the strips may follow the number of threads.
	stripColumns := min(max(cols/parallel.Workers()+1, narrowestStrip), widestStrip)
	wild := make([][]Outliers, (cols+stripColumns-1)/stripColumns)
	parallel.For(cols, stripColumns, func(_, lo, hi int) {
		strip := make([]column, hi-lo)
		read(strip, lo)
		for k := range strip {
			c := &strip[k]
			found := c.settle(distinctOutliers + rows/rowsPerOutlier)
			if found.Cells > 0 {
				found.Column = lo + k
				wild[lo/stripColumns] = append(wild[lo/stripColumns], found)
			}
			if c.count > 0 {
				visit(lo+k, c)
			}
		}
	})
	return slices.Concat(wild...)
}

// readDense adds the columns of x from first on to strip.
func readDense(strip []column, x *matrix.Dense, first int) {
	taken := min(x.Rows, fenceRows)
	sample := make([]float32, 0, taken)
	for k := range strip {
		sample = sample[:0]
		for i := range taken {
			// Steps of the golden ratio share no period with sorted or repeating rows.
			_, offset := math.Modf(float64(i) * math.Phi)
			lo, hi := i*x.Rows/taken, (i+1)*x.Rows/taken
			sample = append(sample, x.Row(lo + int(offset*float64(hi-lo)))[first+k])
		}
		strip[k].setFence(slices.DeleteFunc(sample, isNaN))
	}
	run := newRun(strip)
	for lo := 0; lo < x.Rows; lo += runRows {
		hi := min(lo+runRows, x.Rows)
		run.read(x.Slice(lo, hi), first)
		for k := range strip {
			if run.addTo(&strip[k], k) {
				continue
			}
			for i := lo; i < hi; i++ {
				strip[k].meet(x.Row(i)[first+k])
			}
		}
	}
}

// meet counts a value, or keeps it for a closer look.
func (c *column) meet(v float32) {
	if v >= c.fenceLow && v <= c.fenceHigh {
		c.add(v)
	} else if !isNaN(v) {
		c.doubtful = append(c.doubtful, v)
	}
}

// readSparse adds the rows of byColumn from first on to strip.
func readSparse(strip []column, byColumn *matrix.Sparse, first int) {
	for k := range strip {
		c, zeros := &strip[k], byColumn.Cols
		_, values := byColumn.Row(first + k)
		for _, v := range values {
			if v == 0 {
				continue
			}
			zeros--
			if !isNaN(v) {
				c.doubtful = append(c.doubtful, v)
			}
		}
		c.count = zeros
	}
}

// setFence sets the fence from a sample of the column, which it reorders. The median's own cells are
// left out, as a column that mostly has one value shows its spread in the others.
func (c *column) setFence(sample []float32) {
	if len(sample) == 0 {
		return
	}
	slices.Sort(sample)
	sample = withoutCommonCode(sample)
	median := sample[len(sample)/2]
	c.origin, c.least, c.most = float64(median), median, median
	c.fenceLow, c.fenceHigh = median, median
	others := slices.DeleteFunc(sample, func(v float32) bool { return v == median })
	if len(others) < fewestFenceValues {
		return
	}
	body := withoutTails(others)
	lo, hi := float64(min(body[0], median)), float64(max(body[len(body)-1], median))
	c.fenceLow, c.fenceHigh = finite(lo-outlierGap*(hi-lo)), finite(hi+outlierGap*(hi-lo))
}

// withoutCommonCode leaves out of sorted measurements a wild value that is too common to lie in a tail,
// and so would set the fence. Zero is no such code.
func withoutCommonCode(sorted []float32) []float32 {
	tail := int(tailShare * float64(len(sorted)))
	for _, end := range []float32{sorted[0], sorted[len(sorted)-1]} {
		common := end == sorted[tail] || end == sorted[len(sorted)-1-tail]
		if !common || end == 0 {
			continue
		}
		others := slices.DeleteFunc(slices.Clone(sorted), func(v float32) bool { return v == end })
		if len(slices.Compact(slices.Clone(others))) < fewestMeasurements {
			continue
		}
		rest := column{least: others[0], most: others[len(others)-1]}
		if rest.gap(end) > wildGap*rest.span() {
			return others
		}
	}
	return sorted
}

// withoutTails returns the middle of sorted values.
func withoutTails(sorted []float32) []float32 {
	tail := int(math.Ceil(tailShare * float64(len(sorted))))
	tail = min(tail, (len(sorted)-1)/2)
	return sorted[tail : len(sorted)-tail]
}

func (c *column) add(v float32) {
	d := float64(v) - c.origin
	c.count++
	c.sum += d
	c.squares += d * d
	if v < c.least {
		c.least = v
	}
	if v > c.most {
		c.most = v
	}
}

// settle counts the doubtful values that are no outliers, and describes those that are wild. It works
// outwards on each side, and stops at the first gap beyond which lie at most so many distinct values.
func (c *column) settle(mostDistinct int) (wild Outliers) {
	if len(c.doubtful) == 0 {
		return wild
	}
	slices.Sort(c.doubtful)
	if c.count == 0 {
		middle := c.doubtful[len(c.doubtful)/2]
		c.origin, c.least, c.most = float64(middle), middle, middle
	}
	if c.constant() { // the spread is all in the doubtful values
		body := withoutTails(c.doubtful)
		c.least, c.most = min(c.least, body[0]), max(c.most, body[len(body)-1])
	}
	split, _ := slices.BinarySearch(c.doubtful, float32(c.origin))
	below, above := c.doubtful[:split], c.doubtful[split:]
	slices.Reverse(below)
	for _, v := range slices.Concat(c.addUntilGap(above, mostDistinct), c.addUntilGap(below, mostDistinct)) {
		if c.gap(v) > wildGap*c.span() {
			wild.add(v)
		}
	}
	wild.Low, wild.High = c.least, c.most
	return wild
}

// addUntilGap counts the values, which lead outwards, up to the first outlier, and returns the rest.
func (c *column) addUntilGap(outwards []float32, mostDistinct int) []float32 {
	distinct := len(slices.Compact(slices.Clone(outwards)))
	for k, v := range outwards {
		if distinct <= mostDistinct && c.gap(v) > outlierGap*c.span() {
			return outwards[k:]
		}
		c.add(v)
		if k+1 < len(outwards) && outwards[k+1] != v {
			distinct--
		}
	}
	return nil
}

// gap returns how far v lies outside the range of the counted values.
func (c *column) gap(v float32) float64 {
	return max(float64(c.least)-float64(v), float64(v)-float64(c.most))
}

func (c *column) span() float64 { return float64(c.most) - float64(c.least) }

func (c *column) constant() bool {
	return c.span() <= roundingError*float64(max(-c.least, c.most))
}

func (c *column) moments() (mean, variance float64) {
	shift := c.sum / float64(c.count)
	return c.origin + shift, max(c.squares/float64(c.count)-shift*shift, 0)
}
