//go:build cgo

package pretrained

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models/pretrained/internal/safetensors"
	"github.com/clip2le/clip2le/models/pretrained/tiny"
	"github.com/clip2le/clip2le/runtime"
)

// textModel returns the folder of a tiny model with more files, given as names and contents in turn.
func textModel(t *testing.T, files ...string) string {
	folder := tiny.Text(t)
	for file := range slices.Chunk(files, 2) {
		tiny.Write(t, folder, file[0], file[1])
	}
	return folder
}

func vectorOf(t *testing.T, e *Encoder, text string) []float32 {
	t.Helper()
	vectors, _ := mustEncode(t, e, text)
	return vectors.Data
}

// openAsFormat2 opens a model as a saved one of that format would.
func openAsFormat2(t *testing.T, kind, folder string) *Encoder {
	e := testkit.Must(Reopen(t.Context(), Identity{Kind: kind, Folder: folder}, runtime.Options{}))
	t.Cleanup(func() { e.Close() })
	return e
}

func unitSum(vectors ...[]float32) []float32 {
	sum := make([]float32, len(vectors[0]))
	for _, v := range vectors {
		kernel.Axpy(sum, 1, v)
	}
	kernel.Scale(sum, float32(1/length(sum)), sum)
	return sum
}

const firstModuleFile = "sentence_bert_config.json"

func TestALongTextIsTheMeanOfItsWindows(t *testing.T) {
	tiny.OwnCache(t)
	folder := textModel(t, firstModuleFile, `{"max_seq_length": 6}`)
	e := mustOpen(t, Text, folder)
	const long = "the film was good the food was awful no"
	want := unitSum(vectorOf(t, e, "the film was"), vectorOf(t, e, "good the food"), vectorOf(t, e, "was awful no"))
	testkit.Close(t, "three windows", vectorOf(t, e, long), want, 1e-5)

	prompted := testkit.Must(OpenWithPrompt(t.Context(), Text, folder, "yes ", runtime.Options{}))
	defer prompted.Close()
	want = unitSum(vectorOf(t, e, "yes the film"), vectorOf(t, e, "yes was good"))
	testkit.Close(t, "a prompt in each window", vectorOf(t, prompted, "the film was good"), want, 1e-5)

	old := openAsFormat2(t, Text, folder)
	if old.Identity().Checksum != e.Identity().Checksum {
		t.Fatal("the two recipes read other files, so this test does not try the cache's key")
	}
	got, encoded := mustEncode(t, old, long)
	testkit.Close(t, "format 2", got.Data, vectorOf(t, e, "the film was good"), 0)
	if _, short := mustEncode(t, old, "the film was"); encoded+short != 2 {
		t.Error("format 2 took a vector of the other recipe from the cache")
	}
}

func TestATextPastTheLimitIsCutOnTheModelsSide(t *testing.T) {
	tiny.OwnCache(t)
	middle := strings.Repeat("sea ", maxTextTokens-1)
	for side, kept := range map[string]string{"right": "good " + middle, "left": middle + "bad"} {
		r := mustOpen(t, Text, textModel(t, tokenizerSettingsFile, `{"truncation_side": "`+side+`"}`)).reader
		got, want := testkit.Must(r.describe("good "+middle+"bad")), testkit.Must(r.describe(kept))
		if got.key != want.key || !got.cut || want.cut {
			t.Errorf("cut on the %s: %+v, want %+v", side, got, want)
		}
	}
}

func TestEveryStatedLengthSetsTheWindow(t *testing.T) {
	tiny.OwnCache(t)
	for _, files := range [][]string{
		{tokenizerSettingsFile, `{"model_max_length": 9}`},
		{"sentence_roberta_config.json", `{"max_seq_length": 9}`, tokenizerSettingsFile, `{"model_max_length": 20}`},
		{firstModuleFile, `{"max_seq_length": 20, "tokenizer_args": {"model_max_length": 9}}`},
		{firstModuleFile, `{"processor_kwargs": {"model_max_length": 20}, "processing_kwargs": {"text": {"max_length": 9}}}`},
	} {
		if got := mustOpen(t, Text, textModel(t, files...)).reader.(textReader).maxTokens; got != 9 {
			t.Errorf("%q gives a window of %d", files, got)
		}
	}
}

