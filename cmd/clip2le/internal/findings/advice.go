package findings

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clip2le/clip2le/enhance"
)

// Advice is the suggestion for a row, in a sentence or two. It urges a change only where Best differs from Given.
func (f *Findings) Advice(r Row) string {
	best := f.Quoted(r.Best)
	if r.Confidence > 0 {
		best += " (" + Percent(r.Confidence) + " chance)"
	}
	switch {
	case r.Origin == enhance.ByUser:
		return "You checked this row: " + f.Quoted(r.Best) + "."
	case r.Unlabelled:
		return "Most likely " + best + "."
	case f.HasTags:
		return f.tagAdvice(r)
	case r.Changes(r.Best):
		return fmt.Sprintf("Most likely %s, not %s.", best, f.quotedWith(r.Given, " or "))
	case r.Tied:
		return fmt.Sprintf("The votes are tied. Most likely %s.", best)
	case r.Flagged && len(Without(r.IfWrong, r.Given)) > 0:
		return fmt.Sprintf("In doubt, but still most likely %s. If not, then %s.", best, f.Quoted(r.IfWrong))
	}
	return "Most likely " + best + ", as given."
}

func (f *Findings) tagAdvice(r Row) string {
	switch {
	case r.Changes(r.Best):
		return "Probably " + f.edits(r.Given, r.Best) + "."
	case r.Flagged && r.Changes(r.IfWrong):
		return "In doubt, but most likely right as it is. If not, " + f.edits(r.Given, r.IfWrong) + "."
	}
	return "Most likely right as it is."
}

// edits says how to get from one set of tags to another.
func (f *Findings) edits(from, to []int) string {
	var parts []string
	if added := Without(to, from); len(added) > 0 {
		parts = append(parts, "add "+f.Quoted(added))
	}
	if removed := Without(from, to); len(removed) > 0 {
		parts = append(parts, "remove "+f.Quoted(removed))
	}
	return strings.Join(parts, ", and ")
}

// Caveat explains a suggestion that is not the top of the row's soft label. It is empty for all others.
func (f *Findings) Caveat(r Row) string {
	top := slices.Index(r.Degrees, slices.Max(r.Degrees))
	if f.HasTags || len(r.Best) != 1 || Percent(float64(r.Degrees[r.Best[0]])) == Percent(float64(r.Degrees[top])) {
		return ""
	}
	if kind, _ := f.Kind(); kind == enhance.Votes || kind == enhance.Consensus {
		return fmt.Sprintf("More people would answer %s. The suggestion also allows for the mistakes that people tend to make.", f.Quoted([]int{top}))
	}
	return fmt.Sprintf("The soft label puts %s first. The suggestion comes from a check of the row against all the others.", f.Quoted([]int{top}))
}
