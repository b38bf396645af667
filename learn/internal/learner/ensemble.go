package learner

import (
	"cmp"
	"context"
	"slices"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/matrix"
)

// students is the number of networks that every [Ensemble] has. With two, each row trains at least one.
const students = 2

// A member's share of the logits is fitted on validation rows. They may be few, so each share has a prior.
var (
	// The students together are as likely to beat their teacher as not.
	studentsShare = normal{mean: 0.5, deviation: 0.2}
	// The denoising network counts as a third member, from which the rows may move it either way.
	denoisingShare = normal{mean: 0.3, deviation: 0.3}
	// The code seldom adds to the features, so it starts from nothing and has to earn its share.
	codeShare = normal{mean: 0, deviation: 0.1}
)

// leastShare is the least for which a further member is worth its time in every prediction.
const leastShare = 0.02

// Ensemble blends a kernel machine with two networks distilled from it.
//
// Two more members join if they lower the validation loss. One is a network with a [denoiser], for sparse
// rows with labels as scarce as single positives. The other is a kernel machine on the feature code.
func Ensemble(ctx context.Context, p *Problem) (*Predictor, error) {
	d, err := newDistillation(ctx, p, features)
	if err != nil {
		return nil, err
	}
	regularisations := slices.Repeat([]regularisation{dropout}, students)
	if _, sparse := d.x.(*matrix.Sparse); sparse && p.Kind == Positives {
		regularisations = append(regularisations, denoising)
	}
	trained, errs := make([]*student, len(regularisations)), make([]error, len(regularisations))
	parallel.For(len(trained), 1, func(_, k, _ int) {
		// The denoising network is validated on the first student's rows, where the blend is.
		trained[k], errs[k] = d.trainStudent(ctx, k%students, regularisations[k])
	})
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	b := d.newBlend(trained[:students])
	for _, extra := range trained[students:] {
		b.add(extra.member, extra.logits, denoisingShare)
	}
	if p.canValidateCode() {
		coded, err := newDistillation(ctx, p, code)
		if err != nil {
			return nil, err
		}
		b.add(coded.teacherMember(), coded.teacherLogits(trained[0].held), codeShare)
	}
	return p.predictor(b.members), nil
}

// canValidateCode reports whether there is a code, and CLIP2LE has not trained on the first student's validation rows.
func (p *Problem) canValidateCode() bool {
	_, unseen := p.unseenGroups()
	return p.Code != nil && (p.Validation != nil || unseen > 0)
}

// A blend is weighted members, with their summed logits and the targets on the first student's validation rows.
type blend struct {
	kind            Kind
	members         []member
	logits, targets *matrix.Dense
}

// newBlend weighs the teacher against its students, on all the rows that validated them.
func (d *distillation) newBlend(trained []*student) *blend {
	var ofTeacher, ofStudents, targets []*matrix.Dense
	for _, s := range trained {
		ofTeacher = append(ofTeacher, d.teacherLogits(s.held))
		ofStudents = append(ofStudents, s.logits)
		targets = append(targets, s.targets)
	}
	each := 1 / float32(len(trained))
	if d.Validation != nil { // all were validated on the same rows, which count once
		mean := matrix.NewDense(targets[0].Dims())
		for _, logits := range ofStudents {
			kernel.Axpy(mean.Data, each, logits.Data)
		}
		ofTeacher, ofStudents, targets = ofTeacher[:1], []*matrix.Dense{mean}, targets[:1]
	}
	share := bestShare(d.Kind, concatRows(ofTeacher...), concatRows(ofStudents...), concatRows(targets...), studentsShare)

	b := &blend{kind: d.Kind, logits: ofTeacher[0], targets: targets[0]}
	kernel.Axpby(b.logits.Data, 1-share, b.logits.Data, share, ofStudents[0].Data)
	b.members = []member{d.teacherMember().weighted(1 - share)}
	for _, s := range trained {
		b.members = append(b.members, s.weighted(share*each))
	}
	return b
}

// add gives m the share that its logits earn, unless that is tiny.
func (b *blend) add(m member, logits *matrix.Dense, prior normal) {
	share := bestShare(b.kind, b.logits, logits, b.targets, prior)
	if share < leastShare {
		return
	}
	for k := range b.members {
		b.members[k].weight *= 1 - share
	}
	b.members = append(b.members, m.weighted(share))
	kernel.Axpby(b.logits.Data, 1-share, b.logits.Data, share, logits.Data)
}

// bestShare returns the most probable share of b, within [0, 1], in the mixture of two sets of logits that predicts targets.
func bestShare(kind Kind, a, b, targets *matrix.Dense, prior normal) float32 {
	fixedAtOne := normal{mean: 1, deviation: 1e-4}
	difference := matrix.NewDense(a.Dims())
	kernel.Sub(difference.Data, b.Data, a.Data)
	weights := stack(kind, []term{{a, fixedAtOne}, {difference, prior}}, targets)
	return float32(min(max(weights[1], 0), 1))
}

// predictor returns that of members that were trained by the kind's loss.
func (p *Problem) predictor(members []member) *Predictor {
	members = slices.DeleteFunc(members, func(m member) bool { return m.weight == 0 })
	predictor := &Predictor{members: members, link: []step{p.Kind.link()}}
	if p.Kind == Positives && p.Complete {
		predictor.link = plattScaling(predictor.logits(p.Validation.Rows), p.Validation.Labels)
	}
	return predictor
}

// plattScaling fits the link from single-positive logits to each label's probability of being true.
// Their softmax only tells how likely a label is to be the observed one, and it takes complete label
// sets to tell the rest. The map is rising, so no rank changes.
func plattScaling(logits, labels *matrix.Dense) []step {
	// A rare label's odds of being true are its share times the size of a row's set, which is below e³.
	slopePrior, interceptPrior := normal{mean: 1, deviation: 1}, normal{mean: 0, deviation: 3}
	const leastSlope = 0.1 // keeps the map rising
	logShares := matrix.ToDense(logSoftmaxStep.apply(logits))
	weights := stack(Sets, []term{{logShares, slopePrior}, {ones(logShares.Dims()), interceptPrior}}, labels)
	slope, intercept := max(weights[0], leastSlope), weights[1]
	return []step{logSoftmaxStep, affineStep(float32(slope), float32(intercept)), sigmoidStep}
}
