package dataset

import (
	"context"
	"fmt"

	"github.com/clip2le/clip2le/dataset/internal/array"
	"github.com/clip2le/clip2le/dataset/internal/source"
	"github.com/clip2le/clip2le/notice"
)

// rowHeader names the column that gives a row by its number, from 0.
const rowHeader = "row"

// keyedFile is a second file whose lines each speak of one row of a table: known, verified or predicted rows.
type keyedFile struct {
	*reader
	table   *Table
	columns *selector
	// key is the field that says which row is meant. If it is absent, the lines are the rows in their order.
	key    int
	finder rowFinder
	// given holds, for each row of the table, the number from 1 of the file's row that spoke of it, or 0.
	given []int32
	// inOrder says that all lines so far had the ids of the table's first rows, which then need no index.
	inOrder bool
}

// readKeyed opens such a file for read, and names it in any error.
func readKeyed(ctx context.Context, path string, t *Table, want wanted, read func(*keyedFile) error) error {
	if t == nil || t.Labels == nil {
		return notice.Errorf(notice.BadOption, "dataset: the table has no labels")
	}
	r, _, err := open(ctx, path, Options{}, want)
	if err != nil {
		return inFile(path, err)
	}
	defer r.close()
	f := &keyedFile{reader: r, table: t, key: absent, finder: rowFinder{rows: t.Labels.Rows}, given: make([]int32, t.Labels.Rows)}
	if err := f.findHeader(ctx); err != nil {
		return inFile(path, err)
	}
	f.columns = newSelector(r.Fields)
	r.hasIDs = r.hasIDs || t.IDs != nil && f.columns.all(t.Schema.ID) != nil
	return inFile(path, read(f))
}

// findHeader recognises a header such as "id,0,1,2" by its key. To the format, numbered classes make it look like a row.
func (f *keyedFile) findHeader(ctx context.Context) error {
	if f.LineName == "" || !f.Fields[0].Anonymous {
		return nil
	}
	if ok, err := f.next(ctx); !ok {
		return err
	}
	names := make([]string, len(f.Fields))
	for field := range names {
		names[field] = f.id(field)
	}
	if newNameIndex(names).present([]string{f.table.Schema.ID, rowHeader, "id"}) == nil {
		f.again = true
		return nil
	}
	for field, name := range names {
		f.Fields[field] = source.Field{Name: name}
	}
	f.number = 0
	return nil
}

// labelsOnly asks for a file that has no features.
func labelsOnly() wanted { return wanted{Request: array.Request{LabelsOnly: true}} }

// findKey takes the table's id column or else "row" as the key. Without either, the key stays absent.
func (f *keyedFile) findKey() (err error) {
	hasID := f.table.IDs != nil && f.columns.all(f.table.Schema.ID) != nil
	hasRow := f.columns.all(rowHeader) != nil
	switch {
	case hasID && (!hasRow || repeats(f.table.IDs) == 0):
		f.finder.ids = newNameIndex(f.table.IDs)
		f.key, err = f.columns.one(f.table.Schema.ID)
	case hasRow:
		f.key, err = f.columns.one(rowHeader)
	}
	return err
}

// needKey is findKey for a file that must say which rows it means.
func (f *keyedFile) needKey() error {
	if err := f.findKey(); err != nil || f.key != absent {
		return err
	}
	return f.keyError()
}

func (f *keyedFile) keyError() error {
	if f.table.IDs != nil {
		return fmt.Errorf(`it needs a column %s or a column "row" that counts from 0; its columns are %s`, quote(f.table.Schema.ID), some(f.columns.names))
	}
	return badData(`it needs a column "row" that counts from 0, or the data's id column; its columns are %s`, some(f.columns.names)).Trying("id", "")
}

// byNumber reports whether the lines give their rows' numbers.
func (f *keyedFile) byNumber() bool { return f.key != absent && f.finder.ids == nil }

// labelFields returns the field of each of the table's labels. Where the data has no names for them, any names will do.
func (f *keyedFile) labelFields() ([]int, error) {
	labels, others := f.table.Schema.Labels, without(f.columns.counted, []int{f.key})
	fields, err := f.columns.byName("label column", labels)
	if err != nil && labels[0] == positionalLabel(0) && len(others) == len(labels) {
		return others, nil
	}
	return fields, err
}

// each calls add on every line, with the row of the table that it means. No row may come twice.
func (f *keyedFile) each(ctx context.Context, add func(row int) error) error {
	for {
		if ok, err := f.next(ctx); !ok {
			return err
		}
		row, err := f.currentRow()
		if err != nil {
			return err
		}
		if row >= len(f.given) {
			continue // The caller counts the lines that have no row.
		}
		if first := f.given[row]; first != 0 {
			return f.errorAt(f.here(f.key), "is already given in row %d", first)
		}
		f.given[row] = int32(f.number)
		if err := add(row); err != nil {
			return err
		}
	}
}

func (f *keyedFile) currentRow() (int, error) {
	if f.key == absent {
		return f.number - 1, nil
	}
	row := f.number - 1
	f.inOrder = f.inOrder && row < len(f.table.IDs) && string(f.text(f.key)) == f.table.IDs[row]
	if f.inOrder {
		return row, nil
	}
	row, err := f.finder.find(f.id(f.key))
	if err != nil {
		return 0, f.errorAt(f.here(f.key), "%v", err)
	}
	return row, nil
}
