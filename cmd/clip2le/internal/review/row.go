package review

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/clip2le/clip2le/cmd/clip2le/internal/findings"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
)

const (
	// labelKeys picks the labels on show, in this order.
	labelKeys = "1234567890"
	// likelyLabels is the number of lines that a row shows of a long list of labels, unless it has votes for more.
	likelyLabels = 6
	// shownValues is more columns than anyone reads, and keeps a row of a wide table quick.
	shownValues = 200
	// openValues leaves room for the labels. The other columns are folded away.
	openValues = 12
	// buttonLetters is what half a phone's width has room for.
	buttonLetters = 15
)

// rowView is the row under review.
type rowView struct {
	findings.Row
	Name, Advice, Caveat string
	// Decision says what the user has decided, or is empty.
	Decision string
	Images   []imageView
	Texts    []textView
	// Values are on show, and Folded ones a click away.
	Values, Folded []findings.Value
	// MoreValues and MoreLabels count what is not shown.
	MoreValues, MoreLabels int
	Lines                  []labelLine
	HasTags, HasVotes      bool
	// Keep and Accept are the texts of those buttons, and are empty where the row has none.
	Keep, Accept string
	// Data is what the script needs, as JSON.
	Data string
}

type imageView struct{ Source, Column string }

// textView is a whole text. Column is empty if the table has only one.
type textView struct{ Column, Text string }

// labelLine is one label that can be picked.
type labelLine struct {
	Label                  int
	Name, Key, Description string
	Degree                 float32
	// Votes says who voted for it, or is empty.
	Votes string
	// Ticked says that the label is part of the decision, or of the given labels while there is none.
	Given, Suggested, Ticked bool
}

func (now state) rowView(i int) (*rowView, error) {
	r, decision := now.rows[i], now.decisions.labels[i]
	v := &rowView{Row: r, Name: now.RowName(i), Advice: now.Advice(r), Caveat: now.Caveat(r), HasTags: now.HasTags, HasVotes: now.Table.Ballots != nil}
	v.Images, v.Texts = contentOf(now.Table, i)
	v.Folded, v.MoreValues = now.Values(i, shownValues)
	if len(now.Table.Content) == 0 {
		open := min(len(v.Folded), openValues)
		v.Values, v.Folded = v.Folded[:open], v.Folded[open:]
	}
	v.Lines = now.labelLines(r, decision)
	v.MoreLabels = now.Table.Labels.Cols - len(v.Lines)
	data := struct {
		Row    int   `json:"row"`
		Was    []int `json:"was"`
		Keep   []int `json:"keep"`
		Accept []int `json:"accept"`
	}{Row: i, Was: decision, Accept: append([]int{}, r.Best...)}
	if !r.Unlabelled && !r.Tied {
		v.Keep, data.Keep = now.buttonText("Keep", r.Given, "as given"), append([]int{}, r.Given...)
	}
	if v.Keep == "" || r.Changes(r.Best) {
		v.Accept = now.buttonText("Accept", r.Best, "suggestion")
	}
	if r.Origin == enhance.ByUser && now.decided.has(i) { // the model only echoes a decision of an earlier review
		v.Accept, v.Advice, data.Accept = "", "", nil
	}
	if decision != nil {
		v.Decision = now.outcome(i, decision)
	}
	encoded, err := json.Marshal(data)
	v.Data = string(encoded)
	return v, err
}

// buttonText names the labels if they fit on a button. Cut short, different ones might look the same.
func (now state) buttonText(verb string, labels []int, otherwise string) string {
	if quoted := now.Quoted(labels); utf8.RuneCountInString(quoted) <= buttonLetters && !now.HasTags {
		return verb + " " + quoted
	}
	return verb + " " + otherwise
}

func contentOf(table *dataset.Table, i int) (images []imageView, texts []textView) {
	for k, column := range table.Content {
		switch value := column.Values[i]; {
		case value == "":
		case column.Kind == dataset.ContentImage:
			images = append(images, imageView{fmt.Sprintf("image?row=%d&column=%d", i, k), column.Name})
		case len(table.Content) > 1:
			texts = append(texts, textView{column.Name, strings.TrimSpace(value)})
		default:
			texts = append(texts, textView{Text: strings.TrimSpace(value)})
		}
	}
	return images, texts
}

// labelLines shows all labels, each always under the same key, if there are keys enough. Otherwise it shows those
// that the row has any claim to, and the likeliest others.
func (now state) labelLines(r findings.Row, decision []int) (lines []labelLine) {
	degrees, tallies := r.Degrees, now.Tallies(r.Index)
	shown := now.Order
	if len(shown) > len(labelKeys) {
		claimed := slices.Concat(r.Given, r.Best, decision)
		shown = nil
		for rank, j := range findings.Largest(degrees, len(degrees)) {
			if rank < likelyLabels || slices.Contains(claimed, j) || tallies != nil && tallies[j].Votes > 0 {
				shown = append(shown, j)
			}
		}
	}
	ticked := decision
	if decision == nil {
		ticked = r.Given
	}
	for k, j := range shown {
		line := labelLine{
			Label: j, Name: now.Label(j), Degree: degrees[j], Given: slices.Contains(r.Given, j), Ticked: slices.Contains(ticked, j),
			Suggested: decision == nil && slices.Contains(r.Best, j) && (r.Tied || !slices.Contains(r.Given, j)),
		}
		if now.Table.Descriptions != nil {
			line.Description = now.Table.Descriptions[j]
		}
		if k < len(labelKeys) {
			line.Key = labelKeys[k : k+1]
		}
		if tallies != nil && tallies[j].Votes > 0 {
			line.Votes = now.votersText(tallies[j])
		}
		lines = append(lines, line)
	}
	return lines
}

// votersText counts the votes, and names the voters who have an id.
func (now state) votersText(t findings.Tally) string {
	var names []string
	for _, k := range t.Annotators {
		name := findings.Name(now.AnnotatorNames()[k])
		if k < len(now.Annotators) && now.Annotators[k].Machine {
			name += " (machine)"
		}
		names = append(names, name)
	}
	text := fmt.Sprintf("%g votes", t.Votes)
	if t.Votes == 1 {
		text = "1 vote"
	}
	if len(names) > 0 {
		text += ": " + strings.Join(names, ", ")
	}
	return text
}
