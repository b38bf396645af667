package dataset

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/clip2le/clip2le/dataset/internal/cell"
	"github.com/clip2le/clip2le/dataset/internal/source"
)

var endsInID = regexp.MustCompile(`(?:[ _.-](?i:id)|[a-z]I[dD])$`)

// idHeaders are the names, as [joinedName] gives them, by which a column says that it holds ids.
var idHeaders = []string{"id", "rowid"}

// namesID reports whether a column's name says that it is no feature.
func namesID(name string) bool {
	return len(name) <= len("row_id") && (slices.Contains(idHeaders, joinedName(name)) || looseName(name) == "index")
}

// idColumn is a column that identifies rows.
type idColumn struct {
	name   string
	values []string
	// kind is a value of [Table.IDType].
	kind string
}

func (d *draft) setID(c idColumn) { d.Schema.ID, d.IDs, d.IDType = c.name, c.values, c.kind }

// adoptSpareID makes the column that is named like an id the table's id, if it has no other.
func (d *draft) adoptSpareID() {
	if d.IDs == nil && d.spareID != nil {
		d.setID(*d.spareID)
		d.notes.drop(noteIDLeftOut)
	}
}

// idReader collects a column of ids.
type idReader struct {
	r      *reader
	field  int
	spare  bool
	values []string
}

func (c *idReader) add() error {
	c.values = append(c.values, c.r.id(c.field))
	return nil
}

// id returns a cell of the current row as an id.
func (r *reader) id(field int) string {
	id := cell.Unguard(string(r.text(field)))
	if given := r.row.Cell(field); given.Text == nil && id != "" && float64(float32(given.Number)) != given.Number {
		id = strconv.FormatFloat(given.Number, 'f', -1, 64) // Unlike a feature, an id needs all its digits.
	}
	return id
}

func (c *idReader) column() idColumn {
	field := c.r.Fields[c.field]
	return idColumn{field.Name, c.values, cmp.Or(field.Type, idType(c.values))}
}

func (c *idReader) finish(d *draft) error {
	column := c.column()
	if c.spare {
		d.spareID = &column
	} else {
		d.setID(column)
	}
	return nil
}

// idType returns the type of ids from a file that declares none: whole numbers, if writing them so changes none.
func idType(ids []string) string {
	for _, id := range ids {
		n, err := strconv.ParseInt(id, 10, 64)
		if err != nil || strconv.FormatInt(n, 10) != id {
			return source.TextType
		}
	}
	return source.IntegerType
}

// rowFinder finds the row of a table that a second file means.
type rowFinder struct {
	// ids is nil if rows are meant by their number.
	ids  *nameIndex
	rows int
}

// find returns the row of a key, or an error that reads on from the key.
func (f rowFinder) find(key string) (int, error) {
	if f.ids == nil {
		return f.byNumber(key)
	}
	found := f.ids.all(key)
	if found == nil {
		found = f.ids.all(categoryName(key))
	}
	switch len(found) {
	case 0:
		return 0, fmt.Errorf("is the id of 0 rows of the data, whose ids are %s", some(f.ids.names))
	case 1:
		return found[0], nil
	}
	return 0, fmt.Errorf("is the id of %s of the data", count(len(found), "row"))
}

func (f rowFinder) byNumber(key string) (int, error) {
	v, err := cell.Number([]byte(key), cell.Unknown)
	switch {
	case err == nil && v == float64(f.rows):
		return 0, fmt.Errorf("is not a row of the data, which has rows 0 to %d; count the rows from 0, not from 1", f.rows-1)
	case err != nil || v != math.Trunc(v) || v < 0 || v > float64(f.rows):
		return 0, badData("is not a row of the data, which has rows 0 to %d", f.rows-1).Trying("id", "")
	}
	return int(v), nil
}

// rowsOf returns where each wanted id is among the given ones, or nil if the two lists are the same.
func rowsOf(wanted, given []string) ([]int, error) {
	if slices.Equal(wanted, given) {
		return nil, nil
	}
	index := newNameIndex(given)
	order := make([]int, len(wanted))
	for i, id := range wanted {
		found := index.all(id)
		if len(found) != 1 {
			return nil, fmt.Errorf("%s with the id %s, where one is needed", count(len(found), "row"), quote(id))
		}
		order[i] = found[0]
	}
	return order, nil
}

// repeats counts the ids that an earlier row has too.
func repeats(ids []string) int {
	seen := make(map[string]struct{})
	for _, id := range ids {
		seen[id] = struct{}{}
	}
	return len(ids) - len(seen)
}
