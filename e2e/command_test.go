//go:build interop

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/internal/testkit"
)

// songs is how the demo's table is read.
const songs = "songs.csv --labels last:6 --id song "

// command runs a program in dir, with more variables in its environment, and returns its standard output.
func command(t *testing.T, dir string, env []string, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", name, strings.Join(args, " "), err, out)
	}
	return string(out)
}

// inDemoFolder moves to a folder with the demo's files, and returns the repository's root
// and a function that runs the command that `make build` built.
func inDemoFolder(t *testing.T) (root string, clip2le func(line string) string) {
	t.Helper()
	root = testkit.Root(t)
	t.Chdir(t.TempDir())
	clip2le = func(line string) string {
		t.Helper()
		return command(t, ".", nil, filepath.Join(root, "bin", "clip2le"), strings.Fields(line+" --quiet")...)
	}
	clip2le("demo --dir .")
	return root, clip2le
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// head copies the header and the first rows of a CSV file.
func head(t *testing.T, from, to string, rows int) {
	t.Helper()
	write(t, to, strings.Join(strings.SplitAfter(read(t, from), "\n")[:rows+1], ""))
}

// sameSoftLabels fails the test unless two files hold the same distributions, to 1e-4.
func sameSoftLabels(t *testing.T, got, want string) {
	t.Helper()
	var values [2][]float32
	for i, path := range []string{got, want} {
		frame, err := dataset.ReadSoft(t.Context(), path)
		if err != nil {
			t.Fatal(err)
		}
		values[i] = frame.Values.Data
	}
	testkit.Close(t, got, values[0], values[1], 1e-4)
}
