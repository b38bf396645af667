package evidence

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

var balances = map[string][]float32{
	"2 even": even(2), "9 to 1": {0.9, 0.1}, "99 to 1": {0.99, 0.01}, "5 even": even(5), "5 skewed": {0.7, 0.2, 0.06, 0.03, 0.01}, "200 even": even(200),
}

func TestCleanLabelsStayAndGetFewFlags(t *testing.T) {
	const rows = 800
	for name, rates := range balances {
		for seed, strength := range []float32{noFeatures, 0, 1, 2, 6} {
			if len(rates) > 5 && strength < 6 {
				continue // they take the most time
			}
			w := newWorld(rows, rates, strength, uint64(seed))
			m := w.ask(1, w.careful(1)).fit(t, Table{Consensus: true})
			r := w.review(m)
			if kept := w.accuracy(softLabels(t, m)); r.changed > rows/40 || kept < 0.975 || r.contested > rows/20 {
				t.Errorf("%s, strength %g: %+v, and %.3f stay on top", name, strength, r, kept)
			}
		}
	}
}

func TestBeingRareIsNoEvidence(t *testing.T) {
	for _, consensus := range []bool{true, false} {
		for _, strength := range []float32{noFeatures, 0} {
			w := newWorld(2000, balances["99 to 1"], strength, 3)
			m := w.ask(1, w.careful(1)).fit(t, Table{Consensus: consensus})
			if r, kept := w.review(m), w.accuracy(softLabels(t, m)); r.changed > 1 || r.contested > 2 || kept < 0.999 {
				t.Errorf("consensus %v, strength %g: %+v, and %.4f stay on top", consensus, strength, r, kept)
			}
		}
	}
}

func TestMistakesAreMendedAndCountedWhereTheFeaturesShowThem(t *testing.T) {
	for seed, c := range []struct {
		balance  string
		strength float32
	}{{"2 even", 2}, {"2 even", 5}, {"9 to 1", 4}, {"5 even", 4}, {"5 skewed", 5}, {"200 even", 7}} {
		for _, kind := range []string{"random", "swapped"} {
			if rates := balances[c.balance]; kind == "swapped" && (len(rates) != 5 || rates[0] > 0.5) {
				continue // two classes have one kind of noise, and a rare class is outnumbered by the rows swapped into it
			}
			for _, consensus := range []bool{true, false} {
				t.Run(fmt.Sprint(c, kind, consensus), func(t *testing.T) {
					w := newWorld(1500, balances[c.balance], c.strength, uint64(seed))
					answer := w.careful(0.8)
					if kind == "swapped" {
						answer = w.swapping(0.2)
					}
					m := w.ask(1, answer).fit(t, Table{Consensus: consensus})
					r, right := w.review(m), w.accuracy(m.Chances())
					if math.Abs(r.expected/float64(r.wrong)-1) > 0.35 || right < 0.9 {
						t.Errorf("%+v, and %.3f are right", r, right)
					}
					if top := w.accuracy(softLabels(t, m)); math.Abs(top-right) > 0.005 {
						t.Errorf("the soft labels' top is right in %.3f of the rows, and the cleaned label in %.3f", top, right)
					}
				})
			}
		}
	}
}

func TestAFewFlipsAmongSeparateClassesAreMended(t *testing.T) {
	for seed := range uint64(4) {
		w := newWorld(600, even(2), 8, seed)
		m := w.ask(1, w.careful(0.95)).fit(t, Table{Consensus: true})
		if r, right := w.review(m), w.accuracy(m.Chances()); right < 0.99 {
			t.Errorf("seed %d: %+v, and %.3f are right", seed, r, right)
		}
	}
}

func TestClustersShowNoiseThatTheLabelsAloneLeaveOpen(t *testing.T) {
	for seed := range uint64(6) {
		w := newWorld(600, even(2), 2, seed)
		m := w.ask(1, w.careful(0.8)).fit(t, Table{Consensus: true})
		if r := w.review(m); math.Abs(r.expected/float64(r.wrong)-1) > 0.35 {
			t.Errorf("seed %d: %+v", seed, r)
		}
	}
}

func TestCleanLabelsOfManySmallClassesAreNoSwaps(t *testing.T) {
	w := newWorld(300, even(60), 5, 1)
	m := w.ask(1, w.careful(1)).fit(t, Table{Consensus: true})
	if r := w.review(m); r.expected > 15 || r.changed > 6 {
		t.Errorf("%+v", r)
	}
}

func TestOneRowAClassGivesTheOthersUnevenChances(t *testing.T) {
	for _, labels := range []int{8, 30} {
		w := newWorld(600, even(labels), 4, 1)
		w.ask(1, func(i int) int {
			if slices.Index(w.classes, w.classes[i]) < i {
				return -1
			}
			return w.classes[i]
		})
		m := w.fit(t, Table{Consensus: true})
		sure, right := float64(meanTopChance(m.Chances())), w.accuracy(m.Chances())
		if r := w.review(m); math.Abs(sure-right) > 0.25 || r.contested > 0 {
			t.Errorf("%d labels: a confidence of %.2f at an accuracy of %.2f, and %+v", labels, sure, right, r)
		}
	}
}

func TestVerifyingTheWorstRowsDoesNoHarm(t *testing.T) {
	w := newWorld(600, even(5), 2.5, 4)
	w.ask(1, w.careful(0.7))
	given := w.ballots.Labels(600)
	before := w.fit(t, Table{Consensus: true})
	verified := make(map[int]int)
	for i, class := range w.classes {
		if before.Verdict(i, given.Row(i)).ChanceWrong > 0.95 {
			verified[i] = class
		}
	}
	after := w.fit(t, Table{Consensus: true, Verified: verified})
	var right, found [2]int
	for k, m := range []*Model{before, after} {
		for i, class := range w.classes {
			v := m.Verdict(i, given.Row(i))
			if _, done := verified[i]; done {
				if k == 1 && (v.Best[0] != class || v.Confidence != 1) {
					t.Fatalf("verified row %d has %+v", i, v)
				}
				continue
			}
			if v.Best[0] == class {
				right[k]++
			}
			if given.Row(i)[class] == 0 && v.ChanceWrong > 0.5 {
				found[k]++
			}
		}
	}
	if len(verified) < 30 || right[1] < right[0]-3 || 10*found[1] < 9*found[0] {
		t.Errorf("with %d verified, the other rows' right labels go %v, and their mistakes found %v", len(verified), right, found)
	}
}

func TestASpammerAmongLoneAnnotatorsIsOverruled(t *testing.T) {
	w := newWorld(1200, even(4), 2, 5)
	for a, answer := range []answerer{w.careful(0.95), w.careful(0.95), w.random} {
		w.hire(1, func(i int) int {
			if i%3 != a {
				return -1
			}
			return answer(i)
		})
	}
	m := w.fit(t, Table{})
	people := m.Annotators()
	if right := w.accuracy(m.Chances()); right < 0.87 || people[2].Reliability > 0.3 || people[0].Reliability < 0.8 {
		t.Errorf("%.3f are right, against %.3f of the labels: %+v", right, w.majority(), people)
	}
}
