package catalogue

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
)

const content = "the set's bytes"

var tiny = Set{Name: "tiny", Bytes: int64(len(content)), SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(content)))}

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestPinsAreThoseOfTheFiles(t *testing.T) {
	for _, set := range Sets() {
		if !set.IsAt(testkit.Data(t, filepath.Join("le", set.File()))) {
			t.Errorf("%s has another size or hash", set.Name)
		}
	}
}

func TestFetchDownloadsOnce(t *testing.T) {
	source := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/sets/tiny_binary.mat" {
			fmt.Fprint(w, content)
		}
	})
	dir := filepath.Join(t.TempDir(), "new")
	for _, want := range []bool{true, false} {
		if downloaded, err := tiny.Fetch(t.Context(), source+"/sets/", dir); err != nil || downloaded != want || !tiny.IsAt(filepath.Join(dir, tiny.File())) {
			t.Errorf("downloaded %v, want %v; error %v", downloaded, want, err)
		}
	}
}

func TestABadDownloadLeavesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, c := range []struct {
		want    string
		handler http.HandlerFunc
	}{
		{"404", http.NotFound},
		{"SHA-256", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, strings.ToUpper(content)) }},
		{"sent 3 of", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, content[:3]) }},
		{"more than", func(w http.ResponseWriter, _ *http.Request) {
			for err := error(nil); err == nil; {
				_, err = io.WriteString(w, content)
			}
		}},
		{"canceled", func(_ http.ResponseWriter, r *http.Request) { cancel(); <-r.Context().Done() }},
	} {
		dir := t.TempDir()
		_, err := tiny.Fetch(ctx, serve(t, c.handler), dir)
		if left, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), c.want) || len(left) > 0 {
			t.Errorf("want %q; got %v, and the files %v", c.want, err, left)
		}
	}
}

func TestFetchKeepsAnotherFileOfThatName(t *testing.T) {
	path := filepath.Join(t.TempDir(), tiny.File())
	if err := os.WriteFile(path, []byte("mine"), 0o666); err != nil {
		t.Fatal(err)
	}
	source := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, content) })
	_, err := tiny.Fetch(t.Context(), source, filepath.Dir(path))
	if kept, _ := os.ReadFile(path); err == nil || string(kept) != "mine" {
		t.Errorf("error %v, content %q", err, kept)
	}
}
