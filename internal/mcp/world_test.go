package mcp_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"wbbot/internal/mcp"
	"wbbot/internal/mcp/mcptest"
	"wbbot/internal/testenv"
	"wbbot/internal/workbenches/hostedtest"
)

// world is a client, a server, and the hosted platform behind that.
type world struct {
	*testing.T
	*mcptest.Client
	platform *hostedtest.Server
	url      string
}

func newWorld(t *testing.T, adjust ...func(*mcp.Options)) *world {
	t.Helper()
	t.Parallel()
	w := &world{T: t, platform: hostedtest.New(t)}
	w.platform.Register("acme/fix")
	w.url = w.serve(adjust...)
	w.Client = mcptest.Connect(t, mcptest.HTTP(w.url, w.platform.Key), "")
	return w
}

func must[Value any](value Value, err error) Value {
	if err != nil {
		panic(err)
	}
	return value
}

func (w *world) tools(adjust ...func(*mcp.Options)) *mcp.Server {
	o := mcp.Options{API: w.platform.URL, PublicURL: "https://wbbot.example.com", MaxWait: time.Hour, Version: "test"}
	for _, change := range adjust {
		change(&o)
	}
	tools := must(mcp.New(o))
	tools.SetPulse(50 * time.Millisecond)
	return tools
}

// serve starts one more server, and returns its address.
func (w *world) serve(adjust ...func(*mcp.Options)) string {
	return w.listen(must(w.tools(adjust...).Handler()))
}

func (w *world) listen(handler http.Handler) string {
	server := httptest.NewServer(handler)
	w.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

func briefWaits(o *mcp.Options) { o.MaxWait = 20 * time.Millisecond }

// start starts a run in a project, or in none.
func (w *world) start(project string) *hostedtest.Run {
	w.Helper()
	w.Call("run", `{"workbench": "acme/fix", "task": "Fix it.", "repository": "octocat/hello", "ref": "main", "project": %s}`, project)
	return w.platform.NextRun()
}

func (w *world) awaitSockets(run *hostedtest.Run, n int) {
	w.Helper()
	testenv.Eventually(w, "the waiters on a run to change", func() bool { return run.Sockets() == n })
}

// post makes a request as curl would. Headers come as names and values in turn.
func (w *world) post(ctx context.Context, body string, headers ...string) (*http.Response, error) {
	request := must(http.NewRequestWithContext(ctx, http.MethodPost, w.url, strings.NewReader(body)))
	headers = append([]string{
		"Authorization", "Bearer " + w.platform.Key, "Content-Type", "application/json", "Accept", "application/json, text/event-stream",
	}, headers...)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	return http.DefaultClient.Do(request)
}

// expect posts, checks the status, and returns the reply.
func (w *world) expect(status int, body string, headers ...string) (http.Header, string) {
	w.Helper()
	response, err := w.post(w.Context(), body, headers...)
	if err != nil {
		w.Fatal(err)
	}
	defer response.Body.Close()
	reply := string(must(io.ReadAll(response.Body)))
	if response.StatusCode != status {
		w.Fatalf("with %q: status %d, want %d: %.300s", headers, response.StatusCode, status, reply)
	}
	return response.Header, reply
}

const patch = `diff --git a/a.txt b/a.txt
index 1111111..2222222 100644
--- a/a.txt
+++ b/a.txt
@@ -1 +1,2 @@
-old
+new
+newer
`
