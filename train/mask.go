package train

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/nn"
	"github.com/clip2le/clip2le/internal/reshape"
	"github.com/clip2le/clip2le/internal/scale"
	"github.com/clip2le/clip2le/matrix"
)

const (
	maskWeight = 0.05 // of both masked losses
	maskShare  = 0.3  // of the features, and of the labels
	maskRows   = 256  // masked rows, and masked label rows, in a step
	maskViews  = 2048 // masked label rows in all; the prior sees each once

	codewords          = 64
	studentTemperature = 0.1
	teacherTemperature = 0.04
	// teacherMomentum suits some hundred steps, as MaskCLIP's 0.999 suits many thousands.
	teacherMomentum = 0.99
)

// masking is MaskCLIP's pair of extra losses. The feature encoder, on rows with
// features masked, must match the codewords that a moving average of itself gives
// the whole rows. The label encoder must predict labels that were hidden from it.
type masking struct {
	student, teacher, labels          encoder
	studentHead, teacherHead, decoder *nn.Sequential
	students, teachers                []nn.Param
	// views are label rows with cells hidden, as the label encoder takes them.
	// answers holds the hidden cells, and unknownLabel elsewhere.
	views   matrix.Matrix
	answers *matrix.Dense
	rng     *rand.Rand

	// The encoders' gradients wait in carried while the contrastive pass overwrites them.
	shared       []nn.Param
	carried      [][]float32
	picks        []int
	rows, viewed reshape.Buffer
	centre       []float32
}

// addMasking gives m the masked losses. teacher starts as a copy of the feature
// encoder, and prepare turns label rows into the label encoder's input.
func (m *model) addMasking(teacher encoder, data *table, prepare func(*matrix.Dense) (matrix.Matrix, error), rng *rand.Rand) (err error) {
	width := teacher.width
	k := &masking{student: m.features.encoder, teacher: teacher, labels: m.labels.encoder, rng: rng, centre: make([]float32, codewords)}
	k.studentHead = nn.NewSequential(nn.Tanh, nn.NewLinear(width, codewords, rng))
	k.teacherHead = nn.NewSequential(nn.Tanh, nn.NewLinear(width, codewords, rng))
	k.decoder = nn.NewSequential(nn.Tanh, nn.NewLinear(width, data.patterns.labels.Cols, rng))
	k.students = slices.Concat(k.student.params(), k.studentHead.Params())
	k.teachers = slices.Concat(teacher.params(), k.teacherHead.Params())
	for i, p := range k.students {
		copy(k.teachers[i].Value, p.Value)
	}
	k.shared = slices.Concat(k.student.params(), k.labels.params())
	k.carried = make([][]float32, len(k.shared))

	picks := make([]int, maskViews)
	for i := range picks {
		picks[i] = int(data.pattern[rng.IntN(data.training)])
	}
	views := data.patterns.take(picks)
	k.answers = views.Clone()
	for i := range views.Data {
		if rng.Float32() < maskShare {
			views.Data[i] = unknownLabel
		} else {
			k.answers.Data[i] = unknownLabel
		}
	}
	k.views, err = prepare(views)
	m.masking, m.params = k, slices.Concat(m.params, k.studentHead.Params(), k.decoder.Params())
	return err
}

// differentiate returns the sum of both losses, and keeps the encoders' gradients for addGradients.
func (k *masking) differentiate(ctx context.Context, b *batch) (float64, error) {
	distilled, err := k.distil(ctx, b)
	if err != nil {
		return 0, err
	}
	predicted, err := k.predictLabels(ctx)
	for i, p := range k.shared {
		k.carried[i] = append(k.carried[i][:0], p.Grad...)
	}
	return distilled + predicted, err
}

func (k *masking) addGradients() {
	for i, p := range k.shared {
		kernel.Add(p.Grad, p.Grad, k.carried[i])
	}
}

// follow moves the teacher towards the student.
func (k *masking) follow() {
	for i, p := range k.teachers {
		kernel.Axpby(p.Value, teacherMomentum, p.Value, 1-teacherMomentum, k.students[i].Value)
	}
}

// draw picks maskRows of so many rows.
func (k *masking) draw(rows int) []int {
	k.picks = resized(k.picks, maskRows)
	for i := range k.picks {
		k.picks[i] = k.rng.IntN(rows)
	}
	return k.picks
}

func (k *masking) distil(ctx context.Context, b *batch) (float64, error) {
	x := k.rows.Take(b.features, k.draw(len(b.groups.of)))
	codes, err := k.teacher.run(ctx, x)
	if err != nil {
		return 0, err
	}
	// Centring stops one codeword from taking every row, and sharpening stops all from being equal.
	targets := k.teacherHead.Forward(codes)
	clear(k.centre)
	kernel.AddColumnSums(k.centre, targets)
	for i := range targets.Rows {
		row := targets.Row(i)
		kernel.Axpby(row, 1/teacherTemperature, row, -1/(teacherTemperature*maskRows), k.centre)
		kernel.Softmax(row, row)
	}

	values := scale.Values(x)
	for i := range values {
		if k.rng.Float32() < maskShare {
			values[i] = 0
		}
	}
	if codes, err = k.student.run(ctx, x); err != nil {
		return 0, err
	}
	grad := k.studentHead.Forward(codes)
	kernel.Scale(grad.Data, 1/studentTemperature, grad.Data)
	var loss float64
	for i := range grad.Rows {
		row := grad.Row(i)
		matched := kernel.Dot(row, targets.Row(i))
		loss += float64(kernel.Softmax(row, row) - matched)
	}
	const factor = maskWeight / (studentTemperature * maskRows)
	kernel.Axpby(grad.Data, factor, grad.Data, -factor, targets.Data)
	return loss / maskRows, k.student.Backward(ctx, k.studentHead.BackwardInput(grad))
}

func (k *masking) predictLabels(ctx context.Context) (float64, error) {
	picks := k.draw(k.answers.Rows)
	codes, err := k.labels.run(ctx, k.viewed.Take(k.views, picks))
	if err != nil {
		return 0, err
	}
	grad := k.decoder.Forward(codes)
	var loss, hidden float64
	for i, view := range picks {
		row := grad.Row(i)
		for j, answer := range k.answers.Row(view) {
			logit := float64(row[j])
			if row[j] = 0; answer != unknownLabel {
				hidden++
				loss += max(logit, 0) - logit*float64(answer) + math.Log1p(math.Exp(-math.Abs(logit)))
				row[j] = float32(1/(1+math.Exp(-logit))) - answer
			}
		}
	}
	hidden = max(hidden, 1)
	kernel.Scale(grad.Data, float32(maskWeight/hidden), grad.Data)
	return loss / hidden, k.labels.Backward(ctx, k.decoder.BackwardInput(grad))
}
