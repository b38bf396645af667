package dataset

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/clip2le/clip2le/dataset/internal/cell"
	"github.com/clip2le/clip2le/dataset/internal/csv"
	"github.com/clip2le/clip2le/dataset/internal/jsonl"
	"github.com/clip2le/clip2le/dataset/internal/parquet"
	"github.com/clip2le/clip2le/dataset/internal/source"
)

// tableWriter writes a cleaned table in one format.
type tableWriter func(context.Context, io.Writer, *cleanedTable) error

// cleanedWriter returns the writer that the path's extension names, or nil.
func cleanedWriter(path string) tableWriter {
	switch extension, _ := outputFormat(path); extension {
	case ".csv":
		return cleanedText(',')
	case ".tsv":
		return cleanedText('\t')
	case ".jsonl", ".json":
		return cleanedJSON(extension == ".json")
	case ".parquet":
		return cleanedParquet
	}
	return nil
}

func cleanedText(separator byte) tableWriter {
	return func(ctx context.Context, w io.Writer, t *cleanedTable) error {
		out := csv.NewWriter(w, separator)
		for _, c := range t.header() {
			out.Text(c.Name)
		}
		if err := out.EndRow(); err != nil {
			return err
		}
		var guarded tally
		err := t.own.each(ctx, func(row int, cells [][]byte) error {
			for k, text := range cells {
				safe := guardUnlessValue(text)
				guarded.add(t.own.columns[k].Name, len(safe)-len(text))
				out.Verbatim(safe)
			}
			for _, c := range t.added {
				if c.plain != nil {
					out.Text(c.plain(row))
				} else {
					out.Verbatim(string(c.cell(row)))
				}
			}
			return out.EndRow()
		})
		guarded.report(&t.notes, noteEncoded, "cell",
			"put an apostrophe before %s of the cleaned table that a spreadsheet would run as a formula, in %s; .parquet and .jsonl need none")
		return err
	}
}

// guardUnlessValue is [cell.Guard], but leaves alone what a spreadsheet reads as a number or a dash, such as -1e-05 or -5%.
func guardUnlessValue(text []byte) string {
	guarded := cell.Guard(string(text))
	if len(guarded) == len(text) {
		return guarded
	}
	if _, err := cell.Number(text, cell.Either); err == nil || cell.Placeholder(text) {
		return string(text)
	}
	return guarded
}

// distinctNames gives a name to each column that has none or repeats one, as formats with keys need.
func distinctNames(columns []source.Column) []source.Column {
	seen := map[string]bool{"": true}
	for k := range columns {
		for seen[columns[k].Name] {
			columns[k].Name += fmt.Sprint("_", k)
		}
		seen[columns[k].Name] = true
	}
	return columns
}

// cleanedJSON extends the records of a JSON file as they are, with all their nesting.
func cleanedJSON(asArray bool) tableWriter {
	return func(ctx context.Context, w io.Writer, t *cleanedTable) error {
		out, columns := jsonl.NewWriter(w, asArray), distinctNames(t.header())
		var value []byte
		err := t.own.each(ctx, func(row int, cells [][]byte) error {
			record, first := t.own.record, 0
			if record != nil {
				first = len(cells)
			}
			if record != nil && t.own.cleanedBefore {
				record = withoutCleanedMembers(record)
			}
			out.Begin(record)
			cells = t.appendAdded(cells, row)
			for k := first; k < len(cells); k++ {
				value = appendJSONCell(value[:0], cells[k], columns[k].Type)
				out.Raw(columns[k].Name, value)
			}
			return out.EndRow()
		})
		if err != nil {
			return err
		}
		return out.Close()
	}
}

// withoutCleanedMembers takes a JSON object that has been read before, and so is valid.
func withoutCleanedMembers(record []byte) []byte {
	decoder := json.NewDecoder(bytes.NewReader(record))
	_, _ = decoder.Token() // the opening brace
	var members []string
	for decoder.More() {
		key, _ := decoder.Token()
		var value json.RawMessage
		if decoder.Decode(&value) != nil {
			return record
		}
		if name := fmt.Sprint(key); !isCleanedColumn(name) {
			members = append(members, jsonText(name)+":"+string(value))
		}
	}
	return []byte("{" + strings.Join(members, ",") + "}")
}

func appendJSONCell(line, text []byte, columnType string) []byte {
	if isNull(text, columnType) {
		return append(line, "null"...)
	}
	switch columnType {
	case source.TextListType, source.NumberListType, source.IntegerType, "int32", "uint64":
		return append(line, text...)
	case source.BoolType:
		return append(line, bytes.ToLower(text)...)
	case source.FloatType, source.DoubleType:
		v, _ := strconv.ParseFloat(string(text), 64) // The column has its type because all cells are numbers.
		return appendJSONNumber(line, v)
	}
	return append(line, jsonText(string(text))...)
}

func cleanedParquet(ctx context.Context, w io.Writer, t *cleanedTable) error {
	columns := distinctNames(t.header())
	if t.own.format == "Parquet" {
		return extendParquet(ctx, w, t, columns[len(t.own.columns):])
	}
	out := parquet.NewTableWriter(w, columns)
	err := t.own.each(ctx, func(row int, cells [][]byte) error {
		cells = t.appendAdded(slices.Clip(cells), row)
		for k, text := range cells {
			if isNull(text, columns[k].Type) {
				cells[k] = nil
			}
		}
		return out.Write(cells)
	})
	if err != nil {
		return err
	}
	return out.Close()
}

// extendParquet copies the values of a Parquet file as they are stored, which keeps every type and all nesting.
func extendParquet(ctx context.Context, w io.Writer, t *cleanedTable, added []source.Column) error {
	in, err := openInput(ctx, t.own.path)
	if err != nil {
		return inFile(t.own.path, err)
	}
	defer in.close()
	file, err := in.whole()
	if err != nil {
		return inFile(t.own.path, err)
	}
	return parquet.Extend(w, file, isCleanedColumn, added, func(row int) ([][]byte, error) {
		if row >= t.own.table.Rows() {
			return nil, inFile(t.own.path, errChanged)
		}
		return t.appendAdded(nil, row), ctx.Err()
	})
}
