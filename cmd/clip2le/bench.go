package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/clip2le/clip2le/experiment"
	"github.com/clip2le/clip2le/internal/tabular"
	"github.com/clip2le/clip2le/pipeline"
	"github.com/clip2le/clip2le/tableenc"
)

const benchHelp = `The sets are those that "data fetch" has downloaded, or the files in --data and its
folder "le". Any file with true distributions is a set; they may also lie beside it,
as NAME-truth.csv for NAME.csv. Each finished cell is stored, so the same command
resumes an interrupted run. A failed cell is listed, the rest go on, and the exit
status is 1.`

// benchExample runs an experiment on the demo's songs, in a few seconds.
func benchExample(name, flags string) string {
	return fmt.Sprintf("  clip2le demo --dir .\n  clip2le bench %s --data . --sets songs --labels last:6 --id song %s", name, flags)
}

func (a *app) benchCommand() *cobra.Command {
	const quick = "--methods lp --metrics chebyshev --seeds 1"
	return group(&cobra.Command{
		Use:     "bench",
		Short:   "Run the CLIP2LE paper's experiments",
		Long:    "Run the CLIP2LE paper's experiments.\n\n" + benchHelp,
		Example: benchExample("recovery", quick),
	},
		a.studyCommand("recovery", "Score each method with and without CLIP2LE (the paper's tables 1, 9 and 11)", experiment.Recovery,
			"--methods posterior,lp --seeds 2 -o recovery.tex", ""),
		a.studyCommand("ablation", "Remove each part of CLIP2LE in turn (tables 3 to 5)", experiment.Ablation,
			quick, "no-ot, no-prior, learned-prototypes"),
		a.studyCommand("noise", "Score the methods on permuted labels and on noisy ones (tables 6 and 7)", experiment.Noise,
			quick, "permuted, gaussian"),
		a.studyCommand("variants", "Measure each prior, encoder and objective (tables 8 and 10)", experiment.Variants,
			quick+" --variants no-prior,meta", "feature-code, no-prior, cnn, transformer, mask, meta, per-label-prototypes, sample-weights, gaussian/mask, gaussian/meta"),
		a.downstreamCommand())
}

type experimentFunc func(context.Context, experiment.Options) (*tabular.Document, error)

type benchJob struct {
	opts    experiment.Options
	data    dataFlags
	recode  recodeFlags
	outputs tableOutputs
	recoded string
	priors  []string
	noCache bool
}

// command makes a subcommand with the flags that all experiments have. own adds the rest, after the main ones.
func (job *benchJob) command(a *app, cmd *cobra.Command, run experimentFunc, seeds int, own func()) *cobra.Command {
	cmd.Args = operands(0)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return a.bench(cmd.Context(), job, run) }
	flags := cmd.Flags()
	flags.SortFlags = false
	addDataFolder(cmd, &job.opts.Data)
	flags.StringSliceVar(&job.opts.Sets, "sets", nil, "`names` of the sets to run (default: all)")
	flags.StringSliceVar(&job.opts.Methods, "methods", nil, "`names` of the methods to run (default: all)")
	flags.StringSliceVar(&job.opts.Metrics, "metrics", nil, "`names` of the metrics that get tables of their own (default: all)")
	flags.IntVar(&job.opts.Seeds, "seeds", seeds, "number of seeds, counting up from --seed")
	own()
	job.outputs.add(cmd)
	flags.StringVar(&job.opts.Cache, "cache", "", "`folder` of finished cells (default: in the user's cache)")
	flags.BoolVar(&job.noCache, "no-cache", false, "neither read nor store finished cells")
	job.data.add(cmd)
	job.recode.add(cmd)
	return cmd
}

