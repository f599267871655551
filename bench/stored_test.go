package bench

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"wbbot/config"
	"wbbot/internal/bot/thread"
	"wbbot/internal/bot/threaddb"
	"wbbot/internal/cli/server"
	"wbbot/internal/engine/ledger"
	"wbbot/internal/engine/outcomes"
	"wbbot/internal/localhub"
	"wbbot/internal/localhub/hubtest"
	"wbbot/internal/mcp/mcptest"
	"wbbot/internal/store/storetest"
	"wbbot/internal/testenv/wbbottest"
)

// readers are the keys, and the people who sign in, with the repositories that each may see.
var readers = map[string][]int{"all": nil, "writer": nil, "few": {1, 2, 3, 4}, "dormant": {dormantRepo}, "quiet": {quietRepo}}

// A lookup is a request whose answer is equally long for both histories: it has item so many times.
type lookup struct {
	name, reader, path, item string
	items                    int
}

const (
	anAPIRun  = `"id":"wb_`
	aSession  = `"latest_run_id"`
	aProject  = `"counts"`
	aWebRun   = `href="/runs/`
	waitForP1 = `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "wait", "arguments": {"project": "p1"}}}`
)

var lookups = []lookup{
	{"runs", "all", "/v1/runs", anAPIRun, 25},
	{"runs-old-page", "all", "/v1/runs?cursor=" + runID(50), anAPIRun, 25},
	{"runs-failed", "all", "/v1/runs?status=failed", anAPIRun, 25},
	{"runs-rare-status", "all", "/v1/runs?status=cancelled", anAPIRun, 3},
	{"runs-finished", "all", "/v1/runs?view=finished", anAPIRun, 25},
	{"runs-needing-input", "all", "/v1/runs?view=needs_input", anAPIRun, 5},
	{"runs-none-active", "all", "/v1/runs?view=active", anAPIRun, 0},
	{"runs-of-project", "all", "/v1/runs?project=p1", anAPIRun, 25},
	{"runs-of-project-100", "all", "/v1/runs?project=p1&limit=100", anAPIRun, 100},
	{"runs-of-project-none", "all", "/v1/runs?project=p1&status=cancelled", anAPIRun, 0},
	{"runs-of-empty-project", "all", "/v1/runs?project=empty", anAPIRun, 0},
	{"runs-of-session", "all", "/v1/runs?session=wbs" + runID(10)[2:], anAPIRun, 2},
	{"runs-few-repos", "few", "/v1/runs", anAPIRun, 25},
	{"runs-dormant-repo", "dormant", "/v1/runs", anAPIRun, 25},
	{"runs-quiet-repo", "quiet", "/v1/runs", anAPIRun, 3},
	{"runs-quiet-repo-none", "quiet", "/v1/runs?status=completed", anAPIRun, 0},
	{"sessions", "all", "/v1/sessions", aSession, 25},
	{"sessions-failed", "all", "/v1/sessions?status=failed", aSession, 25},
	{"sessions-of-project", "all", "/v1/sessions?project=p1", aSession, 25},
	{"sessions-none-active", "all", "/v1/sessions?view=active", aSession, 0},
	{"sessions-few-repos", "few", "/v1/sessions", aSession, 25},
	{"projects", "all", "/v1/projects", aProject, 6},
	{"projects-few-repos", "few", "/v1/projects", aProject, 6},
	{"wait", "all", "/mcp", `"run_id":"wb_`, 50},
	{"web", "all", "/", aWebRun, 50},
	{"web-old-page", "all", "/?from=" + threaddb.After(&thread.Run{ID: thread.Digest(""), CreatedAt: time.Now().AddDate(0, 0, -27)}).String(), aWebRun, 50},
	{"web-failed", "all", "/?state=failed", aWebRun, 50},
	{"web-rare-state", "all", "/?state=stopped", aWebRun, 3},
	{"web-none-running", "all", "/?state=running", aWebRun, 0},
	{"web-workbench", "all", "/?workbench=acme/w1", aWebRun, 50},
	{"web-rare-workbench", "all", "/?workbench=acme/rare", aWebRun, 3},
	{"web-dormant-repo", "all", "/?repo=" + repoName(dormantRepo), aWebRun, 50},
	{"web-few-repos", "few", "/", aWebRun, 50},
	{"web-quiet-repo", "quiet", "/", aWebRun, 3},
	{"web-with-keys", "writer", "/?state=completed", aWebRun, 50},
	{"web-with-keys-rare-state", "writer", "/?state=stopped", aWebRun, 4},
	{"web-with-keys-dormant-repo", "writer", "/?repo=" + repoName(dormantRepo), aWebRun, 50},
	{"web-workbenches", "all", "/workbenches", "<dt>Runs</dt>", 4},
	{"metrics", "all", "/metrics", `wbbot_runs{state="asking"} 5`, 1},
}

