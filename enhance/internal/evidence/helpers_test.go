package evidence

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/clip2le/clip2le/enhance/internal/regression"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/votes"
)

// A world is a generated table whose right classes are known.
type world struct {
	classes  []int
	labels   int
	features *matrix.Dense
	ballots  *votes.Ballots
	rng      *rand.Rand
}

// newWorld draws classes at those rates. Each class lies strength deviations out along a feature of its own.
// With a negative strength there are no features.
func newWorld(rows int, rates []float32, strength float32, seed uint64) *world {
	w := &world{labels: len(rates), rng: rand.New(rand.NewPCG(seed, 1)), ballots: &votes.Ballots{Ticks: matrix.NewSparse(len(rates))}}
	for range rows {
		w.classes = append(w.classes, w.draw(rates))
	}
	if strength >= 0 {
		w.features = testkit.Normal(seed, rows, max(w.labels, 4))
		for i, class := range w.classes {
			w.features.Row(i)[class] += strength
		}
	}
	return w
}

const noFeatures = -1

func even(labels int) []float32 { return slices.Repeat([]float32{1 / float32(labels)}, labels) }

func (w *world) draw(shares []float32) int {
	left := w.rng.Float32()
	for j, share := range shares {
		if left -= share; left < 0 {
			return j
		}
	}
	return len(shares) - 1
}

// An answerer gives a label to a row, or -1 for none.
type answerer func(row int) int

// careful is right with that chance, and otherwise gives any other label.
func (w *world) careful(accuracy float32) answerer {
	return func(i int) int {
		if w.rng.Float32() < accuracy {
			return w.classes[i]
		}
		return (w.classes[i] + 1 + w.rng.IntN(w.labels-1)) % w.labels
	}
}

// swapping gives the next label with that chance.
func (w *world) swapping(chance float32) answerer {
	return func(i int) int {
		if w.rng.Float32() < chance {
			return (w.classes[i] + 1) % w.labels
		}
		return w.classes[i]
	}
}

func (w *world) random(int) int { return w.rng.IntN(w.labels) }

// sometimes answers that share of the rows.
func (w *world) sometimes(share float32, answer answerer) answerer {
	return func(i int) int {
		if w.rng.Float32() >= share {
			return -1
		}
		return answer(i)
	}
}

// fixed repeats the answers that it first gave.
func (w *world) fixed(answer answerer) answerer {
	answers := make([]int, len(w.classes))
	for i := range answers {
		answers[i] = answer(i)
	}
	return func(i int) int { return answers[i] }
}

func (w *world) cast(annotator int, answer answerer) {
	for i := range w.classes {
		if label := answer(i); label >= 0 {
			w.ballots.Row = append(w.ballots.Row, int32(i))
			w.ballots.Annotator = append(w.ballots.Annotator, int32(annotator))
			w.ballots.Ticks.AppendRow([]int32{int32(label)}, []float32{1})
		}
	}
}

// hire adds so many annotators with ids.
func (w *world) hire(count int, answer answerer) *world {
	for range count {
		w.cast(len(w.ballots.Annotators), answer)
		w.ballots.Annotators = append(w.ballots.Annotators, fmt.Sprint("a", len(w.ballots.Annotators)))
	}
	return w
}

// ask adds so many anonymous ballots to each row.
func (w *world) ask(count int, answer answerer) *world {
	for range count {
		w.cast(votes.Anonymous, answer)
	}
	return w
}

// fit fits the world's ballots, with whatever else the table holds.
func (w *world) fit(t testing.TB, table Table) *Model {
	t.Helper()
	table.Rows, table.Ballots = len(w.classes), w.ballots
	if w.features != nil {
		targets, weights := table.Targets()
		table.Regression = testkit.Must(regression.Fit(t.Context(), regression.Data{Features: w.features, Labels: targets, Weights: weights}))
	}
	return testkit.Must(Fit(t.Context(), table))
}

// softLabels returns the model's distributions, and checks that they are such.
func softLabels(t *testing.T, m *Model) *matrix.Dense {
	t.Helper()
	soft := testkit.Must(m.Distribution(t.Context()))
	for _, d := range []*matrix.Dense{soft, m.Chances()} {
		for i := range d.Rows {
			if row := d.Row(i); !(math.Abs(float64(kernel.Sum(row)-1)) < 1e-4) || slices.Min(row) < 0 {
				t.Fatalf("row %d is %v", i, row)
			}
		}
	}
	return soft
}

// accuracy returns the share of rows whose largest cell is their class. Ties share their credit.
func (w *world) accuracy(d *matrix.Dense) (share float64) {
	for i, class := range w.classes {
		row := d.Row(i)
		if most := slices.Max(row); row[class] == most {
			tied := len(slices.DeleteFunc(slices.Clone(row), func(v float32) bool { return v < most }))
			share += 1 / float64(tied*d.Rows)
		}
	}
	return share
}

func (w *world) majority() float64 { return w.accuracy(w.ballots.Counts(len(w.classes))) }

// A review sums the verdicts on a world's commonest labels.
type review struct {
	wrong, changed, contested int
	expected                  float64
}

func (w *world) review(m *Model) (r review) {
	given := w.ballots.Labels(len(w.classes))
	for i, class := range w.classes {
		v := m.Verdict(i, given.Row(i))
		r.expected += v.ChanceWrong
		if given.Row(i)[class] == 0 {
			r.wrong++
		}
		if given.Row(i)[v.Best[0]] == 0 {
			r.changed++
		}
		if v.Contested && v.ChanceWrong > LeastFlagged {
			r.contested++
		}
	}
	return r
}

func meanSquaredError(a, b *matrix.Dense) float64 {
	return float64(kernel.SquaredDistance(a.Data, b.Data)) / float64(a.Rows)
}
