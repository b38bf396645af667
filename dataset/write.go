package dataset

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/clip2le/clip2le/dataset/internal/csv"
	"github.com/clip2le/clip2le/dataset/internal/mat"
	"github.com/clip2le/clip2le/dataset/internal/npy"
	"github.com/clip2le/clip2le/internal/atomicfile"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
)

// Frame is a table of results, such as soft labels.
type Frame struct {
	// Names has a name for each column of Values.
	Names  []string
	Values *matrix.Dense
	// ID names the column of IDs, which comes first. Both are empty if the rows have no ids.
	ID  string
	IDs []string
	// IDType is the type that Parquet gives the ids, from [Table.IDType]. By default they are text.
	IDType string
}

func (f Frame) check() error {
	if err := matrix.Check(f.Values); err != nil {
		return err
	}
	if len(f.Names) != f.Values.Cols || f.Values.Cols == 0 {
		return fmt.Errorf("dataset: %s for %s", count(len(f.Names), "name"), count(f.Values.Cols, "column"))
	}
	if (f.ID != "" || f.IDs != nil) && len(f.IDs) != f.Values.Rows {
		return fmt.Errorf("dataset: %s for %s", count(len(f.IDs), "id"), count(f.Values.Rows, "row"))
	}
	return nil
}

// Array is a named matrix.
type Array struct {
	// Name starts with a letter, and has only letters, digits and underscores.
	Name   string
	Values *matrix.Dense
}

// Write writes a frame in the format that the path's extension names: .csv,
// .tsv, .jsonl, .json (each with .gz), .parquet, .npy, .npz or .mat. The path "-" is CSV on
// standard output. NPY holds only the values. NPZ and MAT hold the arrays
// distribution and label_names, and ids and id_name if there are ids.
func Write(path string, frame Frame) error {
	return writeFrames(path, func(yield func(Frame, error) bool) { yield(frame, nil) })
}

// WriteStream is [Write] for frames with the same columns that follow each
// other. If one comes with an error, it returns that and leaves the file as it
// was. Memory stays constant, except that MAT keeps all rows and NPZ the ids.
func WriteStream(path string, frames iter.Seq2[Frame, error]) error {
	if hasExtension(path, ".parquet", ".jsonl", ".json") {
		frames = withOneIDType(frames)
	}
	return writeFrames(path, frames)
}

func writeFrames(path string, frames iter.Seq2[Frame, error]) error {
	extension, err := outputFormat(path)
	if err != nil {
		return err
	}
	return create(path, func(w io.Writer) error { return frameWriters[extension](w, alike(frames)) })
}

// alike passes on frames that fit together, and ends with an error if there is none.
func alike(frames iter.Seq2[Frame, error]) iter.Seq2[Frame, error] {
	return func(yield func(Frame, error) bool) {
		var names []string
		for f, err := range frames {
			if err == nil {
				err = f.check()
			}
			if f.ID == "" && f.IDs != nil {
				f.ID = "id"
			}
			header := append([]string{f.ID}, f.Names...)
			if err == nil && names == nil {
				names, err = header, checkUnique(header)
			} else if err == nil && !slices.Equal(names, header) {
				err = errors.New("dataset: the frames differ in their columns")
			}
			if !yield(f, err) || err != nil {
				return
			}
		}
		if names == nil {
			yield(Frame{}, errors.New("dataset: no frame to write"))
		}
	}
}

var arrayName = regexp.MustCompile(`^[A-Za-z]\w{0,62}$`)

