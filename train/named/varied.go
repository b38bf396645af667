package named

import (
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/matrix"
)

// candidateRows bounds the rows among which a varied batch is chosen, whose cosines then take 16 MB.
const candidateRows = 2048

// Varied returns at most count rows that are typical of the table and unlike each other, best first.
// Each is the row that most raises the sum, over all rows, of the cosine to their nearest chosen
// row. That is the greedy solution to facility location. The rows in done count as chosen already.
func (p *Predictor) Varied(count int, done []int) []int {
	candidates := p.space.distinct(p.data, candidateRows)
	vectors := p.space.rows.Take(candidates)
	cosines := new(matrix.Dense)
	kernel.MulNT(cosines, p.space.rows.Take(done), vectors)
	nearest := make([]float32, len(candidates)) // each candidate's cosine to its nearest chosen row
	for k := range done {
		kernel.Maximum(nearest, nearest, cosines.Row(k))
	}

	kernel.MulNT(cosines, vectors, vectors)
	var chosen []int
	for len(chosen) < count {
		best := mostCovering(cosines, nearest)
		if best < 0 {
			break
		}
		chosen = append(chosen, candidates[best])
		kernel.Maximum(nearest, nearest, cosines.Row(best))
	}
	return chosen
}

// mostCovering returns the candidate that would raise nearest the most, or -1 if all are covered.
func mostCovering(cosines *matrix.Dense, nearest []float32) int {
	const rounding = 1e-4 // what a row that is chosen already may seem to gain
	best, most := -1, float32(rounding)
	gains := make([]float32, len(nearest))
	for k := range cosines.Rows {
		kernel.Sub(gains, cosines.Row(k), nearest)
		kernel.ReLU(gains, gains)
		if gain := kernel.Sum(gains); gain > most {
			best, most = k, gain
		}
	}
	return best
}
