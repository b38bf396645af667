package dataset

import (
	"encoding/gob"
	"encoding/json"
	"io"
	"iter"
	"math"
	"slices"

	"github.com/clip2le/clip2le/dataset/internal/csv"
	"github.com/clip2le/clip2le/dataset/internal/jsonl"
	"github.com/clip2le/clip2le/dataset/internal/mat"
	"github.com/clip2le/clip2le/dataset/internal/npy"
	"github.com/clip2le/clip2le/dataset/internal/parquet"
	"github.com/clip2le/clip2le/dataset/internal/source"
	"github.com/clip2le/clip2le/matrix"
)

// frameWriter writes one or more frames with the same columns in one format.
type frameWriter func(io.Writer, iter.Seq2[Frame, error]) error

var frameWriters = map[string]frameWriter{
	".csv":     separated(','),
	".tsv":     separated('\t'),
	".jsonl":   records(false),
	".json":    records(true),
	".parquet": writeParquet,
	".npy":     numpy(false),
	".npz":     numpy(true),
	".mat":     writeMAT,
}

const valuesArray = "distribution"

func separated(separator byte) frameWriter {
	return func(w io.Writer, frames iter.Seq2[Frame, error]) error {
		var out *csv.Writer
		for f, err := range frames {
			if err == nil && out == nil {
				if out = csv.NewWriter(w, separator); f.ID != "" {
					out.Text(f.ID)
				}
				out.Text(f.Names...)
				err = out.EndRow()
			}
			for i := 0; err == nil && i < f.Values.Rows; i++ {
				if f.ID != "" {
					out.Text(f.IDs[i])
				}
				out.Numbers(f.Values.Row(i))
				err = out.EndRow()
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
}

func records(asArray bool) frameWriter {
	return func(w io.Writer, frames iter.Seq2[Frame, error]) error {
		out := jsonl.NewWriter(w, asArray)
		for f, err := range frames {
			for i := 0; err == nil && i < f.Values.Rows; i++ {
				out.Begin(nil)
				if f.ID != "" {
					out.Raw(f.ID, idAsJSON(f.IDs[i], f.IDType))
				}
				for j, name := range f.Names {
					out.Number(name, f.Values.Row(i)[j])
				}
				err = out.EndRow()
			}
			if err != nil {
				return err
			}
		}
		return out.Close()
	}
}

// idAsJSON writes an id of the given type as a number if it was one, and otherwise as a string.
func idAsJSON(id, idType string) []byte {
	if slices.Contains([]string{"int32", source.IntegerType, "uint64", "float64"}, idType) {
		if _, number := asNumber(id); number && json.Valid([]byte(id)) {
			return []byte(id)
		}
	}
	return jsonl.Quote(id)
}

func writeParquet(w io.Writer, frames iter.Seq2[Frame, error]) error {
	var out *parquet.Writer
	for f, err := range frames {
		if err != nil {
			return err
		}
		if out == nil {
			out = parquet.NewWriter(w, f.ID, f.IDType, f.Names)
		}
		if err := out.Write(f.IDs, f.Values); err != nil {
			return err
		}
	}
	return out.Close()
}

// withOneIDType gives all frames the type of id that fits them all. Ids from a text file are whole numbers
// only if the very last one is, so frames with such ids wait in a temporary file.
func withOneIDType(frames iter.Seq2[Frame, error]) iter.Seq2[Frame, error] {
	return func(yield func(Frame, error) bool) {
		spool, remove, err := temporary()
		if err != nil {
			yield(Frame{}, err)
			return
		}
		defer remove()
		encoder := gob.NewEncoder(spool)
		idType, passed, waiting := "", 0, 0
		for f, err := range frames {
			if passed+waiting == 0 {
				idType = f.IDType
			}
			if err == nil && (waiting > 0 || idType == source.IntegerType) {
				if f.IDType != idType {
					idType = source.TextType
				}
				waiting++
				if err = encoder.Encode(f); err == nil {
					continue
				}
			}
			passed++
			if !yield(f, err) || err != nil {
				return
			}
		}
		decoder := gob.NewDecoder(io.NewSectionReader(spool, 0, math.MaxInt64))
		for range waiting {
			var f Frame
			err := decoder.Decode(&f)
			f.IDType = idType
			if !yield(f, err) || err != nil {
				return
			}
		}
	}
}

// texts returns the arrays of names and ids that go beside a frame's values.
func (f Frame) texts() []mat.Variable {
	texts := []mat.Variable{{Name: "label_names", Texts: f.Names}}
	if f.ID != "" {
		texts = append(texts, mat.Variable{Name: "ids", Texts: f.IDs}, mat.Variable{Name: "id_name", Texts: []string{f.ID}})
	}
	return texts
}

// numpy keeps the values in a temporary file, since the header must state their number.
func numpy(archive bool) frameWriter {
	return func(w io.Writer, frames iter.Seq2[Frame, error]) error {
		spool, remove, err := temporary()
		if err != nil {
			return err
		}
		defer remove()
		var all Frame
		rows := 0
		for f, err := range frames {
			if err == nil {
				err = npy.WriteValues(spool, f.Values.Data)
			}
			if err != nil {
				return err
			}
			if all.Names, all.ID, rows = f.Names, f.ID, rows+f.Values.Rows; archive {
				all.IDs = append(all.IDs, f.IDs...)
			}
		}
		values := func(w io.Writer) error {
			if err := npy.WriteHeader(w, rows, len(all.Names)); err != nil {
				return err
			}
			_, err := io.Copy(w, io.NewSectionReader(spool, 0, 4*int64(rows)*int64(len(all.Names))))
			return err
		}
		if !archive {
			return values(w)
		}
		members := []npy.Member{{Name: valuesArray, Write: values}}
		for _, v := range all.texts() {
			members = append(members, npy.Member{Name: v.Name, Write: func(w io.Writer) error { return npy.WriteStrings(w, v.Texts) }})
		}
		return npy.WriteArchive(w, members)
	}
}

func writeMAT(w io.Writer, frames iter.Seq2[Frame, error]) error {
	all := Frame{Values: &matrix.Dense{}}
	for f, err := range frames {
		if err != nil {
			return err
		}
		all.Names, all.ID, all.IDs = f.Names, f.ID, append(all.IDs, f.IDs...)
		*all.Values = matrix.Dense{Rows: all.Values.Rows + f.Values.Rows, Cols: f.Values.Cols, Data: append(all.Values.Data, f.Values.Data...)}
	}
	return mat.Write(w, append([]mat.Variable{{Name: valuesArray, Values: all.Values}}, all.texts()...))
}
