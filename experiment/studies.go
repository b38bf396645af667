package experiment

import (
	"context"
	"slices"

	"github.com/clip2le/clip2le/internal/tabular"
	"github.com/clip2le/clip2le/models"
	"github.com/clip2le/clip2le/pipeline"
	"github.com/clip2le/clip2le/train"
)

// The kinds of label noise, and the paper's amounts of them.
const (
	permuted = "permuted"
	gaussian = "gaussian"

	permutedShare  = 0.2
	noiseDeviation = 0.5
)

// The names of the two variants that most tables compare.
const (
	without = "without"
	with    = "with"
)

// variant is a way to run CLIP2LE, or to skip it.
type variant struct {
	name string
	// recipe is nil without CLIP2LE.
	recipe *Recipe
}

// study compares variants with a reference, under one kind of label noise or none.
type study struct {
	noise string
	// variants starts with the reference.
	variants []variant
}

func (st study) suffix() string {
	return map[string]string{permuted: ", 20% of label rows permuted", gaussian: ", Gaussian noise of 0.5 on the labels"}[st.noise]
}

func (o Options) variant(name string, change func(*Recipe)) variant {
	recipe := o.Recipe
	change(&recipe)
	return variant{name, &recipe}
}

func (o Options) plain() variant { return variant{with, &o.Recipe} }

func (o Options) noPrior() variant { return o.variant("no-prior", func(r *Recipe) { r.Prior = nil }) }

// Recovery runs each method with and without CLIP2LE, as in the paper's tables 1, 9 and 11.
func Recovery(ctx context.Context, opts Options) (*tabular.Document, error) {
	return runStudies(ctx, "Recovery with and without CLIP2LE", opts, true, study{"", []variant{{name: without}, opts.plain()}})
}

// Ablation removes each part of CLIP2LE in turn, as in the paper's tables 3 to 5.
func Ablation(ctx context.Context, opts Options) (*tabular.Document, error) {
	ablations := study{"", []variant{
		opts.plain(),
		opts.variant("no-ot", func(r *Recipe) { r.Train.OTWeight = new(0.0) }),
		opts.noPrior(),
		opts.variant("learned-prototypes", func(r *Recipe) { r.Train.LearnedPrototypes = true }),
	}}
	studies, err := narrow(opts.Variants, variantName, ablations)
	if err != nil {
		return nil, err
	}
	return runStudies(ctx, "Ablations of CLIP2LE", opts, false, studies...)
}

// Noise is [Recovery] on spoilt labels, as in the paper's tables 6 and 7. The truth stays clean.
func Noise(ctx context.Context, opts Options) (*tabular.Document, error) {
	pair := []variant{{name: without}, opts.plain()}
	studies, err := narrow(opts.Variants, func(st study, _ variant) string { return st.noise }, study{permuted, pair}, study{gaussian, pair})
	if err != nil {
		return nil, err
	}
	return runStudies(ctx, "Recovery from noisy labels", opts, false, studies...)
}

// Variants measures each prior, encoder and objective, as in the paper's tables 8 and 10.
func Variants(ctx context.Context, opts Options) (*tabular.Document, error) {
	mask := opts.variant("mask", func(r *Recipe) { r.Train.Objective = train.Mask })
	meta := opts.variant("meta", func(r *Recipe) { r.Train.Objective = train.Meta })
	clean := study{"", []variant{
		opts.plain(),
		opts.variant("feature-code", func(r *Recipe) { r.HandOver = pipeline.FeatureCode }),
		opts.noPrior(),
		opts.variant("cnn", func(r *Recipe) { r.Train.Encoder = models.CNN{Runtime: opts.Runtime} }),
		opts.variant("transformer", func(r *Recipe) { r.Train.Encoder = models.Transformer{Runtime: opts.Runtime} }),
		mask,
		meta,
		opts.variant("per-label-prototypes", func(r *Recipe) { r.Train.PrototypePerLabel = true }),
		opts.variant("sample-weights", func(r *Recipe) { r.Train.SampleWeights = true }),
	}}
	wanted := slices.Clone(opts.Variants)
	for _, prior := range opts.Priors {
		name := "prior " + prior.Name
		if !slices.ContainsFunc(clean.variants, func(v variant) bool { return v.name == name }) {
			clean.variants = append(clean.variants, opts.variant(name, func(r *Recipe) { r.Prior = prior.Prior }))
		}
		if len(wanted) > 0 {
			wanted = append(wanted, name)
		}
	}
	// The paper's table 8 repeats its table 7, so its objectives were compared under Gaussian noise.
	studies, err := narrow(wanted, variantName, clean, study{gaussian, []variant{opts.plain(), mask, meta}})
	if err != nil {
		return nil, err
	}
	return runStudies(ctx, "Variants of CLIP2LE", opts, false, studies...)
}

// variantName tells apart the runs of one variant in several studies, as in "mask" and "gaussian/mask".
func variantName(st study, v variant) string {
	if st.noise == "" {
		return v.name
	}
	return st.noise + "/" + v.name
}

// narrow keeps the wanted variants with their references, and drops the studies that are left with nothing to compare.
func narrow(wanted []string, name func(study, variant) string, studies ...study) ([]study, error) {
	var names []string
	for _, st := range studies {
		for _, v := range st.variants[1:] {
			names = append(names, name(st, v))
		}
	}
	names, err := choose("variant", wanted, names, names)
	var kept []study
	for _, st := range studies {
		others := slices.DeleteFunc(slices.Clone(st.variants[1:]), func(v variant) bool { return !slices.Contains(names, name(st, v)) })
		if len(others) > 0 {
			kept = append(kept, study{st.noise, append([]variant{st.variants[0]}, others...)})
		}
	}
	return kept, err
}
