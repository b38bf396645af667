package enhance

import (
	"context"
	"slices"

	"github.com/clip2le/clip2le/enhance/internal/evidence"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/matrix"
)

// Prediction is what a predictor, such as the user's own model, says about each row without having
// seen that row's labels. [Posterior] calibrates it against the labels, and pools it with the others.
type Prediction struct {
	// Name says in a few words what predicted, such as "the labels' names".
	Name string
	// Logits is n x L. A row's softmax is the predictor's own probabilities, or for tags each cell's
	// sigmoid. A row of NaN has no prediction.
	Logits *matrix.Dense
	// NewRows gives the logits of other rows, or is nil if the predictor cannot be saved.
	NewRows Scorer
	// Relearn, unless it is nil, predicts again with other verified rows, which may be nil. [Fit.Verify] calls it.
	Relearn func(ctx context.Context, verified *KnownRows) (Prediction, error)
	// Varied, unless it is nil, returns at most count typical rows that are unlike each other and unlike those
	// in done, best first. [Fit.AskNext] starts with them while hardly any row has a label.
	Varied func(count int, done []int) []int
}

// relearnt returns the predictions as they are with the given verified rows.
func relearnt(ctx context.Context, predictions []Prediction, verified *KnownRows) (_ []Prediction, err error) {
	predictions = slices.Clone(predictions)
	for k, p := range predictions {
		if p.Relearn == nil {
			continue
		}
		if predictions[k], err = p.Relearn(ctx, verified); err != nil {
			return nil, err
		}
	}
	return predictions, nil
}

// Scorer gives new rows a logit for each label, from features like those of [Input].
type Scorer interface {
	Score(features matrix.Matrix) *matrix.Dense
	// AddTo adds Score to a graph.
	AddTo(g *onnxgraph.Graph, features onnxgraph.Value) onnxgraph.Value
}

// ofClasses returns the prediction as the chances of one class a row.
func (p Prediction) ofClasses() evidence.Predictor {
	predictor := evidence.Predictor{Scores: softmaxOf(p.Logits)}
	if p.NewRows != nil {
		predictor.NewRows = softmaxScorer{p.NewRows}
	}
	return predictor
}

// ofTags returns the prediction as each tag's own chance.
func (p Prediction) ofTags() evidence.Predictor {
	scores := p.Logits.Clone()
	for i := range scores.Rows {
		if row := scores.Row(i); labelcell.Labelled(row) {
			kernel.Sigmoid(row, row)
		}
	}
	return evidence.Predictor{Scores: scores}
}

// softmaxOf returns the probabilities of rows of logits. A row of NaN stays.
func softmaxOf(logits *matrix.Dense) *matrix.Dense {
	probabilities := matrix.NewDense(logits.Dims())
	parallel.For(logits.Rows, rowsPerTask, func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			if row := logits.Row(i); labelcell.Labelled(row) {
				kernel.Softmax(probabilities.Row(i), row)
			} else {
				copy(probabilities.Row(i), row)
			}
		}
	})
	return probabilities
}

// softmaxScorer gives the probabilities of another scorer's logits.
type softmaxScorer struct{ logits Scorer }

func (s softmaxScorer) Score(features matrix.Matrix) *matrix.Dense {
	return softmaxOf(s.logits.Score(features))
}

func (s softmaxScorer) AddTo(g *onnxgraph.Graph, features onnxgraph.Value) onnxgraph.Value {
	return g.Op("Softmax", s.logits.AddTo(g, features))
}

// disagreements counts the rows that have labels and a prediction, and those of them where the two differ.
func (p Prediction) disagreements(labels *matrix.Dense, tags bool) (rows, differing int) {
	for i := range labels.Rows {
		logits, cells := p.Logits.Row(i), labels.Row(i)
		if !labelcell.Labelled(logits) || !labelcell.Labelled(cells) {
			continue
		}
		rows++
		agrees := labelcell.Positive(cells[slices.Index(logits, slices.Max(logits))])
		if tags {
			agrees = slices.EqualFunc(logits, cells, func(logit, cell float32) bool { return logit > 0 == labelcell.Positive(cell) })
		}
		if !agrees {
			differing++
		}
	}
	return rows, differing
}
