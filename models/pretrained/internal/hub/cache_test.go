package hub

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/clip2le/clip2le/internal/testkit"
)

func TestOfflineTellsAnAbsentFileFromAnUncachedOne(t *testing.T) {
	h := newFakeHub(t)
	online := testkit.Must(h.Snapshot(repo))
	testkit.Must(online.Fetch(t.Context(), file))
	if _, err := online.Fetch(t.Context(), "1_Pooling/config.json"); !errors.Is(err, ErrMissing) {
		t.Fatalf("online: %v", err)
	}
	folder := filepath.Join(h.Cache, "models--owner--model")
	if !exists(filepath.Join(folder, ".no_exist", h.commit, "1_Pooling", "config.json")) {
		t.Error("the absence is not where huggingface_hub looks for it")
	}

	h.Offline = true
	wantErrors := func(want map[string]error) {
		t.Helper()
		for name, kind := range want {
			if _, err := h.fetch(t.Context(), repo, name); !errors.Is(err, kind) {
				t.Errorf("%s: %v, want %v", name, err, kind)
			}
		}
	}
	wantErrors(map[string]error{"1_Pooling/config.json": ErrMissing, "modules.json": ErrNotCached})

	tree := filepath.Join(folder, "trees", h.commit+".json")
	testkit.Must(0, makeParents(tree))
	testkit.Must(0, os.WriteFile(tree, []byte(`{"format_version": 1, "files": {"config.json": {"size": 5, "blob_id": "b"}}}`), 0o600))
	wantErrors(map[string]error{"modules.json": ErrMissing, "config.json": ErrNotCached})
}

func TestAGroupCanShareTheLocks(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such modes")
	}
	h := newFakeHub(t)
	h.mustFetch(t.Context(), t, repo)
	lock := testkit.Must(filepath.Glob(filepath.Join(h.Cache, ".locks", "*", "*.lock")))[0]
	if mode := testkit.Must(os.Stat(lock)).Mode().Perm(); mode != 0o664 {
		t.Errorf("the lock has the mode %o", mode)
	}
}
