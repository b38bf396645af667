package pipeline

import (
	"context"
	"slices"

	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/evaluate"
	"github.com/clip2le/clip2le/export"
	"github.com/clip2le/clip2le/internal/head"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
)

// A surrogate takes a method's result to rows that the method did not see.
type surrogate interface {
	Predict(ctx context.Context, in enhance.Input) (*matrix.Dense, error)
	// ONNX returns Predict as the Head of [export.Graphs].
	ONNX() ([]byte, error)
}

// fitSurrogate returns the result's own model if it has one, and otherwise a network that imitates
// it. The score tells how far the surrogate is from the result.
func fitSurrogate(ctx context.Context, in enhance.Input, result *enhance.Result) (surrogate, *export.HeadScore, error) {
	if result.Fit != nil {
		model, err := result.Fit.Model(ctx)
		if err != nil {
			return nil, nil, err
		}
		return model, &export.HeadScore{Rows: model.Rows, Chebyshev: model.Chebyshev, KL: model.KL}, nil
	}
	rows := headRows(in)
	h, heldBack, err := head.Fit(ctx, rows, result.Distribution, in.Seed)
	if err != nil {
		return nil, nil, err
	}
	if len(heldBack) == 0 {
		return imitation{h}, &export.HeadScore{}, nil
	}
	scores, err := evaluate.Score(h.Predict(rows.Take(heldBack)), result.Distribution.Take(heldBack), nil)
	return imitation{h}, &export.HeadScore{Rows: len(heldBack), Chebyshev: scores.Chebyshev, KL: scores.KL}, err
}

// imitation is the surrogate of a method that only knows its own rows.
type imitation struct{ *head.Head }

func (h imitation) Predict(ctx context.Context, in enhance.Input) (*matrix.Dense, error) {
	return h.Head.Predict(headRows(in)), ctx.Err()
}

func headRows(in enhance.Input) head.Rows {
	rows := head.Rows{Features: in.Features, Labels: in.Labels}
	if in.Codes != nil {
		rows.Codes = []*matrix.Dense{in.Codes.Feature, in.Codes.Label}
	}
	return rows
}

// A surrogate is poor if it is further from the result than poorDistance, where a row's top label
// begins to change; or than poorShare of the way to the uniform distribution, which tells for flat
// results. Below negligible, nobody would see the difference.
const poorDistance, poorShare, negligible = 0.1, 0.5, 0.005

// judgeSurrogate remarks on a surrogate that is far from the result that it stands in for.
func judgeSurrogate(score *export.HeadScore, result *enhance.Result) []notice.Note {
	rows, labels := result.Distribution.Dims()
	uniform := 1 / float32(labels)
	var fromUniform float64
	for i := range rows {
		row := result.Distribution.Row(i)
		fromUniform += float64(max(slices.Max(row)-uniform, uniform-slices.Min(row))) / float64(rows)
	}
	switch {
	case score.Chebyshev <= max(negligible, min(poorDistance, poorShare*fromUniform)):
		return nil
	case hasClosedForm(result):
		return []notice.Note{notice.Notef(noteFittedRows, "on the fitted rows the saved model is %.3f (Chebyshev) from these soft labels; "+
			"it takes every ballot for an average person's, and does not repeat known rows", score.Chebyshev)}
	}
	return []notice.Note{notice.Warnf(notePoorModel, "the model for new rows is a poor copy of the method: it is %.3f (Chebyshev) from "+
		"the method's soft labels, and the uniform distribution is %.3f from them; more rows would help", score.Chebyshev, fromUniform)}
}

// hasClosedForm reports whether the result's surrogate is the method's own formula, with no network that imitates it.
func hasClosedForm(result *enhance.Result) bool {
	if result.Fit == nil {
		return false
	}
	kind, _ := result.Fit.LabelsAre()
	return kind != enhance.Top
}
