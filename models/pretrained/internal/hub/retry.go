package hub

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/clip2le/clip2le/internal/progress"
)

// With these, a hub that stays down is given up after about 8 seconds.
const (
	maxTries   = 5
	firstPause = 500 * time.Millisecond
)

// longestPause is the most that the hub may ask for. It counts requests in windows of five minutes.
const longestPause = 5 * time.Minute

// transient is a failure that may pass.
type transient struct {
	error
	// pause is the wait that the hub asked for, or 0.
	pause time.Duration
}

// Unwrap returns the cause, and the pause in the form that backoff heeds.
func (t transient) Unwrap() []error {
	if t.pause == 0 {
		return []error{t.error}
	}
	return []error{t.error, &backoff.RetryAfterError{Duration: t.pause}}
}

// spentPattern finds the seconds to wait in a RateLimit header that has no requests left, such as `"resolvers";r=0;t=55`.
var spentPattern = regexp.MustCompile(`;\s*r\s*=\s*0\s*;\s*t\s*=\s*(\d+)`)

// askedPause reads the usual Retry-After, or the hub's RateLimit. That is on every answer, and means a wait only if it caused a 429.
func askedPause(status int, header http.Header) time.Duration {
	text := header.Get("Retry-After")
	if spent := spentPattern.FindStringSubmatch(header.Get("RateLimit")); spent != nil && status == http.StatusTooManyRequests {
		text = spent[1]
	}
	seconds, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0
	}
	return min(time.Duration(seconds)*time.Second, longestPause)
}

// retry calls attempt until it succeeds, fails for good, or has had its tries.
func retry[T any](ctx context.Context, c *Client, tries uint, attempt func() (T, error)) (T, error) {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.Multiplier = c.RetryWait, 2
	tell := func(err error, pause time.Duration) {
		progress.Note(ctx, "trying the hub again in %v: %v", pause.Round(100*time.Millisecond), err)
	}
	return backoff.Retry(ctx, func() (T, error) {
		result, err := attempt()
		if _, mayPass := errors.AsType[transient](err); err != nil && !mayPass {
			return result, backoff.Permanent(err)
		}
		return result, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(tries), backoff.WithMaxElapsedTime(0), backoff.WithNotify(tell))
}
