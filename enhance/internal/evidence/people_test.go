package evidence

import (
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/votes"
)

// crowds builds panels that counting gets wrong, or that a model might.
var crowds = map[string]struct {
	hire  func(w *world)
	least float64
}{
	"equals":    {func(w *world) { w.hire(3, w.careful(0.8)) }, 0},
	"anonymous": {func(w *world) { w.ask(5, w.careful(0.7)) }, 0},
	"sparse":    {func(w *world) { w.hire(60, w.sometimes(0.06, w.careful(0.8))) }, 0},
	"throng":    {func(w *world) { w.hire(60, w.careful(0.65)) }, 0},
	"one expert": {func(w *world) {
		w.hire(1, w.careful(0.98)).hire(4, w.careful(0.65))
	}, 0.9},
	"constant spammers": {func(w *world) { w.hire(3, w.careful(0.9)).hire(3, func(int) int { return 0 }) }, 0.95},
	"random spammers":   {func(w *world) { w.hire(3, w.careful(0.9)).hire(4, w.random) }, 0.95},
	"swappers":          {func(w *world) { w.hire(4, w.careful(0.85)).hire(2, w.swapping(0.9)) }, 0.95},
	"copied junk":       {func(w *world) { w.hire(3, w.careful(0.9)).hire(3, w.fixed(w.random)) }, 0.94},
	"copied model":      {func(w *world) { w.hire(2, w.careful(0.93)).hire(3, w.fixed(w.careful(0.75))) }, 0.93},
}

func TestCrowdsAreNeverClearlyBelowTheirMajority(t *testing.T) {
	for name, crowd := range crowds {
		for balance, rates := range balances {
			if len(rates) > 5 && name != "equals" && name != "sparse" {
				continue // they take the most time
			}
			if strings.HasPrefix(name, "copied") && balance == "99 to 1" {
				continue // the others' errors drown a class of 1%, so they cannot show up the copies
			}
			w := newWorld(600, rates, noFeatures, 1)
			crowd.hire(w)
			m := w.fit(t, Table{})
			right, top := w.accuracy(m.Chances()), w.accuracy(softLabels(t, m))
			if right < max(w.majority()-0.02, crowd.least) || top < right-0.02 {
				t.Errorf("%s, %s: %.3f are right, %.3f on top, and %.3f by majority", name, balance, right, top, w.majority())
			}
		}
	}
}

func TestConfidenceIsTheShareThatIsRight(t *testing.T) {
	for _, name := range []string{"equals", "anonymous", "sparse", "random spammers"} {
		w := newWorld(1500, even(3), noFeatures, 2)
		crowds[name].hire(w)
		chances := w.fit(t, Table{}).Chances()
		if sure, right := meanTopChance(chances), w.accuracy(chances); math.Abs(float64(sure)-right) > 0.06 {
			t.Errorf("%s: the mean confidence is %.3f, and %.3f are right", name, sure, right)
		}
	}
}

func TestOnlyCopiesCountAsOne(t *testing.T) {
	for name, want := range map[string][][]int{"copied junk": {{3, 4, 5}}, "copied model": {{2, 3, 4}}, "random spammers": nil, "one expert": nil, "throng": nil} {
		w := newWorld(600, even(3), noFeatures, 3)
		crowds[name].hire(w)
		if got := w.fit(t, Table{}).Copies(); !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("%s: the copies are %v, want %v", name, got, want)
		}
	}
}

func TestAnnotatorsAreDescribed(t *testing.T) {
	w := newWorld(900, even(3), noFeatures, 4)
	leaning := func(i int) int {
		if w.rng.Float32() < 0.4 {
			return 2
		}
		return w.classes[i]
	}
	m := w.hire(4, w.careful(0.85)).hire(1, w.random).hire(1, leaning).fit(t, Table{Verified: map[int]int{0: w.classes[0], 1: w.classes[1]}})
	people := m.Annotators()
	if a := people[0]; math.Abs(a.Accuracy-0.85) > 0.04 || math.Abs(a.Reliability-1) > 0.15 || a.LeansTo != -1 || a.Ballots != 900 || a.Verified != 2 {
		t.Errorf("a careful person is %+v", a)
	}
	if a := people[4]; math.Abs(a.Accuracy-1.0/3) > 0.05 || math.Abs(a.Reliability) > 0.15 {
		t.Errorf("a random one is %+v", a)
	}
	if people[5].LeansTo != 2 {
		t.Errorf("one who leans is %+v", people[5])
	}
	testkit.Close(t, "their confusion", m.Confusion(5).Data, []float32{0.6, 0, 0.4, 0, 0.6, 0.4, 0, 0, 1}, 0.07)
}

