package regression

import (
	"context"
	"slices"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/ridge"
	"github.com/clip2le/clip2le/matrix"
)

const (
	// codeLandmarks is few, as the encoder has already done the non-linear work.
	codeLandmarks = 128
	// The codes' weight has a normal prior about 0 with this deviation.
	codeWeightSD = 0.4
	// fewestHeldBack is the fewest rows on which the codes are weighed, and mostHeldBack the most that the sample makes room for.
	fewestHeldBack, mostHeldBack = 10, 2000
)

// split returns the places in the sample of the rows that the encoders held back, and of those that they trained on.
func (m *Model) split() (held, trained []int) {
	for k, i := range m.Sample {
		if _, found := slices.BinarySearch(m.Data.HeldBack, i); found {
			held = append(held, k)
		} else {
			trained = append(trained, k)
		}
	}
	return held, trained
}

// addCodes mixes a second regression, on the codes, into m's predictions. A code has seen its own
// row's labels, which leaving that row out does not undo. So the mix is chosen on the held-back rows,
// and is cut by as much as the codes flatter the other rows.
func (m *Model) addCodes(ctx context.Context, labels *matrix.Dense) error {
	held, trained := m.split()
	if m.Data.Codes == nil || len(held) < fewestHeldBack {
		return nil
	}
	opts := m.optionsFor(m.Sample)
	opts.Landmarks = codeLandmarks
	coded, err := ridge.Fit(ctx, m.Data.Codes.Take(m.Sample), labels, opts)
	if err != nil {
		return err
	}
	var miss, change matrix.Dense // of the features' regression, and from it to the codes'
	m.features.LeaveOneOut(&miss, labels)
	coded.LeaveOneOut(&change, labels)
	kernel.Sub(change.Data, change.Data, miss.Data)
	kernel.Sub(miss.Data, labels.Data, miss.Data)

	weight, heldRatio := bestMix(miss.Take(held), change.Take(held))
	if _, ratio := bestMix(miss.Take(trained), change.Take(trained)); ratio < heldRatio {
		weight *= ratio / heldRatio
	}
	if weight > 0.01 {
		m.codes, m.CodeWeight = coded, min(weight, 1)
	}
	return nil
}

// bestMix returns the share of change that best makes up for miss, shrunk by its uncertainty,
// and the squared error with all of change relative to that with none.
func bestMix(miss, change *matrix.Dense) (weight, errorRatio float32) {
	const tiny = 1e-9
	size := kernel.Dot(change.Data, change.Data) + tiny
	weight = kernel.Dot(miss.Data, change.Data) / size
	var variance float32 // of weight, with each row as one observation
	for i := range miss.Rows {
		pull := (kernel.Dot(miss.Row(i), change.Row(i)) - weight*kernel.Dot(change.Row(i), change.Row(i))) / size
		variance += pull * pull
	}
	errorRatio = (kernel.SquaredDistance(miss.Data, change.Data) + tiny) / (kernel.Dot(miss.Data, miss.Data) + tiny)
	return weight / (1 + variance/(codeWeightSD*codeWeightSD)), errorRatio
}
