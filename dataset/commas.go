package dataset

import (
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// This file deals with tags that are separated by commas, and have commas of their own. Google Forms writes such cells.

// tagsWithCommas returns the tags of that kind in a column's distinct cells.
func tagsWithCommas(cells []string) []string {
	var split [][]string
	for _, text := range cells {
		split = append(split, splitOutsideBrackets(text))
	}
	continues := continuations(split)
	found := map[string]bool{}
	for _, pieces := range split {
		for len(pieces) > 0 {
			n := 1
			for n < len(pieces) && continues[pieces[n]] {
				n++
			}
			if tag := strings.TrimSpace(strings.Join(pieces[:n], ",")); strings.Contains(tag, ",") {
				found[tag] = true
			}
			pieces = pieces[n:]
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// splitOutsideBrackets cuts a cell at its commas, except those in brackets, as in "Help (chat, phone)". The pieces keep their spaces.
func splitOutsideBrackets(text string) (pieces []string) {
	for {
		end := strings.IndexByte(text, ',')
		if end < 0 {
			return append(pieces, text)
		}
		for end < len(text) && (text[end] != ',' || isInBrackets(text, end)) {
			end++
		}
		if pieces = append(pieces, text[:end]); end == len(text) {
			return pieces
		}
		text = text[end+1:]
	}
}

// isInBrackets reports whether the nearest brackets around a place open before it and close after it.
func isInBrackets(text string, at int) bool {
	const longest = 200 // An aside in a tag is short, and the bound keeps a long cell's cost linear.
	before, after := text[max(0, at-longest):at], text[at:min(len(text), at+longest)]
	opening, closing := strings.LastIndexAny(before, "()"), strings.IndexAny(after, "()")
	return opening >= 0 && before[opening] == '(' && closing >= 0 && after[closing] == ')'
}

// continuations returns the pieces that are the rest of a tag, as " often" is in "Yes, often". Such a piece
// always follows the same one, after a space, and that one never ends a tag. Chance could do that in a few cells only.
func continuations(cells [][]string) map[string]bool {
	const fewestCells = 3
	after, followers := map[string]map[string]bool{}, map[string][]string{}
	for _, pieces := range cells {
		previous := ""
		for _, piece := range append(slices.Clip(pieces), "") {
			name := strings.TrimSpace(piece)
			if after[name] == nil {
				after[name] = map[string]bool{}
			}
			after[name][previous] = true
			followers[previous] = append(followers[previous], piece)
			previous = name
		}
	}
	standsAlone := func(piece string) bool {
		return !strings.HasPrefix(piece, " ") || len(after[strings.TrimSpace(piece)]) > 1
	}
	// "animal, cat" and "animal, dog" are two tags each. Where tags start with a capital, "Yes, often" and "Yes, once" are one.
	haveCapitals := !slices.ContainsFunc(followers[""], startsSmall)
	areOneTag := func(pieces []string) bool {
		return slices.Min(pieces) == slices.Max(pieces) || haveCapitals && !slices.ContainsFunc(pieces, func(piece string) bool { return !startsSmall(piece) })
	}
	continues := map[string]bool{}
	for name, pieces := range followers {
		if name != "" && len(pieces) >= fewestCells && !slices.ContainsFunc(pieces, standsAlone) && areOneTag(pieces) {
			for _, piece := range pieces {
				continues[piece] = true
			}
		}
	}
	return continues
}

func startsSmall(piece string) bool {
	first, _ := utf8.DecodeRuneInString(strings.TrimSpace(piece))
	return unicode.IsLower(first)
}

// wholeTags finds the tags that have a separator inside among the pieces of a cell.
type wholeTags struct {
	// byPieces has each tag under its pieces, as [joinPieces] gives them.
	byPieces   map[string]string
	mostPieces int
}

func newWholeTags(tags []string, separator string) wholeTags {
	w := wholeTags{byPieces: map[string]string{}}
	for _, tag := range tags {
		if pieces := splitAt(tag, separator); separator != "" && len(pieces) > 1 {
			w.byPieces[joinPieces(pieces)], w.mostPieces = tag, max(w.mostPieces, len(pieces))
		}
	}
	return w
}

func joinPieces(pieces []string) string { return strings.ToLower(strings.Join(pieces, "\x00")) }

// rejoin puts together the longest runs of pieces that are one tag.
func (w wholeTags) rejoin(pieces []string) (tags []string) {
	for len(pieces) > 0 {
		tag, n := pieces[0], min(len(pieces), max(1, w.mostPieces))
		for ; n > 1; n-- {
			if whole, known := w.byPieces[joinPieces(pieces[:n])]; known {
				tag = whole
				break
			}
		}
		tags, pieces = append(tags, tag), pieces[n:]
	}
	return tags
}
