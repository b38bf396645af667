package evidence

import (
	"cmp"
	"slices"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/matrix"
)

const (
	// usualBallots is the number of a usual annotator's ballots that are added to each one's own, since a few say little.
	usualBallots = 5
	// mostOthers is the number of ballots from which one more hardly moves a row's chances.
	mostOthers = 20
	// A leaning must be this many standard errors, and this share of the annotator's ballots, to be named.
	leaningErrors, leaningShare = 3, 0.05
	// leastSignal is the least mean gain over chance that counts as a usual annotator's. Below it, nobody is reliable.
	leastSignal = 0.02
)

// Annotator describes one annotator. Package enhance documents the fields.
type Annotator struct {
	Name                    string
	Ballots                 int
	Agreement, Reliability  float64
	LeansTo                 int
	Accuracy                float64
	Verified, VerifiedRight int
	Machine                 bool
}

// A record sums an annotator's ballots.
type record struct {
	ballots, agreeing, right float64
	// gain is how much likelier their answers are under the other evidence than answers at their own rates would be.
	gain                    float64
	verified, verifiedRight int
}

// Annotators describes each annotator in the table's list.
func (m *Model) Annotators() []Annotator {
	all := newTally(m.table.Ballots, m.table.Rows, func(int32) bool { return true })
	records, expected := m.records(all)
	var sum record
	for _, r := range records {
		sum.ballots += r.ballots
		sum.right += r.right
	}
	usualGain := max(medianGain(records, sum.ballots), 0)
	given := all.countsByAnnotator()
	annotators := make([]Annotator, len(all.original))
	for a, index := range all.original {
		r := records[a]
		annotators[index] = Annotator{
			Name: m.table.Ballots.Annotators[index], Machine: m.table.isMachine(int32(index)),
			Ballots: int(r.ballots + 0.5), Agreement: r.agreeing / max(r.ballots, tiny),
			Reliability: (r.gain + usualBallots*usualGain) / (r.ballots + usualBallots) / max(usualGain, leastSignal),
			Accuracy:    (r.right + usualBallots*sum.right/sum.ballots) / (r.ballots + usualBallots),
			LeansTo:     leaning(given.Row(a), expected.Row(a)),
			Verified:    r.verified, VerifiedRight: r.verifiedRight,
		}
	}
	return annotators
}

// medianGain returns the mean gain of the annotator who gave the median one of all ballots.
func medianGain(records []record, ballots float64) float64 {
	mean := func(r record) float64 { return r.gain / max(r.ballots, tiny) }
	var below float64
	for _, r := range slices.SortedFunc(slices.Values(records), func(a, b record) int { return cmp.Compare(mean(a), mean(b)) }) {
		if below += r.ballots; below > ballots/2 {
			return mean(r)
		}
	}
	return 0
}

// records sums each annotator's ballots. It also returns the answers that a usual annotator would have given on their rows.
func (m *Model) records(all *tally) (records []record, expected *matrix.Dense) {
	records = make([]record, all.annotators())
	classes, rates := matrix.NewDense(all.annotators(), m.labels), all.ratesByAnnotator()
	l, others := newLikelihood(m.labels), make([]float32, m.labels)
	for i := range m.table.Rows {
		class, verified := m.table.Verified[i]
		for _, b := range all.on(i) {
			m.otherEvidence(others, l, i, b.annotator)
			r, people := &records[b.annotator], float64(b.people)
			r.ballots += people
			r.gain -= people * float64(kernel.Dot(others, rates.Row(int(b.annotator))))
			for _, label := range b.labels {
				r.gain += people * float64(others[label]) / float64(len(b.labels))
				r.right += people * float64(m.verdict.Row(i)[label])
			}
			if slices.Contains(b.labels, int32(argmax(others))) {
				r.agreeing += people
			}
			if verified {
				r.verified++
			}
			if verified && slices.Contains(b.labels, int32(class)) {
				r.verifiedRight++
			}
			addScaled(classes.Row(int(b.annotator)), b.perTick()*float32(len(b.labels)), others)
		}
	}
	return records, m.usual.answers(classes)
}

// otherEvidence sets dst to the chances of row i's class without an annotator's ballots, or their copies'.
func (m *Model) otherEvidence(dst []float32, l *likelihood, i int, annotator int32) {
	if _, verified := m.table.Verified[i]; verified || len(m.tally.on(i)) > mostOthers {
		copy(dst, m.chances.Row(i))
		return
	}
	m.weigh(l, i, slices.DeleteFunc(slices.Clone(m.tally.on(i)), func(b ballot) bool {
		return b.annotator == annotator || m.areCopies(b.annotator, annotator)
	}))
	l.posterior(dst, m.prediction.Row(i))
}

// leaning returns the label that was given most clearly more often than expected, or -1 for none.
func leaning(given, expected []float32) int {
	label, most := -1, float32(leaningErrors)
	for j, count := range given {
		excess := count - expected[j]
		if errors := excess / sqrt(expected[j]+1); errors > most && excess > leaningShare*kernel.Sum(given) {
			label, most = j, errors
		}
	}
	return label
}

// Confusion returns the chance of each answer by the annotator of that index in the table's list, with a row for each class.
// A class that they hardly met has a usual annotator's row.
func (m *Model) Confusion(annotator int) *matrix.Dense {
	counts := confusion{m.usual.Clone()}
	ballots := m.table.Ballots
	for k, a := range ballots.Annotator {
		if int(a) != annotator {
			continue
		}
		labels, _ := ballots.Ticks.Row(k)
		for _, label := range labels {
			addScaled(counts.Row(int(label)), ballots.People(k), m.verdict.Row(int(ballots.Row[k])))
		}
	}
	counts.normalise()
	byClass := new(matrix.Dense)
	kernel.Transpose(byClass, counts.Dense)
	return byClass
}
