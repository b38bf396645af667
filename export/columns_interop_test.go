//go:build interop && cgo

package export_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/export"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/learn"
	"github.com/clip2le/clip2le/runtime"
	"github.com/clip2le/clip2le/train"
)

// The column const_1 has a name that the graph would give to a tensor of its own.
const petColumns = "pet,const_1,coat,size,indoor,born,toys"

// newPets has other spellings, of which the fit meets the oddest, gaps, unseen values and a number far out of range.
const newPets = petColumns + `
a,4.5,Dark Red,3,yes,2020-03-01,"['ball', 'rope']"
b,,dark red,3.0,TRUE,,['BALL']
c,20,GRÜN,,no,2020-07-01,[]
d,9000,,7,,2031-01-01,"['stick', 'kite']"
e,8,blue,1,False,2020-01-01,
f,8,gRey   ,1, yes,2020-01-01,
`

func petTable(t *testing.T, dir string) *dataset.Table {
	t.Helper()
	rng := rand.New(rand.NewPCG(1, 1))
	lines := []string{petColumns + ",kind"}
	for i := range 90 {
		kind := i % 3
		// Each column tells the kind in most rows.
		pick := func(values ...string) string { return values[(kind+rng.IntN(4)/3)%3] }
		lines = append(lines, fmt.Sprintf("p%d,%.1f,%s,%s,%s,2020-0%s-15,%s,%s", i, float64(8*kind)+10*rng.Float64(),
			pick("Dark Red", "Grün", "grey"), pick("1", "2", "3"), pick("yes", "no", "no"), pick("1", "4", "8"),
			pick(`"['ball', 'rope']"`, "['ball']", `"['stick', 'rope']"`), []string{"cat", "dog", "fox"}[kind]))
	}
	lines = append(lines, "odd,20,gRey   ,3,no,2020-08-15,[],fox")
	path := writeFile(t, dir, "pets.csv", []byte(strings.Join(lines, "\n")))
	return testkit.Must(dataset.Load(t.Context(), path, dataset.Options{ID: "pet", Labels: "kind", Categorical: "size"}))
}

func writeFile(t *testing.T, dir, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestInteropAModelByColumnsAgreesWithApply(t *testing.T) {
	dir := t.TempDir()
	table, rows := petTable(t, dir), writeFile(t, dir, "new.csv", []byte(newPets))
	quick := train.Config{Epochs: 5}
	models := map[string]*export.Model{"released": testkit.Must(export.Load("testdata/v1.onnx"))}
	for name, opts := range map[string]clip2le.Options{
		"consensus": {Train: quick},
		"top":       {LabelsAre: enhance.Top, NoRecode: true},
		"votes":     {LabelsAre: enhance.Votes, NoRecode: true},
		"lp":        {Method: enhance.LP{}, HandOver: clip2le.BothCodes, Train: quick},
	} {
		_, model, err := clip2le.Fit(t.Context(), table, opts)
		if err != nil {
			t.Fatal(name, err)
		}
		models[name] = model
	}
	classifier := testkit.Must(learn.Fit(t.Context(), table, learn.Config{Task: learn.Classify, Method: "ce", Options: clip2le.Options{Train: quick}}))
	defer classifier.Close()
	models["learn"] = testkit.Must(classifier.Export())
	models["code"] = testkit.Must(models["lp"].Part(export.FeatureCode))

	args := []string{"testdata/serve.py"}
	var want [][]float32
	for name, model := range models {
		in, out := rows, filepath.Join(dir, name+".csv")
		if name == "released" {
			in = writeFile(t, dir, "old.csv", []byte("pet,weight,coat,indoor,born\na,4,RED,yes,2020-02-01\nb,,blue,,\n"))
		}
		testkit.Must(clip2le.ApplyFile(t.Context(), model, in, out, dataset.Options{}, runtime.Options{}))
		want = append(want, numbers(t, out))
		whole := writeFile(t, dir, name+".onnx", testkit.Must(model.Bytes()))
		args = append(args, whole, writeFile(t, dir, name+"-served.onnx", testkit.Must(model.ByColumns(export.Serving{})).File), in)
	}
	var got [][]float32
	if err := json.Unmarshal(testkit.Python(t, args...), &got); err != nil {
		t.Fatal(err)
	}
	for k := range want {
		testkit.Close(t, filepath.Base(args[1+3*k]), got[k], want[k], 1e-4)
	}
}
