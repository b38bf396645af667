// Package named is CLIP2LE for texts whose labels have names. It predicts each row's label from
// few labelled rows, or from none.
//
// A frozen text encoder has put the rows x and the labels' names into one space. Then:
//
//  1. Each row is averaged with its nearest neighbours (space.go).
//  2. The names count unless the labelled rows contradict them (trust.go).
//  3. A label's prototype is the direction of a·name + Σ w·x, with w = 1 for its labelled rows (prototypes.go).
//  4. Optimal transport shares the unlabelled rows out among the prototypes, towards an estimated
//     marginal (transport.go). They join the sums at a lower weight, and 3 and 4 are repeated.
//  5. The prototypes are trained by the contrastive loss between rows and labels (contrast.go).
//
// A labelled row is predicted by a fit that saw neither its label nor its copies' (folds.go), and
// those predictions set the temperature (temperature.go).
//
// Steps 3 and 4 are soft k-means from prototypes (Ren et al., 2018) with Sinkhorn's assignment
// (Hu, Gripon and Pateux, 2021). docs/clip2le.md describes the method for users.
package named

import (
	"context"
	"math"
	"slices"

	"github.com/clip2le/clip2le/internal/duplicate"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/parallel"
	"github.com/clip2le/clip2le/internal/progress"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/models"
)

// stage names this package's work in reports of progress.
const stage = "reading the labels' names"

// Data is what the predictor knows before it sees a label.
type Data struct {
	// Features is n x F. A row without text has NaN in its vector, and gets no prediction.
	Features matrix.Matrix
	Columns  models.TextColumns
	// Names has the vector of each label's name, by the encoder that read the texts.
	Names  *matrix.Dense
	Copies duplicate.Groups
	Seed   uint64
	// Without is for measuring what each part adds. The zero value leaves nothing out.
	Without Parts
}

// Parts names parts of the method.
type Parts struct {
	Names, Neighbours, Unlabelled, Transport, Training bool
}

// Labels is what is known of the rows' labels.
type Labels struct {
	// Shares is n x L, with NaN for unknown. For classes a row sums to 1, or is all NaN.
	// For tags a cell is the share of people who ticked it.
	Shares *matrix.Dense
	Tags   bool
}

// Predictor is a table's texts, ready to be fitted to labels any number of times. It never changes.
type Predictor struct {
	data  Data
	space *space
}

// New prepares the rows, which takes a search for their neighbours.
func New(ctx context.Context, data Data) (_ *Predictor, err error) {
	defer parallel.Recover(&err)
	space, err := newSpace(ctx, data)
	if err != nil {
		return nil, err
	}
	data.Features = nil // the space has all that is needed of them
	return &Predictor{data: data, space: space}, nil
}

// Result is one fit to labels.
type Result struct {
	// Logits is n x L, and no row's come from its own label. They are NaN for a row that cannot be predicted.
	Logits *matrix.Dense
	// Prototypes scores new rows.
	Prototypes *models.TextPrototypes
	// NamesCount is false if the labelled rows contradicted the names, which were then left out.
	NamesCount bool
}

// Fit predicts every row.
func (p *Predictor) Fit(ctx context.Context, labels Labels) (_ *Result, err error) {
	defer parallel.Recover(&err)
	folds := p.deal(labels.Shares)
	whole := problem{
		rows: p.space.rows.Take(folds.rows), names: p.space.names, without: p.data.Without,
		Labels: Labels{Shares: labels.Shares.Take(folds.rows), Tags: labels.Tags},
	}
	namesCount := !p.data.Without.Names && whole.namesTell()
	if !namesCount {
		whole.names = matrix.NewDense(whole.names.Dims())
	}

	fitted := whole.fit()
	logits := fitted.score(p.space.rows)
	for k, held := range folds.held {
		if err := progress.Step(ctx, stage, k, len(folds.held)); err != nil {
			return nil, err
		}
		heldLogits := whole.hiding(held.places).fit().score(p.space.rows.Take(held.rows))
		for at, i := range held.rows {
			copy(logits.Row(i), heldLogits.Row(at))
		}
	}
	blank(logits, p.space.missing)
	if !namesCount {
		blank(logits, folds.lone) // without its one row, nothing at all is known of such a label
	}

	temperature := fitTemperature(logits.Take(folds.rows), whole.Labels)
	temperature.apply(logits)
	saved := p.forNewRows(fitted, whole, folds.rows, temperature)
	return &Result{Logits: logits, Prototypes: saved, NamesCount: namesCount}, progress.Step(ctx, stage, len(folds.held), len(folds.held))
}

// blank sets the given rows to NaN.
func blank(x *matrix.Dense, rows []int) {
	for _, i := range rows {
		for j := range x.Row(i) {
			x.Row(i)[j] = float32(math.NaN())
		}
	}
}

func known(cell float32) bool { return cell == cell }

// labelled reports whether any cell of a row of shares is known.
func labelled(shares []float32) bool { return slices.ContainsFunc(shares, known) }

// length returns the Euclidean length of v.
func length(v []float32) float32 { return float32(math.Sqrt(float64(kernel.Dot(v, v)))) }

// normaliseRows scales each row to unit length. A row of zeros stays.
func normaliseRows(x *matrix.Dense) {
	for i := range x.Rows {
		if size := length(x.Row(i)); size > 0 {
			kernel.Scale(x.Row(i), 1/size, x.Row(i))
		}
	}
}

// columnSums returns the sum of each column.
func columnSums(x *matrix.Dense) []float32 {
	sums := make([]float32, x.Cols)
	kernel.AddColumnSums(sums, x)
	return sums
}
