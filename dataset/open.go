package dataset

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/clip2le/clip2le/dataset/internal/arff"
	"github.com/clip2le/clip2le/dataset/internal/array"
	"github.com/clip2le/clip2le/dataset/internal/arrow"
	"github.com/clip2le/clip2le/dataset/internal/csv"
	"github.com/clip2le/clip2le/dataset/internal/jsonl"
	"github.com/clip2le/clip2le/dataset/internal/libsvm"
	"github.com/clip2le/clip2le/dataset/internal/lines"
	"github.com/clip2le/clip2le/dataset/internal/mat"
	"github.com/clip2le/clip2le/dataset/internal/npy"
	"github.com/clip2le/clip2le/dataset/internal/parquet"
	"github.com/clip2le/clip2le/dataset/internal/source"
	"github.com/clip2le/clip2le/dataset/internal/xlsx"
	"github.com/clip2le/clip2le/notice"
)

// refusals names the kinds of file that people have but that cannot be read, by how they start.
var refusals = []struct{ start, reason string }{
	{"\x89HDF", mat.ErrV73.Error()},
	{"\xd0\xcf\x11\xe0", "an old .xls workbook, or one with a password, cannot be read; save it as .xlsx"},
	{"\xfd7zXZ", "xz cannot be read; unpack the file, or use gzip or bzip2"},
	{"\x28\xb5\x2f\xfd", "zstd cannot be read; unpack the file, or use gzip or bzip2"},
	{"\x1f\x8b", "the file is compressed twice; unpack it once"},
	{"FEA1", "Feather's first version cannot be read; save the table as Parquet, or as Feather again"},
	{"\x80\x04\x95", "a pickle cannot be read; save the table as Parquet, CSV or NPZ"},
	{"\x80\x05\x95", "a pickle cannot be read; save the table as Parquet, CSV or NPZ"},
	{"# Created by Octave", "Octave's text format cannot be read; save with -v7"},
	{"version https://git-lfs", "this is a Git LFS pointer; fetch the file with git lfs pull"},
}

// opening is a file whose format is being found.
type opening struct {
	in   *input
	path string
	opts Options
	req  array.Request
	// schema is that of a saved model, or nil.
	schema *Schema
	// isMember means that the file is one of several.
	isMember bool
}

// wanted is what the caller knows of a file beyond the options.
type wanted struct {
	array.Request
	schema *Schema
	// wholeLists keeps each list of numbers in one field.
	wholeLists bool
}

// open tells a file's format from its content. It returns the options less those that named arrays.
func open(ctx context.Context, path string, opts Options, want wanted) (*reader, Options, error) {
	o := &opening{path: path, opts: opts, req: want.Request, schema: want.schema}
	src, err := o.start(ctx)
	if err != nil {
		o.in.close()
		return nil, opts, err
	}
	r := &reader{Source: src, input: o.in, folder: "."}
	switch {
	case declared(src.Fields, source.Image) != nil:
		r.folder = path
	case rereadable(path):
		r.folder = filepath.Dir(filepath.Clean(path))
	}
	if len(src.Fields) == 0 {
		r.close()
		return nil, opts, errors.New("the file has no columns")
	}
	o.declareFeatures(src)
	declareTool(src, opts)
	r.hasIDs = o.hasIDs(src)
	if err = o.declareListed(ctx, src); err == nil && !want.wholeLists {
		err = o.spreadLists(src)
	}
	if err != nil {
		r.close()
		return nil, opts, err
	}
	if opts.Sheet != "" && !strings.HasPrefix(src.Format, "xlsx") {
		src.Notef("ignored the sheet's name, since the file is not a workbook")
	}
	return r, o.opts, nil
}

// hasIDs reports whether the options, the file or a header say that a column names the rows.
func (o *opening) hasIDs(src *source.Source) bool {
	if src.LineName == "" {
		return false // It only matters for formats that can have blank lines.
	}
	return slices.ContainsFunc(src.Fields, func(f source.Field) bool {
		isIndex := isUnnamed(f) && len(src.Fields) > 1 && src.Fields[0].Name == f.Name
		return isIndex || f.Role == source.ID || strings.EqualFold(f.Name, o.opts.ID) && f.Name != "" || isKeyHeader(f.Name)
	})
}

// start opens a file, a folder, or several files. It leaves an input to be closed, even if it fails.
func (o *opening) start(ctx context.Context) (*source.Source, error) {
	o.in = &input{}
	if o.opts.MoreVotes != nil {
		return o.several(ctx, membersAt("", append([]string{o.path}, o.opts.MoreVotes...)))
	}
	in, err := openInput(ctx, o.path)
	switch {
	case errors.Is(err, errFolder):
		return o.folder(ctx)
	case err != nil:
		return nil, err
	}
	o.in = in
	return o.source(ctx)
}

func (o *opening) source(ctx context.Context) (*source.Source, error) {
	head, err := o.in.Peek(inputBuffer)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	for _, r := range refusals {
		if starts(r.start) {
			return nil, errors.New(r.reason)
		}
	}
	switch {
	case starts("PK\x03\x04"), starts("PK\x05\x06"):
		return o.readWhole(ctx, o.zip)
	case starts(npy.Magic):
		return o.readWhole(ctx, o.npy)
	case starts(parquet.Magic + "\x15"), starts(parquet.Magic) && hasExtension(o.path, ".parquet"):
		return o.readWhole(ctx, readParquet)
	case starts(arrow.FileMagic), starts(arrow.StreamMagic):
		return o.readWhole(ctx, readArrow)
	case starts("MATLAB ") && bytes.IndexByte(head, 0) >= 0, hasExtension(o.path, ".mat"):
		return o.readWhole(ctx, o.mat)
	case hasExtension(o.path, ".parquet", ".arrow", ".feather", ".npy", ".npz", ".xlsx"):
		return nil, fmt.Errorf("the content is not that of a %s file; it is empty, damaged or misnamed", filepath.Ext(o.path))
	}
	return o.text(ctx)
}

