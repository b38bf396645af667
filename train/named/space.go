package named

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/knn"
	"github.com/clip2le/clip2le/matrix"
)

const (
	// centring is the part of their mean that vectors lose. What all texts of a table share tells no label from
	// another. But the mean also leans to the large classes, which would have no direction left without it.
	centring = 0.7
	// neighbours is few enough that a small class can supply them all.
	neighbours = 5
	// neighbourWeight is each one's weight at a cosine of 1. At the usual 0.7, they together count as much as the row.
	neighbourWeight = 0.3
	// referenceRows bounds the rows among which neighbours are sought, which keeps the time linear in the rows.
	referenceRows = 8192
	// spaceStream is "space" in ASCII: a random stream that no other stage draws from.
	spaceStream = 0x7370616365
)

// space holds the rows and the names as unit vectors, between which cosines tell labels apart.
type space struct {
	rows, names *matrix.Dense
	// order lists the rows that have text, at random, and missing the others, whose vectors are zero.
	order, missing []int
	// centre was subtracted from the texts' vectors, whose mean length was then spread.
	centre []float32
	spread float32
}

func newSpace(ctx context.Context, data Data) (*space, error) {
	s := &space{rows: data.Columns.Sum(data.Features), names: data.Names.Clone()}
	for _, i := range rand.New(rand.NewPCG(data.Seed, spaceStream)).Perm(s.rows.Rows) {
		if known(s.rows.Row(i)[0]) {
			s.order = append(s.order, i)
			continue
		}
		s.missing = append(s.missing, i)
		clear(s.rows.Row(i))
	}

	s.centre = centreOf(s.rows, len(s.order))
	for _, i := range s.order {
		kernel.Sub(s.rows.Row(i), s.rows.Row(i), s.centre)
		s.spread += length(s.rows.Row(i)) / float32(len(s.order))
	}
	normaliseRows(s.rows)

	// Names are short phrases and rows are sentences, so each kind has a centre of its own.
	normaliseRows(s.names)
	namesCentre := centreOf(s.names, s.names.Rows)
	for j := range s.names.Rows {
		kernel.Sub(s.names.Row(j), s.names.Row(j), namesCentre)
	}
	normaliseRows(s.names)

	if data.Without.Neighbours {
		return s, nil
	}
	return s, s.smooth(ctx, data)
}

// centreOf returns what to subtract from vectors, of which all but count are zero.
func centreOf(vectors *matrix.Dense, count int) []float32 {
	centre := columnSums(vectors)
	kernel.Scale(centre, centring/float32(max(count, 1)), centre)
	return centre
}

// smooth adds to each row its nearest neighbours, weighted by their cosines. They mostly share its
// label, and not its wording. No label is read. Copies count as one row, and not as neighbours of each other.
func (s *space) smooth(ctx context.Context, data Data) error {
	chosen := s.distinct(data, referenceRows)
	if len(chosen) <= neighbours {
		return nil
	}
	reference := s.rows.Take(chosen)
	nearest, err := knn.Query(ctx, reference, s.rows, neighbours+1) // one of them may be the row itself
	if err != nil {
		return err
	}
	for _, i := range s.order {
		places, squared := nearest.Row(i)
		added := 0
		for k, place := range places {
			if data.Copies.First(chosen[place]) == data.Copies.First(i) || added == neighbours {
				continue
			}
			cosine := 1 - squared[k]/2
			kernel.Axpy(s.rows.Row(i), neighbourWeight*max(cosine, 0), reference.Row(int(place)))
			added++
		}
	}
	normaliseRows(s.rows)
	return nil
}

// distinct returns at most so many random rows with text, of which none copies another.
func (s *space) distinct(data Data, most int) []int {
	rows := slices.DeleteFunc(slices.Clone(s.order), func(i int) bool { return data.Copies.First(i) != i })
	return rows[:min(len(rows), most)]
}
