package enhance

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/votes"
)

// biasedStudy has a machine that lifts class 0 from a fifth of the rows to a third, and a person on the first rows.
type biasedStudy struct {
	in Input
	// truth and machine hold each row's class as 0/1 labels.
	truth, machine *matrix.Dense
}

func newBiasedStudy(seed uint64, rows, peoplesRows int, personsAccuracy float64) biasedStudy {
	rng := rand.New(rand.NewPCG(seed, 2))
	s := biasedStudy{truth: matrix.NewDense(rows, 2), machine: matrix.NewDense(rows, 2)}
	b := &votes.Ballots{Ticks: matrix.NewSparse(2), Annotators: []string{"machine", "person"}}
	answer := func(row, source, class int, accuracy float64) int {
		if rng.Float64() > accuracy {
			class = 1 - class
		}
		b.Row, b.Annotator = append(b.Row, int32(row)), append(b.Annotator, int32(source))
		b.Ticks.AppendRow([]int32{int32(class)}, []float32{1})
		return class
	}
	for i := range rows {
		class := min(rng.IntN(5), 1)
		s.truth.Row(i)[class] = 1
		s.machine.Row(i)[answer(i, 0, class, []float64{0.97, 0.83}[class])] = 1
		if i < peoplesRows {
			answer(i, 1, class, personsAccuracy)
		}
	}
	s.in = Input{Features: matrix.NewDense(rows, 0), Labels: b.Labels(rows), Ballots: b, Machines: []bool{true, false}}
	return s
}

// holds reports whether the interval of class 0 holds its true share.
func (s biasedStudy) holds(p *Prevalence) bool {
	share := float64(len(s.rowsWhere(func(i int) bool { return s.truth.Row(i)[0] == 1 }))) / float64(s.truth.Rows)
	return p.Shares[0].Low <= share && share <= p.Shares[0].High
}

func (s biasedStudy) rowsWhere(is func(row int) bool) (rows []int) {
	for i := range s.truth.Rows {
		if is(i) {
			rows = append(rows, i)
		}
	}
	return rows
}

// The machine's own answers stand in for the prediction, which is as far from calibrated as it can be.
func TestPrevalenceCancelsAMachinesBias(t *testing.T) {
	const draws = 200
	var held, width float64
	for seed := range uint64(draws) {
		s := newBiasedStudy(seed, 2000, 200, 1)
		p := estimatePrevalence(s.in, s.truth, s.machine, false)
		if s.holds(p) {
			held++
		}
		alone := wilson(p.Shares[0].Share, 200)
		width += (p.Shares[0].High - p.Shares[0].Low) / (alone.High - alone.Low) / draws
		if sum := p.Shares[0].Share + p.Shares[1].Share; math.Abs(sum-1) > 1e-9 {
			t.Fatalf("the shares sum to %g", sum)
		}
	}
	if held < 0.93*draws || width > 0.85 {
		t.Errorf("%.0f of %d intervals hold the share, at %.2f times the people's own width", held, draws, width)
	}
}

func TestVerifiedSuspectsAreNoSampleOfTheShares(t *testing.T) {
	s := newBiasedStudy(1, 2000, 200, 1)
	without := estimatePrevalence(s.in, s.truth, s.machine, false)
	mistakes := s.rowsWhere(func(i int) bool { return s.truth.Row(i)[0] != s.machine.Row(i)[0] })
	s.in.Verified = &KnownRows{Rows: mistakes, Values: s.truth.Take(mistakes)}
	if with := estimatePrevalence(s.in, s.truth, s.machine, false); with.Shares[0] != without.Shares[0] || with.Rows != 200 {
		t.Errorf("the share is %+v, and without the verified rows %+v", with, without)
	}
}

func TestPrevalenceWithoutPeopleClaimsNothing(t *testing.T) {
	s := newBiasedStudy(1, 500, 0, 1)
	p := testkit.Must(Posterior{}.Enhance(t.Context(), s.in)).Fit.Prevalence()
	if p.Shares[0].Low != 0 || p.Shares[0].High != 1 || !strings.Contains(p.Notices[0].Text, "only reflect the machines") {
		t.Errorf("got %+v", p)
	}
}

func TestPrevalenceWarnsOfChosenRows(t *testing.T) {
	s := newBiasedStudy(1, 2000, 0, 1)
	for chosen, is := range map[bool]func(int) bool{
		true:  func(i int) bool { return s.machine.Row(i)[0] == 1 && i%3 == 0 },
		false: func(i int) bool { return i%9 == 0 },
	} {
		rows := s.rowsWhere(is)
		s.in.Known = &KnownRows{Rows: rows, Values: s.truth.Take(rows)}
		if p := estimatePrevalence(s.in, s.truth, s.machine, false); strings.Contains(p.Notices[0].Text, "may be wrong") != chosen {
			t.Errorf("chosen is %v, and the notes are %v", chosen, p.Notices)
		}
	}
}

func TestPrevalenceOfTagsCountsRowsWithoutAny(t *testing.T) {
	labels := matrix.FromRows([][]float32{{1, 1}, {1, 0}, {0, 0}, {1, 0}})
	p := estimatePrevalence(Input{Labels: labels}, labels, labels, true)
	if p.Rows != 4 || p.Shares[0].Share != 0.75 || p.Shares[1].Share != 0.25 {
		t.Errorf("got %+v", p)
	}
}

func TestPrevalenceHoldsWithTheFittedModelAndNoisyPeople(t *testing.T) {
	const draws = 30
	for _, accuracy := range []float64{1, 0.9} {
		held := 0
		for seed := range uint64(draws) {
			s := newBiasedStudy(seed, 1000, 150, accuracy)
			if s.holds(testkit.Must(Posterior{}.Enhance(t.Context(), s.in)).Fit.Prevalence()) {
				held++
			}
		}
		// Honest intervals miss more than four of 30 in under 2% of such series.
		if held < draws-4 {
			t.Errorf("with people right at %g, %d of %d intervals hold the share", accuracy, held, draws)
		}
	}
}
