package export

import (
	"slices"
	"testing"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/internal/testkit"
)

func TestAModelByColumnsHasAnInputForEach(t *testing.T) {
	info := Info{
		Schema: dataset.Schema{
			Features: dataset.Columns{{Name: "age"}, {Name: "coat", Categories: []string{"grey", "red"}}},
			Content:  []dataset.ContentSpec{{Name: "note", Kind: dataset.ContentText}},
			Labels:   []string{"a", "b", "c", "d", "e"},
		},
		Encoders: []Encoder{{Column: "note", Kind: dataset.ContentText, Width: 2}},
	}
	graph := testkit.Must(onnxgraph.Map("softmax", 5, 5, func(g *onnxgraph.Graph, x onnxgraph.Value) onnxgraph.Value { return g.Op("Softmax", x) }))
	served := testkit.Must(testkit.Must(Classifier(Graphs{Head: graph}, info)).ByColumns(Serving{}))
	const want = "inputs (age float [?, 1], coat string [?, 1], note float [?, 2]) and outputs (distribution float [?, 5])"
	if got := testkit.Must(onnxgraph.Parse(served.File)).Signature(); got != want {
		t.Errorf("it has %s", got)
	}
	_, err := Parse(served.File)
	testkit.WantError(t, err, "for other programs")

	info.Schema.Features[0].Name = Distribution
	_, err = testkit.Must(Classifier(Graphs{Head: graph}, info)).ByColumns(Serving{})
	testkit.WantError(t, err, `"distribution"`, "rename")
}

func TestCategoriesMatchInTheirUsualSpellings(t *testing.T) {
	table := categorySpellings([]string{"3", "dark red", "s", "S"})
	var got []float32
	for _, spelling := range []string{"3.0", "DARK RED", "Dark Red", "Dark red", "s", "S"} {
		number, listed := table[spelling]
		if !listed {
			t.Errorf("%q is not listed", spelling)
		}
		got = append(got, number)
	}
	if !slices.Equal(got, []float32{0, 1, 1, 1, 2, 3}) {
		t.Errorf("the spellings have the numbers %v", got)
	}
}

func TestAServedInputKnowsWhatTheFitMet(t *testing.T) {
	coat := columnInput(dataset.Column{Categories: []string{"grey", "red"}, Spellings: map[string]int{"rEd   ": 1}}).lookupTable()
	indoor := columnInput(dataset.Column{Kind: inputBoolean, Spellings: map[string]int{"yEs": 1}}).lookupTable()
	if got := []float32{coat["rEd   "], coat[" Red"], coat["red "], indoor["yEs"], indoor["true "]}; !slices.Equal(got, []float32{1, 1, 1, 1, 1}) {
		t.Errorf("the spellings have the numbers %v", got)
	}
}
