//go:build cgo

package export_test

import (
	"encoding/csv"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"testing"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/export"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/models/pretrained/tiny"
	"github.com/clip2le/clip2le/runtime"
)

// Each kind of model of each version is kept with what `inspect --json` said of it, and what
// `apply` gave for some generated rows. Never write these files again.
func TestModelsOfEveryFormatVersionOpenWhole(t *testing.T) {
	tiny.OwnCache(t)
	for version, rows := range map[string]string{
		"v1":               "v1.csv",
		"v1-no-recode":     "pets.csv",
		"v1-recode":        "pets.csv",
		"v1-learn":         "pets.csv",
		"v1-learn-recoded": "pets.csv",
		"v2":               "reviews.csv", // its encoder has random weights, and lies beside it
	} {
		stem := filepath.Join("testdata", version)
		model, err := export.Load(stem + ".onnx")
		if err != nil {
			t.Fatal(err)
		}
		file, err := os.Open(stem + ".json")
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		type description struct {
			export.Info
			Inputs, Outputs []export.Port
		}
		var want description
		decoder := json.NewDecoder(file)
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&want); err != nil {
			t.Fatal(err)
		}
		got := description{model.Info(), model.Inputs(), model.Outputs()}
		got.Bounds = nil // inspect leaves them out
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s says %+v, want %+v", version, got, want)
		}

		out := filepath.Join(t.TempDir(), "soft.csv")
		if _, err := clip2le.ApplyFile(t.Context(), model, filepath.Join("testdata", rows), out, dataset.Options{}, runtime.Options{}); err != nil {
			t.Fatal(err)
		}
		var values [2][]float32
		for i, path := range []string{out, stem + "-soft.csv"} {
			values[i] = numbers(t, path)
		}
		testkit.Close(t, version, values[0], values[1], 1e-4)
	}
}

// numbers returns the cells of a CSV file, without its header and its ids.
func numbers(t *testing.T, path string) (values []float32) {
	t.Helper()
	file := testkit.Must(os.Open(path))
	defer file.Close()
	for _, row := range testkit.Must(csv.NewReader(file).ReadAll())[1:] {
		for _, cell := range row[1:] {
			values = append(values, float32(testkit.Must(strconv.ParseFloat(cell, 32))))
		}
	}
	return values
}
