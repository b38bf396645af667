package named

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/clip2le/clip2le/internal/duplicate"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/matrix"
)

func TestNamesAndUnlabelledRowsEachHelp(t *testing.T) {
	w := evenWorld(1)
	whole := w.accuracy(t, 1)
	for name, without := range map[string]Parts{"names": {Names: true}, "unlabelled rows": {Unlabelled: true, Neighbours: true}} {
		w.Without = without
		if got := w.accuracy(t, 1); got > whole-0.05 {
			t.Errorf("without the %s the accuracy is %.2f, and with them %.2f", name, got, whole)
		}
	}
}

func TestNoLabelsAtAll(t *testing.T) {
	if got := evenWorld(2).accuracy(t, 0); got < 0.8 {
		t.Errorf("accuracy %.2f", got)
	}
}

func TestMisleadingNamesAreLeftOut(t *testing.T) {
	for seed := range uint64(4) {
		w := evenWorld(seed)
		if !w.fit(t, w.labels(1)).NamesCount {
			t.Errorf("seed %d: true names were left out", seed)
		}
		w.Names = w.Names.Take(rand.New(rand.NewPCG(seed, 1)).Perm(w.Names.Rows))
		misled := w.fit(t, w.labels(5))
		w.Without.Names = true
		if nameless := w.fit(t, w.labels(5)); misled.NamesCount || !slices.Equal(misled.Logits.Data, nameless.Logits.Data) {
			t.Errorf("seed %d: shuffled names changed the result", seed)
		}
	}
}

func TestTransportDoesNotEvenOutSkewedClasses(t *testing.T) {
	w := newWorld(3, 300, 60, 20, 10, 5, 5)
	logits := w.fit(t, w.labels(1)).Logits
	if got, _ := score(logits.Slice(0, 300), w.classes[:300]); got < 0.85 {
		t.Errorf("the class with three quarters of the rows kept %.2f of them", got)
	}
}

func TestPotentialsMoveThePlanToTheMarginal(t *testing.T) {
	plan := matrix.FromRows([][]float32{{0.9, 0.1}, {0.8, 0.2}, {0.6, 0.4}, {0.5, 0.5}})
	shift := potentials(plan, []float32{0.4, 0.6})
	var first float64
	for i := range plan.Rows {
		first += 1 / (1 + float64(plan.Row(i)[1]/plan.Row(i)[0])*math.Exp(float64(shift[1]-shift[0]))) / 4
	}
	if math.Abs(first-0.4) > 1e-3 {
		t.Errorf("the first label has %.4f of the rows, want 0.4", first)
	}
}

// Random labels can be predicted only by a fit that has seen them, on the row or on its copy.
func TestNoRowIsPredictedFromItsOwnLabelOrItsCopys(t *testing.T) {
	const rows, classes = 60, 3
	w := newWorld(4, rows, 0, 0)
	rng := rand.New(rand.NewPCG(4, 4))
	var twice []int
	w.classes = nil
	for i := range rows {
		class := rng.IntN(classes)
		twice, w.classes = append(twice, i, i), append(w.classes, class, class)
	}
	w.Features, w.Copies = matrix.Take(w.Features, twice), duplicate.ByKey(twice)
	w.Without.Neighbours = true // they would blur a leak
	accuracy, confidence := score(w.fit(t, w.labels(2*rows)).Logits, w.classes)
	if accuracy > 0.5 || confidence > 0.5 {
		t.Errorf("on three random classes, the accuracy is %.2f and the confidence %.2f", accuracy, confidence)
	}
}

func TestConfidenceIsNearTheAccuracy(t *testing.T) {
	w := evenWorld(5)
	accuracy, confidence := score(w.fit(t, w.labels(5)).Logits, w.classes)
	if math.Abs(accuracy-confidence) > 0.08 {
		t.Errorf("the accuracy is %.2f, and the confidence %.2f", accuracy, confidence)
	}
}

