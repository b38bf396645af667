package dataset

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/clip2le/clip2le/dataset/internal/source"
	"github.com/clip2le/clip2le/internal/atomicfile"
	"github.com/clip2le/clip2le/notice"
)

// Cleaning holds what a cleaned table adds to each row of a table.
type Cleaning struct {
	// Labels holds each row's class, or its tags if Tags is set.
	Labels     [][]int
	Tags       bool
	Confidence []float64
	Changed    []bool
	// Origin says who labelled each row. Mean and Spread are for a rating scale. Each may be nil.
	Origin       []string
	Mean, Spread []float64
}

// The columns that cleaning adds.
const (
	cleanLabel      = "clean_label"
	cleanConfidence = "clean_confidence"
	cleanChanged    = "clean_changed"
	cleanOrigin     = "clean_origin"
	cleanMean       = "clean_mean"
	cleanSpread     = "clean_spread"
)

// isCleanedColumn reports whether an earlier cleaning added the column. The next one replaces it, and it is no feature.
func isCleanedColumn(name string) bool {
	return slices.Contains([]string{cleanLabel, cleanConfidence, cleanChanged, cleanOrigin, cleanMean, cleanSpread}, name)
}

// CheckCleanedOutput reports why [WriteCleaned] could not write path from the file data, or that path is one of the inputs.
func CheckCleanedOutput(path, data string, inputs ...string) error {
	if cleanedWriter(path) == nil {
		return notice.Errorf(notice.BadOption, "cannot write %s: the name must end in .csv, .tsv, .jsonl, .json or .parquet", path)
	}
	if isPipe(data) {
		return notice.Errorf(notice.BadOption, "the cleaned table is a copy of the data, and %s can be read only once; save it to a file first", displayName(data)).
			Trying("cleaned-ids-only", "")
	}
	if path == "-" {
		return nil
	}
	return atomicfile.Check(path, inputs...)
}

// WriteCleaned copies the file data, from which opts loaded t, to path, with the columns of c after its own.
// The path ends in .csv, .tsv, .jsonl, .json or .parquet. Where data is "", each row has only its id. Where the
// file's lines are ballots, or its rows are sparse or are tensors, it has its id and any text or image.
func WriteCleaned(ctx context.Context, path, data string, opts Options, t *Table, c Cleaning) ([]notice.Note, error) {
	write := cleanedWriter(path)
	if write == nil {
		return nil, CheckCleanedOutput(path, data)
	}
	if len(c.Labels) != t.Rows() {
		return nil, fmt.Errorf("dataset: %s for %s", count(len(c.Labels), "cleaned label"), count(t.Rows(), "row"))
	}
	own, err := copyOf(ctx, data, opts, t)
	if err != nil {
		return nil, inFile(data, err)
	}
	out := &cleanedTable{own: own, added: c.columns(t.Schema, own)}
	err = create(path, func(w io.Writer) error { return write(ctx, w, out) })
	return out.notes, err
}

// cleanedTable is the user's table and the columns to add to it.
type cleanedTable struct {
	own   *tableCopy
	added []addedColumn
	notes notes
}

// addedColumn gives each row a cell, in the spelling of its [source.Column]'s type.
type addedColumn struct {
	source.Column
	cell func(row int) []byte
	// plain, if not nil, spells a list for a file that has only text.
	plain func(row int) string
}

func (c Cleaning) columns(schema Schema, own *tableCopy) []addedColumn {
	columns := []addedColumn{
		c.labelColumn(schema, own),
		numberColumn(cleanConfidence, c.Confidence),
		{Column: source.Column{Name: cleanChanged, Type: source.IntegerType}, cell: func(row int) []byte {
			if c.Changed[row] {
				return []byte("1")
			}
			return []byte("0")
		}},
	}
	if c.Origin != nil {
		columns = append(columns, textColumn(source.Column{Name: cleanOrigin, Type: source.TextType}, c.Origin))
	}
	if c.Mean != nil {
		columns = append(columns, numberColumn(cleanMean, c.Mean), numberColumn(cleanSpread, c.Spread))
	}
	return columns
}

// labelColumn gives the labels the type of the table's own column of them. Without one, they are whole numbers or text.
func (c Cleaning) labelColumn(schema Schema, own *tableCopy) addedColumn {
	column := addedColumn{Column: source.Column{Name: cleanLabel, Type: source.TextListType}}
	column.plain = func(row int) string { return schema.labelText(c.Labels[row]) }
	if c.Tags {
		column.cell = func(row int) []byte { return []byte(jsonText(schema.labelNames(c.Labels[row]))) }
		return column
	}
	var names typeEvidence
	for _, name := range schema.Labels {
		names.see([]byte(name))
	}
	column.Type = names.conclusion()
	whole := idType(schema.Labels) == source.IntegerType
	if !whole && !own.hasColumn(schema.LabelColumn, column.Type) || own.hasColumn(schema.LabelColumn, source.TextType) || names.missing {
		column.Type = source.TextType
	}
	column.cell = func(row int) []byte { return []byte(column.plain(row)) }
	return column
}

func textColumn(column source.Column, values []string) addedColumn {
	return addedColumn{Column: column, cell: func(row int) []byte { return []byte(values[row]) }}
}

func numberColumn(name string, values []float64) addedColumn {
	return addedColumn{Column: source.Column{Name: name, Type: source.DoubleType}, cell: func(row int) []byte {
		if math.IsNaN(values[row]) {
			return nil
		}
		return strconv.AppendFloat(nil, values[row], 'g', -1, 32) // They were computed as float32.
	}}
}

// header returns all columns, the user's and the added ones.
func (t *cleanedTable) header() []source.Column {
	columns := slices.Clone(t.own.columns)
	for _, c := range t.added {
		columns = append(columns, c.Column)
	}
	return columns
}

// appendAdded appends a row's added cells.
func (t *cleanedTable) appendAdded(cells [][]byte, row int) [][]byte {
	for _, c := range t.added {
		cells = append(cells, c.cell(row))
	}
	return cells
}
