package experiment

import (
	"context"
	"fmt"
	"math"

	"github.com/clip2le/clip2le/evaluate"
	"github.com/clip2le/clip2le/internal/tabular"
	"github.com/clip2le/clip2le/matrix"
)

// sourceNames names what is mapped to the distributions: the features and labels, and then their codes.
var sourceNames = [4]string{"features", "labels", "feature code", "label code"}

// Diagnosis is the paper's matrix energy, before and after recoding.
type Diagnosis struct {
	tabular.Document
	// Target is "truth" or "recovered".
	Target string `json:"target"`
	// Fits has the four sources of each optimiser in turn.
	Fits []EnergyFit `json:"fits"`
}

// EnergyFit is one linear map to the distributions. Its Curve is nil if it failed.
type EnergyFit struct {
	Optimiser string `json:"optimiser"`
	Source    string `json:"source"`
	// Energy and Loss are those of the curve's last point.
	Energy float64                `json:"energy"`
	Loss   float64                `json:"loss"`
	Curve  []evaluate.EnergyPoint `json:"curve"`
}

// EnergyInput is what [Diagnose] maps, and to what.
type EnergyInput struct {
	// Name is the set's name in the title.
	Name string
	// Sources holds the features, the labels, the feature code and the label code.
	Sources [4]matrix.Matrix
	Target  *matrix.Dense
	// Recovered says that Target is a method's result, for want of a truth.
	Recovered bool
	// Optimisers narrows [evaluate.Optimisers].
	Optimisers []string
}

// Diagnose fits a linear map from each source with each optimiser. A map that diverges is listed as a failure.
func Diagnose(ctx context.Context, in EnergyInput, opts evaluate.EnergyOptions) (*Diagnosis, error) {
	optimisers, err := choose("optimiser", in.Optimisers, evaluate.Optimisers(), evaluate.Optimisers())
	if err != nil {
		return nil, err
	}
	d := &Diagnosis{Target: "truth", Document: tabular.Document{Title: "Matrix energy of " + in.Name, Notes: []string{}, Failures: []string{}}}
	target := "true"
	if in.Recovered {
		d.Target, target = "recovered", "recovered"
		d.Notes = append(d.Notes, "There are no true distributions, so the maps are fitted to the recovered ones. "+
			"Those were made from the same labels and codes, which flatters every map.")
	}
	t := tabular.Table{
		Title: fmt.Sprintf("Energy of the linear maps to the %s distributions", target),
		Note: "The energy is the sum of a map's singular values. A gap is the difference of the two energies on its left, as a share of the larger. " +
			"The first row is the maps' random start.",
		Header: []string{"Optimiser", "Features", "Labels", "Gap before", "Feature code", "Label code", "Gap after"}, Keys: 1,
	}
	var start [4]tabular.Cell
	for _, opts.Optimiser = range optimisers {
		end := [4]tabular.Cell{failed, failed, failed, failed}
		for k, source := range in.Sources {
			fit := EnergyFit{Optimiser: opts.Optimiser, Source: sourceNames[k]}
			if fit.Curve, err = evaluate.Energy(ctx, source, in.Target, opts); ctx.Err() != nil {
				return nil, ctx.Err()
			} else if err != nil {
				d.Failures = append(d.Failures, fmt.Sprintf("%s, %s: %v", fit.Optimiser, fit.Source, err))
			} else {
				last := fit.Curve[len(fit.Curve)-1]
				fit.Energy, fit.Loss = last.Energy, last.Loss
				start[k], end[k] = tabular.Number("%.3f", fit.Curve[0].Energy), tabular.Number("%.3f", fit.Energy)
			}
			d.Fits = append(d.Fits, fit)
		}
		t.Rows = append(t.Rows, energyRow(opts.Optimiser, end))
	}
	t.Rows = append([][]tabular.Cell{energyRow("none", start)}, t.Rows...)
	d.Tables = []tabular.Table{t}
	return d, nil
}

func energyRow(name string, energies [4]tabular.Cell) []tabular.Cell {
	row := tabular.Texts(name)
	for k := 0; k < len(energies); k += 2 {
		a, b, gap := energies[k], energies[k+1], tabular.Cell{}
		if a.Value != nil && b.Value != nil && max(*a.Value, *b.Value) > 0 {
			gap = tabular.Number("%.1f%%", 100*math.Abs(*a.Value-*b.Value)/max(*a.Value, *b.Value))
		}
		row = append(row, a, b, gap)
	}
	return row
}
