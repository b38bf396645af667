package dataset

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clip2le/clip2le/dataset/internal/cell"
	"github.com/clip2le/clip2le/dataset/internal/source"
)

// This file reads what Hugging Face datasets adds to Arrow and Parquet: its folders, its classes' names and its images.

// savedParts returns the Arrow files of a folder that save_to_disk wrote, or nil for any other folder.
// Only those in its list count, since it may also hold cached results.
func savedParts(folder string) ([]string, error) {
	var saved struct {
		Splits []string
		Files  []struct{ Filename string } `json:"_data_files"`
	}
	for _, name := range []string{"dataset_dict.json", "state.json"} {
		text, err := os.ReadFile(filepath.Join(folder, name))
		if err == nil && json.Unmarshal(text, &saved) != nil || err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, nil // Another program's file has that name.
		}
	}
	var names []string
	for _, f := range saved.Files {
		names = append(names, f.Filename)
	}
	switch outside := func(name string) bool { return !filepath.IsLocal(name) }; {
	case slices.ContainsFunc(slices.Concat(names, saved.Splits), outside):
		return nil, errors.New("the folder's list of files names one outside it")
	case len(saved.Splits) > 1:
		return nil, fmt.Errorf("it holds the splits %s; give the folder of one, such as %s", some(saved.Splits), filepath.Join(folder, saved.Splits[0]))
	case len(saved.Splits) == 1 && filepath.Clean(saved.Splits[0]) != ".":
		inside, err := savedParts(filepath.Join(folder, saved.Splits[0]))
		for _, name := range inside {
			names = append(names, filepath.Join(saved.Splits[0], name))
		}
		return names, err
	}
	return names, nil
}

// feature is what the library's metadata says of a column.
type feature struct {
	kind  string
	names []string
}

// featuresOf returns the described columns by their dotted names. The metadata may be "".
func featuresOf(metadata string) map[string]feature {
	var described struct{ Info struct{ Features any } }
	_ = json.Unmarshal([]byte(metadata), &described) // Without it, the columns are what their types say.
	features := map[string]feature{}
	var walk func(path string, node any)
	walk = func(path string, node any) {
		if list, isList := node.([]any); isList && len(list) == 1 {
			node = list[0]
		}
		object, _ := node.(map[string]any)
		kind, isFeature := object["_type"].(string)
		switch {
		case !isFeature:
			for key, member := range object {
				walk(strings.TrimPrefix(path+"."+key, "."), member)
			}
		case object["feature"] != nil: // a Sequence, a List or a LargeList
			walk(path, object["feature"])
		default:
			f := feature{kind: kind}
			names, _ := object["names"].([]any)
			for _, name := range names {
				f.names = append(f.names, strings.TrimSpace(fmt.Sprint(name)))
			}
			features[path] = f
		}
	}
	walk("", described.Info.Features)
	return features
}

// conversion makes one field of a table out of the stored fields from first on.
type conversion struct {
	first int
	// convert is nil if the stored field stays as it is.
	convert func(row *source.Row, first int) (source.Cell, error)
}

// declareFeatures gives each ClassLabel its names, and makes one field of each file that is stored as its bytes and its path.
func (o *opening) declareFeatures(src *source.Source) {
	features, stored := featuresOf(src.HuggingFace), src.Fields
	fields, conversions := make([]source.Field, 0, len(stored)), make([]conversion, 0, len(stored))
	var classLabels []int
	for j := 0; j < len(stored); j++ {
		f, c := stored[j], conversion{first: j}
		name, isBytes := strings.CutSuffix(f.Name, ".bytes")
		switch names := features[f.Name].names; {
		case isBytes && src.LineName == "" && !f.Tags && j+1 < len(stored) && stored[j+1].Name == name+".path":
			f, c.convert = heldFile(name, features[name].kind), fileCell
			j++
		case names != nil && (f.Numeric || f.NumberList) && !o.schema.numbersClasses(f.Name, names):
			c.convert = classCell(f, names)
			f = source.Field{Name: f.Name, Categories: names, Ordered: true, Tags: f.NumberList}
			classLabels = append(classLabels, len(fields))
		}
		fields, conversions = append(fields, f), append(conversions, c)
	}
	if len(classLabels) == 1 {
		fields[classLabels[0]].Role = source.Label
	}
	if slices.ContainsFunc(conversions, func(c conversion) bool { return c.convert != nil }) {
		src.Fields, src.Next = fields, converted(src.Next, conversions)
	}
}

