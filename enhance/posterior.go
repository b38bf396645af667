package enhance

import (
	"context"

	"github.com/clip2le/clip2le/internal/parallel"
)

// Posterior infers each row's distribution from its labels and its features. A regression says what
// the features predict, and an observation model, chosen by LabelsAre, says how labels come from a
// distribution. [Result.Fit] keeps both, for suspects and for new rows. Time and memory are linear in the rows.
//
// It always works on the features. [Codes.Feature] joins them as far as the rows in
// [Codes.HeldBack] show it to help.
type Posterior struct {
	// Mass is the share of a row's distribution that its positive labels just pass, under [Top]. The default is 0.5.
	Mass float64
	// LabelsAre says how the labels were made. By default it is [Votes] if there are ballots,
	// [Consensus] if every labelled row has one class and Mass is not set, and otherwise [Top].
	LabelsAre LabelKind
}

func (p *Posterior) settings() []setting {
	kinds := []string{string(Votes), string(Consensus), string(Top)}
	return []setting{
		between("mass", &p.Mass, 0.5, 0, 1, "the share of a distribution that its positive labels just pass"),
		choice("labels-are", &p.LabelsAre, kinds, "how the labels were made: votes, consensus or top").derived("by the labels"),
	}
}

// Enhance implements [Method].
func (p Posterior) Enhance(ctx context.Context, in Input) (_ *Result, err error) {
	defer parallel.Recover(&err)
	fit, err := p.fit(ctx, in)
	if err != nil {
		return nil, err
	}
	return fit.finish(ctx)
}
