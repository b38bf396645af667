package hub

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/clip2le/clip2le/internal/progress"
)

const (
	repo    = "owner/model"
	file    = "onnx/model.onnx"
	content = "the weights"
)

// fakeHub answers as the hub does for a large file: with a redirect to another host.
type fakeHub struct {
	*Client
	commit               string
	status               int              // If set, the answer to everything.
	storage              http.HandlerFunc // Serves the content.
	hubToken, otherToken atomic.Value
	requests, downloads  atomic.Int32
}

func newFakeHub(t *testing.T) *fakeHub {
	h := &fakeHub{commit: "c0ffee", storage: func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, content) }}
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.downloads.Add(1)
		h.otherToken.Store(r.Header.Get("Authorization"))
		h.storage(w, r)
	}))
	t.Cleanup(storage.Close)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.requests.Add(1)
		h.hubToken.Store(r.Header.Get("Authorization"))
		switch {
		case h.status != 0:
			w.WriteHeader(h.status)
		case r.URL.Path == "/old/name/resolve/main/"+file:
			http.Redirect(w, r, "/"+repo+"/resolve/main/"+file, http.StatusTemporaryRedirect)
		case r.URL.Path == "/"+repo+"/resolve/main/"+file:
			w.Header().Set("X-Repo-Commit", h.commit)
			w.Header().Set("X-Linked-Etag", fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(content))))
			w.Header().Set("X-Linked-Size", strconv.Itoa(len(content)))
			http.Redirect(w, r, storage.URL, http.StatusFound)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	h.Client = &Client{Endpoint: server.URL, Cache: t.TempDir(), LookupWait: time.Minute, DownloadWait: time.Minute}
	return h
}

// fetch takes one file from a new snapshot.
func (c *Client) fetch(ctx context.Context, repo, file string) (string, error) {
	s, err := c.Snapshot(repo)
	if err != nil {
		return "", err
	}
	return s.Fetch(ctx, file)
}

// mustFetch fetches the file and checks its content.
func (h *fakeHub) mustFetch(ctx context.Context, t *testing.T, repo string) string {
	t.Helper()
	path, err := h.fetch(ctx, repo, file)
	if err != nil {
		t.Error(err)
	} else if got, err := os.ReadFile(path); string(got) != content {
		t.Errorf("%s holds %q (%v)", path, got, err)
	}
	return path
}

func TestFetchFillsTheUsualCache(t *testing.T) {
	h := newFakeHub(t)
	var steps []string
	ctx := progress.With(t.Context(), progress.Listener{Step: func(_ string, done, total int) {
		steps = append(steps, fmt.Sprint(done, "/", total))
	}})
	folder := filepath.Join(h.Cache, "models--owner--model")
	for _, h.commit = range []string{"c0ffee", "c0ffee", "decade"} {
		if path := h.mustFetch(ctx, t, repo); path != filepath.Join(folder, "snapshots", h.commit, "onnx", "model.onnx") {
			t.Errorf("path %s", path)
		}
		if ref, _ := os.ReadFile(filepath.Join(folder, "refs", "main")); string(ref) != h.commit {
			t.Errorf("refs/main holds %q, want %q", ref, h.commit)
		}
	}
	if h.downloads.Load() != 1 || fmt.Sprint(steps) != "[11/11]" {
		t.Errorf("%d downloads with steps %v, want one", h.downloads.Load(), steps)
	}
	if err := os.RemoveAll(filepath.Join(folder, "blobs")); err != nil {
		t.Fatal(err)
	}
	h.mustFetch(ctx, t, repo)
}

func TestTokenStaysWithTheHub(t *testing.T) {
	h := newFakeHub(t)
	h.Token = "made-up"
	h.mustFetch(t.Context(), t, "old/name")
	if hub, other := h.hubToken.Load(), h.otherToken.Load(); hub != "Bearer made-up" || other != "" {
		t.Errorf("the hub got %q and the storage host %q", hub, other)
	}
}

func TestConcurrentFetchesDownloadOnce(t *testing.T) {
	h := newFakeHub(t)
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() { h.mustFetch(t.Context(), t, repo) })
	}
	wg.Wait()
	if n := h.downloads.Load(); n != 1 {
		t.Errorf("%d downloads", n)
	}
}

