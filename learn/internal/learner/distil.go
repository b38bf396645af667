package learner

import (
	"context"
	"sync"

	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/internal/reshape"
	"github.com/clip2le/clip2le/internal/ridge"
	"github.com/clip2le/clip2le/internal/scale"
	"github.com/clip2le/clip2le/matrix"
)

const (
	// teacherShare of a student's target comes from the teacher, and the rest from the row's own labels. It favours neither.
	teacherShare = 0.5
	// The code is narrow, and needs fewer landmarks than the features.
	codeLandmarks = 400
)

// Distil trains one network on soft labels from a kernel machine. Only its targets differ from [Plain]'s.
func Distil(ctx context.Context, p *Problem) (*Predictor, error) {
	d, err := newDistillation(ctx, p, p.source())
	if err != nil {
		return nil, err
	}
	s, err := d.trainStudent(ctx, 0, dropout)
	if err != nil {
		return nil, err
	}
	return p.predictor([]member{s.member}), nil
}

// A distillation is a fitted teacher, and the input on which its students train.
type distillation struct {
	*Problem
	teacher *teacher
	// teacherMember leads from a row to the teacher's logits. It is fitted when it is first asked for.
	teacherMember func() member
	// studentInput leads from a row to what a student takes, and x holds that for the training rows.
	studentInput member
	x            matrix.Matrix
}

func newDistillation(ctx context.Context, p *Problem, from source) (*distillation, error) {
	d := &distillation{Problem: p}
	var err error
	d.studentInput, d.x, err = p.scaledInput(ctx, from, robustScaling)
	if err != nil {
		return nil, err
	}
	teacherInput, x := d.studentInput, d.x
	if _, sparse := x.(*matrix.Sparse); sparse { // the regression weighs sparse columns by their rarity
		teacherInput, x = member{source: from, weight: 1}, from.of(p.Rows)
	}
	d.teacher, err = newTeacher(ctx, p, x, p.teacherOptions(from))
	if err != nil {
		return nil, err
	}
	d.teacherMember = sync.OnceValue(func() member { return teacherInput.then(d.teacher.step(p.OnlyScored)) })
	return d, nil
}

func (p *Problem) teacherOptions(from source) ridge.Options {
	options := ridge.Options{Seed: p.Seed, Blocks: p.Blocks}
	switch from {
	case code:
		options.Blocks, options.Landmarks = nil, codeLandmarks
	case featuresAndCode:
		if p.Blocks != nil {
			options.Blocks = append(p.Blocks[:len(p.Blocks):len(p.Blocks)], p.Code.Cols)
		}
	}
	return options
}

// A student is a trained network, with its logits on the rows that validated it, and their targets.
type student struct {
	member
	held            []int
	logits, targets *matrix.Dense
}

// trainStudent trains the k-th network on a mixture of each row's labels and the teacher's prediction.
func (d *distillation) trainStudent(ctx context.Context, k int, r regularisation) (*student, error) {
	rows, held := d.holdOut(k)
	own := d.teacher.targets
	training := trainingSet{d.x, rows, d.mixedLoss(d.teacher.logitsWithout(held), own)}
	targets := d.validationTargets(own, held)
	validation := validationSet{d.studentInput.apply(d.validationRows(held)), d.Kind.loss().onValidation(targets)}

	net := newNetwork(d.x, d.Kind.priorLogits(own), r, d.rng(streamNetwork+uint64(k)))
	if err := net.train(ctx, training, validation); err != nil {
		return nil, err
	}
	return &student{d.studentInput.then(net.step()), held, net.Predict(validation.x), targets}, nil
}

// mixedLoss is the kind's loss against the students' targets. An unknown cell gets the teacher's prediction alone.
func (d *distillation) mixedLoss(teacherLogits, own *matrix.Dense) batchLoss {
	var teacherBatch, ownBatch reshape.Buffer
	return func(grad, logits *matrix.Dense, rows []int) float64 {
		mixed := matrix.ToDense(d.Kind.link().apply(teacherBatch.Take(teacherLogits, rows)))
		for cell, label := range scale.Values(ownBatch.Take(own, rows)) {
			if labelcell.Known(label) {
				mixed.Data[cell] = teacherShare*mixed.Data[cell] + (1-teacherShare)*label
			}
		}
		return d.Kind.loss().mean(grad, logits, mixed)
	}
}

// teacherLogits returns the teacher's logits on [Problem.validationRows].
func (d *distillation) teacherLogits(held []int) *matrix.Dense {
	if d.Validation != nil {
		return d.teacherMember().logits(d.Validation.Rows)
	}
	return d.teacher.logits.Take(held)
}