// WriteArrays writes matrices to an .npz or .mat file. In the other formats of
// [Write] they stand side by side, as the columns name_0, name_1 and so on.
func WriteArrays(path string, arrays ...Array) error {
	extension, err := outputFormat(path)
	if err != nil {
		return err
	}
	if len(arrays) == 0 {
		return errors.New("dataset: no array to write")
	}
	var members []npy.Member
	var variables []mat.Variable
	var parts []*matrix.Dense
	var names []string
	for k, a := range arrays {
		if err := matrix.Check(a.Values); err != nil {
			return err
		}
		if !arrayName.MatchString(a.Name) || slices.ContainsFunc(arrays[:k], func(b Array) bool { return b.Name == a.Name }) {
			return fmt.Errorf("dataset: %q cannot name an array, or names two", a.Name)
		}
		members = append(members, npy.Member{Name: a.Name, Write: func(w io.Writer) error {
			return errors.Join(npy.WriteHeader(w, a.Values.Rows, a.Values.Cols), npy.WriteValues(w, a.Values.Data))
		}})
		variables, parts = append(variables, mat.Variable{Name: a.Name, Values: a.Values}), append(parts, a.Values)
		for j := range a.Values.Cols {
			names = append(names, fmt.Sprintf("%s_%d", a.Name, j))
		}
	}
	switch {
	case extension == ".npz":
		return create(path, func(w io.Writer) error { return npy.WriteArchive(w, members) })
	case extension == ".mat":
		return create(path, func(w io.Writer) error { return mat.Write(w, variables) })
	case slices.ContainsFunc(parts, func(p *matrix.Dense) bool { return p.Rows != parts[0].Rows }):
		return notice.Errorf(notice.BadOption, "cannot write %s: arrays of different lengths need .npz or .mat", path)
	}
	return Write(path, Frame{Names: names, Values: matrix.Join(parts...)})
}

// WriteText writes rows of text as CSV, or as TSV if the path says so. A cell
// that a spreadsheet would run as a formula gets an apostrophe before it.
func WriteText(path string, header []string, rows iter.Seq[[]string]) error {
	separator, err := textSeparator(path)
	if err != nil {
		return err
	}
	return create(path, func(w io.Writer) error {
		out := csv.NewWriter(w, separator)
		out.Text(header...)
		if err := out.EndRow(); err != nil {
			return err
		}
		for row := range rows {
			out.Text(row...)
			if err := out.EndRow(); err != nil {
				return err
			}
		}
		return nil
	})
}

// CheckOutput reports why [Write] or [WriteArrays] could not write path, or that path
// is one of the inputs. Call it before the work whose result goes there.
func CheckOutput(path string, inputs ...string) error {
	if path == "-" {
		return nil
	}
	if err := atomicfile.Check(path, inputs...); err != nil {
		return err
	}
	_, err := outputFormat(path)
	return err
}

// CheckTextOutput is [CheckOutput] for [WriteText].
func CheckTextOutput(path string, inputs ...string) error {
	if _, err := textSeparator(path); err != nil {
		return err
	}
	return CheckOutput(path, inputs...)
}

func gzipped(path string) bool { return strings.EqualFold(filepath.Ext(path), ".gz") }

// outputFormat returns a key of frameWriters. A path without an extension, such as a device, is CSV.
func outputFormat(path string) (string, error) {
	if path == "" {
		return "", notice.Errorf(notice.BadOption, "cannot write a file without a name")
	}
	extension := strings.ToLower(filepath.Ext(path))
	if gzipped(path) {
		extension = strings.ToLower(filepath.Ext(path[:len(path)-len(".gz")]))
	}
	if extension == "" || extension == ".txt" {
		extension = ".csv"
	}
	if frameWriters[extension] == nil {
		return "", notice.Errorf(notice.BadOption, "cannot write %s: the name must end in .csv, .tsv, .jsonl, .json, .parquet, .npy, .npz or .mat", path)
	}
	return extension, nil
}

func textSeparator(path string) (byte, error) {
	switch extension, _ := outputFormat(path); extension {
	case ".csv":
		return ',', nil
	case ".tsv":
		return '\t', nil
	}
	return 0, notice.Errorf(notice.BadOption, "cannot write %s: the name must end in .csv or .tsv", path)
}

// create gives the file, or standard output, what write produces.
func create(path string, write func(io.Writer) error) error {
	if path == "-" {
		w := bufio.NewWriterSize(os.Stdout, 1<<16)
		if err := write(w); err != nil {
			return err
		}
		return w.Flush()
	}
	if !gzipped(path) {
		return atomicfile.Write(path, write)
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		z := gzip.NewWriter(w)
		if err := write(z); err != nil {
			return err
		}
		return z.Close()
	})
}
