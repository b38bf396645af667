//go:build bench

package bench

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	library "github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/enhance"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
)

// classVectors writes 20,000 vectors of 384 values in 10 classes, and returns the file.
func classVectors(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "vectors.npz")
	peer(t, new(any), "class_vectors.py", path, "20000")
	return path
}

// TestRaceCleanlab times soft labels and suspects for [classVectors]: with the default threads and with far too many, and then beside a busy process.
func TestRaceCleanlab(t *testing.T) {
	data, dir := classVectors(t), t.TempDir()
	soft, suspects := filepath.Join(dir, "soft.csv"), filepath.Join(dir, "suspects.csv")
	theirs := func() (seconds float64) {
		peer(t, &seconds, "logistic_cleanlab.py", data, soft, suspects)
		return seconds
	}
	ours := func(more ...string) float64 {
		return clip2le(t, append([]string{"enhance", data, "-o", soft, "--suspects", suspects}, more...)...).Seconds
	}
	t.Run("quiet", func(t *testing.T) {
		var usual, crowded race
		tooMany := fmt.Sprint("--threads=", 8*runtime.GOMAXPROCS(0))
		for range *turns {
			seconds := theirs()
			usual.add(seconds, ours())
			crowded.add(seconds, ours(tooMany))
		}
		t.Logf("20,000 x 384: %v", &usual)
		t.Logf("with %s: %v", tooMany, &crowded)
	})
	t.Run("busy", func(t *testing.T) {
		keepACoreBusy(t)
		var r race
		for range *turns {
			r.add(theirs(), ours())
		}
		t.Logf("beside a busy process: %v", &r)
	})
}

// TestRaceCrowdKit times each row's best label from votes alone, from file to file.
func TestRaceCrowdKit(t *testing.T) {
	sets, out := []string{"adult", "trec", "sp"}, filepath.Join(t.TempDir(), "cleaned.csv")
	var paths []string
	for _, set := range sets {
		paths = append(paths, testkit.Data(t, "crowd/"+set+"/votes.csv"))
	}
	races := make([]race, len(sets))
	for range *turns {
		var theirs []float64
		peer(t, &theirs, "dawid_skene.py", append([]string{out}, paths...)...)
		for k, path := range paths {
			races[k].add(theirs[k], clip2le(t, "enhance", path, "--cleaned", out).Seconds)
		}
	}
	for k, set := range sets {
		t.Logf("%s: %v", set, &races[k])
	}
}

// TestRacePredictions times the suspects among a million rows of 10 classes, given a model's probabilities.
func TestRacePredictions(t *testing.T) {
	dir := t.TempDir()
	labels, predictions, out := filepath.Join(dir, "labels.csv"), filepath.Join(dir, "predictions.npy"), filepath.Join(dir, "suspects.csv")
	peer(t, new(any), "class_predictions.py", labels, predictions, fmt.Sprint(largeRows))
	var computation, withFiles race
	var ours process
	for range *turns {
		var theirs struct{ Computation, WithFiles float64 }
		peer(t, &theirs, "label_issues.py", labels, predictions, out)
		ours = clip2le(t, "enhance", labels, "--labels", "label", "--predictions", predictions, "--suspects", out)
		computation.add(theirs.Computation, ours.Seconds)
		withFiles.add(theirs.WithFiles, ours.Seconds)
	}
	t.Logf("against cleanlab's computation alone: %v", &computation)
	t.Logf("against cleanlab from file to file: %v; the last turn: %v", &withFiles, ours)
}

// TestRaceKM sets the whole command against the fit alone of PyLDL's KM.
func TestRaceKM(t *testing.T) {
	path, out := testkit.Data(t, "le/SBU_3DFE_binary.mat"), filepath.Join(t.TempDir(), "soft.csv")
	var r race
	for range *turns {
		var theirs struct{ KM methodRun }
		peer(t, &theirs, "pyldl_methods.py", path, fmt.Sprint(pyldlCap), "0", "km")
		r.add(theirs.KM.Seconds, clip2le(t, "enhance", path, "--method", "km", "--no-recode", "-o", out).Seconds)
	}
	t.Logf("KM on SBU_3DFE: %v", &r)
}

// TestRaceRefit sets the refit of `review`, once the top 50 suspects of [classVectors] are decided, against the first fit.
// Both rank the suspects, and neither reads a file.
func TestRaceRefit(t *testing.T) {
	const decisions = 50
	table := testkit.Must(dataset.Load(t.Context(), classVectors(t), dataset.Options{}))
	var r race
	for range *turns {
		var first *library.Result
		fit := fastest(1, func() {
			first = testkit.Must(library.Enhance(t.Context(), table, library.Options{Suspects: true, LazyRecode: true}))
		})
		verified := asSuggested(first.Suspects[:decisions], table.Labels.Cols)
		r.add(fit, fastest(1, func() {
			testkit.Must(testkit.Must(first.Fit.Verify(t.Context(), verified)).Fit.Suspects(t.Context()))
		}))
	}
	t.Logf("a refit after %d decisions: %v", decisions, &r)
}

// asSuggested returns the decisions of a reviewer who takes every suggestion.
func asSuggested(suspects []enhance.Suspect, labels int) *enhance.KnownRows {
	verified := &enhance.KnownRows{Values: matrix.NewDense(len(suspects), labels)}
	for k, s := range suspects {
		verified.Rows = append(verified.Rows, s.Row)
		verified.Values.Row(k)[slices.Concat(s.Suggested, s.Given)[0]] = 1
	}
	return verified
}