func (a *app) studyCommand(name, short string, run experimentFunc, example, variants string) *cobra.Command {
	var job benchJob
	cmd := &cobra.Command{Use: name, Short: short, Long: short + ".\n\n" + benchHelp, Example: benchExample(name, example)}
	return job.command(a, cmd, run, 3, func() {
		flags := cmd.Flags()
		if variants != "" {
			flags.StringSliceVar(&job.opts.Variants, "variants", nil, "`names` to run, of "+variants+" (default: all)")
		}
		if name == "variants" {
			flags.StringArrayVar(&job.priors, "add-prior", nil, "also measure a `prior`: FILE.onnx, hf:REPO or a folder; may be repeated")
		}
		flags.BoolVar(&job.opts.TuneOnTruth, "tune-on-truth", false, "choose settings from the paper's grids by the true distributions, and mark the tables so")
		choice(cmd, &job.recoded, "recoded", "which codes the methods get", "both", "features", "auto")
	})
}

func (a *app) downstreamCommand() *cobra.Command {
	var job benchJob
	cmd := &cobra.Command{
		Use:   "downstream",
		Short: "Train each classifier with and without CLIP2LE (sections 3.2 to 3.4 and 3.7)",
		Long: `Train each classifier of "learn" with and without CLIP2LE, on the same folds.

The sets are the files in --data, and the usual multi-label, partial-label and UCI
benchmarks in the folders below it. Each set runs the tasks that its labels suit.
Each finished cell is stored, so the same command resumes an interrupted run.`,
		Example: benchExample("downstream", "--methods bce --metrics ranking_loss --folds 2"),
	}
	return job.command(a, cmd, experiment.Downstream, 1, func() {
		cmd.Flags().StringSliceVar(&job.opts.Tasks, "tasks", nil, "`names` to run, of multi-label, partial, single-positive, classify (default: all)")
		cmd.Flags().IntVar(&job.opts.Folds, "folds", 0, "number of folds (default: as in learn)")
	})
}

// options checks the flags and reads no file.
func (job *benchJob) options(seed uint64) (opts experiment.Options, err error) {
	if err := job.data.check(); err != nil {
		return opts, err
	}
	base, err := job.recode.options(seed)
	if err != nil {
		return opts, err
	}
	if d := job.data; isONNX(job.recode.encoder) || d.LabelsFile+d.Votes+d.labelsAre+d.textModel+d.imageModel != "" {
		return opts, usagef("bench runs one recipe on many sets, so it takes none of " +
			"--encoder FILE.onnx, --labels-file, --votes, --labels-are, --text-model and --image-model")
	}
	opts = job.opts
	opts.Seed, opts.Read, opts.Runtime = seed, job.data.options(), base.Runtime
	opts.Recipe = experiment.Recipe{Train: base.Train, Prior: base.Prior, HandOver: pipeline.HandOver(job.recoded)}
	for _, spec := range job.priors {
		prior, err := tableenc.Parse(spec, "", base.Runtime)
		if err != nil {
			return opts, usageError{err}
		}
		opts.Priors = append(opts.Priors, experiment.NamedPrior{Name: spec, Prior: prior})
	}
	if job.noCache {
		opts.Cache = ""
	} else if opts.Cache == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return opts, fmt.Errorf("%w; give --cache or --no-cache", err)
		}
		opts.Cache = filepath.Join(cache, "clip2le", "bench")
	}
	opts.Data, err = dataFolder(opts.Data)
	return opts, err
}

func (a *app) bench(ctx context.Context, job *benchJob, run experimentFunc) error {
	opts, err := job.options(a.seed)
	if err != nil {
		return err
	}
	if err := job.outputs.check(a, append(job.recode.inputs(), job.priors...)); err != nil {
		return err
	}
	opts.Outputs = job.outputs.paths
	doc, err := run(ctx, opts)
	if err != nil {
		return asUsage(err)
	}
	return job.outputs.write(ctx, a, doc, doc)
}

// asUsage marks a fault in an experiment's options as one in the command line.
func asUsage(err error) error {
	if _, wrong := errors.AsType[experiment.OptionError](err); wrong {
		return usageError{err}
	}
	return err
}
