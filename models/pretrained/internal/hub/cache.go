package hub

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/clip2le/clip2le/internal/atomicfile"
)

const (
	lockPoll = 50 * time.Millisecond
	// lockMode lets a group share a cache. As in huggingface_hub, the umask does not narrow it.
	lockMode = 0o664
)

// cache is one repository's part of the hub's cache:
//
//	models--OWNER--NAME/blobs/ETAG               a file's content
//	models--OWNER--NAME/snapshots/COMMIT/FILE    a link to its blob
//	models--OWNER--NAME/refs/REVISION            the newest commit seen of a branch or tag
//	models--OWNER--NAME/.no_exist/COMMIT/FILE    empty, for a file that the commit lacks
//	models--OWNER--NAME/trees/COMMIT.json        all the commit's files, if `hf download` has listed them
//	.locks/models--OWNER--NAME/ETAG.lock         held while the blob is written
type cache struct {
	folder, locks string
}

func newCache(root, repo string) cache {
	name := "models--" + strings.ReplaceAll(repo, "/", "--")
	return cache{folder: filepath.Join(root, name), locks: filepath.Join(root, ".locks", name)}
}

func (c cache) ref(revision string) string {
	return filepath.Join(c.folder, "refs", filepath.FromSlash(revision))
}

func (c cache) snapshot(commit, file string) string {
	return filepath.Join(c.folder, "snapshots", commit, filepath.FromSlash(file))
}

func (c cache) absence(commit, file string) string {
	return filepath.Join(c.folder, ".no_exist", commit, filepath.FromSlash(file))
}

// lacks reports whether a commit is known to have no such file.
func (c cache) lacks(commit, file string) bool {
	if exists(c.absence(commit, file)) {
		return true
	}
	var tree struct {
		Version int `json:"format_version"`
		Files   map[string]struct{}
	}
	content, err := os.ReadFile(filepath.Join(c.folder, "trees", commit+".json"))
	if err != nil || json.Unmarshal(content, &tree) != nil || tree.Version != 1 {
		return false
	}
	_, listed := tree.Files[file]
	return !listed
}

// recordAbsence only saves a question to the hub, so it may fail, as in a cache that is read-only.
func (c cache) recordAbsence(commit, file string) {
	if path := c.absence(commit, file); makeParents(path) == nil {
		_ = atomicfile.WriteBytes(path, nil)
	}
}

// commitOf returns the commit that revision last stood for, or "" if the cache has nothing of it.
func (c cache) commitOf(revision string) string {
	commit := revision
	if !commitPattern.MatchString(revision) {
		content, _ := os.ReadFile(c.ref(revision)) // A revision that was never fetched has no such file.
		commit = strings.TrimSpace(string(content))
	}
	if !namePattern.MatchString(commit) || !exists(c.snapshot(commit, "")) {
		return ""
	}
	return commit
}

// remember records the commit that revision stands for. It writes nothing to a
// cache that is up to date, which may therefore be read-only.
func (c cache) remember(revision, commit string) error {
	if revision == commit || c.commitOf(revision) == commit {
		return nil
	}
	if err := makeParents(c.ref(revision)); err != nil {
		return err
	}
	return atomicfile.WriteBytes(c.ref(revision), []byte(commit))
}

// add makes path lead to the blob with the given tag. It calls download only if the content is not there.
func (c cache) add(ctx context.Context, path, etag string, download func(blob string) error) error {
	if exists(path) {
		return nil
	}
	blob := filepath.Join(c.folder, "blobs", etag)
	lock := flock.New(filepath.Join(c.locks, etag+".lock"), flock.SetPermissions(lockMode))
	if err := makeParents(blob, path, lock.Path()); err != nil {
		return err
	}
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return err
	}
	defer lock.Close()
	_ = os.Chmod(lock.Path(), lockMode) // Only its owner may, who has then done so.
	if exists(path) {
		return nil
	}
	if !exists(blob) {
		if err := download(blob); err != nil {
			return err
		}
	}
	return link(blob, path)
}

// link points path at blob, or copies the blob where links are not allowed, as on Windows by default.
func link(blob, path string) error {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) { // A link whose blob was deleted.
		return err
	}
	if relative, err := filepath.Rel(filepath.Dir(path), blob); err == nil && os.Symlink(relative, path) == nil {
		return nil
	}
	f, err := os.Open(blob)
	if err != nil {
		return err
	}
	defer f.Close()
	return atomicfile.Write(path, func(w io.Writer) error {
		_, err := io.Copy(w, f)
		return err
	})
}

func makeParents(paths ...string) error {
	for _, path := range paths {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