func TestTheTokenizersOwnSettingsGoBeforeItsFile(t *testing.T) {
	tiny.OwnCache(t)
	for settings, wantEqual := range map[string]bool{
		`{"do_lower_case": false}`: false,
		`{"strip_accents": false}`: false,
		`{"do_lower_case": true}`:  true,
		`{"do_lower_case": false, "tokenizer_class": "PreTrainedTokenizerFast"}`: true,
	} {
		folder := textModel(t, tokenizerSettingsFile, settings)
		for e, want := range map[*Encoder]bool{mustOpen(t, Text, folder): wantEqual, openAsFormat2(t, Text, folder): true} {
			if slices.Equal(vectorOf(t, e, "Good fïlm"), vectorOf(t, e, "good film")) != want {
				t.Errorf("%s, recipe %d: equal is %t", settings, e.Identity().Recipe, !want)
			}
		}
	}
}

func TestThePoolingMayLeaveOutThePrompt(t *testing.T) {
	tiny.OwnCache(t)
	plain := mustOpen(t, Text, tiny.Text(t))
	states := &matrix.Dense{Cols: tiny.Width, Data: run(t, testkit.Must(plain.network.body.portable()), padded(plain, "the red sea")...).Float32}
	const prompt = `{"prompts": {"q": "the "}, "default_prompt_name": "q"}`
	for mode, want := range map[string][]float32{"mean": unitSum(states.Row(2), states.Row(3), states.Row(4)), "cls": unitSum(states.Row(2))} {
		folder := textModel(t, wholeModelFile, prompt, "1_Pooling/config.json", `{"include_prompt": false, "pooling_mode": "`+mode+`"}`)
		e := mustOpen(t, Text, folder)
		testkit.Close(t, mode, vectorOf(t, e, "red sea"), want, 1e-5)
		testkit.Close(t, "exported "+mode, run(t, testkit.Must(e.ONNX()), padded(e, "red sea")...).Float32, want, 1e-5)

		longer := testkit.Must(OpenWithPrompt(t.Context(), Text, folder, "the red ", runtime.Options{}))
		defer longer.Close()
		if slices.Equal(vectorOf(t, longer, "sea"), vectorOf(t, e, "red sea")) {
			t.Error("the cache mixes prompts of different lengths")
		}
	}
}

func TestAResidualLayerAndATruncatedDimension(t *testing.T) {
	tiny.OwnCache(t)
	unit := vectorOf(t, mustOpen(t, Text, tiny.Text(t)), "film")
	const kept = 3
	for _, outputs := range []int{tiny.Width, 5} {
		folder := textModel(t, wholeModelFile, `{"truncate_dim": 3}`, "modules.json", `[{"type": "Normalize"}, {"type": "Dense", "path": "d"}]`,
			"d/config.json", `{"use_residual": true, "activation_function": "torch.nn.ReLU"}`)
		weight, bias := tiny.Dense(t, filepath.Join(folder, "d"), outputs)
		var want, old []float32
		for j := range outputs {
			projected, shortcut := kernel.Dot(weight.Row(j), unit), unit[j]
			if outputs != tiny.Width {
				shortcut = projected
			}
			old = append(old, max(projected+bias[j], 0))
			want = append(want, old[j]+shortcut)
		}
		testkit.Close(t, "vector", vectorOf(t, mustOpen(t, Text, folder), "film"), want[:kept], 1e-5)
		testkit.Close(t, "format 2", vectorOf(t, openAsFormat2(t, Text, folder), "film"), old, 1e-5)
	}
}

