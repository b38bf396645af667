package evidence

import (
	"math"
	"slices"

	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/matrix"
)

// Verdict is what the posterior says of one row's labels.
type Verdict struct {
	// Best holds the likeliest labels, rising, and Confidence the chance that they are right.
	Best       []int
	Confidence float64
	// ChanceWrong is the chance that the given labels are wrong, and LogOdds the same as log-odds, which
	// tell the surest rows apart. Both ignore that the row was verified. A row without labels has no chance to be wrong.
	ChanceWrong, LogOdds float64
	// Contested says that something about this very row speaks against its labels.
	Contested bool
	// Suggested holds the likeliest labels but for the given ones, rising, and Doubted those on which Best and the given ones differ.
	Suggested, Doubted []int
}

// Unlabelled is the log-odds of a row that has no labels to doubt. It is below that of any other.
const Unlabelled = -100

// LeastFlagged is the least chance of being wrong that is ever flagged. A list in which fewer than one row in five is wrong is not worth a review.
const LeastFlagged = 0.2

// contestingOdds is the factor by which a prediction must cut the odds of a row's label against its rival, to count as evidence against it.
const contestingOdds = 2

// Chances returns the chance of each row's classes. The caller must not change it.
func (m *Model) Chances() *matrix.Dense { return m.verdict }

// WithoutPeople returns the chance of each row's classes by the predictors and the machines. The caller must not change it.
func (m *Model) WithoutPeople() *matrix.Dense {
	if m.OnlyMachines() {
		return m.verdict
	}
	return m.prediction
}

// OnlyMachines reports whether the machines' ballots are the evidence, for want of people's.
func (m *Model) OnlyMachines() bool {
	return slices.ContainsFunc(m.tally.ballots, func(b ballot) bool {
		return b.annotator != m.tally.anonymous() && m.table.isMachine(int32(m.tally.original[b.annotator]))
	})
}

// Verdict judges row i, whose positive cells are its given label, or the labels that tie for that.
func (m *Model) Verdict(i int, cells []float32) Verdict {
	best := argmax(m.verdict.Row(i))
	v := Verdict{Best: []int{best}, Confidence: float64(m.verdict.Row(i)[best]), LogOdds: Unlabelled}
	v.Suggested = v.Best
	chances, verified := m.unverified[i]
	if !verified {
		chances = m.verdict.Row(i)
	}
	var right, wrong float64
	given, rival := -1, -1
	for class, chance := range chances {
		if labelcell.Positive(cells[class]) {
			right += float64(chance)
			given = class
			continue
		}
		wrong += float64(chance)
		if rival < 0 || chance > chances[rival] {
			rival = class
		}
	}
	if given < 0 {
		return v
	}
	v.ChanceWrong = wrong / (right + wrong)
	v.LogOdds = math.Log((wrong + tiny*tiny) / (right + tiny*tiny))
	if rival < 0 {
		return v
	}
	changed := !labelcell.Positive(cells[argmax(chances)])
	v.Contested = (changed || m.contests(i, given, rival)) && !m.withinOneStep(i, rival)
	if !verified {
		v.Suggested = []int{rival}
	}
	if changed && !verified {
		v.Doubted = append(labelcell.Positives(cells), rival)
	}
	return v
}

// contests reports whether a ballot on row i names another label, or the row's prediction favours the rival over that label more than usual.
func (m *Model) contests(i, label, rival int) bool {
	if answer, unanimous := onlyAnswer(m.tally.on(i)); len(m.tally.on(i)) > 0 && (!unanimous || answer != label) {
		return true
	}
	predicted := m.prediction.Row(i)
	return contestingOdds*predicted[label]*m.rates[rival] < predicted[rival]*m.rates[label]
}

// withinOneStep reports whether several people rated row i, and they and the rival label span two steps of a scale at most.
// Honest raters differ by so much, and leave nothing to review.
func (m *Model) withinOneStep(i, rival int) bool {
	if !repeated(m.tally.on(i)) || m.Places() == nil {
		return false
	}
	places := m.Places()
	lowest, highest := places[rival], places[rival]
	for _, b := range m.tally.on(i) {
		for _, label := range b.labels {
			lowest, highest = min(lowest, places[label]), max(highest, places[label])
		}
	}
	return highest-lowest <= 1
}
