package findings

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/internal/labelcell"
)

// Row is what the model makes of one row's labels.
type Row struct {
	// Index counts from 0.
	Index int
	// Given holds the row's labels, or the commonest of its votes. Best holds those most likely to be right,
	// and IfWrong those that it should have if Given is wrong. All three rise.
	Given, Best, IfWrong []int
	// Degrees is the row's soft label.
	Degrees []float32
	// Confidence is the chance that Best is right, or 0 if the method does not tell.
	Confidence  float64
	ChanceWrong float64
	Flagged     bool
	// Unlabelled says that the row was given nothing, and Tied that its votes leave several classes level.
	Unlabelled, Tied bool
	Origin           enhance.Origin
}

// Row looks up row i.
func (f *Findings) Row(i int) Row {
	r := Row{Index: i, Degrees: f.Result.Distribution.Row(i)}
	if f.suspects != nil {
		s := f.suspects[i]
		r.Given, r.IfWrong, r.ChanceWrong, r.Flagged = s.Given, s.Suggested, s.ChanceWrong, s.Flagged
	} else {
		r.Given = labelcell.Positives(f.Table.Labels.Row(i))
	}
	r.Unlabelled = len(r.Given) == 0 && (!f.HasTags || !slices.ContainsFunc(f.Table.Labels.Row(i), labelcell.Known))
	r.Tied = !f.HasTags && len(r.Given) > 1
	switch {
	case f.cleaned != nil:
		c := f.cleaned[i]
		r.Best, r.Confidence, r.Origin = c.Labels, c.Confidence, c.Origin
	case r.Unlabelled || r.Tied:
		r.Best = Largest(r.Degrees, 1)
	case r.ChanceWrong > 0.5:
		r.Best = r.IfWrong
	default:
		r.Best = r.Given
	}
	return r
}

// Changes reports whether to give the row these labels is to overrule its own. To settle a tie, or to fill a gap, is not.
func (r Row) Changes(labels []int) bool {
	switch {
	case r.Unlabelled:
		return false
	case r.Tied:
		return len(Without(labels, r.Given)) > 0
	}
	return !slices.Equal(labels, r.Given)
}

// Badge says in a few words how the row stands.
func (r Row) Badge() string {
	switch {
	case r.Origin == enhance.ByUser:
		return "checked"
	case r.Unlabelled:
		return "no label yet"
	case r.Tied && !r.Changes(r.Best):
		return "tied votes"
	}
	return Percent(r.ChanceWrong) + " chance wrong"
}

// ModelLabelled reports whether only machines answered the row.
func (r Row) ModelLabelled() bool { return r.Origin == enhance.ByModel && !r.Unlabelled }

// Cleaned returns row i's best label. It is the zero value if the method does not tell.
func (f *Findings) Cleaned(i int) enhance.CleanLabel {
	if f.cleaned == nil {
		return enhance.CleanLabel{}
	}
	return f.cleaned[i]
}

// Glimpse returns the first letters of row i's texts, on one line.
func (f *Findings) Glimpse(i, letters int) string {
	var starts []string
	for _, column := range f.Table.Content {
		if words := strings.Fields(Shorten(column.Values[i], letters)); column.Kind == dataset.ContentText && len(words) > 0 {
			starts = append(starts, strings.Join(words, " "))
		}
	}
	return Shorten(strings.Join(starts, " · "), letters)
}

// RowName is a row's id, or else its number from 0, as in the files of --verified and --suspects.
func (f *Findings) RowName(i int) string {
	if f.Table.IDs != nil {
		return f.Table.IDs[i]
	}
	return fmt.Sprint("row ", i)
}
