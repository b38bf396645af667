// Package tokenizer turns text into the token ids of a pretrained model, as
// Hugging Face's tokenizers library does for the same tokenizer.json.
//
// A text is normalised and split into words, and a model of subwords (WordPiece,
// Unigram or byte-level BPE) covers each word with tokens.
package tokenizer

import (
	"slices"
	"strings"
)

// Tokenizer is a vocabulary with its rules. It is safe for concurrent use.
type Tokenizer struct {
	normalise normaliser
	split     splitter
	model     model

	first, last                 []int64 // Go around a text.
	rawTokens, normalisedTokens []addedToken
	cutSide                     string
}

// model covers one word with tokens.
type model interface {
	appendWord(ids []int64, word string) []int64
	isUnknown(id int64) bool
}

// Encode returns the ids of text's tokens, without the ones that [Tokenizer.Frame] adds.
func (t *Tokenizer) Encode(text string) []int64 {
	return appendAround(nil, text, t.rawTokens, func(ids []int64, text string) []int64 {
		return appendAround(ids, t.normalise(text), t.normalisedTokens, t.appendWords)
	})
}

// Head returns the first limit ids of [Tokenizer.Encode], and whether there are more.
// It reads little more of a long text than it needs.
func (t *Tokenizer) Head(text string, limit int) (ids []int64, cut bool) {
	ids = t.encodeEnough(len(text), limit, func(size int) string { return text[:size] })
	return ids[:min(len(ids), limit)], len(ids) > limit
}

// Tail is [Tokenizer.Head] for the last ids.
func (t *Tokenizer) Tail(text string, limit int) []int64 {
	ids := t.encodeEnough(len(text), limit, func(size int) string { return text[len(text)-size:] })
	return ids[max(len(ids)-limit, 0):]
}

// encodeEnough encodes ever larger parts of a text of so many bytes, until one is whole or well past the limit.
func (t *Tokenizer) encodeEnough(whole, limit int, part func(size int) string) []int64 {
	const bytesPerToken = 16 // Three times what English takes, so that the first try is mostly enough.
	for size := bytesPerToken * max(limit, 1); ; size *= 2 {
		ids := t.Encode(part(min(size, whole)))
		// A cut changes only the word that it falls in, which WordPiece lets have 100 pieces.
		const margin = 128
		if size >= whole || len(ids) > limit+margin {
			return ids
		}
	}
}

// CutSide returns the side, "left" or "right", on which the file wants a long text cut.
func (t *Tokenizer) CutSide() string { return t.cutSide }

// Leading returns how many tokens [Tokenizer.Frame] puts before a text.
func (t *Tokenizer) Leading() int { return len(t.first) }

// CountUnknown returns how many of ids stand for text that the vocabulary lacks.
func (t *Tokenizer) CountUnknown(ids []int64) (count int) {
	for _, id := range ids {
		if t.model.isUnknown(id) {
			count++
		}
	}
	return count
}

// CountFragments returns how many of ids continue a word that the vocabulary lacks as a whole.
// Only WordPiece marks those, so for any other model it is 0.
func (t *Tokenizer) CountFragments(ids []int64) (count int) {
	pieces, ok := t.model.(*wordPiece)
	if !ok {
		return 0
	}
	for _, id := range ids {
		if pieces.continues[id] {
			count++
		}
	}
	return count
}

// Frame joins parts into a model's input, between tokens such as [CLS] and [SEP].
func (t *Tokenizer) Frame(parts ...[]int64) []int64 {
	return slices.Concat(t.first, slices.Concat(parts...), t.last)
}

// appendAround appends the ids of the tokens that it finds in text, and leaves the text between them to appendRest.
func appendAround(ids []int64, text string, tokens []addedToken, appendRest func([]int64, string) []int64) []int64 {
	start := 0
	for at := 0; at < len(text); {
		i := slices.IndexFunc(tokens, func(t addedToken) bool { return strings.HasPrefix(text[at:], t.Content) })
		if i < 0 {
			at++
			continue
		}
		token := tokens[i]
		ids = appendRest(ids, trim(text[start:at], false, token.LStrip))
		ids = append(ids, token.ID)
		at = len(text) - len(trim(text[at+len(token.Content):], token.RStrip, false))
		start = at
	}
	return appendRest(ids, text[start:])
}

func (t *Tokenizer) appendWords(ids []int64, text string) []int64 {
	if text == "" {
		return ids
	}
	for _, word := range t.split(text) {
		ids = t.model.appendWord(ids, word)
	}
	return ids
}
