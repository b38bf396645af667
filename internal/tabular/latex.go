package tabular

import (
	"fmt"
	"strings"
)

// LaTeX returns the tables as floats, to include in a document. They need no package.
func (d *Document) LaTeX() string {
	var b strings.Builder
	for _, text := range append([]string{d.Title}, d.Notes...) {
		fmt.Fprintf(&b, "%% %s\n", oneLine(text))
	}
	for _, failure := range d.Failures {
		fmt.Fprintf(&b, "%% Failed: %s\n", oneLine(failure))
	}
	for _, t := range d.Tables {
		fmt.Fprintf(&b, "\n\\begin{table}[htbp]\n\\centering\\small\n\\caption{%s}\n", escapeLaTeX(strings.TrimSpace(t.Title+". "+t.Note)))
		fmt.Fprintf(&b, "\\begin{tabular}{%s%s}\n\\hline\n", strings.Repeat("l", t.Keys), strings.Repeat("r", len(t.Header)-t.Keys))
		b.WriteString(latexRow(Texts(t.Header...)) + "\\hline\n")
		for _, row := range t.Rows {
			b.WriteString(latexRow(row))
		}
		b.WriteString("\\hline\n\\end{tabular}\n\\end{table}\n")
	}
	return b.String()
}

func latexRow(row []Cell) string {
	texts := make([]string, len(row))
	for j, c := range row {
		texts[j] = escapeLaTeX(c.Text)
		if c.Best {
			texts[j] = `\textbf{` + texts[j] + `}`
		}
	}
	return strings.Join(texts, " & ") + " \\\\\n"
}

// A bracket or a star at the start of a row would be read as part of the \\ before it.
var latexEscapes = strings.NewReplacer(
	`\`, `\textbackslash{}`, `{`, `\{`, `}`, `\}`, `$`, `\$`, `&`, `\&`, `#`, `\#`, `%`, `\%`, `_`, `\_`,
	`~`, `\textasciitilde{}`, `^`, `\textasciicircum{}`, `<`, `\textless{}`, `>`, `\textgreater{}`, `|`, `\textbar{}`,
	`[`, `{[}`, `]`, `{]}`, `*`, `{*}`, `±`, `$\pm$`)

func escapeLaTeX(text string) string { return latexEscapes.Replace(oneLine(text)) }
