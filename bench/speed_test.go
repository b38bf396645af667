//go:build bench

package bench

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"testing"

	library "github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/dataset/synth"
	"github.com/clip2le/clip2le/evaluate"
	"github.com/clip2le/clip2le/internal/kernel"
	"github.com/clip2le/clip2le/internal/scale"
	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/matrix"
)

var mainJobTurns = flag.Int("main-job-turns", 3, "turns of the benchmark of the default run")

// inTurns runs each program once a turn, and returns each one's run of the median time.
func inTurns(turns int, programs ...func() process) (medians []process) {
	runs := make([][]process, len(programs))
	for range turns {
		for k, run := range programs {
			runs[k] = append(runs[k], run())
		}
	}
	for _, all := range runs {
		slices.SortFunc(all, func(a, b process) int { return cmp.Compare(a.Seconds, b.Seconds) })
		medians = append(medians, all[turns/2])
	}
	return medians
}

// TestDefaultRun times the whole default command on generated CSV files.
func TestDefaultRun(t *testing.T) {
	for _, rows := range []int{2000, 20_000, smallRows, largeRows} {
		t.Run(fmt.Sprintf("%d_rows", rows), func(t *testing.T) {
			dir, table := t.TempDir(), synth.Table(0, rows, tableFeatures, tableLabels)
			path := filepath.Join(dir, "table.csv")
			frame := dataset.Frame{
				Names:  append(table.Schema.Features.EncodedNames(), table.Schema.Labels...),
				Values: matrix.Join(matrix.ToDense(table.Features), table.Labels),
			}
			if err := dataset.Write(path, frame); err != nil {
				t.Fatal(err)
			}
			args := []string{"enhance", path, labelsFlag, "-o", filepath.Join(dir, "soft.csv")}
			t.Log(inTurns(*mainJobTurns, func() process { return clip2le(t, args...) })[0])
		})
	}
}

// relevantColumns is the number of columns of [fewRelevant] that matter.
const relevantColumns = 8

// fewRelevant returns normal columns, and labels cut from a noisy, non-linear function of the first few.
func fewRelevant(rows, labels int, wave func(float64) float64) *dataset.Table {
	const hiddenWidth, slope, noise = 32, 0.7, 0.5
	x := testkit.Normal(1, rows, tableFeatures)
	var hidden, scores matrix.Dense
	kernel.Mul(&hidden, scale.Span(0, relevantColumns).Apply(x), testkit.Normal(2, relevantColumns, hiddenWidth))
	for k, v := range hidden.Data {
		hidden.Data[k] = float32(wave(slope * float64(v)))
	}
	kernel.Mul(&scores, &hidden, testkit.Normal(3, hiddenWidth, labels))
	scale.Fit(&scores).ApplyInPlace(&scores)
	kernel.Axpy(scores.Data, noise, testkit.Normal(4, rows, labels).Data)
	for i := range rows {
		kernel.Softmax(scores.Row(i), scores.Row(i))
	}
	return &dataset.Table{Features: x, Labels: dataset.Binarise(&scores, 0.5), Truth: &scores}
}

// TestRecodingFindsTheRelevantColumns sets the default run against one without CLIP2LE, and one that is given only the columns that matter.
func TestRecodingFindsTheRelevantColumns(t *testing.T) {
	for name, wave := range map[string]func(float64) float64{"tanh": math.Tanh, "cos": math.Cos} {
		table := fewRelevant(20_000, 10, wave)
		chebyshev := func(features matrix.Matrix, opts library.Options) float64 {
			result := testkit.Must(library.Enhance(t.Context(), &dataset.Table{Features: features, Labels: table.Labels, Cut: true}, opts))
			return testkit.Must(evaluate.Score(result.Distribution, table.Truth, nil)).Chebyshev
		}
		plain := chebyshev(table.Features, library.Options{NoRecode: true})
		recoded := chebyshev(table.Features, library.Options{})
		told := chebyshev(scale.Span(0, relevantColumns).Apply(table.Features), library.Options{NoRecode: true})
		t.Logf("%s: Chebyshev %.4f without CLIP2LE; %.1f%% lower with it, and %.1f%% lower on the relevant columns alone",
			name, plain, 100*(1-recoded/plain), 100*(1-told/plain))
		// Knowing the columns is the most that weighing them can bring. CLIP2LE must find half of that.
		if plain-recoded < (plain-told)/2 {
			t.Errorf("%s: CLIP2LE gains under half of what the relevant columns alone do", name)
		}
	}
}
