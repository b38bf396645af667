package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const maxRedirects = 10

// version is the hub's description of a file.
type version struct {
	commit string
	etag   string // Names the content. For a large file it is the SHA-256 sum.
	size   int    // 0 if unknown.
}

func (v version) sizeRemark() string {
	if v.size == 0 {
		return ""
	}
	return fmt.Sprintf(" (%.1f MB)", float64(v.size)/1e6)
}

var (
	// A commit and a tag become file names, so they may hold nothing that leads out of the cache.
	namePattern   = regexp.MustCompile(`^\w[\w-]{0,127}$`)
	sha256Pattern = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

// lookUp asks which version of a file is current. The hub answers for a large
// file in the headers of its redirect to a storage host, so that one is not followed.
func (c *Client) lookUp(ctx context.Context, address string) (version, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.LookupWait, silence(c.LookupWait, "HF_HUB_ETAG_TIMEOUT"))
	defer cancel()
	response, err := c.send(ctx, http.MethodHead, address, 0)
	if err != nil {
		return version{}, err
	}
	defer response.Body.Close()
	header := response.Header
	v := version{commit: header.Get("X-Repo-Commit"), etag: etag(header)}
	if !namePattern.MatchString(v.commit) || !namePattern.MatchString(v.etag) {
		return version{}, errors.New("the answer lacks a hub's X-Repo-Commit or ETag header; check HF_ENDPOINT and any proxy")
	}
	if size, err := strconv.Atoi(header.Get("X-Linked-Size")); err == nil {
		v.size = max(size, 0)
	} else if response.StatusCode == http.StatusOK {
		v.size = max(int(response.ContentLength), 0)
	}
	return v, nil
}

func etag(header http.Header) string {
	return strings.Trim(strings.TrimPrefix(cmp.Or(header.Get("X-Linked-Etag"), header.Get("ETag")), "W/"), `"`)
}

// send asks for a file from the given byte on, and turns a refusal into an error.
func (c *Client) send(ctx context.Context, method, address string, from int) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return nil, fmt.Errorf("bad HF_ENDPOINT: %w", err)
	}
	request.Header.Set("User-Agent", "clip2le")
	request.Header.Set("Accept-Encoding", "identity") // Keeps sizes and tags those of the file itself.
	if from > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", from))
	}
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	response, err := (&http.Client{CheckRedirect: checkRedirect}).Do(request)
	if err != nil {
		if urlErr, ok := errors.AsType[*url.Error](err); ok {
			err = urlErr.Err // The address may be a signed one, which is long and private.
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return nil, transient{error: fmt.Errorf("cannot reach the hub (%w); check the network and HF_ENDPOINT, or name a local folder", err)}
	}
	if response.StatusCode == http.StatusOK || from > 0 && response.StatusCode == http.StatusPartialContent ||
		method == http.MethodHead && response.StatusCode/100 == 3 {
		return response, nil
	}
	response.Body.Close()
	switch response.StatusCode {
	case http.StatusNotFound:
		return nil, notFound{response.Header.Get("X-Repo-Commit")}
	case http.StatusUnauthorized, http.StatusForbidden:
		return nil, fmt.Errorf("the hub answered %s; check the name, and set HF_TOKEN if the model is private or gated", response.Status)
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return nil, transient{fmt.Errorf("the hub answered %s; try again later", response.Status), askedPause(response.StatusCode, response.Header)}
	}
	return nil, fmt.Errorf("the hub answered %s; check HF_ENDPOINT and any proxy", response.Status)
}

// notFound is the hub's answer for a repository, revision or file that it lacks.
type notFound struct {
	// commit is the one that lacks the file, if the hub says.
	commit string
}

func (notFound) Error() string { return "not found on the hub; check the name and any @revision" }

func (notFound) Unwrap() error { return ErrMissing }

// checkRedirect ends a look-up that has its answer, and keeps the token from every
// other origin; net/http alone would pass it to subdomains and other ports.
func checkRedirect(next *http.Request, via []*http.Request) error {
	if header := next.Response.Header; next.Method == http.MethodHead && header.Get("X-Repo-Commit") != "" && etag(header) != "" {
		return http.ErrUseLastResponse
	}
	if len(via) >= maxRedirects {
		return errors.New("too many redirects")
	}
	if first := via[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host {
		next.Header.Del("Authorization")
	}
	return nil
}

func silence(wait time.Duration, variable string) error {
	return transient{error: fmt.Errorf("the hub sent nothing for %v; check the network, or raise %s", wait, variable)}
}
