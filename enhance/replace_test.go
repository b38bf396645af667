package enhance

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/votes"
)

// twoClassBallots lets each source answer every row, whose class is 0, with its own accuracy.
func twoClassBallots(seed uint64, rows int, accuracies ...float64) *votes.Ballots {
	rng := rand.New(rand.NewPCG(seed, 1))
	b := &votes.Ballots{Ticks: matrix.NewSparse(2), Annotators: make([]string, len(accuracies))}
	for i := range rows {
		for source, accuracy := range accuracies {
			answer := int32(0)
			if rng.Float64() > accuracy {
				answer = 1
			}
			b.Row, b.Annotator = append(b.Row, int32(i)), append(b.Annotator, int32(source))
			b.Ticks.AppendRow([]int32{answer}, []float32{1})
		}
	}
	return b
}

func TestAMachinesVerdictFollowsItsAccuracy(t *testing.T) {
	machines := []bool{false, false, false, true}
	for _, c := range []struct {
		rows     int
		accuracy float64
		want     Verdict
		opening  string
	}{
		{1000, 0.98, Better, "can replace a person, and is better"}, {1000, 0.85, AsGood, "can replace a person, to within 5 points"},
		{1000, 0.6, Worse, "is worse"}, {12, 0.85, TooFewRows, "too few rows to tell"},
	} {
		got := CheckMachines(twoClassBallots(1, c.rows, 0.85, 0.85, 0.85, c.accuracy), machines)
		if len(got) != 1 || got[0].Verdict != c.want || got[0].Rows != c.rows || !strings.HasPrefix(got[0].Sentence(), c.opening) {
			t.Errorf("%d rows at %g give %+v, want %s", c.rows, c.accuracy, got, c.want)
		}
	}
}

func TestFewAgreeingRowsProveNothingOfAMachine(t *testing.T) {
	if got := CheckMachines(twoClassBallots(1, 20, 1, 1, 1), []bool{false, false, true})[0]; got.Verdict != TooFewRows {
		t.Errorf("20 rows give %+v", got)
	}
	if got := CheckMachines(twoClassBallots(1, 500, 1, 1), []bool{false, true})[0]; got.Rows != 0 || got.Verdict != TooFewRows {
		t.Errorf("one person a row gives %+v", got)
	}
}

func TestAMachinesIntervalHoldsItsLead(t *testing.T) {
	const person, machine, draws = 0.8, 0.7, 300
	agree := func(p, q float64) float64 { return p*q + (1-p)*(1-q) }
	lead, held := agree(machine, person)-agree(person, person), 0.0
	for seed := range uint64(draws) {
		if c := CheckMachines(twoClassBallots(seed, 150, person, person, machine), []bool{false, false, true})[0]; c.Low <= lead && lead <= c.High {
			held++
		}
	}
	if math.Abs(held/draws-0.95) > 0.035 {
		t.Errorf("%.0f of %d intervals hold the lead", held, draws)
	}
}
