package experiment

import (
	"bytes"
	"math"
	"testing"

	"github.com/clip2le/clip2le/dataset/synth"
	"github.com/clip2le/clip2le/evaluate"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
)

func TestDiagnoseSurvivesAMapThatDiverges(t *testing.T) {
	table, huge := synth.Table(1, 50, 4, 3), testkit.Normal(2, 50, 4)
	for k := range huge.Data {
		huge.Data[k] *= 1e4
	}
	in := EnergyInput{Sources: [4]matrix.Matrix{huge, table.Labels, table.Features, table.Labels}, Target: table.Truth}
	d, err := Diagnose(t.Context(), in, evaluate.EnergyOptions{Steps: 80})
	if err != nil {
		t.Fatal(err)
	}
	if len(d.Failures) != 1 || len(d.Fits) != 16 || cellAt(t, &d.Document, "Energy", "sgd", "Features") != failed {
		t.Error(d.Markdown())
	}
	var ends []float64
	for _, source := range in.Sources[2:] {
		curve, _ := evaluate.Energy(t.Context(), source, table.Truth, evaluate.EnergyOptions{Optimiser: "adagrad", Steps: 80})
		ends = append(ends, curve[len(curve)-1].Energy)
	}
	gap := cellAt(t, &d.Document, "Energy", "adagrad", "Gap after")
	testkit.Close(t, "gap", []float64{*gap.Value}, []float64{100 * math.Abs(ends[0]-ends[1]) / max(ends[0], ends[1])}, 1e-9)
	for format, start := range map[string]string{"svg": "<?xml", "png": "\x89PNG", "pdf": "%PDF"} {
		var b bytes.Buffer
		if err := d.Plot(&b, format); err != nil || !bytes.HasPrefix(b.Bytes(), []byte(start)) {
			t.Errorf("%s: %v", format, err)
		}
	}
}
