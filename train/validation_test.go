package train

import (
	"slices"
	"testing"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
)

// crossed returns normal features, and two labels that are positive where two of the first three columns agree in sign.
func crossed(rows, features int) (x, y *matrix.Dense) {
	x, y = testkit.Normal(1, rows, features), matrix.NewDense(rows, 2)
	for i := range rows {
		for j := range 2 {
			if x.Row(i)[j]*x.Row(i)[j+1] > 0 {
				y.Row(i)[j] = 1
			}
		}
	}
	return x, y
}

func helps(t *testing.T, r *Recoder) bool { return testkit.Must(r.Helps(t.Context())) }

func TestTheCodeHelpsWhereFewColumnsMatter(t *testing.T) {
	x, y := crossed(2500, 20)
	r := fit(t, x, y, Config{StopIfUseless: true})
	if !helps(t, r) || slices.Min(r.Relevance[:3]) < 5*slices.Max(r.Relevance[3:]) {
		t.Errorf("helps: %v; relevance %.2f", helps(t, r), r.Relevance)
	}
	testkit.Close(t, "mean relevance", []float32{kernel.Sum(r.Relevance) / 20}, []float32{1}, 1e-5)
}

func TestTrainingEndsOnceTheCodeIsSeenNotToHelp(t *testing.T) {
	x, y := signs(1, 1000, 12, 12)
	// Four values cannot carry twelve independent labels, though the loss goes on falling.
	cfg := Config{CodeWidth: 4, BatchSize: 16, LearningRate: 1e-4, StopIfUseless: true}
	steps := newSchedule(cfg, 900).steps
	if r := fit(t, x, y, cfg); helps(t, r) || len(r.History) != (hurdles[0].steps+steps-1)/steps || r.BestEpoch != len(r.History)-1 {
		t.Errorf("helps: %v; epoch %d of %d was best", helps(t, r), r.BestEpoch, len(r.History))
	}
}

func TestCopiesAreHeldBackTogether(t *testing.T) {
	x, _ := signs(1, 200, 10, 3)
	_, unrelated := signs(2, 200, 3, 3)
	twice := slices.Concat(sequence(0, 200), sequence(0, 200))
	r := fit(t, x.Take(twice), unrelated.Take(twice), Config{})
	for _, i := range r.HeldBack {
		if !slices.Contains(r.HeldBack, (i+200)%400) {
			t.Errorf("row %d is held back without its copy", i)
		}
	}
	if len(r.HeldBack) == 0 || helps(t, r) {
		t.Errorf("%d rows were held back, and helps is %v on random labels", len(r.HeldBack), helps(t, r))
	}
}

func TestEmptySparseColumnsGetNoWeights(t *testing.T) {
	x, y := words(20, 100_000, 2, 2)
	r := fit(t, x, y, Config{Epochs: 1})
	if first := len(r.features.Params()[0].Value); first > 40*128 {
		t.Errorf("the first layer has %d weights for 40 values", first)
	}
}
