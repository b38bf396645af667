//go:build interop

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
)

// runsTheMainJob runs a binary as a new user would: in an empty folder, with an empty cache.
func runsTheMainJob(t *testing.T, binary string) {
	t.Helper()
	dir, env := t.TempDir(), []string{"XDG_CACHE_HOME=" + t.TempDir()}
	write(t, filepath.Join(dir, "pets.csv"), "weight,cat,dog\n3,1,0\n4,1,0\n7,1,1\n20,0,1\n31,0,1\n")
	command(t, dir, env, binary, "enhance", "pets.csv", "--labels", "cat,dog", "-o", "soft.csv")
	if soft := read(t, filepath.Join(dir, "soft.csv")); !strings.HasPrefix(soft, "cat,dog\n0.") || strings.Count(soft, "\n") != 6 {
		t.Errorf("%s wrote %q", binary, soft)
	}
}

// holdsWhatItsDocsName checks that an unpacked archive has each example that its pages name.
func holdsWhatItsDocsName(t *testing.T, dir string) {
	t.Helper()
	pages, _ := filepath.Glob(filepath.Join(dir, "docs", "*.md"))
	example := regexp.MustCompile(`(?:\w+/example\w*_test\.go|examples(?:/[\w.-]*\w)+)`)
	for _, page := range append(pages, filepath.Join(dir, "README.md")) {
		for _, path := range example.FindAllString(read(t, page), -1) {
			if _, err := os.Stat(filepath.Join(dir, path)); err != nil {
				t.Errorf("%s names %s, which the archive lacks", filepath.Base(page), path)
			}
		}
	}
}

const pythonUser = `
from clip2le import LabelEnhancer
fit = LabelEnhancer().fit([[kilos] for kilos in (3, 4, 5, 6, 20, 22, 25, 31)], ["cat"] * 4 + ["dog"] * 4)
assert fit.predict([[4], [24]]).tolist() == ["cat", "dog"]
`

// runsFromPython installs a wheel in a new environment. It then runs the command and the package with
// nothing else on the PATH, so without Go, a compiler or a way to fetch ONNX Runtime.
func runsFromPython(t *testing.T, wheel string) {
	t.Helper()
	dir, cache := t.TempDir(), t.TempDir()
	bin := filepath.Join(dir, "venv", "bin")
	testkit.Python(t, "-m", "venv", "--without-pip", filepath.Join(dir, "venv"))
	testkit.Python(t, "-m", "uv", "pip", "install", "--quiet", "--python", filepath.Join(bin, "python"), wheel)
	env := []string{"PATH=" + bin, "XDG_CACHE_HOME=" + cache, "CLIP2LE_OFFLINE=true"}
	command(t, dir, env, filepath.Join(bin, "clip2le"), "demo", "--quiet")
	command(t, dir, env, filepath.Join(bin, "python"), "-c", pythonUser)
}

const importer = `package main

import (
	"context"
	"fmt"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/dataset"
	"github.com/clip2le/clip2le/matrix"
)

func main() {
	table := &dataset.Table{
		Features: matrix.FromRows([][]float32{{3}, {4}, {20}}),
		Labels:   matrix.FromRows([][]float32{{1, 0}, {1, 0}, {0, 1}}),
	}
	result, err := clip2le.Enhance(context.Background(), table, clip2le.Options{})
	if err != nil {
		panic(err)
	}
	fmt.Println(result.Distribution.Dims())
}
`

func TestInteropInstall(t *testing.T) {
	// The clone holds the last commit.
	clone := filepath.Join(t.TempDir(), "clip2le")
	command(t, ".", nil, "git", "clone", "--quiet", "file://"+testkit.Root(t), clone)

	t.Run("go install", func(t *testing.T) {
		bin := t.TempDir()
		command(t, clone, []string{"GOBIN=" + bin}, "go", "install", "./cmd/clip2le")
		runsTheMainJob(t, filepath.Join(bin, "clip2le"))
	})
	t.Run("archive", func(t *testing.T) {
		command(t, clone, nil, "make", "dist")
		dir, name := t.TempDir(), "clip2le-"+runtime.GOOS+"-"+runtime.GOARCH
		command(t, dir, nil, "tar", "-xzf", filepath.Join(clone, "dist", name+".tar.gz"))
		runsTheMainJob(t, filepath.Join(dir, name, "clip2le"))
		if !strings.Contains(read(t, filepath.Join(dir, name, "THIRD-PARTY-LICENSES.txt")), "spf13/cobra") {
			t.Error("the archive lacks the licences of what it links")
		}
		holdsWhatItsDocsName(t, filepath.Join(dir, name))
	})
	t.Run("wheel", func(t *testing.T) {
		command(t, clone, nil, "make", "wheel", "PYTHON="+os.Getenv("INTEROP_PYTHON"))
		wheels, _ := filepath.Glob(filepath.Join(clone, "dist", "*.whl"))
		if len(wheels) != 1 {
			t.Fatalf("got the wheels %q, want one", wheels)
		}
		testkit.Python(t, filepath.Join("testdata", "check_wheel.py"), wheels[0])
		runsFromPython(t, wheels[0])
	})
	t.Run("pip install from git", func(t *testing.T) {
		target := t.TempDir()
		testkit.Python(t, "-m", "pip", "install", "--quiet", "--no-deps", "--target", target, "git+file://"+clone)
		command(t, target, nil, os.Getenv("INTEROP_PYTHON"), "-c", pythonUser)
	})
	t.Run("import", func(t *testing.T) {
		dir := t.TempDir()
		write(t, filepath.Join(dir, "main.go"), importer)
		command(t, dir, nil, "go", "mod", "init", "example.com/importer")
		command(t, dir, nil, "go", "mod", "edit", "-require", "github.com/clip2le/clip2le@v0.0.0", "-replace", "github.com/clip2le/clip2le="+clone)
		command(t, dir, nil, "go", "mod", "tidy")
		if out := command(t, dir, nil, "go", "run", "."); out != "3 2\n" {
			t.Errorf("got %q", out)
		}
	})
}
