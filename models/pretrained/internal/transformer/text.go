package transformer

import (
	"fmt"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/matrix"
)

const wordTable = "embeddings.word_embeddings.weight"

// Words returns the table's row for each token. The table is most of a model,
// and a text needs little of it, so it stays on disk.
func (m *Model) Words(ids []int64) (*matrix.Dense, error) {
	table, err := m.tensor(wordTable, free, m.config.Width)
	if err != nil {
		return nil, err
	}
	words := matrix.NewDense(len(ids), m.config.Width)
	for i, id := range ids {
		if id < 0 || id >= int64(table.Shape[0]) {
			return nil, fmt.Errorf("the tokenizer gave token %d, but the model knows %d; they do not belong together", id, table.Shape[0])
		}
		if err := table.ReadAt(words.Row(i), int(id)*words.Cols); err != nil {
			return nil, err
		}
	}
	return words, nil
}

// WordGraph returns a graph from the [Model.Words] of equally long texts, [n, tokens, width], to their states.
func (m *Model) WordGraph(wanted Outputs) ([]byte, error) {
	b := m.newBuilder()
	words := b.Input("inputs_embeds", onnxgraph.Float, onnxgraph.Batch, -2, m.config.Width)
	return b.finish(b.blocks(b.embed(words), "", wanted)...)
}

// TokenGraph is [Model.WordGraph] for other programs: it takes input_ids and attention_mask, padded on the right.
func (m *Model) TokenGraph(wanted Outputs) ([]byte, error) {
	b := m.newBuilder()
	ids := b.Input("input_ids", onnxgraph.Int64, onnxgraph.Batch, -2)
	isText := b.OpWith("Cast", onnxgraph.Attrs{"to": onnxgraph.Bool}, b.Input("attention_mask", onnxgraph.Int64, onnxgraph.Batch, -2))
	const never = -1e30 // A score that softmax turns into 0.
	mask := b.Op("Unsqueeze", b.Op("Where", isText, b.Scalar(0), b.Scalar(never)), b.Ints(1, 2))
	words := b.Op("Gather", b.constant(b.read(wordTable, free, m.config.Width)), ids)
	return b.finish(b.blocks(b.embed(words), mask, wanted)...)
}

// embed adds to each word its position, and the type of a first sentence.
func (b *builder) embed(words onnxgraph.Value) onnxgraph.Value {
	const typeTable = "embeddings.token_type_embeddings.weight"
	positions := b.read("embeddings.position_embeddings.weight", free, b.config.Width)
	if b.has(typeTable) {
		if types := b.read(typeTable, free, b.config.Width); b.err == nil {
			kernel.AddBias(positions, types.Row(0))
		}
	}
	first := b.Ints(b.config.firstPosition())
	end := b.Op("Add", first, b.OpWith("Shape", onnxgraph.Attrs{"start": 1, "end": 2}, words))
	return b.norm("embeddings.LayerNorm", b.Op("Add", words, b.Op("Slice", b.constant(positions), first, end)))
}
