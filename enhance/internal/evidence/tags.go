package evidence

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/internal/progress"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/votes"
)

// TagTable is a table whose rows may have several labels. Each label is then a question of its own, with the
// classes absent and present. Its confusion matrix holds how often that tag is forgotten, and how often it is added in error.
type TagTable struct {
	// Table's Verified and Known are not read, and its predictors hold each label's own chance.
	Table
	// Cells holds 0/1 labels, or NaN for unknown. It stands in for the ballots if there are none.
	Cells *matrix.Dense
	// VerifiedTags holds the 0/1 labels that the user has checked, by row.
	VerifiedTags map[int][]float32
	// Misplaced holds for each row the chance that its whole set of tags is not its own, or is nil.
	// Such a row's tags say nothing, so it is left with its prediction.
	Misplaced []float32
}

// The classes of one tag.
const absent, present = 0, 1

// Tags holds the posterior of each row's tags. It is safe for concurrent use.
type Tags struct {
	verified  map[int][]float32
	misplaced []float32
	// chances holds the chance of each tag, as if no row were verified or misplaced, and withoutPeople that by the predictors and machines.
	chances, withoutPeople *matrix.Dense
}

// FitTags fits a [Model] to each label.
func FitTags(ctx context.Context, t TagTable) (*Tags, error) {
	rows, labels := t.Cells.Dims()
	predictors := t.Predictors
	if r := t.Regression; r != nil {
		scores, err := r.All(ctx, labelcell.Filled(t.Targets().Take(r.Sample)))
		if err != nil {
			return nil, err
		}
		predictors = slices.Concat([]Predictor{{Scores: scores, Regressed: true}}, predictors)
	}
	if t.Misplaced == nil {
		t.Misplaced = make([]float32, rows)
	}
	tags := &Tags{t.VerifiedTags, t.Misplaced, matrix.NewDense(rows, labels), matrix.NewDense(rows, labels)}
	if err := progress.Step(ctx, "weighing the tags", 0, 0); err != nil {
		return nil, err
	}
	return tags, parallel.Try(labels, 1, func(_, label, _ int) error {
		m, err := fit(ctx, t.question(label, predictors))
		if err == nil {
			tags.record(label, m)
		}
		return err
	})
}

// Targets returns what the regression is to predict: the share of each row's people who ticked each label, or NaN where that is unknown.
func (t TagTable) Targets() *matrix.Dense {
	rates := labelcell.Rounded(t.Cells)
	if t.Ballots != nil {
		tally, _ := t.tallies()
		for i := range rates.Rows {
			clear(rates.Row(i))
			for _, b := range tally.on(i) {
				for _, label := range b.labels {
					rates.Row(i)[label] += b.people
				}
			}
			for j := range rates.Row(i) {
				rates.Row(i)[j] /= peopleIn(tally.on(i))
			}
		}
	}
	for i, tags := range t.VerifiedTags {
		copy(rates.Row(i), tags)
	}
	return rates
}

func classOf(isPresent bool) int {
	if isPresent {
		return present
	}
	return absent
}

// question returns the table of two classes that one label makes.
func (t TagTable) question(label int, predictors []Predictor) Table {
	q := Table{Rows: t.Rows, Consensus: t.Consensus, Machines: t.Machines, Verified: make(map[int]int), Ballots: new(votes.Ballots)}
	if t.Ballots != nil {
		*q.Ballots = *t.Ballots
	}
	q.Ballots.Ticks = matrix.NewSparse(2)
	answer := func(isPresent bool) { q.Ballots.Ticks.AppendRow([]int32{int32(classOf(isPresent))}, []float32{1}) }
	for k := range q.Ballots.Row {
		ticked, _ := t.Ballots.Ticks.Row(k)
		answer(slices.Contains(ticked, int32(label)))
	}
	for i := 0; t.Ballots == nil && i < t.Rows; i++ {
		// Misplaced rows would count a second time, as a higher rate of forgotten and extra tags.
		if cell := t.Cells.Row(i)[label]; labelcell.Known(cell) && t.Misplaced[i] < 0.5 {
			q.Ballots.Row = append(q.Ballots.Row, int32(i))
			answer(labelcell.Positive(cell))
		}
	}
	for i, tags := range t.VerifiedTags {
		q.Verified[i] = classOf(labelcell.Positive(tags[label]))
	}
	for _, p := range predictors {
		scores := matrix.NewDense(t.Rows, 2)
		for i := range t.Rows {
			scores.Row(i)[present] = p.Scores.Row(i)[label]
			scores.Row(i)[absent] = 1 - p.Scores.Row(i)[label]
		}
		q.Predictors = append(q.Predictors, Predictor{Scores: scores, Regressed: p.Regressed})
	}
	return q
}

