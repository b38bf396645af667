package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/clip2le/clip2le/internal/nn"
	"github.com/clip2le/clip2le/notice"
)

// ErrDiverged is wrapped by the error of a fit whose loss or weights stopped being finite.
var ErrDiverged = errors.New("training diverged")

// Epoch holds the means of one epoch's losses. A contrastive loss is given above
// its floor, which is what rows with equal labels cost even a perfect model.
type Epoch struct {
	// Loss is the contrastive loss of the training batches.
	Loss float64
	// HeldBackLoss is that of the rows that decide when to stop, after the epoch. It is 0 if there are none.
	HeldBackLoss float64
	// Transport is the optimal transport term before its weight, less that of flat codes.
	Transport float64
	// Masked is the sum of the [Mask] objective's two losses, before their weight.
	Masked float64
	// Temperature is what the cosines were divided by at the epoch's end.
	Temperature float64
}

const (
	// A step's cost grows with the square of its rows, and larger batches reach no lower held-back loss.
	defaultBatchRows = 256
	epochRows        = 1 << 16
	defaultEpochs    = 200
	stepBudget       = 6000
	weightDecay      = 0.01
	// Training stops once the held-back loss has not fallen by leastGain for both so many steps and so many
	// epochs. Long epochs are less noisy, so of those it takes only as many as make ampleSteps, and at least two.
	patienceSteps, patienceEpochs, ampleSteps = 30, 5, 150
	leastGain                                 = 1e-4
)

// schedule is how long training runs, and in what pieces.
type schedule struct {
	batchRows, steps, epochs, patience int // steps are per epoch, and patience is in epochs
}

func newSchedule(cfg Config, rows int) schedule {
	s := schedule{batchRows: cmp.Or(cfg.BatchSize, defaultBatchRows)}
	s.steps = (min(rows, epochRows) + s.batchRows - 1) / s.batchRows
	factor := 1
	if slow, ok := cfg.Encoder.(interface{ EpochFactor() int }); ok {
		factor = max(slow.EpochFactor(), 1)
	}
	s.epochs = cmp.Or(cfg.Epochs, factor*min(defaultEpochs, max(stepBudget/s.steps, 1)))
	s.patience = max(min(patienceEpochs, ampleSteps/s.steps), patienceSteps/s.steps, 2)
	return s
}

// train runs the epochs, leaves m with the weights of the best, and records them in r.
func (r *Recoder) train(ctx context.Context, cfg Config, m *model, data *table, rng *rand.Rand) error {
	plan := newSchedule(cfg, data.training)
	t := &trainer{
		cfg: cfg, model: m, steps: plan.steps,
		batches:   newSampler(data, plan.batchRows, cfg.Objective, rng),
		optimiser: &nn.Adam{Rate: float32(cfg.LearningRate), Decay: weightDecay},
	}
	loop := nn.Loop{
		Stage: "training", Rounds: plan.epochs, Steps: plan.steps, Params: m.params,
		Step: func(step int) error { return t.step(ctx, step) },
	}
	if len(data.pattern) == data.training {
		best, err := loop.Run(ctx)
		r.History, r.BestEpoch = t.history, best.Round
		return err
	}
	r.validation = newValidation(data, cfg.Seed)
	t.heldBack, t.validation = data.span(data.training, len(data.pattern)), r.validation
	loop.Judge = func(epoch int) (float64, error) { return t.judge(ctx, epoch) }
	loop.Patience, loop.LeastGain = plan.patience, leastGain
	loop.Enough = func(int) bool { return t.useless }
	best, err := loop.Run(ctx)
	if err != nil {
		return err
	}
	r.History, r.BestEpoch = t.history, best.Round
	if chance := t.heldBack.chance(); chance > 0 && best.Loss >= chance && !t.useless {
		r.note(notice.Notef(NoteAtChance,
			"on held-back rows the codes match features to labels no better than chance (loss %.3f against %.3f)", best.Loss, chance))
	}
	return nil
}

// A trainer takes the steps of a fit, and keeps its history.
type trainer struct {
	cfg       Config
	model     *model
	batches   *sampler
	optimiser nn.Optimiser
	steps     int // in an epoch
	history   []Epoch

	// These are nil if no rows are held back.
	heldBack   *batch
	validation *validation
	// useless says that the code has failed validation.
	useless bool
}

// step trains on one batch, and adds its losses to its epoch's.
func (t *trainer) step(ctx context.Context, step int) error {
	terms, err := t.model.step(ctx, t.batches.batch(), t.optimiser)
	if err != nil {
		return err
	}
	if step%t.steps == 0 {
		t.history = append(t.history, Epoch{})
	}
	mean := &t.history[len(t.history)-1]
	mean.Loss += terms.Loss / float64(t.steps)
	mean.Transport += terms.Transport / float64(t.steps)
	mean.Masked += terms.Masked / float64(t.steps)
	mean.Temperature = 1 / float64(t.model.scale())
	last := (step+1)%t.steps == 0
	if !isFinite(mean.Loss+mean.Transport+mean.Masked+mean.Temperature) || last && !t.model.finite() {
		return diverged(fmt.Sprint("in epoch ", len(t.history)), t.cfg)
	}
	return nil
}

// judge returns the held-back loss after an epoch.
func (t *trainer) judge(ctx context.Context, epoch int) (float64, error) {
	loss, err := t.model.loss(ctx, t.heldBack)
	if err != nil {
		return 0, err
	}
	if !isFinite(loss) {
		return 0, diverged(fmt.Sprint("in epoch ", epoch+1), t.cfg)
	}
	t.history[epoch].HeldBackLoss = loss
	// Once the loss rises, patience ends the fit for less than a look at the validation costs.
	falling := epoch == 0 || loss < t.history[epoch-1].HeldBackLoss
	if t.cfg.StopIfUseless && falling {
		t.useless, err = t.validation.failed(ctx, t.model.features.encoder, (epoch+1)*t.steps)
	}
	return loss, err
}

func diverged(when string, cfg Config) error {
	return notice.Errorf(notice.Diverged, "%w %s; use a learning rate below %g", ErrDiverged, when, cfg.LearningRate).
		Trying("learning-rate", fmt.Sprint(cfg.LearningRate/10))
}
