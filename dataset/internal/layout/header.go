package layout

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/clip2le/clip2le/dataset/internal/cell"
	"github.com/clip2le/clip2le/dataset/internal/source"
)

// titles counts the rows above the header: those that fill at most half of what
// a usual row does, and those above a fuller row of words.
func (t *table) titles() int {
	counts := make([]int, len(t.ahead))
	for i, row := range t.ahead {
		counts[i] = filled(row)
	}
	usual := slices.Sorted(slices.Values(counts))[len(counts)*3/4]
	i := 0
	for ; i+1 < len(t.ahead); i++ {
		row, below := t.ahead[i], t.ahead[i+1]
		comment := bytes.HasPrefix(row.Cells[0].Text, []byte("#")) && !slices.ContainsFunc(below.Cells, isValue)
		outdone := counts[i+1] > counts[i] && !slices.ContainsFunc(below.Cells, isValue) && i+2 < len(t.ahead) &&
			slices.ContainsFunc(t.ahead[i+2].Cells, isValue)
		sparseData := len(row.Cells) == len(below.Cells) && !slices.ContainsFunc(row.Cells, isWord) && !t.headerBelow(i)
		if !comment && (!outdone && (2*counts[i] > usual || sparseData) || isIndexedHeader(row, below)) {
			break
		}
	}
	return i
}

// isIndexedHeader recognises the header of a narrow table from pandas or R, which only names the columns after the index: ",label".
func isIndexedHeader(row, below *source.Row) bool {
	width := len(row.Cells)
	first := slices.IndexFunc(row.Cells, isFilled)
	return first > 0 && first+filled(row) == width && len(below.Cells) == width && filled(below) == width && isValue(below.Cells[0])
}

// headerBelow reports whether one of the few rows after row i holds several words and nothing else.
func (t *table) headerBelow(i int) bool {
	return slices.ContainsFunc(t.ahead[i+1:min(i+10, len(t.ahead))], func(row *source.Row) bool {
		return filled(row) > 1 && !slices.ContainsFunc(row.Cells, isValue)
	})
}

// hasHeader reports whether the first row names the columns. It does not if it has
// values, and words only where the rows below have words too.
func (t *table) hasHeader() bool {
	first, below := t.ahead[0].Cells, t.ahead[1:min(len(t.ahead), 20)]
	if !slices.ContainsFunc(first, isValue) {
		// A lone column of classes has no header if its first word comes again.
		return len(first) > 1 || !slices.ContainsFunc(t.ahead[1:], func(row *source.Row) bool { return bytes.Equal(row.Cells[0].Text, first[0].Text) })
	}
	for j, c := range first {
		if isWord(c) && !slices.ContainsFunc(below, func(row *source.Row) bool { return j < len(row.Cells) && isWord(row.Cells[j]) }) {
			return true
		}
	}
	return t.countsColumns() || namesClasses(first, below)
}

// namesClasses recognises rising whole numbers above distributions: the header of soft labels for numbered classes.
func namesClasses(first []source.Cell, below []*source.Row) bool {
	last, fraction := math.MinInt, false
	for _, c := range first {
		n, err := strconv.Atoi(string(c.Text))
		if err != nil || n <= last {
			return false
		}
		last, fraction = n, fraction || n != 0 && n != 1
	}
	for _, row := range below {
		sum := 0.0
		for _, c := range row.Cells {
			v, _ := cell.Number(c.Text, cell.Either)
			sum, fraction = sum+v, fraction || v != math.Trunc(v)
		}
		if math.Abs(sum-1) > 0.05 {
			return false
		}
	}
	return fraction && len(below) > 0
}

// countsColumns recognises the header 0, 1, 2, ... that pandas gives to columns without names.
func (t *table) countsColumns() bool {
	names := slices.DeleteFunc(slices.Clone(t.ahead[0].Cells), func(c source.Cell) bool { return !isFilled(c) })
	for j, c := range names {
		if string(c.Text) != strconv.Itoa(j) {
			return false
		}
	}
	return len(names) > 2
}

