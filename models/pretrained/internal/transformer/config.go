// Package transformer builds the ONNX graphs of pretrained encoders of the BERT and
// ViT families from their config.json and model.safetensors. All share one block.
package transformer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Config is the part of a model's config.json that decides its graph.
type Config struct {
	Family     string  `json:"model_type"`
	Width      int     `json:"hidden_size"`
	Layers     int     `json:"num_hidden_layers"`
	Heads      int     `json:"num_attention_heads"`
	Activation string  `json:"hidden_act"`
	Epsilon    float64 `json:"layer_norm_eps"`

	// Positions is the size of a text model's table of positions.
	Positions    int    `json:"max_position_embeddings"`
	PositionKind string `json:"position_embedding_type"`
	PadID        int    `json:"pad_token_id"`
	IsDecoder    bool   `json:"is_decoder"`

	// SwiGLU is the gated feed-forward layer of the largest DINOv2.
	SwiGLU bool `json:"use_swiglu_ffn"`

	// DistilBERT's names for four of the above.
	DistilWidth      int    `json:"dim"`
	DistilLayers     int    `json:"n_layers"`
	DistilHeads      int    `json:"n_heads"`
	DistilActivation string `json:"activation"`
}

// withDefaults fills in what a file leaves out or names otherwise.
func (c Config) withDefaults() Config {
	c.Width = cmp.Or(c.Width, c.DistilWidth)
	c.Layers = cmp.Or(c.Layers, c.DistilLayers)
	c.Heads = cmp.Or(c.Heads, c.DistilHeads)
	c.Activation = cmp.Or(c.Activation, c.DistilActivation, "gelu")
	c.Epsilon = cmp.Or(c.Epsilon, families[c.Family].epsilon)
	return c
}

// IsImage reports whether the model is of a known family that reads images.
func (c Config) IsImage() bool { return families[c.Family].image }

// Depth returns the number of layers.
func (c Config) Depth() int { return c.withDefaults().Layers }

// MaxTokens returns how many tokens a text model has positions for, or 0 if the file does not say.
func (c Config) MaxTokens() int { return max(0, c.Positions-c.firstPosition()) }

// firstPosition is the row of the table of positions that the first token takes.
func (c Config) firstPosition() int {
	if families[c.Family].countsFromPad || c.Family == "mpnet" {
		return c.PadID + 1
	}
	return 0
}

// Check says why no graph can be built for the model, as an encoder of images or else of text.
func (c Config) Check(image bool) error {
	c = c.withDefaults()
	f, known := families[c.Family]
	_, knownActivation := activations[c.Activation]
	switch {
	case !known || f.image != image:
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(families)), func(name string) bool { return families[name].image != image })
		return fmt.Errorf("its model_type %q is not one that is built from safetensors (%s)", c.Family, strings.Join(names, ", "))
	case c.Width <= 0 || c.Layers <= 0 || c.Heads <= 0 || c.Width%c.Heads != 0:
		return fmt.Errorf("its config.json gives %d layers of width %d with %d heads", c.Layers, c.Width, c.Heads)
	case !knownActivation:
		return fmt.Errorf("its activation %q is not supported", c.Activation)
	case c.PositionKind != "" && c.PositionKind != "absolute":
		return fmt.Errorf("its positions of the type %q are not supported", c.PositionKind)
	case c.IsDecoder:
		return fmt.Errorf("it is a decoder of the type %s", c.Family)
	case c.SwiGLU:
		return fmt.Errorf("the gated feed-forward layers of this %s are not supported", c.Family)
	}
	return nil
}
