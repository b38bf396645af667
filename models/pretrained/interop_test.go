//go:build interop && cgo

package pretrained

import (
	"archive/zip"
	"encoding/csv"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/models/pretrained/tiny"
)

// peerJob is a job of testdata/embed.py.
type peerJob struct {
	Kind      string         `json:"kind"`
	Model     string         `json:"model"`
	Values    []string       `json:"values"`
	MaxTokens int            `json:"max_tokens"`
	Config    map[string]any `json:"config"`
	// ours is the same model for this package, and least is the lowest cosine that passes.
	ours  string
	least float64
}

var awkward = []string{
	"Crème brûlée in İstanbul", "Der Film war großartig, aber zu lang.", "猫と犬、鳥。这部电影很好", "Ёлка और हिन्दी العَرَبِيَّة ภาษาไทย",
	"ＡＢＣ ﬁne ½ e\u0301 😀 👩‍🔬", " a\tb\nc\u00a0d zero\u200bwidth ", "[SEP] <s> ?!", strings.Repeat("a rather long text ", 30),
}

// voteSamples returns some texts of each vote set and some images, or nothing without the public data.
func voteSamples(t *testing.T) (texts, images []string) {
	var votes string
	t.Run("data", func(t *testing.T) { votes = testkit.Data(t, "votes") })
	if votes == "" {
		return nil, nil
	}
	const each = 12
	for _, set := range []string{"chaosnli", "medical_relations", "politeness", "vader_movies"} {
		content := testkit.Must(os.ReadFile(filepath.Join(votes, set, "items.csv")))
		for _, row := range testkit.Must(csv.NewReader(strings.NewReader(string(content))).ReadAll())[1:][:each] {
			texts = append(texts, row[1])
		}
	}
	archive, folder := testkit.Must(zip.OpenReader(filepath.Join(votes, "cifar10h", "images.zip"))), t.TempDir()
	defer archive.Close()
	for _, name := range testkit.Must(fs.Glob(archive, "images/*.jpg"))[:each] {
		tiny.Write(t, folder, path.Base(name), string(testkit.Must(fs.ReadFile(archive, name))))
		images = append(images, filepath.Join(folder, path.Base(name)))
	}
	return texts, images
}

// randomModels returns a job for each family and option that the published models leave out.
func randomModels(t *testing.T) (jobs []peerJob) {
	for _, own := range []map[string]any{
		{"model_type": "bert", "hidden_act": "gelu_new", "dtype": "bfloat16"},
		{"model_type": "distilbert", "hidden_dim": 48, "activation": "relu", "dtype": "float16"},
		{"model_type": "roberta"}, {"model_type": "xlm-roberta", "type_vocab_size": 1}, {"model_type": "camembert"},
		{"model_type": "vit", "patch_size": 4, "image_size": 16, "qkv_bias": false},
		{"model_type": "dinov2", "patch_size": 3, "image_size": 9},
	} {
		job := peerJob{Kind: Text, Model: tiny.Text(t), Values: sentences(10), MaxTokens: tiny.MaxTokens, least: 0.999999}
		job.Config = map[string]any{"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 48, "vocab_size": 200}
		maps.Copy(job.Config, own)
		tiny.Write(t, job.Model, "tokenizer_config.json", `{"tokenizer_class": "BertTokenizer"}`)
		if own["patch_size"] != nil {
			job.Kind, job.Model, job.Values, job.least = Image, tiny.Image(t), imageFiles(t, 4), 0.9999
		}
		job.ours = job.Model
		jobs = append(jobs, job)
	}
	return jobs
}

func TestInteropAgreesWithTransformers(t *testing.T) {
	tiny.OwnCache(t)
	texts, images := voteSamples(t)
	jobs := append(randomModels(t),
		peerJob{Kind: Text, Model: DefaultText, Values: slices.Concat(awkward, texts), MaxTokens: 256, least: 0.9999},
		// This copy has the ONNX form, but not the length that sentence-transformers sets.
		peerJob{Kind: Text, Model: DefaultText, Values: awkward, MaxTokens: 512, ours: "Xenova/all-MiniLM-L6-v2", least: 0.9999},
		peerJob{Kind: Text, Model: multilingual, Values: slices.Concat(awkward, texts[:len(texts)/4]), MaxTokens: 128, ours: multilingual, least: 0.9999},
		peerJob{Kind: Image, Model: DefaultImage, Values: append(imageFiles(t, 2), images...), least: 0.98})
	folder := t.TempDir()
	tiny.Write(t, folder, "jobs.json", string(testkit.Must(json.Marshal(jobs))))
	var results []struct{ Vectors [][]float32 }
	testkit.Must(0, json.Unmarshal(testkit.Python(t, "testdata/embed.py", filepath.Join(folder, "jobs.json")), &results))

	for k, job := range jobs {
		e := mustOpen(t, job.Kind, job.ours)
		got, _ := mustEncode(t, e, job.Values...)
		lowest := 1.0
		for i, want := range results[k].Vectors {
			lowest = min(lowest, cosine(got.Row(i), want))
		}
		t.Logf("%s %v: the least cosine of %d is %.7f", e.Identity().Repository, job.Config["model_type"], got.Rows, lowest)
		if !(lowest >= job.least) {
			t.Errorf("%s %v: a cosine of %g", job.Model, job.Config, lowest)
		}
		e.Close()
	}
}

func TestInteropAnONNXFileGivesTheSameInnerLayers(t *testing.T) {
	tiny.OwnCache(t)
	var features [2][]float32
	for k, name := range []string{DefaultText, "Xenova/all-MiniLM-L6-v2"} {
		e := mustOpen(t, Text, name)
		features[k] = testkit.Must(e.FeatureColumn("c").Encode(t.Context(), awkward[:1])).Data
		if len(features[k]) != 3*e.Width() {
			t.Fatalf("%s gives %d features", name, len(features[k]))
		}
		testkit.Close(t, "exported "+name, run(t, testkit.Must(e.ONNX()), padded(e, awkward[0])...).Float32, features[k], 1e-4)
		features[k] = unitSum(features[k]) // The copy does not normalise.
	}
	testkit.Close(t, "features", features[1], features[0], 1e-4)
}