// storedServer is the real binary, on the embedded engine, with a history.
type storedServer struct {
	history
	server  *wbbottest.Server
	clients map[string]*http.Client // by reader, with its key and its cookie
}

func newStoredServer(b *testing.B, location string, runs int) storedServer {
	hub := hubtest.New(b, hubtest.Options{Unchecked: true})
	var repos []*localhub.Repo
	for number := range quietRepo + 1 {
		repos = append(repos, must(hub.CreateRepo(repoName(number), readme)))
		repos[number].Grant("all", localhub.Read)
		repos[number].Grant("writer", localhub.Write) // who also sees the keys' runs
	}
	s := storedServer{history: newHistory(storetest.Open(b, location), runs), clients: map[string]*http.Client{}}
	s.write(b, repos)
	env := append(wbbottest.AppEnv(hub), "WBBOT_OWNERS=acme", "WBBOT_KEEP_DAYS=90", "WBBOT_RUNTIME=host")
	if s.db.Shared() {
		env = append(env, "WBBOT_DATABASE_URL="+location)
	} else {
		env = append(env, "WBBOT_DATA_DIR="+filepath.Dir(location))
	}
	wbbottest.Binary(b) // built before the clock starts
	began := time.Now()
	s.server = wbbottest.Start(b, env...)
	b.Logf("with %d runs, the server took %v to migrate and start", runs, time.Since(began).Round(time.Millisecond))
	hub.SetCallbackURLs(s.server.URL + "/auth/callback")
	until(b, "every config to be read", func() bool { return len(hub.Requests("GET", "/repos/*/*/contents/.github")) >= len(repos) })
	s.finish(b)
	for reader, numbers := range readers {
		arguments := []string{"key", "create", reader}
		if numbers == nil {
			arguments = append(arguments, "--repo", "*")
		}
		for _, number := range numbers {
			repos[number].Grant(reader, localhub.Read)
			arguments = append(arguments, "--repo", repoName(number))
		}
		client := &http.Client{Jar: must(cookiejar.New(nil))}
		consent := must(client.Get(s.server.URL + "/auth/signin?return=/schedules"))
		form := consent.Request.URL.Query()
		form.Set("login", reader)
		consent.Body.Close()
		must(client.PostForm(hub.URL()+consent.Request.URL.Path, form)).Body.Close()
		client.Transport = mcptest.Bearer(strings.TrimSpace(string(must(s.server.Command(arguments...).Output()))))
		s.clients[reader] = client
	}
	return s
}

func (s storedServer) look(b *testing.B, l lookup) time.Duration {
	request := must(http.NewRequest(http.MethodGet, s.server.URL+l.path, nil))
	if l.path == "/mcp" {
		request = must(http.NewRequest(http.MethodPost, s.server.URL+l.path, strings.NewReader(waitForP1)))
		request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	}
	began := time.Now()
	response := must(s.clients[l.reader].Do(request))
	defer response.Body.Close()
	body := string(must(io.ReadAll(response.Body)))
	took := time.Since(began)
	if got := strings.Count(body, l.item); response.StatusCode != http.StatusOK || got != l.items {
		b.Fatalf("with %d runs: %s, and %d items where %d are right:\n%.2000s", s.runs, response.Status, got, l.items, body)
	}
	return took
}

