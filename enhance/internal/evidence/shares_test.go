package evidence

import (
	"math"
	"slices"
	"testing"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
)

// scalePlaces holds the place of each of seven labels on their scale.
var scalePlaces = []int{3, 6, 1, 4, 0, 5, 2}

// scaleWorld has ratings on seven steps, and their true shares. The features explain half of where a row lies.
func scaleWorld(rows int, seed uint64) (*world, *matrix.Dense, answerer) {
	w, truth := newWorld(rows, even(7), 0, seed), matrix.NewDense(rows, 7)
	for i := range rows {
		place := 3 + w.features.Row(i)[0] + float32(w.rng.NormFloat64())
		for j, step := range scalePlaces {
			truth.Row(i)[j] = -(place - float32(step)) * (place - float32(step)) / 2
		}
		kernel.Softmax(truth.Row(i), truth.Row(i))
		w.classes[i] = argmax(truth.Row(i))
	}
	return w, truth, func(i int) int { return w.draw(truth.Row(i)) }
}

// bestBlend returns the error of the best mean of the plain shares and the prediction, with its weight tuned on the truth.
func bestBlend(m *Model, truth *matrix.Dense) float64 {
	least, blend := math.Inf(1), matrix.NewDense(truth.Dims())
	shares, predicted := m.plain, m.Predicted()
	for weight := float32(0); weight <= 1; weight += 0.05 {
		kernel.Axpby(blend.Data, weight, shares.Data, 1-weight, predicted.Data)
		least = min(least, meanSquaredError(blend, truth))
	}
	return least
}

func TestAScaleIsLearntWithoutItsOrder(t *testing.T) {
	for _, ballots := range []int{1, 3} {
		w, truth, rate := scaleWorld(1500, 1)
		m := w.ask(ballots, rate).fit(t, Table{})
		if got, blend := meanSquaredError(softLabels(t, m), truth), bestBlend(m, truth); got > 0.9*blend {
			t.Errorf("%d ballots: the error is %.4f, and that of the best blend %.4f", ballots, got, blend)
		}
		mirrored := slices.Clone(scalePlaces)
		for j := range mirrored {
			mirrored[j] = 6 - mirrored[j]
		}
		if ballots > 1 && !slices.Equal(m.Places(), mirrored) {
			t.Errorf("%d ballots: the places are %v", ballots, m.Places())
		}
	}
}

func TestNumberedClassesAreNoScale(t *testing.T) {
	for seed := range uint64(6) {
		labels := 3 + int(seed)
		w := newWorld(500, even(labels), 2, seed)
		values := []float64{0, 1, 2, 3, 4, 5, 6, 7}[:labels]
		if places := w.ask(1+2*int(seed%2), w.careful(0.8)).fit(t, Table{Values: values}).Places(); places != nil {
			t.Errorf("%d classes have the places %v", labels, places)
		}
	}
}

func TestSoftLabelsAreNeverWorseThanCounting(t *testing.T) {
	for _, ballots := range []int{2, 10, 100} {
		w, truth, rate := scaleWorld(400, 2)
		w.features = nil
		m := w.ask(ballots, rate).fit(t, Table{})
		if got, counted := meanSquaredError(softLabels(t, m), truth), meanSquaredError(m.plain, truth); got > counted {
			t.Errorf("%d ballots: the error is %.4f, and that of the shares %.4f", ballots, got, counted)
		}
		if right := w.accuracy(m.Chances()); right < w.majority()-0.02 {
			t.Errorf("%d ballots: %.3f are right, and %.3f by majority", ballots, right, w.majority())
		}
	}
}

func TestSelfCheckIsTheErrorOnNewBallotsAndCanSayNo(t *testing.T) {
	w, truth, rate := scaleWorld(1500, 3)
	check := w.ask(3, rate).fit(t, Table{}).Check()
	fewer, _, rate := scaleWorld(1500, 3)
	soft := softLabels(t, fewer.ask(2, rate).fit(t, Table{}))
	onNewBallots := meanSquaredError(soft, truth) + 1 - float64(kernel.Dot(truth.Data, truth.Data))/1500
	if !check.Informative || math.Abs(check.Result.SquaredError-onNewBallots) > 0.015 || check.Result.LogLoss > check.Shares.LogLoss {
		t.Errorf("the check is %+v, and the error on new ballots %.3f", check, onNewBallots)
	}
	for seed := range uint64(4) {
		w := newWorld(400, even(2+int(seed)), float32(seed%2)-1, seed)
		if check := w.hire(3, w.random).fit(t, Table{}).Check(); check.Informative {
			t.Errorf("random votes pass: %+v", check)
		}
	}
}

func TestGainsAreWhatABallotBrings(t *testing.T) {
	w, truth, rate := scaleWorld(1500, 4)
	m := w.ask(2, rate).fit(t, Table{})
	var promised float64
	for _, gain := range m.Gains() {
		promised += gain / 1500
	}
	brought := meanSquaredError(softLabels(t, m), truth) - meanSquaredError(softLabels(t, w.ask(1, rate).fit(t, Table{})), truth)
	if promised < brought/1.5 || promised > brought*1.5 {
		t.Errorf("a ballot was to bring %.4f, and brought %.4f", promised, brought)
	}
}

func TestKnownRowsMendAWrongGuessAndDoNoHarm(t *testing.T) {
	for _, consensus := range []bool{true, false} {
		w, truth, rate := scaleWorld(600, 5)
		known := make(map[int][]float32)
		for i := range 30 {
			known[i] = truth.Row(i)
		}
		w.ask(1, rate)
		errorWith := func(known map[int][]float32) float64 {
			return meanSquaredError(softLabels(t, w.fit(t, Table{Consensus: consensus, Known: known})).Slice(30, 600), truth.Slice(30, 600))
		}
		if without, with := errorWith(nil), errorWith(known); with > 1.03*without || consensus && with > 0.9*without {
			t.Errorf("consensus %v: the error goes from %.4f to %.4f", consensus, without, with)
		}
	}
}

func TestPredictionsAreCalibratedAndMayLackRows(t *testing.T) {
	w := newWorld(2000, even(4), 2.5, 6)
	tooSure, useless := w.features.Clone(), testkit.Normal(9, 2000, 4)
	kernel.Scale(tooSure.Data, 5, tooSure.Data)
	softmaxRows(tooSure)
	softmaxRows(useless)
	for i := range 100 {
		copy(tooSure.Row(i), slices.Repeat([]float32{float32(math.NaN())}, 4))
	}
	w.features = nil
	m := w.ask(1, w.careful(0.8)).fit(t, Table{Consensus: true, Predictors: []Predictor{{Scores: tooSure}, {Scores: useless}}})
	softLabels(t, m)
	if r, right := w.review(m), w.accuracy(m.Chances()); math.Abs(r.expected/float64(r.wrong)-1) > 0.2 || right < 0.92 {
		t.Errorf("%+v, and %.3f are right", r, right)
	}
}

func TestAPredictionAloneIsTakenAtItsWord(t *testing.T) {
	w := newWorld(50, even(4), 2, 7)
	scores := w.features
	softmaxRows(scores)
	w.features = nil
	testkit.Close(t, "chances", w.fit(t, Table{Consensus: true, Predictors: []Predictor{{Scores: scores}}}).Chances().Data, scores.Data, 0.03)
}
