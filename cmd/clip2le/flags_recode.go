package main

import (
	"context"
	"reflect"
	"strings"

	"github.com/spf13/cobra"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/models"
	"github.com/clip2le/clip2le/tableenc"
	"github.com/clip2le/clip2le/train"
)

// recodeFlags choose CLIP2LE's encoders, and how they train.
type recodeFlags struct {
	runtime               runtimeFlags
	prior, priorLayer     string
	encoder, encoderLayer string
	objective, prototypes string
	otWeight              float64
	config                train.Config
}

func (f *recodeFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.prior, "prior", "builtin", "frozen table encoder under the label encoder: builtin, none, FILE.onnx, hf:REPO or a folder")
	flags.StringVar(&f.priorLayer, "prior-layer", "", "inner `tensor` of --prior FILE.onnx to use in place of its output")
	flags.StringVar(&f.encoder, "encoder", "mlp", "feature encoder: mlp, cnn, transformer, or a frozen FILE.onnx under an MLP")
	flags.StringVar(&f.encoderLayer, "encoder-layer", "", "inner `tensor` of --encoder FILE.onnx to use in place of its output")
	choice(cmd, &f.objective, "objective", "training objective", string(train.CLIP), string(train.Mask), string(train.Meta))
	choice(cmd, &f.prototypes, "prototypes", "prototypes: frozen, frozen with one for each label, or trained", "kmeans", "per-label", "learned")
	flags.BoolVar(&f.config.SampleWeights, "sample-weights", false, "learn a weight for each row's loss")
	flags.Float64Var(&f.otWeight, "ot-weight", train.DefaultOTWeight, "weight of the optimal transport term; 0 removes it")
	flags.Float64Var(&f.config.OTEpsilon, "ot-epsilon", 0, "Sinkhorn's entropic smoothing (default 0.05)")
	flags.IntVar(&f.config.OTRounds, "ot-rounds", 0, "Sinkhorn rounds (default 5)")
	flags.IntVar(&f.config.CodeWidth, "code-width", 0, "width of both codes (default: features plus labels, at most 32)")
	flags.IntVar(&f.config.Epochs, "epochs", 0, "most epochs of CLIP2LE (default: by the table's size)")
	flags.BoolVar(&f.config.NoEarlyStopping, "no-early-stopping", false, "hold no rows back, and train for all the epochs")
	flags.IntVar(&f.config.BatchSize, "batch-size", 0, "most rows in a step (default 256)")
	flags.Float64Var(&f.config.LearningRate, "learning-rate", 0, "AdamW's learning rate (default 0.002)")
	f.runtime.add(cmd)
	cmd.PreRunE = f.runtime.checkProvider
	completeWordsOrFiles(cmd, "prior", "builtin", "none")
	completeWordsOrFiles(cmd, "encoder", encoderNames...)
}

var encoderNames = []string{"mlp", "cnn", "transformer"}

// options checks the flags and reads no file. A FILE.onnx encoder is added later, by openBackbone.
func (f *recodeFlags) options(seed uint64) (opts clip2le.Options, err error) {
	opts.Seed, opts.Train = seed, f.config
	if opts.Runtime, err = f.runtime.options(); err != nil {
		return opts, err
	}
	if opts.Prior, err = tableenc.Parse(f.prior, f.priorLayer, opts.Runtime); err != nil {
		return opts, usageError{err}
	}
	opts.NoPrior = opts.Prior == nil
	switch name := strings.ToLower(f.encoder); {
	case isONNX(name):
	case f.encoderLayer != "":
		return opts, usagef("--encoder-layer needs --encoder FILE.onnx")
	case name == "cnn":
		opts.Train.Encoder = models.CNN{Runtime: opts.Runtime}
	case name == "transformer":
		opts.Train.Encoder = models.Transformer{Runtime: opts.Runtime}
	case strings.HasPrefix(name, "hf:"):
		return opts, usagef("--encoder takes no Hugging Face model; use --text COLUMNS --text-model %[1]s, or --image COLUMNS --image-model %[1]s", f.encoder)
	case name != "mlp":
		return opts, unknown("encoder", f.encoder, append(encoderNames, "FILE.onnx"))
	}
	opts.Train.Objective, opts.Train.LearnedPrototypes = train.Objective(f.objective), f.prototypes == "learned"
	opts.Train.PrototypePerLabel = f.prototypes == "per-label"
	opts.Train.OTWeight = &f.otWeight
	if err := opts.Train.Check(); err != nil {
		return opts, usageError{err}
	}
	return opts, nil
}

// atDefaults reports whether no flag shows a wish for CLIP2LE itself.
func (f *recodeFlags) atDefaults() bool {
	parts := f.prior == "builtin" && f.encoder == "mlp" && f.objective == string(train.CLIP) && f.prototypes == "kmeans"
	return parts && f.otWeight == train.DefaultOTWeight && reflect.ValueOf(f.config).IsZero()
}

// openBackbone sets opts.Backbone if the encoder is a file. The caller calls release after the run.
func (f *recodeFlags) openBackbone(ctx context.Context, opts *clip2le.Options, table *dataset.Table) (release func(), err error) {
	if !isONNX(f.encoder) {
		return func() {}, nil
	}
	shape := table.Schema.Shape
	if _, features := table.Features.Dims(); shape == nil {
		shape = []int{features}
	}
	backbone, err := models.OpenONNX(ctx, f.encoder, models.FileOptions{Shape: shape, Layer: f.encoderLayer, Runtime: opts.Runtime})
	if err != nil {
		return nil, err
	}
	opts.Backbone = backbone
	return func() { backbone.Close() }, nil
}

// inputs lists the files that the flags may name, which no output may replace.
func (f *recodeFlags) inputs() []string { return []string{f.prior, f.encoder, f.runtime.library} }

func isONNX(path string) bool { return strings.HasSuffix(strings.ToLower(path), ".onnx") }
