package cell

import (
	"bytes"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// tight reports, quickly, whether a cell starts and ends with visible ASCII and so needs no [Trim].
func tight(text []byte) bool {
	return len(text) > 0 && text[0]-'!' <= '~'-'!' && text[len(text)-1]-'!' <= '~'-'!'
}

// Trim removes the white space around a cell. The result is never nil.
func Trim(text []byte) []byte {
	if tight(text) {
		return text
	}
	if text = bytes.TrimSpace(text); text == nil {
		return []byte{}
	}
	return text
}

// short returns a word of up to 8 ASCII letters in lower case, without allocating.
func short(buf *[8]byte, text []byte) []byte {
	if len(text) > len(buf) {
		return text
	}
	for i, c := range text {
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		buf[i] = c
	}
	return buf[:len(text)]
}

// Missing reports whether the text stands for a missing value in any column.
func Missing(text []byte) bool {
	var buf [8]byte
	switch string(short(&buf, text)) {
	case "", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "-nan", "nat", "null", `\n`:
		return true
	}
	return false
}

// Placeholder reports whether the text stands for a missing value among
// numbers, although it may be a category among words.
func Placeholder(text []byte) bool {
	var buf [8]byte
	switch string(short(&buf, text)) {
	case "none", "-", "--", "–", "—", ".":
		return true
	}
	return false
}

// Bool reads true and false, or yes and no, as 1 and 0.
func Bool(text []byte) (v float32, ok bool) {
	var buf [8]byte
	switch string(short(&buf, text)) {
	case "true", "yes", "t", "y":
		return 1, true
	case "false", "no", "f", "n":
		return 0, true
	}
	return 0, false
}

// Fold returns what two spellings of one name or category share, whatever
// their letter case, spacing and encoding of accents.
func Fold(text string) string {
	return strings.ToLower(norm.NFC.String(strings.Join(strings.Fields(text), " ")))
}

// Guard puts an apostrophe before text that a spreadsheet would run as a formula.
func Guard(text string) string {
	if !formula(strings.TrimLeft(text, "'")) {
		return text
	}
	if _, number := Plain([]byte(text), Point); number {
		return text
	}
	return "'" + text
}

// Unguard undoes [Guard].
func Unguard(text string) string {
	if strings.HasPrefix(text, "'") && formula(strings.TrimLeft(text, "'")) {
		return text[1:]
	}
	return text
}

func formula(text string) bool {
	text = strings.TrimLeft(text, " ")
	return text != "" && strings.IndexByte("=+-@\t\r\n", text[0]) >= 0
}
