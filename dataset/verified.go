package dataset

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/clip2le/clip2le/dataset/internal/cell"
	"github.com/clip2le/clip2le/internal/suggest"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
)

// labelHeader names the column of a verified row's label.
const labelHeader = "label"

// Verified holds the labels that the user has checked, as their file has them. It is not safe for concurrent use.
type Verified struct {
	Notices []notice.Note

	table *Table
	tags  bool
	// header names the file's columns, among which key and label are the two that matter.
	header     []string
	key, label int
	byNumber   bool
	lines      []verifiedLine
}

// verifiedLine is one line of the file.
type verifiedLine struct {
	row int
	// labels rises. It is nil if the line has no label yet, and empty for a row without tags.
	labels []int
	// cells holds all the line's text, so that the user's own columns are written back.
	cells []string
}

// NewVerified returns an empty list for t's rows. Its file will give them by their ids, if those tell all rows apart.
func NewVerified(t *Table) *Verified {
	v := &Verified{table: t, tags: t.HasTags(), header: []string{t.Schema.ID, labelHeader}, key: 0, label: 1}
	if t.IDs == nil || repeats(t.IDs) > 0 || looseName(t.Schema.ID) == labelHeader {
		v.header[v.key], v.byNumber = rowHeader, true
	}
	return v
}

// LoadVerified reads the labels that the user has checked. The file has t's id column or a column "row", which
// counts from 0, and a column "label" with a class or some tags. It may be empty, and may have other columns.
func LoadVerified(ctx context.Context, path string, t *Table) (*Verified, error) {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() == 0 {
		return NewVerified(t), nil
	}
	var v *Verified
	want := labelsOnly()
	want.wholeLists = true
	err := readKeyed(ctx, path, t, want, func(f *keyedFile) error {
		v = NewVerified(t)
		return v.read(ctx, f)
	})
	if err != nil {
		return nil, err
	}
	return v, nil
}

func (v *Verified) read(ctx context.Context, f *keyedFile) (err error) {
	if err := f.needKey(); err != nil {
		return err
	}
	column := labelHeader
	if own := v.table.Schema.LabelColumn; own != "" && f.columns.all(labelHeader) == nil && f.columns.all(own) != nil {
		column = own
	}
	if v.label, err = f.columns.one(column); err != nil {
		return err
	}
	v.header, v.key, v.byNumber = f.columns.names, f.key, f.byNumber()
	names := newDictionary(v.table.Schema.Labels)
	err = f.each(ctx, func(row int) (err error) {
		line := verifiedLine{row: row}
		for field := range f.Fields {
			line.cells = append(line.cells, f.exactText(field))
		}
		line.labels, err = v.readLabels(f, names, strings.TrimSpace(line.cells[v.label]))
		v.lines = append(v.lines, line)
		return err
	})
	if err != nil {
		return err
	}
	if skipped := len(v.lines) - v.Len(); skipped > 0 {
		note := notice.Notef(noteUnknown, "took %s without a label as not verified", count(skipped, "line"))
		if v.tags {
			note.Text += "; write [] for a row that has no tags"
		}
		v.Notices = append(v.Notices, note)
	}
	return nil
}

// readLabels returns the labels that the current line names, or nil if its cell is missing.
func (v *Verified) readLabels(f *keyedFile, names *dictionary, text string) ([]int, error) {
	if j, ok := names.lookUp(text); ok {
		return []int{j}, nil
	}
	if cell.Missing([]byte(text)) {
		return nil, nil
	}
	tags, err := splitTags(text, findSeparator([]string{text}, v.table.Schema.tagSeparators()))
	if err != nil {
		return nil, f.errorAt(f.here(v.label), "%v", err)
	}
	labels := []int{}
	for _, tag := range tags {
		j, ok := names.lookUp(tag)
		if !ok {
			return nil, f.errorAt(f.here(v.label), "is not among the data's labels, %s%s", some(names.names), suggest.Hint(tag, names.names))
		}
		labels = append(labels, j)
	}
	slices.Sort(labels)
	if labels = slices.Compact(labels); len(labels) != 1 && !v.tags {
		return nil, f.errorAt(f.here(v.label), "names %s, but each row of the data has one class", count(len(labels), "label"))
	}
	return labels, nil
}

// Rows returns the verified rows, which count from 0, in the file's order.
func (v *Verified) Rows() (rows []int) {
	for _, line := range v.lines {
		if line.labels != nil {
			rows = append(rows, line.row)
		}
	}
	return rows
}

// Len counts the verified rows.
func (v *Verified) Len() int { return len(v.Rows()) }

// Values returns the 0/1 labels of each of [Verified.Rows].
func (v *Verified) Values() *matrix.Dense {
	values := matrix.NewDense(v.Len(), len(v.table.Schema.Labels))
	at := 0
	for _, line := range v.lines {
		if line.labels == nil {
			continue
		}
		for _, j := range line.labels {
			values.Row(at)[j] = 1
		}
		at++
	}
	return values
}

// lineOf returns the index of a row's line, or -1.
func (v *Verified) lineOf(row int) int {
	return slices.IndexFunc(v.lines, func(line verifiedLine) bool { return line.row == row })
}

// Labels returns a row's verified labels, and whether it has any. The caller must not change them.
func (v *Verified) Labels(row int) (labels []int, verified bool) {
	if at := v.lineOf(row); at >= 0 {
		labels = v.lines[at].labels
	}
	return labels, labels != nil
}

// Set verifies a row of the table as having the given labels, which are distinct.
func (v *Verified) Set(row int, labels []int) {
	at := v.lineOf(row)
	if at < 0 {
		at = len(v.lines)
		v.lines = append(v.lines, verifiedLine{row: row, cells: make([]string, len(v.header))})
		v.lines[at].cells[v.key] = v.keyOf(row)
	}
	line := &v.lines[at]
	line.labels = append([]int{}, labels...)
	slices.Sort(line.labels)
	line.cells[v.label] = v.table.Schema.labelText(line.labels)
}

func (v *Verified) keyOf(row int) string {
	if v.byNumber {
		return strconv.Itoa(row)
	}
	return v.table.IDs[row]
}

// Remove takes back a row's verified labels. Its line stays if the user has written something else in it.
func (v *Verified) Remove(row int) {
	at := v.lineOf(row)
	if at < 0 {
		return
	}
	line := &v.lines[at]
	line.labels, line.cells[v.label] = nil, ""
	for field, text := range line.cells {
		if field != v.key && text != "" {
			return
		}
	}
	v.lines = slices.Delete(v.lines, at, at+1)
}

// Save replaces the file, all at once, with CSV or TSV as [WriteText] writes it.
func (v *Verified) Save(path string) error {
	return WriteText(path, v.header, func(yield func([]string) bool) {
		for _, line := range v.lines {
			if !yield(line.cells) {
				return
			}
		}
	})
}
