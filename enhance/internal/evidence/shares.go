package evidence

import (
	"context"
	"slices"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/matrix"
)

const (
	// halfBallots is the number of ballots at which their surprise counts half, so that one alone cannot move a centre far.
	halfBallots = 2
	// leastLead is how far the cleaned label is put ahead of the others, where it was that far behind or more.
	leastLead = 0.01
)

// shares turns the posterior into soft labels: each label's share among people who answer in earnest.
// A row's shares are Dirichlet about a centre, so that their posterior mean is
//
//	(concentration × centre + counts) / (concentration + ballots)
//
// The centre is a [softmax] of the answers that the row's posterior expects, of those that its prediction
// expects, and of how its ballots differ from the latter. A consensus has no ballots to count, so its posterior stands in for one.
type shares struct {
	centre softmax
	// usual turns classes into answers. It has no matrix under a consensus.
	usual confusion
	// priorConcentration is the centre of the concentration's prior, and logConcentration the distance from it.
	priorConcentration, logConcentration float32
}

func (s *shares) concentration() float32 {
	const farthest = 8 // deviations; keeps a wild step of the search finite
	return s.priorConcentration * exp(concentrationDoubt*min(max(s.logConcentration, -farthest), farthest))
}

// A sight is what the soft labels of some rows rest on.
type sight struct {
	prediction, chances, counts *matrix.Dense
}

func newSight(rows, labels int) sight {
	return sight{matrix.NewDense(rows, labels), matrix.NewDense(rows, labels), matrix.NewDense(rows, labels)}
}

// predictedTerm is the place, among the terms of a centre, of the answers that the prediction expects.
const predictedTerm = 1

// prepare returns the terms of the rows' centres, and the counts that update those.
func (s *shares) prepare(rows sight) (terms, *matrix.Dense) {
	predicted, expected, counts := rows.prediction, rows.chances, rows.chances
	if s.usual.Dense != nil {
		predicted, expected, counts = s.usual.answers(predicted), s.usual.answers(expected), rows.counts
	}
	surprise := matrix.NewDense(counts.Dims())
	for i := range counts.Rows {
		ballots := kernel.Sum(counts.Row(i))
		kernel.Axpby(surprise.Row(i), 1/(halfBallots+ballots), counts.Row(i), -ballots/(halfBallots+ballots), predicted.Row(i))
	}
	return terms{weighted: []*matrix.Dense{logsOf(expected), logsOf(predicted)}, coupled: surprise}, counts
}

// update resizes dst, and sets it to the rows' soft labels.
func (s *shares) update(dst *matrix.Dense, t terms, counts *matrix.Dense) {
	s.centre.apply(dst, t)
	concentration := s.concentration()
	for i := range dst.Rows {
		addScaled(dst.Row(i), 1/concentration, counts.Row(i))
		normalise(dst.Row(i))
	}
}

// apply returns the rows' soft labels, in which the cleaned label is first unless many ballots speak against that.
// verdict holds the chances that decide that label, or is nil to put none first.
func (s *shares) apply(rows sight, verdict *matrix.Dense) *matrix.Dense {
	soft := new(matrix.Dense)
	t, counts := s.prepare(rows)
	s.update(soft, t, counts)
	if verdict == nil {
		return soft
	}
	concentration := s.concentration()
	for i := range soft.Rows {
		// A row without ballots has no label to keep, and only the centre may give way, never the counts.
		if ballots := kernel.Sum(rows.counts.Row(i)); ballots > 0 {
			putFirst(soft.Row(i), argmax(verdict.Row(i)), concentration/(concentration+ballots-min(ballots, 1)))
		}
	}
	return soft
}

// putFirst moves a soft label towards one label until that leads, but by no more than the share most.
func putFirst(soft []float32, label int, most float32) {
	behind := soft[argmax(soft)] - soft[label]
	move := min((behind+min(behind, leastLead))/(1+behind), most)
	kernel.Scale(soft, 1-move, soft)
	soft[label] += move
}

