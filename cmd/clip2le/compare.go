package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/clip2le/clip2le/compare"
)

type compareJob struct {
	data   dataFlags
	recode recodeFlags
	folds  int
}

func (a *app) compareCommand() *cobra.Command {
	var job compareJob
	cmd := &cobra.Command{
		Use:   "compare DATA --encoder mlp,cnn,transformer",
		Short: "Rank encoders, priors or pretrained models on your own data",
		Long: `Rank variants by how well they predict held-back labels. It needs no true distributions.
Give --encoder, --prior, --text-model or --image-model a list with commas; several lists give every combination.
All variants see the same folds, and a difference within two standard errors is called noise.`,
		Example: `  clip2le demo --dir .
  clip2le compare songs.csv --labels last:6 --id song --prior builtin,none --folds 3
  clip2le compare reviews.csv --text review --labels mood --text-model sentence-transformers/all-MiniLM-L6-v2,intfloat/e5-small-v2`,
		Args: operands(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.compare(cmd.Context(), args[0], &job) },
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().IntVar(&job.folds, "folds", 5, "number of folds")
	job.data.add(cmd)
	job.recode.add(cmd)
	return cmd
}

// compareSummary is the --json output of `compare`.
type compareSummary struct {
	*compare.Result
	remarks
}

func (a *app) compare(ctx context.Context, path string, job *compareJob) error {
	if job.folds < 2 {
		return usagef("--folds is %d; it must be at least 2", job.folds)
	}
	plans, err := job.plans(a.seed)
	if err != nil {
		return err
	}
	table, err := a.load(ctx, path, &job.data)
	if err != nil {
		return err
	}
	if err := job.checkColumns(table); err != nil {
		return err
	}
	var variants []compare.Variant
	for _, p := range plans {
		release, err := p.recode.openBackbone(ctx, &p.opts, table)
		if err != nil {
			return err
		}
		defer release()
		variants = append(variants, p.variant())
	}
	result, err := compare.Run(ctx, table, variants, job.folds, a.seed)
	if err != nil {
		return err
	}
	a.notify(result.Notices...)
	return a.print(compareSummary{result, a.remarks()}, func(w io.Writer) { printComparison(w, result) })
}

func printComparison(w io.Writer, r *compare.Result) {
	fmt.Fprintf(w, "Log-loss on %d held-back rows, in %d folds (lower is better)\n\n", r.Rows, r.Folds)
	fmt.Fprintln(w, "variant\tlog-loss\tbehind the best\tseconds")
	for _, s := range r.Scores {
		name, behind := s.Name, fmt.Sprintf("%+.4f ± %.4f", s.Behind, s.StandardError)
		if s.Baseline {
			name = "(" + name + ")"
		}
		if s.Name == r.Best {
			behind = "best"
		} else if s.Noise {
			behind += ", noise"
		}
		seconds := fmt.Sprintf("%.1f", s.FitSeconds)
		if s.EncodeSeconds > 0 {
			seconds += fmt.Sprintf(", and %.1f to encode", s.EncodeSeconds)
		}
		fmt.Fprintf(w, "%s\t%.4f\t%s\t%s\n", name, s.LogLoss, behind, seconds)
	}
	fmt.Fprintf(w, "\n%s\n", r.Verdict)
}
