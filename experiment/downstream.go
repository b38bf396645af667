package experiment

import (
	"context"
	"fmt"
	"slices"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/internal/progress"
	"github.com/clip2le/clip2le/internal/tabular"
	"github.com/clip2le/clip2le/learn"
	"github.com/clip2le/clip2le/pipeline"
)

// falseCandidates turns a set with one class per row into one for partial-label learning.
var falseCandidates = learn.FalseCandidates{Share: 0.7, Extra: 2}

// trial is one learner on one set: the folds of all seeds, without and with CLIP2LE. A side with a failed seed is nil.
type trial struct {
	task          learn.Task
	set, method   string
	without, with []learn.Fold
}

// learnKey is all that decides a downstream cell.
type learnKey struct {
	Table    string
	Task     learn.Task
	Method   string
	Seed     uint64
	Protocol learn.Protocol
	Training *trainingKey
}

// downstream runs the learners, and makes their tables.
type downstream struct {
	*session
	// methods holds the learners of each chosen task.
	methods map[learn.Task][]string
	metrics []string
	trials  []trial
}

// Downstream trains each learner with and without CLIP2LE on the same folds, as in the paper's sections 3.2 to 3.4 and 3.7.
func Downstream(ctx context.Context, opts Options) (*tabular.Document, error) {
	s, err := newSession("Downstream learners with and without CLIP2LE", opts)
	if err != nil {
		return nil, err
	}
	d := &downstream{session: s}
	if err := d.chooseLearners(); err != nil {
		return nil, err
	}
	files, err := d.downstreamFiles()
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		table, err := d.admit(ctx, file, file.loadWhole)
		if table != nil {
			err = d.runSet(ctx, file.name, table)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(d.trials)+len(d.doc.Failures) == 0 {
		return nil, fmt.Errorf("no set in %s suits the chosen tasks and methods", d.Data)
	}
	d.tabulate()
	return d.finish(ctx)
}

// learners returns the methods that a task runs by default, and all that it takes.
func learners(task learn.Task) (usual, all []string) {
	for _, m := range learn.Methods(task) {
		all = append(all, m.Name)
		if !m.Relabels { // they answer whether soft labels pay, and not whether CLIP2LE does
			usual = append(usual, m.Name)
		}
	}
	if task == learn.MultiLabel || task == learn.Classify {
		all = append(all, enhance.Names()...)
	}
	if task == learn.Classify {
		usual = append(usual, "lib", "levi") // the paper's two
	}
	return usual, all
}

func (d *downstream) chooseLearners() (err error) {
	var tasks, methods, metrics []string
	for _, task := range learn.Tasks() {
		_, all := learners(task)
		tasks, methods = append(tasks, string(task)), append(methods, all...)
		for _, m := range task.Metrics() {
			metrics = append(metrics, string(m))
		}
	}
	distinct := func(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
	if d.metrics, err = choose("metric", d.Metrics, distinct(metrics), metrics); err != nil {
		return err
	}
	if methods, err = choose("method", d.Methods, distinct(methods), nil); err != nil {
		return err
	}
	if tasks, err = choose("task", d.Tasks, tasks, tasks); err != nil {
		return err
	}
	d.methods = map[learn.Task][]string{}
	for _, name := range tasks {
		task := learn.Task(name)
		if err := (learn.Protocol{Folds: d.Folds}).Check(task); err != nil {
			return OptionError{err}
		}
		usual, all := learners(task)
		d.methods[task] = usual
		if methods != nil {
			d.methods[task] = slices.DeleteFunc(all, func(m string) bool { return !slices.Contains(methods, m) })
		}
	}
	return nil
}

// runSet adds the trials of one set. It fails only if ctx ends.
func (d *downstream) runSet(ctx context.Context, name string, table *dataset.Table) error {
	var trials []trial
	for _, task := range tasksFor(table) {
		for _, method := range d.methods[task] {
			trials = append(trials, trial{task: task, set: name, method: method})
		}
	}
	id := fingerprint(table)
	for k, tr := range trials {
		if err := progress.Step(ctx, name, k, len(trials)); err != nil {
			return err
		}
		key := learnKey{Table: id, Task: tr.task, Method: tr.method, Protocol: learn.Protocol{Folds: d.Folds}}
		if tr.task == learn.Partial && oneClassPerRow(table.Labels) {
			key.Protocol.FalseCandidates = &falseCandidates
			tr.set += " + false candidates"
		}
		var err error
		if tr.without, err = d.folds(withoutSteps(ctx), table, key, nil); err != nil {
			d.fail(ctx, "%s, %s, %s, without: %v", name, tr.task, tr.method, err)
		}
		if tr.with, err = d.folds(withoutSteps(ctx), table, key, &d.Recipe); err != nil {
			d.fail(ctx, "%s, %s, %s, with: %v", name, tr.task, tr.method, err)
		}
		d.trials = append(d.trials, tr)
	}
	return nil
}

// folds returns the folds of every seed. recipe is nil without CLIP2LE.
func (d *downstream) folds(ctx context.Context, table *dataset.Table, key learnKey, recipe *Recipe) (all []learn.Fold, err error) {
	if recipe != nil {
		if key.Training, err = recipe.key(ctx, table, d.session); err != nil {
			return nil, err
		}
	}
	for _, seed := range d.seeds() {
		key.Seed = seed
		folds, err := remember(ctx, d.cells, key, func() ([]learn.Fold, error) { return evaluateCell(ctx, table, key, recipe) })
		if err != nil {
			return nil, err
		}
		all = append(all, folds...)
	}
	return all, nil
}

func evaluateCell(ctx context.Context, table *dataset.Table, key learnKey, recipe *Recipe) ([]learn.Fold, error) {
	cfg := learn.Config{Task: key.Task, Method: key.Method, Options: pipeline.Options{NoRecode: recipe == nil, Seed: key.Seed}}
	if recipe != nil {
		cfg.Options.Train, cfg.Options.Prior, cfg.Options.NoPrior = recipe.Train, recipe.Prior, recipe.Prior == nil
		cfg.Options.HandOver = pipeline.BothCodes // the paper's claims are about its own hand-over
	}
	result, err := learn.Evaluate(ctx, table, cfg, key.Protocol)
	if err != nil {
		return nil, err
	}
	return result.Folds, nil
}
