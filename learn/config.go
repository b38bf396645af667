package learn

import (
	"cmp"
	"fmt"
	"maps"

	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/pipeline"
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
	// Mass is that of [enhance.Posterior], wherever it runs and Params does not set it.
	Mass float64
	// Options says how the rows reach the classifier. Its Method, Suspects, Clean, Known and Sample are not used.
	//
	// CLIP2LE trains on the training rows. By default the classifier gets the feature code beside the
	// features, if held-back rows show that the code helps; under [pipeline.FeatureCode], always. Under
	// [pipeline.BothCodes] enhancement works on both codes, and the classifier on the feature code without
	// the features. Under either, the method ensemble still keeps the features, and weighs the code itself.
	// A Backbone stays the caller's, to close after the model's last use.
	Options pipeline.Options
}

// Check reports an unknown task or method, or a setting out of range. [Fit] and [Evaluate] call it too.
func (c Config) Check() error {
	if _, err := c.method(); err != nil {
		return err
	}
	return cmp.Or(c.Options.HandOver.Check(), c.Options.Train.Check())
}

// posterior returns that method, with the settings of Params and the mass.
func (c Config) posterior() (enhance.Method, error) {
	method, err := enhance.New(posterior, c.Params)
	if err != nil {
		return nil, err
	}
	settings := method.(enhance.Posterior)
	settings.Mass = cmp.Or(settings.Mass, c.Mass)
	return settings, nil
}

func (c Config) handOver() pipeline.HandOver { return cmp.Or(c.Options.HandOver, pipeline.IfItHelps) }

// settings records, for a saved model, the choices that the pipeline does not know.
func (c Config) settings(method chosenMethod) map[string]string {
	settings := map[string]string{"task": string(c.Task), "method": method.Name}
	if !c.Options.NoRecode {
		settings["recoded"] = string(c.handOver())
	}
	if method.runsPosterior() && c.Options.LabelsAre != "" {
		settings["labels-are"] = string(c.Options.LabelsAre)
	}
	if method.runsPosterior() && c.Mass != 0 {
		settings["mass"] = fmt.Sprint(c.Mass)
	}
	maps.Copy(settings, c.Params)
	return settings
}

func badOption(format string, args ...any) *notice.Error {
	return notice.Errorf(notice.BadOption, format, args...)
}

func badData(format string, args ...any) *notice.Error {
	return notice.Errorf(notice.BadData, format, args...)
}
