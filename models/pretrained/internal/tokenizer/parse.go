package tokenizer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// file is the part of tokenizer.json that decides a text's tokens.
type file struct {
	AddedTokens   []addedToken `json:"added_tokens"`
	Normalizer    normaliserSpec
	PreTokenizer  splitterSpec  `json:"pre_tokenizer"`
	PostProcessor postProcessor `json:"post_processor"`
	Model         modelSpec
	Truncation    struct{ Direction string }
}

// modelSpec holds the fields of every type of subword model.
type modelSpec struct {
	Type         string
	Vocab        json.RawMessage // A list for Unigram, and otherwise a map.
	UnknownToken string          `json:"unk_token"`
	UnknownID    *int64          `json:"unk_id"`
	Prefix       string          `json:"continuing_subword_prefix"`
	Suffix       string          `json:"end_of_word_suffix"`
	MaxRunes     int             `json:"max_input_chars_per_word"`
	Merges       []merge
	IgnoreMerges bool `json:"ignore_merges"`
	ByteFallback bool `json:"byte_fallback"`
}

// addedToken is a token that is never split, such as [SEP].
type addedToken struct {
	ID         int64
	Content    string
	Normalized bool // It is matched in the normalised text, and not in the raw one.
	// LStrip and RStrip say that it swallows the white space on that side.
	LStrip, RStrip bool
}

// postProcessor names the tokens around a text, by a template or else as CLS and SEP.
type postProcessor struct {
	Processors []postProcessor
	Single     []struct {
		SpecialToken *struct{ ID string } // Nil at the text's place.
	}
	SpecialTokens map[string]struct{ IDs []int64 } `json:"special_tokens"`
	CLS, SEP      [2]any                           // A token and its id.
}

// Parse reads the content of a tokenizer.json file. Of its padding and truncation it keeps only the side of the cut.
func Parse(content []byte) (*Tokenizer, error) {
	var f file
	if err := json.Unmarshal(content, &f); err != nil {
		return nil, fmt.Errorf("not a tokenizer's file: %w", err)
	}
	t := &Tokenizer{cutSide: strings.ToLower(cmp.Or(f.Truncation.Direction, "right"))}
	var err error
	if t.normalise, err = f.Normalizer.build(); err != nil {
		return nil, err
	}
	if t.split, err = f.PreTokenizer.build(); err != nil {
		return nil, err
	}
	if t.model, err = f.Model.build(f.PreTokenizer.Type == "ByteLevel"); err != nil {
		return nil, err
	}
	t.first, t.last = f.PostProcessor.frame()
	for _, token := range f.AddedTokens {
		if token.Normalized {
			token.Content = t.normalise(token.Content)
			t.normalisedTokens = append(t.normalisedTokens, token)
		} else {
			t.rawTokens = append(t.rawTokens, token)
		}
	}
	t.rawTokens, t.normalisedTokens = longestFirst(t.rawTokens), longestFirst(t.normalisedTokens)
	return t, nil
}

// build tells the type by the fields, since older files do not name it.
func (s modelSpec) build(byteLevel bool) (model, error) {
	switch {
	case s.MaxRunes > 0:
		return newWordPiece(s)
	case s.UnknownID != nil && !s.ByteFallback:
		return newUnigram(s)
	case s.Merges != nil && byteLevel && s.Prefix == "" && s.Suffix == "" && !s.IgnoreMerges:
		return newBytePairs(s)
	}
	return nil, errors.New("only BERT's WordPiece, XLM-RoBERTa's Unigram and RoBERTa's byte-level BPE tokenizers are supported")
}

// frame returns the tokens that go before and after a text.
func (p postProcessor) frame() (first, last []int64) {
	for _, inner := range p.Processors {
		before, after := inner.frame()
		first, last = append(before, first...), append(last, after...)
	}
	if cls, ok := p.CLS[1].(float64); ok {
		sep, _ := p.SEP[1].(float64)
		return []int64{int64(cls)}, []int64{int64(sep)}
	}
	side := &first
	for _, piece := range p.Single {
		if piece.SpecialToken == nil {
			side = &last
		} else {
			*side = append(*side, p.SpecialTokens[piece.SpecialToken.ID].IDs...)
		}
	}
	return first, last
}

// longestFirst orders tokens as they are to be tried, and drops those that match nothing.
func longestFirst(tokens []addedToken) []addedToken {
	slices.SortStableFunc(tokens, func(a, b addedToken) int { return len(b.Content) - len(a.Content) })
	return slices.DeleteFunc(tokens, func(t addedToken) bool { return t.Content == "" })
}
