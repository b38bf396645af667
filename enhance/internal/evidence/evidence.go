// Package evidence is the model for labels that people, models and rules gave. docs/votes.md has its equations.
//
// Each row has one right class. Prediction times evidence gives the posterior of that class:
//
//	P(class | row) ∝ prediction(class | features) × Π likelihood(a source's ballots | class)
//
// [Fit] finds both by expectation-maximisation, as Dawid and Skene (1979) do. Every output then reads the posterior.
//
//   - The prediction pools the predictors (predictor.go) through one calibration (calibration.go).
//   - A source of evidence implements the interface in source.go. There are people (people.go), lone
//     labels (lone.go) and rules that abstain (rules.go).
//   - The posterior (posterior.go) gives the soft labels (shares.go) and the verdicts on rows (verdict.go).
//   - Every prior is in priors.go, with its reason.
package evidence

import (
	"context"
	"slices"
	"sync"

	"github.com/clip2le/clip2le/internal/progress"
	"github.com/clip2le/clip2le/matrix"
)

const (
	// rounds is the number of rounds of expectation-maximisation in a stage. The labels settle within
	// three stages, and the slower fits, of the calibration and of the priors' strength, run once in each.
	rounds, stages = 5, 3
	// The calibration is fitted to at most fittedRows rows, and fewer if they would fill more than
	// fittedCells. Its parameters are few, so more rows only cost time.
	fittedRows, fittedCells = 5000, 400_000
)

// Model is a fitted model. It never changes, and is safe for concurrent use.
type Model struct {
	table  Table
	labels int
	// tally holds the ballots that are evidence. Those of machines may be predictors instead.
	tally *tally
	// copies lists the groups of annotators who count as one.
	copies [][]int32
	// plain holds each row's shares of the ticks, or its verified class. A row with neither is all 0.
	plain *matrix.Dense

	predictors  []Predictor
	calibration *calibration
	// targets is what the regression was last fitted to, a row for each of its sample.
	targets *matrix.Dense
	sources []source
	// searched holds where the searches for the noise of lone labels ended.
	searched WarmStart
	// usual is the confusion matrix of a usual ballot that was given in earnest.
	usual confusion
	// earnest holds each annotator's weight in the soft labels. Its mean over the ballots is 1.
	earnest []float32

	// prediction and chances hold each row's distribution of its class, before and after its evidence.
	prediction, chances *matrix.Dense
	// rates is the mean of prediction: all that is known of a row without evidence.
	rates []float32

	// places returns each label's place on a rating scale, or nil. It looks for one on first use.
	places func() []int

	shares   *shares
	measured int // rows whose ballots were held back to fit shares
	check    *SelfCheck
	known    KnownScore
	// verdict is chances with the confidence that held-back ballots allow.
	verdict *matrix.Dense
	// unverified holds the verdict that each verified row would otherwise have.
	unverified map[int][]float32
}

// Fit fits the model.
func Fit(ctx context.Context, table Table) (*Model, error) {
	if err := progress.Step(ctx, "weighing the evidence", 0, 0); err != nil {
		return nil, err
	}
	return fit(ctx, table)
}

func fit(ctx context.Context, table Table) (*Model, error) {
	m := &Model{table: table, labels: table.Ballots.Ticks.Cols}
	var machines *tally
	m.tally, machines = table.tallies()
	m.copies = findCopies(m.tally)
	m.tally.countAsOne(m.copies)
	m.plain = table.plainShares(m.tally)
	if err := m.gatherPredictors(ctx, machines); err != nil {
		return nil, err
	}
	m.chooseSources(ctx)
	if m.sourcesLearn() {
		if err := m.expectAndMaximise(ctx); err != nil {
			return nil, err
		}
	}
	m.conclude(ctx)
	return m, ctx.Err()
}

// WarmStart returns what a fit of nearly the same table can start from.
func (m *Model) WarmStart() WarmStart { return m.searched }

// conclude fits what the outputs need beyond the posterior.
func (m *Model) conclude(ctx context.Context) {
	m.verdict = m.settle()
	m.describeUsualBallot()
	m.fitShares(ctx)
	m.places = sync.OnceValue(m.findScale)
	inBatches(m.table.Rows, m.labels, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			m.temper(m.verdict.Row(i), m.tally.on(i))
		}
	})
	m.unverified = make(map[int][]float32, len(m.table.Verified))
	for i := range m.table.Verified {
		m.unverified[i] = slices.Clone(m.verdict.Row(i))
	}
	m.setVerified(m.verdict)
}

// expectAndMaximise is the fitting loop. It starts from the chances that [Model.chooseSources] left.
func (m *Model) expectAndMaximise(ctx context.Context) error {
	for range stages {
		for round := range rounds {
			for _, s := range m.sources {
				s.learn(m.chances, round == 0)
			}
			if round == 0 || len(m.predictors) == 0 {
				m.recalibrate(ctx)
			}
			m.inferChances()
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	if m.table.Regression == nil || !m.worthRegressingAgain() {
		return ctx.Err()
	}
	// The regression has learnt from the wrong labels too. Now that they are known, it can do without them.
	if err := m.regress(ctx, m.cleanerTargets()); err != nil {
		return err
	}
	m.recalibrate(ctx)
	m.inferChances()
	return ctx.Err()
}
