//go:build bench

package bench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/dataset/synth"
	"github.com/clip2le/clip2le/internal/testkit"
)

func TestScale(t *testing.T) {
	path, dir := tableFiles(t, ".csv"), t.TempDir()
	enhance := func(rows int, more ...string) []string {
		return append([]string{"enhance", path(rows, ".csv"), labelsFlag, "-o", filepath.Join(dir, "soft.csv")}, more...)
	}
	t.Run("default", func(t *testing.T) {
		small, large := clip2le(t, enhance(smallRows)...), clip2le(t, enhance(largeRows)...)
		t.Logf("%d rows: %v", smallRows, small)
		t.Logf("%d rows: %v", largeRows, large)
		t.Logf("%.1f times the time, %.1f times the memory", large.Seconds/small.Seconds, large.Megabytes/small.Megabytes)
	})
	t.Run("outputs", func(t *testing.T) {
		report := filepath.Join(dir, "report.html")
		run := clip2le(t, enhance(largeRows, "--save", filepath.Join(dir, "model.onnx"),
			"--suspects", filepath.Join(dir, "suspects.csv"), "--report", report)...)
		info, err := os.Stat(report)
		if err != nil {
			t.Fatal(err)
		}
		t.Logf("--save --suspects --report: %v; the report has %.2f MB", run, float64(info.Size())/1e6)
	})
	t.Run("quadratic", func(t *testing.T) {
		refused := measure(t, 1, binary, enhance(largeRows, "--method", "lp")...)
		if !strings.Contains(refused.Stderr, "--sample") {
			t.Errorf("the refusal names no way out: %s", refused.Stderr)
		}
		t.Logf("--method lp is refused after %v", refused)
		t.Logf("--method lp --sample 20000: %v", clip2le(t, enhance(largeRows, "--method", "lp", "--sample", "20000")...))
	})
}

const sparseFeatures = 50_000

// sparseFile writes word counts in libsvm's format. Each label has words of its own, and a row
// has four for each of its positive labels, and 25 from the whole vocabulary.
func sparseFile(t *testing.T) string {
	t.Helper()
	const own = sparseFeatures / tableLabels
	labels, rng := synth.Table(0, smallRows, 1, tableLabels).Labels, rand.New(rand.NewPCG(0, 0))
	var text []byte
	for i := range labels.Rows {
		var positive []string
		var words []int
		for j, y := range labels.Row(i) {
			if y == 1 {
				positive = append(positive, strconv.Itoa(j))
				for range 4 {
					words = append(words, j*own+rng.IntN(own))
				}
			}
		}
		for range 25 {
			words = append(words, rng.IntN(sparseFeatures))
		}
		slices.Sort(words)
		text = append(text, strings.Join(positive, ",")...)
		for _, word := range slices.Compact(words) {
			text = fmt.Appendf(text, " %d:%d", word+1, 1+rng.IntN(3))
		}
		text = append(text, '\n')
	}
	path := filepath.Join(t.TempDir(), "words.svm")
	if err := os.WriteFile(path, text, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestSparse(t *testing.T) {
	run := clip2le(t, "enhance", sparseFile(t), "-o", filepath.Join(t.TempDir(), "soft.csv"))
	t.Logf("%d x %d: %v; a dense copy would take %.0f MB", smallRows, sparseFeatures, run, 4e-6*smallRows*sparseFeatures)
}

// TestMovie sets the whole command, with its start, reading and writing, against the fit alone of PyLDL's KM.
func TestMovie(t *testing.T) {
	const kmCap = "90" // seconds
	path, out := testkit.Data(t, "le/Movie_binary.mat"), filepath.Join(t.TempDir(), "soft.csv")
	t.Logf("--method lp: %v", clip2le(t, "enhance", path, "--method", "lp", "-o", out))
	ours := clip2le(t, "enhance", path, "-o", out)
	t.Logf("default: %v", ours)
	var theirs struct{ KM methodRun }
	peer(t, &theirs, "pyldl_methods.py", path, kmCap, "0", "km")
	t.Logf("PyLDL's KM: %.1f s, peak %.0f MB; the default is %s", theirs.KM.Seconds, theirs.KM.Peak, theirs.KM.against(ours.Seconds))
}
