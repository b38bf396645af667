package named

import (
	"slices"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models"
)

// leastRows is the fewest rows whose mean a saved model may hold. A name's vector is no secret, so a
// prototype of one row would give that row's vector away, and its text can be told from that.
const leastRows = 4

// forNewRows returns the prototypes as a linear function of the texts' vectors. New rows have no
// neighbours. A label with too few rows is saved as its name alone.
func (p *Predictor) forNewRows(fitted *prototypes, whole problem, rows []int, t temperature) *models.TextPrototypes {
	saved := &models.TextPrototypes{Columns: p.data.Columns, Vectors: fitted.vectors.Clone(), Bias: slices.Clone(fitted.bias)}
	for j, count := range p.effectiveRows(fitted.members, rows) {
		if count < leastRows {
			kernel.Scale(saved.Vectors.Row(j), predictScale, whole.names.Row(j))
		}
	}
	t.apply(&matrix.Dense{Rows: 1, Cols: len(saved.Bias), Data: saved.Bias})
	if p.space.spread > 0 {
		kernel.Scale(saved.Vectors.Data, t.scale/p.space.spread, saved.Vectors.Data)
	}
	for j := range saved.Bias {
		saved.Bias[j] -= kernel.Dot(saved.Vectors.Row(j), p.space.centre)
	}
	return saved
}

// effectiveRows returns Kish's effective number of each label's members, of which copies count as one.
func (p *Predictor) effectiveRows(members *matrix.Dense, rows []int) []float32 {
	copies := p.data.Copies.Take(rows)
	merged := matrix.NewDense(members.Dims())
	for i := range members.Rows {
		first := merged.Row(copies.First(i))
		kernel.Add(first, first, members.Row(i))
	}
	counts := columnSums(merged)
	kernel.Multiply(merged.Data, merged.Data, merged.Data)
	for j, squares := range columnSums(merged) {
		if squares > 0 {
			counts[j] *= counts[j] / squares
		}
	}
	return counts
}
