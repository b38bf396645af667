package train

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/clip2le/clip2le/internal/duplicate"
	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models"
	"github.com/clip2le/clip2le/models/prepare"
	"github.com/clip2le/clip2le/notice"
)

const (
	// maxTrainingRows bounds the memory of the scaled features and the prior's output.
	maxTrainingRows = 1 << 17
	// A tenth of the rows decides when to stop, within these bounds, but never more than a fifth.
	minStoppingRows = 64
	maxStoppingRows = 2048
	// With fewer rows than this, too few could be held back to tell anything.
	leastRowsToStop = 40
	// prototypeSample is as many rows as [models.Prototypes] looks at.
	prototypeSample = 8192
)

// Fit trains CLIP2LE. The features are unscaled, and NaN marks a missing cell.
// The labels are 0, 1, or NaN for unknown; any other value is positive above 0.5.
//
// Time and memory are linear in the rows: beyond 131,072 of them, a random sample
// is trained on and the rest are only encoded. The caller closes the result.
func Fit(ctx context.Context, features matrix.Matrix, labels *matrix.Dense, cfg Config) (_ *Recoder, err error) {
	defer parallel.Recover(&err)
	if err := cmp.Or(cfg.Check(), cfg.Checked.Check("features", features), cfg.Checked.Check("labels", labels)); err != nil {
		return nil, err
	}
	rows, cols := features.Dims()
	if rows != labels.Rows {
		return nil, notice.Errorf(notice.BadData, "the features have %d rows but the labels have %d", rows, labels.Rows)
	}
	if min(rows, cols, labels.Cols) == 0 {
		return nil, notice.Errorf(notice.BadData, "nothing to train on: %d rows, %d features and %d labels", rows, cols, labels.Cols)
	}
	r := &Recoder{features: featureSide{columns: cols}, labels: labelSide{columns: labels.Cols, prior: cfg.Prior}}
	if err := r.fit(ctx, features, labels, cfg.withDefaults()); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func (r *Recoder) fit(ctx context.Context, features matrix.Matrix, labels *matrix.Dense, cfg Config) error {
	rng := rand.New(rand.NewPCG(cfg.Seed, 0))
	copies := cfg.Checked.Duplicates(features)
	features = r.features.fit(features, cfg.Encoder)
	rows, training := r.split(labels, copies, cfg, rng)
	data := &table{features: r.features.scaled(matrix.Take(features, rows)), patterns: newPatterns(labels), training: training, copies: copies.Take(rows)}
	for _, i := range rows {
		data.pattern = append(data.pattern, data.patterns.of(i))
	}
	if len(data.patterns.first) == 1 {
		r.note(notice.Notef(NoteEqualLabels, "every row has the same labels, so contrast has nothing to learn from"))
	}
	var err error
	if data.labels, err = r.labels.fit(ctx, data.patterns); err != nil {
		return err
	}
	m, err := r.build(ctx, cfg, data, rng)
	if m != nil && m.masking != nil {
		defer m.masking.teacher.Close()
	}
	if err != nil {
		return err
	}
	r.Alignment.Rows = alignmentSample(rows, training)
	if r.Alignment.Before, err = m.lastPairs(ctx, data, len(r.Alignment.Rows)); err != nil {
		return err
	}
	if err := r.train(ctx, cfg, m, data, rng); err != nil {
		return err
	}
	if r.Alignment.After, err = m.lastPairs(ctx, data, len(r.Alignment.Rows)); err != nil {
		return err
	}
	if r.Relevance, err = m.relevance(ctx, data, rng); err != nil {
		return err
	}
	if r.FeatureCodes, err = r.features.encode(ctx, features); err != nil {
		return err
	}
	if r.LabelCodes, err = r.labels.encode(ctx, data.patterns, data.labels); err != nil {
		return err
	}
	if !prepare.Finite(r.FeatureCodes) || !prepare.Finite(r.LabelCodes) {
		return diverged("at the end", cfg)
	}
	if t := m.features.transport; t != nil {
		if status := t.status(r.FeatureCodes); !status.Converged {
			r.note(notice.Notef(NoteSinkhorn, "Sinkhorn did not converge in %d rounds at epsilon %g (marginal error %.2g); raise either for a more exact regulariser",
				cfg.OTRounds, cfg.OTEpsilon, status.MarginalError).Trying("ot-rounds", "").Trying("ot-epsilon", ""))
		}
	}
	return nil
}

// split returns the rows to work on in random order, and how many of them, from the first, are for
// training. The others decide when to stop. A row's copies are on its side of the cut.
func (r *Recoder) split(labels *matrix.Dense, copies duplicate.Groups, cfg Config, rng *rand.Rand) (rows []int, training int) {
	rows = copies.Shuffled(rng, labels.Rows)
	if labelcell.Labelled(labels.Data) {
		rows = slices.DeleteFunc(rows, func(i int) bool { return !labelcell.Labelled(labels.Row(i)) })
	}
	stopping := 0
	if n := len(rows); n >= leastRowsToStop && !cfg.NoEarlyStopping {
		stopping = min(max(n/10, minStoppingRows), n/5, maxStoppingRows)
	}
	training = copies.Cut(rows, min(len(rows)-stopping, maxTrainingRows))
	stopping = min(stopping, len(rows)-training)
	trained := make([]bool, labels.Rows)
	for _, i := range rows[:training] {
		trained[i] = true
	}
	r.HeldBack = slices.DeleteFunc(sequence(0, labels.Rows), func(i int) bool { return trained[i] })
	return rows[:training+stopping], training
}

// build makes r's two encoders, and the model that trains them.
func (r *Recoder) build(ctx context.Context, cfg Config, data *table, rng *rand.Rand) (m *model, err error) {
	_, featureCols := data.features.Dims()
	_, labelCols := data.labels.Dims()
	width := cfg.CodeWidthFor(r.features.columns, r.labels.columns)
	open := func(kind models.Encoder, in int) (encoder, error) {
		network, err := kind.New(ctx, in, width, rng.Uint64())
		if err != nil {
			return encoder{}, err
		}
		return encoder{network, width}, nil
	}
	if r.features.encoder, err = open(cfg.Encoder, featureCols); err != nil {
		return nil, err
	}
	if r.labels.encoder, err = open(models.MLP{}, labelCols); err != nil {
		return nil, err
	}

	prototypes, cluster := matrix.NewDense(width, width), models.SpanningPrototypes
	if cfg.PrototypePerLabel {
		prototypes, cluster = matrix.NewDense(width, max(min(r.labels.columns, width), 2)), models.Prototypes
	}
	seed := rng.Uint64()
	if !cfg.LearnedPrototypes {
		sample := min(data.training, prototypeSample)
		prototypes, err = cluster(ctx, matrix.Slice(data.features, 0, sample), data.labelsOf(0, sample), width, seed)
		if err != nil {
			return nil, err
		}
	}
	m = newModel(cfg, r.features.encoder, r.labels.encoder, prototypes, rng)
	if cfg.Objective != Mask {
		return m, nil
	}
	teacher, err := open(cfg.Encoder, featureCols)
	if err != nil {
		return nil, err
	}
	return m, m.addMasking(teacher, data, func(cells *matrix.Dense) (matrix.Matrix, error) { return r.labels.prepare(ctx, cells) }, rng)
}
