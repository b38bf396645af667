package named

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/scale"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models"
)

const testWidth = 96

// A world has classes whose rows scatter about a direction, and names that point roughly that way.
type world struct {
	Data
	classes []int
}

// newWorld has a class of each size. The rows of a class follow each other.
func newWorld(seed uint64, sizes ...int) world {
	const rowNoise, nameNoise = 2.2, 1.3 // as in real texts, neither a name nor one row is enough
	rng := rand.New(rand.NewPCG(seed, 0))
	near := func(centre []float32, noise float64) []float32 {
		v := slices.Clone(centre)
		for j := range v {
			v[j] += float32(noise * rng.NormFloat64())
		}
		return v
	}
	var w world
	var rows, names [][]float32
	for class, size := range sizes {
		centre := near(make([]float32, testWidth), 1)
		names = append(names, near(centre, nameNoise))
		for range size {
			rows, w.classes = append(rows, near(centre, rowNoise)), append(w.classes, class)
		}
	}
	w.Data = Data{Features: matrix.FromRows(rows), Names: matrix.FromRows(names), Columns: models.TextColumns{scale.Span(0, testWidth)}}
	return w
}

func evenWorld(seed uint64) world { return newWorld(seed, slices.Repeat([]int{30}, 20)...) }

// labels gives the first rows of each class their label.
func (w world) labels(perClass int) Labels {
	shares := matrix.NewDense(len(w.classes), w.Names.Rows)
	for i, class := range w.classes {
		shares.Row(i)[class] = 1
		if i-slices.Index(w.classes, class) >= perClass {
			blank(shares, []int{i})
		}
	}
	return Labels{Shares: shares}
}

func (w world) predictor(t *testing.T) *Predictor {
	t.Helper()
	p, err := New(t.Context(), w.Data)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func (w world) fit(t *testing.T, labels Labels) *Result {
	t.Helper()
	result, err := w.predictor(t).Fit(t.Context(), labels)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// score returns the accuracy and the mean confidence on the rows that have a prediction.
func score(logits *matrix.Dense, classes []int) (accuracy, confidence float64) {
	chances, rows := make([]float32, logits.Cols), 0.0
	for i, class := range classes {
		if !known(logits.Row(i)[0]) {
			continue
		}
		kernel.Softmax(chances, logits.Row(i))
		rows++
		confidence += float64(slices.Max(chances))
		if slices.Index(chances, slices.Max(chances)) == class {
			accuracy++
		}
	}
	return accuracy / rows, confidence / rows
}

func (w world) accuracy(t *testing.T, perClass int) float64 {
	t.Helper()
	accuracy, _ := score(w.fit(t, w.labels(perClass)).Logits, w.classes)
	return accuracy
}

func cosine(a, b []float32) float64 {
	return math.Abs(float64(kernel.Dot(a, b) / length(a) / length(b)))
}
