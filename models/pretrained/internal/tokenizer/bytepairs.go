package tokenizer

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
)

// bytePairs is GPT-2's and RoBERTa's model of subwords. A word starts as its
// bytes, and neighbours are merged in the order of a learnt list.
type bytePairs struct {
	bytes  [256]int64 // Each byte's id, or -1 if the vocabulary lacks it.
	merges map[[2]int64]merged
}

type merged struct {
	rank int
	id   int64
}

// merge is two tokens, which a file writes as "a b" or as ["a", "b"].
type merge [2]string

// UnmarshalJSON implements [json.Unmarshaler].
func (m *merge) UnmarshalJSON(data []byte) error {
	var joined string
	if json.Unmarshal(data, &joined) != nil {
		return json.Unmarshal(data, (*[2]string)(m))
	}
	m[0], m[1], _ = strings.Cut(joined, " ")
	return nil
}

func newBytePairs(spec modelSpec) (*bytePairs, error) {
	var vocab map[string]int64
	if err := json.Unmarshal(spec.Vocab, &vocab); err != nil {
		return nil, fmt.Errorf("not a BPE vocabulary: %w", err)
	}
	p := &bytePairs{merges: make(map[[2]int64]merged, len(spec.Merges))}
	for b, spelling := range byteSpellings() {
		p.bytes[b] = -1
		if id, ok := vocab[string(spelling)]; ok {
			p.bytes[b] = id
		}
	}
	for rank, m := range spec.Merges {
		left, hasLeft := vocab[m[0]]
		right, hasRight := vocab[m[1]]
		id, hasBoth := vocab[m[0]+m[1]]
		if !hasLeft || !hasRight || !hasBoth {
			return nil, fmt.Errorf("the vocabulary lacks a token of the merge %q", m)
		}
		p.merges[[2]int64{left, right}] = merged{rank, id}
	}
	return p, nil
}

// byteSpellings returns the character that stands for each byte in a vocabulary:
// the byte itself if it is visible in Latin-1, and otherwise the next one from U+0100 on.
func byteSpellings() (spellings [256]rune) {
	spare := rune(len(spellings))
	for b := range spellings {
		spellings[b] = rune(b)
		if b == ' ' || !unicode.IsPrint(rune(b)) {
			spellings[b] = spare
			spare++
		}
	}
	return spellings
}

func (p *bytePairs) isUnknown(int64) bool { return false }

func (p *bytePairs) appendWord(ids []int64, word string) []int64 {
	var tokens []int64
	for _, b := range []byte(word) {
		if id := p.bytes[b]; id >= 0 {
			tokens = append(tokens, id)
		}
	}
	ranks := make([]int, len(tokens)) // Of merging each token with the next.
	for i := range ranks {
		ranks[i] = p.rank(tokens, i)
	}
	for len(tokens) > 1 {
		i := slices.Index(ranks, slices.Min(ranks))
		if ranks[i] == noMerge {
			break
		}
		tokens = slices.Replace(tokens, i, i+2, p.merges[[2]int64(tokens[i:])].id)
		ranks = slices.Replace(ranks, i, i+2, p.rank(tokens, i))
		if i > 0 {
			ranks[i-1] = p.rank(tokens, i-1)
		}
	}
	return append(ids, tokens...)
}

const noMerge = math.MaxInt

// rank returns the place in the list of merging token i with the next.
func (p *bytePairs) rank(tokens []int64, i int) int {
	if i+1 == len(tokens) {
		return noMerge
	}
	if m, ok := p.merges[[2]int64(tokens[i:])]; ok {
		return m.rank
	}
	return noMerge
}