func (t *table) nameColumns() {
	t.lo = len(t.ahead[0].Cells)
	for _, row := range t.ahead {
		t.lo = min(t.lo, slices.IndexFunc(row.Cells, isFilled))
	}
	first := t.ahead[0].Cells
	if !t.hasHeader() {
		t.src.Notef("found no header, so the columns are named x0, x1 and so on")
		for _, row := range t.ahead {
			if t.Ragged || len(row.Cells) == len(first) {
				t.hi = max(t.hi, used(row.Cells))
			}
		}
		for j := range t.hi - t.lo {
			t.src.Fields = append(t.src.Fields, source.Positional(j))
		}
		return
	}
	t.header, t.hi, t.ahead = first, used(first), t.ahead[1:]
	t.followToolsHeader()
	if len(t.ahead) > 1 && isUnits(t.ahead[0]) && slices.ContainsFunc(t.ahead[1].Cells, isValue) {
		t.src.Notef("skipped %s %d, which holds units or a rule", t.src.LineName, t.ahead[0].Line)
		t.ahead = t.ahead[1:]
	}
	for _, c := range first[t.lo:t.hi] {
		t.src.Fields = append(t.src.Fields, source.Field{Name: strings.Join(strings.Fields(cell.Unguard(string(c.Text))), " ")})
	}
	// NumPy's savetxt writes the header as a comment, and R's write.table gives the row names no header cell.
	t.src.Fields[0].Name = strings.TrimPrefix(t.src.Fields[0].Name, "# ")
	if len(t.ahead) > 1 && !t.Ragged && len(first) == t.hi && t.rowNames() {
		t.hi, t.src.Fields = t.hi+1, slices.Insert(t.src.Fields, 0, source.Field{})
	}
}

// followToolsHeader deals with the two tools whose header does not simply stand above their rows.
func (t *table) followToolsHeader() {
	column := func(name string) int {
		return slices.IndexFunc(t.header, func(c source.Cell) bool { return strings.EqualFold(string(c.Text), name) })
	}
	// MTurk ends its header with two columns for the requester to fill in, and its lines without them.
	if column("Approve") == t.hi-2 && column("Reject") == t.hi-1 {
		t.optional = 2
	}
	// Below its header Qualtrics has a row of the questions, and in CSV files one of ids for importing them.
	id, rows := column("ResponseId"), 0
	switch {
	case len(t.ahead) > 1 && importID.Match(t.ahead[1].Cells[min(t.lo, len(t.ahead[1].Cells)-1)].Text):
		rows = 2
	case len(t.ahead) > 0 && id >= 0 && id < len(t.ahead[0].Cells) && string(t.ahead[0].Cells[id].Text) == "Response ID":
		rows = 1
	default:
		return
	}
	t.src.Notef("skipped Qualtrics' further header rows: %d", rows)
	t.ahead = t.ahead[rows:]
}

var importID = regexp.MustCompile(`^\{\s*["']ImportId["']`)

// isUnits recognises a row that has only dashes and bracketed words: "[kg]", "(years)", "-".
func isUnits(row *source.Row) bool {
	return (filled(row) > 1 || len(row.Cells) > 2) && !slices.ContainsFunc(row.Cells, func(c source.Cell) bool { return !unit.Match(c.Text) || isValue(c) })
}

var unit = regexp.MustCompile(`^(?:[-:=–]*|\([^'"]*\)|\[[^'"]*\])$`)

// looksLikeTotals recognises a row that starts with the word Total, and has only numbers after it.
func looksLikeTotals(cells []source.Cell) bool {
	first := slices.IndexFunc(cells, isFilled)
	return len(cells) > 1 && isTotal(cells[first]) && !slices.ContainsFunc(cells[first+1:], isWord)
}

// isTotal is for a filled cell. It looks at the first letter to spare most rows the pattern.
func isTotal(c source.Cell) bool {
	return strings.IndexByte("tTgG", c.Text[0]) >= 0 && totals.Match(c.Text)
}

var totals = regexp.MustCompile(`(?i)^(?:grand )?totals?:?$`)

// repeatsHeader recognises the header again, as where files were joined end to end.
func (t *table) repeatsHeader(row *source.Row) bool {
	return slices.EqualFunc(row.Cells, t.header, sameHeading)
}

func sameHeading(c, heading source.Cell) bool {
	return bytes.Equal(bytes.TrimPrefix(c.Text, []byte("\ufeff")), heading.Text)
}

// rowNames reports whether each row has one cell more than the header, and starts with its number.
func (t *table) rowNames() bool {
	for i, row := range t.ahead {
		if len(row.Cells) != t.hi+1 || string(row.Cells[0].Text) != strconv.Itoa(i+1) {
			return false
		}
	}
	return slices.ContainsFunc(t.ahead, func(row *source.Row) bool { return isFilled(row.Cells[t.hi]) })
}
