package train

import (
	"context"
	"math"
	"slices"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/internal/progress"
	"github.com/clip2le/clip2le/internal/reshape"
	"github.com/clip2le/clip2le/internal/scale"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models"
	"github.com/clip2le/clip2le/models/prepare"
)

// chunkRows is the number of rows that are encoded at a time.
const chunkRows = 2048

// featureSide is the way from raw features to their codes: scaling, encoder.
type featureSide struct {
	encoder
	columns  int
	occupied scale.Subset  // the columns that the encoder takes
	scaler   *scale.Scaler // of those
	sparse   bool          // how the encoder's input is stored
}

// fit learns the scaling, and returns x in the storage that suits it. An MLP has weights for every
// column, so it gets no empty ones. Other encoders may rely on the columns' places.
func (s *featureSide) fit(x matrix.Matrix, kind models.Encoder) matrix.Matrix {
	x = scale.Canonical(x)
	_, s.sparse = x.(*matrix.Sparse)
	if _, ok := kind.(models.MLP); ok {
		s.occupied = scale.Occupied(x)
	}
	s.scaler = scale.Fit(s.occupied.Apply(x))
	return x
}

// scaled returns x as the encoder takes it, and may overwrite x.
func (s *featureSide) scaled(x matrix.Matrix) matrix.Matrix {
	if s.sparse {
		return s.scaler.Apply(s.occupied.Apply(matrix.ToSparse(x)))
	}
	dense := matrix.ToDense(x)
	s.scaler.ApplyInPlace(dense)
	return dense
}

// encode returns the codes of unscaled rows.
func (s *featureSide) encode(ctx context.Context, x matrix.Matrix) (*matrix.Dense, error) {
	rows, _ := x.Dims()
	var chunk reshape.Buffer
	return s.inChunks(ctx, "encoding features", 0, matrix.NewDense(rows, s.width), func(lo, hi int) (matrix.Matrix, error) {
		return s.scaled(chunk.Take(x, sequence(lo, hi))), nil
	})
}

func (s *featureSide) addInput(g *onnxgraph.Graph, x onnxgraph.Value) (onnxgraph.Value, error) {
	return s.scaler.AddTo(g, s.occupied.AddTo(g, x)), nil
}

// labelSide is the way from labels to their codes: prior, scaling, encoder.
type labelSide struct {
	encoder
	columns int
	prior   models.Frozen
	scaler  *scale.Scaler // of the prior's output
	sparse  bool          // how the encoder's input is stored, without a prior
}

// fit returns the encoder's input for every pattern so far, and learns its scaling.
func (s *labelSide) fit(ctx context.Context, p *patterns) (matrix.Matrix, error) {
	if s.prior == nil {
		input := scale.Canonical(labelCells(p.labels, p.first))
		_, s.sparse = input.(*matrix.Sparse)
		return input, nil
	}
	input := new(matrix.Dense)
	for rows := range slices.Chunk(p.first, chunkRows) {
		if err := progress.Step(ctx, "running the prior", input.Rows, len(p.first)); err != nil {
			return nil, err
		}
		out, err := prepare.RunFrozen(ctx, "prior", s.prior, labelCells(p.labels, rows), input.Cols)
		if err != nil {
			return nil, err
		}
		if s.scaler == nil {
			s.scaler, input.Cols, input.Data = commonScaler(out), out.Cols, make([]float32, 0, len(p.first)*out.Cols)
		}
		input.Rows, input.Data = input.Rows+out.Rows, append(input.Data, out.Data...)
	}
	s.scaler.ApplyInPlace(input)
	return input, progress.Step(ctx, "running the prior", input.Rows, input.Rows)
}

// commonScaler centres the columns of x, and scales all by one factor to a mean squared length of 1, which is
// that of one positive cell. Any longer, and the label code starts out so large that it drowns the feature code
// beside it. A factor for each column would blow up the rounding error of those that hardly vary. Labels cannot
// be wild, so it has no bounds.
func commonScaler(x *matrix.Dense) *scale.Scaler {
	s := scale.Fit(x)
	s.Share()
	kernel.Scale(s.Scale, float32(1/math.Sqrt(float64(x.Cols))), s.Scale)
	s.Low, s.High = nil, nil
	return s
}

// prepare returns the encoder's input for rows of label cells.
func (s *labelSide) prepare(ctx context.Context, cells *matrix.Dense) (matrix.Matrix, error) {
	switch {
	case s.sparse:
		return matrix.ToSparse(cells), nil
	case s.prior == nil:
		return cells, nil
	}
	out, err := prepare.RunFrozen(ctx, "prior", s.prior, cells, len(s.scaler.Scale))
	if err != nil {
		return nil, err
	}
	return s.scaler.Apply(out), nil
}

// encode returns the code of every row of p's labels. ready is the encoder's input for p's first patterns.
func (s *labelSide) encode(ctx context.Context, p *patterns, ready matrix.Matrix) (*matrix.Dense, error) {
	pattern := make([]int, p.labels.Rows)
	for i := range pattern {
		pattern[i] = int(p.of(i))
	}
	codes := matrix.NewDense(len(p.first), s.width)
	done, _ := ready.Dims()
	_, err := s.inChunks(ctx, "encoding labels", 0, codes.Slice(0, done), func(lo, hi int) (matrix.Matrix, error) {
		return matrix.Slice(ready, lo, hi), nil
	})
	if err == nil {
		_, err = s.inChunks(ctx, "encoding labels", done, codes, func(lo, hi int) (matrix.Matrix, error) {
			return s.prepare(ctx, labelCells(p.labels, p.first[lo:hi]))
		})
	}
	if err != nil {
		return nil, err
	}
	return codes.Take(pattern), nil
}

func (s *labelSide) addInput(g *onnxgraph.Graph, y onnxgraph.Value) (_ onnxgraph.Value, err error) {
	if y = addLabelCells(g, y); s.prior == nil {
		return y, nil
	}
	y, err = inline(g, s.prior, y)
	return s.scaler.AddTo(g, y), err
}

// inChunks fills the rows of codes from first on, asking input for each range of them.
func (e encoder) inChunks(ctx context.Context, stage string, first int, codes *matrix.Dense, input func(lo, hi int) (matrix.Matrix, error)) (*matrix.Dense, error) {
	for lo := first; lo < codes.Rows; lo += chunkRows {
		hi := min(lo+chunkRows, codes.Rows)
		x, err := input(lo, hi)
		if err != nil {
			return nil, err
		}
		y, err := e.run(ctx, x)
		if err != nil {
			return nil, err
		}
		kernel.Tanh(codes.Slice(lo, hi).Data, y.Data)
		if err := progress.Step(ctx, stage, hi, codes.Rows); err != nil {
			return nil, err
		}
	}
	return codes, nil
}
