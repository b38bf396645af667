//go:build cgo

package pretrained

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/internal/onnxpb"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models/pretrained/internal/vectorcache"
	"github.com/clip2le/clip2le/models/pretrained/tiny"
	"github.com/clip2le/clip2le/runtime"
)

// fakeHub serves a folder as every repository, until it is down.
type fakeHub struct {
	requests atomic.Int32
	down     atomic.Bool
}

var commit = strings.Repeat("c", 40)

func newFakeHub(t *testing.T, folder string) *fakeHub {
	h := &fakeHub{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.requests.Add(1)
		content, err := os.ReadFile(filepath.Join(folder, strings.SplitN(r.URL.Path, "/", 6)[5]))
		switch {
		case h.down.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		case err != nil:
			http.NotFound(w, r)
		default:
			w.Header().Set("X-Repo-Commit", commit)
			w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
			_, _ = w.Write(content) // The client reports a failure.
		}
	}))
	t.Cleanup(server.Close)
	for name, value := range map[string]string{
		"HF_ENDPOINT": server.URL, "HF_HUB_CACHE": t.TempDir(), "HF_HUB_OFFLINE": "0", "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1",
	} {
		t.Setenv(name, value)
	}
	return h
}

func TestAModelFromTheHubIsTheSameAsInAFolder(t *testing.T) {
	tiny.OwnCache(t)
	folder := tiny.Text(t)
	h := newFakeHub(t, folder)
	want := Identity{Kind: Text, Repository: "a/b", Commit: commit, Weights: safetensorsFile, Recipe: wholeRecipe, Checksum: mustOpen(t, Text, folder).Identity().Checksum}
	for _, name := range []string{"a/b", "hf:a/b", "a/b@" + commit} {
		if got := mustOpen(t, Text, name).Identity(); got != want {
			t.Errorf("%s is %+v", name, got)
		}
	}
	h.down.Store(true)
	if got := mustOpen(t, Text, "a/b").Identity(); got != want {
		t.Errorf("without the hub it is %+v", got)
	}
	h.requests.Store(0)
	testkit.Must(Reopen(t.Context(), want, runtime.Options{})).Close()
	if n := h.requests.Load(); n > 0 {
		t.Errorf("%d requests to reopen a cached model", n)
	}

	// On another machine, whose mirror also has an ONNX file.
	h.down.Store(false)
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	tiny.Write(t, folder, "model.onnx", "another form")
	_, err := Reopen(t.Context(), want, runtime.Options{Offline: true})
	testkit.WantError(t, err, "offline")
	testkit.Must(Reopen(t.Context(), want, runtime.Options{})).Close()
}

func TestReopenFindsAMovedModelAndRefusesAChangedOne(t *testing.T) {
	tiny.OwnCache(t)
	folder, moved := tiny.Text(t), tiny.Text(t)
	id := mustOpen(t, Text, folder).Identity()
	tiny.Write(t, folder, "sentence_bert_config.json", `{"max_seq_length": 9}`)
	if _, err := Reopen(t.Context(), id, runtime.Options{}); !errors.Is(err, ChangedModel) {
		t.Errorf("other settings: %v", err)
	}
	id.Folder += "-gone"
	_, err := Reopen(t.Context(), id, runtime.Options{})
	testkit.WantError(t, err, id.Folder, "not there")
	testkit.Must(ReopenAt(t.Context(), id, moved, runtime.Options{})).Close()
}

// run runs a model once.
func run(t *testing.T, model []byte, inputs ...runtime.Tensor) runtime.Tensor {
	t.Helper()
	session := testkit.Must(runtime.Open(t.Context(), runtime.Options{}, model))
	defer session.Close()
	return testkit.Must(session.Run(t.Context(), inputs...))[0]
}

// padded returns the inputs of an exported text encoder.
func padded(e *Encoder, texts ...string) []runtime.Tensor {
	shape := []int{len(texts), tiny.MaxTokens}
	ids, mask := make([]int64, shape[0]*shape[1]), make([]int64, shape[0]*shape[1])
	for i, text := range texts {
		windows, _ := e.reader.(textReader).windows(text)
		for k, id := range windows[0] {
			ids[i*shape[1]+k], mask[i*shape[1]+k] = id, 1
		}
	}
	return []runtime.Tensor{{Shape: shape, Int64: ids}, {Shape: shape, Int64: mask}}
}

