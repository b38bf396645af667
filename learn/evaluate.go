package learn

import (
	"cmp"
	"context"
	"slices"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/internal/memory"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/internal/progress"
	"github.com/clip2le/clip2le/learn/internal/metric"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/pipeline"
)

// Evaluate fits on the training rows of each fold, and scores the test rows. Calls with one table, seed
// and protocol have the same folds and the same training labels, so their scores are paired.
// Copies of a row, and rows with one id, share a fold.
//
// For [Partial], the fits see the candidate sets, and the table's Truth only scores. For
// [SinglePositive], each training row keeps one random positive.
func Evaluate(ctx context.Context, table *dataset.Table, cfg Config, protocol Protocol) (_ *Result, err error) {
	defer parallel.Recover(&err)
	e, err := newEvaluation(ctx, table, cfg, protocol)
	if err != nil {
		return nil, err
	}
	defer e.pipeline.Close()
	results, err := e.run(ctx, e.method)
	if err != nil {
		return nil, err
	}
	return results[0], nil
}

// An evaluation is a table as the protocol shows it to the fits.
type evaluation struct {
	pipeline *pipeline.Pipeline
	cfg      Config
	// method is the one that cfg names.
	method chosenMethod
	// seen holds the labels that training rows have, and truth those that score.
	seen  part
	truth answers
	// complete says that validation rows have their labels from truth.
	complete bool
	splits   []split
	// shared holds what every method's result says.
	shared Result
}

// newEvaluation opens and splits the table. The caller closes the result's pipeline.
func newEvaluation(ctx context.Context, table *dataset.Table, cfg Config, protocol Protocol) (*evaluation, error) {
	method, err := cfg.method()
	if err := cmp.Or(err, protocol.Check(cfg.Task)); err != nil {
		return nil, err
	}
	p, err := open(ctx, table, cfg)
	if err != nil {
		return nil, err
	}
	e := &evaluation{pipeline: p, cfg: cfg, method: method}
	if err := e.prepare(ctx, table, protocol); err != nil {
		p.Close()
		return nil, err
	}
	return e, nil
}

func (e *evaluation) prepare(ctx context.Context, table *dataset.Table, protocol Protocol) error {
	if err := e.pipeline.ShareBackbone(ctx); err != nil {
		return err
	}
	task := e.cfg.Task
	e.seen = wholeTable(e.pipeline, table, task)
	e.truth = answers{labels: e.seen.Labels, shares: e.seen.shares(task)}
	e.shared = Result{Task: task, Recoded: !e.cfg.Options.NoRecode, Validation: "labels of training rows", ScoredAgainst: "true labels"}
	switch {
	case task == Partial:
		if err := e.useCandidates(table.Truth, protocol.FalseCandidates); err != nil {
			return err
		}
	case task == SinglePositive:
		e.useOnePositive(protocol.ObservedValidation)
	case e.seen.Ballots != nil:
		e.shared.Validation, e.shared.ScoredAgainst = "votes of training rows", "votes"
	case e.seen.degrees != nil:
		e.shared.Validation, e.shared.ScoredAgainst = "distributions of training rows", "their given distributions"
	}

	var err error
	e.splits, e.shared.Split, err = protocol.splits(task, e.seen, table.TestRows, e.cfg.Options.Seed)
	if err != nil {
		return err
	}
	for k, s := range e.splits {
		if !slices.ContainsFunc(s.test, func(i int) bool { return hasPositive(e.truth.labels.Row(i)) }) {
			return badData("no test row of fold %d has a positive label to score against; use fewer folds or more labelled rows", k+1)
		}
		e.shared.Tested = append(e.shared.Tested, s.test...)
	}
	slices.Sort(e.shared.Tested)
	if protocol.usesGivenSplit(table.TestRows) {
		e.noteLeaks(table.TestRows)
	} else {
		e.noteSharedIDs()
	}
	return nil
}

func (e *evaluation) note(note notice.Note) { e.shared.Notices = append(e.shared.Notices, note) }

// noteLeaks warns of the rows of a given test split that are in a training row's group.
func (e *evaluation) noteLeaks(testRows int) {
	trainingRows, leaks := e.seen.Len()-testRows, 0
	for i := trainingRows; i < e.seen.Len(); i++ {
		if e.seen.groups.First(i) < trainingRows {
			leaks++
		}
	}
	if leaks > 0 {
		e.note(notice.Warnf(noteLeakyTestRows,
			"%d of the %d given test rows have the features or the id of a training row, so the scores may be too good", leaks, testRows))
	}
}

func (e *evaluation) noteSharedIDs() {
	rows := e.seen.Len()
	joined := len(e.seen.copies.Firsts(rows)) - len(e.seen.groups.Firsts(rows))
	if joined > 0 {
		e.note(notice.Notef(noteSharedIDs, "%d of %d rows have the id of an earlier row, and share its fold", joined, rows))
	}
}

