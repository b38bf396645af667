package dataset

import (
	"bytes"
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/clip2le/clip2le/internal/testkit"
)

const (
	// tinyPNG ends in white space, which must not be trimmed.
	tinyPNG      = "\x89PNG\r\n\x1a\n\x00 "
	savedColumns = `{"info": {"features": {"label": {"names": ["no", "maybe", "yes"], "_type": "ClassLabel"}, "image": {"_type": "Image"}}}}`
)

// arrowBytes returns a stream of two batches, as Hugging Face datasets writes one, or else a compressed file.
func arrowBytes(tb testing.TB, asFile bool) string {
	tb.Helper()
	text, metadata := arrow.BinaryTypes.String, arrow.MetadataFrom(map[string]string{"huggingface": savedColumns})
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "id", Type: arrow.PrimitiveTypes.Int64},
		{Name: "image", Type: arrow.StructOf(arrow.Field{Name: "bytes", Type: arrow.BinaryTypes.Binary, Nullable: true}, arrow.Field{Name: "path", Type: text, Nullable: true}), Nullable: true},
		{Name: "v", Type: arrow.ListOf(arrow.PrimitiveTypes.Float32), Nullable: true},
		{Name: "zip", Type: &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: text}, Nullable: true},
		{Name: "label", Type: arrow.PrimitiveTypes.Int64},
	}, &metadata)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[
		{"id": 7, "image": {"bytes": "`+base64.StdEncoding.EncodeToString([]byte(tinyPNG))+`", "path": "a.png"}, "v": [0.5, 1], "zip": "01", "label": 2},
		{"id": 8, "image": {"bytes": null, "path": "/b.png"}, "v": null, "zip": "1", "label": -1},
		{"id": 9, "image": null, "v": [2, 3], "zip": null, "label": 0}]`))
	must(tb, err)
	var b bytes.Buffer
	if asFile {
		w, err := ipc.NewFileWriter(&b, ipc.WithSchema(schema), ipc.WithLZ4())
		must(tb, err)
		must(tb, w.Write(batch))
		must(tb, w.Close())
		return b.String()
	}
	w := ipc.NewWriter(&b, ipc.WithSchema(schema))
	must(tb, w.Write(batch.NewSlice(0, 1)))
	must(tb, w.Write(batch.NewSlice(1, 3)))
	must(tb, w.Close())
	return b.String()
}

// savedFolder returns a folder of one split, as save_to_disk writes it.
func savedFolder(t *testing.T) string {
	t.Helper()
	splits := file(t, "dataset_dict.json", `{"splits": ["train"]}`)
	state := filepath.Join(filepath.Dir(splits), "train", "state.json")
	must(t, os.Mkdir(filepath.Dir(state), 0o700))
	beside(t, state, "state.json", `{"_data_files": [{"filename": "data-00000-of-00001.arrow"}]}`)
	beside(t, state, "data-00000-of-00001.arrow", arrowBytes(t, false))
	beside(t, state, "cache-1a2b.arrow", arrowBytes(t, false))
	return filepath.Dir(splits)
}

func TestHuggingFaceData(t *testing.T) {
	saved := savedFolder(t)
	for _, path := range []string{file(t, "a.arrow", arrowBytes(t, false)), file(t, "a.feather", arrowBytes(t, true)), saved, filepath.Join(saved, "train")} {
		table := load(t, path, Options{ID: "id"})
		wantEqual(t, "names", []any{table.Schema.Features.EncodedNames(), table.Schema.Labels, table.IDs, table.IDType}, "[[v_0 v_1 zip=01 zip=1] [no maybe yes] [7 8 9] int64]")
		wantRows(t, "features", table.Features, rows{{.5, 1, 1, 0}, {nan, nan, 0, 1}, {2, 3, 0, 0}})
		wantRows(t, "labels", table.Labels, rows{{0, 0, 1}, {nan, nan, nan}, {1, 0, 0}})
		wantEqual(t, "images", table.Content[0].Values, []string{"data:image/png;base64," + base64.StdEncoding.EncodeToString([]byte(tinyPNG)), "/b.png", ""})
		streamed, err := streamAll(t, path, table.Schema, Options{})
		must(t, err)
		wantSameNumbers(t, streamed, table)
	}
	beside(t, filepath.Join(saved, "train"), "dataset_dict.json", `{"splits": ["train", "test"]}`)
	_, err := Load(t.Context(), saved, Options{})
	testkit.WantError(t, err, `the splits "train", "test"; give the folder of one`)
}

func TestAModelOfNumberedClassesReadsAClassLabel(t *testing.T) {
	path := file(t, "a.arrow", arrowBytes(t, false))
	streamed, err := streamAll(t, path, Schema{Features: Columns{{Name: "id"}}, Labels: []string{"0", "2"}, LabelColumn: "label"}, Options{})
	must(t, err)
	wantRows(t, "as labels", streamed.Labels, rows{{0, 1}, {nan, nan}, {1, 0}})
	streamed, err = streamAll(t, path, Schema{Features: Columns{{Name: "label"}}}, Options{})
	must(t, err)
	wantRows(t, "as a feature", streamed.Features, rows{{2}, {-1}, {0}})
}

func TestAnArrowFileThatIsCutOffIsRefused(t *testing.T) {
	for _, asFile := range []bool{false, true} {
		whole := arrowBytes(t, asFile)
		for _, length := range []int{7, len(whole) / 3, len(whole) - 20} {
			_, err := Load(t.Context(), file(t, "a.arrow", whole[:length]), Options{})
			testkit.WantError(t, err, "cut off or damaged")
		}
	}
}

func TestDamageToAnArrowFileNeverEndsTheProgram(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.arrow")
	for _, asFile := range []bool{false, true} {
		whole, refused := arrowBytes(t, asFile), 0
		// Each number in the file becomes huge in turn.
		for at := 11; at < len(whole); at += 4 {
			must(t, os.WriteFile(path, []byte(whole[:at]+"\x7f"+whole[at+1:]), 0o600))
			if _, err := Load(t.Context(), path, Options{}); err != nil {
				refused++
			}
		}
		if refused == 0 {
			t.Error("no damage was noticed")
		}
	}
}
