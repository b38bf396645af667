package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/experiment/catalogue"
	"github.com/clip2le/clip2le/internal/atomicfile"
	"github.com/clip2le/clip2le/internal/progress"
)

// truthSuffix marks a file that holds the true distributions of the file beside it: NAME-truth.csv for NAME.csv.
const truthSuffix = "-truth"

// setFile is a file that may hold a set.
type setFile struct {
	name, path string
	// benchmark says that this is a set of the field's, which is read in its own way and must be readable.
	benchmark bool
	read      dataset.Options
	// rows is set once the file has been read.
	rows int
}

// filesIn lists the files of a folder, without hidden ones and those that only go with another.
func filesIn(dir string, read dataset.Options) ([]setFile, error) {
	entries, err := os.ReadDir(dir)
	var files []setFile
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		name, _ := splitName(path)
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || name == "" || strings.HasSuffix(name, truthSuffix) {
			continue
		}
		if slices.Contains([]string{".xml", ".onnx", ".md", ".tex", ".json", ".html", ".svg", ".png", ".pdf"}, filepath.Ext(path)) {
			continue
		}
		file := setFile{name: name, path: path, read: read}
		for _, set := range catalogue.Sets() {
			if entry.Name() == set.File() && set.IsAt(path) {
				file = setFile{name: set.Name, path: path, benchmark: true}
			}
		}
		files = append(files, file)
	}
	return files, err
}

// splitName cuts a file's name before its extension, which may be followed by that of a compressor.
func splitName(path string) (name, extension string) {
	base := filepath.Base(path)
	if strings.HasPrefix(base, ".") {
		return "", base
	}
	name = strings.TrimSuffix(strings.TrimSuffix(base, ".gz"), ".bz2")
	name = strings.TrimSuffix(name, filepath.Ext(name))
	return name, base[len(name):]
}

// recoveryFiles lists the files in the data folder and in its folder le.
func (s *session) recoveryFiles() ([]setFile, error) {
	files, err := filesIn(s.Data, s.Read)
	if err != nil {
		return nil, s.noData(err)
	}
	inner, _ := filesIn(filepath.Join(s.Data, "le"), s.Read) // most data folders have none
	return s.chooseFiles(append(files, inner...))
}

func (s *session) noData(err error) error {
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there are no sets in %s; run `clip2le data fetch all`, or name another folder with --data", s.Data)
	}
	return err
}

// chooseFiles gives each file its own name, with benchmarks first, and keeps those that Sets lists.
func (s *session) chooseFiles(files []setFile) ([]setFile, error) {
	if len(files) == 0 {
		return nil, s.noData(nil)
	}
	byName := map[string]setFile{}
	var names []string
	for _, benchmarks := range []bool{true, false} {
		for _, file := range files {
			_, taken := byName[file.name]
			if file.benchmark != benchmarks || taken && benchmarks {
				continue
			}
			if taken {
				file.name, _ = filepath.Rel(s.Data, file.path) // the path was made from s.Data
			}
			byName[file.name], names = file, append(names, file.name)
		}
	}
	for _, set := range catalogue.Sets() {
		same := func(name string) bool { return strings.EqualFold(name, set.Name) }
		if slices.ContainsFunc(s.Sets, same) && !slices.ContainsFunc(names, same) {
			return nil, fmt.Errorf("%s is not in %s; `clip2le data fetch %[1]s` downloads it", set.Name, s.Data)
		}
	}
	names, err := choose("set", s.Sets, names, names)
	chosen := make([]setFile, len(names))
	for i, name := range names {
		chosen[i] = byName[name]
	}
	return chosen, err
}

// admit reads a file with load, and returns nil if it gives no set. That is listed as a
// failure if a set was expected of it. admit fails only if an output would replace a set.
func (s *session) admit(ctx context.Context, file setFile, load func(context.Context) (*dataset.Table, error)) (*dataset.Table, error) {
	table, unread := load(withoutSteps(ctx))
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case unread != nil && !file.benchmark && len(s.Sets) == 0:
		progress.Note(ctx, "left out %s: %v", file.name, unread)
		return nil, nil
	}
	for _, output := range s.Outputs {
		if err := atomicfile.Check(output, file.path, file.truthPath()); err != nil {
			return nil, err
		}
	}
	if unread != nil {
		s.fail(ctx, "%s: %v", file.name, unread)
		return nil, nil
	}
	return table, nil
}

// loadWithTruth reads a set whose true distributions are in its own file, or in the one beside it.
func (f setFile) loadWithTruth(ctx context.Context) (*dataset.Table, error) {
	table, err := dataset.Load(ctx, f.path, f.read)
	if err != nil || table.Truth != nil {
		return table, err
	}
	path := f.truthPath()
	if !exists(path) {
		return nil, fmt.Errorf("it has no true distributions, and there is no %s beside it", filepath.Base(path))
	}
	return table, AddTruth(ctx, table, path)
}

func (f setFile) truthPath() string {
	name, extension := splitName(f.path)
	return filepath.Join(filepath.Dir(f.path), name+truthSuffix+extension)
}

// AddTruth gives the table the true distributions in the file at path, matched by id and label name.
func AddTruth(ctx context.Context, table *dataset.Table, path string) error {
	frame, err := dataset.ReadSoft(ctx, path)
	if err != nil {
		return err
	}
	if table.Truth, err = frame.Align(table); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// mass is the share of a distribution that the set's positive labels just pass.
func (f setFile) mass() float64 { return cmp.Or(f.read.Mass, 0.5) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
