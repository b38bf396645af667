package prepare

import (
	"context"

	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/internal/reshape"
	"github.com/clip2le/clip2le/internal/scale"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models"
)

// Features is the fitted way from a table's features to those that the later stages take.
// It never changes.
type Features struct {
	scaler   *scale.Scaler
	backbone models.Frozen
	// occupied is nil unless most columns are empty, and are left out.
	occupied scale.Subset
	// vectors counts the last columns, which come from pretrained encoders and pass the backbone by.
	vectors int
	width   int
}

// Fit returns the way, and x as [Features.Run] would give it. The scaler was fitted on x, and the
// last columns of x are so many values of pretrained vectors. The backbone may be nil, and stays
// the caller's to close.
func Fit(ctx context.Context, x matrix.Matrix, scaler *scale.Scaler, vectors int, backbone models.Frozen) (*Features, matrix.Matrix, error) {
	f := &Features{scaler: scaler, backbone: backbone, vectors: vectors}
	// Hashed words fill a few of very many columns. An image's empty margin stays, since a CNN needs the layout.
	occupied := scale.Occupied(x)
	if backbone == nil && vectors == 0 && 2*len(occupied) < f.columns() {
		f.occupied = occupied
	}
	x, err := f.Run(ctx, x)
	if err != nil {
		return nil, nil, err
	}
	_, f.width = x.Dims()
	return f, x, nil
}

// columns returns the width of the rows that come in.
func (f *Features) columns() int { return len(f.scaler.Fill) }

// Run fills the missing cells of x, moves the others into their column's fitted range, and
// passes the table's own columns through the backbone if there is one. The result may be x itself.
func (f *Features) Run(ctx context.Context, x matrix.Matrix) (matrix.Matrix, error) {
	x = f.scaler.Bounded(x)
	switch {
	case f.backbone == nil:
		return f.occupied.Apply(x), nil
	case f.vectors == 0:
		return RunFrozen(ctx, "backbone", f.backbone, x, f.width)
	}
	own, vectors := f.split()
	encoded, err := RunFrozen(ctx, "backbone", f.backbone, own.Apply(x), max(f.width-f.vectors, 0))
	if err != nil {
		return nil, err
	}
	return reshape.Join(new(matrix.Dense), encoded, matrix.ToDense(vectors.Apply(x))), nil
}

// split returns the table's own columns, and those of the vectors.
func (f *Features) split() (own, vectors scale.Subset) {
	first := f.columns() - f.vectors
	return scale.Span(0, first), scale.Span(first, f.columns())
}

// ONNX returns [Features.Run] as a serialised model.
func (f *Features) ONNX() (_ []byte, err error) {
	var backbone []byte
	if f.backbone != nil {
		if backbone, err = f.backbone.ONNX(); err != nil {
			return nil, err
		}
	}
	return onnxgraph.Map("prepare", f.columns(), f.width, func(g *onnxgraph.Graph, x onnxgraph.Value) onnxgraph.Value {
		x = f.scaler.AddBoundsTo(g, x)
		switch {
		case backbone == nil:
			return f.occupied.AddTo(g, x)
		case f.vectors == 0:
			return g.Inline(backbone, x)[0]
		}
		own, vectors := f.split()
		return g.OpWith("Concat", onnxgraph.Attrs{"axis": 1}, g.Inline(backbone, own.AddTo(g, x))[0], vectors.AddTo(g, x))
	})
}
