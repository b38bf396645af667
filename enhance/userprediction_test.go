package enhance

import (
	"math"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/matrix"
)

func TestEveryFormOfAPredictionGivesItsProbabilities(t *testing.T) {
	none, never := float32(math.NaN()), float32(math.Inf(-1))
	for form, rows := range map[string][][]float32{
		"probabilities": {{0.8, 0.2}, {none, none}, {0, 1}},
		"percentages":   {{80, 20}, {none, none}, {0, 100}},
		"logits":        {{3 + 2*math.Ln2, 3}, {none, none}, {-4, 4}},
		"logarithms":    {{float32(math.Log(0.8)), float32(math.Log(0.2))}, {none, none}, {never, 0}},
	} {
		p, err := NewPrediction(form, matrix.FromRows(rows), false)
		if err != nil {
			t.Fatal(err)
		}
		first, last := make([]float32, 2), make([]float32, 2)
		kernel.Softmax(first, p.Logits.Row(0))
		kernel.Softmax(last, p.Logits.Row(2))
		right := math.Abs(float64(first[0])-0.8) < 1e-5 && last[0] > 0 && last[0] <= 0.01 && math.IsNaN(float64(p.Logits.Row(1)[0]))
		if !right {
			t.Errorf("%s give the logits %v", form, p.Logits.Data)
		}
	}
}

func TestATagsProbabilityBecomesItsLogOdds(t *testing.T) {
	p, err := NewPrediction("tags", matrix.FromRows([][]float32{{0.5, 0.8, 1}}), true)
	if err != nil {
		t.Fatal(err)
	}
	for j, want := range []float64{0, math.Log(4), math.Log(100)} {
		if near := math.Abs(float64(p.Logits.Data[j])-want) < 1e-5; !near {
			t.Errorf("the logits are %v", p.Logits.Data)
		}
	}
}

func TestBadPredictionsAreRefused(t *testing.T) {
	none := float32(math.NaN())
	for part, rows := range map[string][][]float32{
		"most rows hold probabilities": {{0.8, 0.2}, {1.3, 0.1}, {0.5, 0.5}},
		"or NaN for all":               {{0.8, none}},
		"no row has a prediction":      {{none, none}},
	} {
		if _, err := NewPrediction("mine", matrix.FromRows(rows), false); err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want an error with %q", err, part)
		}
	}
}
