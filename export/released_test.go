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

// A releasedModel lies in testdata with what `inspect --json` said of it, as NAME.json, and what
// `apply` gave for some generated rows, as NAME-soft.csv. Never write these files again.
type releasedModel struct {
	name, rows, votes string
	// unlabelled holds rows without labels, for which `apply` gave NAME-unlabelled.csv.
	unlabelled string
}

var releasedModels = []releasedModel{
	{name: "v1", rows: "v1.csv"},
	{name: "v1-no-recode", rows: "pets.csv"},
	{name: "v1-recode", rows: "pets.csv"},
	{name: "v1-learn", rows: "pets.csv"},
	{name: "v1-learn-recoded", rows: "pets.csv"},
	{name: "v2", rows: "reviews.csv"}, // its text encoder has random weights, and lies beside it
	{name: "v3", rows: "reviews.csv"},
	// That release wrote format 1 or 2, by what the model needed.
	{name: "1a4d352-votes", rows: "pets-untagged.csv", votes: "pets-votes.csv", unlabelled: "pets-untagged.csv"},
	{name: "1a4d352-consensus", rows: "pets.csv", unlabelled: "pets-untagged.csv"},
	{name: "1a4d352-top", rows: "pets.csv", unlabelled: "pets-untagged.csv"},
	{name: "1a4d352-lp", rows: "pets.csv", unlabelled: "pets-untagged.csv"},
	{name: "1a4d352-learn", rows: "pets.csv"},
	{name: "1a4d352-recode", rows: "pets.csv"},
}

func TestModelsOfEveryFormatVersionOpenWhole(t *testing.T) {
	tiny.OwnCache(t)
	for _, released := range releasedModels {
		t.Run(released.name, func(t *testing.T) {
			stem := filepath.Join("testdata", released.name)
			model := testkit.Must(export.Load(stem + ".onnx"))
			checkDescription(t, model, stem+".json")
			var read dataset.Options
			if released.votes != "" {
				read.Votes = filepath.Join("testdata", released.votes)
			}
			checkOutput(t, model, released.rows, read, stem+"-soft.csv")
			if released.unlabelled != "" {
				checkOutput(t, model, released.unlabelled, dataset.Options{}, stem+"-unlabelled.csv")
			}
		})
	}
}

// checkDescription compares all that the model says of itself with the JSON file.
func checkDescription(t *testing.T, model *export.Model, path string) {
	t.Helper()
	type description struct {
		export.Info
		Inputs, Outputs []export.Port
	}
	file := testkit.Must(os.Open(path))
	defer file.Close()
	var want description
	decoder := json.NewDecoder(file)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&want); err != nil {
		t.Fatal(err)
	}
	got := description{model.Info(), model.Inputs(), model.Outputs()}
	got.Bounds = nil // inspect leaves them out
	if !reflect.DeepEqual(got, want) {
		t.Errorf("it says %+v, want %+v", got, want)
	}
}

// checkOutput applies the model to a file in testdata, and compares the result with the file at want.
func checkOutput(t *testing.T, model *export.Model, rows string, read dataset.Options, want string) {
	t.Helper()
	out := filepath.Join(t.TempDir(), "soft.csv")
	if _, err := clip2le.ApplyFile(t.Context(), model, filepath.Join("testdata", rows), out, read, runtime.Options{}); err != nil {
		t.Fatal(err)
	}
	testkit.Close(t, want, numbers(t, out), numbers(t, want), 1e-4)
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
