// Package xlsx reads one sheet of an Excel workbook.
package xlsx

import (
	"archive/zip"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/clip2le/clip2le/dataset/internal/cell"
	"github.com/clip2le/clip2le/dataset/internal/layout"
	"github.com/clip2le/clip2le/dataset/internal/source"
	"github.com/clip2le/clip2le/notice"
)

// MaxUnpacked bounds a workbook's unpacked size in bytes.
const MaxUnpacked = 4 << 30

// Matches reports whether a zip archive is a workbook.
func Matches(archive *zip.Reader) bool {
	return slices.ContainsFunc(archive.File, func(f *zip.File) bool { return strings.EqualFold(f.Name, "xl/workbook.xml") })
}

// Read opens the named sheet or, without a name, the only visible sheet that has cells.
func Read(file io.Reader, archive *zip.Reader, name string) (*source.Source, error) {
	var size uint64
	for _, f := range archive.File {
		size += min(f.UncompressedSize64, 1<<40)
	}
	if err := source.Within("bytes when unpacked", size, MaxUnpacked); err != nil {
		return nil, err
	}
	book, err := excelize.OpenReader(file, excelize.Options{UnzipSizeLimit: MaxUnpacked})
	if err != nil {
		return nil, fmt.Errorf("the workbook is damaged: %w", err)
	}
	s := &sheet{book: book}
	src := &source.Source{LineName: "sheet row", Close: s.close}
	if err := s.find(src, archive, name); err != nil {
		s.close()
		return nil, err
	}
	return src, nil
}

// find fills src with the sheet's table.
func (s *sheet) find(src *source.Source, archive *zip.Reader, name string) (err error) {
	if name, err = s.choose(name); err != nil {
		return err
	}
	src.Format = fmt.Sprintf("xlsx, sheet %q", name)
	if s.survey, err = surveySheet(archive, name); err != nil {
		return fmt.Errorf("the workbook is damaged: sheet %q: %w", name, err)
	}
	s.noteSurvey(src)
	if err := s.open(name); err != nil {
		return err
	}
	if err := layout.Find(src, layout.Sheet{Next: s.next, Ragged: true}); err != nil {
		return err
	}
	if src.Mark == cell.Comma {
		src.Mark = cell.Either // Numbers that are stored as numbers always have a point.
	}
	return nil
}

func (s *sheet) noteSurvey(src *source.Source) {
	for _, row := range slices.Sorted(maps.Keys(s.totals)) {
		src.Notef("skipped sheet row %d, which holds totals", row)
	}
	maps.DeleteFunc(s.unworked, func(at position, unworked bool) bool { return !unworked || s.totals[at.row] })
	if len(s.unworked) == 0 {
		return
	}
	first := slices.MinFunc(slices.Collect(maps.Keys(s.unworked)), func(a, b position) int { return cmp.Or(a.row-b.row, a.col-b.col) })
	name, _ := excelize.CoordinatesToCellName(first.col, first.row)
	src.Notes = append(src.Notes, notice.Warnf(source.Layout,
		"took formulas without a stored result as missing: %d, the first in %s; open the workbook in a spreadsheet, calculate it and save it", len(s.unworked), name))
}

type sheet struct {
	*survey
	book *excelize.File
	rows *excelize.Rows
	row  source.Row
	// dates marks the columns whose numbers are shown as dates.
	dates    map[int]bool
	from1904 bool
}

func (s *sheet) close() {
	if s.rows != nil {
		s.rows.Close()
	}
	s.book.Close()
}

// top returns the first rows that have cells.
func (s *sheet) top(name string, count int, raw bool) (top [][]string) {
	rows, err := s.book.Rows(name)
	if err != nil {
		return nil
	}
	defer rows.Close()
	for len(top) < count && rows.Next() {
		if cells, _ := rows.Columns(excelize.Options{RawCellValue: raw}); len(cells) > 0 {
			top = append(top, cells)
		}
	}
	return top
}

func (s *sheet) choose(name string) (string, error) {
	all := s.book.GetSheetList()
	if name != "" {
		if k := slices.IndexFunc(all, func(other string) bool { return cell.Fold(other) == cell.Fold(name) }); k >= 0 {
			return all[k], nil
		}
		return "", whichSheet("no sheet is named %q; the workbook has %q", name, all)
	}
	// A sheet of notes has no row with two cells.
	tables := slices.DeleteFunc(slices.Clone(all), func(name string) bool {
		visible, _ := s.book.GetSheetVisible(name)
		return !visible || len(all) > 1 && !slices.ContainsFunc(s.top(name, 50, true), func(row []string) bool { return len(row) > 1 })
	})
	switch len(tables) {
	case 0:
		return "", whichSheet("no visible sheet holds a table")
	case 1:
		return tables[0], nil
	}
	return "", whichSheet("the workbook has several sheets, %q", tables)
}

// whichSheet returns an error that the user can settle by naming a sheet.
func whichSheet(format string, args ...any) error {
	return notice.Errorf(notice.BadData, format, args...).Trying("sheet", "")
}

func (s *sheet) open(name string) (err error) {
	const sample = 50
	s.dates = map[int]bool{}
	shown, stored := s.top(name, sample, false), s.top(name, sample, true)
	for i := range min(len(shown), len(stored)) {
		for j := range min(len(shown[i]), len(stored[i])) {
			// The last row that has a number in the column decides, since a title may hold a date.
			if _, err := strconv.ParseFloat(stored[i][j], 64); err == nil {
				_, s.dates[j] = cell.ParseDate([]byte(shown[i][j]))
			}
		}
	}
	if props, err := s.book.GetWorkbookProps(); err == nil && props.Date1904 != nil {
		s.from1904 = *props.Date1904
	}
	s.rows, err = s.book.Rows(name)
	return err
}

func (s *sheet) next() (*source.Row, error) {
	if !s.rows.Next() {
		if err := s.rows.Error(); err != nil {
			return nil, fmt.Errorf("the workbook is damaged: %w", err)
		}
		return nil, io.EOF
	}
	cells, err := s.rows.Columns(excelize.Options{RawCellValue: true})
	if s.row.Line++; err != nil {
		return nil, fmt.Errorf("sheet row %d is damaged: %w", s.row.Line, err)
	}
	s.row.Cells, s.row.Bare = s.row.Cells[:0], true // A workbook stores no empty cells.
	if s.totals[s.row.Line] {
		return s.next()
	}
	for j, text := range cells {
		switch {
		case s.unworked[position{j + 1, s.row.Line}]:
			text = ""
		case s.dates[j]:
			text = s.date(text)
		}
		s.row.Cells = append(s.row.Cells, source.TextCell([]byte(text)))
	}
	return &s.row, nil
}

func (s *sheet) date(text string) string {
	if serial, err := strconv.ParseFloat(text, 64); err == nil {
		if t, err := excelize.ExcelDateToTime(serial, s.from1904); err == nil {
			return cell.FormatDate(t.Round(time.Second))
		}
	}
	return text
}
