package pretrained

import (
	"cmp"
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/internal/progress"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models/pretrained/internal/vectorcache"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/runtime"
)

// job encodes one block of a column's rows. Of rows with equal content only the first, the original, is read or encoded.
type job struct {
	*Column
	values []string
	// original holds each row's, or -1 for a missing value.
	original []int
	// described is set for the originals.
	described []description
	vectors   *matrix.Dense
}

func (c *Column) encode(ctx context.Context, values []string, isMissing func(string) bool) (*matrix.Dense, error) {
	j := &job{Column: c, values: values, vectors: matrix.NewDense(len(values), c.Width())}
	originals, err := j.findOriginals(ctx, isMissing)
	if err != nil {
		return nil, err
	}
	err = j.run(ctx, j.readCache(originals))
	c.cacheErr = cmp.Or(c.cacheErr, c.cache.Flush()) // After a failure too, so that the next run goes on from here.
	if err != nil {
		return nil, err
	}
	missing := slices.Repeat([]float32{float32(math.NaN())}, j.vectors.Cols)
	for row, original := range j.original {
		if original < 0 {
			copy(j.vectors.Row(row), missing)
		} else {
			copy(j.vectors.Row(row), j.vectors.Row(original))
		}
	}
	c.rows += len(values)
	return j.vectors, nil
}

// findOriginals returns the rows whose content no earlier row has, and counts what the notes need.
func (j *job) findOriginals(ctx context.Context, isMissing func(string) bool) ([]int, error) {
	j.original = make([]int, len(j.values))
	j.described = make([]description, len(j.values))
	var distinct []int
	byValue := map[string]int{}
	for row, value := range j.values {
		if _, seen := byValue[value]; !seen && !isMissing(value) {
			byValue[value] = row
			distinct = append(distinct, row)
		}
	}
	if err := j.describe(ctx, distinct); err != nil {
		return nil, err
	}

	var originals []int
	byKey := map[vectorcache.Key]int{}
	for row, value := range j.values {
		first, present := byValue[value]
		if !present {
			j.original[row] = -1
			continue
		}
		d := j.described[first]
		if _, seen := byKey[d.key]; !seen {
			byKey[d.key] = row
			originals = append(originals, row)
		}
		j.original[row] = byKey[d.key]
		j.count(d)
	}
	return originals, nil
}

func (c *Column) count(d description) {
	c.present++
	c.tokens += d.tokens
	c.unknown += d.unknown
	c.fragments += d.fragments
	if d.long {
		c.long++
	}
	if d.cut {
		c.cut++
	}
}

func (j *job) describe(ctx context.Context, rows []int) error {
	const grain = 64 // Enough texts to outweigh handing them out.
	bar := &counter{stage: "read " + j.name, total: len(rows)}
	return parallel.Try(len(rows), grain, func(_, lo, hi int) error {
		for _, row := range rows[lo:hi] {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			var err error
			j.described[row], err = j.reader.describe(j.values[row])
			if err != nil {
				return cellError(j.name, j.rows+row, j.values[row], err)
			}
		}
		return bar.add(ctx, hi-lo)
	})
}

// readCache fills the rows that are cached, and returns the others.
func (j *job) readCache(rows []int) (left []int) {
	keys := make([]vectorcache.Key, len(rows))
	for i, row := range rows {
		keys[i] = j.described[row].key
	}
	for i, found := range j.cache.Get(keys, func(i int) []float32 { return j.vectors.Row(rows[i]) }) {
		if !found {
			left = append(left, rows[i])
		}
	}
	return left
}

// batches groups rows that have equally many tokens, so that none needs padding. A long text is a group of its own. The
// groups come in a mixed order, so that the pace so far tells the time that is left.
func (j *job) batches(rows []int) [][]int {
	byLength := map[int][]int{}
	var all [][]int
	for _, row := range rows {
		if d := j.described[row]; d.long {
			all = append(all, []int{row})
		} else {
			byLength[d.tokens] = append(byLength[d.tokens], row)
		}
	}
	for _, length := range slices.Sorted(maps.Keys(byLength)) {
		size := max(1, j.encoder.network.batchTokens/max(length, 1))
		all = slices.AppendSeq(all, slices.Chunk(byLength[length], size))
	}
	rand.New(rand.NewPCG(0, 0)).Shuffle(len(all), func(a, b int) { all[a], all[b] = all[b], all[a] })
	return all
}

// run encodes rows. Each worker reads its own batch, so images are decoded while others are encoded.
func (j *job) run(ctx context.Context, rows []int) error {
	bar := &counter{stage: "encode " + j.name, total: len(rows)}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(parallel.Workers())
	for _, batch := range j.batches(rows) {
		if groupCtx.Err() != nil {
			break
		}
		group.Go(func() error {
			if err := j.runBatch(groupCtx, batch); err != nil {
				return err
			}
			return bar.add(groupCtx, len(batch))
		})
	}
	err := group.Wait()
	j.encoded += bar.done
	return cmp.Or(ctx.Err(), err)
}

func (j *job) runBatch(ctx context.Context, rows []int) error {
	var inputs []runtime.Tensor
	for _, row := range rows {
		read, err := j.reader.read(j.values[row], j.described[row])
		if err != nil {
			return cellError(j.name, j.rows+row, j.values[row], err)
		}
		inputs = append(inputs, read...)
	}
	run := j.encoder.network.run
	if j.described[rows[0]].long {
		run = j.encoder.network.runWindows
	}
	vectors, err := run(ctx, inputs)
	if err != nil {
		return notice.Errorf(BadModel, "cannot encode row %d of column %q: %w", j.rows+rows[0]+1, j.name, err)
	}
	for i, row := range rows {
		copy(j.vectors.Row(row), vectors.Row(i))
		j.cache.Put(j.described[row].key, vectors.Row(i))
	}
	return nil
}

// counter reports the progress of several workers in order.
type counter struct {
	stage string
	total int

	mu   sync.Mutex
	done int
}

func (c *counter) add(ctx context.Context, n int) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.done += n
	return progress.Step(ctx, c.stage, c.done, c.total)
}
