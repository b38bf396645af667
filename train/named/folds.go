package named

import (
	"cmp"
	"slices"

	"github.com/clip2le/clip2le/matrix"
)

const (
	// foldCount leaves each fit four fifths of the labels.
	foldCount = 5
	// mostRows bounds the labelled rows of a fit, and likewise the unlabelled ones. A prototype is
	// a mean, which more rows would hardly move. The rest are only scored.
	mostRows = 8192
)

// folds says which rows are fitted on, and which of their labels are hidden together.
type folds struct {
	// rows lists the rows that are fitted on.
	rows []int
	held []fold
	// lone lists the rows that are all there is of their label.
	lone []int
}

// A fold is some labelled rows with all their copies.
type fold struct {
	// rows counts within the table, and places within [folds.rows], where those that are fitted on lie.
	rows, places []int
}

// deal deals each label's rows out to the folds in turn, so that every fold leaves the labels in the same
// proportions. The lone rows make a fold of their own: a label that has lost its only row should not face
// rivals that have kept theirs.
func (p *Predictor) deal(shares *matrix.Dense) folds {
	var labelledRows, unlabelledRows []int
	for _, i := range p.space.order {
		if labelled(shares.Row(i)) {
			labelledRows = append(labelledRows, i)
		} else {
			unlabelledRows = append(unlabelledRows, i)
		}
	}
	totals, _ := Labels{Shares: shares}.counts()
	byLabel := make([][]int, shares.Cols) // the first row of each labelled group
	turn := make(map[int]int)             // by that row: how many groups of its label come before it
	for _, i := range labelledRows {
		group := p.data.Copies.First(i)
		if _, seen := turn[group]; !seen {
			j := stratum(shares.Row(i), totals)
			turn[group] = len(byLabel[j])
			byLabel[j] = append(byLabel[j], group)
		}
	}
	const loneFold = foldCount
	foldOf := make(map[int]int)
	for _, groups := range byLabel {
		for k, group := range groups {
			foldOf[group] = k % foldCount
		}
		if len(groups) == 1 {
			foldOf[groups[0]] = loneFold
		}
	}

	// Of too many labelled rows, those of the small classes are kept.
	slices.SortStableFunc(labelledRows, func(a, b int) int {
		return cmp.Compare(turn[p.data.Copies.First(a)], turn[p.data.Copies.First(b)])
	})
	f := folds{held: make([]fold, foldCount+1)}
	f.rows = slices.Concat(labelledRows[:min(len(labelledRows), mostRows)], unlabelledRows[:min(len(unlabelledRows), mostRows)])
	for place, i := range f.rows {
		if k, ok := foldOf[p.data.Copies.First(i)]; ok {
			f.held[k].places = append(f.held[k].places, place)
		}
	}
	for _, i := range p.space.order {
		if k, ok := foldOf[p.data.Copies.First(i)]; ok {
			f.held[k].rows = append(f.held[k].rows, i)
		}
	}
	f.lone = f.held[loneFold].rows
	f.held = slices.DeleteFunc(f.held, func(held fold) bool { return len(held.rows) == 0 })
	return f
}

// stratum returns the label of whose total the row holds the largest part.
func stratum(shares, totals []float32) (label int) {
	var most float32
	for j, share := range shares {
		if part := share / totals[j]; part > most {
			label, most = j, part
		}
	}
	return label
}
