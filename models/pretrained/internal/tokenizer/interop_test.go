//go:build interop

package tokenizer

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/models/pretrained/internal/hub"
)

// awkwardTexts returns chosen texts, and seeded mixtures of their characters and of whole scripts.
func awkwardTexts() []string {
	texts := []string{
		"", "relaxing-calm: yes", "Swainson's Thrush", "Crème brûlée", "İstanbul ıI", "Straße ẞ", "ΟΔΟΣ Άλφα", "Ёлка й",
		"Tiếng Việt", "猫と犬、鳥。", "한국어 라벨", "ภาษาไทย", "हिन्दी", "العَرَبِيَّة", "ＡＢＣ１２３", "ﬁne ½ ǅ", "😀 👩‍🔬 ❤️",
		"a\tb\nc\u00a0d\u2028e\u0085f\u3000g", "zero\u200bwidth\u00ad\x00\ufffd\ue000", "$5+3=8 <a|b> ^~` €£", "[SEP] x[MASK]y [sep]",
		"e\u0301 か\u3099 ｶﾞ \u1100\u1161", "it's  we'll\n\n x ", "a <mask> b<s>▁c▁", "\U00020000\U0002B820\U0002B920\uF900", strings.Repeat("a", 100), strings.Repeat("é", 101), strings.Repeat("long name ", 400),
	}
	alphabet := []rune(strings.Join(texts[:len(texts)-3], " "))
	for _, block := range [][2]rune{{0, 0x52F}, {0x1E00, 0x2064}, {0x3000, 0x30FF}, {0xFF00, 0xFF9F}} {
		for r := block[0]; r <= block[1]; r++ {
			texts = append(texts, "a"+string(r)+"b "+string(r))
		}
	}
	rng := rand.New(rand.NewPCG(1, 0))
	for range 3000 {
		text := make([]rune, rng.IntN(12))
		for i := range text {
			text[i] = alphabet[rng.IntN(len(alphabet))]
		}
		texts = append(texts, string(text))
	}
	return texts
}

func TestInteropAgreesWithHuggingFace(t *testing.T) {
	texts := awkwardTexts()
	list, _ := json.Marshal(texts)
	listPath := filepath.Join(t.TempDir(), "texts.json")
	if err := os.WriteFile(listPath, list, 0o600); err != nil {
		t.Fatal(err)
	}
	client, err := hub.FromEnvironment()
	if err != nil {
		t.Fatal(err)
	}
	for _, repo := range []string{"Xenova/all-MiniLM-L6-v2", "google-bert/bert-base-multilingual-cased",
		"sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "FacebookAI/roberta-base"} {
		path, err := testkit.Must(client.Snapshot(repo)).Fetch(t.Context(), "tokenizer.json")
		if err != nil {
			t.Fatal(err)
		}
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		tokenizer, err := Parse(content)
		if err != nil {
			t.Fatal(err)
		}
		var want [][]int64
		if err := json.Unmarshal(testkit.Python(t, "testdata/encode.py", path, listPath), &want); err != nil {
			t.Fatal(err)
		}
		for i, text := range texts {
			if got := tokenizer.Frame(tokenizer.Encode(text)); !slices.Equal(got, want[i]) {
				t.Errorf("%s: %+q gives %v, want %v", repo, text, got, want[i])
			}
		}
	}
}