func TestCacheServesWithoutTheHub(t *testing.T) {
	h := newFakeHub(t)
	offline := *h.Client
	offline.Offline = true
	if _, err := offline.fetch(t.Context(), repo, file); !errors.Is(err, ErrNotCached) || errors.Is(err, ErrMissing) || !strings.Contains(err.Error(), "offline") {
		t.Errorf("offline and not cached: %v", err)
	}
	want := h.mustFetch(t.Context(), t, repo)
	h.requests.Store(0)
	if path, err := offline.fetch(t.Context(), repo, file); path != want || h.requests.Load() != 0 {
		t.Errorf("offline: %q, %v, after %d requests", path, err, h.requests.Load())
	}
	h.status = http.StatusServiceUnavailable
	var note string
	h.mustFetch(progress.With(t.Context(), progress.Listener{Note: func(text string) { note = text }}), t, repo)
	if !strings.Contains(note, "cached") || !strings.Contains(note, "503") {
		t.Errorf("note %q", note)
	}
}

func TestFailuresCacheNothing(t *testing.T) {
	serve := func(body string) func(*fakeHub) {
		return func(h *fakeHub) { h.storage = func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) } }
	}
	for want, spoil := range map[string]func(*fakeHub){
		"not found":     func(h *fakeHub) { h.status = http.StatusNotFound },
		"HF_TOKEN":      func(h *fakeHub) { h.status = http.StatusUnauthorized },
		"HF_ENDPOINT":   func(h *fakeHub) { h.status = http.StatusOK },
		"X-Repo-Commit": func(h *fakeHub) { h.commit = "../up" },
		"broke off":     serve(content[:4]),
		"longer":        serve(content + "!"),
		"SHA-256":       serve(strings.ToUpper(content)),
		"sent nothing": func(h *fakeHub) {
			h.DownloadWait = 20 * time.Millisecond
			h.storage = func(w http.ResponseWriter, r *http.Request) {
				w.(http.Flusher).Flush()
				<-r.Context().Done()
			}
		},
	} {
		t.Run(want, func(t *testing.T) {
			h := newFakeHub(t)
			spoil(h)
			if _, err := h.fetch(t.Context(), repo, file); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("error %v", err)
			}
			if blobs, _ := os.ReadDir(filepath.Join(h.Cache, "models--owner--model", "blobs")); len(blobs) > 0 {
				t.Errorf("left %v", blobs)
			}
		})
	}
}

func TestCancelStopsADownload(t *testing.T) {
	h := newFakeHub(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	h.storage = func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	}
	if _, err := h.fetch(ctx, repo, file); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v", err)
	}
}

func TestIsRepo(t *testing.T) {
	for name, want := range map[string]bool{
		"Xenova/all-MiniLM-L6-v2": true, "gpt2": true, "a/b.c": true, "a/b@v1.0": true, "a/b@": false, "a/b@../c": false, "a/b@/c": false,
		"": false, "a/b/c": false, "../b": false, "a/b..c": false, "a--b/c": false, "/a": false, "a b/c": false,
	} {
		if IsRepo(name) != want {
			t.Errorf("IsRepo(%q) = %v", name, !want)
		}
	}
}

func TestFromEnvironment(t *testing.T) {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(name, "HF_") || strings.HasPrefix(name, "HUGGING") || name == "TRANSFORMERS_OFFLINE" {
			t.Setenv(name, "")
		}
	}
	root := t.TempDir()
	if err := os.WriteFile(filepath.Join(root, "token"), []byte("stored\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	want := Client{Endpoint: "https://huggingface.co", LookupWait: defaultTimeout, DownloadWait: defaultTimeout, RetryWait: firstPause}
	for _, step := range []struct {
		name, value string
		effect      func()
	}{
		{"XDG_CACHE_HOME", root, func() { want.Cache = filepath.Join(root, "huggingface", "hub") }},
		{"HF_HOME", root, func() { want.Cache, want.Token = filepath.Join(root, "hub"), "stored" }},
		{"HF_HUB_CACHE", "models", func() { want.Cache = "models" }},
		{"HF_HUB_CACHE", "${HF_HOME}/$HF_UNSET", func() { want.Cache = root + "/$HF_UNSET" }},
		{"HF_TOKEN", "given", func() { want.Token = "given" }},
		{"HF_HUB_DISABLE_IMPLICIT_TOKEN", "1", func() { want.Token = "" }},
		{"HF_ENDPOINT", "http://mirror.invalid/", func() { want.Endpoint = "http://mirror.invalid" }},
		{"HF_HUB_OFFLINE", "yes", func() { want.Offline = true }},
		{"HF_HUB_ETAG_TIMEOUT", "60", func() { want.LookupWait = time.Minute }},
	} {
		t.Setenv(step.name, step.value)
		step.effect()
		if got, err := FromEnvironment(); err != nil || *got != want {
			t.Fatalf("with %s: %+v (%v), want %+v", step.name, got, err, want)
		}
	}
}
