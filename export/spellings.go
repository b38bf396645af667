package export

import (
	"maps"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"
)

// A file's categories match in any letter case and spacing. A graph of opset 17 can neither trim a string nor fold its case:
// StringNormalizer fails to load where the system lacks its locale. So a graph lists the spellings instead.

// lookupTable maps the strings that an input knows to their numbers: all that the fit met, and the usual other spellings.
func (c ColumnInput) lookupTable() map[string]float32 {
	table := categorySpellings(c.categories)
	if c.Kind == inputBoolean {
		table = booleanSpellings()
	}
	for spelling, number := range c.met {
		table[spelling] = float32(number)
	}
	// One space is what a separator such as ", " leaves, and what people type by accident.
	padded := make(map[string]float32)
	for spelling, number := range table {
		padded[" "+spelling], padded[spelling+" "] = number, number
	}
	maps.Copy(padded, table)
	return padded
}

// categorySpellings maps each category, and its usual other spellings, to its number.
func categorySpellings(categories []string) map[string]float32 {
	table := make(map[string]float32)
	for k, category := range categories {
		for _, spelling := range spellings(category) {
			table[spelling] = float32(k)
		}
	}
	// Categories that were declared apart keep their own names.
	for k, category := range categories {
		table[category] = float32(k)
	}
	return table
}

// booleanSpellings maps the words for yes and no to 1 and 0.
func booleanSpellings() map[string]float32 {
	table := make(map[string]float32)
	for value, words := range [][]string{{"false", "no", "f", "n", "0"}, {"true", "yes", "t", "y", "1"}} {
		for _, word := range words {
			for _, spelling := range spellings(word) {
				table[spelling] = float32(value)
			}
		}
	}
	return table
}

// spellings returns the text as it is, in lower and upper case, with capitals first, and with its
// accents composed and apart. A whole number also gets the ".0" that pandas gives it beside gaps.
func spellings(text string) []string {
	lower := strings.ToLower(text)
	first, size := utf8.DecodeRuneInString(lower)
	var all []string
	for _, cased := range []string{
		text, lower, strings.ToUpper(text), cases.Title(language.Und).String(text), string(unicode.ToTitle(first)) + lower[size:],
	} {
		all = append(all, norm.NFC.String(cased), norm.NFD.String(cased))
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		shortest := strconv.FormatFloat(number, 'f', -1, 64)
		all = append(all, shortest)
		if !strings.Contains(shortest, ".") {
			all = append(all, shortest+".0")
		}
	}
	return all
}
