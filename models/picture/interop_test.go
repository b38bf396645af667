//go:build interop

package picture

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
)

func TestInteropAgreesWithPillow(t *testing.T) {
	folder := t.TempDir()
	var views map[string][]float32
	testkit.Must(0, json.Unmarshal(testkit.Python(t, "testdata/pillow.py", folder), &views))
	for name, want := range views {
		t.Run(name, func(t *testing.T) {
			file := testkit.Must(ReadFile(filepath.Join(folder, name)))
			const rounding = 3 // JPEG decoders may each be off by a level in each plane.
			wantNear(t, name, levels(`"size": {"shortest_edge": 32}, "crop_size": 24, "resample": 3`, file), want, rounding)
		})
	}
}
