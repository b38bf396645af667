package top

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mathext"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
)

func TestNormalsBelowMatchTheExactQuantile(t *testing.T) {
	for _, limit := range []float32{-7.9, -3.3, -0.1, 0, 1.7, 7.99, 9, infinity} {
		for _, p := range []float32{1e-6, 0.01, 0.3, 0.5, 0.77, 0.999} {
			want := mathext.NormalQuantile(float64(p) * math.Erfc(-float64(limit)/math.Sqrt2) / 2)
			got := []float32{limit}
			normalsBelow(got, []float32{p})
			testkit.Close(t, "quantile", got, []float32{float32(want)}, 1e-3)
		}
	}
}

func TestQuickExp(t *testing.T) {
	for x := float32(-80); x < 60; x += 0.0137 {
		if ratio := float64(quickExp(x) / exp(x)); math.Abs(ratio-1) > 2e-5 {
			t.Fatalf("at %g it is off by the factor %g", x, ratio)
		}
	}
}

// correlated returns a covariance that was fitted to rows with a few strong factors, and those rows.
func correlated(labels int, rng *rand.Rand) (*covariance, *matrix.Dense) {
	var residuals matrix.Dense
	kernel.Mul(&residuals, testkit.Normal(1, 3000, 3), testkit.Normal(2, 3, labels))
	kernel.Axpby(residuals.Data, 0.4, residuals.Data, 0.6, testkit.Normal(3, 3000, labels).Data)
	c := newCovariance(labels, rng)
	for range 5 {
		c.update(&residuals, residuals.Rows, 1, 0.05)
	}
	return c, &residuals
}

func TestCovarianceAndPrecisionAgree(t *testing.T) {
	for _, labels := range []int{2, 7, 60} { // the last is beyond the rank
		c, residuals := correlated(labels, rand.New(rand.NewPCG(1, 1)))
		var sample, fitted, precision, product matrix.Dense
		kernel.MulTN(&sample, residuals, residuals)
		kernel.Scale(sample.Data, 1/float32(residuals.Rows), sample.Data)
		kernel.MulNT(&fitted, c.factors, c.factors)
		kernel.MulNT(&precision, c.links, c.links)
		kernel.Scale(precision.Data, -1, precision.Data)
		for j, own := range c.own {
			fitted.Row(j)[j] += own
			precision.Row(j)[j] += 1 / own
		}
		testkit.Close(t, "covariance", fitted.Data, sample.Data, 0.08)

		// The precision undoes the covariance up to a shift of all scores.
		kernel.Mul(&product, &precision, &fitted)
		for j := range labels {
			product.Row(j)[j]--
			centre(product.Row(j), product.Row(j))
		}
		testkit.Close(t, "precision times covariance", product.Data, make([]float32, labels*labels), 2e-3)
	}
}

// simulate returns so many distributions from the model, about the mean scores.
func simulate(p *parameters, mean []float32, rows int, rng *rand.Rand) *matrix.Dense {
	simulated := matrix.NewDense(rows, len(mean))
	for i := range rows {
		row := simulated.Row(i)
		copy(row, mean)
		p.covariance.draw(row, rng)
		kernel.Scale(row, exp(p.sharpness.centre+p.sharpness.deviation*float32(rng.NormFloat64())), row)
		kernel.Softmax(row, row)
	}
	return simulated
}

// posteriorMeans runs one block whose lanes take the label sets in turn, and returns each set's mean over its lanes.
func posteriorMeans(e *estimator, sets [][]float32, mean []float32, rng *rand.Rand) *matrix.Dense {
	copies := mostLanes / len(sets)
	labels := matrix.FromRows(slices.Repeat(sets, copies))
	lanes, means := matrix.NewDense(labels.Dims()), matrix.NewDense(len(sets), len(mean))
	e.sample(lanes, labels, matrix.FromRows(slices.Repeat([][]float32{mean}, labels.Rows)), rng)
	for i := range lanes.Rows {
		kernel.Axpy(means.Row(i%len(sets)), 1/float32(copies), lanes.Row(i))
	}
	return means
}

