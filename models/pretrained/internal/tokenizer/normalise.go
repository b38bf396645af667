package tokenizer

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"
)

// normaliser is one step that rewrites a text before it is split.
type normaliser func(text string) string

// normaliserSpec holds the fields of every type of normaliser.
type normaliserSpec struct {
	Type        string
	Normalizers []normaliserSpec // Sequence.

	CleanText    bool  `json:"clean_text"` // BertNormalizer.
	Chinese      bool  `json:"handle_chinese_chars"`
	StripAccents *bool `json:"strip_accents"` // If null, as Lowercase.
	Lowercase    bool

	Charsmap []byte `json:"precompiled_charsmap"` // Precompiled.

	Pattern struct{ String, Regex string } // Replace.
	Content string

	StripLeft  bool `json:"strip_left"` // Strip.
	StripRight bool `json:"strip_right"`
}

var plainNormalisers = map[string]normaliser{
	"":             func(text string) string { return text },
	"NFC":          norm.NFC.String,
	"NFD":          norm.NFD.String,
	"NFKC":         norm.NFKC.String,
	"NFKD":         norm.NFKD.String,
	"Lowercase":    lower,
	"StripAccents": func(text string) string { return strings.Map(dropMark, text) },
}

func (s normaliserSpec) build() (normaliser, error) {
	if plain, ok := plainNormalisers[s.Type]; ok {
		return plain, nil
	}
	switch s.Type {
	case "Sequence":
		return s.sequence()
	case "BertNormalizer":
		bert := bertNormaliser{clean: s.CleanText, spaceCJK: s.Chinese, stripAccents: s.Lowercase, lowercase: s.Lowercase}
		if s.StripAccents != nil {
			bert.stripAccents = *s.StripAccents
		}
		return bert.normalise, nil
	case "Precompiled":
		rules, err := newCharsmap(s.Charsmap)
		return rules.normalise, err
	case "Replace":
		pattern, err := regexp.Compile(s.Pattern.Regex + regexp.QuoteMeta(s.Pattern.String))
		return func(text string) string { return pattern.ReplaceAllLiteralString(text, s.Content) }, err
	case "Strip":
		return func(text string) string { return trim(text, s.StripLeft, s.StripRight) }, nil
	}
	return nil, fmt.Errorf("the normalizer %q is not supported", s.Type)
}

func (s normaliserSpec) sequence() (normaliser, error) {
	var steps []normaliser
	for _, spec := range s.Normalizers {
		step, err := spec.build()
		if err != nil {
			return nil, err
		}
		steps = append(steps, step)
	}
	return func(text string) string {
		for _, step := range steps {
			text = step(text)
		}
		return text
	}, nil
}

func lower(text string) string {
	return cases.Lower(language.Und, cases.HandleFinalSigma(false)).String(text)
}

// trim removes white space from the chosen ends.
func trim(text string, left, right bool) string {
	if left {
		text = strings.TrimLeftFunc(text, unicode.IsSpace)
	}
	if right {
		text = strings.TrimRightFunc(text, unicode.IsSpace)
	}
	return text
}

// bertNormaliser holds the switches of BERT's steps, in the order in which they run.
type bertNormaliser struct {
	clean, spaceCJK, stripAccents, lowercase bool
}

// ideographs are the CJK blocks whose characters count as words of their own.
// Extension E starts at 0x2B920, as in Hugging Face's tokenizers, and not at
// Unicode's 0x2B820.
var ideographs = &unicode.RangeTable{
	R16: []unicode.Range16{
		{Lo: 0x3400, Hi: 0x4DBF, Stride: 1},
		{Lo: 0x4E00, Hi: 0x9FFF, Stride: 1},
		{Lo: 0xF900, Hi: 0xFAFF, Stride: 1},
	},
	R32: []unicode.Range32{
		{Lo: 0x20000, Hi: 0x2A6DF, Stride: 1},
		{Lo: 0x2A700, Hi: 0x2B81F, Stride: 1},
		{Lo: 0x2B920, Hi: 0x2CEAF, Stride: 1},
		{Lo: 0x2F800, Hi: 0x2FA1F, Stride: 1},
	},
}

func (n bertNormaliser) normalise(text string) string {
	var b strings.Builder
	for _, r := range text {
		switch {
		case n.clean && isInvisible(r):
		case n.clean && unicode.IsSpace(r):
			b.WriteByte(' ')
		case n.spaceCJK && unicode.Is(ideographs, r):
			b.WriteString(" " + string(r) + " ")
		default:
			b.WriteRune(r)
		}
	}
	text = b.String()
	if n.stripAccents {
		text = strings.Map(dropAccent, norm.NFD.String(text))
	}
	if n.lowercase {
		text = lower(text)
	}
	return text
}

func isInvisible(r rune) bool {
	if r == '\t' || r == '\n' || r == '\r' {
		return false
	}
	return r == unicode.ReplacementChar || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co)
}

func dropAccent(r rune) rune {
	if unicode.Is(unicode.Mn, r) {
		return -1
	}
	return r
}

func dropMark(r rune) rune {
	if unicode.IsMark(r) {
		return -1
	}
	return r
}
