package ridge

import (
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/internal/reshape"
	"github.com/clip2le/clip2le/internal/scale"
	"github.com/clip2le/clip2le/matrix"
)

// farthest limits a standardised cell, so that one rare value cannot cut its row off from all others.
const farthest = 5

// A space turns rows into points and measures their similarity to the landmarks. That is
// exp(-sum of gain * squared distance), with a gain and a distance for each block of columns.
type space struct {
	blocks     []*block // those that have columns
	blockCount int      // with those that have none
	// linear says that the space has one dense block, whose points stand in place of the similarities.
	linear bool
}

// A block is some columns, and the landmarks' points in them. Dense columns are standardised or
// ranked, and sparse ones are weighted by their rarity in rows of unit length.
type block struct {
	index   int
	columns scale.Subset
	spread  float64 // the mean squared distance between rows

	scaler *scale.Scaler // if the block is dense
	ranks  *scale.Ranks  // of the standardised columns, or nil
	factor []float32     // on each standardised column, or nil
	dense  *matrix.Dense // the landmarks, transposed

	unitRows *scale.UnitRows // if the block is sparse
	sparse   *matrix.Sparse  // the landmarks, transposed

	norms []float32 // the landmarks' squared lengths
}

func newSpace(x matrix.Matrix, landmarks []int, opts Options) *space {
	_, cols := x.Dims()
	widths := opts.Blocks
	if len(widths) == 0 {
		widths = []int{cols}
	}
	s, first := &space{blockCount: len(widths)}, 0
	for index, width := range widths {
		if width == 0 {
			continue
		}
		b := &block{index: index}
		if width < cols {
			b.columns = scale.Span(first, first+width)
		}
		b.fit(x, landmarks, opts.ColumnWeights)
		s.blocks = append(s.blocks, b)
		first += width
	}
	return s
}

// fit learns the block's scaling, and stores its landmarks.
func (b *block) fit(x matrix.Matrix, landmarks []int, columnWeights []float32) {
	own := scale.Canonical(b.columns.Apply(x))
	occupied := scale.Occupied(own)
	own, b.columns = occupied.Apply(own), b.columns.Then(occupied)
	if columnWeights != nil {
		b.factor = scale.Values(b.columns.Apply(matrix.FromRows([][]float32{columnWeights})))
	}
	switch own := own.(type) {
	case *matrix.Dense:
		b.scaler = scale.Fit(own)
		if b.index > 0 {
			b.scaler.Share()
		}
		b.store(b.standardised(own.Take(landmarks)))
	case *matrix.Sparse:
		b.unitRows = scale.FitUnitRows(own)
		kernel.Multiply(b.unitRows.Weight, b.unitRows.Weight, b.unitRows.Rarity)
		if b.factor != nil {
			kernel.Multiply(b.unitRows.Weight, b.unitRows.Weight, b.factor)
		}
		b.store(b.unitRows.Apply(own.Take(landmarks)))
	}
}

// store makes points the block's landmarks.
func (b *block) store(points matrix.Matrix) {
	b.norms = squaredLengths(points)
	switch points := points.(type) {
	case *matrix.Dense:
		b.dense = new(matrix.Dense)
		kernel.Transpose(b.dense, points)
	case *matrix.Sparse:
		b.sparse = reshape.Transpose(points)
	}
}

// points returns the points of the rows x in each block.
func (s *space) points(x matrix.Matrix) []matrix.Matrix {
	points := make([]matrix.Matrix, len(s.blocks))
	for k, b := range s.blocks {
		points[k] = b.points(x)
	}
	return points
}

// withLandmarks returns the space whose landmarks are the given points of each block.
func (s *space) withLandmarks(points []matrix.Matrix) *space {
	other := &space{blockCount: s.blockCount}
	for k, b := range s.blocks {
		copied := *b
		copied.store(points[k])
		other.blocks = append(other.blocks, &copied)
	}
	return other
}

