package tableenc

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/onnxgraph"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models"
	"github.com/clip2le/clip2le/models/pretrained"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/runtime"
)

// Hub reads each cell as text, "name: yes" or "name: no", with a pretrained sentence
// encoder, so that labels with related names get related values. The encoder runs
// only in Open. What remains, and is saved with a model, is [Width] numbers per label.
type Hub struct {
	// Repo is a repository on the Hugging Face hub, such as "Xenova/all-MiniLM-L6-v2", perhaps
	// with "@REVISION", or a local folder. It holds a tokenizer.json, and an ONNX file or the
	// safetensors of a BERT. Downloads use the cache and the HF_* variables of the hub's own client.
	Repo string
	// Runtime runs the models. Its Offline also forbids downloads from the hub.
	Runtime runtime.Options
}

// Open implements [Prior].
func (h Hub) Open(ctx context.Context, labels []string) (models.Frozen, error) {
	if len(labels) == 0 {
		return nil, errNoLabels
	}
	encoder, err := pretrained.Open(ctx, pretrained.Text, "hf:"+h.Repo, h.Runtime)
	if err != nil {
		return nil, err
	}
	defer encoder.Close()
	table, err := cellTable(ctx, encoder, labels)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", h.Repo, err)
	}
	return load(ctx, h.Runtime, len(labels), func(g *onnxgraph.Graph, rows onnxgraph.Value) onnxgraph.Value {
		sum := g.Op("MatMul", rows, g.Floats(table.Data, table.Rows, table.Cols))
		return g.OpWith("LayerNormalization", onnxgraph.Attrs{"epsilon": 1e-7}, sum, g.Floats(slices.Repeat([]float32{1}, Width)))
	})
}

// cellTable returns, for each label, what a yes in place of a no adds to the sum of a row's cells.
//
// Each answer's embeddings are centred over the labels, which removes what all the
// texts share and makes the sum for a row of noes zero. The answers are projected
// apart, because the plain difference of "name: yes" and "name: no" says little about the name.
func cellTable(ctx context.Context, encoder *pretrained.Encoder, labels []string) (*matrix.Dense, error) {
	const maxTokens = 64 // Of one cell.
	table := columnCodes(len(labels))
	for i, answer := range []struct {
		text string
		sign float32
	}{{": yes", 1}, {": no", -1}} {
		cells, err := encoder.EncodeNames(ctx, labels, answer.text, maxTokens)
		if err != nil {
			return nil, err
		}
		for label := range labels {
			cell := cells.Row(label)
			if kernel.Dot(cell, cell) == 0 {
				return nil, notice.Errorf(pretrained.BadModel, "the model gave a vector of length 0 for the name of label %d", label+1)
			}
			normalise(cell)
		}
		standardise(cells)
		projected := &matrix.Dense{}
		kernel.Mul(projected, cells, projection(cells.Cols, uint64(i)))
		kernel.Axpy(table.Data, answer.sign, projected.Data)
	}
	return table, nil
}

// columnCodes returns a short random vector per column. It tells apart labels whose
// names the encoder cannot, such as two in a script that its vocabulary lacks.
func columnCodes(labels int) *matrix.Dense {
	const length = 0.5 // Beside 1 for each of the two texts.
	codes, rng := matrix.NewDense(labels, Width), rand.New(rand.NewPCG(1, 0))
	for i := range codes.Data {
		codes.Data[i] = float32(rng.NormFloat64() * length / math.Sqrt(Width))
	}
	return codes
}

// standardise centres unit vectors, and scales them to a mean square length of 1.
func standardise(vectors *matrix.Dense) {
	const leastSpread = 0.01 // Below it the vectors are equal, and their rounding errors must stay small.
	kernel.CentreColumns(vectors)
	spread := math.Sqrt(float64(kernel.Dot(vectors.Data, vectors.Data)) / float64(vectors.Rows))
	kernel.Scale(vectors.Data, float32(1/max(spread, leastSpread)), vectors.Data)
}
