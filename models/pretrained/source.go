package pretrained

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clip2le/clip2le/models/pretrained/internal/hub"
)

// source gives a model's files, from a folder or from the hub.
type source struct {
	name     string
	folder   string
	snapshot *hub.Snapshot
	// used holds the path of each file that decides the vectors.
	used map[string]string
	// verified says that a checksum will show whether the right files were used, so that one which is not cached may pass for absent.
	verified bool
}

// IsName reports whether name is a folder that exists, or has the form of a repository's name.
func IsName(name string) bool {
	name = strings.TrimPrefix(name, "hf:")
	return isFolder(name) || hub.IsRepo(name)
}

func isFolder(path string) bool {
	info, err := os.Stat(strings.TrimPrefix(path, "hf:"))
	return err == nil && info.IsDir()
}

func newSource(name string, offline bool) (*source, error) {
	s := &source{name: strings.TrimPrefix(name, "hf:"), used: map[string]string{}}
	var err error
	if isFolder(s.name) {
		s.folder, err = filepath.Abs(s.name)
		return s, err
	}
	if _, err := os.Stat(s.name); err == nil {
		return nil, fmt.Errorf("%s is a file; name the folder that holds the model with its settings", s.name)
	}
	if !hub.IsRepo(s.name) {
		return nil, fmt.Errorf("%q is neither a folder that exists nor a repository's name, such as %s", name, DefaultText)
	}
	client, err := hub.FromEnvironment()
	if err != nil {
		return nil, err
	}
	client.Offline = client.Offline || offline
	s.snapshot, err = client.Snapshot(s.name)
	return s, err
}

// path returns where one of the model's files lies, and downloads it if need be.
func (s *source) path(ctx context.Context, file string) (path string, err error) {
	if !filepath.IsLocal(file) {
		return "", fmt.Errorf("it names the file %q, which lies outside the model's folder", file)
	}
	if s.snapshot != nil {
		path, err = s.snapshot.Fetch(ctx, file)
	} else {
		path = filepath.Join(s.folder, file)
		err = checkRegular(file, path)
	}
	if err == nil {
		s.used[file] = path
	}
	return path, err
}

func checkRegular(file, path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return fmt.Errorf("%s: %w", file, errors.Unwrap(err))
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", file)
	}
	return nil
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, hub.ErrMissing)
}

// isUnavailable also holds for a file that the model may have, but that cannot be downloaded now.
func isUnavailable(err error) bool { return isMissing(err) || errors.Is(err, hub.ErrNotCached) }

// lacks reports whether err is about a file of a model that exists, and is known not to have it.
func (s *source) lacks(err error) bool { return isMissing(err) && len(s.used) > 0 }

// isCached reports whether a file of a model from the hub needs no download.
func (s *source) isCached(file string) bool { return s.snapshot != nil && s.snapshot.IsCached(file) }

func (s *source) read(ctx context.Context, file string) ([]byte, error) {
	path, err := s.path(ctx, file)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// readOptional decodes a JSON file into settings, which stay as they are if the model has no such file.
func (s *source) readOptional(ctx context.Context, file string, settings any) error {
	content, err := s.read(ctx, file)
	if isMissing(err) || s.verified && isUnavailable(err) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := json.Unmarshal(content, settings); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

// identity completes id with the files that were used so far.
func (s *source) identity(id Identity) (Identity, error) {
	all := sha256.New()
	for _, file := range slices.Sorted(maps.Keys(s.used)) {
		sum, err := hashFile(s.used[file])
		if err != nil {
			return Identity{}, err
		}
		fmt.Fprintf(all, "%x  %s\n", sum, file) // As sha256sum prints it.
	}
	id.Checksum = hex.EncodeToString(all.Sum(nil))
	id.Folder = s.folder
	if s.snapshot != nil {
		id.Repository, id.Commit = s.snapshot.Repo(), s.snapshot.Commit()
	}
	return id, nil
}

func hashFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, f)
	return sum.Sum(nil), err
}
