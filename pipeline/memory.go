package pipeline

import (
	"fmt"

	"github.com/clip2le/clip2le/internal/memory"
	"github.com/clip2le/clip2le/notice"
)

// labelCopies is the number of matrices of rows by labels that a fit holds at its peak, besides
// the labels: what the features predict, the method's working values, and the result.
const labelCopies = 3

// checkMemory refuses rows whose fit would not find room. It counts only the arrays that grow
// with the rows, and those low, so that it never refuses what would have run.
func checkMemory(rows Rows, opts Options) error {
	n, labels := rows.Labels.Dims()
	_, features := rows.Features.Dims()
	bytes := labelCopies * memory.Floats(n, labels)
	if !opts.NoRecode {
		bytes += 2 * memory.Floats(n, opts.Train.CodeWidthFor(features, labels))
	}
	what := fmt.Sprintf("a fit of %d rows, %d features and %d labels", n, features, labels)
	return memory.Check(what, bytes, notice.Setting{Name: "sample"})
}

// checkVectorMemory refuses a table that would not find room for so many values of pretrained vectors a row.
func checkVectorMemory(rows, width int) error {
	// They are held twice while they are joined to the table's own columns, or scaled.
	return memory.Check(fmt.Sprintf("the vectors of %d rows, of %d values each,", rows, width), 2*memory.Floats(rows, width))
}
