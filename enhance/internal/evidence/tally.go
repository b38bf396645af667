package evidence

import (
	"cmp"
	"math"
	"slices"

	"github.com/clip2le/clip2le/enhance/internal/regression"
	"github.com/clip2le/clip2le/internal/memory"
	"github.com/clip2le/clip2le/internal/radix"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/votes"
)

// A ballot is one annotator's answer on a row, or several anonymous people's equal answers.
type ballot struct {
	// labels holds the ticked labels.
	labels []int32
	// annotator counts in the order of the names, so that the order of a file's lines changes nothing.
	// All anonymous people share the last number.
	annotator int32
	// people is how many people it counts for.
	people float32
}

// perTick returns the weight of each of the ballot's ticks. One person's ticks say more than
// one of them does, and less than so many people would.
func (b ballot) perTick() float32 {
	if len(b.labels) == 1 {
		return b.people
	}
	return b.people / sqrt(float32(len(b.labels)))
}

// A tally holds ballots by row, in an order that does not depend on how they were listed.
type tally struct {
	labels int
	// original holds each annotator's index in the table's list.
	original []int
	ballots  []ballot
	// starts holds where each row's ballots start, and then where the last row's end.
	starts []int32
	// byContent lists the rows that have ballots, in the order of a hash of those. It is made on first use.
	byContent []int
}

// newTally sorts the ballots of the annotators whom keep accepts, by their index in the table's list.
func newTally(all *votes.Ballots, rows int, keep func(annotator int32) bool) *tally {
	t := &tally{labels: all.Ticks.Cols, original: make([]int, len(all.Annotators)), starts: make([]int32, rows+1)}
	for a := range t.original {
		t.original[a] = a
	}
	slices.SortStableFunc(t.original, func(a, b int) int { return cmp.Compare(all.Annotators[a], all.Annotators[b]) })
	rank := make([]int32, len(t.original))
	for place, a := range t.original {
		rank[a] = int32(place)
	}
	annotatorOf := func(k int) int32 {
		if all.Annotator == nil {
			return votes.Anonymous
		}
		return all.Annotator[k]
	}
	for k, row := range all.Row {
		if keep(annotatorOf(k)) {
			t.starts[row+1]++
		}
	}
	for i := range rows {
		t.starts[i+1] += t.starts[i]
	}
	t.ballots = memory.Make[ballot](int(t.starts[rows]))
	next := slices.Clone(t.starts)
	for k, row := range all.Row {
		a := annotatorOf(k)
		if !keep(a) {
			continue
		}
		b := ballot{annotator: t.anonymous(), people: all.People(k)}
		b.labels, _ = all.Ticks.Row(k)
		if a != votes.Anonymous {
			b.annotator = rank[a]
		}
		t.ballots[next[row]] = b
		next[row]++
	}
	t.sortAndMerge()
	return t
}

// sortAndMerge orders each row's ballots, and joins the equal ones.
func (t *tally) sortAndMerge() {
	order := func(a, b ballot) int {
		if a.annotator != b.annotator {
			return cmp.Compare(a.annotator, b.annotator)
		}
		return slices.Compare(a.labels, b.labels)
	}
	merged := t.ballots[:0]
	for i := range t.rows() {
		row := t.on(i)
		slices.SortFunc(row, order)
		t.starts[i] = int32(len(merged))
		for k, b := range row {
			if k > 0 && order(b, merged[len(merged)-1]) == 0 {
				merged[len(merged)-1].people += b.people
				continue
			}
			merged = append(merged, b)
		}
	}
	t.starts[t.rows()] = int32(len(merged))
	t.ballots = merged
}

func (t *tally) rows() int { return len(t.starts) - 1 }

// anonymous returns the number that people without an id share.
func (t *tally) anonymous() int32 { return int32(len(t.original)) }

// annotators counts the annotators, with the anonymous one.
func (t *tally) annotators() int { return len(t.original) + 1 }

// on returns the ballots on row i.
func (t *tally) on(i int) []ballot { return t.ballots[t.starts[i]:t.starts[i+1]] }

// peopleIn returns how many people some ballots count for.
func peopleIn(ballots []ballot) (people float32) {
	for _, b := range ballots {
		people += b.people
	}
	return people
}

// several parts one person from two. Shares of one person may round to just above 1.
const several = 1.5

// repeated reports whether some ballots are of two people or more.
func repeated(ballots []ballot) bool { return peopleIn(ballots) > several }

// addCounts adds some ballots' ticks to counts. weights holds a factor for each annotator, or is nil.
func addCounts(counts []float32, ballots []ballot, weights []float32) {
	for _, b := range ballots {
		weight := b.perTick()
		if weights != nil {
			weight *= weights[b.annotator]
		}
		for _, label := range b.labels {
			counts[label] += weight
		}
	}
}

// rates returns each label's share of all ticks, with half a tick added to each.
func (t *tally) rates() []float32 {
	sums := slices.Repeat([]float64{0.5}, t.labels)
	total := 0.5 * float64(t.labels)
	for _, b := range t.ballots {
		for _, label := range b.labels {
			sums[label] += float64(b.perTick())
			total += float64(b.perTick())
		}
	}
	rates := make([]float32, t.labels)
	for j, sum := range sums {
		rates[j] = float32(sum / total)
	}
	return rates
}

// countsByAnnotator returns how often each annotator ticked each label.
func (t *tally) countsByAnnotator() *matrix.Dense {
	counts := matrix.NewDense(t.annotators(), t.labels)
	for k, b := range t.ballots {
		addCounts(counts.Row(int(b.annotator)), t.ballots[k:k+1], nil)
	}
	return counts
}

// ratesByAnnotator returns the rates at which each annotator gives each label, leaning to everyone's.
func (t *tally) ratesByAnnotator() *matrix.Dense {
	rates, overall := t.countsByAnnotator(), t.rates()
	for a := range rates.Rows {
		addScaled(rates.Row(a), rateBallots*float32(min(t.labels, mostChoices)), overall)
		normalise(rates.Row(a))
	}
	return rates
}

// spreadRows returns rows that hold about so many ballots, or all that have any. They are picked by their
// ballots and not by their place, since in a file of votes alone the order of the lines decides that.
func (t *tally) spreadRows(ballots int) []int {
	if t.byContent == nil {
		t.sortByContent()
	}
	rows := len(t.byContent)
	return regression.SpacedAmong(t.byContent, 1+int(float64(rows)*float64(ballots)/float64(max(len(t.ballots), 1))))
}

func (t *tally) sortByContent() {
	hashes := make([]uint64, t.rows())
	for i := range hashes {
		hashes[i] = hashOf(t.on(i))
	}
	t.byContent = slices.DeleteFunc(radix.Order(hashes), func(i int) bool { return len(t.on(i)) == 0 })
}

// hashOf mixes who gave which answers into one number, by Fibonacci hashing.
func hashOf(ballots []ballot) (hash uint64) {
	for _, b := range ballots {
		for _, word := range []uint32{uint32(b.annotator), uint32(b.labels[0]), math.Float32bits(b.people)} {
			hash = (hash ^ hash>>29 ^ uint64(word)) * 0x9e3779b97f4a7c15
		}
	}
	return hash
}
