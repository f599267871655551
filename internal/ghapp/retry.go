package ghapp

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/cenkalti/backoff/v5"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
)

// Retry calls do again while GitHub is out of reach, failing or limiting, for up to four tries and a minute.
// It is for work that no step would take up again, and do must be safe to repeat.
func (a *App) Retry(ctx context.Context, do func() error) (last error) {
	_, _ = backoff.Retry(ctx, func() (none struct{}, _ error) {
		last = do()
		if limit, limited := errors.AsType[*LimitError](last); limited {
			return none, &backoff.RetryAfterError{Duration: limit.Until.Sub(a.now())}
		} else if isOutage(last) {
			return none, last
		}
		return none, nil
	}, backoff.WithMaxTries(4), backoff.WithMaxElapsedTime(time.Minute))
	return last
}

func isOutage(err error) bool {
	status := statusOf(err)
	if reply, ofGit := errors.AsType[*githttp.Err](err); ofGit {
		status = reply.StatusCode()
	}
	_, unanswered := errors.AsType[*url.Error](err)
	return !IsRefusal(err) && (unanswered || errors.Is(err, io.ErrUnexpectedEOF) || status >= http.StatusInternalServerError)
}
