package dataset

import (
	"github.com/clip2le/clip2le/dataset/internal/cell"
	"github.com/clip2le/clip2le/votes"
)

// numberPeople returns the sorted names in a column of people, and each cell's index among them or [votes.Anonymous].
// A name is missing if it is empty or, unless the file has nulls of its own, a word such as NA.
func numberPeople(column *codedColumn, hasNulls bool, n *notes) (names []string, index []int32) {
	people, uses := newDictionary(nil), column.uses()
	codes := make([]int32, len(column.texts))
	for k, text := range column.texts {
		codes[k] = noCode
		if text != "" && (hasNulls || !cell.Missing([]byte(text))) {
			codes[k] = people.use(text, uses[k])
		}
	}
	people.preferCommonest()
	people.noteSpellings(n, "annotators")
	names, position := people.sorted()
	index = make([]int32, len(column.codes))
	for i, k := range column.codes {
		index[i] = votes.Anonymous
		if codes[k] != noCode {
			index[i] = position[codes[k]]
		}
	}
	return names, index
}