func TestTagsAreRankedAndKeepTheirRates(t *testing.T) {
	w := newWorld(6, 60, 60, 60, 60)
	labels := w.labels(60)
	labels.Tags = true
	for i := range 60 {
		labels.Shares.Row(i)[1] = 1 // the first class also has the second's tag
	}
	chances := w.fit(t, labels).Logits
	kernel.Sigmoid(chances.Data, chances.Data)
	var right float64
	for k, chance := range chances.Data {
		if (chance > 0.5) == (labels.Shares.Data[k] == 1) {
			right++
		}
	}
	if right /= float64(len(chances.Data)); right < 0.9 {
		t.Errorf("%.2f of the cells are right", right)
	}
	if got := columnSums(chances); math.Abs(float64(got[1])-120) > 12 || math.Abs(float64(got[3])-60) > 12 {
		t.Errorf("the tags are expected on %v rows, and are on 60, 120, 60 and 60", got)
	}
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	for _, tags := range []bool{false, true} {
		w := newWorld(7, 6, 6, 6)
		s := w.predictor(t).space
		p := problem{rows: s.rows, names: s.names, Labels: w.labels(3), without: Parts{Training: true}}
		p.Tags = tags
		fitted := p.fit()
		loss := func() (sum float64) {
			logits := fitted.score(p.rows)
			for i := range logits.Rows {
				shares, weight := slices.Clone(p.Shares.Row(i)), float32(1)
				if !tags {
					copy(shares, fitted.members.Row(i))
					weight = kernel.Sum(shares)
					rescale(shares)
				}
				sum -= float64(weight) * p.rowLogLikelihood(shares, logits.Row(i), make([]float32, logits.Cols))
			}
			return sum
		}
		gradient, _ := p.gradient(fitted)
		check := func(values, slopes []float32) {
			const step = 0.02
			for k := range values {
				values[k] += step
				above := loss()
				values[k] -= 2 * step
				want := (above - loss()) / (2 * step)
				values[k] += step
				if math.Abs(want-float64(slopes[k])) > 1e-3 {
					t.Fatalf("tags %v: slope %d is %g, want %g", tags, k, slopes[k], want)
				}
			}
		}
		check(fitted.vectors.Data, gradient.vectors.Data)
		check(fitted.bias, gradient.bias)
	}
}

func TestSavedPrototypesScoreNewRows(t *testing.T) {
	w := evenWorld(8)
	var fitted, fresh, freshClasses []int
	part := w
	part.classes = nil
	for i, class := range w.classes {
		if i%3 == 0 {
			fresh, freshClasses = append(fresh, i), append(freshClasses, class)
		} else {
			fitted, part.classes = append(fitted, i), append(part.classes, class)
		}
	}
	part.Features = matrix.Take(w.Features, fitted)
	saved := part.fit(t, part.labels(2)).Prototypes
	if got, _ := score(saved.Score(matrix.Take(w.Features, fresh)), freshClasses); got < 0.85 {
		t.Errorf("accuracy %.2f on new rows", got)
	}
}

func TestSavedPrototypesHoldNoRow(t *testing.T) {
	w := newWorld(9, 30, 30, 1)
	copied := slices.Repeat([]int{60}, 6) // six copies of a row are still one row
	rows := append(rand.New(rand.NewPCG(0, 0)).Perm(60), copied...)
	slices.Sort(rows)
	w.Features, w.Copies = matrix.Take(w.Features, rows), duplicate.ByKey(rows)
	w.classes = append(w.classes, 2, 2, 2, 2, 2)
	saved := w.fit(t, w.labels(30)).Prototypes
	if got := cosine(saved.Vectors.Row(2), w.predictor(t).space.names.Row(2)); got < 0.9999 {
		t.Errorf("the prototype of a class with one row is more than its name: their cosine is %g", got)
	}
}

func TestRowsWithoutTextGetNoPrediction(t *testing.T) {
	w := newWorld(10, 10, 10)
	blank(matrix.ToDense(w.Features), []int{0, 15})
	logits := w.fit(t, w.labels(3)).Logits
	for i := range logits.Rows {
		if has := known(logits.Row(i)[0]); has == (i == 0 || i == 15) {
			t.Errorf("row %d has the logits %v", i, logits.Row(i))
		}
	}
}

func TestTinyTablesGiveFiniteLogits(t *testing.T) {
	for _, sizes := range [][]int{{1, 0}, {1, 1}, {2, 0, 0}, {3, 4}} {
		for perClass := range 3 {
			w := newWorld(11, sizes...)
			result := w.fit(t, w.labels(perClass))
			values := slices.Concat(result.Prototypes.Vectors.Data, result.Prototypes.Bias)
			if result.NamesCount {
				values = append(values, result.Logits.Data...)
			}
			if slices.ContainsFunc(values, func(v float32) bool { return v-v != 0 }) {
				t.Errorf("classes of %v rows with %d labels each: %v", sizes, perClass, values)
			}
		}
	}
}

func TestOneResultAtAnyThreadCount(t *testing.T) {
	w := evenWorld(12)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := w.fit(t, w.labels(2)).Logits
	runtime.GOMAXPROCS(4)
	if !slices.Equal(one.Data, w.fit(t, w.labels(2)).Logits.Data) {
		t.Error("the logits differ")
	}
}

func TestVariedRowsCoverTheClassesThatAreLeft(t *testing.T) {
	w := newWorld(13, 40, 40, 40, 40, 40, 40)
	done := []int{0, 1, 2, 3, 4, 5}
	seen := make(map[int]bool)
	for _, i := range w.predictor(t).Varied(5, done) {
		seen[w.classes[i]] = true
	}
	if len(seen) != 5 || seen[0] {
		t.Errorf("five rows come from the classes %v, and class 0 was done", seen)
	}
	if got := newWorld(13, 2, 1).predictor(t).Varied(10, []int{1}); len(got) != 2 || slices.Contains(got, 1) {
		t.Errorf("of three rows with row 1 done, it chose %v", got)
	}
}
