package ghapp

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"wbbot/config"
)

func TestEveryWayOfSayingSlowDown(t *testing.T) {
	now := time.Unix(1.8e9, 0)
	reset := fmt.Sprint(now.Add(30 * time.Minute).Unix())
	transport := &limits{next: http.DefaultTransport, now: func() time.Time { return now }}
	for _, c := range []struct {
		status  int
		header  http.Header
		message string
		wait    time.Duration // 0 if it is no limit
	}{
		{429, http.Header{"Retry-After": {"7"}}, "", 7 * time.Second},
		{403, http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {reset}}, "", 30 * time.Minute},
		{403, http.Header{"X-Ratelimit-Remaining": {"12"}, "X-Ratelimit-Reset": {reset}}, "You have exceeded a secondary rate limit", time.Minute},
		{429, nil, "", 2 * time.Minute},
		{403, nil, "Resource not accessible by integration", 0},
		{422, nil, `{"message": "Validation Failed", "errors": [{"resource": "PullRequestReview", "code": "abuse", "field": "base"}]}`, 4 * time.Minute},
		{422, nil, `{"message": "Unprocessable Entity", "errors": ["was submitted too quickly"]}`, 8 * time.Minute},
		{422, http.Header{"Retry-After": {"9"}}, `{"errors": [{"code": "custom", "message": "was submitted too quickly"}]}`, 9 * time.Second},
		{422, http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {reset}}, `{"message": "No commits between main and abuse rate limit"}`, 0},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			maps.Copy(w.Header(), c.header)
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.message)
		}))
		defer server.Close()
		response, err := (&http.Client{Transport: transport}).Get(server.URL)
		if limit, ok := errors.AsType[*LimitError](err); ok {
			if limit.Until.Sub(now) != c.wait {
				t.Errorf("%+v: wait %s", c, limit.Until.Sub(now))
			}
			continue
		}
		body, _ := io.ReadAll(response.Body)
		if response.Body.Close(); c.wait != 0 || string(body) != c.message {
			t.Errorf("%+v: passed through with %q", c, body)
		}
	}
}

func TestCanCall(t *testing.T) {
	at := func(address string) *App { return &App{settings: config.GitHub{URL: address}} }
	dotCom, enterprise := at("https://github.com"), at("https://github.example.com")
	for address, want := range map[string]string{
		"https://bot.example.com": "true true",
		"http://localhost:8080":   "false false",
		"http://[::1]:8080":       "false false",
		"http://192.168.1.5":      "false true",
		"https://buildbox":        "false true",
	} {
		if got := fmt.Sprint(dotCom.CanCall(address), enterprise.CanCall(address)); got != want || at("https://acme.ghe.com").CanCall(address) != dotCom.CanCall(address) {
			t.Errorf("%s: got %s", address, got)
		}
	}
}
