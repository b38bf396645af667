package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/clip2le/clip2le/cmd/clip2le/internal/report"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/export"
	"github.com/clip2le/clip2le/internal/atomicfile"
	"github.com/clip2le/clip2le/learn"
)

func (a *app) learn(ctx context.Context, path string, job *learnJob) error {
	cfg, err := job.check(a, path)
	if err != nil {
		return err
	}
	table, err := a.loadForLearning(ctx, path, job)
	if err != nil {
		return err
	}
	release, err := job.recode.openBackbone(ctx, &cfg.Options, table)
	if err != nil {
		return err
	}
	defer release()

	summary := &learnSummary{
		Data: path, Rows: table.Labels.Rows, Labels: table.Labels.Cols, Model: job.save, Predictions: job.predictions,
		FalseCandidates: job.protocol.FalseCandidates,
	}
	if !job.noScore {
		if err := job.evaluate(ctx, table, cfg, summary); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		for _, result := range summary.results() {
			a.notify(result.Notices...)
		}
	}
	var model *export.Model
	if job.save != "" {
		if model, err = a.fitClassifier(ctx, job, *table, cfg); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	told := a.remarks()
	summary.Notes, summary.Notices = told.Notes, told.Notices
	err = atomicfile.WriteAll(ctx,
		file(job.predictions, func(path string) error { return dataset.Write(path, job.predictionFrame(table, summary.Result)) }),
		file(job.report, func(path string) error { return report.Tables(summary.document()).Save(path) }),
		file(job.save, model.Save))
	if err != nil {
		return err
	}
	if job.noScore {
		return a.summarise(summary.unscored(cfg), summary.savedText)
	}
	return a.print(summary, summary.text)
}

// evaluate scores the chosen method, and under --compare its rivals.
func (job *learnJob) evaluate(ctx context.Context, table *dataset.Table, cfg learn.Config, summary *learnSummary) (err error) {
	if !job.compare {
		summary.Result, err = learn.Evaluate(ctx, table, cfg, job.protocol)
		return err
	}
	c, err := learn.Compare(ctx, table, cfg, job.protocol)
	if err != nil {
		return err
	}
	summary.Result, summary.Compared = c.Results[0], c.Results[1:]
	summary.Reference, summary.Verdict = c.Reference, c.Verdict
	return nil
}

// fitClassifier fits on the table's own labels, without the test rows of a given split.
func (a *app) fitClassifier(ctx context.Context, job *learnJob, table dataset.Table, cfg learn.Config) (*export.Model, error) {
	if job.protocol.Folds != 0 {
		table.TestRows = 0
	}
	model, err := learn.Fit(ctx, &table, cfg)
	if err != nil {
		return nil, err
	}
	defer model.Close()
	if job.noScore { // otherwise the folds have said the same
		a.notify(model.Notices...)
	}
	a.notify(model.SavingNotices()...)
	return model.Export()
}

// predictionFrame puts the test rows' predictions beside their ids. Without ids, a column numbers
// the rows, unless they are all the rows of a file.
func (job *learnJob) predictionFrame(table *dataset.Table, result *learn.Result) dataset.Frame {
	frame := table.Frame(table.Schema.Labels, result.Predictions)
	if len(result.Tested) == table.Rows() || table.IDs == nil && job.test != "" {
		return frame
	}
	frame.IDs = make([]string, len(result.Tested))
	for k, i := range result.Tested {
		frame.IDs[k] = strconv.Itoa(i)
		if table.IDs != nil {
			frame.IDs[k] = table.IDs[i]
		}
	}
	if table.IDs == nil {
		frame.ID = "row"
	}
	return frame
}
