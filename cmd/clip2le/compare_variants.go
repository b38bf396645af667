package main

import (
	"slices"
	"strings"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/compare"
	"github.com/clip2le/clip2le/dataset"
)

// comparePlan is one variant, with one value for each flag.
type comparePlan struct {
	// choices holds its value of each flag that has a list.
	choices  []string
	data     dataFlags
	recode   recodeFlags
	opts     clip2le.Options
	baseline bool
}

// compareAxis is a flag that may hold a list.
type compareAxis struct {
	flag  string
	value func(*comparePlan) *string
}

var (
	modelAxes = []compareAxis{
		{"text-model", func(p *comparePlan) *string { return &p.data.textModel }},
		{"image-model", func(p *comparePlan) *string { return &p.data.imageModel }},
	}
	// codeAxes change only CLIP2LE's codes.
	codeAxes = []compareAxis{
		{"encoder", func(p *comparePlan) *string { return &p.recode.encoder }},
		{"prior", func(p *comparePlan) *string { return &p.recode.prior }},
	}
)

// plans returns every combination of the lists. Where only pretrained models vary, CLIP2LE does not train.
// Otherwise each pretrained model's features also stand as a baseline for the codes. It reads no file.
func (job *compareJob) plans(seed uint64) ([]comparePlan, error) {
	byModel, err := combine([]comparePlan{{data: job.data, recode: job.recode}}, modelAxes)
	if err != nil {
		return nil, err
	}
	plans, err := combine(byModel, codeAxes)
	if err != nil {
		return nil, err
	}
	if len(plans) < 2 {
		return nil, usagef("nothing to compare; give --encoder, --prior, --text-model or --image-model a list, such as --encoder mlp,cnn,transformer")
	}
	codesVary := len(plans) > len(byModel)
	if codesVary {
		for _, p := range byModel {
			p.choices = append(slices.Clone(p.choices), "features without a code")
			p.recode.encoder, p.recode.prior, p.baseline = "mlp", "none", true
			plans = append(plans, p)
		}
	}
	for i := range plans {
		if err := plans[i].setOptions(seed); err != nil {
			return nil, err
		}
		plans[i].opts.NoRecode = !codesVary || plans[i].baseline
	}
	return plans, nil
}

// combine replaces each plan by one for each combination of the values that it lists on the axes.
func combine(plans []comparePlan, axes []compareAxis) ([]comparePlan, error) {
	for _, axis := range axes {
		list := *axis.value(&plans[0])
		values := strings.Split(list, ",")
		if len(values) == 1 {
			continue
		}
		for i, value := range values {
			values[i] = strings.TrimSpace(value)
			if values[i] == "" || slices.Contains(values[:i], values[i]) {
				return nil, usagef("--%s %s has an empty or repeated value", axis.flag, list)
			}
		}
		var finer []comparePlan
		for _, p := range plans {
			for _, value := range values {
				next := p
				*axis.value(&next) = value
				next.choices = append(slices.Clone(p.choices), value)
				finer = append(finer, next)
			}
		}
		plans = finer
	}
	return plans, nil
}

// setOptions gives a layer only to the values that are ONNX files.
func (p *comparePlan) setOptions(seed uint64) (err error) {
	if !isONNX(p.recode.encoder) {
		p.recode.encoderLayer = ""
	}
	if !isONNX(p.recode.prior) {
		p.recode.priorLayer = ""
	}
	p.opts, err = p.recode.options(seed)
	p.data.apply(&p.opts)
	return err
}

func (p *comparePlan) variant() compare.Variant {
	return compare.Variant{Name: strings.Join(p.choices, " + "), Baseline: p.baseline, Options: p.opts}
}

// checkColumns refuses a list of models that have no column to read.
func (job *compareJob) checkColumns(table *dataset.Table) error {
	for _, c := range [][2]string{{dataset.ContentText, job.data.textModel}, {dataset.ContentImage, job.data.imageModel}} {
		kind, list := c[0], c[1]
		hasColumn := slices.ContainsFunc(table.Content, func(column dataset.ContentColumn) bool { return column.Kind == kind })
		if strings.Contains(list, ",") && !hasColumn {
			return usagef("--%s-model needs a column to read; add --%s COLUMNS", kind, kind)
		}
	}
	return nil
}
