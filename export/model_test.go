package export

import (
	"reflect"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/internal/onnxgraph"
)

// smallInfo describes softmaxGraph.
var smallInfo = Info{
	Schema:   dataset.Schema{Features: dataset.Columns{{Name: "Größe", Categories: []string{"S", "<L>"}}}, Labels: []string{"Cat", "cat"}},
	Rows:     3,
	Settings: map[string]string{"method": "lp"},
	Notes:    []string{"filled 1 cell"},
	Head:     &HeadScore{Rows: 1, Chebyshev: 0.25},
}

func softmaxGraph(t *testing.T) []byte {
	t.Helper()
	graph, err := onnxgraph.Map("softmax", 2, 2, func(g *onnxgraph.Graph, x onnxgraph.Value) onnxgraph.Value { return g.Op("Softmax", x) })
	if err != nil {
		t.Fatal(err)
	}
	return graph
}

func smallFile(t *testing.T) []byte {
	t.Helper()
	m, err := Classifier(Graphs{Head: softmaxGraph(t)}, smallInfo)
	if err != nil {
		t.Fatal(err)
	}
	data, err := m.Bytes()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestInfoSurvivesTheFile(t *testing.T) {
	m, err := Parse(smallFile(t))
	if err != nil {
		t.Fatal(err)
	}
	want := smallInfo
	want.Format = newestFormat
	if !reflect.DeepEqual(m.Info(), want) {
		t.Errorf("got %+v, want %+v", m.Info(), want)
	}
	if _, err := m.Part(FeatureCode); err == nil || !strings.Contains(err.Error(), "distribution") {
		t.Errorf("a missing part: got %v, want the real outputs", err)
	}
}

func TestEveryCutOffFileIsRefused(t *testing.T) {
	data := smallFile(t)
	for size := range len(data) {
		if _, err := Parse(data[:size]); err == nil || !strings.Contains(err.Error(), "cut off") {
			t.Fatalf("%d of %d bytes: got %v", size, len(data), err)
		}
	}
}

func TestForeignNewerAndDamagedFilesAreRefused(t *testing.T) {
	for want, edit := range map[string]func(map[string]string){
		"another program":    func(m map[string]string) { clear(m) },
		"a newer clip2le":    func(m map[string]string) { m[formatKey] = "99" },
		"no release":         func(m map[string]string) { m[formatKey] = "one" },
		"damaged":            func(m map[string]string) { m[infoKey] = "{" },
		"not describe its g": func(m map[string]string) { m[infoKey] = strings.Replace(m[infoKey], `"Cat",`, "", 1) },
	} {
		file, err := onnxgraph.Parse(smallFile(t))
		if err != nil {
			t.Fatal(err)
		}
		metadata := file.Metadata()
		edit(metadata)
		file.SetMetadata(metadata)
		if _, err := fromFile(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
