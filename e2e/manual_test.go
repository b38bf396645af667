//go:build interop

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

// goProgram surrounds a block of the manual's Go code, which uses ctx and returns an error.
const goProgram = `package main

import (
	"context"
	"fmt"
	"log"

	"github.com/clip2le/clip2le"
	"github.com/clip2le/clip2le/dataset"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
%s}
`

// The Go code of usage.md is built in a module of its own, as that page says, so it can use nothing internal.
func TestInteropManualsGoCodeRuns(t *testing.T) {
	root, clip2le := inDemoFolder(t)
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(read(t, filepath.Join(root, "docs", "usage.md")), -1)
	if len(blocks) == 0 {
		t.Fatal("the page has no Go code")
	}
	command(t, ".", nil, "go", "mod", "init", "example.com/reader")
	command(t, ".", nil, "go", "mod", "edit", "-require", "github.com/clip2le/clip2le@v0.0.0", "-replace", "github.com/clip2le/clip2le="+root)
	write(t, "go.sum", read(t, filepath.Join(root, "go.sum")))
	for _, block := range blocks {
		write(t, "main.go", fmt.Sprintf(goProgram, block[1]))
		// -mod=mod adds what `go mod tidy` would, without fetching the modules that only tests need.
		command(t, ".", []string{"GOFLAGS=" + os.Getenv("GOFLAGS") + " -mod=mod"}, "go", "run", ".")
	}
	var model struct{ Rows int }
	if err := json.Unmarshal([]byte(clip2le("inspect model.onnx --json")), &model); err != nil || model.Rows == 0 {
		t.Errorf("the saved model was fitted on %d rows: %v", model.Rows, err)
	}
}