// record keeps what the model of one label says.
func (t *Tags) record(label int, m *Model) {
	withoutPeople := m.WithoutPeople()
	for i := range t.chances.Rows {
		chances, verified := m.unverified[i]
		if !verified {
			chances = m.verdict.Row(i)
		}
		t.chances.Row(i)[label] = chances[present]
		t.withoutPeople.Row(i)[label] = withoutPeople.Row(i)[present]
	}
}

// Chances returns a new matrix with the chance of each row's tags.
func (t *Tags) Chances() *matrix.Dense {
	chances := t.chances.Clone()
	for i, misplaced := range t.misplaced {
		kernel.Axpby(chances.Row(i), 1-misplaced, chances.Row(i), misplaced, t.withoutPeople.Row(i))
	}
	for i, tags := range t.verified {
		copy(chances.Row(i), tags)
	}
	return chances
}

// WithoutPeople returns the chance of each row's tags by the predictors and the machines. The caller must not change it.
func (t *Tags) WithoutPeople() *matrix.Dense { return t.withoutPeople }

// Verdict judges row i, whose given tags are the positive cells.
func (t *Tags) Verdict(i int, cells []float32) Verdict {
	v := Verdict{Best: []int{}, LogOdds: Unlabelled}
	misplaced := float64(t.misplaced[i])
	wrongs, best := make([]float64, len(cells)), make([]float32, len(cells))
	for label, cell := range cells {
		chance := (1-misplaced)*float64(t.chances.Row(i)[label]) + misplaced*float64(t.withoutPeople.Row(i)[label])
		if chance > 0.5 {
			v.Best, best[label] = append(v.Best, label), 1
		}
		switch {
		case labelcell.Positive(cell):
			wrongs[label] = 1 - chance
		case labelcell.Negative(cell):
			wrongs[label] = chance
		}
		if wrongs[label] > 0.5 {
			v.Doubted = append(v.Doubted, label)
		}
	}
	slices.SortStableFunc(v.Doubted, func(a, b int) int { return cmp.Compare(wrongs[b], wrongs[a]) })
	// Small doubts about many tags add up, but leave nothing to review.
	v.Suggested, v.Contested = v.Best, v.Doubted != nil
	v.Confidence = t.chanceOfSet(i, best)
	if labelcell.Labelled(cells) {
		right := t.chanceOfSet(i, cells)
		v.ChanceWrong = 1 - right
		v.LogOdds = math.Log(v.ChanceWrong / (right + tiny*tiny))
	}
	if tags, verified := t.verified[i]; verified {
		v.Best, v.Confidence, v.Doubted = labelcell.Positives(tags), 1, nil
		v.Suggested = v.Best
	}
	return v
}

// chanceOfSet returns the chance that row i has just the tags of the known cells.
func (t *Tags) chanceOfSet(i int, cells []float32) float64 {
	product := func(chances []float32) float64 {
		const surest = 1e-7 // the nearest to 0 or 1 that a float32 chance can be trusted
		all := 1.0
		for label, cell := range cells {
			chance := min(max(float64(chances[label]), surest), 1-surest)
			switch {
			case labelcell.Positive(cell):
				all *= chance
			case labelcell.Negative(cell):
				all *= 1 - chance
			}
		}
		return all
	}
	misplaced := float64(t.misplaced[i])
	return (1-misplaced)*product(t.chances.Row(i)) + misplaced*product(t.withoutPeople.Row(i))
}
