package dataset

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/clip2le/clip2le/dataset/internal/cell"
	"github.com/clip2le/clip2le/notice"
)

// noCode stands for a missing cell in a list of codes.
const noCode = -1

// dictionary numbers categories. Spellings that differ only in case or spacing,
// or that are the same number, share a code, unless they were declared apart.
type dictionary struct {
	names           []string
	spellings, keys map[string]int32
	// literal keeps 1 and 01 apart, as in a column that is declared to hold categories.
	literal bool
	// uses counts the cells of each name that came through [dictionary.use], and declared the names that were given.
	uses     map[string]int
	declared int
}

func newDictionary(declared []string) *dictionary {
	d := &dictionary{spellings: map[string]int32{}, keys: map[string]int32{}, uses: map[string]int{}}
	for _, name := range declared {
		if _, ok := d.spellings[name]; !ok {
			d.spellings[name] = d.add(name)
		}
	}
	d.declared = len(d.names)
	return d
}

func (d *dictionary) add(name string) int32 {
	code := int32(len(d.names))
	d.names = append(d.names, name)
	d.keys[categoryKey(name)] = code
	return code
}

// code returns the code of a spelling, which is new if its category is.
func (d *dictionary) code(text []byte) int32 {
	if code, ok := d.spellings[string(text)]; ok {
		return code
	}
	code, ok := d.keys[categoryKey(string(text))]
	switch _, number := asNumber(string(text)); {
	case number && d.literal:
		code = d.add(string(text))
	case !ok:
		code = d.add(categoryName(string(text)))
	}
	d.spellings[string(text)] = code
	return code
}

// use is [dictionary.code] for a spelling that so many cells have.
func (d *dictionary) use(text string, cells int) int32 {
	d.uses[text] += cells
	return d.code([]byte(text))
}

// preferCommonest names each category by its commonest spelling, so that the order of the cells does not decide.
// Among equals it takes the shortest, and then the one in lower case.
func (d *dictionary) preferCommonest() {
	best := make([]string, len(d.names))
	for text, uses := range d.uses {
		code := d.spellings[text]
		if other := best[code]; other == "" || cmp.Or(uses-d.uses[other], len(other)-len(text), strings.Compare(text, other)) > 0 {
			best[code] = text
		}
	}
	for code := d.declared; code < len(best); code++ {
		if _, number := asNumber(best[code]); best[code] != "" && (!number || !d.literal) {
			d.names[code] = categoryName(best[code])
		}
	}
}

// categoryName undoes what a column with gaps does to whole numbers in pandas: "3.0" is "3".
func categoryName(text string) string {
	if _, ok := asNumber(text); ok {
		return strings.TrimSuffix(text, ".0")
	}
	if !utf8.ValidString(text) {
		return text // The bytes of a file have no spaces to tidy.
	}
	return strings.Join(strings.Fields(cell.Unguard(text)), " ")
}

func categoryKey(text string) string {
	if v, ok := asNumber(text); ok && math.Abs(v) < 1e15 {
		return strconv.FormatFloat(v, 'g', -1, 64)
	}
	return cell.Fold(cell.Unguard(text))
}

func asNumber(text string) (float64, bool) {
	v, err := strconv.ParseFloat(text, 64)
	return v, err == nil && !math.IsNaN(v) && !math.IsInf(v, 0)
}

// sorted returns the names, numbers first and by value, and the position that each code has among them.
func (d *dictionary) sorted() (names []string, position []int32) {
	type entry struct {
		value float64
		key   string
		code  int
	}
	entries := make([]entry, len(d.names))
	for code, name := range d.names {
		entries[code] = entry{math.Inf(1), cell.Fold(name) + "\x00" + name, code}
		if v, ok := asNumber(name); ok {
			entries[code].value = v
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(cmp.Compare(a.value, b.value), cmp.Compare(a.key, b.key)) })
	position = make([]int32, len(entries))
	for k, e := range entries {
		names, position[e.code] = append(names, d.names[e.code]), int32(k)
	}
	return names, position
}

// positions returns the position that each code has among the given names, or noCode.
func (d *dictionary) positions(names []string) []int32 {
	known := newDictionary(names)
	size := int32(len(known.names))
	position := make([]int32, len(d.names))
	for code, name := range d.names {
		if position[code] = known.code([]byte(name)); position[code] >= size {
			position[code] = noCode
		}
	}
	return position
}

// joint matches what may or may not stand between the words of one name: "hip hop", "hip-hop", "hiphop".
var joint = regexp.MustCompile(`(\pL)[-_ .]+(\pL)`)

// noteSpellings names the categories, such as "classes", that are spelt in two ways, or seem to be.
func (d *dictionary) noteSpellings(n *notes, what string) {
	var merged []string
	for _, spelling := range slices.Sorted(maps.Keys(d.spellings)) {
		if name := d.names[d.spellings[spelling]]; categoryName(spelling) != name && spelling != name {
			merged = append(merged, quote(spelling)+" as "+quote(name))
		}
	}
	if merged != nil {
		n.addf(noteSpelling, "found %s spelt in two ways, and took %s", what, listed(merged))
	}
	var alike []string
	first := map[string]string{}
	for _, name := range d.names {
		key := joint.ReplaceAllString(strings.TrimRight(cell.Fold(width.Fold.String(name)), ".,:"), "$1$2")
		if other, seen := first[key]; seen {
			alike = append(alike, quote(other)+" and "+quote(name))
		} else {
			first[key] = name
		}
	}
	if alike != nil {
		n.add(notice.Warnf(noteSpelling, "kept %s apart that may be one, spelt in two ways: %s", what, listed(alike)))
	}
}
