package tabular

import (
	"slices"
	"strings"
	"testing"
)

const awkward = "[a]|<b>\n_x_y \\input{z} 5% & $"

func sample() *Document {
	best := Number("%.1f ±0.1", 0.25)
	best.Spread, best.Best = new(0.125), true
	table := Table{Title: "T " + awkward, Header: []string{"Set", "lp", "km"}, Keys: 1, Rows: [][]Cell{{{Text: awkward}, best, {}}}}
	return &Document{Title: awkward, Notes: []string{"n"}, Tables: []Table{table}, Failures: []string{awkward}}
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	const escaped = `\[a\]\|\<b\> \_x_y \\input{z} 5% \& \$`
	text := sample().Markdown()
	for _, want := range []string{"### " + escaped + "\n", "| " + escaped + " | **0.2 ±0.1** |    |\n", "- " + escaped + "\n", "|--------------|----|\n"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
}

func TestLaTeXKeepsTextAsText(t *testing.T) {
	const escaped = `{[}a{]}\textbar{}\textless{}b\textgreater{} \_x\_y \textbackslash{}input\{z\} 5\% \& \$`
	text := sample().LaTeX()
	for _, want := range []string{`\caption{T ` + escaped + ".}", "{lrr}", escaped + ` & \textbf{0.2 $\pm$0.1} &  \\`} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
	for line := range strings.Lines(text) {
		if strings.Contains(line, `\input`) && !strings.HasPrefix(line, "%") {
			t.Errorf("a command got out of its comment: %s", line)
		}
	}
}

func TestRecordsHoldTheNumbersInFull(t *testing.T) {
	want := [][]string{
		{"T " + awkward, awkward, "lp", "0.25", "0.125", "0.2 ±0.1"},
		{"note", "", "", "", "", "n"},
		{"failure", "", "", "", "", awkward},
	}
	if got := slices.Collect(sample().Records()); !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %q", got)
	}
}
