package pipeline

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/internal/progress"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
)

const (
	// sampleStream is "sample" in ASCII: a random stream that no other stage draws from.
	sampleStream = 0x73616d706c65
	// chunkRows keeps the codes and hidden layers of the rows outside a sample to a few megabytes.
	chunkRows = 8192
)

// sample is the part of a table that a job fits on.
type sample struct {
	rows Rows
	// known counts within rows.
	known *enhance.KnownRows
	// numbers holds the rising numbers of the rows in the whole, or is nil if they are the whole.
	numbers []int
	notices []notice.Note
}

func drawSample(whole Rows, opts Options) (sample, error) {
	if opts.Sample < 0 {
		return sample{}, notice.Errorf(notice.BadOption, "the sample size is %d; it cannot be negative", opts.Sample)
	}
	if err := checkKnown("known", opts.Known, whole.Labels); err != nil {
		return sample{}, err
	}
	if opts.Sample == 0 || opts.Sample >= whole.Len() {
		return sample{rows: whole, known: opts.Known}, nil
	}
	order := rand.New(rand.NewPCG(opts.Seed, sampleStream)).Perm(whole.Len())
	missed := missedLabels(whole.Labels, order, opts.Sample)
	numbers := slices.Concat(order[:opts.Sample], missed)
	if opts.Known != nil {
		numbers = append(numbers, opts.Known.Rows...)
	}
	if whole.Verified != nil {
		numbers = append(numbers, whole.Verified.Rows...)
	}
	slices.Sort(numbers)
	s := sample{numbers: slices.Compact(numbers)}
	s.rows = whole.Take(s.numbers)
	if len(missed) > 0 {
		s.notices = append(s.notices, notice.Notef(noteSample, "added %d rows to the sample of %d, so that it holds every label", len(missed), opts.Sample))
	}
	s.known = takeKnown(opts.Known, s.numbers)
	return s, nil
}

// missedLabels returns, for each label that none of the first size rows of order has, the next
// row that has it. A model could not put a label on top that it has never seen positive.
func missedLabels(labels *matrix.Dense, order []int, size int) (rows []int) {
	seen := make([]bool, labels.Cols)
	unseen := labels.Cols
	for k := 0; k < len(order) && unseen > 0; k++ {
		before := unseen
		for j, label := range labels.Row(order[k]) {
			if label > 0.5 && !seen[j] {
				seen[j] = true
				unseen--
			}
		}
		if k >= size && unseen < before {
			rows = append(rows, order[k])
		}
	}
	return rows
}

// extend turns the sample's distributions into the whole table's. The surrogate gives the rows outside the sample.
func (s sample) extend(ctx context.Context, sampled *matrix.Dense, whole Rows, e *Encoders, c surrogate) (*matrix.Dense, error) {
	all := matrix.NewDense(whole.Labels.Dims())
	for lo := 0; lo < all.Rows; lo += chunkRows {
		if err := progress.Step(ctx, "applying the model", lo, all.Rows); err != nil {
			return nil, err
		}
		hi := min(lo+chunkRows, all.Rows)
		in, err := e.encode(ctx, whole.Slice(lo, hi))
		if err != nil {
			return nil, err
		}
		predicted, err := c.Predict(ctx, in)
		if err != nil {
			return nil, err
		}
		copy(all.Slice(lo, hi).Data, predicted.Data)
	}
	for i, row := range s.numbers {
		copy(all.Row(row), sampled.Row(i))
	}
	return all, nil
}
