package catalogue

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/clip2le/clip2le/internal/atomicfile"
	"github.com/clip2le/clip2le/internal/progress"
)

// patience bounds one download. The largest file has 3 MB.
const patience = 5 * time.Minute

// Fetch puts the set's file in dir, unless it is there, and reports whether it downloaded it.
// source is [Source] or a mirror of it. The file appears only once its size and hash are right,
// and another file of that name is never replaced.
func (s Set) Fetch(ctx context.Context, source, dir string) (downloaded bool, err error) {
	path := filepath.Join(dir, s.File())
	if s.IsAt(path) {
		return false, nil
	}
	if _, err := os.Lstat(path); err == nil {
		return false, fmt.Errorf("%s exists and is not the published %s; move it away, or choose another folder", path, s.Name)
	}
	address, err := url.JoinPath(source, s.File())
	if err != nil {
		return false, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return false, err
	}
	if err := atomicfile.Write(path, func(w io.Writer) error { return s.download(ctx, address, w) }); err != nil {
		return false, fmt.Errorf("cannot fetch %s: %w", s.Name, err)
	}
	return true, nil
}

func (s Set) download(ctx context.Context, address string, w io.Writer) error {
	if err := progress.Step(ctx, "fetching "+s.Name, 0, 0); err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := (&http.Client{Timeout: patience}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %s", request.URL.Redacted(), response.Status)
	}
	hash := sha256.New()
	n, err := io.Copy(io.MultiWriter(w, hash), io.LimitReader(response.Body, s.Bytes+1))
	switch {
	case err != nil:
		return err
	case n > s.Bytes:
		return fmt.Errorf("the server sends more than the file's %d bytes", s.Bytes)
	case n < s.Bytes:
		return fmt.Errorf("the server sent %d of the file's %d bytes", n, s.Bytes)
	case hex.EncodeToString(hash.Sum(nil)) != s.SHA256:
		return errors.New("the download does not have the pinned SHA-256")
	}
	return nil
}
