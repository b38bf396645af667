package evidence

import (
	"math"
	"slices"

	"github.com/clip2le/clip2le/enhance/internal/regression"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/votes"
)

// Table is all that a fit sees. It has been checked.
type Table struct {
	Rows int
	// Ballots holds all answers. Labels that name no annotator are one anonymous ballot a row.
	Ballots *votes.Ballots
	// Consensus says that each ballot is the class that most people or an expert chose, and not one person's opinion.
	Consensus bool
	// Machines says for each annotator whether it is a model or a rule, or is nil.
	Machines []bool
	// Verified holds the classes that the user has checked, by row.
	Verified map[int]int
	// Known holds the true distributions of a few random rows, by row.
	Known map[int][]float32
	// Values holds the number that each label is, or is nil if they are words.
	Values []float64
	// Regression was fitted to [Table.Targets], or is nil without features.
	Regression *regression.Model
	// Predictors holds the other predictors.
	Predictors []Predictor
	// WarmStart comes from a fit of nearly the same table, or is nil. It only makes the fit quicker.
	WarmStart WarmStart
}

// WarmStart holds the parameters at which a fit's searches ended, in their order.
type WarmStart [][]float32

// isMachine reports whether the annotator of that index in the table's list is a model or a rule.
func (t Table) isMachine(annotator int32) bool {
	return annotator != votes.Anonymous && t.Machines != nil && t.Machines[annotator]
}

// tallies returns the ballots that are evidence, and those that are to be predictors, or nil.
// Machines err together, so their agreement proves little. Where enough rows have a label from a person or
// from the user, machines only predict that label. Otherwise they are all the evidence that there is.
func (t Table) tallies() (evidence, machines *tally) {
	const fewestRows = 30 // to tell how far each machine can be trusted
	people := newTally(t.Ballots, t.Rows, func(a int32) bool { return !t.isMachine(a) })
	if !slices.Contains(t.Machines, true) {
		return people, nil
	}
	answered := 0
	for i := range t.Rows {
		if _, verified := t.Verified[i]; verified || len(people.on(i)) > 0 {
			answered++
		}
	}
	if answered < min(fewestRows, t.Rows) {
		return newTally(t.Ballots, t.Rows, func(int32) bool { return true }), nil
	}
	return people, newTally(t.Ballots, t.Rows, t.isMachine)
}

// Targets returns what the regression is to predict: each row's shares of the ticks, or NaN for a row without
// evidence. weights says how much each row counts, and is nil if all count alike.
func (t Table) Targets() (targets *matrix.Dense, weights []float32) {
	tally, _ := t.tallies()
	targets, weights = t.plainShares(tally), make([]float32, t.Rows)
	var least, most float32 = math.MaxFloat32, 0
	for i := range t.Rows {
		people := peopleIn(tally.on(i))
		if _, verified := t.Verified[i]; verified {
			people = max(people, 1)
		}
		if people == 0 {
			copy(targets.Row(i), slices.Repeat([]float32{float32(math.NaN())}, targets.Cols))
			continue
		}
		// The inverse of the shares' variance about their prediction, of which a row's ballots share about a fifth.
		const shared = 0.2
		weights[i] = people / (1 - shared + shared*people)
		least, most = min(least, people), max(most, people)
	}
	if least >= most {
		return targets, nil
	}
	return targets, weights
}

// plainShares returns each row's shares of the ticks, or its verified class. A row with neither is all 0.
func (t Table) plainShares(tally *tally) *matrix.Dense {
	shares := matrix.NewDense(t.Rows, tally.labels)
	inBatches(t.Rows, tally.labels, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			addCounts(shares.Row(i), tally.on(i), nil)
			normalise(shares.Row(i))
		}
	})
	for i, class := range t.Verified {
		clear(shares.Row(i))
		shares.Row(i)[class] = 1
	}
	return shares
}