// The plain way to a posterior is to simulate the model, and weigh each row by the chance of the labels.
func TestChainsMatchImportanceSampling(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	spread, _ := correlated(5, rng)
	p := &parameters{mass: 0.5, covariance: spread, sharpness: sharpness{centre: -0.2, deviation: 0.4}}
	mean := []float32{0.4, 0.1, 0, -0.1, -0.4}
	simulated := simulate(p, mean, 150_000, rng)
	given := dataset.Binarise(simulated, 0.5)
	sets := [][]float32{{1, 0, 0, 0, 0}, {0, 1, 0, 0, 1}, {1, 1, 1, 0, 0}}

	// The sweep for flipped cells is approximate.
	for share, tolerance := range map[float64]float64{0: 0.006, 0.15: 0.04} {
		p.flips = flips{}
		if share > 0 {
			p.flips = binaryFlips(share)
		}
		got := posteriorMeans(newEstimator(p, 600), sets, mean, rand.New(rand.NewPCG(3, 3)))
		for k, labels := range sets {
			want := make([]float32, len(mean))
			for i := range given.Rows {
				flipped := float64(kernel.SquaredDistance(given.Row(i), labels))
				kernel.Axpy(want, float32(math.Pow(share/(1-share), flipped)), simulated.Row(i))
			}
			kernel.Scale(want, 1/kernel.Sum(want), want)
			testkit.Close(t, "posterior mean", got.Row(k), want, tolerance)
		}
	}
}

func TestEveryDrawGivesItsRowsLabels(t *testing.T) {
	for _, labels := range []int{2, 7, 60} {
		rng := rand.New(rand.NewPCG(4, 4))
		spread, _ := correlated(labels, rng)
		p := &parameters{mass: 0.5, covariance: spread, sharpness: sharpness{centre: 0, deviation: 0.4}}
		given := dataset.Binarise(simulate(p, make([]float32, labels), 50, rng), 0.5)
		e := newEstimator(p, 40)
		e.sample(matrix.NewDense(given.Dims()), given, matrix.NewDense(given.Dims()), rng)
		strays := 0
		for k := range e.draws {
			var drawn matrix.Dense
			kernel.Transpose(&drawn, &e.draws[k])
			if !slices.Equal(dataset.Binarise(&drawn, 0.5).Data, given.Data) {
				strays++
			}
		}
		if strays > 1 { // rounding can tip a draw that is on the edge
			t.Errorf("with %d labels, %d draws do not give their rows' labels", labels, strays)
		}
	}
}

func TestSharpnessAndFlipsFollowTheCounts(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	p := &parameters{mass: 0.5, covariance: newCovariance(11, rng)}
	chances := p.simulateCounts(matrix.NewDense(1, 11), mostSimulated, rng)
	for _, law := range [][2]float32{{-2, 0.4}, {-0.5, 0.3}, {0.8, 0.6}} {
		p.sharpness = sharpness{centre: law[0], deviation: law[1]}
		labels := dataset.Binarise(simulate(p, make([]float32, 11), 2000, rng), 0.5)
		got := newHistogram(labels).inferSharpness(chances, flips{}, false)
		testkit.Close(t, "law of the gain", []float32{got.centre, got.deviation}, law[:], 0.08)
		if !got.floor || !got.ceiling {
			t.Errorf("the counts did not settle the sharpness: %+v", got)
		}
		if found := newHistogram(labels).inferFlips(chances); found.possible() {
			t.Errorf("clean labels got %+v", found)
		}
		for k, cell := range labels.Data {
			if rng.Float32() < 0.1 {
				labels.Data[k] = 1 - cell
			}
		}
		testkit.Close(t, "share of flips", []float64{newHistogram(labels).inferFlips(chances).share}, []float64{0.1}, 0.035)
	}
}

func TestLabelsOfAnotherMassAreNotTakenForFlipped(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	p := &parameters{mass: 0.5, covariance: newCovariance(8, rng), sharpness: sharpness{deviation: 0.4}}
	chances := p.simulateCounts(matrix.NewDense(1, 8), mostSimulated, rng)
	labels := dataset.Binarise(simulate(p, make([]float32, 8), 2000, rng), 0.9)
	if found := newHistogram(labels).inferFlips(chances); found.possible() {
		t.Errorf("got %+v", found)
	}
}

func TestOrderHoldsAgainstMeansThatContradictIt(t *testing.T) {
	const rows, labels = 3, 200
	rng := rand.New(rand.NewPCG(6, 6))
	narrow := newCovariance(labels, rng)
	narrow.update(matrix.NewDense(rows, labels), rows, 1, 0.9)
	p := &parameters{mass: 0.5, covariance: narrow, sharpness: sharpness{deviation: 0.4}}
	given := dataset.Binarise(simulate(&parameters{covariance: newCovariance(labels, rng)}, make([]float32, labels), rows, rng), 0.5)
	got := matrix.NewDense(rows, labels)
	newEstimator(p, 32).estimate(got, given, testkit.Normal(1, rows, labels), rng)
	for i := range rows {
		var lowest, highest float32 = 1, 0
		for j, degree := range got.Row(i) {
			if given.Row(i)[j] == 1 {
				lowest = min(lowest, degree)
			} else {
				highest = max(highest, degree)
			}
		}
		if lowest < highest {
			t.Errorf("row %d: a positive label has %g, and a negative one %g", i, lowest, highest)
		}
	}
}
