package review

import (
	"slices"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/matrix"
)

// decisions is the file's content at one time. It does not change.
type decisions struct {
	// rows is in the file's order, which is the order of deciding.
	rows []int
	// labels has an entry for each row of the table. It is nil for no decision, and empty for no tags.
	labels [][]int
}

func decisionsIn(file *dataset.Verified, table *dataset.Table) *decisions {
	d := &decisions{rows: file.Rows(), labels: make([][]int, table.Rows())}
	values := file.Values()
	for k, row := range d.rows {
		d.labels[row] = append([]int{}, labelcell.Positives(values.Row(k))...)
	}
	return d
}

// with returns the decisions after one more has been written to the file.
func (d *decisions) with(file *dataset.Verified, row int, labels []int) *decisions {
	next := &decisions{rows: file.Rows(), labels: slices.Clone(d.labels)}
	next.labels[row] = labels
	return next
}

func (d *decisions) has(row int) bool { return d.labels[row] != nil }

// known returns the decisions as a fit takes them, or nil if there are none.
func (d *decisions) known(labels int) *enhance.KnownRows {
	if len(d.rows) == 0 {
		return nil
	}
	values := matrix.NewDense(len(d.rows), labels)
	for k, row := range d.rows {
		for _, j := range d.labels[row] {
			values.Row(k)[j] = 1
		}
	}
	return &enhance.KnownRows{Rows: d.rows, Values: values}
}

func sameDecision(a, b []int) bool { return (a == nil) == (b == nil) && slices.Equal(a, b) }
