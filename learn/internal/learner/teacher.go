package learner

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/internal/ridge"
	"github.com/clip2le/clip2le/matrix"
)

// A teacher is kernel ridge regression with a logistic read-out. Its cross-fitted predictions are
// soft labels that have not seen their own row's labels.
type teacher struct {
	*regression
	// targets holds all rows' labels as the kind's loss takes them. For Candidates they are the
	// probabilities of being the true class.
	targets *matrix.Dense
	// logitTargets holds the sample's targets, transformed so that regression on them gives logits.
	logitTargets *matrix.Dense
	// logits holds each row's cross-fitted logits.
	logits *matrix.Dense
}

// newTeacher fits the rows of x.
func newTeacher(ctx context.Context, p *Problem, x matrix.Matrix, options ridge.Options) (*teacher, error) {
	t := &teacher{targets: p.targets()}
	var err error
	t.regression, err = newRegression(ctx, p, x, t.targets, options)
	if err != nil {
		return nil, err
	}
	if p.Kind == Candidates {
		t.targets, err = t.disambiguate(ctx, p.Labels)
		if err != nil {
			return nil, err
		}
	}
	sampled := t.targets.Take(t.sample)
	out, err := fitReadOut(ctx, p.Kind, t.regression, labelcell.Filled(sampled), sampled)
	if err != nil {
		return nil, err
	}
	t.logitTargets = out.logitTargets
	t.logits = t.crossFit(t.logitTargets)
	putRows(t.logits, t.sample, out.crossValidated)
	return t, nil
}

// logitsWithout returns the logits of all rows from a fit in which the held rows' labels are replaced by
// their own logits, so that those rows can still validate a network that trains on the result.
func (t *teacher) logitsWithout(held []int) *matrix.Dense {
	if len(held) == 0 {
		return t.logits
	}
	isHeld := make([]bool, t.logits.Rows)
	for _, i := range held {
		isHeld[i] = true
	}
	y := t.logitTargets.Clone()
	for k, i := range t.sample {
		if isHeld[i] {
			copy(y.Row(k), t.logits.Row(i))
		}
	}
	return t.crossFit(y)
}

// step returns the teacher's way to new rows. Unless it is only scored, it holds no training row.
func (t *teacher) step(onlyScored bool) step {
	fit := t.model.Anonymous
	if onlyScored {
		fit = t.model.Predictor
	}
	p := fit(t.logitTargets)
	return step{
		stored: p.Stored(),
		apply: func(x matrix.Matrix) matrix.Matrix {
			var logits matrix.Dense
			p.Predict(&logits, x)
			return &logits
		},
		addTo:      p.AddTo,
		complexity: func(matrix.Matrix) float64 { return floats.Sum(p.Reach()) },
	}
}

// disambiguationRounds is enough for the probabilities to settle on the benchmark sets.
const disambiguationRounds = 15

// disambiguate returns each candidate's probability of being its row's class. It alternates between
// cross-fitted regression on those probabilities and renewing them from the result.
func (r *regression) disambiguate(ctx context.Context, candidates *matrix.Dense) (*matrix.Dense, error) {
	sampled := candidates.Take(r.sample)
	y := Candidates.targets(sampled)
	for range disambiguationRounds - 1 {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		predicted := r.leaveOut(y)
		reweighCandidates(predicted, sampled, frequencies(y))
		y = predicted
	}
	all := r.crossFit(y)
	reweighCandidates(all, candidates, frequencies(y))
	return all, nil
}

// leastPrediction stands in for one that is lower or negative, so that no candidate is ruled out for good.
const leastPrediction = 0.01

// reweighCandidates turns each row of predicted into a distribution over the row's candidates, with
// the weights prediction^1.5 / √frequency.
//
// A frequent class is also a frequent false candidate, and would swallow the rare classes that come
// with it: the division stops that. The power above 1 undoes the regression's shrinkage.
func reweighCandidates(predicted, candidates *matrix.Dense, frequency []float32) {
	for i := range predicted.Rows {
		row := predicted.Row(i)
		for j, candidate := range candidates.Row(i) {
			if candidate == 0 {
				row[j] = 0
				continue
			}
			v := max(row[j], leastPrediction)
			row[j] = v * float32(math.Sqrt(float64(v/frequency[j])))
		}
		normalise(row)
	}
}
