package dataset

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
)

// Predictions holds what the user's own model says about a table's rows.
type Predictions struct {
	// Values has the table's rows and labels, and holds probabilities or logits. A row of NaN has no prediction.
	Values  *matrix.Dense
	Notices []notice.Note
}

// LoadPredictions reads a model's probabilities or logits for t's rows. The file has a column for each label.
// With t's id column, or a column "row" that counts from 0, it may leave rows out. Otherwise it has all rows in their order.
// Columns without names are in the order of t's labels.
func LoadPredictions(ctx context.Context, path string, t *Table) (*Predictions, error) {
	p := &predictionReader{}
	want := labelsOnly()
	if want.Degrees = true; t != nil {
		want.Rows, want.Columns = t.Rows(), len(t.Schema.Labels)
	}
	err := readKeyed(ctx, path, t, want, func(f *keyedFile) error {
		p.keyedFile = f
		return p.read(ctx)
	})
	if err != nil {
		return nil, err
	}
	return &Predictions{Values: p.values, Notices: p.notes}, nil
}

type predictionReader struct {
	*keyedFile
	labels []int
	values *matrix.Dense
	// predicted counts the rows that have a prediction.
	predicted int
	notes     notes
}

func (p *predictionReader) read(ctx context.Context) error {
	if err := p.findColumns(); err != nil {
		return err
	}
	rows := p.table.Rows()
	p.values = matrix.NewDense(rows, len(p.labels))
	fill(p.values.Data, nan)
	switch err := p.each(ctx, p.add); {
	case err != nil:
		return err
	case p.key == absent && p.number != rows:
		return fmt.Errorf("it has %s of predictions, and the data has %d; with the data's id column, or a column \"row\", it may leave rows out", count(p.number, "row"), rows)
	case p.predicted == 0:
		return errors.New("it holds no prediction")
	case p.predicted < rows:
		p.notes.addf(noteMissing, "found no prediction for %d of the %d rows", rows-p.predicted, rows)
	}
	return nil
}

func (p *predictionReader) findColumns() (err error) {
	if err := p.findKey(); err != nil {
		return err
	}
	labels := p.table.Schema.Labels
	p.inOrder = p.key != absent && !p.byNumber()
	// Ids that cannot be matched must not be passed over: the two files may differ in their order.
	if p.key == absent && slices.ContainsFunc(p.columns.names, func(name string) bool {
		return (namesID(name) || endsInID.MatchString(name)) && !slices.Contains(labels, name)
	}) {
		return p.keyError()
	}
	others := without(p.columns.counted, []int{p.key})
	p.labels, err = p.labelFields()
	switch unnamed := p.unnamed(others); {
	case err == nil:
		if rest := without(others, p.labels); len(rest) > 0 {
			p.notes.addf(noteLeftOut, "left out the predictions' %s, which no label is named after", "column "+some(fieldNames(p.Fields, rest)))
		}
	case len(unnamed) == len(labels):
		p.labels, err = unnamed, nil
		p.notes.addf(noteMatched, "took the predictions' columns in the order of the labels: %s", some(labels))
	case len(unnamed) > 0 && !p.namesALabel():
		err = fmt.Errorf("it has %s without a label's name, and the data has %s: %s", count(len(unnamed), "column"), count(len(labels), "label"), some(labels))
	}
	return err
}

// unnamed returns the fields that are only numbered: those of an array, of a list, or of a frame that was made from an array.
func (p *predictionReader) unnamed(fields []int) (numbered []int) {
	for _, field := range fields {
		if f := p.Fields[field]; f.Anonymous || f.InList || f.Name == strconv.Itoa(len(numbered)) {
			numbered = append(numbered, field)
		}
	}
	return numbered
}

func (p *predictionReader) namesALabel() bool { return p.columns.present(p.table.Schema.Labels) != nil }

func (p *predictionReader) add(row int) error {
	values := p.values.Row(row)
	if p.copyPlainNumbers(values) {
		p.predicted++
		return nil
	}
	missing, firstMissing := 0, absent
	for j, field := range p.labels {
		v, err := p.flag(field)
		if errors.Is(err, errRange) && p.text(field)[0] == '-' {
			v, err = float32(math.Inf(-1)), nil // the logarithm of 0
		}
		if err != nil {
			return p.errorAt(p.here(field), "%v", err)
		}
		if values[j] = v; isNaN(v) {
			if missing++; missing == 1 {
				firstMissing = field
			}
		}
	}
	switch missing {
	case 0:
		p.predicted++
	case len(values):
	default:
		return p.errorAt(p.here(firstMissing), "is NaN or empty; give all of a row's predictions, or none")
	}
	return nil
}

// copyPlainNumbers is the short way for a line whose cells are all finite numbers, and reports whether they are.
func (p *predictionReader) copyPlainNumbers(values []float32) bool {
	row := p.row
	for j, field := range p.labels {
		switch {
		case row.Numbers != nil:
			values[j] = row.Numbers[field]
		case !row.Packed() && row.Cells[field].Text == nil:
			values[j] = float32(row.Cells[field].Number)
		default:
			return false
		}
		if values[j]-values[j] != 0 {
			return false
		}
	}
	return true
}
