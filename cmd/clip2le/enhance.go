package main

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/cmd/clip2le/internal/report"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/internal/atomicfile"
	"github.com/clip2le/clip2le/notice"
)

// enhanceJob is one run of the main job.
type enhanceJob struct {
	data     dataFlags
	evidence evidenceFlags
	method   methodFlags
	recode   recodeFlags

	output, cleaned, prevalence, suspects, annotators, askNext, save, report string

	sample  int
	idsOnly bool
}

func (a *app) enhanceCommand() *cobra.Command {
	var job enhanceJob
	cmd := &cobra.Command{
		Use:   "enhance DATA -o soft.csv",
		Short: "Recover soft labels from a table's 0/1 labels or votes",
		Long: "Recover a label distribution for each row of a table: CLIP2LE recodes the rows,\n" +
			"and an enhancement method turns their labels or votes into degrees that sum to 1.\n" +
			"DATA may be a file of votes alone.",
		Example: `  clip2le demo --dir .
  clip2le enhance songs.csv --labels last:6 --id song -o soft.csv --save model.onnx --known songs-known.csv
  clip2le enhance songs-untagged.csv --votes songs-votes.csv --id song -o soft.csv --suspects suspects.csv --report report.html
  clip2le enhance songs-untagged.csv --votes songs-votes.csv --id song --cleaned cleaned.csv --prevalence shares.csv
  clip2le enhance reviews.csv --text review --labels mood -o soft.csv
  clip2le enhance songs.csv --labels last:6 --id song -o soft.csv --method lp --param alpha=0.3 --no-recode`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			path, err := job.data.operand(cmd, args)
			if err != nil {
				return err
			}
			return a.enhance(cmd.Context(), path, &job)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&job.output, "output", "o", "", "`file` for the soft labels: .csv, .tsv, .parquet, .npy, .npz, .mat, or - for standard output")
	flags.StringVar(&job.cleaned, "cleaned", "", "`file` for your table with each row's best label and its confidence: .csv, .tsv, .jsonl, .json or .parquet")
	flags.BoolVar(&job.idsOnly, "cleaned-ids-only", false, "leave your own columns out of --cleaned, all but the id")
	flags.StringVar(&job.prevalence, "prevalence", "", "`file` for each label's share of all rows, with a 95% interval: "+recordFormats)
	flags.StringVar(&job.save, "save", "", "ONNX `file` for a model that gives the soft labels of new rows")
	addReportFlag(cmd, &job.report, "a page to review the result in")
	flags.StringVar(&job.suspects, "suspects", "", "`file` for all rows, ranked by how likely their labels are wrong, with suggestions: "+recordFormats)
	flags.StringVar(&job.annotators, "annotators", "", "`file` for each annotator's accuracy, reliability and bias: "+recordFormats)
	flags.StringVar(&job.askNext, "ask-next", "", "`file` for all rows, ranked by what one more ballot would bring: "+recordFormats)
	flags.IntVar(&job.sample, "sample", 0, "fit on `N` random rows, and apply the model to the rest")
	job.evidence.add(cmd)
	job.data.add(cmd)
	job.method.add(cmd)
	job.recode.add(cmd)
	sectionHelp(cmd, enhanceSections, methodHelp())
	return cmd
}

// options checks the flags that say how to fit, and returns what they choose.
func (job *enhanceJob) options(a *app) (opts clip2le.Options, err error) {
	if err := job.data.check(); err != nil {
		return opts, err
	}
	if opts, err = job.recode.options(a.seed); err != nil {
		return opts, err
	}
	opts.LazyRecode = job.recode.atDefaults() && job.report == "" // the report shows the codes
	job.data.apply(&opts)
	job.evidence.prepare(&job.data)
	err = job.method.apply(&opts, job.data.givenMass())
	return opts, err
}

// inputs returns the data and the other files that the flags name, which no output may replace.
func (job *enhanceJob) inputs(path string) []string {
	return append(job.recode.inputs(), job.data.inputs(append(job.evidence.inputs(), path)...)...)
}

