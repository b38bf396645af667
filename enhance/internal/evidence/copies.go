package evidence

import (
	"cmp"
	"math"
	"slices"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/matrix"
)

// Annotators who copy each other, such as runs of one language model, agree whatever the truth is, and a fit would
// take their answer for it. They differ from experts, who also agree, in that they do not explain why the others agree.
// If a group were right and the others independent, then with κ the agreement beyond chance (Spearman, 1904),
//
//	κ(within the group) = κ(group, others)² / κ(others, others)
//
// What the group has beyond that is the correlation of its errors.

const (
	// mostCompared is the number of annotators, the busiest, who are compared with each other.
	mostCompared = 64
	// fewestPairs is the fewest pairs of answers from which an agreement is judged.
	fewestPairs = 50
	// leastKappa is the least agreement that is more than noise. People who hardly vary their answer cannot show as much.
	leastKappa = 0.1
	// mostOutsiders is the most ballots on a row that a group is compared with. More add time, and little else.
	mostOutsiders = 8
)

// An agreement sums pairs of answers to the same row.
type agreement struct{ pairs, equal, byChance float64 }

func (a *agreement) add(x, y ballot, rates *matrix.Dense) {
	a.pairs++
	if x.labels[0] == y.labels[0] {
		a.equal++
	}
	a.byChance += float64(rates.Row(int(x.annotator))[y.labels[0]]+rates.Row(int(y.annotator))[x.labels[0]]) / 2
}

// kappa returns Cohen's kappa, moved by so many standard errors.
func (a agreement) kappa(standardErrors float64) float64 {
	share := (a.equal + 1) / (a.pairs + 2)
	equal := a.equal + standardErrors*math.Sqrt(a.pairs*share*(1-share))
	return (equal - a.byChance) / max(a.pairs-a.byChance, leastKappa*a.pairs, tiny)
}

// findCopies returns the groups of annotators whose errors are mostly shared. It joins the most alike first.
func findCopies(t *tally) (groups [][]int32) {
	if len(t.original) < 4 { // a group needs two others to be checked against
		return nil
	}
	rates := t.ratesByAnnotator()
	// cluster and group name each annotator's set by one of its members: of those who are alike, and of proven copies.
	cluster := make([]int32, t.annotators())
	for a := range cluster {
		cluster[a] = int32(a)
	}
	group := slices.Clone(cluster)
	pairs, rowsOf := t.alikePairs(rates)
	for _, pair := range pairs {
		from, to := cluster[pair[0]], cluster[pair[1]]
		if from == to {
			continue
		}
		for a := range cluster {
			if cluster[a] == from {
				cluster[a] = to
			}
		}
		rowsOf[to] = append(rowsOf[to], rowsOf[from]...)
		slices.Sort(rowsOf[to])
		rowsOf[to] = slices.Compact(rowsOf[to])
		if !t.shareErrors(rowsOf[to], func(a int32) bool { return cluster[a] == to }, group, rates) {
			continue
		}
		for a := range cluster {
			if cluster[a] == to {
				group[a] = to
			}
		}
	}
	members := make([][]int32, len(group))
	for a, name := range group {
		members[name] = append(members[name], int32(a))
	}
	return slices.DeleteFunc(members, func(annotators []int32) bool { return len(annotators) < 2 })
}

// alikePairs returns the pairs of busy annotators who agree enough to be copies, the most alike first.
// It also returns the rows that each busy annotator answered.
func (t *tally) alikePairs(rates *matrix.Dense) (pairs [][2]int32, rowsOf [][]int) {
	rowsOf = make([][]int, t.annotators())
	counts := t.countsByAnnotator()
	busiest := make([]int32, len(t.original))
	ballots := make([]float32, len(busiest))
	for a := range busiest {
		busiest[a], ballots[a] = int32(a), kernel.Sum(counts.Row(a))
	}
	slices.SortStableFunc(busiest, func(a, b int32) int { return cmp.Compare(ballots[b], ballots[a]) })
	busiest = busiest[:min(len(busiest), mostCompared)]
	slices.Sort(busiest)
	place := slices.Repeat([]int{-1}, t.annotators())
	for k, a := range busiest {
		place[a] = k
	}
	var agreements [mostCompared][mostCompared]agreement
	var busy []ballot
	for i := range t.rows() {
		busy = busy[:0]
		for _, b := range t.on(i) {
			if place[b.annotator] < 0 {
				continue
			}
			for _, earlier := range busy {
				agreements[place[earlier.annotator]][place[b.annotator]].add(earlier, b, rates)
			}
			busy = append(busy, b)
			rowsOf[b.annotator] = append(rowsOf[b.annotator], i)
		}
	}
	kappa := func(pair [2]int32) float64 { return agreements[place[pair[0]]][place[pair[1]]].kappa(-2) }
	for j, second := range busiest {
		for k, first := range busiest[:j] {
			if pair := [2]int32{first, second}; agreements[k][j].pairs >= fewestPairs && kappa(pair) > copyCorrelation {
				pairs = append(pairs, pair)
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b [2]int32) int { return cmp.Compare(kappa(b), kappa(a)) })
	return pairs, rowsOf
}

// shareErrors reports whether the members, who answered those rows, agree more than the others can account for. Each estimate is taken two
// standard errors in their favour. Others who are in one group are no check on each other.
func (t *tally) shareErrors(rows []int, isMember func(int32) bool, group []int32, rates *matrix.Dense) bool {
	var within, across, outside agreement
	var members, others []ballot
	for _, i := range rows {
		members, others = members[:0], others[:0]
		for _, b := range t.on(i) {
			if isMember(b.annotator) {
				members = append(members, b)
			} else if len(others) < mostOutsiders {
				others = append(others, b)
			}
		}
		for k, b := range members {
			for _, earlier := range members[:k] {
				within.add(earlier, b, rates)
			}
		}
		for k, b := range others {
			across.add(members[k%len(members)], b, rates)
			for _, earlier := range others[:k] {
				if group[earlier.annotator] != group[b.annotator] {
					outside.add(earlier, b, rates)
				}
			}
		}
	}
	inner, cross, outer := within.kappa(-2), max(across.kappa(2), 0), outside.kappa(-2)
	if outside.pairs < fewestPairs || outer < leastKappa || inner <= outer {
		return false
	}
	explained := cross * cross / outer
	return explained < 1 && (inner-explained)/(1-explained) > copyCorrelation
}

// countAsOne makes the ballots of each group on a row count for one person together.
func (t *tally) countAsOne(groups [][]int32) {
	for _, group := range groups {
		for i := range t.rows() {
			var members []*ballot
			for k, b := range t.on(i) {
				if slices.Contains(group, b.annotator) {
					members = append(members, &t.on(i)[k])
				}
			}
			for _, b := range members {
				b.people /= float32(len(members))
			}
		}
	}
}

// areCopies reports whether two annotators are in one group.
func (m *Model) areCopies(a, b int32) bool {
	return slices.ContainsFunc(m.copies, func(group []int32) bool { return slices.Contains(group, a) && slices.Contains(group, b) })
}

// Copies returns the groups of annotators who count as one, by their index in the table's list.
func (m *Model) Copies() (groups [][]int) {
	for _, group := range m.copies {
		var annotators []int
		for _, a := range group {
			annotators = append(annotators, m.tally.original[a])
		}
		groups = append(groups, annotators)
	}
	return groups
}
