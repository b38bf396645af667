package dataset

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clip2le/clip2le/dataset/internal/source"
)

// isPart reports whether a file belongs to a folder's Parquet or Arrow table: it lies in the folder itself or in
// folders named column=value, and its name does not start with the underscore that marks metadata.
func isPart(name string) bool {
	folders := strings.Split(name, "/")
	plain := slices.ContainsFunc(folders[:len(folders)-1], func(folder string) bool { return !strings.Contains(folder, "=") })
	return hasExtension(name, ".parquet", ".arrow") && !plain && !strings.HasPrefix(path.Base(name), "_")
}

// partition returns the columns and values that a part's folders give it, as Hive, Spark and pandas name them.
func partition(name string) (fields []source.Field, cells []source.Cell) {
	const null = "__HIVE_DEFAULT_PARTITION__"
	unescape := func(text string) string {
		if plain, err := url.PathUnescape(text); err == nil {
			return plain
		}
		return text
	}
	folders := strings.Split(name, "/")
	for _, folder := range folders[:len(folders)-1] {
		column, value, isPartition := strings.Cut(folder, "=")
		if !isPartition {
			continue
		}
		if value == null {
			value = ""
		}
		fields = append(fields, source.Field{Name: unescape(column)})
		cells = append(cells, source.Cell{Text: []byte(unescape(value))})
	}
	return fields, cells
}

// parts reads a folder's Parquet or Arrow files one after another.
type parts struct {
	folder string
	names  []string
	// name is the open file, which in and src read.
	name string
	in   *input
	src  *source.Source
	// fields lists the file's own fields and then those of its partition, whose cells are in added.
	fields []source.Field
	added  []source.Cell
	row    source.Row
}

// parts opens the named files of the folder as one table.
func (o *opening) parts(ctx context.Context, names []string) (*source.Source, error) {
	p := &parts{folder: o.path, names: names}
	o.in.cleanUp = append(o.in.cleanUp, p.close)
	all := &source.Source{}
	// A first pass compares the columns and counts the rows.
	var filled []string
	for len(p.names) > 0 {
		if err := p.advance(ctx); err != nil {
			return nil, err
		}
		if _, err := p.src.Next(); errors.Is(err, io.EOF) {
			continue
		}
		all.Format, all.HuggingFace = p.src.Format+", "+count(len(names), "file"), p.src.HuggingFace
		if filled != nil && !slices.EqualFunc(p.fields, all.Fields, sameField) {
			return nil, fmt.Errorf("%s and %s differ in their columns", quote(filled[0]), quote(p.name))
		}
		all.Fields, all.Rows, filled = p.fields, all.Rows+p.src.Rows, append(filled, p.name)
	}
	if filled == nil {
		return nil, errNoRows
	}
	p.names = filled
	fields := all.Fields
	all.Next = func() (*source.Row, error) { return p.next(ctx, fields) }
	if strings.Contains(filled[0], "=") {
		all.Notef("read the rows partition by partition, which need not be the order in which they were written")
	}
	return all, p.advance(ctx)
}

func sameField(a, b source.Field) bool { return a.Name == b.Name && a.NumberList == b.NumberList }

func (p *parts) next(ctx context.Context, fields []source.Field) (*source.Row, error) {
	for {
		row, err := p.src.Next()
		switch {
		case err == nil && len(p.fields) != len(fields):
			return nil, fmt.Errorf("%s changed while it was read", quote(p.name))
		case err == nil:
			p.row.Cells, p.row.Lists = append(append(p.row.Cells[:0], row.Cells...), p.added...), row.Lists
			return &p.row, nil
		case !errors.Is(err, io.EOF) || len(p.names) == 0:
			return nil, fmt.Errorf("%s: %w", quote(p.name), err)
		}
		if err := p.advance(ctx); err != nil {
			return nil, err
		}
	}
}

// advance opens the next file.
func (p *parts) advance(ctx context.Context) error {
	p.close()
	p.name, p.names = p.names[0], p.names[1:]
	if err := p.openFile(ctx); err != nil {
		return fmt.Errorf("%s: %w", quote(p.name), err)
	}
	p.fields, p.added = slices.Clone(p.src.Fields), nil
	fields, cells := partition(p.name)
	for k, f := range fields {
		// Some writers keep the column in the files too.
		if !slices.ContainsFunc(p.fields, func(own source.Field) bool { return own.Name == f.Name }) {
			p.fields, p.added = append(p.fields, f), append(p.added, cells[k])
		}
	}
	return nil
}

func (p *parts) openFile(ctx context.Context) (err error) {
	if p.in, err = openInput(ctx, filepath.Join(p.folder, p.name)); err != nil {
		return err
	}
	file, err := p.in.whole()
	if err != nil {
		return err
	}
	read := readParquet
	if hasExtension(p.name, ".arrow") {
		read = readArrow
	}
	p.src, err = read(ctx, file)
	return err
}

func (p *parts) close() {
	if p.src != nil && p.src.Close != nil {
		p.src.Close()
	}
	if p.in != nil {
		p.in.close()
	}
	p.src, p.in = nil, nil
}
