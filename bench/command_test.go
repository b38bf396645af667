//go:build bench

package bench

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/dataset/synth"
	"github.com/clip2le/clip2le/matrix"
)

// process is what one run of a program cost, from its start to its end, and what it printed.
type process struct {
	Seconds, CPU, Megabytes float64
	Status                  int
	Stdout, Stderr          string
}

func (p process) String() string {
	return fmt.Sprintf("%.2f s (%.1f s of CPU), peak %.0f MB", p.Seconds, p.CPU, p.Megabytes)
}

// measure runs a program, and fails the test unless it ends with that status.
func measure(t *testing.T, status int, program string, args ...string) (p process) {
	t.Helper()
	if peer(t, &p, "measure.py", append([]string{program}, args...)...); p.Status != status {
		t.Fatalf("%s %q: exit status %d, want %d\n%s", program, args, p.Status, status, p.Stderr)
	}
	return p
}

// binary is the command that `make build` built.
var binary = filepath.Join("..", "bin", "clip2le")

func clip2le(t *testing.T, args ...string) process {
	t.Helper()
	return measure(t, 0, binary, args...)
}

// The generated tables have this shape, with the labels last.
const (
	smallRows, largeRows       = 100_000, 1_000_000
	tableFeatures, tableLabels = 100, 20
	labelsFlag                 = "--labels=last:20"
)

// tableFiles writes a generated table of largeRows rows, and its first smallRows, in each format.
// It returns a function that gives their paths.
func tableFiles(t *testing.T, extensions ...string) (path func(rows int, extension string) string) {
	t.Helper()
	dir := t.TempDir()
	path = func(rows int, extension string) string { return filepath.Join(dir, fmt.Sprint(rows, extension)) }
	table := synth.Table(0, largeRows, tableFeatures, tableLabels)
	cells := matrix.Join(matrix.ToDense(table.Features), table.Labels)
	names := append(table.Schema.Features.EncodedNames(), table.Schema.Labels...)
	for _, extension := range extensions {
		for _, rows := range []int{smallRows, largeRows} {
			if err := dataset.Write(path(rows, extension), dataset.Frame{Names: names, Values: cells.Slice(0, rows)}); err != nil {
				t.Fatal(err)
			}
		}
	}
	return path
}
