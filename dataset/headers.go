package dataset

import "slices"

// VoteColumns holds, for each part of a long table of votes, the positions of the columns whose names say so, best first.
type VoteColumns struct {
	ID        []int `json:"id"`
	Annotator []int `json:"annotator"`
	Label     []int `json:"label"`
	Count     []int `json:"count"`
}

// FindVoteColumns knows columns by their names, as the reading of a file of votes does.
func FindVoteColumns(names []string) VoteColumns {
	joined := make([]string, len(names))
	for j, name := range names {
		joined[j] = joinedName(name)
	}
	find := func(headers []string) []int {
		found := []int{}
		for _, header := range headers {
			if j := slices.Index(joined, header); j >= 0 {
				found = append(found, j)
			}
		}
		return found
	}
	return VoteColumns{ID: find(keyHeaders), Annotator: find(annotatorHeaders), Label: find(answerHeaders), Count: find(countHeaders)}
}
