package pretrained

import (
	"context"
	"fmt"

	"github.com/clip2le/clip2le/models/picture"
	"github.com/clip2le/clip2le/models/pretrained/internal/transformer"
)

// settings is what a model's small files say. They are read first, so that a refusal comes before the large download.
type settings struct {
	recipe int
	config transformer.Config
	reader reader
	head   head
	// processor is nil for text.
	processor *picture.Processor
	// metadata tells another program how to feed the exported encoder.
	metadata map[string]string
}

func (s *settings) isImage() bool { return s.processor != nil }

// innerLayers returns those whose states the body should give beside its last.
func (s *settings) innerLayers() []int {
	if s.isImage() || s.recipe == cutRecipe {
		return nil
	}
	return innerLayers(s.config.Depth())
}

func readSettings(ctx context.Context, want Identity, files *source) (*settings, error) {
	switch want.Kind {
	case Text:
		return readTextSettings(ctx, want, files)
	case Image:
		return readImageSettings(ctx, want.Recipe, files)
	}
	return nil, fmt.Errorf("there is no encoder of the kind %q", want.Kind)
}

// classTokenFamilies sum up an image in their first token. The others' tokens are averaged.
var classTokenFamilies = map[string]bool{"vit": true, "deit": true, "dinov2": true, "dinov2_with_registers": true, "clip_vision_model": true}

func readImageSettings(ctx context.Context, recipe int, files *source) (*settings, error) {
	const file = "preprocessor_config.json"
	s := &settings{recipe: recipe}
	if err := files.readOptional(ctx, "config.json", &s.config); err != nil {
		return nil, err
	}
	content, err := files.read(ctx, file)
	if files.lacks(err) {
		return nil, fmt.Errorf("it has no %s, so it is no image encoder of the transformers library; name one such as %s, "+
			"or a folder with your own model.onnx and such a file to give its size and scale", file, DefaultImage)
	}
	if err != nil {
		return nil, err
	}
	if s.processor, err = picture.ParseProcessor(content); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	s.reader = imageReader{s.processor, picture.DecodeRaw}
	if recipe != cutRecipe {
		s.reader = imageReader{s.processor, picture.Decode}
		if err := picture.CheckProcessor(content); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
	}
	s.metadata = map[string]string{file: string(content)}
	s.head.modes = []string{meanPooling}
	if classTokenFamilies[s.config.Family] {
		s.head.modes = []string{classPooling}
	}
	return s, nil
}
