package review

import (
	"bytes"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/dataset"
)

func TestOnlyThePagesOwnRequestsGetIn(t *testing.T) {
	d := newDesk(t, votedSongs())
	const decision = `{"row":0,"labels":[0]}`
	post := func(address string, change func(*http.Request)) int {
		r := httptest.NewRequest(http.MethodPost, address, strings.NewReader(decision))
		change(r)
		return d.do(r).Code
	}
	asIs := func(*http.Request) {}
	from := func(origin string) func(*http.Request) {
		return func(r *http.Request) { r.Header.Set("Origin", origin) }
	}
	own := d.Address() + "decide"
	for name, status := range map[string]int{
		"no token":      post("http://127.0.0.1:8350/decide", asIs),
		"another token": post("http://127.0.0.1:8350/"+strings.Repeat("A", 26)+"/decide", asIs),
		"another host":  post(own, func(r *http.Request) { r.Host = "other.example:8350" }),
		"another site":  post(own, from("http://other.example")),
		"another port":  post(own, from("http://127.0.0.1:8351")),
		"a local file":  post(own, from("null")),
	} {
		if status != http.StatusForbidden {
			t.Errorf("%s: got %d", name, status)
		}
	}
	if _, err := os.Stat(d.file); err == nil {
		t.Error("a refused request wrote the file")
	}
	if status := post(own, from("http://127.0.0.1:8350")); status != http.StatusOK {
		t.Errorf("the page's own request got %d", status)
	}
	d.wantIn(d.request(http.MethodGet, "", "").Header().Get("Content-Security-Policy"), "default-src 'none'", "script-src 'self';")
}

func TestAnInvitationWorksOnce(t *testing.T) {
	d := newDesk(t, votedSongs())
	invitation := d.Invitation()
	for _, want := range []int{http.StatusSeeOther, http.StatusForbidden} {
		if w := d.do(httptest.NewRequest(http.MethodGet, invitation, nil)); w.Code != want || strings.Contains(invitation, d.gate.token) {
			t.Errorf("got %d, want %d", w.Code, want)
		}
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	d := newDesk(t, votedSongs())
	for body, want := range map[string]int{
		`{"labels":[0]}`:                       http.StatusBadRequest,
		`{"row":120,"labels":[0]}`:             http.StatusBadRequest,
		`{"row":0,"labels":[6]}`:               http.StatusBadRequest,
		`{"row":0,"labels":[0,1]}`:             http.StatusBadRequest,
		`{"row":0,"labels":[]}`:                http.StatusBadRequest,
		`{"row":0,"label":[0]}`:                http.StatusBadRequest,
		strings.Repeat(" ", maxRequestBytes+1): http.StatusRequestEntityTooLarge,
	} {
		if w := d.request(http.MethodPost, "decide", body); w.Code != want {
			t.Errorf("%.30s: got %d, want %d", body, w.Code, want)
		}
	}
	for _, path := range []string{
		"?row=120", "?row=-1", "?label=x", "?pair=0_6", "?pair=-1_-1", "?annotator=12", "?show=all", "why", "annotators?annotator=12",
		"image?row=0&column=0", "download/verified.csv", "static/..%2Freview.go",
	} {
		if w := d.request(http.MethodGet, path, ""); w.Code != http.StatusNotFound {
			t.Errorf("%s: got %d", path, w.Code)
		}
	}
}

func TestOnlyTheTablesImagesAreServed(t *testing.T) {
	folder := t.TempDir()
	var photo bytes.Buffer
	if err := png.Encode(&photo, image.NewGray(image.Rect(0, 0, 700, 30))); err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string][]byte{"photo.png": photo.Bytes(), "diary.png": []byte("private words")} {
		if err := os.WriteFile(filepath.Join(folder, name), content, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	table := votedSongs()
	paths := slices.Repeat([]string{filepath.Join(folder, "photo.png")}, table.Rows())
	paths[1] = filepath.Join(folder, "diary.png")
	table.Content = []dataset.ContentColumn{{Kind: dataset.ContentImage, Values: paths}, {Kind: dataset.ContentText, Values: paths}}
	d := newDesk(t, table)
	if size, err := png.DecodeConfig(strings.NewReader(d.get("image?row=0&column=0"))); err != nil || size.Width != 700 {
		t.Errorf("got %+v, %v", size, err)
	}
	for _, query := range []string{"row=1&column=0", "row=0&column=1", "row=0&column=2"} {
		if w := d.request(http.MethodGet, "image?"+query, ""); w.Code != http.StatusNotFound || strings.Contains(w.Body.String(), "private") {
			t.Errorf("%s: got %d %s", query, w.Code, w.Body)
		}
	}
}

func TestUsersTextStaysTextAndWhole(t *testing.T) {
	const markup = "<b id=\"x\">\u202e"
	table := votedSongs()
	long := markup + strings.Repeat("word ", 5000) + "the end"
	table.Content = []dataset.ContentColumn{{Name: markup, Kind: dataset.ContentText, Values: slices.Repeat([]string{long}, table.Rows())}}
	for _, names := range [][]string{table.IDs, table.Schema.Labels, table.Ballots.Annotators} {
		for k := range names {
			names[k] += markup
		}
	}
	table.Schema.Features[0].Name = markup
	d := newDesk(t, table)
	for _, path := range []string{"?search=%3Cb+id%3D%22x%22%3E", "why?row=0", "summary", "agreement", "annotators", "annotators?annotator=0"} {
		page := d.get(path)
		if strings.Contains(page, "<b id") || strings.Contains(page, "\u202e") || !strings.Contains(page, "&lt;b id") || strings.Contains(page, "style=") {
			t.Errorf("%s holds markup, a steering character or an inline style", path)
		}
	}
	d.wantIn(d.get(""), "word the end</blockquote>")
}
