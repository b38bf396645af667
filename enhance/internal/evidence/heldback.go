package evidence

import (
	"context"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/clip2le/clip2le/enhance/internal/regression"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/matrix"
)

const (
	// fewestRepeatedRows is the fewest rows with two ballots or more from which the shares are fitted.
	fewestRepeatedRows = 10
	// At most heldBallots ballots are held back, and fewer if they would fill more than heldCells.
	heldBallots, heldCells = 10_000, 200_000
)

// heldBack is a set of answers that the soft labels are to predict without having seen them: a ballot
// that was taken out of its row, or a known distribution.
type heldBack struct {
	terms  terms
	counts *matrix.Dense
	// answers holds a distribution for each, weights how many ballots it is worth, and rows its row's place among those used.
	answers *matrix.Dense
	weights []float32
	rows    []int
}

// fold returns the answers on every folds-th row from first on, or else all the others.
func (h heldBack) fold(first, folds int, inside bool) heldBack {
	var picks []int
	var part heldBack
	for k, row := range h.rows {
		if (row%folds == first) == inside {
			picks = append(picks, k)
			part.weights, part.rows = append(part.weights, h.weights[k]), append(part.rows, row)
		}
	}
	part.terms, part.counts, part.answers = h.terms.take(picks), h.counts.Take(picks), h.answers.Take(picks)
	return part
}

// A question is a row, the ballots that are left on it, and the answer to predict.
type question struct {
	row, place int
	left       []ballot
	answer     []float32
	weight     float32
}

// ballotQuestions takes each ballot in turn out of a sample of the rows that have several. It also returns how many rows have.
func (m *Model) ballotQuestions() (questions []question, repeatedRows int) {
	var rows []int
	ballots := 0
	for i := range m.table.Rows {
		if repeated(m.tally.on(i)) {
			repeatedRows++
		}
	}
	if repeatedRows < fewestRepeatedRows {
		return nil, repeatedRows
	}
	for _, i := range m.tally.spreadRows(len(m.tally.ballots)) {
		if _, verified := m.table.Verified[i]; repeated(m.tally.on(i)) && !verified {
			rows = append(rows, i)
			ballots += len(m.tally.on(i))
		}
	}
	room := min(heldBallots, heldCells/m.labels)
	for place, i := range regression.SpacedAmong(rows, 1+len(rows)*room/max(ballots, 1)) {
		all := m.tally.on(i)
		// A row's ballots say much the same, so a row of very many is weighed as a known one.
		scale := min(1, 2*knownBallots/peopleIn(all))
		for k, b := range all {
			q := question{row: i, place: place, left: slices.Clone(all), answer: make([]float32, m.labels)}
			q.weight = scale * b.people * m.earnest[b.annotator]
			addCounts(q.answer, all[k:k+1], nil)
			normalise(q.answer)
			q.left[k].people--
			q.left = slices.DeleteFunc(q.left, func(other ballot) bool { return other.people <= 0 || m.areCopies(other.annotator, b.annotator) })
			questions = append(questions, q)
		}
	}
	return questions, repeatedRows
}

// knownQuestions asks for each known distribution, given all its row's ballots.
func (m *Model) knownQuestions() (questions []question) {
	for place, i := range slices.Sorted(maps.Keys(m.table.Known)) {
		questions = append(questions, question{row: i, place: place, left: m.tally.on(i), answer: m.table.Known[i], weight: knownBallots})
	}
	return questions
}

// holdBack infers what each question's row looks like without the answer.
func (m *Model) holdBack(questions []question) heldBack {
	rows := newSight(len(questions), m.labels)
	h := heldBack{answers: matrix.NewDense(len(questions), m.labels)}
	l := newLikelihood(m.labels)
	for k, q := range questions {
		copy(rows.prediction.Row(k), m.prediction.Row(q.row))
		m.weigh(l, q.row, q.left)
		l.posterior(rows.chances.Row(k), m.prediction.Row(q.row))
		addCounts(rows.counts.Row(k), q.left, m.earnest)
		copy(h.answers.Row(k), q.answer)
		h.weights, h.rows = append(h.weights, q.weight), append(h.rows, q.place)
	}
	h.terms, h.counts = m.shares.prepare(rows)
	return h
}

// loss returns the negative log-posterior of the centre's parameters, followed by that of the concentration.
func (s shares) loss(h heldBack) objective {
	var centres matrix.Dense
	last := len(s.centre.params)
	answers, fromCentre := matrix.NewDense(h.answers.Dims()), matrix.NewDense(h.answers.Dims())
	ballots, totals, masses := make([]float32, answers.Rows), make([]float32, answers.Rows), make([]float32, len(answers.Data))
	for k, weight := range h.weights {
		addScaled(answers.Row(k), weight, h.answers.Row(k))
		ballots[k] = sum(h.counts.Row(k))
	}
	return func(params, grad []float32) (loss float64) {
		s.centre.params, s.logConcentration = params[:last], params[last]
		s.centre.apply(&centres, h.terms)
		concentration := s.concentration()
		var byLogConcentration float64
		kernel.Axpby(masses, concentration, centres.Data, 1, h.counts.Data)
		kernel.Affine(totals, 1, ballots, concentration)

		// An answer is drawn from the centre or repeats a ballot. Only the first kind teaches the centre.
		kernel.Divide(fromCentre.Data, centres.Data, masses)
		kernel.Multiply(fromCentre.Data, fromCentre.Data, answers.Data)
		kernel.Scale(fromCentre.Data, concentration, fromCentre.Data)
		for k, weight := range h.weights {
			centre, taught := centres.Row(k), fromCentre.Row(k)
			drawn := sum(taught)
			byLogConcentration += float64(weight*concentration/totals[k] - drawn)
			for j := range centre { // the row becomes the gradient by its logits
				centre[j] = drawn*centre[j] - taught[j]
			}
		}
		kernel.Log(masses, masses)
		kernel.Log(totals, totals)
		loss = longDot(h.weights, totals) - longDot(answers.Data, masses)
		grad[last] = concentrationDoubt * float32(byLogConcentration)
		return loss + s.centre.backward(grad[:last], h.terms, &centres) + addStandardPrior(params[last:], grad[last:])
	}
}

