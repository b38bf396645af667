package experiment

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/pipeline"
	"github.com/clip2le/clip2le/tableenc"
	"github.com/clip2le/clip2le/train"
)

// trainingKey is all that decides CLIP2LE's codes, besides the table and the seed.
type trainingKey struct {
	Encoder, Prior, Runtime string
	Config                  train.Config
}

func (r Recipe) handOver() pipeline.HandOver { return cmp.Or(r.HandOver, pipeline.BothCodes) }

// config returns the settings of the one training that all methods share.
func (r Recipe) config() train.Config {
	r.Train.StopIfUseless = r.handOver() == pipeline.IfItHelps
	return r.Train
}

// key describes the recipe's training on t. A prior from a file or a hub can change under
// its name, so it is known by what it makes of the table's first label rows.
func (r Recipe) key(ctx context.Context, t *dataset.Table, s *session) (*trainingKey, error) {
	key := &trainingKey{
		Encoder: fmt.Sprintf("%T", r.Train.Encoder), Prior: fmt.Sprintf("%T", r.Prior), Config: r.config(),
		Runtime: fmt.Sprint(s.Runtime.Library, " ", s.Runtime.Provider),
	}
	if _, embedded := r.Prior.(tableenc.Builtin); embedded || r.Prior == nil {
		return key, nil
	}
	prior, err := r.Prior.Open(ctx, t.Schema.Labels)
	if err != nil {
		return nil, fmt.Errorf("prior: %w", err)
	}
	defer prior.Close()
	const probed = 16
	probe := t.Labels.Slice(0, min(t.Labels.Rows, probed)).Clone()
	for k, v := range probe.Data {
		if v != 1 {
			probe.Data[k] = 0
		}
	}
	encoded, err := prior.Encode(ctx, probe)
	if err != nil {
		return nil, fmt.Errorf("prior: %w", err)
	}
	hash := sha256.New()
	hashMatrices(hash, encoded)
	key.Prior = fmt.Sprintf("%x", hash.Sum(nil))
	return key, nil
}
