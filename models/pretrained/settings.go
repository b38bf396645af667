package pretrained

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/clip2le/clip2le/models/picture"
	"github.com/clip2le/clip2le/models/pretrained/internal/tokenizer"
	"github.com/clip2le/clip2le/models/pretrained/internal/transformer"
)

// settings is what a model's small files say. They are read first, so that a refusal comes before the large download.
type settings struct {
	config transformer.Config
	reader reader
	head   head
	// processor is nil for text.
	processor *picture.Processor
	// metadata tells another program how to feed the exported encoder.
	metadata map[string]string
}

func (s *settings) isImage() bool { return s.processor != nil }

func readSettings(ctx context.Context, kind string, files *source) (*settings, error) {
	switch kind {
	case Text:
		return readTextSettings(ctx, files)
	case Image:
		return readImageSettings(ctx, files)
	}
	return nil, fmt.Errorf("there is no encoder of the kind %q", kind)
}

// classTokenFamilies sum up an image in their first token. The others' tokens are averaged.
var classTokenFamilies = map[string]bool{"vit": true, "deit": true, "dinov2": true, "dinov2_with_registers": true, "clip_vision_model": true}

func readImageSettings(ctx context.Context, files *source) (*settings, error) {
	const file = "preprocessor_config.json"
	s := &settings{}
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
	s.reader = imageReader{s.processor}
	s.metadata = map[string]string{file: string(content)}
	s.head.modes = []string{meanPooling}
	if classTokenFamilies[s.config.Family] {
		s.head.modes = []string{classPooling}
	}
	return s, nil
}

func readTextSettings(ctx context.Context, files *source) (*settings, error) {
	const file = "tokenizer.json"
	s := &settings{}
	if err := files.readOptional(ctx, "config.json", &s.config); err != nil {
		return nil, err
	}
	content, err := files.read(ctx, file)
	if isMissing(err) && s.config.IsImage() {
		return nil, fmt.Errorf("this %s model reads images, not text", s.config.Family)
	}
	if isMissing(err) && s.config.Family != "" {
		return nil, fmt.Errorf("%w; %s", err, howToExport(files, s))
	}
	if err != nil {
		return nil, err
	}
	r := textReader{}
	if r.tokenizer, err = tokenizer.Parse(content); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	modules, err := readModules(ctx, files)
	if err != nil {
		return nil, err
	}
	if err := r.readSettings(ctx, files, s.config, len(modules) > 0); err != nil {
		return nil, err
	}
	if s.head, err = readHead(ctx, files, modules); err != nil {
		return nil, err
	}
	s.reader = r
	s.metadata = map[string]string{file: string(content), "max_tokens": fmt.Sprint(r.maxTokens), "prompt": r.prompt}
	return s, nil
}

// module is one step of a sentence-transformers model.
type module struct{ Type, Path string }

// class returns the Python class without its package, which differs between releases.
func (m module) class() string { return m.Type[strings.LastIndex(m.Type, ".")+1:] }

func (m module) file(name string) string { return path.Join(m.Path, name) }

func readModules(ctx context.Context, files *source) ([]module, error) {
	var modules []module
	err := files.readOptional(ctx, "modules.json", &modules)
	return modules, err
}

// usualMaxTokens is BERT's length, for a model that states none.
const usualMaxTokens = 512

// readSettings finds the length, case and prompt as sentence-transformers does.
func (r *textReader) readSettings(ctx context.Context, files *source, config transformer.Config, hasModules bool) error {
	var found struct {
		SentenceTokens int               `json:"max_seq_length"`
		Lower          bool              `json:"do_lower_case"`
		Prompts        map[string]string `json:"prompts"`
		PromptName     string            `json:"default_prompt_name"`
	}
	if hasModules {
		for _, file := range []string{"sentence_bert_config.json", "config_sentence_transformers.json"} {
			if err := files.readOptional(ctx, file, &found); err != nil {
				return err
			}
		}
	}
	r.lower = found.Lower
	r.prompt = found.Prompts[found.PromptName]
	r.maxTokens = found.SentenceTokens
	if r.maxTokens <= 0 {
		var stated struct {
			Tokens float64 `json:"model_max_length"`
		}
		if err := files.readOptional(ctx, "tokenizer_config.json", &stated); err != nil {
			return err
		}
		const unlimited = 1e6 // A tokenizer with no limit states 1e30.
		if stated.Tokens > 0 && stated.Tokens < unlimited {
			r.maxTokens = int(stated.Tokens)
		}
	}
	positions := config.MaxTokens()
	if r.maxTokens <= 0 {
		r.maxTokens = cmp.Or(positions, usualMaxTokens)
	}
	if positions != 0 {
		r.maxTokens = min(r.maxTokens, positions)
	}
	return nil
}
