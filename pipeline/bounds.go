package pipeline

import (
	"github.com/clip2le/clip2le/internal/scale"
	"github.com/clip2le/clip2le/matrix"
)

// fitScaler learns the fill and the bounds of some of the pipeline's rows.
func (p *Pipeline) fitScaler(features matrix.Matrix) *scale.Scaler {
	var numbers []int
	next := 0
	for _, c := range p.info.Schema.Features {
		if c.Categories == nil && c.Kind == "" {
			numbers = append(numbers, next)
		}
		next += max(1, len(c.Categories))
	}
	scaler := scale.Fit(features)
	if next+p.vectorWidth() == columnsOf(features) { // A shared backbone leaves other columns than the table's.
		scaler.ShareBounds(features, numbers)
	}
	return scaler
}
