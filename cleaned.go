package clip2le

import (
	"context"
	"math"
	"slices"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
)

// WriteCleaned copies the file data, from which opts loaded the table, to path, and adds each row's best label
// under the fit, which is a [Result].FullFit. [dataset.WriteCleaned] describes the formats.
func WriteCleaned(ctx context.Context, path, data string, opts dataset.Options, table *dataset.Table, fit *enhance.Fit) ([]notice.Note, error) {
	if fit == nil {
		return nil, notice.Errorf(notice.BadOption, "a cleaned table needs a fit on all rows; set Options.Clean")
	}
	c := dataset.Cleaning{Tags: fit.HasTags()}
	for _, row := range fit.Cleaned() {
		c.Labels = append(c.Labels, row.Labels)
		c.Confidence = append(c.Confidence, row.Confidence)
		c.Changed = append(c.Changed, row.Changed)
		c.Origin = append(c.Origin, string(row.Origin))
	}
	if !slices.Contains(c.Origin, string(enhance.ByModel)) {
		c.Origin = nil
	}
	if steps := fit.Steps(); steps != nil {
		c.Mean, c.Spread = ratings(fit.Distribution(), steps)
	}
	return dataset.WriteCleaned(ctx, path, data, opts, table, c)
}

// ratings returns the mean and the standard deviation of each row's soft label over the steps of a scale.
func ratings(soft *matrix.Dense, steps []float64) (means, spreads []float64) {
	for i := range soft.Rows {
		var mean, variance float64
		for j, share := range soft.Row(i) {
			mean += float64(share) * steps[j]
		}
		for j, share := range soft.Row(i) {
			variance += float64(share) * (steps[j] - mean) * (steps[j] - mean)
		}
		means, spreads = append(means, mean), append(spreads, math.Sqrt(variance))
	}
	return means, spreads
}
