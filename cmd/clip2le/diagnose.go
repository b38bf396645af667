package main

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/evaluate"
	"github.com/clip2le/clip2le/experiment"
	"github.com/clip2le/clip2le/internal/atomicfile"
	"github.com/clip2le/clip2le/matrix"
)

// maxEnergySteps is near a thousand times the paper's.
const maxEnergySteps = 1_000_000

type diagnoseJob struct {
	data                   dataFlags
	recode                 recodeFlags
	outputs                tableOutputs
	energy                 evaluate.EnergyOptions
	optimiser, truth, plot string
}

func (a *app) diagnoseCommand() *cobra.Command {
	var job diagnoseJob
	cmd := &cobra.Command{
		Use:   "diagnose DATA",
		Short: "Measure the paper's matrix energy, before and after recoding",
		Long: `Fit a linear map to the distributions from the features, from the labels, and from
CLIP2LE's code of each. A map's energy is the sum of its singular values; the paper
reads it as how hard the mapping is. Without true distributions, the maps are
fitted to those that "enhance" recovers.`,
		Example: `  clip2le demo --dir .
  clip2le diagnose songs.csv --labels last:6 --id song --truth songs-truth.csv --standardise --plot energy.svg`,
		Args: operands(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.diagnose(cmd.Context(), args[0], &job) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&job.truth, "truth", "", "`file` of true distributions, if DATA has none")
	flags.StringVar(&job.plot, "plot", "", "`file` for a plot of the energies: .svg, .png or .pdf")
	choice(cmd, &job.optimiser, "optimiser", "optimiser of the maps", append([]string{"all"}, evaluate.Optimisers()...)...)
	flags.Float64Var(&job.energy.Rate, "rate", 0.002, "learning rate of the maps")
	flags.IntVar(&job.energy.Steps, "steps", 1200, "steps of each map, on all rows")
	flags.BoolVar(&job.energy.Standardise, "standardise", false, "give every column unit scale first, so that units do not count")
	job.outputs.add(cmd)
	job.data.add(cmd)
	job.recode.add(cmd)
	return cmd
}

func (job *diagnoseJob) check(a *app, path string) (opts clip2le.Options, err error) {
	if valid := job.energy.Rate > 0 && job.energy.Rate <= 1000; !valid {
		return opts, usagef("--rate is %g; it must be above 0 and at most 1000", job.energy.Rate)
	}
	if job.energy.Steps < 1 || job.energy.Steps > maxEnergySteps {
		return opts, usagef("--steps is %d; give 1 to %d", job.energy.Steps, maxEnergySteps)
	}
	if job.plot != "" && !slices.Contains(experiment.PlotFormats(), extensionOf(job.plot)) {
		return opts, usagef("--plot %s must end in .svg, .png or .pdf", job.plot)
	}
	if opts, err = job.recode.options(a.seed); err != nil {
		return opts, err
	}
	job.data.apply(&opts)
	opts.Method = enhance.Posterior{Mass: job.data.givenMass()}
	opts.HandOver = clip2le.BothCodes // so that both encoders are trained in full
	job.energy.Seed = a.seed
	inputs := append(job.recode.inputs(), job.data.inputs(path, job.truth)...)
	return opts, job.outputs.check(a, inputs, output{"--plot", job.plot, atomicfile.Check})
}

func (a *app) diagnose(ctx context.Context, path string, job *diagnoseJob) error {
	opts, err := job.check(a, path)
	if err != nil {
		return err
	}
	table, err := a.load(ctx, path, &job.data)
	if err != nil {
		return err
	}
	if _, features := table.Features.Dims(); features+len(table.Content) == 0 {
		return fmt.Errorf("%s has no features to map from", path)
	}
	in, err := job.input(ctx, table, opts)
	if err != nil {
		return err
	}
	in.Name = filepath.Base(path)
	if job.optimiser != "all" {
		in.Optimisers = []string{job.optimiser}
	}
	diagnosis, err := experiment.Diagnose(ctx, in, job.energy)
	if err != nil {
		return err
	}
	plot := file(job.plot, func(path string) error {
		return atomicfile.Write(path, func(w io.Writer) error { return diagnosis.Plot(w, extensionOf(path)) })
	})
	return job.outputs.write(ctx, a, &diagnosis.Document, diagnosis, plot)
}

// input trains CLIP2LE, and recovers the distributions if there are no true ones.
func (job *diagnoseJob) input(ctx context.Context, table *dataset.Table, opts clip2le.Options) (in experiment.EnergyInput, err error) {
	if job.truth != "" {
		if err := experiment.AddTruth(ctx, table, job.truth); err != nil {
			return in, err
		}
	}
	release, err := job.recode.openBackbone(ctx, &opts, table)
	if err != nil {
		return in, err
	}
	defer release()
	var codes *clip2le.Recoding
	if table.Truth != nil {
		in.Target = table.Truth
		if codes, err = clip2le.Recode(ctx, table, opts); err != nil {
			return in, err
		}
	} else {
		result, err := clip2le.Enhance(ctx, table, opts)
		if err != nil {
			return in, err
		}
		in.Target, in.Recovered, codes = result.Distribution, true, result.Recoding
	}
	features := table.Features
	if len(table.Content) > 0 {
		embedded, err := clip2le.EmbedFeatures(ctx, table, opts)
		if err != nil {
			return in, err
		}
		features = matrix.Join(matrix.ToDense(features), embedded.Vectors)
	}
	in.Sources = [4]matrix.Matrix{features, table.Labels, codes.Feature, codes.Label}
	return in, nil
}