// numbersClasses reports whether a saved model knows a column's classes by their numbers. A nil schema does not.
func (s *Schema) numbersClasses(column string, names []string) bool {
	if s == nil {
		return false
	}
	known := s.Labels
	if k := slices.IndexFunc(s.Features, func(c Column) bool { return c.Name == column }); k >= 0 {
		known = s.Features[k].Categories
	} else if column != s.LabelColumn && !slices.Contains(s.AnnotatorColumns, column) {
		return false
	}
	return !slices.ContainsFunc(known, func(class string) bool { return !isNumber([]byte(class), cell.Point) || slices.Contains(names, class) })
}

func converted(next func() (*source.Row, error), conversions []conversion) func() (*source.Row, error) {
	out, number := &source.Row{Cells: make([]source.Cell, len(conversions)), Lists: make([][]float64, len(conversions))}, 0
	return func() (*source.Row, error) {
		row, err := next()
		if err != nil {
			return nil, err
		}
		number++
		for j, c := range conversions {
			out.Cells[j], out.Lists[j] = row.Cells[c.first], nil
			if c.first < len(row.Lists) {
				out.Lists[j] = row.Lists[c.first]
			}
			if c.convert == nil {
				continue
			}
			if out.Cells[j], err = c.convert(row, c.first); err != nil {
				return nil, fmt.Errorf("row %d, %w", number, err)
			}
		}
		return out, nil
	}
}

// classCell returns the conversion from a class's number, or a list of them, to names. The number -1 is no class.
func classCell(f source.Field, names []string) func(*source.Row, int) (source.Cell, error) {
	nameOf := func(number float64) (*string, error) {
		switch {
		case number == -1 || math.IsNaN(number):
			return nil, nil
		case number < 0 || number >= float64(len(names)):
			return nil, fmt.Errorf("column %s: %g is not the number of one of its %s", quote(f.Name), number, count(len(names), "class"))
		}
		return &names[int(number)], nil
	}
	return func(row *source.Row, field int) (source.Cell, error) {
		if !f.NumberList {
			name, err := nameOf(exactNumber(row.Cells[field], cell.Point))
			if name == nil {
				return source.Cell{Number: math.NaN()}, err
			}
			return source.Cell{Text: []byte(*name)}, nil
		}
		list := make([]*string, len(row.Lists[field]))
		for k, number := range row.Lists[field] {
			var err error
			if list[k], err = nameOf(number); err != nil {
				return source.Cell{}, err
			}
		}
		if row.Lists[field] == nil || len(list) == 1 && list[0] == nil {
			return source.Cell{Text: []byte("?")}, nil
		}
		text, err := json.Marshal(list)
		return source.Cell{Text: text}, err
	}
}

// heldFile returns the field for files of a kind, which is "" if nothing describes them.
func heldFile(name, kind string) source.Field {
	f := source.Field{Name: name, Type: source.TextType}
	switch kind {
	case "":
	case "Image":
		f.Role = source.Image
	default: // sound, video and the like
		f.Role = source.Aside
	}
	return f
}

// fileCell returns a file's bytes as a data URL or, if it has none, its path.
func fileCell(row *source.Row, first int) (source.Cell, error) {
	if content := row.Cells[first].Text; len(content) > 0 {
		return source.Cell{Text: dataURL(content)}, nil
	}
	return row.Cells[first+1], nil
}

func dataURL(content []byte) []byte {
	return base64.StdEncoding.AppendEncode([]byte("data:"+http.DetectContentType(content)+";base64,"), content)
}
