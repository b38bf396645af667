package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// headLetters is the longest name that stands upright over a column without making the map tall.
const headLetters = 18

// heatmap is a square table of values from -1 to 1, whose rows and columns are labels.
type heatmap struct {
	Caption string
	Labels  []string
	Cells   [][]heatCell
}

type heatCell struct{ Text, Class string }

// Numbered reports whether the columns go by number, since some name is too long to head one.
func (h heatmap) Numbered() bool {
	return slices.ContainsFunc(h.Labels, func(name string) bool { return utf8.RuneCountInString(name) > headLetters })
}

// heatmap tabulates a value of each two labels. NaN leaves a cell blank.
func (v *view) heatmap(caption string, labels []int, value func(a, b int) float64, text func(float64) string) heatmap {
	const shades = 10 // the style sheet has a class for each
	h := heatmap{Caption: caption}
	for _, a := range labels {
		row := make([]heatCell, len(labels))
		for k, b := range labels {
			x := value(a, b)
			row[k].Text = text(x)
			if !math.IsNaN(x) {
				row[k].Class = fmt.Sprintf("heat-%.0f", shades*math.Abs(x))
			}
			if x < 0 {
				row[k].Class += " negative"
			}
		}
		h.Labels, h.Cells = append(h.Labels, v.Label(a)), append(h.Cells, row)
	}
	return h
}

func twoDecimals(x float64) string {
	if math.IsNaN(x) {
		return "–"
	}
	return strings.Replace(fmt.Sprintf("%.2f", x), "-0.00", "0.00", 1)
}