func TestASettingThatCannotBeFollowedIsRefusedByName(t *testing.T) {
	tiny.OwnCache(t)
	const dense = `[{"type": "Dense", "path": "d"}]`
	for want, files := range map[string][]string{
		"config_args":         {firstModuleFile, `{"config_args": {"num_hidden_layers": 1}}`},
		"tokenizer_args":      {firstModuleFile, `{"tokenizer_args": {"split_special_tokens": true}}`},
		"processing_kwargs":   {firstModuleFile, `{"processing_kwargs": {"text": {"add_special_tokens": false}}}`},
		"transformer_task":    {firstModuleFile, `{"transformer_task": "fill-mask"}`},
		"modality_config":     {firstModuleFile, `{"modality_config": {"text": {"method": "forward", "method_output_name": "pooler_output"}}}`},
		"default_prompt_name": {wholeModelFile, `{"default_prompt_name": "lost"}`},
		"leaves no room":      {wholeModelFile, `{"prompts": {"q": "` + strings.Repeat("a ", tiny.MaxTokens) + `"}, "default_prompt_name": "q"}`},
		"truncation_side":     {tokenizerSettingsFile, `{"truncation_side": "middle"}`},
		"module_input_name":   {"modules.json", dense, "d/config.json", `{"module_input_name": "token_embeddings"}`},
		"before the pooling":  {"modules.json", `[{"type": "Normalize"}, {"type": "Pooling", "path": "1_Pooling"}]`},
		"subfolder":           {"modules.json", `[{"type": "Transformer", "path": "0_BERT"}]`},
	} {
		_, err := Open(t.Context(), Text, textModel(t, files...), runtime.Options{})
		testkit.WantError(t, err, want)
	}
	folder := tiny.Image(t)
	tiny.Write(t, folder, "preprocessor_config.json", `{"rescale_offset": true}`)
	_, err := Open(t.Context(), Image, folder, runtime.Options{})
	testkit.WantError(t, err, "rescale_offset")
}

func TestShardsServeAsOneFileDoes(t *testing.T) {
	tiny.OwnCache(t)
	folder := tiny.Text(t)
	want := vectorOf(t, mustOpen(t, Text, folder), "good film")
	whole := string(testkit.Must(os.ReadFile(filepath.Join(folder, safetensorsFile))))
	testkit.Must(0, os.Remove(filepath.Join(folder, safetensorsFile)))
	// Each shard is the whole file, with the other's weights renamed out of the way.
	tiny.Write(t, folder, "first.safetensors", strings.ReplaceAll(whole, `"encoder.`, `"xxxxxxx.`))
	tiny.Write(t, folder, "second.safetensors", strings.ReplaceAll(whole, `"embeddings.`, `"xxxxxxxxxx.`))
	places := map[string]string{}
	for name := range testkit.Must(safetensors.Parse(strings.NewReader(whole), int64(len(whole)))) {
		places[name] = "first.safetensors"
		if strings.HasPrefix(name, "encoder.") {
			places[name] = "second.safetensors"
		}
	}
	tiny.Write(t, folder, shardIndexFile, string(testkit.Must(json.Marshal(map[string]any{"weight_map": places}))))
	newFakeHub(t, folder)
	e := mustOpen(t, Text, "a/b")
	testkit.Close(t, "vector", vectorOf(t, e, "good film"), want, 0)
	testkit.Must(Reopen(t.Context(), e.Identity(), runtime.Options{Offline: true})).Close()

	testkit.Must(0, os.Remove(filepath.Join(folder, "second.safetensors")))
	_, err := Open(t.Context(), Text, folder, runtime.Options{})
	testkit.WantError(t, err, "second.safetensors")
}

func TestOfflineAnUncachedSettingIsNoAbsentOne(t *testing.T) {
	tiny.OwnCache(t)
	folder := tiny.Text(t)
	h := newFakeHub(t, folder)
	want := mustOpen(t, Text, "a/b").Identity()
	tiny.Write(t, folder, "onnx/model.onnx", "a second download of the cached weights")
	repository := filepath.Join(os.Getenv("HF_HUB_CACHE"), "models--a--b")
	testkit.Must(0, os.RemoveAll(filepath.Join(repository, ".no_exist", commit, "onnx")))
	if got := mustOpen(t, Text, "a/b").Identity(); got != want {
		t.Errorf("with cached safetensors it opened %+v", got)
	}

	h.down.Store(true)
	offline := runtime.Options{Offline: true}
	testkit.Must(Open(t.Context(), Text, "a/b", offline)).Close()
	testkit.Must(0, os.RemoveAll(filepath.Join(repository, ".no_exist")))
	testkit.Must(Reopen(t.Context(), want, offline)).Close() // Its checksum vouches for the files.
	testkit.Must(0, os.Remove(filepath.Join(repository, "snapshots", commit, "modules.json")))
	for _, rt := range []runtime.Options{offline, {}} {
		_, err := Open(t.Context(), Text, "a/b", rt)
		testkit.WantError(t, err, "modules.json", "not found in the cache")
	}
	if _, err := Reopen(t.Context(), want, offline); !errors.Is(err, ChangedModel) {
		t.Errorf("a saved model without its modules: %v", err)
	}
}
