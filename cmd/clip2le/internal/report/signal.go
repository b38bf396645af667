package report

import (
	"fmt"
	"slices"

	"github.com/clip2le/clip2le/evaluate"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/labelcell"
	"github.com/clip2le/clip2le/matrix"
	"github.com/clip2le/clip2le/train"
)

// someSignal is the least share of rightly ordered pairs at which the features count as telling. Chance is a half.
const someSignal = 0.6

// signalCheck asks whether the features say anything about labels that their prediction did not see.
func (v *view) signalCheck() check {
	var share float64
	var text string
	switch r := v.Result.Recoding; {
	case v.predicted != nil:
		share = v.rankedRightly(v.predicted)
		text = "The features alone rank a row that has a label above one that lacks it"
	case r != nil && len(r.History) > 0 && r.History[r.BestEpoch].HeldBackLoss != 0:
		share = matched(r.Alignment.After)
		text = "A held-back row's features lie nearer to its own labels than to another row's"
	default:
		return check{}
	}
	text += fmt.Sprintf(" %.0f%% of the time; chance is 50%%.", 100*share)
	if share < someSignal {
		return check{caution, "Features", text + " The soft labels rest mostly on the given labels."}
	}
	return check{good, "Features", text}
}

// rankedRightly returns the area under the ROC curve of the predictions, as a mean over the common labels
// that weighs each by its rarer side.
func (v *view) rankedRightly(predicted *matrix.Dense) float64 {
	var sum, weights float64
	for _, j := range v.common {
		var scores []float64
		var has []bool
		positives := 0
		for k := 0; k < predicted.Rows; k += 1 + predicted.Rows/sampleRows {
			label := v.Table.Labels.Row(v.tableRow(k))[j]
			if !labelcell.Known(label) {
				continue
			}
			scores = append(scores, float64(predicted.Row(k)[j]))
			has = append(has, labelcell.Positive(label))
			if labelcell.Positive(label) {
				positives++
			}
		}
		weight := float64(min(positives, len(has)-positives))
		if weight == 0 {
			continue
		}
		sum += weight * evaluate.AUROC(scores, has)
		weights += weight
	}
	if weights == 0 {
		return 0.5
	}
	return sum / weights
}

// contradicted returns the share of labelled rows in which the features alone favour a label that the row lacks.
func (v *view) contradicted() float64 {
	var against, labelled float64
	for k := range v.predicted.Rows {
		given, degrees := v.Table.Labels.Row(v.tableRow(k)), v.predicted.Row(k)
		if positive, _ := labelcell.Count(given); positive == 0 {
			continue
		}
		labelled++
		if !labelcell.Positive(given[slices.Index(degrees, slices.Max(degrees))]) {
			against++
		}
	}
	return against / max(labelled, 1)
}

// tableRow returns the table's number for the fit's row k.
func (v *view) tableRow(k int) int {
	if v.Result.Sampled == nil {
		return k
	}
	return v.Result.Sampled[k]
}

// matched returns how often a feature code is nearer to its own label code than to a different one.
func matched(p train.Pairs) float64 {
	var wins, pairs float64
	for i := range p.Feature.Rows {
		own := kernel.Dot(p.Feature.Row(i), p.Label.Row(i))
		for k := range p.Label.Rows {
			other := kernel.Dot(p.Feature.Row(i), p.Label.Row(k))
			if other != own {
				pairs++
			}
			if own > other {
				wins++
			}
		}
	}
	if pairs == 0 {
		return 0.5
	}
	return wins / pairs
}
