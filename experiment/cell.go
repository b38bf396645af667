package experiment

import (
	"context"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/evaluate"
	"github.com/clip2le/clip2le/pipeline"
)

// seedless lists the methods that make no random choice. On clean labels, without CLIP2LE, they run once.
var seedless = []string{"km", "lp", "ml", uniform, softmax}

// inputKey is all that decides a method's input, but for the choice of codes to hand over.
type inputKey struct {
	Table, Noise string
	Seed         uint64
	// Training is nil without CLIP2LE.
	Training *trainingKey
}

// cellKey is all that decides a cell's scores.
type cellKey struct {
	Input    inputKey
	HandOver pipeline.HandOver
	Method   string
	Params   map[string]string
	Known    bool
}

// latest holds the last value that was computed, or its error.
type latest[K, V any] struct {
	key   *K
	value V
	err   error
}

func (l *latest[K, V]) get(key K, compute func() (V, error)) (V, error) {
	if l.key == nil || !reflect.DeepEqual(*l.key, key) {
		l.key = &key
		l.value, l.err = compute()
	}
	return l.value, l.err
}

// setRun computes the cells of one set. Cells that follow each other share their codes, and nothing is trained for a stored cell.
type setRun struct {
	*session
	file        setFile
	table       *dataset.Table
	fingerprint string

	training latest[*Recipe, *trainingKey]
	input    latest[inputKey, *pipeline.Encoders]
	result   latest[cellKey, *enhance.Result]
}

func newSetRun(s *session, file setFile, table *dataset.Table) *setRun {
	file.rows = table.Labels.Rows
	return &setRun{session: s, file: file, table: table, fingerprint: fingerprint(table)}
}

// close frees the latest encoders. They stay open between cells, since a hand-over may still ask whether their code helps.
func (r *setRun) close() error {
	if r.input.value == nil {
		return nil
	}
	return r.input.value.Close()
}

func (r *setRun) score(ctx context.Context, j *job, params map[string]string, seed uint64) (scores evaluate.Scores, err error) {
	key := cellKey{Input: inputKey{Table: r.fingerprint, Noise: j.noise, Seed: seed}, Method: j.method, Params: params, Known: j.known}
	if j.recipe != nil {
		key.HandOver = j.recipe.handOver()
		key.Input.Training, err = r.training.get(j.recipe, func() (*trainingKey, error) { return j.recipe.key(ctx, r.table, r.session) })
		if err != nil {
			return scores, err
		}
	} else if j.noise == "" && slices.Contains(seedless, j.method) {
		key.Input.Seed = 0
	}
	return remember(ctx, r.cells, key, func() (evaluate.Scores, error) {
		encoders, err := r.input.get(key.Input, func() (*pipeline.Encoders, error) {
			if err := r.close(); err != nil {
				return nil, err
			}
			return r.fitEncoders(ctx, key.Input, j.recipe)
		})
		if err != nil {
			return scores, err
		}
		if scores, err = r.compute(ctx, key, encoders); err != nil {
			return scores, fmt.Errorf("%s: %w", j.method, err)
		}
		return scores, nil
	})
}

// fitEncoders spoils the labels and trains CLIP2LE, as far as the key asks.
func (r *setRun) fitEncoders(ctx context.Context, key inputKey, recipe *Recipe) (_ *pipeline.Encoders, err error) {
	table := *r.table
	switch key.Noise {
	case permuted:
		table.Labels, err = evaluate.PermuteLabels(table.Labels, permutedShare, key.Seed)
	case gaussian:
		table.Labels, err = evaluate.AddGaussianNoise(table.Labels, noiseDeviation, key.Seed)
	}
	if err != nil {
		return nil, err
	}
	opts := pipeline.Options{NoRecode: true, Seed: key.Seed}
	if recipe != nil {
		opts = pipeline.Options{Train: recipe.config(), Prior: recipe.Prior, NoPrior: recipe.Prior == nil, Seed: key.Seed}
	}
	p, err := pipeline.Open(ctx, &table, opts)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	encoders, err := p.FitEncoders(ctx, p.Rows, nil)
	if err != nil {
		return nil, fmt.Errorf("CLIP2LE: %w", err)
	}
	return encoders, nil
}

func (r *setRun) compute(ctx context.Context, key cellKey, encoders *pipeline.Encoders) (evaluate.Scores, error) {
	plain := key
	plain.Known = false
	result, err := r.result.get(plain, func() (*enhance.Result, error) {
		method, err := enhance.New(key.Method, key.Params)
		if err != nil {
			return nil, err
		}
		return encoders.Recover(ctx, pipeline.Recipient{Method: method, HandOver: key.HandOver}, nil)
	})
	if err != nil {
		return evaluate.Scores{}, err
	}
	truth, labels := r.table.Truth, r.table.Labels
	if !key.Known {
		return evaluate.Score(result.Distribution, truth, labels)
	}
	rows := rand.New(rand.NewPCG(key.Input.Seed, knownRows)).Perm(truth.Rows)
	known, others := rows[:knownRows], rows[knownRows:]
	calibrated, err := encoders.Calibrate(ctx, result, &enhance.KnownRows{Rows: known, Values: truth.Take(known)})
	if err != nil {
		return evaluate.Scores{}, err
	}
	return evaluate.Score(calibrated.Distribution.Take(others), truth.Take(others), labels.Take(others))
}
