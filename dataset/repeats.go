package dataset

import (
	"cmp"
	"iter"
	"slices"

	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/votes"
)

// This file gives each person one vote a row, and puts the ballots in an order that the file's own does not decide.

// entry is a ballot, with what is needed to sort it.
type entry struct {
	row, person int32
	// tick is the ballot's only label, or severalTicks.
	tick, ballot int32
}

const severalTicks = -1

// sortedBallots lists ballots by row, then by person, then by answer.
type sortedBallots struct {
	*votes.Ballots
	entries []entry
}

func sortBallots(b *votes.Ballots, rows int) sortedBallots {
	// A counting sort by row leaves only each row's few ballots to compare.
	next := make([]int32, rows+1)
	for _, i := range b.Row {
		next[i+1]++
	}
	for i := range rows {
		next[i+1] += next[i]
	}
	s := sortedBallots{b, make([]entry, b.Len())}
	for k, i := range b.Row {
		e := entry{row: i, person: votes.Anonymous, tick: severalTicks, ballot: int32(k)}
		if b.Annotator != nil {
			e.person = b.Annotator[k]
		}
		if ticked, _ := b.Ticks.Row(k); len(ticked) == 1 {
			e.tick = ticked[0]
		}
		s.entries[next[i]] = e
		next[i]++
	}
	start := int32(0)
	for _, end := range next[:rows] {
		slices.SortFunc(s.entries[start:end], s.compare)
		start = end
	}
	return s
}

func (s sortedBallots) compare(a, b entry) int {
	if a.person != b.person {
		return cmp.Compare(a.person, b.person)
	}
	return cmp.Or(s.compareAnswers(a, b), cmp.Compare(s.People(int(a.ballot)), s.People(int(b.ballot))))
}

func (s sortedBallots) compareAnswers(a, b entry) int {
	if a.tick != severalTicks || b.tick != severalTicks {
		return cmp.Compare(a.tick, b.tick)
	}
	first, _ := s.Ticks.Row(int(a.ballot))
	second, _ := s.Ticks.Row(int(b.ballot))
	return slices.Compare(first, second)
}

// appendLabels appends the labels that an entry ticks.
func (s sortedBallots) appendLabels(labels []int32, e entry) []int32 {
	if e.tick != severalTicks {
		return append(labels, e.tick)
	}
	ticked, _ := s.Ticks.Row(int(e.ballot))
	return append(labels, ticked...)
}

// runs yields the longest runs of entries that go with their first.
func runs(entries []entry, together func(first, other entry) bool) iter.Seq[[]entry] {
	return func(yield func([]entry) bool) {
		for len(entries) > 0 {
			n := 1
			for n < len(entries) && together(entries[0], entries[n]) {
				n++
			}
			if !yield(entries[:n]) {
				return
			}
			entries = entries[n:]
		}
	}
}

func samePersonAndRow(a, b entry) bool {
	return a.row == b.row && a.person == b.person && a.person != votes.Anonymous
}

func (s sortedBallots) sameAnswer(a, b entry) bool { return s.compareAnswers(a, b) == 0 }

// repeatCounts says how often people answered one row more than once.
type repeatCounts struct {
	// same counts the further ballots that give one of the person's answers again, and differing the other further ones.
	same, differing tally
	// voters counts each person once on each of their rows.
	voters   int
	anyTicks bool
}

func (s sortedBallots) countRepeats() (c repeatCounts) {
	for own := range runs(s.entries, samePersonAndRow) {
		c.voters++
		c.anyTicks = c.anyTicks || own[0].tick == severalTicks // Such entries come first.
		for k := 1; k < len(own); k++ {
			if name := s.Annotators[own[k].person]; s.sameAnswer(own[k-1], own[k]) {
				c.same.add(name, 1)
			} else {
				c.differing.add(name, 1)
			}
		}
	}
	return c
}

