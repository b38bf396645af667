package hub

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/clip2le/clip2le/internal/atomicfile"
	"github.com/clip2le/clip2le/internal/progress"
)

// download writes version v of a file to path, whole and checked or not at all.
func (c *Client) download(ctx context.Context, address string, v version, stage, path string) error {
	return atomicfile.Write(path, func(w io.Writer) error {
		sum := sha256.New()
		t := &transfer{client: c, address: address, size: v.size, stage: stage, to: io.MultiWriter(sum, w)}
		for whole := false; !whole; {
			var err error
			whole, err = retry(ctx, c, maxTries, func() (bool, error) { return t.advance(ctx) })
			if err != nil {
				return err
			}
		}
		if sha256Pattern.MatchString(v.etag) && hex.EncodeToString(sum.Sum(nil)) != v.etag {
			return errors.New("its SHA-256 sum is not the announced one; try again")
		}
		return nil
	})
}

// transfer is a download that may take several requests.
type transfer struct {
	client         *Client
	address, stage string
	size, done     int // In bytes. A size of 0 is unknown.
	to             io.Writer
}

// advance makes one request. A request that breaks off is no failure if it brought
// something new, so that a poor line gets there in the end.
func (t *transfer) advance(ctx context.Context) (whole bool, err error) {
	before := t.done
	err = t.request(ctx)
	if _, mayPass := errors.AsType[transient](err); mayPass && t.done > before {
		return t.done == t.size, nil
	}
	return err == nil, err
}

// request asks for the rest of the file, and writes what comes.
func (t *transfer) request(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	wait := t.client.DownloadWait
	watchdog := time.AfterFunc(wait, func() { cancel(silence(wait, "HF_HUB_DOWNLOAD_TIMEOUT")) })
	defer watchdog.Stop()
	response, err := t.client.send(ctx, http.MethodGet, t.address, t.done)
	if err != nil {
		return err
	}
	defer response.Body.Close()

	at := 0 // A server that ignores the range starts again.
	if response.StatusCode == http.StatusPartialContent {
		at = t.done
	}
	buffer := make([]byte, 64<<10)
	for {
		n, readErr := response.Body.Read(buffer)
		watchdog.Reset(wait)
		repeated := min(n, t.done-at)
		at += n
		if err := t.write(ctx, buffer[repeated:n]); err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		if errors.Is(readErr, io.EOF) && t.done >= t.size {
			return nil
		}
		if readErr != nil {
			return cmp.Or[error](context.Cause(ctx), transient{error: fmt.Errorf("it broke off after %d bytes; try again", t.done)})
		}
	}
}

func (t *transfer) write(ctx context.Context, p []byte) error {
	if len(p) == 0 {
		return nil
	}
	t.done += len(p)
	if t.size > 0 && t.done > t.size {
		return fmt.Errorf("it is longer than the announced %d bytes; try again", t.size)
	}
	if _, err := t.to.Write(p); err != nil {
		return err
	}
	return progress.Step(ctx, t.stage, t.done, t.size)
}
