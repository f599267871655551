package bot_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"wbbot/internal/localhub"
	"wbbot/internal/webhooks"
)

func TestBadDeliveriesAreToldWhy(t *testing.T) {
	w := newWorld(t, options{})
	pull := w.OpenPull()
	w.Settle()
	w.Hub.Hold()
	pull.Comment(writer, start)
	pull.Comment(writer, "Nice")
	command, chatter := w.Hub.Held()[0], w.Hub.Held()[1]
	answer := func(d localhub.Delivery, spoil func(*http.Request)) string {
		request, reply := must(w.Hub.SignedRequest(t.Context(), w.URL, d)), httptest.NewRecorder()
		if spoil != nil {
			spoil(request)
		}
		w.Bot().Webhook().ServeHTTP(reply, request)
		return reply.Result().Status + " " + reply.Body.String()
	}
	with := func(payload string) localhub.Delivery {
		d := command
		d.Payload = []byte(payload)
		return d
	}
	header := func(name, value string) func(*http.Request) {
		return func(r *http.Request) { r.Header.Set(name, value) }
	}

	holds(t, answer(command, header("X-Hub-Signature-256", "sha256="+strings.Repeat("0", 64))), "401", "does not match")
	holds(t, answer(command, header("X-Hub-Signature-256", "")), "401", "missing or malformed")
	holds(t, answer(command, header("X-GitHub-Event", "")), "400", "X-GitHub-Event is missing")
	holds(t, answer(command, func(r *http.Request) { r.ContentLength = webhooks.MaxBody + 1 }), "413", "25 MB")
	holds(t, answer(command, func(r *http.Request) {
		r.ContentLength, r.Body = -1, io.NopCloser(bytes.NewReader(make([]byte, webhooks.MaxBody+1)))
	}), "413")
	holds(t, answer(with("payload=%7B%7D"), nil), "400", "application/json")
	holds(t, answer(with(`{"action": "created", "comment": {"body": "/wb help"`+"}"), nil), "400", "not a valid issue_comment event")
	holds(t, answer(with(`{"action": "created", "comment": {"body": "/wb help"}}`), nil), "400", "names no installation")
	w.Settle()
	pull.Expect(0)

	// With the database gone, what means nothing is still answered, and what matters is not acknowledged.
	noError(t, w.Bot().DB.Close())
	holds(t, answer(chatter, nil), "204")
	holds(t, answer(command, header("X-GitHub-Event", "star")), "204")
	holds(t, answer(command, nil), "503", "cannot store")
	equal(t, "ready", w.Bot().Ready(t.Context()) == nil, false)
}

func TestMetricsNameNoRepository(t *testing.T) {
	w := newWorld(t, options{})
	w.OpenPull().Finish("", "")
	reply := httptest.NewRecorder()
	w.Bot().Metrics().ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	holds(t, reply.Body.String(), `wbbot_deliveries_total{result="stored"} 2`, `wbbot_runs{state="completed"} 1`,
		`wbbot_cost_today_usd{kind="spent"} 0.25`, `wbbot_queue_age_seconds{queue="commands"} 0`, "wbbot_github_writes_last_hour ")
	lacks(t, reply.Body.String(), "acme")
}
