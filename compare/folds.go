package compare

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/internal/duplicate"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/internal/ridge"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/pipeline"
)

// labelShares returns each row's share of each label: of its votes, or equal among its positive labels. A row with neither is zero.
func labelShares(table *dataset.Table) (*matrix.Dense, error) {
	if table.Labels == nil || table.Labels.Cols < 2 {
		return nil, notice.Errorf(notice.BadData, "a comparison needs at least two labels to choose between")
	}
	var shares *matrix.Dense
	if table.Ballots != nil {
		shares = table.Ballots.Counts(table.Labels.Rows)
	} else {
		shares = matrix.NewDense(table.Labels.Dims())
		for k, cell := range table.Labels.Data {
			if labelcell.Positive(cell) {
				shares.Data[k] = 1
			}
		}
	}
	for i := range shares.Rows {
		if total := kernel.Sum(shares.Row(i)); total > 0 {
			kernel.Scale(shares.Row(i), 1/total, shares.Row(i))
		}
	}
	return shares, nil
}

// folds parts the rows that have shares. The others are left out.
type folds struct {
	shares *matrix.Dense
	copies duplicate.Groups
	seed   uint64
	// held lists each fold's rows, rising.
	held [][]int
}

// leastGroups is the fewest rows, not counting copies, that a fold may hold. Fewer give no usable standard error.
const leastGroups = 4

// newFolds deals the groups of copies out at random.
func newFolds(shares *matrix.Dense, copies duplicate.Groups, count int, seed uint64) (*folds, error) {
	order := copies.Shuffled(rand.New(rand.NewPCG(seed, 0)), shares.Rows)
	order = slices.DeleteFunc(order, func(i int) bool { return kernel.Sum(shares.Row(i)) == 0 })
	f := &folds{shares: shares, copies: copies, seed: seed, held: make([][]int, min(count, len(order)+1))}
	groups := 0
	for k, i := range order {
		if k == 0 || copies.First(i) != copies.First(order[k-1]) {
			groups++
		}
		fold := groups % len(f.held)
		f.held[fold] = append(f.held[fold], i)
	}
	if groups/leastGroups < count {
		return nil, notice.Errorf(notice.BadData, "%d folds need %d rows each that have a label and are no copies, and the table has %d in all",
			count, leastGroups, groups).Trying("folds", "")
	}
	for _, rows := range f.held {
		slices.Sort(rows)
	}
	return f, nil
}

// others returns the rows of all folds but one, rising.
func (f *folds) others(fold int) []int {
	rows := slices.Concat(slices.Delete(slices.Clone(f.held), fold, fold+1)...)
	slices.Sort(rows)
	return rows
}

// predict returns each row's shares as the other folds predict them. It calls step before each fold.
func (f *folds) predict(ctx context.Context, p *pipeline.Pipeline, step func(fold int) error) (*matrix.Dense, error) {
	if err := p.ShareBackbone(ctx); err != nil {
		return nil, err
	}
	all := matrix.NewDense(f.shares.Dims())
	for fold, held := range f.held {
		if err := step(fold); err != nil {
			return nil, err
		}
		predicted, err := f.predictFold(ctx, p, fold)
		if err != nil {
			return nil, err
		}
		for k, i := range held {
			copy(all.Row(i), predicted.Row(k))
		}
	}
	return all, nil
}

func (f *folds) predictFold(ctx context.Context, p *pipeline.Pipeline, fold int) (*matrix.Dense, error) {
	rows := f.others(fold)
	encoders, err := p.FitEncoders(ctx, p.Rows.Take(rows), nil)
	if err != nil {
		return nil, err
	}
	defer encoders.Close()
	held, code, err := encoders.EncodeFeatures(ctx, matrix.Take(p.Rows.Features, f.held[fold]))
	if err != nil {
		return nil, err
	}
	x, opts := encoders.Input.Features, ridge.Options{Seed: f.seed, Groups: f.copies.Take(rows)}
	if code != nil {
		x, held = encoders.Input.Codes.Feature, code
	} else if encoders.Input.Blocks != nil {
		opts.Blocks = encoders.Input.Blocks.Widths
	}
	y := f.shares.Take(rows)
	model, err := ridge.Fit(ctx, x, y, opts)
	if err != nil {
		return nil, err
	}
	predicted := &matrix.Dense{}
	model.Predictor(y).Predict(predicted, held)
	return predicted, nil
}
