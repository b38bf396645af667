package tableenc

import (
	"context"
	"regexp"
	"strings"
	"unicode"

	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models/pretrained"
)

// ReadNames returns a vector for each label, in the space of the texts that encoder reads. It is the
// frozen prior over the labels' names. descriptions is nil, or has a text for each label, which may be empty.
func ReadNames(ctx context.Context, encoder *pretrained.Encoder, labels, descriptions []string) (*matrix.Dense, error) {
	const maxTokens = 128 // A description is a sentence or two.
	texts := make([]string, len(labels))
	for j, label := range labels {
		switch {
		case descriptions == nil || descriptions[j] == "":
			texts[j] = words(label)
		case strings.ContainsFunc(label, unicode.IsLetter):
			texts[j] = words(label) + ": " + descriptions[j]
		default: // A number is only a code for what the description says.
			texts[j] = words(descriptions[j])
		}
	}
	return encoder.EncodeNames(ctx, texts, "", maxTokens)
}

var (
	// joints are the marks that stand for a space in an identifier or a path.
	joints = regexp.MustCompile(`[\s_./|>:]+|\b-+\b`)
	// humps are the places in camel case where a word starts: in "cardArrival", and in "ATMSupport".
	humps = regexp.MustCompile(`(\p{Ll})(\p{Lu})|(\p{Lu})(\p{Lu}\p{Ll}{2})`)
)

// words spells a label as a person would write it, so that card_arrival and CardArrival both read as two words.
func words(label string) string {
	spaced := humps.ReplaceAllString(label, "$1$3 $2$4")
	spaced = joints.ReplaceAllString(spaced, " ")
	return strings.ToLower(strings.TrimSpace(spaced))
}
