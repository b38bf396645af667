package tokenizer

import (
	"encoding/json"
	"fmt"
)

// Settings is the part of tokenizer_config.json that the transformers library puts before tokenizer.json.
type Settings struct {
	Class        string `json:"tokenizer_class"`
	Lower        *bool  `json:"do_lower_case"`
	StripAccents *bool  `json:"strip_accents"`
	Chinese      *bool  `json:"tokenize_chinese_chars"`
	PrefixSpace  *bool  `json:"add_prefix_space"`
}

// Apply returns the content of a tokenizer.json with the settings written into it.
func (s Settings) Apply(content []byte) ([]byte, error) {
	// These classes belong to no model, and take the file as it is.
	if s == (Settings{}) || s.Class == "PreTrainedTokenizerFast" || s.Class == "TokenizersBackend" {
		return content, nil
	}
	var parts map[string]json.RawMessage
	if err := json.Unmarshal(content, &parts); err != nil {
		return nil, fmt.Errorf("not a tokenizer's file: %w", err)
	}
	bert := overwrite(parts, "normalizer", "BertNormalizer",
		map[string]*bool{"lowercase": s.Lower, "strip_accents": s.StripAccents, "handle_chinese_chars": s.Chinese})
	byteLevel := overwrite(parts, "pre_tokenizer", "ByteLevel", map[string]*bool{"add_prefix_space": s.PrefixSpace})
	if !bert && !byteLevel {
		return content, nil
	}
	return json.Marshal(parts)
}

// overwrite sets the switches that are not nil in a part of the file, if that is of the given type.
func overwrite(parts map[string]json.RawMessage, name, partType string, switches map[string]*bool) (changed bool) {
	var part map[string]any
	if json.Unmarshal(parts[name], &part) != nil || part["type"] != partType {
		return false
	}
	for key, on := range switches {
		if on != nil && part[key] != *on {
			part[key], changed = *on, true
		}
	}
	parts[name], _ = json.Marshal(part) // It came from JSON.
	return changed
}
