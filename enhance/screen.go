package enhance

import (
	"slices"

	"github.com/clip2le/clip2le/enhance/internal/regression"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/internal/scale"
	"github.com/clip2le/clip2le/matrix"
)

const (
	// screenedRows show a correlation of 0.05 at three standard errors.
	screenedRows = 4000
	// Among fewer columns than screenedColumns, even a handful of useless ones can be worth finding.
	screenedColumns = 32
	// Where the labels depend on one direction that is arbitrary to the columns, as in a pretrained vector, the median column
	// has 0.45 of the mean association, and with more directions it has more. Well below that, some columns stand out.
	evenShare = 0.25
)

// MayGainFromCodes reports whether CLIP2LE's codes could improve the result for in, which needs none yet and has been checked.
//
// Under [Top] they always could. The other kinds only take the encoder's view of which dense columns matter. That is no
// help if the columns are all pretrained vectors, or if plain correlations already show that most of them matter.
func (p Posterior) MayGainFromCodes(in Input) bool {
	if kind, _ := p.chooseKind(in, p.Mass != 0); kind == Top {
		return true
	}
	if scale.MostlyEmpty(in.Features) || in.Blocks != nil && in.Blocks.Widths[0] == 0 {
		return false
	}
	var labelled []int
	for _, i := range in.Checked.Duplicates(in.Features).Firsts(in.Labels.Rows) {
		if labelcell.Labelled(in.Labels.Row(i)) {
			labelled = append(labelled, i)
		}
	}
	if _, columns := in.Features.Dims(); columns < screenedColumns || len(labelled) == 0 {
		return true
	}
	rows := regression.SpacedAmong(labelled, screenedRows)
	return !mostColumnsMatter(associations(matrix.ToDense(matrix.Take(in.Features, rows)), labelcell.Filled(in.Labels.Take(rows))))
}

// associations returns, for each column of x, its mean squared correlation with the labels, in units of what
// chance gives, less 1. So a useless column has about 0. It overwrites x.
func associations(x, labels *matrix.Dense) []float32 {
	scale.Fit(x).ApplyInPlace(x)
	centred := labels.Clone()
	kernel.CentreColumns(centred)
	byChance := kernel.Dot(centred.Data, centred.Data)
	var products matrix.Dense
	kernel.MulTN(&products, x, centred)
	strengths := make([]float32, x.Cols)
	if byChance == 0 {
		return strengths
	}
	for j := range strengths {
		strengths[j] = kernel.Dot(products.Row(j), products.Row(j))/byChance - 1
	}
	return strengths
}

// mostColumnsMatter reports whether the median column's association is twice that of chance, and not far below the mean.
func mostColumnsMatter(strengths []float32) bool {
	mean := kernel.Sum(strengths) / float32(len(strengths))
	median := slices.Sorted(slices.Values(strengths))[len(strengths)/2]
	return median > 1 && median > evenShare*mean
}
