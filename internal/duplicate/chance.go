package duplicate

import (
	"math"
	"slices"

	"github.com/clip2le/clip2le/matrix"
)

const (
	// The frequencies of values are counted on so many distinct rows, and on fewer if they have more than countedCells.
	countedRows, countedCells = 4096, 1 << 18
	// leastCopyRate is the share of rows that any table is taken to have copies of.
	leastCopyRate = 0.02
	// copyBias favours calling equal rows copies. That error costs a little evidence, and the other leaks labels.
	copyBias = 2
	// A value that more than crowdRows rows have is a crowd. Nobody copies most of a table so often.
	crowdRows = 20
)

// withoutChance returns the groups of equal rows, less those that chance explains.
//
// If the columns were independent, each distinct row would be expected a certain number of times. That
// tells how many of them should occur only once, and the shortfall is the table's rate of copies. A group
// is kept if that rate is a likelier reason for it than chance.
//
// Columns that depend on each other, such as a shop's two coordinates, hide chance from that test. So
// where most rows stand in several crowds, those are taken for categories as well. doubtful counts
// the rows that are no copies for that reason alone.
func withoutChance(x matrix.Matrix, equal Groups, distinct []int) (copies Groups, doubtful int) {
	if equal == nil {
		return nil, 0
	}
	sizes := equal.sizes()
	f := countValues(x, sampleOf(distinct, countedRows))
	expected := func(i int) float64 { return float64(len(equal)) * f.probability(i) }

	var singles, expectedSingles float64
	for _, i := range f.rows {
		if sizes[i] == 1 {
			singles++
		}
		times := expected(i)
		expectedSingles += times / math.Expm1(times) // the Poisson chance of once, given at least once
	}
	// The shortfall counts as far as it passes two standard errors.
	shortfall := expectedSingles - singles - 2*math.Sqrt(expectedSingles)
	copyRate := max(shortfall/(expectedSingles+1), leastCopyRate)

	categorical := mostlyCrowds(sizes)
	byChance := make([]bool, len(equal))
	for _, i := range distinct {
		switch {
		case sizes[i] == 1:
		case expected(i) > copyBias*copyRate:
			byChance[i] = true
		case categorical && sizes[i] > crowdRows:
			byChance[i] = true
			doubtful += int(sizes[i])
		}
	}
	copies = alone(len(equal))
	for i, first := range equal {
		if !byChance[first] {
			copies[i] = first
		}
	}
	return copies.orNil(), doubtful
}

// mostlyCrowds reports whether over half of the rows are in crowds, and not all in one. It is false if nearly all
// distinct rows occur once: those are measurements, beside which a crowd of any size is copies.
func mostlyCrowds(sizes []int32) bool {
	const nearlyAll = 0.8 // of categories as skewed as words are, about half occur once
	crowds, rows, singles, distinct := 0, 0, 0, 0
	for _, size := range sizes {
		if size > 0 {
			distinct++
		}
		if size == 1 {
			singles++
		}
		if size > crowdRows {
			crowds++
			rows += int(size)
		}
	}
	return crowds > 1 && 2*rows > len(sizes) && float64(singles) < nearlyAll*float64(distinct)
}

// frequencies says how common each variable's values are in some rows. A variable is a run of
// columns of which no row fills two, so that the indicators of a category count as one.
type frequencies struct {
	x        matrix.Matrix
	rows     []int
	cells    [][]cell  // of each column
	sorted   []bool    // whether a column's cells are. Most rows are told from chance by their first few columns.
	variable []int32   // of each column
	logEmpty []float64 // for each variable, the log of the share of rows that have none of its cells
	allEmpty float64   // their sum
	row      []cell
}

func countValues(x matrix.Matrix, rows []int) *frequencies {
	_, cols := x.Dims()
	f := &frequencies{x: x, cells: make([][]cell, cols), sorted: make([]bool, cols), variable: make([]int32, cols)}
	clash := make([]int, cols) // 1 more than the nearest earlier column that some row fills together with this one
	if _, dense := x.(*matrix.Dense); dense {
		for j := range f.cells {
			f.cells[j] = make([]cell, 0, min(len(rows), countedCells/cols+1))
		}
	}
	cells := 0
	for _, i := range rows {
		if cells > countedCells {
			break
		}
		f.rows = append(f.rows, i)
		f.row = cellsOf(f.row[:0], x, i)
		cells += len(f.row)
		for k, c := range f.row {
			f.cells[c.column()] = append(f.cells[c.column()], c)
			if k > 0 {
				clash[c.column()] = max(clash[c.column()], f.row[k-1].column()+1)
			}
		}
	}
	start, variable := 0, int32(0)
	for j := range cols {
		if clash[j] > start {
			start = j
			variable++
		}
		f.variable[j] = variable
	}
	filled := make([]int32, variable+1)
	for j, column := range f.cells {
		filled[f.variable[j]] += int32(len(column))
	}
	for _, count := range filled {
		logEmpty := f.logShare(int32(len(f.rows)) - count)
		f.logEmpty = append(f.logEmpty, logEmpty)
		f.allEmpty += logEmpty
	}
	return f
}

// count returns the number of rows that have the cell c.
func (f *frequencies) count(c cell) int32 {
	column := f.cells[c.column()]
	if !f.sorted[c.column()] {
		slices.Sort(column)
		f.sorted[c.column()] = true
	}
	first, _ := slices.BinarySearch(column, c)
	end, _ := slices.BinarySearch(column, c+1)
	return int32(end - first)
}

// logShare returns the log of a count's share of the rows. What was never seen counts as half a row.
func (f *frequencies) logShare(count int32) float64 {
	return math.Log(max(float64(count), 0.5) / float64(len(f.rows)))
}

// probability returns the chance of row i if the variables were independent, or a negligible chance if it is less.
func (f *frequencies) probability(i int) float64 {
	const negligible = -40 // as a logarithm; no table has rows enough to meet it
	f.row = cellsOf(f.row[:0], f.x, i)
	ofFilled, ofEmpty := 0.0, f.allEmpty
	for _, c := range f.row {
		ofFilled += f.logShare(f.count(c))
		if ofFilled < negligible {
			return math.Exp(negligible)
		}
		ofEmpty -= f.logEmpty[f.variable[c.column()]]
	}
	return math.Exp(max(ofFilled+min(ofEmpty, 0), negligible))
}
