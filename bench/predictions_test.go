//go:build bench

package bench

import (
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/testkit"
)

// TestPredictions goes from files of labels and probabilities to a file of suspects. cleanlab's time leaves out its imports and all files.
func TestPredictions(t *testing.T) {
	dir := t.TempDir()
	labels, array, table := filepath.Join(dir, "labels.csv"), filepath.Join(dir, "p.npy"), filepath.Join(dir, "p.csv")
	writePredictions(t, labels, array, table)
	var cleanlab struct {
		Seconds float64
		Flagged int
	}
	peer(t, &cleanlab, "cleanlab_issues.py", labels, array)
	t.Logf("cleanlab: %.2f s", cleanlab.Seconds)
	for _, predictions := range []string{array, table} {
		ours := clip2le(t, "enhance", labels, "--labels=label", "--predictions", predictions, "--suspects", filepath.Join(dir, "suspects.csv"))
		t.Logf("clip2le on %s: %v, %.2f times as fast", filepath.Base(predictions), ours, cleanlab.Seconds/ours.Seconds)
	}
}

// writePredictions generates ten classes, a tenth of whose labels are drawn at random, and a model that is right on about four rows in five.
func writePredictions(t *testing.T, labels string, predictions ...string) {
	const classes, lead = 10, 2.5
	rng := rand.New(rand.NewPCG(1, 1))
	frame := dataset.Frame{Values: testkit.Normal(1, largeRows, classes)}
	for j := range classes {
		frame.Names = append(frame.Names, strconv.Itoa(j))
	}
	err := dataset.WriteText(labels, []string{"label"}, func(yield func([]string) bool) {
		for i := range largeRows {
			class, row := rng.IntN(classes), frame.Values.Row(i)
			row[class] += lead
			kernel.Scale(row, lead, row)
			kernel.Softmax(row, row)
			if rng.IntN(10) == 0 {
				class = rng.IntN(classes)
			}
			if !yield(frame.Names[class : class+1]) {
				return
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range predictions {
		if err := dataset.Write(path, frame); err != nil {
			t.Fatal(err)
		}
	}
}
