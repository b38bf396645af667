package enhance

import (
	"context"

	"github.com/clip2le/clip2le/train"
)

// Recode trains CLIP2LE on the features and labels of in, and returns every row's
// codes, for [Input.Codes], with the encoders that made them. The caller closes the
// encoders. If cfg has no seed, that of in is used.
func Recode(ctx context.Context, in Input, cfg train.Config) (*Codes, *train.Recoder, error) {
	if cfg.Seed == 0 {
		cfg.Seed = in.Seed
	}
	cfg.Checked = in.Checked
	recoder, err := train.Fit(ctx, in.Features, in.Labels, cfg)
	if err != nil {
		return nil, nil, err
	}
	return &Codes{Feature: recoder.FeatureCodes, Label: recoder.LabelCodes, HeldBack: recoder.HeldBack, Relevance: recoder.Relevance}, recoder, nil
}
