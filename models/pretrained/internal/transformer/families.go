package transformer

// family says how one model_type differs from the others.
type family struct {
	// image is set for a vision transformer, which also normalises before each half of a block, and not after.
	image bool
	// prefix comes before every weight's name in a checkpoint that has a task's head.
	prefix string
	// epsilon is the default of layer_norm_eps.
	epsilon float64
	// countsFromPad says that positions start after the padding token's id, and not at 0.
	countsFromPad bool
	names         blockNames
}

// blockNames holds the names of one block's weights, each of which follows block and the block's number.
type blockNames struct {
	block                            string
	query, key, value, mix           string // Attention, and the layer that joins its heads.
	expand, shrink                   string // The feed-forward layers.
	attentionNorm, feedForwardNorm   string
	attentionScale, feedForwardScale string // LayerScale, if the family has it.
}

var (
	bertNames = blockNames{
		block: "encoder.layer.",
		query: "attention.self.query", key: "attention.self.key", value: "attention.self.value", mix: "attention.output.dense",
		expand: "intermediate.dense", shrink: "output.dense",
		attentionNorm: "attention.output.LayerNorm", feedForwardNorm: "output.LayerNorm",
	}
	distilBERTNames = blockNames{
		block: "transformer.layer.",
		query: "attention.q_lin", key: "attention.k_lin", value: "attention.v_lin", mix: "attention.out_lin",
		expand: "ffn.lin1", shrink: "ffn.lin2",
		attentionNorm: "sa_layer_norm", feedForwardNorm: "output_layer_norm",
	}
	vitNames = blockNames{
		block: "encoder.layer.",
		query: "attention.attention.query", key: "attention.attention.key", value: "attention.attention.value", mix: "attention.output.dense",
		expand: "intermediate.dense", shrink: "output.dense",
		attentionNorm: "layernorm_before", feedForwardNorm: "layernorm_after",
	}
	dinov2Names = blockNames{
		block: "encoder.layer.",
		query: "attention.attention.query", key: "attention.attention.key", value: "attention.attention.value", mix: "attention.output.dense",
		expand: "mlp.fc1", shrink: "mlp.fc2",
		attentionNorm: "norm1", feedForwardNorm: "norm2",
		attentionScale: "layer_scale1.lambda1", feedForwardScale: "layer_scale2.lambda1",
	}
)

var families = map[string]family{
	"bert":        {prefix: "bert.", epsilon: 1e-12, names: bertNames},
	"camembert":   {prefix: "roberta.", epsilon: 1e-12, names: bertNames, countsFromPad: true},
	"distilbert":  {prefix: "distilbert.", epsilon: 1e-12, names: distilBERTNames},
	"roberta":     {prefix: "roberta.", epsilon: 1e-12, names: bertNames, countsFromPad: true},
	"xlm-roberta": {prefix: "roberta.", epsilon: 1e-12, names: bertNames, countsFromPad: true},
	"dinov2":      {prefix: "dinov2.", epsilon: 1e-6, names: dinov2Names, image: true},
	"vit":         {prefix: "vit.", epsilon: 1e-12, names: vitNames, image: true},
}
