package pretrained

import (
	"cmp"
	"context"
	"fmt"

	"github.com/clip2le/clip2le/models/pretrained/internal/tokenizer"
	"github.com/clip2le/clip2le/models/pretrained/internal/transformer"
)

const (
	tokenizerFile         = "tokenizer.json"
	tokenizerSettingsFile = "tokenizer_config.json"
	wholeModelFile        = "config_sentence_transformers.json"
)

// firstModuleFiles are the names that sentence-transformers tries for the settings of its first module.
var firstModuleFiles = []string{
	"sentence_bert_config.json", "sentence_roberta_config.json", "sentence_distilbert_config.json", "sentence_camembert_config.json",
	"sentence_albert_config.json", "sentence_xlm-roberta_config.json", "sentence_xlnet_config.json",
}

// usualMaxTokens is BERT's length, for a model that states none.
const usualMaxTokens = 512

// readTextSettings finds the length, case, prompt and pooling as sentence-transformers does.
func readTextSettings(ctx context.Context, want Identity, files *source) (*settings, error) {
	s := &settings{recipe: want.Recipe}
	if err := files.readOptional(ctx, "config.json", &s.config); err != nil {
		return nil, err
	}
	vocabulary, err := files.read(ctx, tokenizerFile)
	switch {
	case isUnavailable(err) && s.config.IsImage():
		return nil, fmt.Errorf("this %s model reads images, not text", s.config.Family)
	case isMissing(err) && s.config.Family != "":
		return nil, fmt.Errorf("%w; %s", err, howToExport(files, s))
	case err != nil:
		return nil, err
	}
	var modules []module
	if err := files.readOptional(ctx, "modules.json", &modules); err != nil {
		return nil, err
	}
	stated, err := readStatedSettings(ctx, files, len(modules) > 0, s.recipe)
	if err != nil {
		return nil, err
	}
	if vocabulary, err = stated.tokenizer.Apply(vocabulary); err != nil {
		return nil, fmt.Errorf("%s: %w", tokenizerFile, err)
	}
	r := textReader{
		maxTokens: stated.maxTokens(s.config), oneWindow: s.recipe == cutRecipe,
		lower: stated.Lower, prompt: cmp.Or(want.Prompt, stated.Prompts[stated.PromptName]),
	}
	if r.tokenizer, err = tokenizer.Parse(vocabulary); err != nil {
		return nil, fmt.Errorf("%s: %w", tokenizerFile, err)
	}
	if s.head, err = readHead(ctx, files, modules, s.recipe); err != nil {
		return nil, err
	}
	if s.recipe != cutRecipe {
		if err := stated.follow(&r, &s.head); err != nil {
			return nil, err
		}
	}
	s.reader = r
	s.metadata = map[string]string{
		tokenizerFile: string(vocabulary), "max_tokens": fmt.Sprint(r.maxTokens), "prompt": r.prompt, "lower_case": fmt.Sprint(r.lower),
	}
	return s, nil
}

// statedSettings holds what the files of sentence-transformers and of the tokenizer say.
type statedSettings struct {
	// From [wholeModelFile].
	Prompts    map[string]string `json:"prompts"`
	PromptName string            `json:"default_prompt_name"`
	KeptValues int               `json:"truncate_dim"`
	// From one of [firstModuleFiles].
	SentenceTokens int  `json:"max_seq_length"`
	Lower          bool `json:"do_lower_case"`

	tokenizer tokenizerSettings
}

// tokenizerSettings is a [tokenizerSettingsFile].
type tokenizerSettings struct {
	tokenizer.Settings
	Tokens  float64 `json:"model_max_length"`
	CutSide string  `json:"truncation_side"`
}

func readStatedSettings(ctx context.Context, files *source, hasModules bool, recipe int) (stated statedSettings, err error) {
	var first firstModule
	if hasModules {
		names := firstModuleFiles
		if recipe == cutRecipe {
			names = names[:1]
		}
		for i := 0; i < len(names) && first == nil && err == nil; i++ {
			err = cmp.Or(files.readOptional(ctx, names[i], &stated), files.readOptional(ctx, names[i], &first))
		}
		if err := cmp.Or(err, files.readOptional(ctx, wholeModelFile, &stated)); err != nil {
			return stated, err
		}
	}
	if recipe == cutRecipe {
		if stated.SentenceTokens <= 0 {
			err = files.readOptional(ctx, tokenizerSettingsFile, &stated.tokenizer)
		}
		stated.tokenizer = tokenizerSettings{Tokens: stated.tokenizer.Tokens}
		return stated, err
	}
	if err := files.readOptional(ctx, tokenizerSettingsFile, &stated.tokenizer); err != nil {
		return stated, err
	}
	return stated, first.override(&stated)
}

// maxTokens returns the length of a window.
func (s statedSettings) maxTokens(config transformer.Config) int {
	const unlimited = 1e6 // A tokenizer with no limit states 1e30.
	tokens, positions := s.SentenceTokens, config.MaxTokens()
	if tokens <= 0 && s.tokenizer.Tokens < unlimited {
		tokens = int(s.tokenizer.Tokens)
	}
	if tokens <= 0 {
		return cmp.Or(positions, usualMaxTokens)
	}
	return min(tokens, cmp.Or(positions, tokens))
}

// follow applies the settings that [cutRecipe] leaves unread.
func (s statedSettings) follow(r *textReader, h *head) error {
	prompt := len(r.promptTokens())
	_, hasPrompt := s.Prompts[s.PromptName]
	side := cmp.Or(s.tokenizer.CutSide, r.tokenizer.CutSide())
	switch {
	case s.PromptName != "" && !hasPrompt:
		return fmt.Errorf("its default_prompt_name %q is not among its prompts", s.PromptName)
	case s.KeptValues < 0:
		return fmt.Errorf("its truncate_dim is %d", s.KeptValues)
	case side != "left" && side != "right":
		return fmt.Errorf("its truncation_side %q is neither left nor right", side)
	case prompt >= r.room():
		return fmt.Errorf("the prompt has %d tokens, which leaves no room for a text in the %d that the model reads", prompt, r.maxTokens)
	}
	r.keepEnd = side == "left"
	h.keptValues = s.KeptValues
	if h.withoutPrompt && r.prompt != "" {
		r.unpooled = r.tokenizer.Leading() + prompt
		h.unpooled = r.unpooled
	}
	return nil
}
