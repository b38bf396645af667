//go:build cuda

package cuda

import (
	"context"
	"flag"
	"fmt"
	"math"
	"os"
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
	"github.com/clip2le/clip2le/runtime"
)

var (
	provider = flag.String("provider", string(runtime.CUDA), "what to compare with the CPU; cpu checks only these tests themselves")
	device   = flag.Int("device", 0, "number of the GPU")
)

// onGPU and onCPU share one library, which TestMain loads.
var onGPU, onCPU runtime.Options

func TestMain(m *testing.M) {
	flag.Parse()
	onGPU = runtime.Options{Provider: runtime.Provider(*provider), Device: *device, Library: os.Getenv("CLIP2LE_ORT_LIBRARY")}
	report, err := runtime.Status(context.Background(), onGPU)
	if err != nil {
		fmt.Fprintln(os.Stderr, "these tests need a working GPU:", err)
		os.Exit(1)
	}
	fmt.Printf("comparing %s with the CPU, on ONNX Runtime %s at %s\n", onGPU.Provider, report.Version, report.Path)
	testkit.Must(0, os.Setenv("CLIP2LE_VECTOR_CACHE_MB", "0")) // Every vector must come from the provider.
	m.Run()
}

// tolerance is relative to the largest value. Sums in another order change the last bits of a float32, which
// deep networks amplify about a hundredfold. A wrong kernel is off by far more.
const tolerance = 1e-3

// agree runs a job on both providers, and compares its results.
func agree(t *testing.T, name string, job func(t *testing.T, rt runtime.Options) []float32) {
	t.Run(name, func(t *testing.T) {
		got, want := job(t, onGPU), job(t, onCPU)
		if len(got) != len(want) || len(want) == 0 {
			t.Fatalf("%d values, and %d on the CPU", len(got), len(want))
		}
		var gap, largest float64
		for i := range want {
			gap = max(gap, math.Abs(float64(got[i]-want[i])))
			largest = max(largest, math.Abs(float64(want[i])))
		}
		t.Logf("the largest difference is %.2g, in values up to %.2g", gap, largest)
		if within := gap <= tolerance*largest; !within { // NaN fails too.
			t.Error("the providers disagree")
		}
	})
}
