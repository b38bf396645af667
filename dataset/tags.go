package dataset

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/clip2le/clip2le/dataset/internal/cell"
)

var (
	errElided = errors.New("is a list that was shortened when it was printed; save the table as Parquet, or the list with tolist()")
	errNoList = errors.New("cannot be read as a list; write it as JSON or Python prints one, such as [\"a\", \"b\"]")
)

// brokenList matches, among cells that are no lists, those that were meant as one: they open with a quoted item, or never close.
var brokenList = regexp.MustCompile(`^[\[{](?:['"{]|[^\])}]+$)`)

// splitTags returns the tags of a cell: the items of a list, or else what stands between the separators.
// The fit and a saved model read labels and features with it alike.
func splitTags(text, separator string) ([]string, error) {
	var tags []string
	items, isList := cell.List(nil, []byte(text))
	switch {
	case isList:
		for _, item := range items {
			if item.Elided() {
				return nil, errElided
			}
			if v, _ := item.Number(); len(item.Text) > 0 && !math.IsNaN(v) {
				tags = append(tags, string(item.Text))
			}
		}
	case brokenList.MatchString(text):
		return nil, errNoList
	case separator == "":
		tags = []string{text}
	default:
		tags = splitAt(text, separator)
	}
	return tags, nil
}

// splitAt returns what stands between the separators, without spaces and empty pieces.
func splitAt(text, separator string) (pieces []string) {
	for piece := range strings.SplitSeq(text, separator) {
		if piece = strings.TrimSpace(piece); piece != "" {
			pieces = append(pieces, piece)
		}
	}
	return pieces
}

func isList(text string) bool {
	_, ok := cell.List(nil, []byte(text))
	return ok
}

// usualSeparators are taken for separators without being named, best first.
var usualSeparators = []string{";", "|", ","}

// rareSeparators also stand inside the names of classes, so the user has to name them.
var rareSeparators = []string{"#", " ", "/", "+", "&", "\n"}

// findSeparator returns the first candidate that the cells use, or "".
func findSeparator(cells, candidates []string) string {
	for _, separator := range candidates {
		if slices.ContainsFunc(cells, func(text string) bool { return strings.Contains(text, separator) }) {
			return separator
		}
	}
	return ""
}

// commasSeparate tells tags such as "cat, dog" from a class such as "Food, drink", given a column's distinct cells.
// Tags come again: one of them alone, or most of them in other company.
func commasSeparate(cells []string) bool {
	alone, uses := foldedSet(cells), map[string]int{}
	for _, text := range cells {
		if tags := splitOutsideBrackets(text); len(tags) > 1 {
			for _, tag := range tags {
				uses[cell.Fold(tag)]++
			}
		}
	}
	again, all := 0, 0
	for tag, n := range uses {
		if alone[tag] {
			return true
		}
		all += n
		if n > 1 {
			again += n
		}
	}
	return 2*again > all
}

// hiddenSeparator looks for a label that is made of other labels, such as "login#refund" beside "login" and "refund".
// Only the user can know whether it is two tags.
func hiddenSeparator(labels, candidates []string) (separator, example string) {
	alone := foldedSet(labels)
	for _, separator := range candidates {
		for _, text := range labels {
			parts := strings.Split(text, separator)
			if len(parts) > 1 && !slices.ContainsFunc(parts, func(part string) bool { return !alone[cell.Fold(part)] }) {
				return separator, text
			}
		}
	}
	return "", ""
}

func foldedSet(cells []string) map[string]bool {
	set := make(map[string]bool, len(cells))
	for _, text := range cells {
		if text != "" {
			set[cell.Fold(text)] = true
		}
	}
	return set
}
