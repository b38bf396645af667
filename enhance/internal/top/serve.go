package top

import (
	"context"
	"math"
	"slices"

	"github.com/clip2le/clip2le/enhance/internal/observation"
	"github.com/clip2le/clip2le/enhance/internal/regression"
	"github.com/clip2le/clip2le/internal/head"
	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/matrix"
)

// A small sample is put through the sampler again without its labels, as a steadier target for such rows.
// In a larger one the labels' noise averages out, and that would add a twentieth to the run.
const mostRowsTwice = 5000

// A server gives a new row its mean scores by the regression itself. A head stands in for the
// sampler, which no graph can hold.
type server struct {
	means *regression.Predictor
	head  *head.Head
}

// Serve implements [observation.Model]. The head learns from left-out means, as a new row's are.
func (m *Model) Serve(ctx context.Context, result *matrix.Dense, calibrated bool) (observation.Server, []int, error) {
	r := m.regression
	var means matrix.Dense
	r.LeaveOneOut(&means, m.targets)
	rows := head.Rows{Features: &means, Labels: r.Data.Labels.Take(r.Sample), Scored: true}
	if !calibrated && means.Rows <= mostRowsTwice {
		rows.Expected = m.withoutLabels(ctx, &means)
	}
	h, heldBack, err := head.Fit(ctx, rows, result.Take(r.Sample), r.Data.Seed)
	if err != nil {
		return nil, nil, err
	}
	for k, at := range heldBack {
		heldBack[k] = r.Sample[at]
	}
	return server{r.Predictor(m.targets), h}, heldBack, nil
}

// withoutLabels returns what [Model.Distribution] would give rows of these mean scores that had no labels.
// The fewest draws will do, since a head averages over the rows.
func (m *Model) withoutLabels(ctx context.Context, means *matrix.Dense) *matrix.Dense {
	unknown := &matrix.Dense{Rows: means.Rows, Cols: means.Cols, Data: slices.Repeat([]float32{float32(math.NaN())}, len(means.Data))}
	result := matrix.NewDense(means.Dims())
	m.estimate(ctx, m.newEstimators(fewestDraws), result, unknown, means, 0)
	return result
}

func (s server) Predict(features matrix.Matrix, labels, codes *matrix.Dense) *matrix.Dense {
	var means matrix.Dense
	s.means.Predict(&means, features, codes)
	return s.head.Predict(head.Rows{Features: &means, Labels: labels})
}

func (s server) AddTo(g *onnxgraph.Graph, features, labels, codes onnxgraph.Value) onnxgraph.Value {
	return s.head.AddTo(g, s.means.AddTo(g, features, codes), labels)
}