// guessShares returns the shares that the priors alone give.
func (m *Model) guessShares() *shares {
	offset := make([]float32, m.labels)
	if !m.table.Consensus {
		return &shares{
			centre: newSoftmax([]float32{posteriorWeight, 1 - posteriorWeight}, offset, ballotCouplingDoubt),
			usual:  m.usual, priorConcentration: rowConcentration,
		}
	}
	// Under Laplace's flat prior on K labels, the largest share has the mean H / K, with H the harmonic number of K.
	const eulerGamma = 0.5772
	o := newOutlook(m.usual.answers(m.prediction.Take(m.someRows())))
	choices := max(o.choices, 2)
	harmonic := log(choices) + eulerGamma + 1/(2*choices)
	return &shares{
		centre:             newSoftmax([]float32{0, consensusPower}, offset, 0),
		priorConcentration: (choices - harmonic) / (harmonic - 1) * o.unexplained * o.unexplained,
	}
}

// describeUsualBallot sets how much each annotator counts in the soft labels, and the confusion matrix of their ballots.
func (m *Model) describeUsualBallot() {
	m.earnest = slices.Repeat([]float32{1}, m.tally.annotators())
	if p, ok := m.sources[0].(*people); ok {
		for a, mix := range p.mixes {
			m.earnest[a] = 1 - mix[atRandom]
			if p.rules.has(int32(a)) {
				m.earnest[a] = p.rules.skill(a)
			}
		}
		var weighted, people float64
		for _, b := range m.tally.ballots {
			weighted += float64(b.people * m.earnest[b.annotator])
			people += float64(b.people)
		}
		kernel.Scale(m.earnest, float32(people/max(weighted, tiny)), m.earnest)
	}
	if m.usual.Dense != nil { // lone labels have theirs
		return
	}
	m.usual = skilled(panelSkill, m.tally.rates()) // as one ballot for each class
	for i := range m.table.Rows {
		for _, b := range m.tally.on(i) {
			for _, label := range b.labels {
				addScaled(m.usual.Row(int(label)), b.perTick()*m.earnest[b.annotator], m.chances.Row(i))
			}
		}
	}
	m.usual.normalise()
}

// sightOf returns what the soft labels of rows lo to hi-1 rest on.
func (m *Model) sightOf(lo, hi int) sight {
	rows := sight{m.prediction.Slice(lo, hi), m.chances.Slice(lo, hi), matrix.NewDense(hi-lo, m.labels)}
	for i := lo; i < hi; i++ {
		addCounts(rows.counts.Row(i-lo), m.tally.on(i), m.earnest)
	}
	return rows
}

// Distribution returns each row's soft label.
func (m *Model) Distribution(ctx context.Context) (*matrix.Dense, error) {
	soft := matrix.NewDense(m.table.Rows, m.labels)
	tags := m.table.Ballots.HasTags()
	inBatches(soft.Rows, m.labels, func(lo, hi int) {
		verdict := m.verdict.Slice(lo, hi)
		if tags {
			verdict = nil
		}
		if ctx.Err() == nil {
			copy(soft.Slice(lo, hi).Data, m.shares.apply(m.sightOf(lo, hi), verdict).Data)
		}
	})
	for i, class := range m.table.Verified {
		putFirst(soft.Row(i), class, 1)
	}
	for i, known := range m.table.Known {
		copy(soft.Row(i), known)
	}
	return soft, ctx.Err()
}

// Predicted returns the soft label that each row would have without its own evidence.
func (m *Model) Predicted() *matrix.Dense {
	soft := matrix.NewDense(m.table.Rows, m.labels)
	inBatches(soft.Rows, m.labels, func(lo, hi int) {
		prediction := m.prediction.Slice(lo, hi)
		rows := sight{prediction, prediction, matrix.NewDense(hi-lo, m.labels)}
		copy(soft.Slice(lo, hi).Data, m.shares.apply(rows, nil).Data)
	})
	return soft
}
