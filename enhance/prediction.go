package enhance

import (
	"github.com/clip2le/clip2le/internal/onnxgraph"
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
}

// Scorer gives new rows a logit for each label, from features like those of [Input].
type Scorer interface {
	Score(features matrix.Matrix) *matrix.Dense
	// AddTo adds Score to a graph.
	AddTo(g *onnxgraph.Graph, features onnxgraph.Value) onnxgraph.Value
}
