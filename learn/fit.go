package learn

import (
	"context"
	"fmt"
	"slices"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/internal/scale"
	"github.com/clip2le/clip2le/learn/internal/learner"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/pipeline"
)

// Fit trains a classifier on a table's rows, without its last TestRows. Unless the task is [MultiLabel], rows
// without a positive label are left out. A method that must choose an epoch or a weight holds out some of
// the rows. The model keeps the table's names for [Model.Export]. The caller closes it.
func Fit(ctx context.Context, table *dataset.Table, cfg Config) (_ *Model, err error) {
	defer parallel.Recover(&err)
	p, err := open(ctx, table, cfg)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	method, err := cfg.method()
	if err != nil {
		return nil, err
	}
	whole := wholeTable(p, table, cfg.Task)
	rows := whole.Len() - table.TestRows
	if err := checkMemory(whole, rows, false, method); err != nil {
		return nil, err
	}
	return newTrainer(p, cfg, whole.head(rows)).fit(ctx, method)
}

// A trainer fits methods on one set of training rows.
type trainer struct {
	pipeline *pipeline.Pipeline
	cfg      Config
	rows     part
	notices  []notice.Note

	// validation, if it has rows, makes the methods' choices. complete says that they have all their true labels.
	validation part
	complete   bool

	// onlyScored says that no model of this trainer will be saved.
	onlyScored bool

	// posterior is that method's result, once one of the methods has asked for it.
	posterior *enhance.Result
}

func newTrainer(p *pipeline.Pipeline, cfg Config, given part) *trainer {
	t := &trainer{pipeline: p, cfg: cfg, rows: given.usable(cfg.Task), notices: slices.Clip(p.Notices)}
	t.rows.Features = scale.Canonical(t.rows.Features)
	if t.rows.Len() < given.Len() {
		t.notices = append(t.notices, notice.Notef(noteUnlabelledRows, "rows without a positive label were left out of training"))
	}
	return t
}

// validateOn gives the methods rows to make their choices on, unless none of those has a positive label.
func (t *trainer) validateOn(rows part, complete bool) {
	usable := rows.usable(t.cfg.Task)
	if usable.Len() > 0 {
		t.validation, t.complete = usable, complete
	}
}

// fit returns the method's model, which the caller closes.
func (t *trainer) fit(ctx context.Context, method chosenMethod) (*Model, error) {
	rows := t.rows.Len()
	switch {
	case rows < 2:
		return nil, badData("learning needs at least 2 labelled training rows, and there are %d", rows)
	case method.MaxRows > 0 && rows > method.MaxRows:
		return nil, notice.Errorf(notice.TooLarge, "method %s takes at most %d training rows, and there are %d; the default method takes any number",
			method.Name, method.MaxRows, rows).Trying("method", ensemble)
	}
	var recipient *pipeline.Recipient
	if method.enhancer != nil {
		recipient = &pipeline.Recipient{Method: method.enhancer, HandOver: t.cfg.handOver()}
	}
	encoders, err := t.pipeline.FitEncoders(ctx, t.rows.Rows, recipient)
	if err != nil {
		return nil, err
	}
	m := &Model{name: method.Name, holdsRows: method.holdsRows, settings: t.cfg.settings(method), encoders: encoders}
	m.Notices = slices.Concat(t.notices, encoders.Notices)
	if err := t.train(ctx, m, method); err != nil {
		_ = m.Close() // the first error says more
		return nil, err
	}
	return m, nil
}

// train completes a model that has its encoders.
func (t *trainer) train(ctx context.Context, m *Model, method chosenMethod) error {
	problem := t.problem(m.encoders.Input)
	if err := t.addCodes(ctx, m, problem); err != nil {
		return err
	}
	_, m.features = t.rows.Features.Dims()
	_, m.prepared = problem.Features.Dims()
	m.labels = problem.Labels.Cols
	if method.enhancer != nil {
		if err := t.enhance(ctx, m, method, problem); err != nil {
			return fmt.Errorf("enhancing the training labels: %w", err)
		}
	}
	m.encoders.ForgetRows()
	if t.validation.Labels != nil {
		rows, err := m.input(ctx, t.validation.Features)
		if err != nil {
			return err
		}
		problem.Validation = &learner.Labelled{Rows: rows, Labels: t.validation.Labels}
		problem.Complete = t.complete
	}

	var err error
	m.predictor, err = method.fit(ctx, problem)
	if err != nil {
		return err
	}
	m.Notices = append(m.Notices, t.pipeline.BlockNotices(problem.BlockWeights)...)
	if t.cfg.Task == SinglePositive {
		m.Bound = newBound(m.predictor, problem)
	}
	if m.predictor.UsesCode() {
		return nil
	}
	return m.encoders.DropRecoder()
}

// addCodes gives the problem CLIP2LE's codes, if they were asked for or held-back rows show that they help.
func (t *trainer) addCodes(ctx context.Context, m *Model, p *learner.Problem) error {
	codes, handOver := m.encoders.Input.Codes, t.cfg.handOver()
	if codes == nil {
		return nil
	}
	if handOver == pipeline.IfItHelps {
		helps, err := m.encoders.Recoder.Helps(ctx)
		if err != nil {
			return err
		}
		if !helps {
			note := notice.Notef(noteCodeUnused, "the classifier goes without the CLIP2LE code: no held-back rows showed that it beats the features")
			m.Notices = append(m.Notices, note.Trying("recoded", string(pipeline.FeatureCode)))
			return nil
		}
	}
	p.Code, p.Unseen = codes.Feature, codes.HeldBack
	if handOver == pipeline.BothCodes {
		p.LabelCode = codes.Label
	}
	m.codeWidth = p.Code.Cols
	return nil
}

// problem returns the training rows as a learner takes them.
func (t *trainer) problem(in enhance.Input) *learner.Problem {
	p := &learner.Problem{
		Kind: kinds[t.cfg.Task], Shares: t.rows.shares(t.cfg.Task),
		Copies: t.rows.copies, Groups: t.rows.groups, OnlyScored: t.onlyScored, Seed: t.cfg.Options.Seed,
	}
	p.Features, p.Labels = in.Features, in.Labels
	if in.Blocks != nil {
		p.Blocks = in.Blocks.Widths
	}
	return p
}

// enhance gives the problem its soft labels, and its flagged rows if the method asks for those.
func (t *trainer) enhance(ctx context.Context, m *Model, method chosenMethod, p *learner.Problem) error {
	result := t.posterior
	if !method.runsPosterior() || result == nil {
		var err error
		result, err = m.encoders.Recover(ctx, pipeline.Recipient{Method: method.enhancer, HandOver: t.cfg.handOver()}, nil)
		if err != nil {
			return err
		}
	}
	p.Soft = result.Distribution
	m.Notices = append(m.Notices, result.Notices...)
	if !method.runsPosterior() {
		return nil
	}
	t.posterior = result
	m.labelsAre, _ = result.Fit.LabelsAre()
	if method.Name != dropFlagged {
		return nil
	}
	suspects, err := result.Fit.Suspects(ctx)
	if err != nil {
		return err
	}
	p.Flagged = make([]bool, p.Labels.Rows)
	for _, s := range suspects {
		p.Flagged[s.Row] = s.Flagged
	}
	return nil
}
