// Package hub fetches model files from the Hugging Face hub into the cache that
// its Python client keeps, so that neither downloads what the other has.
package hub

import (
	"errors"
	"regexp"
	"strings"
	"time"
)

var (
	// ErrMissing is wrapped by the error for a file that the hub says it lacks, now or as the cache recalls.
	ErrMissing = errors.New("not found")
	// ErrNotCached is wrapped by the error for a file that the hub may have, while only the cache serves.
	ErrNotCached = errors.New("not found in the cache")
)

// Client fetches files from model repositories. Any number of
// goroutines and processes may share a cache.
type Client struct {
	// Endpoint is the hub's address, with no final slash.
	Endpoint string
	// Cache is the folder that holds the models--OWNER--NAME folders.
	Cache string
	// Token, if any, is sent to Endpoint's scheme, host and port, and nowhere else.
	Token string
	// Offline forbids all requests.
	Offline bool
	// LookupWait limits the question of which version of a file is current.
	// DownloadWait limits a silence during a download. Both must be positive.
	LookupWait, DownloadWait time.Duration
	// RetryWait is the pause before a failed request is first made again. Each later pause is twice as long.
	RetryWait time.Duration
}

var (
	repoPattern     = regexp.MustCompile(`^(\w([\w.-]{0,94}\w)?/)?\w([\w.-]{0,94}\w)?$`)
	revisionPattern = regexp.MustCompile(`^\w[\w.+-]{0,127}(/\w[\w.+-]{0,127})*$`)
	commitPattern   = regexp.MustCompile(`^[0-9a-f]{40}$`)
)

// IsRepo reports whether name has the form "owner/model" or "owner/model@revision".
func IsRepo(name string) bool {
	repo, revision, pinned := strings.Cut(name, "@")
	return repoPattern.MatchString(repo) && !strings.Contains(repo, "--") && !strings.Contains(name, "..") &&
		(!pinned || revisionPattern.MatchString(revision))
}
