package findings

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// NoLabel stands in a [Pair] that only adds a tag, or only removes one.
const NoLabel = -1

// Pair is one label given where another may be right.
type Pair struct{ Given, Instead int }

// Confusion is a pair, with the number of flagged rows that have it, and of those that are probably wrong.
type Confusion struct {
	Pair
	Rows  int
	Wrong float64
}

// Pair returns the row's main doubt. A row has one at most, so that none is counted twice. Tied votes give none.
func (f *Findings) Pair(r Row) (_ Pair, ok bool) {
	instead := r.IfWrong
	if r.Changes(r.Best) {
		instead = r.Best
	}
	if r.Unlabelled || r.Tied || !r.Changes(instead) {
		return Pair{}, false
	}
	byDegree := func(a, b int) int { return cmp.Compare(r.Degrees[a], r.Degrees[b]) }
	pair := Pair{NoLabel, NoLabel}
	if removed := Without(r.Given, instead); len(removed) > 0 {
		pair.Given = slices.MinFunc(removed, byDegree)
	}
	if added := Without(instead, r.Given); len(added) > 0 {
		pair.Instead = slices.MaxFunc(added, byDegree)
	}
	return pair, true
}

// Confusions returns the pairs of the flagged rows, the one with the most rows first.
func (f *Findings) Confusions() []Confusion {
	byPair := make(map[Pair]Confusion)
	for _, s := range f.Result.Suspects {
		if !s.Flagged {
			continue
		}
		if pair, ok := f.Pair(f.Row(s.Row)); ok {
			c := byPair[pair]
			byPair[pair] = Confusion{pair, c.Rows + 1, c.Wrong + s.ChanceWrong}
		}
	}
	return slices.SortedFunc(maps.Values(byPair), func(a, b Confusion) int {
		return cmp.Or(cmp.Compare(b.Rows, a.Rows), cmp.Compare(a.Given, b.Given), cmp.Compare(a.Instead, b.Instead))
	})
}

// PairText names a pair.
func (f *Findings) PairText(p Pair) string {
	switch {
	case p.Given == NoLabel:
		return "add " + f.Label(p.Instead)
	case p.Instead == NoLabel:
		return "remove " + f.Label(p.Given)
	}
	return f.Label(p.Given) + " → " + f.Label(p.Instead)
}

// String writes the pair for an address.
func (p Pair) String() string { return fmt.Sprintf("%d_%d", p.Given, p.Instead) }

// ParsePair reads what [Pair.String] wrote, for a table with so many labels.
func ParsePair(text string, labels int) (p Pair, ok bool) {
	given, instead, _ := strings.Cut(text, "_")
	var errGiven, errInstead error
	p.Given, errGiven = strconv.Atoi(given)
	p.Instead, errInstead = strconv.Atoi(instead)
	inRange := min(p.Given, p.Instead) >= NoLabel && max(p.Given, p.Instead) < labels
	return p, errGiven == nil && errInstead == nil && inRange && p.Given != p.Instead
}
