package head

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/clip2le/clip2le/dataset/synth"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
)

func TestGradients(t *testing.T) {
	table := synth.Table(1, 6, 3, 3)
	table.Labels.Data[1] = float32(math.NaN())
	in := newInputs(Rows{Features: table.Features, Labels: table.Labels, Codes: []*matrix.Dense{testkit.Normal(1, 6, 2)}})
	rng := rand.New(rand.NewPCG(1, 2))
	n := &network{shared: newShared(in, true, rng), specific: newSpecific(in, rng), spread: 0.7}
	params := slices.Concat(n.shared.weights.Params(), n.specific.params())
	for i, p := range params {
		kernel.Axpy(p.Value, 0.1, testkit.Normal(uint64(i), 1, len(p.Value)).Data)
	}
	_, sharedBackward := n.shared.forward(in)
	_, specificBackward := n.specific.forward(n.specific.scaled(in))
	sharedBackward(n.gradient(n.logits(in), table.Truth))
	specificBackward(n.gradient(n.logits(in), table.Truth))
	loss := func() float64 {
		return divergence(n.toDistributions(n.logits(in)), table.Truth) / float64(n.spread*n.spread)
	}
	for _, p := range params {
		size := min(len(p.Value), 40)
		testkit.Gradient(t, "weights", p.Value[:size], p.Grad[:size], loss, 2e-3, 0.03)
	}
}

func TestClassesThatTrainingNeverSaw(t *testing.T) {
	const classes = 150
	rows, target := Rows{Features: testkit.Normal(1, classes, 4), Labels: matrix.NewDense(classes, classes)}, matrix.NewDense(classes, classes)
	for i := range classes {
		rows.Labels.Row(i)[i] = 1
	}
	kernel.Affine(target.Data, 0.8, rows.Labels.Data, 0.2/classes)
	h, heldBack, err := Fit(t.Context(), rows, target, 1)
	if err != nil {
		t.Fatal(err)
	}
	testkit.Close(t, "held-back rows", h.Predict(rows.Take(heldBack)).Data, target.Take(heldBack).Data, 0.02)
}

func TestRowsWithoutLabelsGetWhatTheFeaturesSay(t *testing.T) {
	table := synth.Table(3, 500, 12, 4)
	rows := Rows{Features: table.Features, Labels: table.Labels}
	h, heldBack, err := Fit(t.Context(), rows, table.Truth, 1)
	if err != nil {
		t.Fatal(err)
	}
	want := table.Truth.Take(heldBack)
	miss := kernel.SquaredDistance(h.Predict(rows.Take(heldBack).unlabelled()).Data, want.Data)
	uniform := kernel.SquaredDistance(slices.Repeat([]float32{0.25}, len(want.Data)), want.Data)
	if miss > 0.3*uniform {
		t.Errorf("the squared error is %g, and the uniform distribution's %g", miss, uniform)
	}
}

func TestTheMethodsOwnExpectationCountsOnlyWithoutLabels(t *testing.T) {
	repeated := func(row ...float32) *matrix.Dense { return matrix.FromRows(slices.Repeat([][]float32{row}, 60)) }
	table := synth.Table(2, 60, 4, 2)
	rows, target := Rows{Features: table.Features, Labels: table.Labels, Expected: repeated(0.5, 0.5)}, repeated(0.9, 0.1)
	h, _, err := Fit(t.Context(), rows, target, 1)
	if err != nil {
		t.Fatal(err)
	}
	testkit.Close(t, "with labels", h.Predict(rows).Data, target.Data, 0.05)
	testkit.Close(t, "without", h.Predict(rows.unlabelled()).Data, repeated(0.7, 0.3).Data, 0.05)
}

func TestHeldBackRowsDoNotShapeTheHead(t *testing.T) {
	table := synth.Table(2, 60, 4, 3)
	rows := Rows{Features: table.Features, Labels: table.Labels}
	first, heldBack, err := Fit(t.Context(), rows, table.Truth, 1)
	if err != nil || len(heldBack) != 6 {
		t.Fatal(heldBack, err)
	}
	for _, i := range heldBack {
		copy(table.Truth.Row(i), []float32{1, 0, 0})
	}
	second, _, err := Fit(t.Context(), rows, table.Truth, 1)
	if err != nil {
		t.Fatal(err)
	}
	testkit.Close(t, "prediction", second.Predict(rows).Data, first.Predict(rows).Data, 0)
}
