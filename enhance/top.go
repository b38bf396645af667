package enhance

import (
	"context"

	"github.com/clip2le/clip2le/enhance/internal/top"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
)

const (
	// massMargin keeps the mass from rounding to 0 or 1 in float32.
	massMargin = 1e-6
	// crowdedShare is the share of rows with too many positives that is worth a note. Fewer are stray rows.
	crowdedShare = 0.02
)

// observeTop fits the regression and the observation model for [Top].
func (f *Fit) observeTop(ctx context.Context) (err error) {
	in, mass := f.in, f.mass
	if in.Verified != nil {
		in.Labels = in.Labels.Clone()
		for i, labels := range in.Verified.byRow() {
			copy(in.Labels.Row(i), labels)
		}
	}
	if f.regression, err = f.regress(ctx, in.Labels, nil); err != nil {
		return err
	}
	model, err := top.Fit(ctx, f.regression, float32(min(max(mass, massMargin), 1-massMargin)))
	if err != nil {
		return err
	}
	f.observation = finishedTop{model, in}
	if f.in.Labels.Cols == 1 {
		f.sharpness = Fixed
		return nil
	}
	f.sharpness = Bounded
	if model.Floor && model.Ceiling {
		f.sharpness = Inferred
	}
	f.notes = append(f.notes, sharpnessNote(model))
	if model.Flipped > 0 {
		f.notes = append(f.notes, notice.Warnf(NoteFlippedCells, "about %.2g%% of the label cells look flipped, "+
			"so each cell was taken as evidence and may be overruled", 100*model.Flipped))
		return nil
	}
	rows := f.in.Labels.Rows
	if float64(model.Crowded) > crowdedShare*float64(rows) {
		f.notes = append(f.notes, notice.Notef(NoteCrowded, "%d of %d rows have more positive labels than it can take to pass "+
			"a mass of %g, so only their order was used; a larger mass may suit these labels", model.Crowded, rows, mass).Trying("mass", ""))
	}
	return nil
}

// finishedTop is a model whose distributions keep the promises of [finish], which sampling noise would break.
type finishedTop struct {
	*top.Model
	in Input
}

func (m finishedTop) Distribution(ctx context.Context) (*matrix.Dense, error) {
	distribution, err := m.Model.Distribution(ctx)
	if err != nil {
		return nil, err
	}
	_, err = finish(distribution, m.in.Features, m.in.Labels)
	return distribution, err
}

// sharpnessNote says where the sharpness came from.
func sharpnessNote(model *top.Model) notice.Note {
	var source string
	switch {
	case model.Floor && model.Ceiling:
		return notice.Notef(NoteSharpness, "the sharpness (%.2g) was inferred from the counts of positive labels", model.Gain)
	case model.Scale:
		source = "was limited, as most rows have one positive label and the labels look like the steps of a scale"
	case model.Ceiling:
		source = "is only bounded from above by the counts of positive labels"
	case model.Floor && model.OneHot:
		source = "is only bounded from below, as each row has one positive label"
	case model.Floor:
		source = "is only bounded from below by the counts of positive labels"
	default:
		source = "is a guess, as the counts of positive labels say nothing about it"
	}
	return notice.Notef(NoteSharpness, "the sharpness (%.2g) %s; a few rows with true distributions would settle it",
		model.Gain, source).Trying("known", "")
}
