package calibrate

import (
	"testing"

	"gonum.org/v1/gonum/diff/fd"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
)

func distributions(seed uint64) *matrix.Dense {
	d := testkit.Normal(seed, 6, 5)
	for i := range d.Rows {
		kernel.Softmax(d.Row(i), d.Row(i))
	}
	return d
}

func TestGradient(t *testing.T) {
	truth := distributions(1)
	p := New(distributions(2), dataset.Binarise(truth, 0.5), Prior{Scale: 0.5, Shape: 0.4})
	o := p.newObjective(newExamples([]int{0, 1, 2, 3, 4, 5}, truth))
	var at []float64
	for _, v := range testkit.Normal(3, 1, len(p.deviations)).Data {
		at = append(at, float64(v))
	}
	got := make([]float64, len(at))
	o.gradient(got, at)
	want := fd.Gradient(nil, o.value, at, &fd.Settings{Formula: fd.Central})
	testkit.Close(t, "gradient", got, want, 1e-5)
}

func TestNoRowsChangeNothing(t *testing.T) {
	d := distributions(4)
	p, got := New(d, dataset.Binarise(d, 0.5), Prior{Scale: 1, Shape: 1}), matrix.NewDense(d.Dims())
	p.Apply(got, 0, Change{p.fit(nil), 1})
	testkit.Close(t, "distributions", got.Data, d.Data, 1e-4)
}