func TestEachPoolingMatchesItsFormulaAndItsExport(t *testing.T) {
	tiny.OwnCache(t)
	const text, tokens = "a good film", 5
	plain := mustOpen(t, Text, tiny.Text(t))
	all := run(t, testkit.Must(plain.network.body.portable()), padded(plain, text)...).Float32
	states := &matrix.Dense{Rows: tokens, Cols: tiny.Width, Data: all[:tokens*tiny.Width]}
	largest, mean, root := slices.Clone(states.Row(0)), make([]float32, tiny.Width), make([]float32, tiny.Width)
	for k, v := range states.Data {
		j := k % tiny.Width
		largest[j], mean[j], root[j] = max(largest[j], v), mean[j]+v/tokens, root[j]+v/float32(math.Sqrt(tokens))
	}
	for pooling, want := range map[string][]float32{
		`{"pooling_mode": "cls"}`:                     states.Row(0),
		`{"pooling_mode": ["mean", "cls"]}`:           slices.Concat(mean, states.Row(0)),
		`{"pooling_mode_mean_sqrt_len_tokens": true}`: root,
		`{"pooling_mode_mean_tokens": true, "pooling_mode_max_tokens": true, "pooling_mode_cls_token": false}`: slices.Concat(largest, mean),
	} {
		folder := tiny.Text(t)
		tiny.Write(t, folder, "modules.json", `[{"type": "sentence_transformers.models.Pooling", "path": "p"}]`)
		tiny.Write(t, folder, "p/config.json", pooling)
		e := mustOpen(t, Text, folder)
		got, _ := mustEncode(t, e, text, "bad")
		testkit.Close(t, pooling, got.Row(0), want, 1e-4)
		testkit.Close(t, "exported "+pooling, run(t, testkit.Must(e.ONNX()), padded(e, text, "bad")...).Float32, got.Data, 1e-4)
	}
}

func TestADenseModuleAndAPromptAreFollowed(t *testing.T) {
	tiny.OwnCache(t)
	folder := tiny.Text(t)
	unit, _ := mustEncode(t, mustOpen(t, Text, folder), "the film")
	testkit.Close(t, "squared length", []float32{kernel.Dot(unit.Data, unit.Data)}, []float32{1}, 1e-5)
	weight, bias := tiny.Dense(t, filepath.Join(folder, "d"), 3)
	tiny.Write(t, folder, "modules.json", `[{"type": "Normalize"}, {"type": "Dense", "path": "d"}]`)
	tiny.Write(t, folder, "config_sentence_transformers.json", `{"prompts": {"query": "the "}, "default_prompt_name": "query"}`)
	want := make([]float32, len(bias))
	for j := range want {
		want[j] = float32(math.Tanh(float64(kernel.Dot(weight.Row(j), unit.Data) + bias[j])))
	}
	got, _ := mustEncode(t, mustOpen(t, Text, folder), "film")
	testkit.Close(t, "vector", got.Data, want, 1e-5)
}

func TestAnONNXFileServesInPlaceOfSafetensors(t *testing.T) {
	tiny.OwnCache(t)
	for kind, c := range map[string]struct {
		folder string
		values []string
	}{Text: {tiny.Text(t), sentences(20)}, Image: {tiny.Image(t), imageFiles(t, 3)}} {
		built := mustOpen(t, kind, c.folder)
		want, _ := mustEncode(t, built, c.values...)
		// The body needs the model's own pooling, and the export has that inside.
		for _, model := range [][]byte{testkit.Must(built.network.body.portable()), testkit.Must(built.ONNX())} {
			tiny.Write(t, c.folder, "onnx/model.onnx", string(model))
			e := mustOpen(t, kind, c.folder)
			got, encoded := mustEncode(t, e, c.values...)
			testkit.Close(t, kind, got.Data, want.Data, 1e-4)
			if e.Identity().Weights != "onnx/model.onnx" || encoded == 0 || len(testkit.Must(e.ONNX())) < len(model) {
				t.Errorf("%+v encoded %d", e.Identity(), encoded)
			}
		}
	}
}

func TestAConvolutionalNetworkIsAveragedOverItsGrid(t *testing.T) {
	tiny.OwnCache(t)
	g, folder := onnxgraph.New("one image at a time"), t.TempDir()
	g.Output("last_hidden_state", g.Input("pixel_values", onnxgraph.Float, 1, 3, -2, -3), onnxgraph.Float, 1, 3, -2, -3)
	tiny.Write(t, folder, "model.onnx", string(testkit.Must(g.Marshal())))
	tiny.Write(t, folder, "preprocessor_config.json", `{"size": 32, "do_normalize": false}`)
	got, _ := mustEncode(t, mustOpen(t, Image, folder), imageFiles(t, 2)...)
	testkit.Close(t, "mean levels of noise", got.Data, slices.Repeat([]float32{0.5}, 2*3), 0.05)
}

// lookUpModel gives each token a random state, by way of body.
func lookUpModel(output string, body func(g *onnxgraph.Graph, states onnxgraph.Value) onnxgraph.Value) *onnxpb.ModelProto {
	const vocabulary, width = 200, 8
	g := onnxgraph.New("look up")
	states := g.Op("Gather", g.Floats(testkit.Normal(1, vocabulary, width).Data, vocabulary, width), g.Input(idsInput, onnxgraph.Int64, -1, -2))
	g.Output(output, body(g, states), onnxgraph.Float, -1, -2, width)
	model := &onnxpb.ModelProto{}
	testkit.Must(0, proto.Unmarshal(testkit.Must(g.Marshal()), model))
	return model
}

