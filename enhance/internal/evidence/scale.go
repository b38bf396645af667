package evidence

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/matrix"
)

// Labels are the steps of a scale if, in some order, they meet on a row less often the farther apart they are:
// if they form a Robinson matrix. Numbers give that order. For words it is sought.

const (
	// mostScaleSteps covers scales from -10 to 10.
	mostScaleSteps = 21
	// inOrder is the share of comparisons that must follow the order. Rare steps at the ends are noisy.
	inOrder = 0.85
	// leastDecay is how much more often any neighbours must meet than the two ends do.
	leastDecay = 1.25
	// leastLift is added to each lift, so that labels which hardly ever meet count as equally far.
	leastLift = 0.02
)

// Places returns each label's place on the rating scale, from 0, or nil if the labels are no scale.
func (m *Model) Places() []int { return m.places() }

// findScale returns [Model.Places].
func (m *Model) findScale() []int {
	fewest := 4 // any three labels lie in some order
	if m.table.Values != nil {
		fewest = 3
	}
	if m.labels < fewest || m.labels > mostScaleSteps {
		return nil
	}
	lifts, rates := m.lifts()
	values := m.table.Values
	if values == nil {
		values = leadingDirection(lifts, rates)
	}
	order := make([]int, m.labels)
	for j := range order {
		order[j] = j
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	if m.table.Values == nil && order[0] > order[m.labels-1] {
		slices.Reverse(order) // the data cannot tell up from down
	}
	if !isRobinson(lifts, rates, order) {
		return nil
	}
	places := make([]int, m.labels)
	for place, label := range order {
		places[label] = place
	}
	return places
}

// lifts returns how much more often than by chance each pair of labels meet on a row, and the labels' rates.
// A ballot meets the row's other ballots, or for want of those its prediction.
func (m *Model) lifts() (lifts *matrix.Dense, rates []float32) {
	met := matrix.NewDense(m.labels, m.labels)
	others := make([]float32, m.labels)
	for _, i := range m.tally.spreadRows(heldBallots * 2) {
		ballots := m.tally.on(i)
		for _, b := range ballots {
			if repeated(ballots) {
				clear(others)
				addCounts(others, ballots, m.earnest)
				addCounts(others, []ballot{{b.labels, b.annotator, -min(b.people, 1)}}, m.earnest)
				normalise(others)
			} else {
				copy(others, m.usual.answers(m.prediction.Slice(i, i+1)).Data)
			}
			for _, label := range b.labels {
				addScaled(met.Row(int(label)), b.perTick()*m.earnest[b.annotator], others)
			}
		}
	}
	lifts, rates = new(matrix.Dense), slices.Repeat([]float32{tiny}, m.labels)
	kernel.Transpose(lifts, met)
	kernel.Add(lifts.Data, lifts.Data, met.Data)
	normalise(lifts.Data)
	kernel.AddColumnSums(rates, lifts)
	for a := range rates {
		for b := range rates {
			lifts.Row(a)[b] = lifts.Row(a)[b]/(rates[a]*rates[b]) + leastLift
		}
	}
	return lifts, rates
}

// leadingDirection returns each label's score on the first axis of a correspondence analysis.
func leadingDirection(lifts *matrix.Dense, rates []float32) []float64 {
	labels := len(rates)
	centred := mat.NewSymDense(labels, nil)
	for a := range labels {
		for b := range a + 1 {
			centred.SetSym(a, b, float64((lifts.Row(a)[b]-leastLift-1)*sqrt(rates[a]*rates[b])))
		}
	}
	scores := make([]float64, labels)
	var eigen mat.EigenSym
	if !eigen.Factorize(centred, true) {
		return scores
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	for j := range scores {
		scores[j] = vectors.At(j, labels-1) / math.Sqrt(float64(rates[j]))
	}
	return scores
}

// isRobinson reports whether the lifts fall with the distance in that order. Comparisons count by their labels' rates.
func isRobinson(lifts *matrix.Dense, rates []float32, order []int) bool {
	lift := func(a, b int) float32 { return lifts.Row(order[a])[order[b]] }
	last := len(order) - 1
	var following, all float32
	for a := range last {
		if !(lift(a, a+1) > leastDecay*lift(0, last)) {
			return false
		}
		for b := a + 1; b < last; b++ {
			for c := b + 1; c <= last; c++ {
				weight := rates[order[a]] * rates[order[b]] * rates[order[c]]
				for _, nearer := range []float32{lift(a, b), lift(b, c)} {
					all += weight
					if nearer > lift(a, c) {
						following += weight
					}
				}
			}
		}
	}
	return following >= inOrder*all
}
