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
	// comparison is nil unless two of them are a pair.
	comparison *comparison
	// width is that of the result, without what the comparison adds.
	width int
}

// Fit returns the way, and x as [Features.Run] would give it. The scaler was fitted on x, and the
// last columns of x are the pretrained vectors. The backbone may be nil, and stays
// the caller's to close.
func Fit(ctx context.Context, x matrix.Matrix, scaler *scale.Scaler, vectors Vectors, backbone models.Frozen) (*Features, matrix.Matrix, error) {
	f := &Features{scaler: scaler, backbone: backbone, vectors: vectors.Width}
	// Hashed words fill a few of very many columns. An image's empty margin stays, since a CNN needs the layout.
	occupied := scale.Occupied(x)
	if backbone == nil && vectors.Width == 0 && 2*len(occupied) < f.columns() {
		f.occupied = occupied
	}
	x = scaler.Bounded(x)
	encoded, err := f.encode(ctx, x)
	if err != nil {
		return nil, nil, err
	}
	_, f.width = encoded.Dims()
	f.comparison = newComparison(encoded, vectors)
	return f, f.compared(encoded), nil
}

// columns returns the width of the rows that come in.
func (f *Features) columns() int { return len(f.scaler.Fill) }

// Run fills the missing cells of x, moves the others into their column's fitted range, passes the table's
// own columns through the backbone if there is one, and compares any [Pair]. The result may be x itself.
func (f *Features) Run(ctx context.Context, x matrix.Matrix) (matrix.Matrix, error) {
	encoded, err := f.encode(ctx, f.scaler.Bounded(x))
	if err != nil {
		return nil, err
	}
	return f.compared(encoded), nil
}

func (f *Features) compared(encoded matrix.Matrix) matrix.Matrix {
	if f.comparison == nil {
		return encoded
	}
	return reshape.Join(new(matrix.Dense), encoded, f.comparison.apply(encoded))
}

// encode runs the backbone on bounded rows, or else drops the empty columns.
func (f *Features) encode(ctx context.Context, x matrix.Matrix) (matrix.Matrix, error) {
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
	width := f.width
	if f.comparison != nil {
		width += len(f.comparison.first) + len(f.comparison.second)
	}
	return onnxgraph.Map("prepare", f.columns(), width, func(g *onnxgraph.Graph, x onnxgraph.Value) onnxgraph.Value {
		encoded := f.addEncodingTo(g, f.scaler.AddBoundsTo(g, x), backbone)
		if f.comparison == nil {
			return encoded
		}
		return g.OpWith("Concat", onnxgraph.Attrs{"axis": 1}, encoded, f.comparison.addTo(g, encoded))
	})
}

// addEncodingTo adds [Features.encode] to a graph. backbone is that network's own graph, or nil.
func (f *Features) addEncodingTo(g *onnxgraph.Graph, x onnxgraph.Value, backbone []byte) onnxgraph.Value {
	switch {
	case backbone == nil:
		return f.occupied.AddTo(g, x)
	case f.vectors == 0:
		return g.Inline(backbone, x)[0]
	}
	own, vectors := f.split()
	return g.OpWith("Concat", onnxgraph.Attrs{"axis": 1}, g.Inline(backbone, own.AddTo(g, x))[0], vectors.AddTo(g, x))
}
