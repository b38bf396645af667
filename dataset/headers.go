package dataset

import (
	"slices"

	"github.com/clip2le/clip2le/dataset/internal/source"
)

// VoteColumns holds, for each part of a long table of votes, the positions of the columns whose names say so, best first.
type VoteColumns struct {
	ID        []int `json:"id"`
	Annotator []int `json:"annotator"`
	Label     []int `json:"label"`
	Count     []int `json:"count"`
	// A labelling tool's line has no answer if its cell in a column of Status is one of Void.
	Status []int    `json:"status"`
	Void   []string `json:"void"`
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
	c := VoteColumns{ID: find(keyHeaders), Annotator: find(annotatorHeaders), Label: find(answerHeaders), Count: find(countHeaders), Status: []int{}, Void: []string{}}
	src := &source.Source{}
	for _, name := range names {
		src.Fields = append(src.Fields, source.Field{Name: name})
	}
	if t, known := toolOf(src); known && t.lines {
		c.followTool(t, src.Fields)
	}
	return c
}

// followTool prefers the columns that a tool is known to write.
func (c *VoteColumns) followTool(t tool, fields []source.Field) {
	prefer := func(found *[]int, names []string) {
		if own := firstNamed(fields, names); len(own) == 1 {
			*found = own
		}
	}
	prefer(&c.ID, t.key)
	prefer(&c.Annotator, t.person)
	prefer(&c.Label, t.answers)
	if t.status != "" {
		prefer(&c.Status, []string{t.status})
		c.Void = t.void
	}
}
