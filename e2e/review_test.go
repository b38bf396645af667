//go:build interop

package e2e

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/models/pretrained/tiny"
)

// TestInteropReviewInChromium writes the tables on which browser/review.test.js works the page.
func TestInteropReviewInChromium(t *testing.T) {
	root, _ := inDemoFolder(t)
	browser, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	if err != nil {
		t.Fatal(err)
	}
	writePosts(t)
	var parts strings.Builder
	parts.WriteString("size,part,uses\n")
	for i := range 500 {
		fmt.Fprintf(&parts, "%d,part %d,use %d;use %d\n", i, i, i%30, (i+7)%30)
	}
	write(t, "parts.csv", parts.String())
	tiny.OwnCache(t)
	env := []string{
		"CLIP2LE=" + filepath.Join(root, "bin", "clip2le"), "CHROMIUM=" + browser,
		"TEXT_MODEL=" + tiny.Text(t), "IMAGE_MODEL=" + tiny.Image(t),
	}
	t.Log(command(t, ".", env, "node", "--test", "--test-reporter=spec", filepath.Join(root, "e2e", "browser", "review.test.js")))
}
