//go:build bench

package bench

import (
	"flag"
	"fmt"
	"os/exec"
	"slices"
	"testing"
)

var turns = flag.Int("turns", 5, "turns of each race against a peer")

// A race holds the seconds of a peer and of clip2le, turn by turn.
type race struct{ theirs, ours []float64 }

func (r *race) add(theirs, ours float64) {
	r.theirs, r.ours = append(r.theirs, theirs), append(r.ours, ours)
}

// String gives the median of the turns' ratios, their range, and each side's median time.
func (r *race) String() string {
	ratios := make([]float64, len(r.ours))
	for k := range ratios {
		ratios[k] = r.theirs[k] / r.ours[k]
	}
	return fmt.Sprintf("%.1f times as fast (%.1f to %.1f in %d turns): %.3g s against %.3g s",
		median(ratios), slices.Min(ratios), slices.Max(ratios), len(ratios), median(r.ours), median(r.theirs))
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// keepACoreBusy runs another process flat out until the test ends.
func keepACoreBusy(t *testing.T) {
	t.Helper()
	busy := exec.CommandContext(t.Context(), "sh", "-c", "while :; do :; done")
	if err := busy.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = busy.Wait() }) // the test's context has killed it
}
