package crowd

import (
	"context"

	"github.com/clip2le/clip2le/enhance/internal/observation"
	"github.com/clip2le/clip2le/enhance/internal/regression"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/matrix"
)

// mostCount bounds a cell of the labels, so that a wild one cannot overflow a row's sum.
const mostCount = 1e9

// A server applies a fitted model to new rows. It needs no imitation, as every step has a closed form.
// It knows no annotators: each new ballot counts as an average person's.
type server struct {
	predictor *regression.Predictor
	link      *link
	rule      rule
	// perTick is the mean weight of one tick. It is below 1 where people tick several labels.
	perTick float32
}

// Serve implements observation.Model.
func (m *Model) Serve(context.Context, *matrix.Dense, bool) (observation.Server, []int, error) {
	var people, ticks float64
	for k, count := range m.tally.people {
		people += float64(count)
		ticks += float64(count) * float64(len(m.tally.ticks(int32(k))))
	}
	s := &server{predictor: m.regression.Predictor(m.prediction.targets), link: m.prediction.link, rule: m.rule, perTick: 1}
	if ticks > 0 {
		s.perTick = float32(people / ticks)
	}
	return s, nil, nil
}

// Predict implements observation.Server.
func (s *server) Predict(features matrix.Matrix, labels, codes *matrix.Dense) *matrix.Dense {
	var scores matrix.Dense
	s.predictor.Predict(&scores, features, codes)
	result := matrix.NewDense(labels.Dims())
	parallel.For(labels.Rows, batchRows, func(_, lo, hi int) {
		var predicted matrix.Dense
		s.link.sound(&predicted, s.link.terms(scores.Slice(lo, hi)), s.link.params)
		if !s.rule.consensus {
			s.link.noise().apply(&predicted, predicted.Clone())
		}
		counts := matrix.NewDense(predicted.Dims())
		for k, cell := range labels.Slice(lo, hi).Data {
			if cell > 0 { // NaN is not
				counts.Data[k] = min(cell, mostCount) * s.perTick
			}
		}
		s.rule.apply(result.Slice(lo, hi), &predicted, counts)
	})
	return result
}
