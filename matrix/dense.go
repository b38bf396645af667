package matrix

import "github.com/clip2le/clip2le/internal/memory"

// Dense is a matrix that stores every value, row after row with no gaps.
type Dense struct {
	Rows, Cols int
	Data       []float32
}

// NewDense returns a matrix of zeros. If the memory for it is lacking, it panics with an error
// of the kind "too-large", which the functions that take a context return.
func NewDense(rows, cols int) *Dense {
	return &Dense{Rows: rows, Cols: cols, Data: memory.Make[float32](rows * cols)}
}

// FromRows copies rows of equal length into a matrix.
func FromRows(rows [][]float32) *Dense {
	if len(rows) == 0 {
		return &Dense{}
	}
	d := NewDense(len(rows), len(rows[0]))
	for i, row := range rows {
		if len(row) != d.Cols {
			panic(shapeError(1, d.Cols, len(row)))
		}
		copy(d.Row(i), row)
	}
	return d
}

// Join returns the columns of the parts side by side. The parts have equal row counts.
func Join(parts ...*Dense) *Dense {
	rows, cols := parts[0].Rows, 0
	for _, p := range parts {
		if p.Rows != rows {
			panic(shapeError(rows, p.Cols, len(p.Data)))
		}
		cols += p.Cols
	}
	d := NewDense(rows, cols)
	for i := range rows {
		dst := d.Row(i)
		for _, p := range parts {
			dst = dst[copy(dst, p.Row(i)):]
		}
	}
	return d
}

// Dims returns the number of rows and columns.
func (d *Dense) Dims() (rows, cols int) { return d.Rows, d.Cols }

// Row returns row i. The result shares d's values.
func (d *Dense) Row(i int) []float32 { return d.Data[i*d.Cols : (i+1)*d.Cols : (i+1)*d.Cols] }

// CopyRow writes row i to dst.
func (d *Dense) CopyRow(dst []float32, i int) { copy(dst, d.Row(i)) }

// Slice returns rows lo to hi-1. The result shares d's values.
func (d *Dense) Slice(lo, hi int) *Dense {
	return &Dense{Rows: hi - lo, Cols: d.Cols, Data: d.Data[lo*d.Cols : hi*d.Cols : hi*d.Cols]}
}

// Take returns a copy of the given rows, in that order.
func (d *Dense) Take(rows []int) *Dense {
	out := NewDense(len(rows), d.Cols)
	for k, i := range rows {
		copy(out.Row(k), d.Row(i))
	}
	return out
}

// Clone returns a copy.
func (d *Dense) Clone() *Dense {
	clone := &Dense{Rows: d.Rows, Cols: d.Cols, Data: memory.Make[float32](len(d.Data))}
	copy(clone.Data, d.Data)
	return clone
}

// Resize gives d a new shape, and allocates only if its storage is too small.
// The values are unspecified afterwards.
func (d *Dense) Resize(rows, cols int) {
	if cap(d.Data) < rows*cols {
		d.Data = NewDense(rows, cols).Data
	}
	d.Rows, d.Cols, d.Data = rows, cols, d.Data[:rows*cols]
}

func (d *Dense) check() error {
	if d == nil {
		return errNil
	}
	if d.Rows < 0 || d.Cols < 0 || len(d.Data) != d.Rows*d.Cols {
		return shapeError(d.Rows, d.Cols, len(d.Data))
	}
	return nil
}