// ranked returns the space in which the table's own columns count by their ranks in a sample of rows.
// It returns nil if those columns are sparse or absent, or nearly all close to normal.
func (s *space) ranked(sample, landmarks matrix.Matrix) *space {
	const nearlyAll = 0.9
	b := *s.blocks[0]
	if b.index > 0 || b.dense == nil {
		return nil
	}
	own := matrix.ToDense(b.columns.Apply(sample))
	b.ranks = scale.FitRanks(matrix.ToDense(b.scaler.Apply(own)))
	if float64(b.ranks.Normal) > nearlyAll*float64(own.Cols) {
		return nil
	}
	b.store(b.points(landmarks))
	return &space{blocks: append([]*block{&b}, s.blocks[1:]...), blockCount: s.blockCount}
}

// points returns the points of the rows x, which have all the table's columns.
func (b *block) points(x matrix.Matrix) matrix.Matrix {
	if b.dense == nil {
		return b.unitRows.Apply(b.columns.Apply(x))
	}
	return b.standardised(b.columns.Apply(x))
}

// standardised returns the points of a dense block's rows.
func (b *block) standardised(own matrix.Matrix) *matrix.Dense {
	points := b.scaler.Apply(matrix.ToDense(own)).(*matrix.Dense)
	if b.ranks != nil {
		points = b.ranks.Apply(points)
	}
	kernel.Clamp(points.Data, points.Data, -farthest, farthest)
	if b.factor != nil {
		for i := range points.Rows {
			kernel.Multiply(points.Row(i), points.Row(i), b.factor)
		}
	}
	return points
}

func squaredLengths(points matrix.Matrix) []float32 {
	rows, _ := points.Dims()
	lengths := make([]float32, rows)
	for i := range lengths {
		_, values := scale.StoredRow(points, i)
		lengths[i] = kernel.Dot(values, values)
	}
	return lengths
}

// addDistances adds factor times the squared distance from each point to each of the first dst.Cols landmarks to dst.
// It may overwrite the points.
func (b *block) addDistances(dst *matrix.Dense, points matrix.Matrix, factor float32) {
	lengths := squaredLengths(points)
	switch points := points.(type) {
	case *matrix.Dense:
		kernel.Scale(points.Data, -2*factor, points.Data)
		kernel.Gemm(false, false, dst.Rows, dst.Cols, points.Cols, points.Data, points.Cols, b.dense.Data, b.dense.Cols, true, dst.Data, dst.Cols)
	case *matrix.Sparse:
		b.addSparseProducts(dst, points, -2*factor)
	}
	for i, length := range lengths {
		row := dst.Row(i)
		kernel.Axpy(row, factor, b.norms[:dst.Cols])
		kernel.Affine(row, 1, row, factor*length)
	}
}

func (b *block) addSparseProducts(dst *matrix.Dense, points *matrix.Sparse, factor float32) {
	for i := range dst.Rows {
		row := dst.Row(i)
		cols, values := points.Row(i)
		for k, j := range cols {
			landmarks, weights := b.sparse.Row(int(j))
			v := factor * values[k]
			for p, l := range landmarks {
				if int(l) >= len(row) {
					break
				}
				row[l] += v * weights[p]
			}
		}
	}
}

// similarities fills dst with the kernel between each row of x and each landmark, on one thread.
func (s *space) similarities(dst *matrix.Dense, x matrix.Matrix, gains []float32) {
	if s.linear {
		kernel.Scale(dst.Data, slope(gains[0]), scale.Values(s.blocks[0].points(x)))
		return
	}
	clear(dst.Data)
	for k, b := range s.blocks {
		if gains[k] > 0 {
			b.addDistances(dst, b.points(x), -gains[k])
		}
	}
	exponentiate(dst.Data)
}

// amongLandmarks returns the kernel between the landmarks, given their points, which it may overwrite.
func (s *space) amongLandmarks(points []matrix.Matrix, gains []float32) *matrix.Dense {
	count := len(s.blocks[0].norms)
	among := matrix.NewDense(count, count)
	parallel.For(count, chunkRows, func(_, lo, hi int) {
		for k, b := range s.blocks {
			b.addDistances(among.Slice(lo, hi), matrix.Slice(points[k], lo, hi), -gains[k])
		}
		exponentiate(among.Slice(lo, hi).Data)
	})
	return among
}

// lowestExponent keeps products of kernel values clear of slow denormal numbers.
const lowestExponent = -30

func exponentiate(values []float32) {
	kernel.Clamp(values, values, lowestExponent, 0)
	kernel.Exp(values, values)
}
