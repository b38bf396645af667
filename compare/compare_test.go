package compare

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/stat"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/dataset/synth"
	"github.com/clip2le/clip2le/internal/duplicate"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/pipeline"
)

// firstColumns is a backbone that keeps so many columns.
type firstColumns struct {
	models.Frozen
	count int
}

func (f firstColumns) Encode(_ context.Context, x matrix.Matrix) (*matrix.Dense, error) {
	dense := matrix.ToDense(x)
	kept := matrix.NewDense(dense.Rows, f.count)
	for i := range kept.Rows {
		copy(kept.Row(i), dense.Row(i))
	}
	return kept, nil
}

func keeping(name string, columns int) Variant {
	return Variant{Name: name, Options: pipeline.Options{NoRecode: true, Backbone: firstColumns{count: columns}}}
}

func TestAWorseEncoderIsFoundAndAnEqualOneIsNoise(t *testing.T) {
	table := synth.Table(1, 240, 6, 4)
	for _, table := range []*dataset.Table{table, synth.Voted(table, 1, 5)} {
		r := testkit.Must(Run(t.Context(), table, []Variant{keeping("one", 1), keeping("all", 6), keeping("same", 6)}, 4, 0))
		same, one := r.Scores[1], r.Scores[2]
		if r.Best != "all" || same.Behind != 0 || !same.Noise || one.Name != "one" || one.Noise || r.Scores[3].Name != ratesName {
			t.Errorf("scores %+v", r.Scores)
		}
		if want := "The difference between all and same is noise"; !strings.HasPrefix(r.Verdict, want) {
			t.Errorf("verdict %q", r.Verdict)
		}
	}
}

func TestCopiesDoNotGiveRandomLabelsAway(t *testing.T) {
	const rows, classes = 120, 3
	table, rng := synth.Table(1, rows, 6, classes), rand.New(rand.NewPCG(1, 0))
	labels := matrix.NewDense(rows, classes)
	for i := range rows {
		labels.Row(i)[rng.IntN(classes)] = 1
	}
	twice := slices.Repeat(rng.Perm(rows), 2)
	table = &dataset.Table{Features: matrix.Take(table.Features, twice), Labels: labels.Take(twice), Schema: table.Schema}
	r := testkit.Must(Run(t.Context(), table, []Variant{keeping("some", 3), keeping("all", 6)}, 4, 0))
	if least := r.Scores[0].LogLoss; least < math.Log(classes)-0.02 || !strings.HasPrefix(r.Verdict, "No variant") {
		t.Errorf("a log-loss of %g, and the verdict %q", least, r.Verdict)
	}
}

func TestFoldsHoldEachLabelledRowOnceWithItsCopies(t *testing.T) {
	shares, keys := matrix.NewDense(90, 2), make([]int, 90)
	for i := range keys {
		keys[i] = i % 31
		shares.Row(i)[0] = float32(min(1, i%10))
	}
	f := testkit.Must(newFolds(shares, duplicate.ByKey(keys), 3, 1))
	foldOf := map[int]int{}
	for fold, held := range f.held {
		for _, i := range held {
			if other, seen := foldOf[keys[i]]; seen && other != fold || i%10 == 0 || slices.Contains(f.others(fold), i) {
				t.Errorf("row %d is in fold %d", i, fold)
			}
			foldOf[keys[i]] = fold
		}
	}
	if all := slices.Concat(f.held...); len(all) != 81 {
		t.Errorf("%d rows are held back", len(all))
	}
	for _, count := range []int{8, math.MaxInt} {
		if _, err := newFolds(shares, duplicate.ByKey(keys), count, 1); !errors.Is(err, notice.BadData) {
			t.Errorf("%d folds of 31 groups: %v", count, err)
		}
	}
}

// drawn returns rows whose one label was drawn from the calibration w of random predictions.
func drawn(w calibration, rows int) (evidence, []int) {
	const labels = 4
	rng := rand.New(rand.NewPCG(2, 0))
	e := evidence{matrix.NewDense(rows, labels), testkit.Normal(1, rows, labels), []float64{-1, -2, -0.5, -3}}
	for i := range rows {
		scores := make([]float64, labels)
		for j := range scores {
			terms := e.terms(i, j)
			scores[j] = w[0]*terms[0] + w[1]*terms[1] + w[2]*terms[2] - math.Log(rng.ExpFloat64()) // Gumbel noise.
		}
		e.shares.Row(i)[slices.Index(scores, slices.Max(scores))] = 1
	}
	return e, rng.Perm(rows)
}

func TestCalibrationGradientAndFit(t *testing.T) {
	truth := calibration{0.5, 1.5, 0.2}
	e, rows := drawn(truth, 3000)
	grad := make([]float64, len(truth))
	e.objective(calibration{2, -1, 1}, rows[:20], grad)
	objective := func(w []float64) float64 { return e.objective(calibration(w), rows[:20], nil) }
	testkit.Close(t, "gradient", grad, fd.Gradient(nil, objective, []float64{2, -1, 1}, &fd.Settings{Formula: fd.Central}), 1e-6)
	fitted := e.fit(rows)
	testkit.Close(t, "weights", fitted[:], truth[:], 0.15)
}

func TestStandardErrorCountsCopiesOnceAndSeesTheFolds(t *testing.T) {
	values := []float64{1, -1, 4, -4, 2, -2, 0, 0}
	want := stat.StdErr(stat.StdDev(values, nil), float64(len(values)))
	alone := &folds{shares: matrix.NewDense(8, 1), held: [][]int{{0, 1, 2, 3}, {4, 5, 6, 7}}}
	copied := &folds{
		shares: matrix.NewDense(16, 1), held: [][]int{{0, 1, 2, 3, 8, 9, 10, 11}, {4, 5, 6, 7, 12, 13, 14, 15}},
		copies: duplicate.ByKey(slices.Repeat([]int{0, 1, 2, 3, 4, 5, 6, 7}, 2)),
	}
	got := []float64{alone.standardError(values), copied.standardError(slices.Repeat(values, 2)), alone.standardError([]float64{1, 1, 1, 1, 3, 3, 3, 3})}
	testkit.Close(t, "standard errors", got, []float64{want, want, 1}, 1e-12)
}