// fitted returns the shares that predict the held-back answers best, searching from s.
func (s shares) fitted(ctx context.Context, h heldBack) *shares {
	params := append(slices.Clone(s.centre.params), s.logConcentration)
	// Each answer says a little about the concentration: whether it repeats a ballot.
	const perAnswer = 0.02
	minimise(ctx, params, append(s.centre.curvatures(h.terms), 1+perAnswer*kernel.Sum(h.weights)), s.loss(h))
	last := len(params) - 1
	s.centre.params, s.logConcentration = params[:last], params[last]
	return &s
}

// predictions returns the soft labels that stand against the held-back answers.
func (s *shares) predictions(h heldBack) *matrix.Dense {
	soft := new(matrix.Dense)
	s.update(soft, h.terms, h.counts)
	return soft
}

// crossValidated returns predictions of the answers by shares that were fitted to other rows, searching from s.
// It also returns the mean of those shares, from which the fit to all rows is near.
func (s *shares) crossValidated(ctx context.Context, h heldBack, folds int) (*matrix.Dense, shares) {
	soft, fits := matrix.NewDense(h.answers.Dims()), make([]*shares, folds)
	parallel.For(folds, 1, func(_, fold, _ int) {
		fits[fold] = s.fitted(ctx, h.fold(fold, folds, false))
		predicted := fits[fold].predictions(h.fold(fold, folds, true))
		next := 0
		for k, row := range h.rows {
			if row%folds == fold {
				copy(soft.Row(k), predicted.Row(next))
				next++
			}
		}
	})
	mean := *s
	mean.centre.params, mean.logConcentration = make([]float32, len(s.centre.params)), 0
	for _, fit := range fits {
		addScaled(mean.centre.params, 1/float32(folds), fit.centre.params)
		mean.logConcentration += fit.logConcentration / float32(folds)
	}
	return soft, mean
}

// fitShares fits the shares to held-back ballots and to known rows, where there are any.
func (m *Model) fitShares(ctx context.Context) {
	m.shares = m.guessShares()
	questions, repeatedRows := m.ballotQuestions()
	if questions != nil {
		m.measured = repeatedRows
		h := m.holdBack(questions)
		const folds = 2 // more would change the self-check by less than its noise
		soft, near := m.shares.crossValidated(ctx, h, folds)
		m.check = m.selfCheck(h, soft, questions)
		m.shares = near.fitted(ctx, h)
	}
	if len(m.table.Known) > 0 {
		m.fitToKnown(ctx, questions)
	}
}

// KnownScore says what the known rows did.
type KnownScore struct {
	// Before is the mean Chebyshev distance on the known rows without them, and After the cross-validated one with them.
	Before, After float64
	// Used says that they changed the other rows.
	Used bool
}

// fitToKnown lets the known rows change the shares, if cross-validation shows a clear gain.
func (m *Model) fitToKnown(ctx context.Context, ballots []question) {
	const folds = 5
	const leastStandardErrors = 1.5 // A chance gain passes in about one draw of the rows in fifteen.
	known := m.holdBack(m.knownQuestions())
	before := m.shares.predictions(known)
	after, _ := m.shares.crossValidated(ctx, known, folds)
	gains := make([]float64, before.Rows)
	for k := range gains {
		answer := known.answers.Row(k)
		gains[k] = float64(kernel.SquaredDistance(before.Row(k), answer) - kernel.SquaredDistance(after.Row(k), answer))
	}
	m.known.Before = meanChebyshev(before, known.answers)
	m.known.After = m.known.Before
	if mean, deviation := stat.MeanStdDev(gains, nil); mean > leastStandardErrors*stat.StdErr(deviation, float64(len(gains))) && !allCertain(known.answers) {
		m.known.After, m.known.Used = meanChebyshev(after, known.answers), true
		m.shares = m.shares.fitted(ctx, m.holdBack(slices.Concat(ballots, m.knownQuestions())))
	}
}

// allCertain reports whether each row has one label. Such rows were checked and not measured, most likely for
// being suspects. They are no random sample, so they only count as verified.
func allCertain(known *matrix.Dense) bool {
	return !slices.ContainsFunc(known.Data, func(share float32) bool { return share > 0 && share < 1 })
}

func meanChebyshev(a, b *matrix.Dense) (mean float64) {
	for i := range a.Rows {
		var largest float64
		for j, v := range a.Row(i) {
			largest = max(largest, math.Abs(float64(v-b.Row(i)[j])))
		}
		mean += largest / float64(a.Rows)
	}
	return mean
}

// Known returns the score on the known rows, which is all 0 if there are none.
func (m *Model) Known() KnownScore { return m.known }

// MeasuredRows counts the rows with several ballots, if those were enough to measure the weight of a row's own.
func (m *Model) MeasuredRows() int { return m.measured }

// someRows returns a sample of the table's rows.
func (m *Model) someRows() []int {
	return regression.Spaced(m.table.Rows, min(fittedRows, fittedCells/m.labels))
}
