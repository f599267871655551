package ghapp

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/google/go-github/v62/github"
)

// LimitError means that a rate limit was hit.
type LimitError struct{ Until time.Time }

func (e *LimitError) Error() string {
	return "GitHub's rate limit holds until " + e.Until.UTC().Format(time.TimeOnly)
}

// RetryAt is when the limit lifts.
func (e *LimitError) RetryAt() time.Time { return e.Until }

// limits turns GitHub's several ways of saying "slow down" into a [*LimitError], and the refusal of an IP allow list
// into [ErrAddressRefused]. Both come with statuses that otherwise mean a final no.
type limits struct {
	next http.RoundTripper
	now  func() time.Time

	strikes   atomic.Int32 // limits in a row that named no time
	remaining atomic.Pointer[int]
}

func (l *limits) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := l.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if remaining, err := strconv.Atoi(response.Header.Get("X-Ratelimit-Remaining")); err == nil {
		l.remaining.Store(&remaining)
	}
	if !slices.Contains([]int{http.StatusForbidden, http.StatusUnprocessableEntity, http.StatusTooManyRequests}, response.StatusCode) {
		if request.Method != http.MethodGet {
			l.strikes.Store(0)
		}
		return response, nil
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	if err != nil {
		return nil, err
	}
	if wait, limited := l.wait(response, body); limited {
		return nil, &LimitError{l.now().Add(min(max(wait, time.Second), time.Hour))}
	}
	if response.StatusCode == http.StatusForbidden && bytes.Contains(body, []byte("IP allow list")) {
		return nil, ErrAddressRefused
	}
	refusal := *response
	refusal.Body = io.NopCloser(bytes.NewReader(body))
	return &refusal, nil
}

func (l *limits) wait(response *http.Response, body []byte) (wait time.Duration, limited bool) {
	invalid := response.StatusCode == http.StatusUnprocessableEntity
	if invalid && !isThrottling(body) {
		return 0, false
	}
	if seconds, err := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	reset, err := strconv.ParseInt(response.Header.Get("X-Ratelimit-Reset"), 10, 64)
	if err == nil && response.Header.Get("X-Ratelimit-Remaining") == "0" {
		return time.Unix(reset, 0).Sub(l.now()), true
	}
	if invalid || response.StatusCode == http.StatusTooManyRequests || bytes.Contains(body, []byte("rate limit")) {
		return time.Minute << min(l.strikes.Add(1)-1, 6), true
	}
	return 0, false
}

// tooQuickly is how GitHub words its limit on creating content, where it reports that as invalid input.
const tooQuickly = "submitted too quickly"

// isThrottling tells a 422 that means "slow down" from one that refuses the content.
func isThrottling(body []byte) bool {
	var reply github.ErrorResponse
	return json.Unmarshal(body, &reply) == nil && (strings.Contains(reply.Message, tooQuickly) ||
		slices.ContainsFunc(reply.Errors, func(e github.Error) bool { return e.Code == "abuse" || strings.Contains(e.Message, tooQuickly) }))
}

// LowestRemaining is the fewest API requests that any installation has left this hour, if GitHub has said.
func (a *App) LowestRemaining() (lowest int, known bool) {
	for _, in := range a.installations.Range {
		if remaining := in.(*installation).next.remaining.Load(); remaining != nil && (!known || *remaining < lowest) {
			lowest, known = *remaining, true
		}
	}
	return lowest, known
}
