package dataset

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/clip2le/clip2le/dataset/internal/source"
)

// folder reads the first of these that a folder has: a saved data set, Parquet or Arrow files, images, or annotators' files of votes.
func (o *opening) folder(ctx context.Context) (*source.Source, error) {
	if saved, err := savedParts(o.path); err != nil {
		return nil, err
	} else if saved != nil {
		return o.parts(ctx, saved)
	}
	files, err := listFiles(ctx, o.path, "", nil)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(files, func(name string) bool { return strings.HasPrefix(name, "_delta_log/") }) {
		return nil, errors.New("a Delta table cannot be read, since its files may hold rows that were deleted; save it as plain Parquet")
	}
	if tables := slices.DeleteFunc(slices.Clone(files), func(name string) bool { return !isPart(name) }); len(tables) > 0 {
		return o.parts(ctx, tables)
	}
	images := slices.DeleteFunc(slices.Clone(files), func(name string) bool { return !isImage(name) })
	if len(images) == 0 {
		if tables := slices.DeleteFunc(files, func(name string) bool { return !isTextTable(name) }); len(tables) > 0 {
			return o.several(ctx, membersAt(o.path, tables))
		}
		return nil, errFolder
	}
	src := imageTable(images)
	if others := len(files) - len(images); others > 0 {
		src.Notef("skipped %s whose name is not an image's", count(others, "file"))
	}
	return src, nil
}

// listFiles returns the files under root's folder sub, sorted, as paths from root with slashes. It passes over
// hidden names, and follows links unless they lead to one of the enclosing folders.
func listFiles(ctx context.Context, root, sub string, enclosing []fs.FileInfo) ([]string, error) {
	folder := filepath.Join(root, sub)
	self, statErr := os.Stat(folder)
	entries, readErr := os.ReadDir(folder)
	if err := cmp.Or(ctx.Err(), statErr, readErr); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(enclosing, func(outer fs.FileInfo) bool { return os.SameFile(outer, self) }) {
		return nil, nil
	}
	var files []string
	for _, e := range entries {
		name, isFolder := path.Join(sub, e.Name()), e.IsDir()
		if e.Type() == fs.ModeSymlink {
			target, err := os.Stat(filepath.Join(root, name))
			isFolder = err == nil && target.IsDir()
		}
		switch {
		case strings.HasPrefix(e.Name(), "."), e.Name() == "__MACOSX":
		case isFolder:
			inside, err := listFiles(ctx, root, name, append(enclosing, self))
			if err != nil {
				return nil, err
			}
			files = append(files, inside...)
		default:
			files = append(files, name)
		}
	}
	return files, nil
}

var splitName = regexp.MustCompile(`(?i)^(?:train(?:ing)?|test(?:ing)?|val(?:id|idation)?|dev|eval|pred(?:ict)?|unlabell?ed)[-_ ]?(?:set|data|images|\d)?$`)

// unlabelledSplits returns the folders, such as test, that hold images and lie beside a split with a folder for each class.
// A class may be named train or valid too, but then it lies beside other classes.
func unlabelledSplits(images []string) (splits []string) {
	folders, besideClasses := map[string]bool{}, map[string]bool{}
	for _, name := range images {
		folders[path.Dir(name)] = true
	}
	for folder := range folders {
		if split := path.Dir(folder); splitName.MatchString(path.Base(split)) {
			besideClasses[path.Dir(split)] = true
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		if splitName.MatchString(path.Base(folder)) && besideClasses[path.Dir(folder)] {
			splits = append(splits, folder)
		}
	}
	return splits
}

// imageTable has a row for each image: its path as the id, the image, and as its label the folder that it lies in.
func imageTable(images []string) *source.Source {
	src := &source.Source{Format: "folder of images", Rows: len(images), Fields: []source.Field{
		{Name: "file", Role: source.ID, Type: source.TextType},
		{Name: ContentImage, Role: source.Image, Type: source.TextType},
	}}
	unlabelled := unlabelledSplits(images)
	for _, folder := range unlabelled {
		src.Notef("took the images in %s as having no label, since that folder is a split beside others that have classes", quote(folder))
	}
	classOf := func(name string) string {
		if folder := path.Dir(name); folder != "." && !slices.Contains(unlabelled, folder) {
			return path.Base(folder)
		}
		return ""
	}
	var classes []string
	for _, name := range images {
		classes = append(classes, classOf(name))
	}
	classes = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(classes))), func(class string) bool { return class == "" })
	if len(classes) > 0 {
		src.Fields = append(src.Fields, source.Field{Name: "label", Role: source.Label, Type: source.TextType, Categories: classes})
	}
	if deep := slices.IndexFunc(images, func(name string) bool { return strings.Count(name, "/") > 1 && classOf(name) != "" }); deep >= 0 {
		src.Notef("took each image's innermost folder as its class: %s for %s", quote(classOf(images[deep])), quote(images[deep]))
	}
	src.Next = func() (*source.Row, error) {
		if len(images) == 0 {
			return nil, io.EOF
		}
		name := images[0]
		images = images[1:]
		cells := []source.Cell{{Text: []byte(name)}, {Text: []byte(name)}, {Text: []byte(classOf(name))}}
		return &source.Row{Cells: cells[:len(src.Fields)]}, nil
	}
	return src
}
