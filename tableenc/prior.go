// Package tableenc holds the frozen table encoders that CLIP2LE puts under its
// label encoder: label rows in, [Width] values out.
//
// [Builtin] is a small pre-trained encoder that ships with the package, [Hub] reads
// cells as text with a sentence encoder, and [File] runs a user's own ONNX model.
// Any other [Prior] serves as well.
package tableenc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/clip2le/clip2le/models"
	"github.com/clip2le/clip2le/models/pretrained"
	"github.com/clip2le/clip2le/runtime"
)

// Width is the number of values that this package's priors give per row. Another [Prior] may give any number.
const Width = 256

// Prior is a pretrained table encoder.
type Prior interface {
	// Open prepares the prior for rows with the named labels. A row's cells are
	// 0, 1, or 0.5 for unknown. The caller closes the result.
	Open(ctx context.Context, labels []string) (models.Frozen, error)
}

var (
	_ Prior = Builtin{}
	_ Prior = Hub{}
	_ Prior = File{}
)

var errNoLabels = errors.New("a prior needs at least one label")

// Parse returns the prior that spec names: "builtin" (or ""), "none", "FILE.onnx",
// "hf:REPO", or a folder with a sentence encoder. For "none" the result is nil.
// layer is [File.Layer], and must be empty for the others. Nothing is loaded yet.
func Parse(spec, layer string, rt runtime.Options) (Prior, error) {
	var prior Prior
	switch repo, onHub := strings.CutPrefix(spec, "hf:"); {
	case spec == "none":
	case spec == "builtin" || spec == "":
		prior = Builtin{Runtime: rt}
	case onHub && !pretrained.IsName(repo):
		return nil, fmt.Errorf("prior %q names no repository; write it like hf:Xenova/all-MiniLM-L6-v2", spec)
	case onHub || isFolder(spec):
		prior = Hub{Repo: repo, Runtime: rt}
	case strings.EqualFold(filepath.Ext(spec), ".onnx"):
		return File{Path: spec, Layer: layer, Runtime: rt}, nil
	default:
		return nil, fmt.Errorf("unknown prior %q; use builtin, none, FILE.onnx, hf:REPO, or a folder that exists", spec)
	}
	if layer != "" {
		return nil, fmt.Errorf("the layer %q can only be taken from a prior that is an .onnx file", layer)
	}
	return prior, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
