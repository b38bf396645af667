package pretrained

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// firstModule is one of [firstModuleFiles]: the arguments of sentence-transformers' class Transformer.
type firstModule map[string]json.RawMessage

// override takes the arguments that go before the tokenizer's own file. It refuses by name those that would change a vector in another way.
func (m firstModule) override(stated *statedSettings) error {
	var callTokens int // It overrules every other length.
	for _, name := range slices.Sorted(maps.Keys(m)) {
		supported := true
		switch value := m[name]; name {
		case "tokenizer_args", "processor_kwargs":
			supported = stated.takeTokenizerArguments(value)
		case "processing_kwargs":
			callTokens, supported = callLength(value)
		case "model_args", "model_kwargs":
			supported = hasOnly(value, "dtype", "torch_dtype", "attn_implementation", "add_pooling_layer", "trust_remote_code")
		case "config_args", "config_kwargs":
			supported = hasOnly(value, "trust_remote_code")
		case "modality_config":
			supported = readsTokenStates(value)
		case "transformer_task":
			supported = string(value) == `"feature-extraction"`
		case "module_output_name":
			supported = string(value) == `"token_embeddings"`
		case "tokenizer_name_or_path":
			supported = string(value) == "null"
		}
		if !supported {
			return fmt.Errorf("its sentence-transformers setting %s is not supported with the value %s", name, bytes.Join(bytes.Fields(m[name]), []byte(" ")))
		}
	}
	stated.SentenceTokens = cmp.Or(callTokens, stated.SentenceTokens)
	return nil
}

// hasOnly reports whether value is an object with no other keys than these, or null.
func hasOnly(value json.RawMessage, keys ...string) bool {
	var object map[string]json.RawMessage
	err := json.Unmarshal(value, &object)
	maps.DeleteFunc(object, func(key string, _ json.RawMessage) bool { return slices.Contains(keys, key) })
	return err == nil && len(object) == 0
}

func (s *statedSettings) takeTokenizerArguments(value json.RawMessage) (supported bool) {
	var given tokenizerSettings
	if json.Unmarshal(value, &given) != nil || json.Unmarshal(value, &s.tokenizer) != nil {
		return false
	}
	if given.Tokens > 0 { // It overrules max_seq_length.
		s.SentenceTokens = 0
	}
	return hasOnly(value, "model_max_length", "truncation_side", "do_lower_case", "strip_accents", "tokenize_chinese_chars", "add_prefix_space",
		"padding_side", "use_fast", "trust_remote_code")
}

// callLength returns the length, or 0, among the arguments of each call of the tokenizer.
func callLength(value json.RawMessage) (tokens int, supported bool) {
	var kinds struct{ Common, Text json.RawMessage }
	if json.Unmarshal(value, &kinds) != nil {
		return 0, false
	}
	for _, arguments := range []json.RawMessage{kinds.Text, kinds.Common} { // The common ones count last.
		if arguments == nil {
			continue
		}
		var call struct {
			Tokens int `json:"max_length"`
		}
		if json.Unmarshal(arguments, &call) != nil || !hasOnly(arguments, "max_length", "truncation", "padding") {
			return 0, false
		}
		tokens = cmp.Or(call.Tokens, tokens)
	}
	return tokens, true
}

// readsTokenStates reports whether plain text goes through the model to its last states, with no chat template.
func readsTokenStates(value json.RawMessage) bool {
	var modalities map[string]struct {
		Method string `json:"method"`
		Output string `json:"method_output_name"`
	}
	err := json.Unmarshal(value, &modalities)
	_, isChat := modalities["message"]
	return err == nil && !isChat && modalities["text"].Method == "forward" && modalities["text"].Output == "last_hidden_state"
}
