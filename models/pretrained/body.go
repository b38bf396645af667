package pretrained

import (
	"context"
	"errors"
	"fmt"
	"os"

	"al.essio.dev/pkg/shellescape"

	"github.com/clip2le/clip2le/models/pretrained/internal/safetensors"
	"github.com/clip2le/clip2le/models/pretrained/internal/transformer"
	"github.com/clip2le/clip2le/runtime"
)

// body is the large part of an encoder: from tokens or pixels to their states.
type body interface {
	// graph returns the model to run, which has one output.
	graph() ([]byte, error)
	// feed returns graph's inputs for a batch of token ids [n, tokens] or pixels [n, 3, height, width].
	feed(batch runtime.Tensor) ([]runtime.Tensor, error)
	// takesBatches reports whether several values may share a run.
	takesBatches() bool
	// portable returns a model that needs no feed: its inputs are pixel_values, or some of [tokenInputs].
	portable() ([]byte, error)
	close() error
}

const safetensorsFile = "model.safetensors"

// onnxFiles are the places where repositories keep their ONNX form.
var onnxFiles = []string{"onnx/model.onnx", "model.onnx"}

// findBody takes the first form of the model that serves, or only the given file if there is one. It returns the file.
func findBody(ctx context.Context, files *source, s *settings, only string) (body, string, error) {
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
		case !isMissing(err) || only == file:
			return nil, "", err
		}
	}
	b, err := openBuiltBody(ctx, files, s)
	if err != nil && unsuited != nil {
		return nil, "", unsuited
	}
	return b, safetensorsFile, err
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
	file     *os.File
	model    *transformer.Model
	settings *settings
}

func openBuiltBody(ctx context.Context, files *source, s *settings) (body, error) {
	if err := s.config.Check(s.isImage()); err != nil {
		return nil, fmt.Errorf("it has no ONNX form (onnx/model.onnx or model.onnx), and %w; %s", err, howToExport(files, s))
	}
	path, err := files.path(ctx, safetensorsFile)
	if isMissing(err) {
		return nil, fmt.Errorf("%w; if its weights are in another form, %s", err, howToExport(files, s))
	}
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	weights, err := safetensors.Parse(file, info.Size())
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", safetensorsFile, err), file.Close())
	}
	return &builtBody{file, transformer.New(s.config, weights), s}, nil
}

func (b *builtBody) graph() ([]byte, error) {
	if b.settings.isImage() {
		return b.model.ImageGraph(b.settings.processor.Size.Y, b.settings.processor.Size.X)
	}
	return b.model.WordGraph(b.settings.head.needsFirstTokenOnly())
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
	return b.model.TokenGraph(b.settings.head.needsFirstTokenOnly())
}

func (b *builtBody) close() error { return b.file.Close() }
