package dataset

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clip2le/clip2le/dataset/internal/cell"
	"github.com/clip2le/clip2le/dataset/internal/lists"
	"github.com/clip2le/clip2le/dataset/internal/source"
)

// This file reads several files of votes, one for each annotator, as one long table.

// mostFiles stays below the usual limit on a process's open files, which is 1,024.
const mostFiles = 1000

// fileColumn names the column that holds each line's file, without the extension.
const fileColumn = "annotator_file"

// member is one of several files.
type member struct {
	name string
	open func(context.Context) (*input, error)
}

func isTextTable(name string) bool {
	hidden := strings.HasPrefix(path.Base(name), ".") || strings.HasPrefix(name, "__MACOSX/")
	return !hidden && hasExtension(name, ".jsonl", ".ndjson", ".json", ".csv", ".tsv")
}

// membersAt returns the files with the given paths from a folder, which may be "".
func membersAt(folder string, paths []string) (members []member) {
	for _, name := range paths {
		members = append(members, member{name, func(ctx context.Context) (*input, error) { return openInput(ctx, filepath.Join(folder, name)) }})
	}
	return members
}

// membersIn returns an archive's tables of text. doccano exports such an archive.
func membersIn(archive *zip.Reader) (members []member) {
	for _, f := range archive.File {
		if isTextTable(f.Name) {
			members = append(members, member{f.Name, func(ctx context.Context) (*input, error) { return openArchived(ctx, f) }})
		}
	}
	return members
}

// annotatorNames names each member by its file or, where those repeat, by its path, without the extension.
func annotatorNames(members []member) []string {
	var short, long []string
	for _, m := range members {
		name := packed.ReplaceAllString(filepath.ToSlash(m.name), "")
		name = strings.TrimSuffix(name, path.Ext(name))
		short, long = append(short, path.Base(name)), append(long, name)
	}
	if repeats(short) > 0 {
		return long
	}
	return short
}

// stack reads sources one after another. It has every column that any of them has.
type stack struct {
	all     *source.Source
	sources []*source.Source
	// For each source: its file, its annotator, and where its fields stand among all.
	files, people []string
	places        [][]int
	row           source.Row
}

// several opens files as one source.
func (o *opening) several(ctx context.Context, members []member) (*source.Source, error) {
	if err := source.Within("files of votes", len(members), mostFiles); err != nil {
		return nil, err
	}
	s := &stack{all: &source.Source{Ballots: true}}
	for k, person := range annotatorNames(members) {
		src, err := o.member(ctx, members[k])
		switch {
		case errors.Is(err, source.ErrEmpty) && len(members) > 1:
			s.all.Notef("skipped %s, which is empty", quote(members[k].name))
		case err != nil:
			return nil, fmt.Errorf("%s: %w", quote(members[k].name), err)
		case len(members) == 1:
			return src, nil
		default:
			s.add(src, members[k].name, person)
		}
	}
	if s.sources == nil {
		return nil, errNoRows
	}
	s.all.Format += ", " + count(len(s.sources), "file")
	s.all.Fields = append(s.all.Fields, source.Field{Name: fileColumn, Role: source.FileName, Type: source.TextType})
	s.row.Cells, s.row.Lists = make([]source.Cell, len(s.all.Fields)), make([][]float64, len(s.all.Fields))
	s.all.Next = s.next
	return s.all, nil
}

func (o *opening) member(ctx context.Context, m member) (*source.Source, error) {
	in, err := m.open(ctx)
	if err != nil {
		return nil, err
	}
	o.in.cleanUp = append(o.in.cleanUp, in.close)
	src, err := (&opening{in: in, path: m.name, opts: o.opts, req: o.req, isMember: true}).source(ctx)
	if err == nil && src.Close != nil {
		o.in.cleanUp = slices.Insert(o.in.cleanUp, 0, src.Close)
	}
	return src, err
}

func (s *stack) add(src *source.Source, file, person string) {
	all := s.all
	if s.sources == nil {
		all.Format, all.Tool, all.LineName, all.Mark = src.Format, src.Tool, src.LineName, src.Mark
	}
	if src.Mark != all.Mark {
		all.Mark = cell.Unknown // Each cell must then show its own decimal mark.
	}
	known := newSelector(all.Fields)
	var places []int
	for _, f := range src.Fields {
		found := known.all(f.Name)
		if len(found) != 1 {
			places, all.Fields = append(places, len(all.Fields)), append(all.Fields, f)
			continue
		}
		places = append(places, found[0])
		if first := &all.Fields[found[0]]; !sameType(*first, f) {
			*first = source.Field{Name: first.Name}
		}
	}
	s.sources, s.places = append(s.sources, src), append(s.places, places)
	s.files, s.people = append(s.files, file), append(s.people, person)
}

func sameType(a, b source.Field) bool {
	return a.Type == b.Type && a.Numeric == b.Numeric && a.Tags == b.Tags && a.NumberList == b.NumberList
}

func (s *stack) next() (*source.Row, error) {
	for len(s.sources) > 0 {
		row, err := s.sources[0].Next()
		if err == nil {
			return s.widen(row), nil
		}
		if !errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("%s: %w", quote(s.files[0]), err)
		}
		for _, note := range s.sources[0].Notes {
			s.all.Notef("%s: %s", quote(s.files[0]), note.Text)
		}
		s.sources, s.places, s.files, s.people = s.sources[1:], s.places[1:], s.files[1:], s.people[1:]
	}
	return nil, io.EOF
}

// widen returns a row of the first source with a cell for every column.
func (s *stack) widen(row *source.Row) *source.Row {
	for j := range s.row.Cells {
		s.row.Cells[j], s.row.Lists[j] = source.Cell{Number: math.NaN()}, nil
	}
	for j, place := range s.places[0] {
		switch {
		case s.all.Fields[place].NumberList:
			s.row.Lists[place] = row.Lists[j]
		case s.sources[0].Fields[j].NumberList:
			s.row.Cells[place] = lists.AsTags(row.Lists[j])
		default:
			s.row.Cells[place] = row.Cell(j)
		}
	}
	s.row.Cells[len(s.row.Cells)-1] = source.Cell{Text: []byte(s.people[0])}
	s.row.Blank, s.row.Line, s.row.File = row.Blank, row.Line, s.files[0]
	return &s.row
}
