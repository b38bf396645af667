package dataset

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/clip2le/clip2le/dataset/internal/cell"
	"github.com/clip2le/clip2le/dataset/internal/source"
	"github.com/clip2le/clip2le/internal/progress"
	"github.com/clip2le/clip2le/notice"
)

// reader walks the rows of an open file, and knows where it is.
type reader struct {
	*source.Source
	input *input
	// folder is what the paths of images are relative to.
	folder string
	// row is the current row, and number counts it from 1.
	row    *source.Row
	number int
	// again makes next return the current row once more.
	again bool
	// hasIDs means that a column names the rows, so that one with only empty cells is none of them.
	hasIDs bool
	// forced marks the fields that the user declared categorical.
	forced map[int]bool
	// What reading has changed, for the notes.
	missing, noCategory, unseen, unseenLabels, missingWords tally
	unknownLabels, emptyTags, blankRows                     int
}

// next moves to the next row, and reports whether there is one.
func (r *reader) next(ctx context.Context) (bool, error) {
	if r.again {
		r.again = false
		return true, nil
	}
	if r.number%(1+(1<<18)/(len(r.Fields)+64)) == 0 {
		if err := progress.Step(ctx, "reading", r.number, r.expected()); err != nil {
			return false, err
		}
	}
	row, err := r.Next()
	for err == nil && row.Blank && r.hasIDs {
		r.blankRows++
		row, err = r.Next()
	}
	if err == nil && row.Blank {
		r.blankRows++
	}
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	r.row = row
	r.number++
	return err == nil, err
}

// expected returns the number of rows, a guess that errs on the high side, or 0.
func (r *reader) expected() int {
	if share := r.input.share(); r.Rows == 0 && share > 0 {
		return int(min(float64(r.number)/share*1.25, source.MaxRows))
	}
	return r.Rows
}

func (r *reader) close() {
	if r.Close != nil {
		r.Close()
	}
	r.input.close()
}

// place is a cell that a message may have to name.
type place struct {
	row, line, field int
	text, file       string
}

func (p place) found() bool { return p.row > 0 }

// here returns the place of a field in the current row.
func (r *reader) here(field int) place {
	return place{r.number, r.row.Line, field, string(r.text(field)), r.row.File}
}

func (r *reader) rowName(p place) string {
	switch {
	case r.LineName == "":
		return fmt.Sprintf("row %d", p.row)
	case p.file != "":
		return fmt.Sprintf("%s %d of %s", r.LineName, p.line, quote(p.file))
	}
	return fmt.Sprintf("row %d (%s %d)", p.row, r.LineName, p.line)
}

// errorAt returns an error that starts with the cell's row, column and value.
func (r *reader) errorAt(p place, format string, args ...any) *notice.Error {
	return badData("%s, column %s: %s %s", r.rowName(p), quote(r.Fields[p.field].Name), quote(p.text), fmt.Sprintf(format, args...))
}

// text returns a cell of the current row as text.
func (r *reader) text(field int) []byte {
	c := r.row.Cell(field)
	switch {
	case c.Text != nil:
		return c.Text
	case math.IsNaN(c.Number):
		return []byte{}
	case c.Number == math.Trunc(c.Number) && math.Abs(c.Number) < 1e18:
		return strconv.AppendInt(nil, int64(c.Number), 10)
	}
	return strconv.AppendFloat(nil, c.Number, 'g', -1, 32)
}

var errRange = errors.New("is infinite or too large; leave the cell empty if the value is unknown")

// value returns a cell of the current row as a number, or NaN if it is missing.
func (r *reader) value(field int) (float32, error) {
	c := r.row.Cell(field)
	v := c.Number
	if c.Text != nil {
		var err error
		if v, err = cell.Number(c.Text, r.Mark); err != nil {
			if cell.Missing(c.Text) || cell.Placeholder(c.Text) {
				return nan, nil
			}
			return 0, err
		}
	}
	if math.Abs(v) > math.MaxFloat32 {
		return 0, errRange
	}
	return float32(v), nil
}

// flag is [reader.value] that also reads yes and no.
func (r *reader) flag(field int) (float32, error) {
	if ready := r.row.Numbers; ready != nil && !isNaN(ready[field]) {
		return ready[field], nil
	}
	text := r.row.Cell(field).Text
	if len(text) == 1 && text[0]-'0' <= 9 {
		return float32(text[0] - '0'), nil
	}
	if len(text) > 0 && text[0] > '9' {
		if v, ok := cell.Bool(text); ok {
			return v, nil
		}
	}
	return r.value(field)
}

const unseenLabels = "left out %s that the model has not seen: %s"

// withOwnNotes returns the format's notes, then the given ones, and then those on what reading has changed.
func (r *reader) withOwnNotes(given notes) notes {
	n := slices.Concat(notes(r.Notes), given)
	switch {
	case r.blankRows > 0 && r.hasIDs:
		n.addf(source.Layout, "skipped %s without an id or any other value", count(r.blankRows, "row"))
	case r.blankRows > 0:
		n.addf(source.Layout, "took %s as having only missing values, so that each result stays beside its row", count(r.blankRows, "empty row"))
	}
	r.missing.report(&n, noteMissing, "missing feature cell", "filled %s with the column's mean, in %s")
	r.noCategory.report(&n, noteMissing, "missing cell", "filled %s with none of the column's categories, in %s")
	r.unseen.report(&n, noteUnseen, "cell", "found a category that the model has not seen in %s, and set none of the known ones, in %s")
	r.unseenLabels.report(&n, noteUnseen, "label", unseenLabels)
	r.missingWords.report(&n, noteMissing, "label cell", "took %s of %s as missing; if that is a class, give it another name")
	if r.unknownLabels > 0 {
		n.addf(noteUnknown, "took %s as unknown, not as 0", count(r.unknownLabels, "missing label cell"))
	}
	if r.emptyTags > 0 {
		n.addf(noteUnknown, "took %s of tags as having no label; write ? where the labels are unknown", count(r.emptyTags, "empty cell"))
	}
	return n
}
