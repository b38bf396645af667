package tokenizer

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"
)

// unigram is SentencePiece's model of subwords: each piece has a log-probability, and a word gets its likeliest cover.
type unigram struct {
	pieces  map[string]piece
	unknown piece
	longest int // The longest piece's size in bytes.
}

type piece struct {
	id    int64
	score float64
}

// unknownPenalty is how far SentencePiece puts an unknown character below the least likely piece.
const unknownPenalty = 10

func newUnigram(spec modelSpec) (*unigram, error) {
	var entries [][2]any
	if err := json.Unmarshal(spec.Vocab, &entries); err != nil {
		return nil, fmt.Errorf("not a Unigram vocabulary: %w", err)
	}
	if *spec.UnknownID < 0 || *spec.UnknownID >= int64(len(entries)) {
		return nil, errNoUnknown
	}
	u := &unigram{pieces: make(map[string]piece, len(entries))}
	var least float64
	for id, entry := range entries {
		text, isText := entry[0].(string)
		score, isNumber := entry[1].(float64)
		if !isText || !isNumber {
			return nil, errors.New("not a Unigram vocabulary: each entry is a piece and its score")
		}
		u.pieces[text] = piece{int64(id), score}
		u.longest = max(u.longest, len(text))
		least = min(least, score)
	}
	u.unknown = piece{*spec.UnknownID, least - unknownPenalty}
	return u, nil
}

func (u *unigram) isUnknown(id int64) bool { return id == u.unknown.id }

// cover is the best way found to cover the start of a word: its total score and its last piece.
type cover struct {
	score float64
	id    int64
	size  int // Of the last piece, in bytes. It is 0 while there is no cover.
}

// appendWord appends the likeliest cover. A run of unknown characters gives one token.
func (u *unigram) appendWord(ids []int64, word string) []int64 {
	best, before := u.viterbi(word), len(ids)
	for end := len(word); end > 0; end -= best[end].size {
		id := best[end].id
		if id != u.unknown.id || len(ids) == before || ids[len(ids)-1] != id {
			ids = append(ids, id)
		}
	}
	slices.Reverse(ids[before:])
	return ids
}

// viterbi returns, for each character boundary i, the best cover of word[:i].
func (u *unigram) viterbi(word string) []cover {
	best := make([]cover, len(word)+1)
	offer := func(start, end int, p piece) {
		score := best[start].score + p.score
		if best[end].size == 0 || score > best[end].score {
			best[end] = cover{score, p.id, end - start}
		}
	}
	for start := range word {
		for end := start; end < len(word) && end-start <= u.longest; {
			isFirst := end == start
			_, size := utf8.DecodeRuneInString(word[end:])
			end += size
			if p, ok := u.pieces[word[start:end]]; ok {
				offer(start, end, p)
			} else if isFirst {
				offer(start, end, u.unknown)
			}
		}
	}
	return best
}
