package hub

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clip2le/clip2le/internal/testkit"
)

// serveRange answers as a storage host does.
func serveRange(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
}

// cutter breaks a connection once so many bytes of the body have gone out.
type cutter struct {
	http.ResponseWriter
	bytes int
}

func (c cutter) Write(p []byte) (int, error) {
	if len(p) <= c.bytes {
		return c.ResponseWriter.Write(p)
	}
	_, _ = c.ResponseWriter.Write(p[:c.bytes]) // The client reports a failure.
	c.ResponseWriter.(http.Flusher).Flush()
	panic(http.ErrAbortHandler)
}

func TestACutDownloadResumesAsOftenAsItAdvances(t *testing.T) {
	h := newFakeHub(t)
	ranges := make(chan string, len(content))
	h.storage = func(w http.ResponseWriter, r *http.Request) {
		ranges <- r.Header.Get("Range")
		serveRange(cutter{w, 1}, r)
	}
	h.mustFetch(t.Context(), t, repo)
	if first, second := <-ranges, <-ranges; first != "" || second != "bytes=1-" || int(h.downloads.Load()) != len(content) {
		t.Errorf("%d requests, the first two for %q and %q", h.downloads.Load(), first, second)
	}
	if blobs := testkit.Must(os.ReadDir(filepath.Join(h.Cache, "models--owner--model", "blobs"))); len(blobs) != 1 {
		t.Errorf("the cache holds %v", blobs)
	}
}

func TestADownloadSurvivesOneFault(t *testing.T) {
	for name, fault := range map[string]http.HandlerFunc{
		"too many requests": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) },
		"no answer":         func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"cut":               func(w http.ResponseWriter, r *http.Request) { serveRange(cutter{w, 4}, r) },
	} {
		t.Run(name, func(t *testing.T) {
			h := newFakeHub(t)
			ignoreRange := h.storage
			h.storage = func(w http.ResponseWriter, r *http.Request) {
				if h.downloads.Load() == 1 {
					fault(w, r)
				} else {
					ignoreRange(w, r)
				}
			}
			h.mustFetch(t.Context(), t, repo)
		})
	}
}

func TestOnlyFaultsThatMayPassAreRetried(t *testing.T) {
	for status, want := range map[int]int32{http.StatusTooManyRequests: maxTries, http.StatusBadGateway: maxTries, http.StatusNotFound: 1, http.StatusForbidden: 1} {
		h := newFakeHub(t)
		h.status = status
		if _, err := h.fetch(t.Context(), repo, file); err == nil || h.requests.Load() != want {
			t.Errorf("status %d: %d requests and the error %v", status, h.requests.Load(), err)
		}
	}
}

func TestTheHubSetsThePause(t *testing.T) {
	const limited, down = http.StatusTooManyRequests, http.StatusServiceUnavailable
	for _, c := range []struct {
		status      int
		name, value string
		want        time.Duration
	}{
		{down, "Retry-After", "7", 7 * time.Second}, {limited, "Retry-After", "86400", longestPause}, {limited, "Retry-After", "soon", 0},
		{limited, "RateLimit", `"resolvers";r=0;t=55`, 55 * time.Second},
		{limited, "RateLimit", `"resolvers";r=10;t=55`, 0},
		{down, "RateLimit", `"resolvers";r=0;t=55`, 0},
	} {
		header := http.Header{}
		header.Set(c.name, c.value)
		if got := askedPause(c.status, header); got != c.want {
			t.Errorf("%s: %s gives %v", c.name, c.value, got)
		}
	}
}

// history is a hub whose files hold their own commit. Its branch main is at commits[0].
type history struct {
	*Client
	commits []string
	down    bool
}

func newHistory(t *testing.T) *history {
	h := &history{commits: []string{strings.Repeat("a", 40), strings.Repeat("b", 40)}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		revision := strings.Split(r.URL.EscapedPath(), "/")[4]
		commit, named := map[string]string{"main": h.commits[0], "refs%2Fpr%2F1": h.commits[1]}[revision]
		if !named {
			commit = revision
		}
		switch {
		case h.down:
			w.WriteHeader(http.StatusServiceUnavailable)
		case !slices.Contains(h.commits, commit):
			http.NotFound(w, r)
		default:
			w.Header().Set("X-Repo-Commit", commit)
			w.Header().Set("ETag", commit)
			fmt.Fprint(w, commit)
		}
	}))
	t.Cleanup(server.Close)
	h.Client = &Client{Endpoint: server.URL, Cache: t.TempDir(), LookupWait: time.Minute, DownloadWait: time.Minute}
	return h
}

func wantFile(t *testing.T, s *Snapshot, file, commit string) {
	t.Helper()
	if got := string(testkit.Must(os.ReadFile(testkit.Must(s.Fetch(t.Context(), file))))); got != commit || s.Commit() != commit {
		t.Errorf("%s is of %s, and the snapshot of %s; want %s", file, got, s.Commit(), commit)
	}
}

func TestARevisionIsPinnedOnlineAndOffline(t *testing.T) {
	h := newHistory(t)
	for _, h.Offline = range []bool{false, true} {
		for name, commit := range map[string]string{repo: h.commits[0], repo + "@refs/pr/1": h.commits[1], repo + "@" + h.commits[1]: h.commits[1]} {
			wantFile(t, testkit.Must(h.Snapshot(name)), "config.json", commit)
		}
		if _, err := h.fetch(t.Context(), repo+"@v9", "config.json"); errors.Is(err, ErrMissing) == h.Offline || err == nil {
			t.Errorf("an unknown revision: %v", err)
		}
	}
}

func TestFilesShareACommitWhileTheBranchMoves(t *testing.T) {
	h := newHistory(t)
	s, first := testkit.Must(h.Snapshot(repo)), h.commits[0]
	wantFile(t, s, "config.json", first)
	slices.Reverse(h.commits)
	wantFile(t, s, "model.safetensors", first)
}

func TestAFileThatCouldNotBeAskedForIsNotCalledMissing(t *testing.T) {
	h := newHistory(t)
	s := testkit.Must(h.Snapshot(repo))
	wantFile(t, s, "config.json", h.commits[0])
	h.down = true
	if _, err := s.Fetch(t.Context(), "modules.json"); err == nil || errors.Is(err, ErrMissing) {
		t.Errorf("error %v", err)
	}
}
