//go:build interop

package stats

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
)

func TestInteropAgreesWithSciPy(t *testing.T) {
	var cases []struct {
		Differences, Ranks []float64
		Wilcoxon, T        float64
	}
	if err := json.Unmarshal(testkit.Python(t, filepath.Join("testdata", "tests.py")), &cases); err != nil || len(cases) == 0 {
		t.Fatal(len(cases), err)
	}
	for _, c := range cases {
		testkit.Close(t, "ranks", Ranks(c.Differences), c.Ranks, 0)
		testkit.Close(t, "ratio of the p-values", []float64{Wilcoxon(c.Differences) / c.Wilcoxon, FoldT(c.Differences, 0) / c.T}, []float64{1, 1}, 1e-8)
	}
}
