package report

import (
	"context"
	"fmt"

	"github.com/clip2le/clip2le/evaluate"
	"github.com/clip2le/clip2le/experiment"
	"github.com/clip2le/clip2le/internal/scale"
	"github.com/clip2le/clip2le/matrix"
)

// The energies come from as many rows as hold energyCells features, within these limits.
const (
	energyCells                  = 1 << 20
	minEnergyRows, maxEnergyRows = 10, 2000
)

func (v *view) energies(ctx context.Context) (section, error) {
	r := v.Result.Recoding
	if _, features := v.Table.Features.Dims(); r == nil || features == 0 {
		return section{}, nil
	}
	perRow := 1 + len(scale.Values(v.Table.Features))/v.Table.Labels.Rows
	count := min(max(energyCells/perRow, minEnergyRows), maxEnergyRows, r.Feature.Rows)
	coded, rows := make([]int, count), make([]int, count)
	for k := range coded {
		coded[k] = k * r.Feature.Rows / count
		rows[k] = v.tableRow(coded[k])
	}
	in := experiment.EnergyInput{Target: v.Table.Truth, Optimisers: []string{"adam"}, Sources: [4]matrix.Matrix{
		matrix.Take(v.Table.Features, rows), v.commonColumns(v.Table.Labels, rows), r.Feature.Take(coded), r.Label.Take(coded),
	}}
	if in.Target == nil {
		in.Target, in.Recovered = v.Result.Distribution, true
	}
	in.Target = v.commonColumns(in.Target, rows)
	d, err := experiment.Diagnose(ctx, in, evaluate.EnergyOptions{Standardise: true, Seed: v.Seed})
	if err != nil {
		return section{}, err
	}
	return section{Title: "Matrix energy", Tables: tablesOf(d.Tables...), List: append(d.Notes, d.Failures...), Paragraphs: []string{fmt.Sprintf(
		"The CLIP2LE paper fits a linear map to the distributions from the features and from the labels, and expects recoding to even out the two. "+
			"These maps take standardised columns, on %d rows and %d labels; clip2le diagnose takes all.", count, len(v.common))}}, nil
}

func (v *view) commonColumns(d *matrix.Dense, rows []int) *matrix.Dense {
	taken := matrix.NewDense(len(rows), len(v.common))
	for i, row := range rows {
		for k, j := range v.common {
			taken.Row(i)[k] = d.Row(row)[j]
		}
	}
	return taken
}
