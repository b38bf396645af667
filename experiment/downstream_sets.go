package experiment

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/internal/reshape"
	"github.com/clip2le/clip2le/learn"
	"github.com/clip2le/clip2le/matrix"
)

// downstreamSets names the field's downstream benchmarks by their usual files. labels is needed where a file declares none.
var downstreamSets = []struct{ name, file, labels string }{
	{"emotions", "emotions.arff", ""}, {"scene", "scene-train.arff", ""}, {"yeast", "yeast.arff", ""},
	{"CAL500", "cal500.arff", ""}, {"medical", "medical.arff", ""}, {"Enron", "Enron.arff.bz2", ""},
	{"corel5k", "Corel5k-sparse.arff", ""},
	{"Lost", "lost.mat", ""}, {"MSRCv2", "MSRCv2.mat", ""}, {"BirdSong", "BirdSong.mat", ""}, {"FG-NET", "FG-NET.mat", ""},
	{"glass", "glass.arff", "last:1"}, {"ecoli", "ecoli.arff", "last:1"}, {"dermatology", "dermatology.arff", "last:1"},
	{"vehicle", "vehicle.arff", "last:1"}, {"segment", "segment.arff", "last:1"},
}

// downstreamDepth is how many levels of folders are searched for benchmarks.
const downstreamDepth = 3

// downstreamFiles lists the files in the data folder, and the benchmarks below it. Any other file below it must be named in Sets.
func (s *session) downstreamFiles() ([]setFile, error) {
	var files []setFile
	err := fs.WalkDir(os.DirFS(s.Data), ".", func(path string, entry fs.DirEntry, err error) error {
		if path != "." && err != nil {
			return nil
		}
		if err != nil || !entry.IsDir() {
			return err
		}
		if path != "." && (strings.HasPrefix(entry.Name(), ".") || strings.Count(path, "/") >= downstreamDepth) {
			return fs.SkipDir
		}
		found, _ := filesIn(filepath.Join(s.Data, path), s.Read) // the walk reports a folder that cannot be read
		for _, file := range found {
			listed := path == "." || len(s.Sets) > 0
			for _, set := range downstreamSets {
				if filepath.Base(file.path) == set.file {
					file, listed = setFile{name: set.name, path: file.path, benchmark: true, read: dataset.Options{Labels: set.labels}}, true
				}
			}
			if listed && !isTestHalf(file.path) {
				files = append(files, file)
			}
		}
		return nil
	})
	if err != nil {
		return nil, s.noData(fmt.Errorf("%s: %w", s.Data, err))
	}
	return s.chooseFiles(files)
}

// Mulan splits a set into NAME-train.arff and NAME-test.arff.
const trainHalf, testHalf = "-train.arff", "-test.arff"

func isTestHalf(path string) bool {
	stem, ok := strings.CutSuffix(path, testHalf)
	return ok && exists(stem+trainHalf)
}

// loadWhole reads a set, and joins its halves if it has two.
func (f setFile) loadWhole(ctx context.Context) (*dataset.Table, error) {
	table, err := dataset.Load(ctx, f.path, f.read)
	stem, split := strings.CutSuffix(f.path, trainHalf)
	if err != nil || !split || !exists(stem+testHalf) {
		return table, err
	}
	rest, err := dataset.Load(ctx, stem+testHalf, f.read)
	if err != nil {
		return nil, err
	}
	if !slices.Equal(table.Schema.Labels, rest.Schema.Labels) || !slices.Equal(table.Schema.Features.EncodedNames(), rest.Schema.Features.EncodedNames()) {
		return nil, errors.New("its training and test files have different columns")
	}
	reshape.Append(table.Features, rest.Features)
	reshape.Append(table.Labels, rest.Labels)
	return &dataset.Table{Features: table.Features, Labels: table.Labels, Schema: table.Schema}, nil
}

// tasksFor returns the tasks that a table's labels suit.
func tasksFor(t *dataset.Table) []learn.Task {
	switch {
	case oneClassPerRow(t.Labels):
		return []learn.Task{learn.Partial, learn.Classify}
	case t.Truth != nil && oneClassPerRow(t.Truth):
		return []learn.Task{learn.Partial}
	}
	return []learn.Task{learn.MultiLabel, learn.SinglePositive}
}

// oneClassPerRow reports whether no row has two positive cells.
func oneClassPerRow(labels *matrix.Dense) bool {
	for i := range labels.Rows {
		positives := 0
		for _, v := range labels.Row(i) {
			if v > 0 {
				positives++
			}
		}
		if positives > 1 {
			return false
		}
	}
	return true
}
