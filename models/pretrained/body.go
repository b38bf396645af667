package pretrained

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/clip2le/clip2le/models/pretrained/internal/transformer"
	"github.com/clip2le/clip2le/runtime"
)

// body is the large part of an encoder: from tokens or pixels to their states.
type body interface {
	// graph returns the model to run, whose outputs are the last states and then those of any inner layers.
	graph() ([]byte, error)
	// feed returns graph's inputs for a batch of token ids [n, tokens] or pixels [n, 3, height, width].
	feed(batch runtime.Tensor) ([]runtime.Tensor, error)
	// takesBatches reports whether several values may share a run.
	takesBatches() bool
	// portable returns a model that needs no feed: its inputs are pixel_values, or some of [tokenInputs].
	portable() ([]byte, error)
	close() error
}

const (
	safetensorsFile = "model.safetensors"
	// shardIndexFile says in which of several safetensors files each weight lies.
	shardIndexFile = "model.safetensors.index.json"
)

// onnxFiles are the places where repositories keep their ONNX form.
var onnxFiles = []string{"onnx/model.onnx", "model.onnx"}

// findBody takes the first form of the model that serves, or only the given file if there is one. It returns the file.
func findBody(ctx context.Context, files *source, s *settings, only string) (body, string, error) {
	if only == "" && hasCachedSafetensors(files, s) {
		return openBuiltBody(ctx, files, s)
	}
	var unsuited error
	for _, file := range onnxFiles {
		if only != "" && only != file {
			continue
		}
		b, err := readONNXBody(ctx, files, s, file)
		switch {
		case err == nil:
			return b, file, nil
		case errors.Is(err, errNoEncoder): // Such as a classifier's, whose safetensors may still serve.
			unsuited = err
			delete(files.used, file)
		case !isUnavailable(err) || only == file:
			return nil, "", err
		}
	}
	b, file, err := openBuiltBody(ctx, files, s)
	if err != nil && unsuited != nil {
		return nil, "", unsuited
	}
	return b, file, err
}

// hasCachedSafetensors reports whether the hub's cache has weights that serve, and no ONNX file. The
// transformers library leaves it so, and that file would be a second download of the same model.
func hasCachedSafetensors(files *source, s *settings) bool {
	isCached := files.isCached(safetensorsFile) || files.isCached(shardIndexFile)
	return isCached && s.config.Check(s.isImage()) == nil && !slices.ContainsFunc(onnxFiles, files.isCached)
}

// howToExport is the advice for a model that cannot be run as it is.
func howToExport(files *source, s *settings) string {
	name := files.name
	if files.snapshot != nil {
		name = files.snapshot.Repo()
	}
	packages, kind := `"optimum-onnx[onnxruntime]"`, Image
	if !s.isImage() {
		kind = Text
		packages += " sentence-transformers" // Without it, the export silently drops the model's pooling and normalisation.
	}
	return fmt.Sprintf("run `pip install %s` and `optimum-cli export onnx --task feature-extraction --model %s exported`, "+
		"and then give the folder \"exported\" as the %s model", packages, shellescape.Quote(name), kind)
}

// builtBody is a model whose graph is built from its safetensors.
type builtBody struct {
	weights  *checkpoint
	model    *transformer.Model
	settings *settings
}

// openBuiltBody also returns the file that names the weights.
func openBuiltBody(ctx context.Context, files *source, s *settings) (body, string, error) {
	if err := s.config.Check(s.isImage()); err != nil {
		return nil, "", fmt.Errorf("it has no ONNX form (onnx/model.onnx or model.onnx), and %w; %s", err, howToExport(files, s))
	}
	weights, err := openCheckpoint(ctx, files)
	if isMissing(err) {
		return nil, "", fmt.Errorf("%w; if its weights are in another form, %s", err, howToExport(files, s))
	}
	if err != nil {
		return nil, "", err
	}
	return &builtBody{weights, transformer.New(s.config, weights.tensors), s}, weights.name, nil
}

func (b *builtBody) textOutputs() transformer.Outputs {
	return transformer.Outputs{FirstOnly: b.settings.head.needsFirstTokenOnly(), Inner: b.settings.innerLayers()}
}

func (b *builtBody) graph() ([]byte, error) {
	if b.settings.isImage() {
		return b.model.ImageGraph(b.settings.processor.Size.Y, b.settings.processor.Size.X)
	}
	return b.model.WordGraph(b.textOutputs())
}

func (b *builtBody) feed(batch runtime.Tensor) ([]runtime.Tensor, error) {
	if b.settings.isImage() {
		return []runtime.Tensor{batch}, nil
	}
	words, err := b.model.Words(batch.Int64)
	if err != nil {
		return nil, err
	}
	return []runtime.Tensor{{Shape: []int{batch.Shape[0], batch.Shape[1], words.Cols}, Float32: words.Data}}, nil
}

func (b *builtBody) takesBatches() bool { return true }

func (b *builtBody) portable() ([]byte, error) {
	if b.settings.isImage() {
		return b.graph()
	}
	return b.model.TokenGraph(b.textOutputs())
}

func (b *builtBody) close() error { return b.weights.close() }
