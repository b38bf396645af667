package pipeline

import (
	"context"
	"math"
	"slices"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/internal/scale"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models"
	"github.com/clip2le/clip2le/notice"
	"github.com/clip2le/clip2le/tableenc"
	"github.com/clip2le/clip2le/train/named"
)

// The kinds of notes on the labels' names.
const (
	noteNames    notice.Kind = "label-names"
	noteNoLabels notice.Kind = "no-labels"
)

// readsNames reports whether CLIP2LE is to predict the labels from their names. Names that the user
// has listed are read even without recoding.
func (o Options) readsNames(table *dataset.Table) bool {
	hasText := slices.ContainsFunc(table.Content, func(c dataset.ContentColumn) bool { return c.Kind == dataset.ContentText })
	return hasText && (!o.NoRecode || table.Descriptions != nil)
}

// hasLabels reports whether any row has a known label.
func (r Rows) hasLabels() bool { return labelcell.Labelled(r.Labels.Data) }

// addNames gives all rows, and those that e was fitted on, the prediction from the labels' names.
// sampled numbers the latter, or is nil if they are all.
func (p *Pipeline) addNames(ctx context.Context, e *Encoders, table *dataset.Table, sampled []int) error {
	if !p.readsNames || e.judge(p.opts.Method).LabelsAre == enhance.Top {
		return nil // top labels have a model of their own, which takes no prediction
	}
	predictor, err := p.namePredictor(ctx, table.Descriptions)
	if err != nil {
		return err
	}
	n := namePredictions{predictor: predictor, rows: p.Rows, tags: table.HasTags(), columns: p.textColumns(e.Input.Blocks.Widths[0])}
	prediction, notes, err := n.predict(ctx, p.Rows.Verified)
	if err != nil {
		return err
	}
	e.Notices = slices.Concat(e.Notices, notes)
	p.Rows.Predictions = append(slices.Clip(p.Rows.Predictions), prediction)
	e.Input.Predictions = p.Rows.Predictions
	if sampled != nil {
		e.Input.Predictions = p.Rows.take(sampled).Predictions
	}
	return nil
}

// namePredictor reads the labels' names with the encoder that has read the texts.
func (p *Pipeline) namePredictor(ctx context.Context, descriptions []string) (*named.Predictor, error) {
	encoder, err := reopenEncoder(ctx, p.info, dataset.ContentText, p.opts.Runtime)
	if err != nil {
		return nil, err
	}
	defer encoder.Close()
	names, err := tableenc.ReadNames(ctx, encoder, p.info.Schema.Labels, descriptions)
	if err != nil {
		return nil, err
	}
	columns := p.textColumns(columnsOf(p.Rows.Features) - p.vectorWidth())
	return named.New(ctx, named.Data{Features: p.Rows.Features, Columns: columns, Names: names, Copies: p.Duplicates, Seed: p.opts.Seed})
}

// textColumns finds the text encoder's own vectors in features that start with so many other columns.
func (p *Pipeline) textColumns(others int) (columns models.TextColumns) {
	for k, e := range p.info.Encoders {
		if first := others + widthOf(p.info.Encoders[:k]); e.Kind == dataset.ContentText {
			columns = append(columns, scale.Span(first, first+e.OwnWidth()))
		}
	}
	return columns
}

// namePredictions makes the prediction from the labels' names, as often as the verified rows change.
type namePredictions struct {
	predictor *named.Predictor
	rows      Rows
	tags      bool
	// columns finds the texts in the prepared features, which a saved model scores.
	columns models.TextColumns
}

func (n namePredictions) predict(ctx context.Context, verified *enhance.KnownRows) (enhance.Prediction, []notice.Note, error) {
	labels := named.Labels{Shares: n.shares(verified), Tags: n.tags}
	result, err := n.predictor.Fit(ctx, labels)
	if err != nil {
		return enhance.Prediction{}, nil, err
	}
	result.Prototypes.Columns = n.columns
	prediction := enhance.Prediction{Name: "the labels' names", Logits: result.Logits, NewRows: result.Prototypes, Varied: n.predictor.Varied}
	prediction.Relearn = func(ctx context.Context, verified *enhance.KnownRows) (enhance.Prediction, error) {
		again, _, err := n.predict(ctx, verified)
		return again, err
	}
	var notes []notice.Note
	if !result.NamesCount {
		prediction.Name = "the labels' prototypes"
		notes = append(notes, notice.Notef(noteNames, "the labels' names were left out, since they do not match the labelled texts; "+
			"with few labels, a description of each may help").Trying("label-names", ""))
	}
	if !labelcell.Labelled(labels.Shares.Data) {
		notes = append(notes, notice.Warnf(noteNoLabels, "no row has a label, so every label is the model's guess from the labels' names, "+
			"and its confidence is unmeasured until you verify some rows").Trying("ask-next", "").Trying("verified", ""))
	}
	return prediction, notes, nil
}

// shares returns what is known of each row, as [named.Labels] takes it. A verified row's labels replace its own.
func (n namePredictions) shares(verified *enhance.KnownRows) *matrix.Dense {
	shares := labelcell.Rounded(n.rows.Labels)
	if ballots := n.rows.Ballots; ballots != nil {
		shares = ballots.Counts(shares.Rows)
		people := make([]float32, shares.Rows)
		for k, i := range ballots.Row {
			people[i] += ballots.People(k)
		}
		for i := range people {
			divideOrBlank(shares.Row(i), people[i])
		}
	}
	if verified != nil {
		for k, i := range verified.Rows {
			copy(shares.Row(i), verified.Values.Row(k))
		}
	}
	if n.tags {
		return shares
	}
	for i := range shares.Rows { // One class rules out the others, and to rule out a few says too little.
		row := shares.Row(i)
		for j, cell := range row {
			if !labelcell.Known(cell) {
				row[j] = 0
			}
		}
		divideOrBlank(row, kernel.Sum(row))
	}
	return shares
}

// divideOrBlank divides the cells by total, or makes them unknown if that is 0.
func divideOrBlank(cells []float32, total float32) {
	if total == 0 {
		total = float32(math.NaN())
	}
	kernel.Scale(cells, 1/total, cells)
}
