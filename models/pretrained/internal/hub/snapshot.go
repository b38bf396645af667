package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/clip2le/clip2le/internal/progress"
)

// Snapshot gives a repository's files, all from one commit: the one that the
// revision stands for when the first file is fetched. It is for one goroutine.
type Snapshot struct {
	client         *Client
	store          cache
	repo, revision string
	commit         string // Empty until it is known.
	reached        bool   // The hub has answered.
	// absent holds the files that the hub lacks, until it names the commit.
	absent []string
	// offline, if set, is why only the cache serves.
	offline error
}

// Snapshot starts to read "owner/model", or "owner/model@revision" for a branch, tag or commit other than main.
func (c *Client) Snapshot(name string) (*Snapshot, error) {
	if !IsRepo(name) {
		return nil, fmt.Errorf("%q is not a repository's name, such as sentence-transformers/all-MiniLM-L6-v2", name)
	}
	repo, revision, _ := strings.Cut(name, "@")
	s := &Snapshot{client: c, store: newCache(c.Cache, repo), repo: repo, revision: cmp.Or(revision, "main")}
	if commitPattern.MatchString(revision) {
		s.commit = revision
	}
	if c.Offline {
		s.commit = s.store.commitOf(s.revision)
		s.offline = errors.New("offline mode forbids a download; run once online")
	}
	return s, nil
}

// Repo returns the repository's name, without a revision.
func (s *Snapshot) Repo() string { return s.repo }

// Commit returns the commit of the files that were fetched.
func (s *Snapshot) Commit() string { return s.commit }

// IsCached reports whether a file needs no download. The commit must be known, as it is after a first Fetch.
func (s *Snapshot) IsCached(file string) bool {
	return s.commit != "" && exists(s.store.snapshot(s.commit, file))
}

// Fetch returns the path in the cache of a file, such as "onnx/model.onnx", and downloads
// it if need be. If the hub gives no usable first answer, what is cached serves, with a note.
func (s *Snapshot) Fetch(ctx context.Context, file string) (string, error) {
	switch {
	case s.IsCached(file):
		return s.store.snapshot(s.commit, file), nil
	case s.commit != "" && s.store.lacks(s.commit, file):
		return "", fmt.Errorf("%s: %w", file, notFound{s.commit})
	case s.offline != nil:
		return "", s.notCached(file)
	}
	address, v, err := s.lookUp(ctx, file)
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err != nil && s.canFallBack(file, err):
		progress.Note(ctx, "using the cached copy of %s: %v", s.repo, err)
		s.commit, s.offline = s.store.commitOf(s.revision), err
		return s.Fetch(ctx, file)
	case err != nil:
		s.noteAbsence(file, err)
		return "", fmt.Errorf("%s: %w", file, err)
	}
	s.commit, s.reached = v.commit, true
	for _, absent := range s.absent {
		s.store.recordAbsence(s.commit, absent)
	}
	s.absent = nil

	path := s.store.snapshot(v.commit, file)
	err = s.store.add(ctx, path, v.etag, func(blob string) error {
		if v.size == 0 || v.size >= noteworthySize {
			progress.Note(ctx, "downloading %s of %s%s into %s", file, s.repo, v.sizeRemark(), s.client.Cache)
		}
		return s.client.download(ctx, address, v, "download "+file, blob)
	})
	if err != nil {
		return "", fmt.Errorf("cannot download %s: %w", file, err)
	}
	return path, s.store.remember(s.revision, v.commit)
}

func (s *Snapshot) notCached(file string) error {
	err := fmt.Errorf("%s: %w %s, and %v", file, ErrNotCached, s.client.Cache, s.offline) //nolint:errorlint // Another file's answer says nothing of this one.
	if s.commit == "" {
		return err
	}
	return fmt.Errorf("%w; if the model has no such file, name its folder %s instead", err, s.store.snapshot(s.commit, ""))
}

// noteAbsence keeps the hub's word, if err is such, that there is no such file. Some mirrors name no
// commit in that answer, which is then about the one that they name for another file, before or after.
func (s *Snapshot) noteAbsence(file string, err error) {
	answer, ok := errors.AsType[notFound](err)
	switch {
	case ok && namePattern.MatchString(answer.commit):
		s.store.recordAbsence(answer.commit, file)
	case ok && s.reached:
		s.store.recordAbsence(s.commit, file)
	case ok:
		s.absent = append(s.absent, file)
	}
}

// noteworthySize, in bytes, keeps a model's handful of settings files out of the notes.
const noteworthySize = 100_000

// canFallBack reports whether the cache should serve after a failed look-up. Once the hub has
// answered, it must not: a file that could not be asked for would pass for one that does not exist.
func (s *Snapshot) canFallBack(file string, err error) bool {
	commit := s.store.commitOf(s.revision)
	if s.reached || commit == "" {
		return false
	}
	return !errors.Is(err, ErrMissing) || exists(s.store.snapshot(commit, file))
}

// lookUp returns the address and version of a file at the snapshot's commit.
func (s *Snapshot) lookUp(ctx context.Context, file string) (address string, v version, err error) {
	tries := uint(maxTries)
	if commit := s.store.commitOf(s.revision); !s.reached && commit != "" && exists(s.store.snapshot(commit, file)) {
		tries = 1 // The cache can serve, so someone without a network need not wait.
	}
	ask := func(revision string) (version, error) {
		address = s.client.Endpoint + "/" + s.repo + "/resolve/" + url.PathEscape(revision) + "/" + file
		return retry(ctx, s.client, tries, func() (version, error) { return s.client.lookUp(ctx, address) })
	}
	v, err = ask(s.revision)
	answered := v.commit
	if answer, ok := errors.AsType[notFound](err); ok {
		answered = answer.commit
	}
	if s.commit != "" && answered != "" && answered != s.commit { // The branch has moved since the first file.
		v, err = ask(s.commit)
	}
	if err == nil && s.commit != "" && v.commit != s.commit {
		err = fmt.Errorf("the hub gave commit %s in place of %s; check HF_ENDPOINT", v.commit, s.commit)
	}
	return address, v, err
}