func unchanged(_ *onnxgraph.Graph, states onnxgraph.Value) onnxgraph.Value { return states }

func writeModel(t *testing.T, folder string, model *onnxpb.ModelProto) {
	tiny.Write(t, folder, "onnx/model.onnx", string(testkit.Must(proto.Marshal(model))))
}

func TestAQuantisedModelRunsATextAtATime(t *testing.T) {
	t.Setenv(vectorcache.LimitVariable, "0")
	folder := tiny.Text(t)
	writeModel(t, folder, lookUpModel("last_hidden_state", func(g *onnxgraph.Graph, states onnxgraph.Value) onnxgraph.Value {
		return g.Op("DequantizeLinear", g.OpN("DynamicQuantizeLinear", nil, 3, states)...)
	}))
	e := mustOpen(t, Text, folder)
	together, _ := mustEncode(t, e, tiny.Words...)
	alone, _ := mustEncode(t, e, tiny.Words[0])
	testkit.Close(t, "vector", together.Row(0), alone.Data, 0)
}

func TestExternalWeightsAreDownloadedAndCounted(t *testing.T) {
	tiny.OwnCache(t)
	folder, model := tiny.Text(t), lookUpModel("last_hidden_state", unchanged)
	writeModel(t, folder, model)
	want, _ := mustEncode(t, mustOpen(t, Text, folder), "good")
	table := model.Graph.Initializer[0]
	weights := string(table.RawData)
	table.RawData, table.DataLocation = nil, onnxpb.TensorProto_EXTERNAL.Enum()
	table.ExternalData = []*onnxpb.StringStringEntryProto{{Key: new("location"), Value: new("model.onnx_data")}}
	writeModel(t, folder, model)
	_, err := Open(t.Context(), Text, folder, runtime.Options{})
	testkit.WantError(t, err, "model.onnx_data")

	tiny.Write(t, folder, "onnx/model.onnx_data", weights)
	newFakeHub(t, folder)
	e := mustOpen(t, Text, "a/b")
	got, _ := mustEncode(t, e, "good")
	testkit.Close(t, "vector", got.Data, want.Data, 0)
	tiny.Write(t, folder, "onnx/model.onnx_data", weights[4:]+weights[:4])
	if mustOpen(t, Text, folder).Identity().Checksum == e.Identity().Checksum {
		t.Error("other weights have the same checksum")
	}
}

func TestAClassifiersONNXGivesWayToSafetensors(t *testing.T) {
	tiny.OwnCache(t)
	folder := tiny.Text(t)
	want := mustOpen(t, Text, folder).Identity()
	writeModel(t, folder, lookUpModel("logits", unchanged))
	if got := mustOpen(t, Text, folder).Identity(); got != want {
		t.Errorf("opened %+v", got)
	}
}

func TestOpenRefuses(t *testing.T) {
	tiny.OwnCache(t)
	const bert = `{"model_type": "bert", "num_attention_heads": 4, `
	for _, c := range []struct{ kind, file, content, want string }{
		{Text, "config.json", `{"model_type": "mpnet"}`, "sentence-transformers` and `optimum-cli export onnx --task feature-extraction --model "},
		{Text, "config.json", bert + `"hidden_size": 32, "num_hidden_layers": 99999999}`, "lack encoder.layer.2."},
		{Text, "config.json", bert + `"hidden_size": 64, "num_hidden_layers": 2}`, "do not match config.json"},
		{Text, "config.json", bert + `"hidden_size": 32, "num_hidden_layers": 2, "position_embedding_type": "relative_key"}`, "relative_key"},
		{Text, "config.json", "<html>", "config.json"},
		{Text, "model.safetensors", "version https://git-lfs", "not a safetensors file"},
		{Text, "1_Pooling/config.json", `{"pooling_mode_lasttoken": true}`, "lasttoken"},
		{Text, "modules.json", `[{"type": "x.LSTM"}]`, "x.LSTM"},
		{Text, "modules.json", `[{"type": "Pooling", "path": "../.."}]`, "outside"},
		{Image, "unused", "", "no image encoder"},
	} {
		folder := tiny.Text(t)
		tiny.Write(t, folder, c.file, c.content)
		_, err := Open(t.Context(), c.kind, folder, runtime.Options{})
		testkit.WantError(t, err, folder, c.want)
		if !errors.Is(err, BadModel) {
			t.Errorf("%v is of another kind", err)
		}
	}
	newFakeHub(t, t.TempDir())
	for name, want := range map[string]string{
		tiny.Image(t): "reads images", imageFiles(t, 1)[0]: "is a file", "./lost": "neither a folder", "models/lost": "is no folder here",
		"all-MiniLM-L6-v2": "start with their owner",
	} {
		_, err := Open(t.Context(), Text, name, runtime.Options{})
		testkit.WantError(t, err, name, want)
	}
}
