package dataset

import (
	"maps"
	"strings"
)

// notePadded remembers a cell that had white space around it.
func (w *wordCells) notePadded(untrimmed []byte, code int32) {
	if w.padded == nil {
		w.padded = map[string]int32{}
	}
	w.padded[string(untrimmed)] = code
}

// otherSpellings returns the [Column.Spellings] of a column of categories, or of yes and no, once its positions are settled.
func (w *wordCells) otherSpellings(c Column) map[string]int {
	met := maps.Clone(w.spellings)
	maps.Copy(met, w.padded)
	if c.Kind == kindBoolean {
		maps.DeleteFunc(met, func(spelling string, _ int32) bool { return isPlainWord(spelling) })
	}
	return spellingsOf(met, w.position, c.Categories)
}

// tagSpellings is [wordCells.otherSpellings] for a column of lists.
func (w *wordCells) tagSpellings(categories []string) map[string]int {
	tags := newDictionary(nil)
	for list := range w.spellings {
		names, _ := splitTags(list, ";") // Each is a spelling of a list that was split before.
		for _, name := range names {
			tags.code([]byte(name))
		}
	}
	return spellingsOf(tags.spellings, tags.positions(categories), categories)
}

// isPlainWord reports whether a word has no spaces, and is in lower or upper case or has only a first capital.
func isPlainWord(word string) bool {
	if word == "" || word != strings.TrimSpace(word) {
		return false
	}
	return word == strings.ToUpper(word) || word[1:] == strings.ToLower(word[1:])
}

// spellingsOf maps each spelling that is not its category's name to the position that its code has. It is nil if there is none.
func spellingsOf(codes map[string]int32, position []int32, categories []string) (spellings map[string]int) {
	for spelling, code := range codes {
		k := int(position[code])
		if k == noCode || categories != nil && categories[k] == spelling {
			continue
		}
		if spellings == nil {
			spellings = map[string]int{}
		}
		spellings[spelling] = k
	}
	return spellings
}
