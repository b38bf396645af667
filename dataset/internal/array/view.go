package array

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math"

	"github.com/clip2le/clip2le/dataset/internal/offset"
	"github.com/clip2le/clip2le/dataset/internal/source"
	"github.com/clip2le/clip2le/internal/reshape"
)

// view is an array seen as rows.
type view struct {
	*Array
	turned bool
	// buffer holds all rows if the file stores them column after column.
	buffer []float32
	// exact holds those of its columns again whose differences float32 may lose.
	exact []exactColumn
}

type exactColumn struct {
	column int
	values []float64
}

func (v *view) dims() (rows, cols int) {
	if len(v.Shape) == 0 {
		return 1, 1
	}
	rows, cols = v.Shape[0], Count(v.Shape[1:])
	if v.turned {
		return cols, rows
	}
	return rows, cols
}

func (v *view) rows() int {
	rows, _ := v.dims()
	return rows
}

// fit turns the view so that it has the given number of rows, and reports whether it then has.
func (v *view) fit(rows int) bool {
	if v.rows() != rows && len(v.Shape) == 2 && v.Shape[0]+v.Shape[1]-v.rows() == rows {
		v.turned = !v.turned
	}
	return v.rows() == rows
}

// fitColumns turns the view if only that gives it the given number of columns.
func (v *view) fitColumns(cols int) {
	v.turned = len(v.Shape) == 2 && v.Shape[1] != cols && v.Shape[0] == cols
}

// filler writes the view's next row into row, from cell at on.
type filler func(row *source.Row, at int) error

func (v *view) open(ctx context.Context) (filler, error) {
	rows, cols := v.dims()
	switch {
	case v.Strings != nil:
		return v.openStrings()
	case v.Sparse != nil:
		return v.openSparse()
	}
	r, err := v.Dense()
	if err != nil {
		return nil, err
	}
	if v.ColumnMajor == v.turned || rows == 1 || cols == 1 {
		return v.stream(bufio.NewReaderSize(r, 1<<16)), nil
	}
	if err := source.CheckSize(rows, cols); err != nil {
		return nil, err
	}
	if err := v.gather(ctx, r); err != nil {
		return nil, err
	}
	rest := v.buffer
	return func(row *source.Row, at int) error {
		for j, x := range rest[:cols] {
			put(row, at+j, float64(x))
		}
		for _, exact := range v.exact {
			if row.Cells[at+exact.column].Number != 0 { // A sparse row has stored such a cell.
				row.Cells[at+exact.column].Number = exact.values[rows-len(rest)/cols]
			}
		}
		rest = rest[cols:]
		return nil
	}, nil
}

func put(row *source.Row, j int, x float64) {
	if row.Stored == nil {
		row.Cells[j].Number = x
	} else if x != 0 {
		row.Set(j, source.Cell{Number: x})
	}
}

// stream reads rows that are stored one after another.
func (v *view) stream(r io.Reader) filler {
	left, cols := v.dims()
	raw, values, order := make([]byte, cols*v.Type.Size), make([]float64, cols), v.columnOrder()
	return func(row *source.Row, at int) error {
		if err := ReadFull(r, raw); err != nil {
			return err
		}
		v.Type.Decode(values, raw)
		for k, x := range values {
			put(row, at+order[k], x)
		}
		if cols == 1 && v.Type.Kind != 'f' {
			row.Cells[at].Text = v.Type.longDigits(raw, values[0])
		}
		if left--; left == 0 {
			return verify(r)
		}
		return nil
	}
}

// gather reads columns that are stored one after another into the buffer.
func (v *view) gather(ctx context.Context, r io.Reader) error {
	const block = 1 << 13
	rows, cols := v.dims()
	v.buffer = make([]float32, rows*cols)
	raw, values := make([]byte, block*v.Type.Size), make([]float64, block)
	for _, j := range v.columnOrder() {
		var exact []float64
		for lo := 0; lo < rows; lo += block {
			n := min(block, rows-lo)
			if err := ReadFull(r, raw[:n*v.Type.Size]); err != nil {
				return err
			}
			v.Type.Decode(values[:n], raw)
			if exact != nil || lo == 0 && v.Type.Size > 2 && len(v.Shape) == 2 && offset.MayNeed(values[:min(n, offset.FirstRows)]) {
				exact = append(exact, values[:n]...)
			}
			for i, x := range values[:n] {
				if x != 0 {
					v.buffer[(lo+i)*cols+j] = float32(x)
				}
			}
		}
		if offset.Of(exact) != 0 {
			v.exact = append(v.exact, exactColumn{j, exact})
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return verify(r)
}

// verify reads to the end, which is where a compressed stream checks its checksum.
func verify(r io.Reader) error {
	if _, err := io.CopyN(io.Discard, r, 1<<20); err != nil && err != io.EOF { //nolint:errorlint // CopyN returns EOF bare.
		return fmt.Errorf("%w: %w", ErrCutOff, err)
	}
	return nil
}

// columnOrder gives the table column of each stored column: a tensor's last axis runs fastest in a table.
func (v *view) columnOrder() []int {
	_, cols := v.dims()
	order := make([]int, cols)
	for k := range order {
		order[k] = k
		if v.ColumnMajor && len(v.Shape) > 2 {
			j, rest := 0, k
			for _, size := range v.Shape[1:] {
				j, rest = j*size+rest%size, rest/size
			}
			order[k] = j
		}
	}
	return order
}

func (v *view) openSparse() (filler, error) {
	s, err := v.Sparse()
	if err != nil {
		return nil, err
	}
	if v.ColumnMajor != v.turned {
		if err := source.Within("rows or columns", s.Cols, source.MaxRows); err != nil {
			return nil, err
		}
		s = reshape.Transpose(s)
	}
	i := 0
	return func(row *source.Row, at int) error {
		cols, values := s.Row(i)
		for k, j := range cols {
			put(row, at+int(j), float64(values[k]))
		}
		i++
		return nil
	}, nil
}

func (v *view) openStrings() (filler, error) {
	texts, err := v.Strings()
	if err != nil {
		return nil, err
	}
	if rows, cols := v.dims(); cols != 1 || len(texts) != rows {
		return nil, fmt.Errorf("text must have one entry per row, not %d", len(texts))
	}
	return func(row *source.Row, at int) error {
		c := source.Cell{Text: []byte(texts[0]), Number: math.NaN()}
		if texts = texts[1:]; row.Stored == nil {
			row.Cells[at] = c
		} else {
			row.Set(at, c)
		}
		return nil
	}, nil
}
