package enhance_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/evaluate"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
)

// calibrated calibrates r with the rows from lo to hi-1.
func calibrated(t *testing.T, in enhance.Input, r *enhance.Result, known *matrix.Dense, lo, hi int) *enhance.Calibration {
	t.Helper()
	var rows []int
	for i := lo; i < hi; i++ {
		rows = append(rows, i)
	}
	c, err := enhance.Calibrate(t.Context(), in, r, rows, known.Slice(lo, hi))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestCalibrateMendsAnyMethod(t *testing.T) {
	in, truth := latentTable(200, 6, 0.15, 0.7)
	for _, m := range []enhance.Method{enhance.Uniform{}, enhance.Softmax{}, enhance.Softmax{Scale: 3}, enhance.LP{}} {
		r := recovered(t, m, in)
		given := r.Distribution.Clone()
		c := calibrated(t, in, r, truth, 0, 40)
		before := distance(t, given.Slice(40, 200), truth.Slice(40, 200))
		after := distance(t, c.Distribution.Slice(40, 200), truth.Slice(40, 200))
		if after > 0.8*before || math.Abs(c.After/after-1) > 0.2 || math.Abs(c.Before/before-1) > 0.2 {
			t.Errorf("%#v: the other rows go from %.4f to %.4f; the estimates are %.4f and %.4f", m, before, after, c.Before, c.After)
		}
		if c.Sharpness != enhance.Known || !slices.Equal(given.Data, r.Distribution.Data) {
			t.Errorf("%#v: the sharpness is %s, or the given result was changed", m, c.Sharpness)
		}
	}
}

func TestCalibrateDoesLittleHarmWithFewRows(t *testing.T) {
	in, truth := latentTable(200, 7, 0.8, 0.7)
	r := recovered(t, enhance.Posterior{}, in)
	before := distance(t, r.Distribution.Slice(100, 200), truth.Slice(100, 200))
	for lo := range 20 {
		c := calibrated(t, in, r, truth, lo*5, lo*5+1+lo%5)
		if after := distance(t, c.Distribution.Slice(100, 200), truth.Slice(100, 200)); after > 1.1*before {
			t.Errorf("%d rows take the error from %.4f to %.4f", 1+lo%5, before, after)
		}
		if strings.Contains(fmt.Sprint(c.Notices), "sharpness") {
			t.Errorf("a stale note was kept: %v", c.Notices)
		}
	}
}

func TestTwentyKnownRowsNeverHarm(t *testing.T) {
	in, truth := latentTable(300, 6, 6, 0.7) // most rows are all one label, and a few are split
	rng := rand.New(rand.NewPCG(1, 1))
	votes := matrix.NewDense(truth.Dims())
	for i := range truth.Rows {
		weights := make([]float64, truth.Cols)
		for j, degree := range truth.Row(i) {
			weights[j] = float64(degree)
		}
		people := distuv.NewCategorical(weights, rng)
		for range 10 {
			votes.Row(i)[int(people.Rand())]++
		}
	}
	score := func(d *matrix.Dense) evaluate.Scores {
		return testkit.Must(evaluate.Score(d.Slice(120, 300), truth.Slice(120, 300), nil))
	}
	for _, m := range []enhance.Method{enhance.Posterior{LabelsAre: enhance.Top}, enhance.LP{}} {
		r := recovered(t, m, in)
		before := score(r.Distribution)
		for lo := 0; lo < 120; lo += 20 {
			for _, known := range []*matrix.Dense{truth, votes} {
				after := score(calibrated(t, in, r, known, lo, lo+20).Distribution)
				if after.SquaredError > 1.05*before.SquaredError || after.LogLoss > 1.05*before.LogLoss {
					t.Errorf("%T, rows from %d: %+v became %+v", m, lo, before, after)
				}
			}
		}
	}
}

func TestCalibrateKeepsVotesAsShares(t *testing.T) {
	in, truth := latentTable(30, 4, 1, 0.7)
	r, votes := recovered(t, enhance.Softmax{}, in), truth.Clone()
	for i := range votes.Rows {
		kernel.Scale(votes.Row(i), float32(10+i), votes.Row(i))
	}
	got := calibrated(t, in, r, votes, 0, 8).Distribution
	testkit.Close(t, "known rows", got.Slice(0, 8).Data, truth.Slice(0, 8).Data, 1e-6)
	testkit.Close(t, "all rows", got.Data, calibrated(t, in, r, truth, 0, 8).Distribution.Data, 1e-3)
	if one := calibrated(t, in, r, votes, 0, 1); math.Abs(one.After-one.Before) > 1e-3 {
		t.Errorf("a lone row was scored by a fit that saw it: %g, then %g", one.Before, one.After)
	}
}

func TestCalibrateExplainsBadInput(t *testing.T) {
	in, _ := latentTable(5, 2, 1, 0.7)
	r := recovered(t, enhance.Softmax{}, in)
	for _, c := range []struct {
		want  string
		rows  []int
		known [][]float32
	}{
		{"no known rows", nil, nil},
		{"outside the data", []int{5}, [][]float32{{1, 1}}},
		{"twice", []int{2, 2}, [][]float32{{1, 1}, {1, 2}}},
		{"1 x 2 is needed", []int{0}, [][]float32{{1, 1, 1}}},
		{"not negative", []int{0}, [][]float32{{2, -1}}},
		{"not all zero", []int{0}, [][]float32{{0, 0}}},
		{"finite", []int{0}, [][]float32{{1, float32(math.NaN())}}},
	} {
		if _, err := enhance.Calibrate(t.Context(), in, r, c.rows, matrix.FromRows(c.known)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("want %q, got %v", c.want, err)
		}
	}
}
