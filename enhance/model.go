package enhance

import (
	"context"
	"math"

	"github.com/clip2le/clip2le/enhance/internal/observation"
	"github.com/clip2le/clip2le/enhance/internal/regression"
	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/matrix"
)

// measuredRows is the most rows on which a model is compared with its fit.
const measuredRows = 2000

// Model carries a [Fit] to new rows. It holds the regression, on synthetic landmarks, and none of the table's
// rows. It is safe for concurrent use.
type Model struct {
	// Chebyshev and KL are the mean distances from the fit's result to the model's, on so many Rows of the table.
	Rows          int
	Chebyshev, KL float64

	server observation.Server
	counts bool // the labels are counts of votes
	// The widths of the inputs. codes is 0 if they are not used.
	features, labels, codes int
}

// Model returns the way to new rows. Under [Top] it trains a small network in place of the sampler.
func (f *Fit) Model(ctx context.Context) (_ *Model, err error) {
	defer parallel.Recover(&err)
	server, rows, err := f.observation.Serve(ctx, f.result, f.calibrated)
	if err != nil {
		return nil, err
	}
	m := &Model{server: server, counts: f.kind == Votes, labels: f.in.Labels.Cols}
	_, m.features = f.in.Features.Dims()
	if f.regression.CodeWeight > 0 {
		m.codes = f.in.Codes.Feature.Cols
	}
	if len(rows) == 0 {
		rows = regression.Spaced(f.in.Labels.Rows, measuredRows)
	}
	taken := Input{Features: matrix.Take(f.in.Features, rows), Labels: f.in.Labels.Take(rows), Ballots: f.in.Ballots.Take(rows)}
	if m.UsesCodes() {
		taken.Codes = &Codes{Feature: f.in.Codes.Feature.Take(rows)}
	}
	m.measure(m.predict(taken), f.result.Take(rows))
	return m, ctx.Err()
}

// measure records how far the model's rows are from the fit's.
func (m *Model) measure(got, want *matrix.Dense) {
	const leastDegree = 1e-12 // keeps the logarithm finite
	m.Rows = want.Rows
	for i := range want.Rows {
		m.Chebyshev += chebyshev(got.Row(i), want.Row(i)) / float64(m.Rows)
	}
	for k, degree := range want.Data {
		ratio := max(float64(degree), leastDegree) / max(float64(got.Data[k]), leastDegree)
		m.KL += float64(degree) * math.Log(ratio) / float64(m.Rows)
	}
	m.KL = max(m.KL, 0)
}

// UsesCodes reports whether the model needs the rows' feature codes.
func (m *Model) UsesCodes() bool { return m.codes > 0 }

// Predict returns the distributions of new rows. It reads their features, their labels, their
// feature codes if it uses them, and under [Votes] any ballots in place of the labels.
// A row whose labels are all NaN gets what its features predict.
func (m *Model) Predict(ctx context.Context, in Input) (_ *matrix.Dense, err error) {
	defer parallel.Recover(&err)
	if err := in.check(); err != nil {
		return nil, err
	}
	if err := in.checkForPosterior(); err != nil {
		return nil, err
	}
	_, features := in.Features.Dims()
	if features != m.features || in.Labels.Cols != m.labels {
		return nil, badData("the rows have %d features and %d labels, and the model takes %d and %d", features, in.Labels.Cols, m.features, m.labels)
	}
	if m.UsesCodes() && (in.Codes == nil || in.Codes.Feature.Cols != m.codes) {
		return nil, badData("the model needs feature codes of width %d", m.codes)
	}
	return m.predict(in), ctx.Err()
}

func (m *Model) predict(in Input) *matrix.Dense {
	labels := in.Labels
	if m.counts && in.Ballots != nil {
		labels = in.Ballots.Counts(labels.Rows)
	}
	var codes *matrix.Dense
	if m.UsesCodes() {
		codes = in.Codes.Feature
	}
	return m.server.Predict(in.Features, labels, codes)
}

// ONNX returns [Model.Predict] as a serialised graph. Its inputs are the features, the labels and,
// if the model uses them, the feature codes. Under [Votes] the labels may be counts.
func (m *Model) ONNX() ([]byte, error) {
	g := onnxgraph.New("posterior")
	features := g.Input("x", onnxgraph.Float, onnxgraph.Batch, m.features)
	labels := g.Input("y", onnxgraph.Float, onnxgraph.Batch, m.labels)
	var codes onnxgraph.Value
	if m.UsesCodes() {
		codes = g.Input("f", onnxgraph.Float, onnxgraph.Batch, m.codes)
	}
	g.Output("distribution", m.server.AddTo(g, features, labels, codes), onnxgraph.Float, onnxgraph.Batch, m.labels)
	return g.Marshal()
}
