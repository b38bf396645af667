package synth

import (
	"fmt"
	"math/rand/v2"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/votes"
)

const (
	// Listeners is the number of generated annotators.
	Listeners = 12
	// leaning is how often the last of them gives the first label, whatever the row.
	leaning = 0.6
)

// Voted returns a copy of t whose labels are so many generated ballots a row, each drawn from the row's truth
// by a different annotator. The last annotator leans to the first label.
func Voted(t *dataset.Table, seed uint64, perRow int) *dataset.Table {
	rng := rand.New(rand.NewPCG(seed, 1))
	b := &votes.Ballots{Ticks: matrix.NewSparse(t.Truth.Cols)}
	for person := range Listeners {
		b.Annotators = append(b.Annotators, fmt.Sprintf("listener%02d", person+1))
	}
	for i := range t.Truth.Rows {
		for _, person := range rng.Perm(Listeners)[:perRow] {
			label := draw(rng, t.Truth.Row(i))
			if person == Listeners-1 && rng.Float64() < leaning {
				label = 0
			}
			b.Row = append(b.Row, int32(i))
			b.Annotator = append(b.Annotator, int32(person))
			b.Ticks.AppendRow([]int32{int32(label)}, []float32{1})
		}
	}
	voted := *t
	voted.Ballots, voted.Labels, voted.Cut = b, b.Labels(t.Truth.Rows), false
	return &voted
}

func draw(rng *rand.Rand, distribution []float32) int {
	left := rng.Float32()
	for j, degree := range distribution {
		left -= degree
		if left < 0 {
			return j
		}
	}
	return len(distribution) - 1
}
