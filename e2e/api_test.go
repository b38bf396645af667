//go:build interop

package e2e

import (
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
)

const apidiff = "golang.org/x/exp/cmd/apidiff@v0.0.0-20261211212107-2c960c75c82f"

// releasedAPI is what `apidiff -m -w` wrote at commit 901fcaa, less the archive's entries for commands and
// internal packages. It stands in for that commit in a clone without history.
const releasedAPI = "e2e/testdata/released-api.zip"

func TestInteropReleasedAPIIsKept(t *testing.T) {
	broken := command(t, testkit.Root(t), nil, "go", "run", apidiff, "-m", "-incompatible", releasedAPI, "github.com/clip2le/clip2le")
	if broken != "" {
		t.Errorf("programs written against the release would break:\n%s", broken)
	}
}
