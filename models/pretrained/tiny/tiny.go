// Package tiny writes small models with seeded random weights, so that tests of text and images need no hub.
package tiny

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models/pretrained/internal/vectorcache"
)

// The sizes of both models.
const (
	Width     = 32
	MaxTokens = 48
	layers    = 2
)

// Words are the text model's whole words. It spells any other from ASCII letters and digits.
var Words = strings.Fields("good great fine bad awful poor film food the a is was red green blue light dark sea sky yes no")

// Text returns a folder with a BERT that pools by the mean and normalises. It is too shallow to have inner layers.
func Text(tb testing.TB) string { return text(tb, layers) }

// DeepText is [Text] with three layers, of which the first two are features too.
func DeepText(tb testing.TB) string { return text(tb, 3) }

func text(tb testing.TB, layers int) string {
	vocabulary := append([]string{"[PAD]", "[UNK]", "[CLS]", "[SEP]"}, Words...)
	for _, r := range "abcdefghijklmnopqrstuvwxyz0123456789.,:!?'-" {
		vocabulary = append(vocabulary, string(r), "##"+string(r))
	}
	ids := map[string]int{}
	for id, token := range vocabulary {
		ids[token] = id
	}

	var w weights
	w.add("embeddings.word_embeddings.weight", 0, 1, len(vocabulary), Width)
	w.add("embeddings.position_embeddings.weight", 0, 0.1, MaxTokens, Width)
	w.add("embeddings.token_type_embeddings.weight", 0, 0.1, 2, Width)
	w.norm("embeddings.LayerNorm")
	w.blocks(layers, "attention.self", "intermediate.dense", "output.dense", "attention.output.LayerNorm", "output.LayerNorm")
	return folder(tb, map[string]string{
		"config.json": config("bert", layers, fmt.Sprintf(`"vocab_size": %d, "max_position_embeddings": %d, "intermediate_size": %d`, len(vocabulary), MaxTokens, 2*Width)),
		"tokenizer.json": fmt.Sprintf(`{"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "BertPreTokenizer"},
			"normalizer": {"type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true, "lowercase": true},
			"post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
			"model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100, "vocab": %s}}`,
			testkit.Must(json.Marshal(ids))),
		"modules.json":          `[{"type": "Transformer", "path": ""}, {"type": "Pooling", "path": "1_Pooling"}, {"type": "Normalize", "path": "2_Normalize"}]`,
		"1_Pooling/config.json": `{"pooling_mode_mean_tokens": true}`,
		"model.safetensors":     w.marshal(),
	})
}

// Image returns a folder with a DINOv2 that sees 16 by 16 pixels.
func Image(tb testing.TB) string {
	const patch, trainedSide = 4, 6
	var w weights
	w.add("embeddings.cls_token", 0, 0.1, 1, 1, Width)
	w.add("embeddings.position_embeddings", 0, 0.1, 1, 1+trainedSide*trainedSide, Width)
	w.add("embeddings.patch_embeddings.projection.weight", 0, 0.2, Width, 3, patch, patch)
	w.add("embeddings.patch_embeddings.projection.bias", 0, 0.1, Width)
	w.blocks(layers, "attention.attention", "mlp.fc1", "mlp.fc2", "norm1", "norm2")
	for i := range 2 * layers {
		w.add(fmt.Sprintf("encoder.layer.%d.layer_scale%d.lambda1", i/2, 1+i%2), 1, 0.2, Width)
	}
	w.norm("layernorm")
	return folder(tb, map[string]string{
		"config.json": config("dinov2", layers, fmt.Sprintf(`"patch_size": %d, "image_size": %d, "mlp_ratio": 2`, patch, patch*trainedSide)),
		"preprocessor_config.json": `{"image_processor_type": "BitImageProcessor", "size": {"shortest_edge": 20}, "resample": 3,
			"crop_size": {"height": 16, "width": 16}, "image_mean": [0.5, 0.4, 0.3], "image_std": [0.2, 0.3, 0.4]}`,
		"model.safetensors": w.marshal(),
	})
}

// Dense writes a sentence-transformers module from [Width] values to so many, and returns its weights.
// The projection of its residual, should it be told to have one, has the same weights.
func Dense(tb testing.TB, folder string, outputs int) (weight *matrix.Dense, bias []float32) {
	var w weights
	weight = &matrix.Dense{Rows: outputs, Cols: Width, Data: w.add("linear.weight", 0, 1, outputs, Width)}
	bias = w.add("linear.bias", 0, 0.1, outputs)
	w.store("residual.weight", weight.Data, outputs, Width)
	Write(tb, folder, "model.safetensors", w.marshal())
	return weight, bias
}

// OwnCache gives a test, which may then not be parallel, an empty vector cache. It returns the folder.
func OwnCache(tb testing.TB) string {
	folder := tb.TempDir()
	tb.Setenv(vectorcache.FolderVariable, folder)
	tb.Setenv(vectorcache.LimitVariable, "")
	return folder
}

func config(family string, layers int, more string) string {
	return fmt.Sprintf(`{"model_type": %q, "hidden_size": %d, "num_hidden_layers": %d, "num_attention_heads": 4, %s}`, family, Width, layers, more)
}

func folder(tb testing.TB, files map[string]string) string {
	root := tb.TempDir()
	for name, content := range files {
		Write(tb, root, name, content)
	}
	return root
}

// Write adds a file to a model's folder, or replaces one.
func Write(tb testing.TB, folder, name, content string) {
	tb.Helper()
	path := filepath.Join(folder, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		tb.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		tb.Fatal(err)
	}
}

// weights is a safetensors file in the making.
type weights struct {
	entries []string
	data    []byte
}

// add draws a tensor from a normal distribution.
func (w *weights) add(name string, mean, deviation float32, shape ...int) (values []float32) {
	size := 1
	for _, n := range shape {
		size *= n
	}
	for _, v := range testkit.Normal(uint64(len(w.entries)), 1, size).Data {
		values = append(values, mean+deviation*v)
	}
	w.store(name, values, shape...)
	return values
}

func (w *weights) store(name string, values []float32, shape ...int) {
	begin := len(w.data)
	w.data = testkit.Must(binary.Append(w.data, binary.LittleEndian, values))
	w.entries = append(w.entries, fmt.Sprintf(`%q: {"dtype": "F32", "shape": %s, "data_offsets": [%d, %d]}`,
		name, testkit.Must(json.Marshal(shape)), begin, len(w.data)))
}

func (w *weights) linear(name string, out, in int) {
	w.add(name+".weight", 0, float32(1/math.Sqrt(float64(in))), out, in)
	w.add(name+".bias", 0, 0.1, out)
}

func (w *weights) norm(name string) {
	w.add(name+".weight", 1, 0.1, Width)
	w.add(name+".bias", 0, 0.1, Width)
}

func (w *weights) blocks(layers int, attention, expand, shrink string, norms ...string) {
	for i := range layers {
		at := fmt.Sprintf("encoder.layer.%d.", i)
		for _, name := range []string{attention + ".query", attention + ".key", attention + ".value", "attention.output.dense"} {
			w.linear(at+name, Width, Width)
		}
		w.linear(at+expand, 2*Width, Width)
		w.linear(at+shrink, Width, 2*Width)
		for _, name := range norms {
			w.norm(at + name)
		}
	}
}

func (w *weights) marshal() string {
	header := []byte(`{"__metadata__": {"format": "pt"}, ` + strings.Join(w.entries, ", ") + "}")
	return string(slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header, w.data))
}
