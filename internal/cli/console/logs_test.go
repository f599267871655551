package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"

	"wbbot/internal/cli/console"
	"wbbot/internal/testenv"
	"wbbot/internal/workbenches"
)

// engine serves one run, wb_1, whose details link has the ID abc.
type engine struct {
	mu                 sync.Mutex
	status, transcript string
	failures           int // how many requests are still to fail
}

func (e *engine) change(status, more string, failures int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.status, e.transcript, e.failures = status, e.transcript+more, failures
}

func (e *engine) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.failures--; e.failures >= 0 {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	run := fmt.Sprintf(`{"id": "wb_1", "status": %q, "usage": {"cost_usd": 2, "cost_estimated": true}}`, e.status)
	switch r.URL.Path {
	case "/v1/runs":
		fmt.Fprintf(w, `{"runs": [%s]}`, run)
	case "/v1/runs/wb_1", "/v1/runs/abc":
		fmt.Fprint(w, run)
	case "/v1/runs/wb_1/transcript":
		offset, _ := strconv.Atoi(r.URL.Query().Get("offset"))
		fmt.Fprint(w, e.transcript[offset:])
	default:
		w.WriteHeader(http.StatusNotFound)
	}
}

func (e *engine) open(t *testing.T) (console.Console, *testenv.Output) {
	server, out := httptest.NewServer(e), &testenv.Output{}
	t.Cleanup(server.Close)
	c, err := console.Open(settings(t, "WBBOT_URL="+server.URL, "WBBOT_KEY=key"), out)
	if err != nil {
		t.Fatal(err)
	}
	return c, out
}

func TestLogsTakesEitherIDOrTheLink(t *testing.T) {
	link := "http://" + testenv.Nowhere(t) + "/runs/abc"
	for name, want := range map[string]string{
		"wb_1": "so far\n", "abc": "so far\n", link: "so far\n", link + "/#e3": "so far\n", "(" + link + ")": "so far\n", link + "/files/runs/a.txt?b": "so far\n",
		"r1":                                 `there is no run "r1" for this key`,
		"":                                   "is neither a run's ID nor its details link",
		strings.TrimSuffix(link, "runs/abc"): "is neither a run's ID nor its details link",
	} {
		c, out := (&engine{status: "running", transcript: "so far\n"}).open(t)
		if err := c.Logs(t.Context(), name, false); out.String() != want && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: printed %q, %v; want %q", name, out, err, want)
		}
	}
}

func TestLogsGiveTheTerminalNoOrders(t *testing.T) {
	c, out := (&engine{status: "failed", transcript: "\x1b[2J\x1b]0;title\a\r\u009b\x9b\u202e\x7f\t語\n"}).open(t)
	if err := c.Logs(t.Context(), "wb_1", false); err != nil || out.String() != "␛[2J␛]0;title␇␍\ufffd\ufffd\ufffd\ufffd\t語\n" {
		t.Errorf("printed %q: %v", out, err)
	}
}

func TestFollowingPrintsEachPartOnceAndOutlastsARestart(t *testing.T) {
	e := &engine{status: "running", transcript: "one\x1b\n" + "語"[:1]}
	c, out := e.open(t)
	done := make(chan error, 1)
	go func() { done <- c.Logs(t.Context(), "abc", true) }()
	testenv.Eventually(t, "the first part", func() bool { return out.String() == "one␛\n" })
	e.change("running", "語"[1:]+"\n", 4)
	testenv.Eventually(t, "the second part", func() bool { return out.String() == "one␛\n語\n" })
	e.change("completed", "end\n", 0)
	if err := <-done; err != nil || out.String() != "one␛\n語\nend\n" {
		t.Errorf("printed %q: %v", out, err)
	}
}

func TestLogsSaysThatTheHostedPlatformHasNone(t *testing.T) {
	c, err := console.Open(settings(t, "WORKBENCHES_KEY=key", "WORKBENCHES_URL=http://"+testenv.Nowhere(t)), &testenv.Output{})
	if err == nil {
		err = c.Logs(t.Context(), "wb_1", false)
	}
	if !strings.Contains(fmt.Sprint(err), "the hosted platform keeps no transcripts") {
		t.Errorf("got %v", err)
	}
}

func TestRunsMarksAnEstimatedCost(t *testing.T) {
	c, out := (&engine{status: "completed"}).open(t)
	if err := c.Runs(t.Context(), workbenches.RunFilter{}, 1); err != nil || !strings.Contains(out.String(), "$2.00 (estimated)") {
		t.Errorf("printed %q: %v", out, err)
	}
}
