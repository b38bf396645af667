package tokenizer

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// splitter cuts a text into words, which no token crosses.
type splitter func(text string) []string

// splitterSpec holds the fields of every type of pre-tokenizer.
type splitterSpec struct {
	Type          string
	Pretokenizers []splitterSpec // Sequence.

	Replacement    string // Metaspace.
	PrependScheme  string `json:"prepend_scheme"`
	Split          *bool  // True if null.
	AddPrefixSpace *bool  `json:"add_prefix_space"` // True if null. Also ByteLevel.
	UseRegex       *bool  `json:"use_regex"`        // True if null.
}

func isOn(setting *bool) bool { return setting == nil || *setting }

func (s splitterSpec) build() (splitter, error) {
	switch {
	case s.Type == "Sequence":
		return s.sequence()
	case s.Type == "BertPreTokenizer":
		return splitAroundPunctuation, nil
	case s.Type == "WhitespaceSplit":
		return strings.Fields, nil
	case s.Type == "Metaspace" && s.Replacement != "" && s.PrependScheme != "first":
		return s.metaspace, nil
	case s.Type == "ByteLevel" && isOn(s.UseRegex):
		return s.byteLevel, nil
	case s.Type == "":
		return func(text string) []string { return []string{text} }, nil
	}
	return nil, fmt.Errorf("the pre-tokenizer %q is not supported with these settings", s.Type)
}

func (s splitterSpec) sequence() (splitter, error) {
	var steps []splitter
	for _, spec := range s.Pretokenizers {
		step, err := spec.build()
		if err != nil {
			return nil, err
		}
		steps = append(steps, step)
	}
	return func(text string) []string {
		words := []string{text}
		for _, step := range steps {
			var finer []string
			for _, word := range words {
				finer = append(finer, step(word)...)
			}
			words = finer
		}
		return words
	}, nil
}

// splitAroundPunctuation splits at spaces, and makes each punctuation mark a word.
func splitAroundPunctuation(text string) []string {
	var words []string
	for field := range strings.FieldsSeq(text) {
		for field != "" {
			end := strings.IndexFunc(field, isPunctuation)
			if end < 0 {
				end = len(field)
			} else if end == 0 {
				_, end = utf8.DecodeRuneInString(field)
			}
			words = append(words, field[:end])
			field = field[end:]
		}
	}
	return words
}

// isPunctuation also holds for ASCII's symbols, such as $ and +.
func isPunctuation(r rune) bool {
	return unicode.IsPunct(r) || r <= unicode.MaxASCII && unicode.IsSymbol(r)
}

// metaspace writes spaces as a visible mark, which then starts each word.
func (s splitterSpec) metaspace(text string) []string {
	mark := s.Replacement
	text = strings.ReplaceAll(text, " ", mark)
	if isOn(s.AddPrefixSpace) && s.PrependScheme != "never" && !strings.HasPrefix(text, mark) {
		text = mark + text
	}
	if !isOn(s.Split) {
		return []string{text}
	}
	words := strings.Split(text, mark)
	for i := 1; i < len(words); i++ {
		words[i] = mark + words[i]
	}
	return words
}

// gpt2Word matches the first word of a text as GPT-2 sees it: an English ending, or a run of one class of character.
var gpt2Word = regexp.MustCompile(`^(?:'(?:[stmd]|re|ve|ll)| ?\pL+| ?\pN+| ?[^\s\v\x85\pZ\pL\pN]+|[\s\v\x85\pZ]+)`)

func (s splitterSpec) byteLevel(text string) []string {
	if isOn(s.AddPrefixSpace) && !strings.HasPrefix(text, " ") {
		text = " " + text
	}
	var words []string
	for text != "" {
		word := gpt2Word.FindString(text)
		last, size := utf8.DecodeLastRuneInString(word)
		if unicode.IsSpace(last) && size < len(word) && len(word) < len(text) {
			word = word[:len(word)-size] // A run of spaces leaves its last one to the next word.
		}
		words = append(words, word)
		text = text[len(word):]
	}
	return words
}