func (e *evaluation) useCandidates(truth *matrix.Dense, falseCandidates *FalseCandidates) (err error) {
	e.shared.Validation = "candidate sets of training rows"
	labels := e.seen.Labels
	switch {
	case falseCandidates != nil:
		e.seen.Labels, err = falseCandidates.Add(labels, e.cfg.Options.Seed)
	case truth != nil:
		if matrix.Check(truth) != nil || truth.Rows != labels.Rows || truth.Cols != labels.Cols {
			return badData("the table's true classes do not have the shape of its labels")
		}
		e.truth.labels = topClasses(truth)
	case mostPositives(labels) > 1:
		e.shared.ScoredAgainst = "candidate sets"
		e.note(notice.Notef(noteScoredAgainst, "the data has no true classes, so accuracy counts any candidate as right and is an upper bound"))
	default:
		e.note(notice.Notef(noteScoredAgainst, "every row has one candidate, so this is plain classification; the controlled protocol adds false ones").
			Trying("false-share", ""))
	}
	return err
}

// topClasses marks each row's largest degree, if it has one above 0.
func topClasses(degrees *matrix.Dense) *matrix.Dense {
	classes := matrix.NewDense(degrees.Dims())
	for i := range degrees.Rows {
		top := metric.Top(degrees.Row(i))
		if degrees.Row(i)[top] > 0 {
			classes.Row(i)[top] = 1
		}
	}
	return classes
}

func (e *evaluation) useOnePositive(observedValidation bool) {
	e.seen.Labels = keepOne(e.truth.labels, e.cfg.Options.Seed)
	full := mostPositives(e.truth.labels) > 1
	e.complete = full && !observedValidation
	e.shared.Validation = "one positive per validation row"
	if e.complete {
		e.shared.Validation = "full labels of validation rows"
	}
	if !full {
		e.truth.labels = e.seen.Labels
		e.shared.ScoredAgainst = "one positive per row"
		e.note(notice.Notef(noteScoredAgainst, "no row has two positive labels, so the metrics count every unobserved label as false"))
	}
}

func mostPositives(labels *matrix.Dense) (most int) {
	for i := range labels.Rows {
		positives, _ := labelcell.Count(labels.Row(i))
		most = max(most, positives)
	}
	return most
}

// run returns each method's result. The methods take turns within a fold, so that they share its enhancement.
func (e *evaluation) run(ctx context.Context, methods ...chosenMethod) ([]*Result, error) {
	tested, labels := len(e.shared.Tested), e.seen.Labels.Cols
	if err := memory.Check("the test rows' predictions", float64(len(methods))*memory.Floats(tested, labels)); err != nil {
		return nil, err
	}
	var results []*Result
	for _, method := range methods {
		if err := checkMemory(e.seen, len(e.splits[0].training), true, method); err != nil {
			return nil, err
		}
		result := e.shared
		result.Method = method.Name
		result.Notices = slices.Clone(result.Notices)
		result.Predictions = matrix.NewDense(tested, labels)
		results = append(results, &result)
	}
	for k, s := range e.splits {
		t := e.trainer(s)
		for m, method := range methods {
			if err := progress.Step(ctx, "folds", k*len(methods)+m, len(e.splits)*len(methods)); err != nil {
				return nil, err
			}
			if err := e.test(ctx, t, method, s, results[m]); err != nil {
				return nil, err
			}
		}
	}
	for _, result := range results {
		result.summarise()
	}
	return results, nil
}

// trainer returns that of a split. It holds nothing of the test rows.
func (e *evaluation) trainer(s split) *trainer {
	t := newTrainer(e.pipeline, e.cfg, e.seen.take(s.training))
	t.onlyScored = true
	if len(s.validation) > 0 {
		validation := e.seen.take(s.validation)
		if e.complete {
			validation.Labels = e.truth.labels.Take(s.validation)
		}
		t.validateOn(validation, e.complete)
	}
	return t
}

// test fits the method, and adds its predictions and scores on the split's test rows to the result.
func (e *evaluation) test(ctx context.Context, t *trainer, method chosenMethod, s split, result *Result) error {
	model, err := t.fit(ctx, method)
	if err != nil {
		return err
	}
	predicted, err := model.Predict(ctx, matrix.Take(e.seen.Features, s.test))
	if err := cmp.Or(err, model.Close()); err != nil {
		return err
	}
	for k, i := range s.test {
		copy(result.prediction(i), predicted.Row(k))
	}
	scores := score(e.cfg.Task, predicted, e.truth.labels.Take(s.test))
	result.Folds = append(result.Folds, Fold{len(s.training), len(s.validation), len(s.test), scores})
	result.Bound = cmp.Or(result.Bound, model.Bound)
	result.LabelsAre = cmp.Or(result.LabelsAre, model.labelsAre)
	result.addNotices(model.Notices)
	return nil
}