// text tells the formats apart that are text.
func (o *opening) text(ctx context.Context) (*source.Source, error) {
	if err := o.in.decode(o.opts.Encoding); err != nil {
		return nil, err
	}
	head, err := o.in.Peek(inputBuffer)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	switch text, _ := io.ReadAll(lines.Decode(bytes.NewReader(head))); {
	case bytes.IndexByte(text, 0) >= 0:
		return nil, badData("it has NUL bytes, so it is neither a known format nor UTF-8 text; save it as CSV in the UTF-8 encoding").Trying("encoding", "utf-16le")
	case jsonl.Matches(text), hasExtension(o.path, ".json", ".jsonl", ".ndjson"):
		return o.readWhole(ctx, jsonl.Read)
	case arff.Matches(text), hasExtension(o.path, ".arff"):
		return arff.Read(o.in)
	case libsvm.Matches(text), hasExtension(o.path, ".libsvm", ".svm", ".svmlight"):
		return o.readWhole(ctx, libsvm.Read)
	case markup.Match(text):
		return nil, errors.New("XML and HTML cannot be read as a table; save it as CSV, JSON Lines or Parquet")
	}
	return csv.Read(o.in, o.req.LabelsOnly && o.req.Rows+o.req.Columns > 0, o.contentNames())
}

// readWhole is for the formats that are not read in one pass from their start.
func (o *opening) readWhole(ctx context.Context, read func(context.Context, *io.SectionReader) (*source.Source, error)) (*source.Source, error) {
	file, err := o.in.whole()
	if err != nil {
		return nil, err
	}
	return read(ctx, file)
}

// contentNames returns the names that columns of text or images are expected to have.
func (o *opening) contentNames() []string {
	names := []string{o.opts.Text, o.opts.Image}
	if o.schema != nil {
		for _, c := range o.schema.Content {
			names = append(names, c.Name)
		}
	}
	return names
}

var (
	markup = regexp.MustCompile(`(?i)^\s*(?:<\?xml|<!doctype|<html)`)
	packed = regexp.MustCompile(`(?i)\.(?:gz|bz2)$`)
)

func hasExtension(path string, extensions ...string) bool {
	for _, extension := range extensions {
		if strings.EqualFold(filepath.Ext(packed.ReplaceAllString(path, "")), extension) {
			return true
		}
	}
	return false
}

func readParquet(_ context.Context, file *io.SectionReader) (*source.Source, error) {
	return guarded(func() (*source.Source, error) { return parquet.Read(file) })
}

func readArrow(_ context.Context, file *io.SectionReader) (*source.Source, error) {
	return guarded(func() (*source.Source, error) { return arrow.Read(file) })
}

func (o *opening) mat(ctx context.Context, file *io.SectionReader) (*source.Source, error) {
	arrays, err := mat.Read(file, file.Size())
	if err != nil {
		return nil, err
	}
	return o.arrays(ctx, "MAT", arrays)
}

func (o *opening) npy(ctx context.Context, file *io.SectionReader) (*source.Source, error) {
	a, err := npy.Read(file)
	if err != nil {
		return nil, err
	}
	return o.arrays(ctx, "NPY", []*array.Array{a})
}

func (o *opening) zip(ctx context.Context, file *io.SectionReader) (*source.Source, error) {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return nil, array.ErrCutOff
	}
	if xlsx.Matches(archive) {
		return guarded(func() (*source.Source, error) { return xlsx.Read(file, archive, o.opts.Sheet) })
	}
	arrays, err := npy.ReadArchive(archive, file.Size())
	if err != nil {
		return nil, err
	}
	if arrays != nil {
		return o.arrays(ctx, "NPZ", arrays)
	}
	if members := membersIn(archive); members != nil && !o.isMember && !slices.ContainsFunc(archive.File, func(f *zip.File) bool { return isImage(f.Name) }) {
		return o.several(ctx, members)
	}
	return nil, errors.New("this zip archive is neither NPZ nor xlsx, nor one of annotators' files; unpack it, or save the table as CSV or xlsx")
}

func (o *opening) arrays(ctx context.Context, format string, arrays []*array.Array) (*source.Source, error) {
	o.req.Features, o.req.Labels, o.req.ID = o.opts.Features, o.opts.Labels, o.opts.ID
	src, err := array.Table(ctx, format, arrays, &o.req)
	o.opts.Features, o.opts.Labels, o.opts.ID = o.req.Features, o.req.Labels, o.req.ID
	return src, err
}

// guarded opens a source that a library reads, and turns that library's panics on damaged files into errors.
func guarded(open func() (*source.Source, error)) (src *source.Source, err error) {
	catch := func(err *error) {
		if cause := recover(); cause != nil {
			*err = fmt.Errorf("%w: %v", array.ErrCutOff, cause)
			if refusal, is := cause.(*notice.Error); is {
				*err = refusal
			}
		}
	}
	defer catch(&err)
	if src, err = open(); err == nil {
		next := src.Next
		src.Next = func() (row *source.Row, err error) {
			defer catch(&err)
			return next()
		}
	}
	return src, err
}