// check refuses wrong flags and outputs before anything is read.
func (job *enhanceJob) check(a *app, path string) (opts clip2le.Options, err error) {
	if job.output+job.cleaned+job.prevalence+job.save+job.suspects+job.annotators+job.askNext+job.report == "" {
		return opts, usagef("nothing to write; add -o soft.csv, or -o - for standard output")
	}
	if job.sample < 0 {
		return opts, usagef("--sample is %d; give a number of rows", job.sample)
	}
	if opts, err = job.options(a); err != nil {
		return opts, err
	}
	opts.Sample, opts.Suspects = job.sample, job.suspects+job.report != ""
	opts.Clean = job.cleaned+job.prevalence != ""
	if job.annotators+job.askNext != "" && job.method.name != posterior {
		return opts, usagef("--annotators and --ask-next need --method posterior")
	}
	return opts, a.checkOutputs(job.inputs(path),
		output{"-o", job.output, dataset.CheckOutput},
		output{"--cleaned", job.cleaned, func(cleaned string, inputs ...string) error {
			return dataset.CheckCleanedOutput(cleaned, job.ownTable(path), inputs...)
		}},
		output{"--prevalence", job.prevalence, dataset.CheckRecordsOutput},
		output{"--suspects", job.suspects, dataset.CheckRecordsOutput},
		output{"--annotators", job.annotators, dataset.CheckRecordsOutput},
		output{"--ask-next", job.askNext, dataset.CheckRecordsOutput},
		output{"--save", job.save, atomicfile.Check},
		output{"--report", job.report, atomicfile.Check})
}

// ownTable returns the file that the cleaned table copies, or "" for none.
func (job *enhanceJob) ownTable(path string) string {
	if job.idsOnly {
		return ""
	}
	return job.data.ownTable(path)
}

func (a *app) enhance(ctx context.Context, path string, job *enhanceJob) error {
	opts, err := job.check(a, path)
	if err != nil {
		return err
	}
	table, err := a.load(ctx, path, &job.data)
	if err != nil {
		return err
	}
	if job.annotators != "" && (table.Ballots == nil || len(table.Ballots.Annotators) == 0) {
		return usagef("--annotators needs to know who gave each ballot: give --votes with a column annotator, or --annotator-columns")
	}
	made, err := a.compute(ctx, job, table, opts)
	if err != nil {
		return err
	}
	var page *report.Page
	if job.report != "" {
		if page, err = made.report(ctx, filepath.Base(path), a.remarks().spelt(), a.seed); err != nil {
			return err
		}
	}
	if err := a.writeEnhanced(ctx, job, path, made, page); err != nil {
		return err
	}
	summary := job.summary(path, made, a.remarks())
	return a.summarise(summary, summary.text)
}

// compute makes all that the job's outputs need.
func (a *app) compute(ctx context.Context, job *enhanceJob, table *dataset.Table, opts clip2le.Options) (*enhanced, error) {
	if err := job.evidence.load(ctx, a, table, &opts); err != nil {
		return nil, err
	}
	release, err := job.recode.openBackbone(ctx, &opts, table)
	if err != nil {
		return nil, err
	}
	defer release()
	made := &enhanced{table: table, method: job.method.name, verified: opts.Verified}
	if made.machines, err = table.SelectAnnotators(opts.Machines); err != nil {
		return nil, err
	}
	if job.save != "" {
		made.Result, made.model, err = clip2le.Fit(ctx, table, opts)
	} else {
		made.Result, err = clip2le.Enhance(ctx, table, opts)
	}
	if err != nil {
		return nil, err
	}
	a.notify(made.Notices...)
	if kind, _ := made.labelsAre(); job.askNext != "" && kind == enhance.Top {
		return nil, usageError{notice.Errorf(notice.BadOption, "--ask-next needs people's answers, and the labels were taken as top").
			Trying("labels-are", string(enhance.Votes))}
	}
	if job.prevalence != "" {
		made.prevalence = made.FullFit.Prevalence()
		a.notify(made.prevalence.Notices...)
	}
	if made.Sampled != nil && made.FullFit == nil && job.annotators+job.askNext != "" {
		a.notify(notice.Notef("sample", "the annotators and the rows to ask about come from the %d sampled rows only", len(made.Sampled)))
	}
	return made, nil
}

func (a *app) writeEnhanced(ctx context.Context, job *enhanceJob, data string, made *enhanced, page *report.Page) error {
	table := made.table
	return atomicfile.WriteAll(ctx,
		file(job.output, func(path string) error {
			return dataset.Write(path, table.Frame(table.Schema.Labels, made.Distribution))
		}),
		file(job.cleaned, func(path string) error {
			notes, err := clip2le.WriteCleaned(ctx, path, job.ownTable(data), job.data.options(), table, made.FullFit)
			a.notify(notes...)
			return err
		}),
		file(job.prevalence, func(path string) error { return prevalenceRecords(table, made.prevalence).Save(path) }),
		file(job.suspects, func(path string) error { return suspectRecords(table, made.Suspects).Save(path) }),
		file(job.annotators, func(path string) error { return annotatorRecords(made).Save(path) }),
		file(job.askNext, func(path string) error { return questionRecords(table, made.questions()).Save(path) }),
		file(job.report, page.Save),
		file(job.save, made.model.Save))
}
