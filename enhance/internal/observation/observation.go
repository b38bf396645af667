// Package observation says what the posterior method needs of an observation model: an account of
// how a row's labels came from its distribution, fitted over the shared regression.
package observation

import (
	"context"

	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/matrix"
)

// Model is an observation model that was fitted to a table. It never changes.
type Model interface {
	// Distribution returns a new matrix with each row's distribution, given its features and labels.
	Distribution(ctx context.Context) (*matrix.Dense, error)
	// Predicted returns a new matrix with each row's distribution, given its features and the other rows.
	Predicted() *matrix.Dense
	// Serve returns the way to new rows. result is the table's final distributions, which a model with
	// no closed form imitates. It then also returns the rows that it held back from the imitation.
	// calibrated says that known rows have since moved the result away from the model's own.
	Serve(ctx context.Context, result *matrix.Dense, calibrated bool) (s Server, heldBack []int, err error)
}

// Server gives the distributions of new rows. A row of labels that is all NaN gets what its features
// predict. The codes are there only if the regression gives them a weight.
type Server interface {
	Predict(features matrix.Matrix, labels, codes *matrix.Dense) *matrix.Dense
	// AddTo adds Predict to a graph.
	AddTo(g *onnxgraph.Graph, features, labels, codes onnxgraph.Value) onnxgraph.Value
}
