package learn

import (
	"cmp"
	"fmt"
	"maps"

	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/models"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/pipeline"
	"github.com/clip2le/clip2le/runtime"
	"github.com/clip2le/clip2le/tableenc"
	"github.com/clip2le/clip2le/train"
)

// Config says what to train.
type Config struct {
	// Task is required.
	Task Task
	// Method is a name from [Methods], by default the first. For [MultiLabel] and [Classify] it may be
	// that of an enhancement method: the network's loss then gains 0.15 times the cross-entropy
	// to that method's distributions.
	Method string
	// Params holds the settings of an enhancement method, as [enhance.New] takes them.
	Params map[string]string
	// LabelsAre and Mass are those of [enhance.Posterior], wherever it runs and Params does not set them.
	LabelsAre enhance.LabelKind
	Mass      float64
	// Recode, if not nil, trains CLIP2LE on the training rows. A zero seed in it means Seed. The classifier
	// gets the feature code beside the features, if held-back rows show that the code helps.
	Recode *train.Config
	// HandOver may be [pipeline.FeatureCode], to give it that code whether or not it helps. Under [pipeline.BothCodes]
	// enhancement works on both codes, and the classifier on the feature code without the features.
	// Under either, the method ensemble still keeps the features, and weighs the code itself.
	HandOver pipeline.HandOver
	// Prior is the frozen table encoder under CLIP2LE's label encoder, unless Recode holds an open one.
	// The default is the built-in one, where ONNX Runtime can be had. NoPrior leaves it out.
	Prior   tableenc.Prior
	NoPrior bool
	// Backbone, if not nil, is a frozen network whose output takes the place of the features, with
	// or without CLIP2LE. It stays the caller's, to close after the model's last use.
	Backbone models.Frozen
	// TextModel and ImageModel name the pretrained encoders of a table's text and image columns, as in clip2le.Options.
	TextModel, ImageModel string
	// TextPrompt comes before each text, as in clip2le.Options.
	TextPrompt string
	// Seed fixes every random choice.
	Seed uint64
	// Runtime says where the default prior and the pretrained encoders run.
	Runtime runtime.Options
}

// Check reports an unknown task or method, or a setting out of range. [Fit] and [Evaluate] call it too.
func (c Config) Check() error {
	if _, err := c.method(); err != nil {
		return err
	}
	if _, err := enhance.New(posterior, c.posteriorParams(nil)); err != nil {
		return err
	}
	if err := c.HandOver.Check(); err != nil {
		return err
	}
	if c.Recode == nil {
		return nil
	}
	return c.Recode.Check()
}

// posteriorParams returns params with what the config says of the labels.
func (c Config) posteriorParams(params map[string]string) map[string]string {
	all := make(map[string]string)
	if c.LabelsAre != "" {
		all["labels-are"] = string(c.LabelsAre)
	}
	if c.Mass != 0 {
		all["mass"] = fmt.Sprint(c.Mass)
	}
	maps.Copy(all, params)
	return all
}

func (c Config) pipelineOptions() pipeline.Options {
	opts := pipeline.Options{
		NoRecode: c.Recode == nil, Prior: c.Prior, NoPrior: c.NoPrior, Backbone: c.Backbone,
		TextModel: c.TextModel, ImageModel: c.ImageModel, TextPrompt: c.TextPrompt, Seed: c.Seed, Runtime: c.Runtime,
	}
	if c.Recode != nil {
		opts.Train = *c.Recode
		opts.Train.StopIfUseless = opts.Train.StopIfUseless || c.handOver() == pipeline.IfItHelps
	}
	return opts
}

func (c Config) handOver() pipeline.HandOver { return cmp.Or(c.HandOver, pipeline.IfItHelps) }

// settings records, for a saved model, the choices that the pipeline does not know.
func (c Config) settings(method chosenMethod) map[string]string {
	settings := map[string]string{"task": string(c.Task), "method": method.Name}
	if c.Recode != nil {
		settings["recoded"] = string(c.handOver())
	}
	maps.Copy(settings, method.params)
	return settings
}

func badOption(format string, args ...any) *notice.Error {
	return notice.Errorf(notice.BadOption, format, args...)
}

func badData(format string, args ...any) *notice.Error {
	return notice.Errorf(notice.BadData, format, args...)
}
