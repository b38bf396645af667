package train

import (
	"context"
	"errors"
	"sync"

	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models"
	"github.com/clip2le/clip2le/models/prepare"
	"github.com/clip2le/clip2le/notice"
)

// Recoder is a trained pair of encoders, made by [Fit]. Its methods are safe for concurrent use, and take turns.
type Recoder struct {
	// FeatureCodes and LabelCodes hold the codes of the rows that Fit was given.
	FeatureCodes, LabelCodes *matrix.Dense
	// History has an entry for each epoch that ran.
	History []Epoch
	// BestEpoch is the index in History of the epoch whose weights were kept.
	BestEpoch int
	// HeldBack lists the rows that were never trained on, in rising order.
	HeldBack []int
	// Alignment shows what training did to a few rows.
	Alignment Alignment
	// Relevance says for each column how much the feature code depends on it, with a mean of 1.
	// It is nil for sparse features, and for encoders other than [models.MLP].
	Relevance []float32
	// Notices holds remarks for the user.
	Notices []notice.Note

	mu         sync.Mutex
	features   featureSide
	labels     labelSide
	validation *validation // nil if no rows were held back
}

var errClosed = errors.New("the recoder is closed, or did not come from Fit")

// The kinds of a [Recoder]'s notes.
const (
	NoteEqualLabels notice.Kind = "equal-labels"
	NoteAtChance    notice.Kind = "codes-at-chance"
	NoteSinkhorn    notice.Kind = "sinkhorn-not-converged"
)

func (r *Recoder) note(n notice.Note) {
	r.Notices = append(r.Notices, n)
}

// use runs fn with the encoders to itself.
func use[T any](r *Recoder, fn func() (T, error)) (none T, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.features.Network == nil {
		return none, errClosed
	}
	return fn()
}

// EncodeFeatures returns the code of each row of x, which is unscaled and may hold NaN.
func (r *Recoder) EncodeFeatures(ctx context.Context, x matrix.Matrix) (*matrix.Dense, error) {
	return use(r, func() (*matrix.Dense, error) {
		if err := checkColumns("features", x, r.features.columns); err != nil {
			return nil, err
		}
		codes, err := r.features.encode(ctx, x)
		if err == nil && !prepare.Finite(codes) {
			return nil, notice.Errorf(notice.BadData, "some features lie so far outside those of the training rows that their codes overflow")
		}
		return codes, err
	})
}

// Helps reports whether the feature code predicts the labels of held-back rows clearly better than the
// features do, each through kernel ridge regression. It is false if no rows were held back.
func (r *Recoder) Helps(ctx context.Context) (bool, error) {
	return use(r, func() (bool, error) {
		if r.validation == nil {
			return false, nil
		}
		lead, err := r.validation.lead(ctx, r.features.encoder, featureLandmarks)
		return lead.clear(), err
	})
}

// EncodeLabels returns the code of each row of y, whose cells are 0, 1, or NaN for unknown.
func (r *Recoder) EncodeLabels(ctx context.Context, y *matrix.Dense) (*matrix.Dense, error) {
	return use(r, func() (*matrix.Dense, error) {
		if err := checkColumns("labels", y, r.labels.columns); err != nil {
			return nil, err
		}
		return r.labels.encode(ctx, newPatterns(y), new(matrix.Dense))
	})
}

func checkColumns(what string, x matrix.Matrix, want int) error {
	if err := prepare.Check(what, x); err != nil {
		return err
	}
	if _, cols := x.Dims(); cols != want {
		return notice.Errorf(notice.BadData, "the %s have %d columns, but the encoder was trained on %d", what, cols, want)
	}
	return nil
}

// FeatureONNX returns [Recoder.EncodeFeatures] as a serialised model, from "features" [n, F] to "feature_code" [n, d].
func (r *Recoder) FeatureONNX() ([]byte, error) {
	return use(r, func() ([]byte, error) {
		return r.features.marshal("features", "feature_code", r.features.columns, r.features.addInput)
	})
}

// LabelONNX returns [Recoder.EncodeLabels] as a serialised model, from "labels" [n, L] to "label_code" [n, d].
func (r *Recoder) LabelONNX() ([]byte, error) {
	return use(r, func() ([]byte, error) {
		return r.labels.marshal("labels", "label_code", r.labels.columns, r.labels.addInput)
	})
}

// marshal returns the model of tanh(e(addInput(input))).
func (e encoder) marshal(input, output string, columns int, addInput func(*onnxgraph.Graph, onnxgraph.Value) (onnxgraph.Value, error)) ([]byte, error) {
	g := onnxgraph.New(output)
	x, err := addInput(g, g.Input(input, onnxgraph.Float, onnxgraph.Batch, columns))
	if err != nil {
		return nil, err
	}
	if x, err = inline(g, e, x); err != nil {
		return nil, err
	}
	g.Output(output, g.Op("Tanh", x), onnxgraph.Float, onnxgraph.Batch, e.width)
	return g.Marshal()
}

// inline applies a network or a frozen map inside g.
func inline(g *onnxgraph.Graph, part interface{ ONNX() ([]byte, error) }, x onnxgraph.Value) (onnxgraph.Value, error) {
	model, err := part.ONNX()
	if err != nil {
		return "", err
	}
	return g.Inline(model, x)[0], nil
}

// Close frees the encoders, but not the prior. The fields stay valid.
func (r *Recoder) Close() (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, network := range []*models.Network{&r.features.Network, &r.labels.Network} {
		if *network != nil {
			err, *network = errors.Join(err, (*network).Close()), nil
		}
	}
	return err
}
