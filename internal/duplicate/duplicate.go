// Package duplicate finds the rows of a table that are copies of each other, exactly or nearly.
//
// A row that is held back must take its copies with it, or they give its labels away. Rows that are
// equal or close by chance, as in a table of a few categories, are no copies: they are honest evidence
// about each other, and new rows will be like them. Time and memory are linear in the rows.
package duplicate

import (
	"math/rand/v2"
	"slices"

	"github.com/clip2le/clip2le/internal/scale"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
)

// Copies is the kind of the note that counts them.
const Copies notice.Kind = "copied-rows"

// Groups holds, for each row, the first row of its group. Nil means that every row is alone.
type Groups []int32

// Find returns the groups of copies among the rows of x, which is unscaled and may hold NaN.
func Find(x matrix.Matrix) Groups {
	g, _ := Survey(x)
	return g
}

// Survey is [Find] that also warns of equal rows that it took for categories, though they may be copies.
func Survey(x matrix.Matrix) (Groups, []notice.Note) {
	rows, cols := x.Dims()
	if rows < 2 || cols == 0 {
		return nil, nil
	}
	x = scale.Canonical(x)
	equal := equalRows(x)
	distinct := equal.Firsts(rows)
	copies, doubtful := withoutChance(x, equal, distinct)
	copies = copies.Join(nearRows(x, distinct))
	if 2*doubtful <= rows {
		return copies, nil
	}
	return copies, []notice.Note{notice.Warnf(Copies,
		"the %d rows have only %d different sets of features, which were taken as categories, so equal rows predict each other; if they are copies, keep one of each",
		rows, len(distinct))}
}

// ByKey returns the groups of rows with equal keys, such as ids.
func ByKey[K comparable](keys []K) Groups {
	g, first := make(Groups, len(keys)), make(map[K]int32, len(keys))
	for i, key := range keys {
		if _, seen := first[key]; !seen {
			first[key] = int32(i)
		}
		g[i] = first[key]
	}
	return g.orNil()
}

// alone returns so many rows, each in a group of its own.
func alone(rows int) Groups {
	g := make(Groups, rows)
	for i := range g {
		g[i] = int32(i)
	}
	return g
}

func (g Groups) orNil() Groups {
	for i, first := range g {
		if int(first) != i {
			return g
		}
	}
	return nil
}

// First returns the first row of row i's group.
func (g Groups) First(i int) int {
	if g == nil {
		return i
	}
	return int(g[i])
}

// Firsts returns the first row of each group, rising, in a table of so many rows.
func (g Groups) Firsts(rows int) []int {
	firsts := make([]int, 0, rows)
	for i := range rows {
		if g.First(i) == i {
			firsts = append(firsts, i)
		}
	}
	return firsts
}

// sizes returns each group's number of rows, at its first row.
func (g Groups) sizes() []int32 {
	sizes := make([]int32, len(g))
	for _, first := range g {
		sizes[first]++
	}
	return sizes
}

// Take returns the groups of the table that is made of the given rows.
func (g Groups) Take(rows []int) Groups {
	if g == nil {
		return nil
	}
	firsts := make([]int32, len(rows))
	for k, i := range rows {
		firsts[k] = g[i]
	}
	return ByKey(firsts)
}

// Join returns the groups in which two rows are together if they are in g or in other.
func (g Groups) Join(other Groups) Groups {
	if g == nil {
		return other
	}
	joined := slices.Clone(g)
	for i, first := range other {
		joined.link(int32(i), first)
	}
	return joined.flattened()
}

// link joins two rows' groups. Until [Groups.flattened], an entry is only some earlier row of the group (union-find).
func (g Groups) link(a, b int32) {
	a, b = g.root(a), g.root(b)
	g[max(a, b)] = min(a, b)
}

func (g Groups) root(i int32) int32 {
	for g[i] != i {
		g[i] = g[g[i]]
		i = g[i]
	}
	return i
}

func (g Groups) flattened() Groups {
	for i := range g {
		g[i] = g[g[i]]
	}
	return g
}

// Shuffled returns the numbers of so many rows in random order, with each group's rows side by side.
// Cut it with [Groups.Cut] to sample or hold back whole groups. For nil groups it is rng.Perm(rows).
func (g Groups) Shuffled(rng *rand.Rand, rows int) []int {
	if g == nil {
		return rng.Perm(rows)
	}
	firsts, sizes := g.Firsts(rows), g.sizes()
	next, filled := make([]int, rows), 0 // each group's next free place
	for _, k := range rng.Perm(len(firsts)) {
		next[firsts[k]] = filled
		filled += int(sizes[firsts[k]])
	}
	order := make([]int, rows)
	for i, first := range g {
		order[next[first]] = i
		next[first]++
	}
	return order
}

// Cut returns the first place from at on where order, which has each group's rows side by side, can be cut without parting a group.
func (g Groups) Cut(order []int, at int) int {
	at = min(at, len(order))
	for at > 0 && at < len(order) && g.First(order[at]) == g.First(order[at-1]) {
		at++
	}
	return at
}

// Count returns the number of rows that copy an earlier one, and how many of them have a label that
// their group's first row is known not to have, or the reverse.
func (g Groups) Count(labels *matrix.Dense) (copies, conflicts int) {
	for i, first := range g {
		if int(first) == i {
			continue
		}
		copies++
		if conflict(labels.Row(i), labels.Row(int(first))) {
			conflicts++
		}
	}
	return copies, conflicts
}

func conflict(a, b []float32) bool {
	for j := range a {
		if a[j] > 0.5 && b[j] <= 0.5 || a[j] <= 0.5 && b[j] > 0.5 {
			return true
		}
	}
	return false
}

// Notices returns the note that counts the copies, if there are any.
func (g Groups) Notices(labels *matrix.Dense) []notice.Note {
	copies, conflicts := g.Count(labels)
	if copies == 0 {
		return nil
	}
	return []notice.Note{notice.Notef(Copies,
		"copies of an earlier row, with equal or nearly equal features: %d of %d rows, %d of them with conflicting labels; no row is predicted from its own copy",
		copies, len(g), conflicts)}
}
