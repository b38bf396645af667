package tokenizer

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
)

var vocabulary = strings.Fields(`[UNK] [CLS] [SEP] cafe café Café istanbul un ##able ##a ##ble a : $ 猫 犬 ##σ οδο covid19`)

func parse(t *testing.T, normaliser, frame string) *Tokenizer {
	t.Helper()
	ids := map[string]int{}
	for id, token := range vocabulary {
		ids[token] = id
	}
	vocab, _ := json.Marshal(ids)
	tokenizer, err := Parse(fmt.Appendf(nil, `{
		"added_tokens": [{"id": 2, "content": "[SEP]"}, {"id": 18, "content": "Covid-19", "normalized": true}],
		"normalizer": {"type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true, %s},
		"pre_tokenizer": {"type": "BertPreTokenizer"},
		"post_processor": %s,
		"model": {"unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 10, "vocab": %s}
	}`, normaliser, frame, vocab))
	if err != nil {
		t.Fatal(err)
	}
	return tokenizer
}

func TestEncode(t *testing.T) {
	const uncased, cased, accented = `"lowercase": true`, `"lowercase": false`, `"lowercase": true, "strip_accents": false`
	for _, c := range []struct{ normaliser, text, want string }{
		{uncased, "", ""},
		{uncased, " CAFÉ\u00a0İstanbul\n", "cafe istanbul"},
		{accented, "CAFÉ", "café"},
		{cased, "Café", "Café"},
		{uncased, "unable unablex", "un ##able [UNK]"},
		{uncased, "a:$a", "a : $ a"},
		{uncased, "a猫犬鳥a", "a 猫 犬 [UNK] a"},
		{uncased, "ca\u200bf\x00\xffe", "cafe"},
		{uncased, "ΟΔΟΣ", "οδο ##σ"},
		{uncased, "unaaaaaaaa unaaaaaaaaa", "un" + strings.Repeat(" ##a", 8) + " [UNK]"},
		{uncased, "a[SEP]a COVID-19", "a [SEP] a covid19"},
	} {
		var got []string
		for _, id := range parse(t, c.normaliser, "null").Encode(c.text) {
			got = append(got, vocabulary[id])
		}
		if !slices.Equal(got, strings.Fields(c.want)) {
			t.Errorf("%q with %s gives %v, want %s", c.text, c.normaliser, got, c.want)
		}
	}
}

func TestFrame(t *testing.T) {
	for _, frame := range []string{
		`{"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]}`,
		`{"single": [{"SpecialToken": {"id": "[CLS]"}}, {"Sequence": {"id": "A"}}, {"SpecialToken": {"id": "[SEP]"}}],
		  "special_tokens": {"[CLS]": {"ids": [1]}, "[SEP]": {"ids": [2]}}}`,
	} {
		if got := parse(t, `"lowercase": true`, frame).Frame([]int64{7, 8}, []int64{9}); !slices.Equal(got, []int64{1, 7, 8, 9, 2}) {
			t.Errorf("%v from %s", got, frame)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for content, want := range map[string]string{
		`<html>`: "not a tokenizer",
		`{"model": {"type": "Unigram", "vocab": [["a", 0]]}}`: "Unigram",
	} {
		if _, err := Parse([]byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v, want one about %s", content, err, want)
		}
	}
}

const unigramFile = `{
	"added_tokens": [{"id": 9, "content": "<mask>", "lstrip": true}],
	"normalizer": {"type": "Sequence", "normalizers": [{"type": "NFKC"}, {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": " "}]},
	"pre_tokenizer": {"type": "Metaspace", "replacement": "▁"},
	"model": {"unk_id": 0, "vocab": [["<unk>", 0], ["▁", -2], ["a", -3], ["b", -3], ["▁a", -1], ["ab", -1], ["▁ab", -5], ["bb", -1], ["猫", -4]]}}`

const bytePairsFile = `{
	"pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false},
	"model": {"vocab": {"a": 0, "b": 1, "Ġ": 2, "ab": 3, "bb": 4, "Ġa": 5, "Ã": 6, "©": 7}, "merges": ["b b", ["a", "b"], "Ġ a"]}}`

func TestUnigramAndBytePairs(t *testing.T) {
	for _, c := range []struct {
		file, text string
		want       []int64
	}{
		{unigramFile, "ab", []int64{1, 5}}, // Likelier than the longer piece.
		{unigramFile, "abb", []int64{4, 7}},
		{unigramFile, "ａ   猫", []int64{4, 1, 8}},
		{unigramFile, "a犬鳥b", []int64{4, 0, 3}},
		{unigramFile, "a <mask>", []int64{4, 9}},
		{bytePairsFile, "abb", []int64{0, 4}}, // The earlier merge wins.
		{bytePairsFile, "ab  a", []int64{3, 2, 5}},
		{bytePairsFile, "é ", []int64{6, 7, 2}},
	} {
		if got := testkit.Must(Parse([]byte(c.file))).Encode(c.text); !slices.Equal(got, c.want) {
			t.Errorf("%q gives %v, want %v", c.text, got, c.want)
		}
	}
}

func TestHeadIsTheStartOfEncode(t *testing.T) {
	rng, letters := rand.New(rand.NewPCG(1, 0)), []rune("aaabb   猫é")
	for _, tokenizer := range []*Tokenizer{parse(t, `"lowercase": true`, "null"), testkit.Must(Parse([]byte(unigramFile))), testkit.Must(Parse([]byte(bytePairsFile)))} {
		for range 100 {
			text := make([]rune, rng.IntN(1<<rng.IntN(12)))
			for i := range text {
				text[i] = letters[rng.IntN(len(letters))]
			}
			all, limit := tokenizer.Encode(string(text)), 1+rng.IntN(40)
			if head, cut := tokenizer.Head(string(text), limit); !slices.Equal(head, all[:min(limit, len(all))]) || cut != (len(all) > limit) {
				t.Fatalf("%q cut to %d gives %v (%v), of %v", string(text), limit, head, cut, all)
			}
		}
	}
}

func FuzzTokenizer(f *testing.F) {
	f.Add(unigramFile, "ab 猫\xff<mask>")
	f.Add(bytePairsFile, "it's  \xffé\u0085")
	f.Add(`{"normalizer": {"type": "Precompiled", "precompiled_charsmap": "CAAAAAAEAABhAQAAeAA="}, "model": {"unk_id": 0, "vocab": [["x", 0]]}}`, "ab")
	f.Fuzz(func(t *testing.T, file, text string) {
		tokenizer, err := Parse([]byte(file))
		if err != nil {
			return
		}
		if ids, _ := tokenizer.Head(text, 8); len(ids) > 8 {
			t.Errorf("%d tokens", len(ids))
		}
	})
}