func TestOrderOfBallotsAndThreadsChangeNothing(t *testing.T) {
	w := newWorld(3000, even(4), noFeatures, 5)
	crowds["sparse"].hire(w)
	want := softLabels(t, w.fit(t, Table{}))

	order, old := w.rng.Perm(w.ballots.Len()), w.ballots
	w.ballots = &votes.Ballots{Ticks: old.Ticks.Take(order), Annotators: slices.Clone(old.Annotators)}
	slices.Reverse(w.ballots.Annotators)
	for _, k := range order {
		w.ballots.Row = append(w.ballots.Row, old.Row[k])
		w.ballots.Annotator = append(w.ballots.Annotator, int32(len(old.Annotators)-1)-old.Annotator[k])
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	testkit.Close(t, "soft labels", softLabels(t, w.fit(t, Table{})).Data, want.Data, 0)
}

func TestCountsAreTheirBallots(t *testing.T) {
	w := newWorld(300, even(3), 1, 6)
	want := softLabels(t, w.ask(4, w.careful(0.7)).fit(t, Table{}))
	w.ballots = votes.FromCounts(w.ballots.Counts(300))
	testkit.Close(t, "soft labels", softLabels(t, w.fit(t, Table{})).Data, want.Data, 0)
}

func TestRulesThatAbstainAreEvidenceForTheirClass(t *testing.T) {
	for _, strength := range []float32{noFeatures, 2} {
		w := newWorld(1000, even(2), strength, 7)
		for class := range 2 {
			w.hire(3+2*class, func(i int) int {
				if chance := w.rng.Float32(); chance < 0.02 || w.classes[i] == class && chance < 0.25 {
					return class
				}
				return -1
			})
		}
		if right := w.accuracy(w.fit(t, Table{}).Chances()); right < w.majority() || strength > 0 && right < 0.92 {
			t.Errorf("strength %g: %.3f are right, and %.3f by majority", strength, right, w.majority())
		}
	}
}

func TestPeopleDefineWhatMachinesGetWrongTogether(t *testing.T) {
	w := newWorld(2000, []float32{0.8, 0.2}, noFeatures, 8)
	model := w.fixed(func(i int) int {
		if w.rng.Float32() < 0.25 {
			return 1
		}
		return w.classes[i]
	})
	m := w.hire(3, model).hire(2, w.sometimes(0.5, w.careful(0.97))).fit(t, Table{Machines: []bool{true, true, true, false, false}})
	var share float32
	for i := range 2000 {
		share += m.Chances().Row(i)[1] / 2000
	}
	if right := w.accuracy(m.Chances()); m.OnlyMachines() || right < 0.92 || math.Abs(float64(share)-0.2) > 0.04 {
		t.Errorf("%.3f are right, and the class of 20%% has %.3f", right, share)
	}
	if alone := w.fit(t, Table{Machines: slices.Repeat([]bool{true}, 5)}); !alone.OnlyMachines() {
		t.Error("a table without people does not say so")
	}
}

func TestTinyAndOddTablesGiveDistributions(t *testing.T) {
	for _, rows := range []int{1, 2, 5, 12} {
		for _, strength := range []float32{noFeatures, 1} {
			for ballots := range 4 {
				for _, consensus := range []bool{true, false} {
					w := newWorld(rows, even(3), strength, 9)
					if ballots == 0 {
						w.features = nil
					}
					m := w.hire(ballots, w.careful(0.8)).fit(t, Table{Consensus: consensus && ballots < 2})
					softLabels(t, m)
					if slices.ContainsFunc(m.Gains(), func(gain float64) bool { return !(gain >= 0) }) {
						t.Errorf("%d rows, %d ballots: the gains are %v", rows, ballots, m.Gains())
					}
				}
			}
		}
	}
	huge := votes.FromCounts(matrix.FromRows(slices.Repeat([][]float32{{9e6, 1e6, 0}, {0, 4e6, 6e6}, {1, 0, 0}}, 10)))
	soft := softLabels(t, testkit.Must(Fit(t.Context(), Table{Rows: 30, Ballots: huge})))
	testkit.Close(t, "millions of votes", soft.Row(1), []float32{0, 0.4, 0.6}, 0.01)
}

// BenchmarkMillionBallots shows that time is linear in the ballots: the second size takes ten times the first.
func BenchmarkMillionBallots(b *testing.B) {
	for name, rows := range map[string]int{"100,000": 20_000, "1,000,000": 200_000} {
		w := newWorld(rows, even(10), noFeatures, 1)
		w.ask(5, w.careful(0.7)).ballots.Annotators = make([]string, 5000)
		for k := range w.ballots.Annotator {
			w.ballots.Annotator[k] = w.rng.Int32N(5000)
		}
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				w.fit(b, Table{})
			}
		})
	}
}
