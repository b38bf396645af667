package evidence

import (
	"context"

	"github.com/clip2le/clip2le/enhance/internal/observation"
	"github.com/clip2le/clip2le/enhance/internal/regression"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/matrix"
)

// mostCount bounds a cell of the labels, so that a wild one cannot overflow a row's sum.
const mostCount = 1e9

// A server applies a fitted model to new rows. It knows no annotators: each new ballot counts as a usual person's.
// onnx.go has the same steps as a graph.
type server struct {
	// scorers has one for each predictor of the calibration.
	scorers     []Scorer
	calibration *calibration
	shares      *shares
	// logUsual holds the logarithms of the usual confusion matrix, and logBoosts those of each lone label's [rarityBoost].
	logUsual  *matrix.Dense
	logBoosts []float32
	// perTick is the mean weight of one tick, and tags says that people tick several labels.
	perTick float32
	tags    bool
}

// Serve implements [observation.Model]. Predictors that cannot score new rows are left out, and the others calibrated anew.
func (m *Model) Serve(ctx context.Context, _ *matrix.Dense, _ bool) (observation.Server, []int, error) {
	s := &server{calibration: m.calibration, shares: m.shares, logUsual: logsOf(m.usual.Dense), perTick: 1, tags: m.table.Ballots.HasTags()}
	var used []int
	for k, p := range m.predictors {
		if k == 0 && m.table.Regression != nil {
			p.NewRows = regressionScorer{m.table.Regression.Predictor(m.targets)}
		}
		if p.NewRows != nil {
			used, s.scorers = append(used, k), append(s.scorers, p.NewRows)
		}
	}
	if s.calibration == nil || len(used) < len(m.predictors) {
		s.calibration = m.newCalibration(used)
		m.calibrate(ctx, s.calibration)
	}
	l := newLikelihood(m.labels)
	for label := range m.labels {
		l.reset()
		l.multiply(m.usual.Row(label), 1)
		s.logBoosts = append(s.logBoosts, log(float32(rarityBoost(l.values, label, m.rates))))
	}
	var weights, ticks float64
	for _, b := range m.tally.ballots {
		weights += float64(b.perTick()) * float64(len(b.labels))
		ticks += float64(b.people) * float64(len(b.labels))
	}
	if ticks > 0 {
		s.perTick = float32(weights / ticks)
	}
	return s, nil, ctx.Err()
}

// regressionScorer is the regression as a [Scorer].
type regressionScorer struct{ predictor *regression.Predictor }

func (s regressionScorer) Score(features matrix.Matrix) *matrix.Dense {
	scores := new(matrix.Dense)
	s.predictor.Predict(scores, features, nil)
	return scores
}

func (s regressionScorer) AddTo(g *onnxgraph.Graph, features onnxgraph.Value) onnxgraph.Value {
	return s.predictor.AddTo(g, features, "")
}

// Predict implements [observation.Server].
func (s *server) Predict(features matrix.Matrix, labels, _ *matrix.Dense) *matrix.Dense {
	var scores []*matrix.Dense
	for _, scorer := range s.scorers {
		scores = append(scores, scorer.Score(features))
	}
	soft := matrix.NewDense(labels.Dims())
	inBatches(labels.Rows, labels.Cols, func(lo, hi int) {
		var batch []*matrix.Dense
		for _, all := range scores {
			batch = append(batch, all.Slice(lo, hi))
		}
		rows := newSight(hi-lo, labels.Cols)
		s.calibration.apply(rows.prediction, s.calibration.terms(batch, hi-lo))
		for k, cell := range labels.Slice(lo, hi).Data {
			if cell > 0 { // NaN is not
				rows.counts.Data[k] = min(cell, mostCount) * s.perTick
			}
		}
		verdict := s.infer(rows)
		copy(soft.Slice(lo, hi).Data, s.shares.apply(rows, verdict).Data)
	})
	return soft
}

// infer sets the rows' chances, and returns logits whose largest is the cleaned label, or nil for tags.
func (s *server) infer(rows sight) (verdict *matrix.Dense) {
	kernel.MulSerial(rows.chances, rows.counts, s.logUsual)
	kernel.Add(rows.chances.Data, rows.chances.Data, logsOf(rows.prediction).Data)
	verdict = rows.chances.Clone()
	softmaxRows(rows.chances)
	if s.tags {
		return nil
	}
	for i := range verdict.Rows {
		if counts := rows.counts.Row(i); kernel.Sum(counts) < several {
			kernel.MulAdd(verdict.Row(i), counts, s.logBoosts)
		}
	}
	return verdict
}