// areTicks tells a file with a line for each ticked label from one in which people answered some rows again.
// People mostly repeat their own answer, and a few second thoughts must not turn all classes into tags.
func (c repeatCounts) areTicks(separator string) bool {
	const leastShare = 0.05 // In public sets of single answers, up to 1.2% are second thoughts.
	if separator != "" {
		return separator != noSeparator
	}
	return c.anyTicks || c.differing.total > c.same.total && float64(c.differing.total) >= leastShare*float64(c.voters)
}

// mergeRepeats gives a person one vote a row. Their ballots for it either become one that has
// all their ticks, or share the vote. The separator is [Options.TagSeparator].
func (d *draft) mergeRepeats(b *votes.Ballots, separator string) *votes.Ballots {
	s := sortBallots(b, d.rows)
	repeats := s.countRepeats()
	areTicks := repeats.areTicks(separator)
	repeats.report(&d.notes, areTicks)
	if areTicks && repeats.differing.total > 0 && d.Schema.LabelColumn != "" {
		d.Schema.TagSeparator = cmp.Or(d.Schema.TagSeparator, ";") // A saved model then takes new votes for tags too.
	}
	merged := newBallotList(b)
	var ticked []int32
	for own := range runs(s.entries, samePersonAndRow) {
		if len(own) == 1 || areTicks {
			ticked = ticked[:0]
			for _, e := range own {
				ticked = s.appendLabels(ticked, e)
			}
			slices.Sort(ticked)
			merged.add(own[0], slices.Compact(ticked), b.People(int(own[0].ballot)))
			continue
		}
		for alike := range runs(own, s.sameAnswer) {
			ticked = s.appendLabels(ticked[:0], alike[0])
			merged.add(alike[0], ticked, float32(len(alike))/float32(len(own)))
		}
	}
	return merged.Ballots
}

func (c repeatCounts) report(n *notes, areTicks bool) {
	c.same.report(n, noteRepeated, "repeated ballot", "left out %s, by %s")
	if c.differing.total == 0 {
		return
	}
	what, people := count(c.differing.total, "repeated ballot"), some(c.differing.names)
	if areTicks {
		n.add(notice.Notef(noteRepeated, "took %s with another answer as further ticks of the person's one ballot, by %s", what, people).Trying("tag-separator", noSeparator))
	} else {
		n.add(notice.Notef(noteRepeated, "found %s with another answer, and shared the person's one vote among their answers, by %s", what, people).Trying("tag-separator", ";"))
	}
}

// ballotList builds ballots that have counts only if any is not 1.
type ballotList struct{ *votes.Ballots }

// newBallotList has room for as many ballots as like has, by the same people.
func newBallotList(like *votes.Ballots) ballotList {
	b := &votes.Ballots{Row: make([]int32, 0, like.Len()), Ticks: newTicks(like.Ticks.Cols, like.Len()), Annotators: like.Annotators}
	if like.Annotator != nil {
		b.Annotator = make([]int32, 0, like.Len())
	}
	if like.Count != nil {
		b.Count = make([]float32, 0, like.Len())
	}
	return ballotList{b}
}

func (b ballotList) add(e entry, ticked []int32, people float32) {
	if b.Count == nil && people != 1 {
		b.Count = slices.Grow(slices.Repeat([]float32{1}, b.Len()), cap(b.Row)-b.Len())
	}
	if b.Count != nil {
		b.Count = append(b.Count, people)
	}
	if b.Annotator != nil {
		b.Annotator = append(b.Annotator, e.person)
	}
	b.Row = append(b.Row, e.row)
	appendTicks(b.Ticks, ticked)
}

// newTicks returns no ticks yet, with room for so many ballots of one label each.
func newTicks(labels, ballots int) *matrix.Sparse {
	return &matrix.Sparse{Cols: labels, Ptr: make([]int, 1, ballots+1), Col: make([]int32, 0, ballots), Val: make([]float32, 0, ballots)}
}

// appendTicks adds a ballot that ticks the given rising labels.
func appendTicks(ticks *matrix.Sparse, labels []int32) {
	for _, j := range labels {
		ticks.Col = append(ticks.Col, j)
		ticks.Val = append(ticks.Val, 1)
	}
	ticks.Ptr = append(ticks.Ptr, len(ticks.Val))
	ticks.Rows++
}
