package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/internal/atomicfile"
	"github.com/clip2le/clip2le/learn"
	"github.com/clip2le/clip2le/pipeline"
)

// learnJob is one run of the learn command.
type learnJob struct {
	data   dataFlags
	recode recodeFlags

	task, method, recoded, test string
	save, predictions, report   string
	params                      []string
	noRecode, noScore, compare  bool
	protocol                    learn.Protocol
	falseCandidates             learn.FalseCandidates
}

func (a *app) learnCommand() *cobra.Command {
	var job learnJob
	cmd := &cobra.Command{
		Use:   "learn DATA --task TASK",
		Short: "Train a classifier on soft labels, and score it on rows that it has not seen",
		Long: "Train a classifier on soft labels, and score it by cross-validation or on a given test split.\n" +
			"Scaling, CLIP2LE and enhancement are fitted on the training rows of each fold only.\n\n" + learnerHelp(),
		Example: `  clip2le demo --dir .
  clip2le learn songs.csv --labels last:6 --id song --task multi-label --folds 2 --compare
  clip2le learn songs.csv --labels last:6 --id song --task single-positive --folds 1 --save tagger.onnx
  clip2le apply tagger.onnx songs.csv -o tags.csv`,
		Args: operands(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.learn(cmd.Context(), args[0], &job) },
	}
	tasks := []string{""}
	for _, task := range learn.Tasks() {
		tasks = append(tasks, string(task))
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	choice(cmd, &job.task, "task", "what the 0/1 labels mean", tasks...)
	flags.StringVar(&job.method, "method", "", "one of the task's methods above (default ensemble)")
	flags.StringArrayVar(&job.params, "param", nil, "a setting of an enhancement method, as `name=value`; may be repeated")
	flags.BoolVar(&job.noRecode, "no-recode", false, "skip CLIP2LE")
	choice(cmd, &job.recoded, "recoded", "what the classifier gets: auto adds the feature code where it helps, features always, and both is the paper's way",
		"auto", "features", "both")
	flags.BoolVar(&job.compare, "compare", false, "say whether soft labels pay: score hard, smoothed and soft labels, and the method without CLIP2LE, on the same folds")
	flags.IntVar(&job.protocol.Folds, "folds", 0, "number of folds; 1 is a single split (default: the file's own split, or else by the table's size, usually 5)")
	flags.StringVar(&job.test, "test", "", "`file` with the test rows, in place of folds")
	flags.StringVar(&job.save, "save", "", "ONNX `file` for a model fitted on all rows but a given split's test rows; apply runs it")
	flags.BoolVar(&job.noScore, "no-score", false, "only fit the model for --save, with no folds")
	flags.StringVar(&job.predictions, "predictions", "", "`file` for each test row's probabilities, from the fit that did not see it: .csv, .tsv, .parquet, .npy, .npz or .mat")
	addReportFlag(cmd, &job.report, "a page with the scores, fold by fold")
	flags.Float64Var(&job.falseCandidates.Share, "false-share", 0, "partial: add false candidates to this share `p` of the rows (default 1 if either of the next two is given)")
	flags.IntVar(&job.falseCandidates.Extra, "false-extra", 0, "partial: number `r` of false candidates in such a row (default 1)")
	flags.Float64Var(&job.falseCandidates.Coupling, "false-coupling", 0, "partial: chance `epsilon` that the class's fixed partner is one of them")
	flags.BoolVar(&job.protocol.ObservedValidation, "observed-validation", false, "single-positive: keep one positive in the validation rows too")
	job.data.add(cmd)
	job.recode.add(cmd)
	_ = cmd.RegisterFlagCompletionFunc("method", func(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
		for _, m := range learn.Methods(learn.Task(job.task)) {
			names = append(names, m.Name)
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}) // the flag is new, so this cannot fail
	return cmd
}

// learnerHelp lists the methods that all tasks share, and then those of each task.
func learnerHelp() string {
	const shared = 2
	var b strings.Builder
	list := func(title string, methods []learn.Method) {
		fmt.Fprintf(&b, "%s:\n", title)
		for _, m := range methods {
			if m.Baseline {
				m.Summary = "baseline: " + m.Summary
			}
			fmt.Fprintf(&b, "  %-18s %s\n", m.Name, m.Summary)
		}
	}
	relabels := func(m learn.Method) bool { return m.Relabels }
	list("Methods of every task", learn.Methods(learn.Classify)[:shared])
	for _, task := range learn.Tasks() {
		list("Methods of --task "+string(task), slices.DeleteFunc(learn.Methods(task)[shared:], relabels))
	}
	list("Methods of multi-label and classify", slices.DeleteFunc(learn.Methods(learn.Classify), func(m learn.Method) bool { return !relabels(m) }))
	return b.String() + "Those two tasks also take any method of the enhance command, such as posterior or lib:\n" +
		"the network's loss then gains 0.15 times the cross-entropy to its soft labels."
}

// check refuses wrong flags and outputs before anything is read.
func (job *learnJob) check(a *app, path string) (cfg learn.Config, err error) {
	if err := job.checkCombination(); err != nil {
		return cfg, err
	}
	cfg = learn.Config{Task: learn.Task(job.task), Method: strings.ToLower(job.method), Mass: job.data.givenMass()}
	if cfg.Options, err = job.recode.options(a.seed); err != nil {
		return cfg, err
	}
	job.data.apply(&cfg.Options)
	cfg.Options.NoRecode, cfg.Options.HandOver = job.noRecode, pipeline.HandOver(job.recoded)
	if cfg.Params, err = parseParams(job.params); err != nil {
		return cfg, err
	}
	if job.falseCandidates != (learn.FalseCandidates{}) {
		job.falseCandidates.Share = cmp.Or(job.falseCandidates.Share, 1)
		job.protocol.FalseCandidates = &job.falseCandidates
	}
	if err := cmp.Or(job.data.check(), cfg.Check(), job.protocol.Check(cfg.Task)); err != nil {
		return cfg, usageError{err}
	}
	return cfg, a.checkOutputs(append(job.recode.inputs(), job.data.inputs(path, job.test)...),
		output{"--save", job.save, atomicfile.Check},
		output{"--predictions", job.predictions, dataset.CheckOutput},
		output{"--report", job.report, atomicfile.Check})
}

func (job *learnJob) checkCombination() error {
	scores := job.compare || job.test+job.predictions+job.report != "" ||
		job.protocol != (learn.Protocol{}) || job.falseCandidates != (learn.FalseCandidates{})
	switch {
	case job.task == "":
		return usagef("say what the labels mean: add --task multi-label, partial, single-positive or classify")
	case job.test != "" && job.protocol.Folds != 0:
		return usagef("--test and --folds are two ways to split; give one")
	case job.test != "" && job.data.LabelsFile+job.data.Votes != "":
		return usagef("--test needs files that hold their own labels, so it does not go with --labels-file or --votes")
	case job.noScore && job.save == "":
		return usagef("--no-score leaves nothing to do; add --save model.onnx")
	case job.noScore && scores:
		return usagef("--no-score makes no folds, so it does not go with --compare, --predictions, --report, or the flags of a protocol")
	}
	return nil
}
