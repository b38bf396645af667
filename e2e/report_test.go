//go:build interop

package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"html"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/models/pretrained/tiny"
)

// viewer shows each report in a frame of a desktop's and of a phone's width, and prints what the browser made of it.
const viewer = `<!doctype html><body><pre id="seen"></pre>%s<script>
addEventListener("load", () => seen.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(frame => {
  const page = frame.contentDocument;
  return {
    name: frame.src + " at " + frame.width,
    text: page.body.textContent,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    thumbnails: page.querySelectorAll(".thumbnails img").length,
    broken: [...page.images].filter(image => image.naturalWidth == 0).length,
    spilt: [...page.querySelectorAll(".card, .scroll, figure")].filter(card => card.scrollWidth > card.clientWidth).length,
    figures: page.querySelectorAll("figure img").length,
    foreign: page.querySelectorAll("script, marquee, link, a:not([href^='#'])").length,
  };
})));
</script>`

func chromium(t *testing.T, args ...string) string {
	t.Helper()
	args = append(args, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--log-level=3", "--user-data-dir="+t.TempDir())
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium will not start as root with it
	}
	return command(t, ".", nil, cmp.Or(os.Getenv("CHROMIUM"), "chromium"), args...)
}

const hostile = "<marquee>a</marquee>"

// writePosts writes posts.csv, whose rows have awkward texts and images, and posts-votes.csv.
func writePosts(t *testing.T) {
	t.Helper()
	for name, size := range map[string]image.Point{"wide.png": {900, 30}, "tall.png": {30, 900}} {
		var encoded bytes.Buffer
		if err := png.Encode(&encoded, image.NewGray(image.Rectangle{Max: size})); err != nil {
			t.Fatal(err)
		}
		write(t, name, encoded.String())
	}
	posts, votes := "id,body,photo\n", "id,annotator,label\n"
	for i := range 40 {
		posts += fmt.Sprintf("%d,%s\u202e %s %d,%s\n", i, hostile, strings.Repeat("long", 50), i%8, []string{"wide.png", "tall.png"}[i%2])
		for person := range 3 {
			votes += fmt.Sprintf("%d,%s%d,%s%d\n", i, hostile, person, strings.Repeat("wide", 20), i*(person+1)%3)
		}
	}
	write(t, "posts.csv", posts)
	write(t, "posts-votes.csv", votes)
}

func TestInteropReportsInChromium(t *testing.T) {
	_, clip2le := inDemoFolder(t)
	var rows strings.Builder
	rows.WriteString("x,z,tags\n")
	for i := range 500 {
		fmt.Fprintf(&rows, "%d,%d,%s;%s%d;t%d\n", i, i%7, hostile, strings.Repeat("long", 30), i, i)
	}
	write(t, "wide.csv", rows.String())
	writePosts(t)
	tiny.OwnCache(t)
	clip2le("enhance wide.csv --labels tags --epochs 3 --method softmax --recoded both --report wide.html")
	clip2le("enhance songs.csv --labels happy,sad --id song --epochs 3 --report two.html")
	clip2le("enhance posts.csv --id id --text body --image photo --votes posts-votes.csv --no-recode --report posts.html " +
		"--text-model " + tiny.Text(t) + " --image-model " + tiny.Image(t))
	clip2le("learn " + songs + "--task multi-label --method bce --no-recode --folds 2 --report learn.html")
	want := map[string]struct {
		figures    int
		thumbnails bool
		text       string
	}{
		"wide.html":  {5, false, hostile},
		"two.html":   {5, false, "only bounded"},
		"posts.html": {1, true, hostile + `\u202e`},
		"learn.html": {0, false, "ranking loss"},
	}

	var frames string
	for name := range want {
		frames += fmt.Sprintf(`<iframe src="%s" width="1200"></iframe><iframe src="%[1]s" width="390"></iframe>`, name)
	}
	write(t, "viewer.html", fmt.Sprintf(viewer, frames))
	path, err := filepath.Abs("viewer.html")
	if err != nil {
		t.Fatal(err)
	}
	dom := chromium(t, "--allow-file-access-from-files", "--dump-dom", "file://"+path)
	var pages []struct {
		Name, Text                                            string
		Overflow, Spilt, Broken, Foreign, Figures, Thumbnails int
	}
	seen := regexp.MustCompile(`(?s)<pre id="seen">(.*?)</pre>`).FindStringSubmatch(dom)
	if seen == nil || json.Unmarshal([]byte(html.UnescapeString(seen[1])), &pages) != nil || len(pages) != 2*len(want) {
		t.Fatalf("Chromium printed %.500s", dom)
	}
	for _, page := range pages {
		name, _, _ := strings.Cut(filepath.Base(page.Name), " ")
		w := want[name]
		if page.Overflow > 0 || page.Spilt > 0 || page.Broken > 0 || page.Foreign > 0 ||
			page.Figures != w.figures || page.Thumbnails > 0 != w.thumbnails || !strings.Contains(page.Text, w.text) {
			page.Text = fmt.Sprintf("%.200s", page.Text)
			t.Errorf("got %+v, want %+v", page, w)
		}
	}
}
