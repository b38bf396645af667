package tabular

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Markdown returns the document with its columns lined up, so that it also reads well in a terminal.
func (d *Document) Markdown() string {
	var b strings.Builder
	fmt.Fprintf(&b, "### %s\n", escapeMarkdown(d.Title))
	for _, note := range d.Notes {
		fmt.Fprintf(&b, "\n%s\n", escapeMarkdown(note))
	}
	for _, t := range d.Tables {
		fmt.Fprintf(&b, "\n#### %s\n\n", escapeMarkdown(t.Title))
		t.markdown(&b)
		if t.Note != "" {
			fmt.Fprintf(&b, "\n%s\n", escapeMarkdown(t.Note))
		}
	}
	if len(d.Failures) > 0 {
		b.WriteString("\n#### Failures\n\n")
	}
	for _, failure := range d.Failures {
		fmt.Fprintf(&b, "- %s\n", escapeMarkdown(failure))
	}
	return b.String()
}

func (t Table) markdown(b *strings.Builder) {
	widths := make([]int, len(t.Header))
	var lines [][]string
	for _, row := range append([][]Cell{Texts(t.Header...)}, t.Rows...) {
		line := make([]string, len(row))
		for j, c := range row {
			line[j] = escapeMarkdown(c.Text)
			if c.Best {
				line[j] = "**" + line[j] + "**"
			}
			widths[j] = max(widths[j], utf8.RuneCountInString(line[j]))
		}
		lines = append(lines, line)
	}
	for i, line := range lines {
		for j, text := range line {
			fmt.Fprintf(b, "| %-*s ", widths[j], text)
		}
		b.WriteString("|\n")
		if i == 0 {
			for _, width := range widths {
				b.WriteString("|" + strings.Repeat("-", width+2))
			}
			b.WriteString("|\n")
		}
	}
}

// escapeMarkdown keeps text from being read as markup. An underscore inside a word is never markup.
func escapeMarkdown(text string) string {
	runes := []rune(oneLine(text))
	inWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	var b strings.Builder
	for i, r := range runes {
		if strings.ContainsRune("\\`*[]<>|&~$#", r) || r == '_' && (!inWord(i-1) || !inWord(i+1)) {
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
	return b.String()
}
