package tokenizer

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// wordPiece is BERT's model of subwords.
type wordPiece struct {
	vocab    map[string]int64
	unknown  int64
	prefix   string // Marks a piece that continues a word.
	maxRunes int    // A longer word is unknown.
	// continues holds the ids of the pieces that have the prefix.
	continues map[int64]bool
}

func newWordPiece(spec modelSpec) (*wordPiece, error) {
	w := &wordPiece{prefix: spec.Prefix, maxRunes: spec.MaxRunes}
	if err := json.Unmarshal(spec.Vocab, &w.vocab); err != nil {
		return nil, fmt.Errorf("not a WordPiece vocabulary: %w", err)
	}
	unknown, ok := w.vocab[spec.UnknownToken]
	if !ok {
		return nil, errNoUnknown
	}
	w.unknown = unknown
	w.continues = make(map[int64]bool)
	for piece, id := range w.vocab {
		if w.prefix != "" && strings.HasPrefix(piece, w.prefix) {
			w.continues[id] = true
		}
	}
	return w, nil
}

var errNoUnknown = errors.New("the vocabulary lacks its own token for unknown words")

func (w *wordPiece) isUnknown(id int64) bool { return id == w.unknown }

// appendWord covers word with the longest known pieces, from the left. If that fails, the whole word is unknown.
func (w *wordPiece) appendWord(ids []int64, word string) []int64 {
	if utf8.RuneCountInString(word) > w.maxRunes {
		return append(ids, w.unknown)
	}
	before := len(ids)
	for prefix := ""; word != ""; prefix = w.prefix {
		id, size := w.longestPiece(prefix, word)
		if size == 0 {
			return append(ids[:before], w.unknown)
		}
		ids, word = append(ids, id), word[size:]
	}
	return ids
}

// longestPiece returns the longest start of word that is known after prefix, and its size in bytes, or 0.
func (w *wordPiece) longestPiece(prefix, word string) (id int64, size int) {
	piece := prefix + word
	for size = len(word); size > 0; size-- {
		if id, ok := w.vocab[piece[:len(prefix)+size]]; ok {
			return id, size
		}
	}
	return 0, 0
}