// deleter returns a function that deletes the oldest run as retention does, and times that.
func (s storedServer) deleter(b *testing.B, withFiles bool) func() time.Duration {
	ctx, settings := b.Context(), must(config.Load(s.server.Env))
	runs, files := must(ledger.Open(ctx, s.db)), outcomes.NewStore(must(server.OpenBlobs(ctx, settings)))
	dir := filepath.Join(settings.OutcomesDir(), "outcomes")
	if withFiles {
		s.writeOutcomes(b, dir)
	}
	var oldest int64
	if err := s.db.QueryRowContext(ctx, `SELECT MIN(ended_at) FROM engine_runs`).Scan(&oldest); err != nil {
		b.Fatal(err)
	}
	before := time.UnixMilli(oldest + 1)
	return func() time.Duration {
		began := time.Now()
		ids := must(runs.EndedBefore(ctx, before))
		if before = before.Add(s.step); len(ids) != 1 {
			b.Fatalf("%d runs are due", len(ids))
		}
		if withFiles {
			must(0, files.Delete(ctx, ids[0].RunID, outcomeID))
		}
		must(0, runs.Delete(ctx, ids[0].RunID))
		took := time.Since(began)
		if _, err := os.Stat(outcomeFile(dir, ids[0].RunID, "tar")); err == nil {
			b.Fatal("the outcome is still there")
		}
		return took
	}
}

func outcomeFile(dir, runID, kind string) string {
	return filepath.Join(dir, runID+"."+outcomeID+"."+kind)
}

func (s storedServer) writeOutcomes(b *testing.B, dir string) {
	must(0, os.MkdirAll(dir, 0o700))
	for number := 1; number <= s.runs; number++ {
		for _, kind := range []string{"tar", "json"} {
			if err := os.WriteFile(outcomeFile(dir, runID(number), kind), nil, 0o600); err != nil {
				b.Fatal(err)
			}
		}
	}
}

// compare takes turns, so that other work on the machine slows both alike. The first rounds are not counted:
// PostgreSQL may change a statement's plan after its fifth use.
func compare(b *testing.B, small, large func() time.Duration) {
	const warmUp, rounds, patience = 10, 200, 5 * time.Second
	var smalls, larges []time.Duration
	for began := time.Now(); len(smalls) < 2*warmUp || len(smalls) < warmUp+rounds && time.Since(began) < patience; {
		smalls, larges = append(smalls, small()), append(larges, large())
	}
	atSmall, atLarge := percentileMS(smalls[warmUp:], 50), percentileMS(larges[warmUp:], 50)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(atSmall, "1k-ms")
	b.ReportMetric(atLarge, "100k-ms")
	b.ReportMetric(atLarge/atSmall, "ratio")
}

// BenchmarkStoredRuns asks the same of a server with 1,000 stored runs and of one with 100,000.
func BenchmarkStoredRuns(b *testing.B) {
	on := func(database func(testing.TB) string) func(*testing.B) {
		return func(b *testing.B) {
			small, large := newStoredServer(b, database(b), 1000), newStoredServer(b, database(b), 100_000)
			for _, l := range lookups {
				b.Run(l.name, func(b *testing.B) {
					compare(b, func() time.Duration { return small.look(b, l) }, func() time.Duration { return large.look(b, l) })
				})
			}
			b.Run("delete-rows", func(b *testing.B) { compare(b, small.deleter(b, false), large.deleter(b, false)) })
			b.Run("delete-with-files", func(b *testing.B) { compare(b, small.deleter(b, true), large.deleter(b, true)) })
		}
	}
	b.Run("sqlite", on(storetest.SQLite))
	b.Run("postgres", on(storetest.Postgres))
}
