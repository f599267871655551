package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"wbbot/internal/localhub"
	"wbbot/internal/localhub/hubtest"
	"wbbot/internal/mcp/mcptest"
	"wbbot/internal/testenv"
	"wbbot/internal/testenv/wbbottest"
)

// person has signed in to a server's pages.
type person struct {
	*http.Client
	site string
}

func signIn(server *wbbottest.Server, hub *hubtest.Hub, login string) person {
	client := &http.Client{Jar: must(cookiejar.New(nil))}
	consent := must(client.Get(server.URL + "/auth/signin?return=/"))
	defer consent.Body.Close()
	form := consent.Request.URL.Query()
	form.Set("login", login)
	must(client.PostForm(hub.URL()+consent.Request.URL.Path, form)).Body.Close()
	return person{client, server.URL}
}

func (p person) get(path string) (status int, body string) {
	response := must(p.Get(p.site + path))
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func (p person) sees(t *testing.T, path string, parts ...string) string {
	t.Helper()
	status, body := p.get(path)
	if holds(t, body, parts...); status != http.StatusOK {
		t.Fatalf("%s: %d", path, status)
	}
	return body
}

func (p person) seesNone(t *testing.T, path string, parts ...string) {
	t.Helper()
	body := p.sees(t, path)
	for _, part := range parts {
		if strings.Contains(body, part) {
			t.Errorf("%s shows %q", path, part)
		}
	}
}

// engineSite is a server on the embedded engine, with a key, and two repositories that share no reader.
type engineSite struct {
	hub                      *hubtest.Hub
	server                   *wbbottest.Server
	client                   *mcptest.Client
	repo                     *localhub.Repo
	writer, reader, stranger person
}

func newEngineSite(t *testing.T, files localhub.Files, env ...string) (s engineSite) {
	needSandbox(t)
	s.hub, s.server = serveHub(t, env...)
	s.hub.SetCallbackURLs(s.server.URL + "/auth/callback")
	s.repo = sampleRepo(s.hub, "acme/Shipping", files)
	s.repo.Grant("reader", localhub.Read)
	must(s.hub.CreateRepo("acme/other", localhub.Files{"README.md": "# other\n"})).Grant("stranger", localhub.Admin)
	s.client = mcpConnect(t, s.server, s.server.CreateKey("agent", "--repo", "acme/*"))
	s.writer, s.reader, s.stranger = signIn(s.server, s.hub, developer), signIn(s.server, s.hub, "reader"), signIn(s.server, s.hub, "stranger")
	testenv.Eventually(t, "the server to know the repositories", func() bool {
		return strings.Contains(s.writer.sees(t, "/"), "acme/Shipping") && strings.Contains(s.stranger.sees(t, "/"), "acme/other")
	})
	return s
}

func (s engineSite) push(name, script string) {
	s.client.Call("push", `{"name": %s, "manifest": %s, "instructions": %s}`, name, mcpScriptManifest, script)
}

func (s engineSite) start(workbench, repository, task string) (id string) {
	return fmt.Sprint(s.client.Call("run", `{"workbench": %s, "task": %s, "repository": %s, "ref": "main"}`, workbench, task, repository).At("run_id"))
}

func TestKeysRunsTranscriptsAndOutcomesAreForThoseInWho(t *testing.T) {
	t.Parallel()
	s := newEngineSite(t, localhub.Files{".github/wbbot.yml": "environment: {setup: echo fetched-$((6*7))}\nverify: grep painted colour.txt\nworkbenches: [local/*]"})
	s.push("paint", `echo painted >>colour.txt; cd "$WORKBENCH_OUTPUT_DIR"; echo café >notes.md; echo '**Done.**'
		echo '{"version": 1, "summary": "One coat.", "artifacts": [{"path": "notes.md", "name": "Notes"}], "links": [{"label": "Chart", "uri": "https://example.com/c", "kind": "external"}]}' >outcome.json`)
	id := s.start("local/paint", "acme/shipping", "Paint the shed.")
	session := strings.TrimPrefix(fmt.Sprint(s.client.Call("wait", `{"run_id": %s}`, id).Has("status", "completed").At("branch")), "workbenches/")
	next := fmt.Sprint(s.client.Call("run", `{"workbench": "local/paint", "task": "Again.", "session_id": %s}`, session).At("run_id"))
	s.client.Call("wait", `{"run_id": %s}`, next)

	s.writer.sees(t, "/", "acme/Shipping · key agent", "Paint the shed.", `<option value="local/paint">`)
	s.writer.sees(t, "/runs/"+id, "by the key agent", "<strong>Verified</strong> with the patch on "+s.repo.Tip("main")[:7], "Changed 1 file", "<strong>Done.</strong>",
		"One coat.", ">Notes</a>", ">Chart</a>", `Followed by <a href="/runs/`+next, `<span class="tool">setup</span>`, "fetched-42</pre>", `<span class="tool">verify</span>`, "exit status 0 · ")
	s.writer.sees(t, "/runs/"+next, `Follows <a href="/runs/`+id)
	s.writer.seesNone(t, "/runs/"+id, `name="do"`)
	if refused := must(s.writer.PostForm(s.server.URL+"/runs/"+id, url.Values{"do": {"retry"}})); refused.StatusCode != http.StatusForbidden {
		t.Errorf("a command for a key's run: %s", refused.Status)
	}
	for path, want := range map[string]string{
		"/runs/%s": "Paint", "/runs/%s/live": "Paint", "/runs/%s/patch": "+painted", "/runs/%s/diff/0": "painted", "/runs/%s/files/notes.md": "café", "/runs/%s/transcript": "fetched-42",
		"/v1/runs/%s/changes": "+painted", "/v1/runs/%s/outcome": "One coat.", "/v1/runs/%s/outcome/files": `"name":"Notes"`, "/v1/runs/%s/outcome/files/notes.md": "café",
	} {
		s.writer.sees(t, fmt.Sprintf(path, id), want)
		_, absent := s.writer.get(fmt.Sprintf(path, "wb_"+strings.Repeat("0", 24)))
		for _, other := range []person{s.reader, s.stranger} {
			if status, body := other.get(fmt.Sprintf(path, id)); status != http.StatusNotFound || strings.HasPrefix(path, "/v1") && body != absent {
				t.Errorf("%s gives someone outside who %d: %.200s", path, status, body)
			}
		}
		if status, _ := fetch(t, s.server.URL+fmt.Sprintf(path, id)); status != http.StatusUnauthorized {
			t.Errorf("%s gives nobody %d", path, status)
		}
	}
	for _, path := range []string{"/v1/runs", "/v1/runs/" + id, "/v1/runs/" + id + "/events", "/v1/runs/" + id + "/outcome/files/../../events"} {
		if status, _ := s.writer.get(path); status != http.StatusUnauthorized {
			t.Errorf("a session opens %s: %d", path, status)
		}
	}
	s.reader.seesNone(t, "/", id, "local/paint")
	s.stranger.seesNone(t, "/workbenches", "local/paint")

	issue := s.repo.OpenIssue(developer, "The shed", "")
	issue.Comment(developer, "/wb run local/paint")
	page := strings.TrimPrefix(detailsLink.FindStringSubmatch(await(t, issue, "**Completed**").Body)[1], s.server.URL)
	s.writer.sees(t, page, "Transcript", "painted</pre>")
	s.reader.sees(t, page, "Timeline", "grep painted colour.txt")
	s.reader.seesNone(t, page, "painted</pre>", "/transcript")
	s.reader.seesNone(t, page+"/live?after=transcript-0", "painted</pre>")
	if status, _ := s.reader.get(page + "/transcript"); status != http.StatusNotFound {
		t.Errorf("a reader asks for the transcript: %d", status)
	}
	s.writer.sees(t, "/workbenches", "<dt>Runs</dt><dd>3</dd>")

	s.push("propose", `echo painted >colour.txt; echo Paint >"$WORKBENCH_OUTPUT_DIR/pull-request.md"`)
	proposer := s.start("local/propose", "acme/shipping", "Propose.")
	s.client.Call("wait", `{"run_id": %s}`, proposer)
	opened := s.repo.Pulls()[len(s.repo.Pulls())-1]
	s.writer.sees(t, "/runs/"+proposer, fmt.Sprintf("See pull request #%d", opened.Number()))
	must(0, opened.Merge(developer))
	testenv.Eventually(t, "the merge to be counted", func() bool {
		_, figures, _ := strings.Cut(s.writer.sees(t, "/workbenches"), ">local/propose</a>")
		return strings.Contains(figures, "merged</dt><dd>1</dd>")
	})
}

var listedRun = regexp.MustCompile(`class="name" href="/runs/(\w+)"`)

func listedRuns(page string) (ids []string) {
	for _, link := range listedRun.FindAllStringSubmatch(page, -1) {
		ids = append(ids, link[1])
	}
	return ids
}

func TestAKeysRunStaysWithItsRepositoryThroughARename(t *testing.T) {
	t.Parallel()
	s := newEngineSite(t, nil)
	s.push("paint", `echo confidential >colour.txt`)
	id := s.start("local/paint", "acme/shipping", "Be confidential.")
	s.client.Call("wait", `{"run_id": %s}`, id)
	must(0, s.repo.Rename("shipping-internal"))
	must(s.hub.CreateRepo("acme/Shipping", localhub.Files{"README.md": "# new\n"})).Grant("newcomer", localhub.Write)
	newcomer := signIn(s.server, s.hub, "newcomer")
	testenv.Eventually(t, "the server to know both", func() bool {
		return strings.Contains(newcomer.sees(t, "/"), "acme/Shipping") && strings.Contains(s.writer.sees(t, "/"), "acme/shipping-internal")
	})
	for _, path := range []string{"/runs/" + id, "/runs/" + id + "/transcript", "/v1/runs/" + id + "/changes"} {
		s.writer.sees(t, path, "confidential")
		if status, _ := newcomer.get(path); status != http.StatusNotFound {
			t.Errorf("%s answers the new repository's writer with %d", path, status)
		}
	}
	for _, path := range []string{"/", "/workbenches"} {
		s.writer.sees(t, path, "local/paint")
		newcomer.seesNone(t, path, "local/paint")
	}
}

func TestTheQueueAndTheListHaveOnlyTheViewersRuns(t *testing.T) {
	t.Parallel()
	s := newEngineSite(t, nil, "WBBOT_SLOTS=1")
	s.push("busy", "echo started; sleep 600")
	busy := s.start("local/busy", "acme/shipping", "Hold the slot.")
	testenv.Eventually(t, "the slot to be taken", func() bool { return strings.Contains(s.writer.sees(t, "/runs/"+busy), "<p>started</p>") })
	theirs := s.start("local/busy", "acme/other", "Their own.")
	all := []string{busy}
	var ofThreads []string
	for i := range 54 {
		if i%25 != 3 {
			all = append(all, s.start("local/busy", "acme/shipping", "Wait."))
			continue
		}
		issue := s.repo.OpenIssue(developer, "Tidy", "")
		issue.Comment(developer, "/wb run acme/code-review")
		id := strings.TrimPrefix(detailsLink.FindStringSubmatch(await(t, issue, "[details]").Body)[1], s.server.URL+"/runs/")
		all, ofThreads = append(all, id), append(ofThreads, id)
	}
	testenv.Eventually(t, "every run to be queued", func() bool { return len(listedRuns(s.writer.sees(t, "/workers"))) == len(all) })

	for who, c := range map[string]struct {
		person
		runs []string
		says string
	}{
		"writer":   {s.writer, all, "<li>1 of your runs</li>"},
		"reader":   {s.reader, ofThreads, "The workers are shown to people whose role"},
		"stranger": {s.stranger, []string{theirs}, "<li>0 of your runs</li>"},
	} {
		if got := listedRuns(c.sees(t, "/workers", c.says, "every worker that can run it is busy")); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(c.runs))) {
			t.Errorf("the %s's queue has %v, want %v", who, got, c.runs)
		}
		var got []string
		for path := []string{"", "/"}; path != nil && len(got) <= len(all); {
			page := c.sees(t, strings.ReplaceAll(path[1], "&amp;", "&"))
			got, path = append(got, listedRuns(page)...), regexp.MustCompile(`href="([^"]+)">Older runs`).FindStringSubmatch(page)
		}
		if slices.Reverse(got); !slices.Equal(got, c.runs) {
			t.Errorf("the %s's list has %v, want %v", who, got, c.runs)
		}
	}
	if got := listedRuns(s.writer.sees(t, "/?state=running&workbench=local/busy")); !slices.Equal(got, []string{busy}) {
		t.Errorf("running: %v", got)
	}
}

// The picture in the README is this test's engine-asking-1100-light.png.
func TestAnAgentsTranscriptInABrowser(t *testing.T) {
	t.Parallel()
	env, model := agentEnv(t)
	b := newBrowser(t)
	site := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a host that was denied has been reached") }))
	defer site.Close()
	// The address is listed and its name is not, so the name is asked for.
	address := site.Listener.Addr().String()
	host := strings.Replace(address, "127.0.0.1", "localhost", 1)
	const check = "grep -q FreeFromCents shipping.go"
	s := newEngineSite(t, localhub.Files{".github/wbbot.yml": "deliver: branch\nenvironment: {setup: git --version}\nverify: " + check}, append(env, "WBBOT_SLOTS=1", "WBBOT_SANDBOX_HOSTS="+address)...)
	pull := openPull(s.repo)
	pull.Comment(developer, "/wb fix Make the threshold for free shipping a named constant.")
	page := detailsLink.FindStringSubmatch(await(t, pull, "[details]").Body)[1]
	b.do(chromedp.Navigate(page))
	b.press("#next", "Sign in to")
	b.confirm(developer, "Transcript")

	model.Next().Read("/workspace/shipping.go")
	model.Next().Run("grep -n FreeFrom *.go")
	model.Next().Run("grep -n 5000 *.go")
	model.Next().Ask("Should callers be able to read the threshold?", "Export it", "Keep it private")
	b.sees("q1 waits for an answer", "exit status 1", "grep -n 5000 *.go")
	if strings.Contains(b.text(), "orderCents>=5000") {
		t.Error("a command's output is shown before it is unfolded")
	}
	b.press("#timeline .command:has(+ .asked) summary, #timeline .command:has(+ .command + .asked) summary", "orderCents>=5000")
	b.typeInto("[name=option-0]", " ")
	b.inspect("engine-asking")
	b.press("[value=answer]", "Answered by developer")

	call := agentAfter(t, model, "Export it")
	s.push("tidy", "echo tidy >>README.md; echo Tidied.")
	byKey := s.start("local/tidy", "acme/shipping", "Tidy the README.")
	b.press(`nav a[href="/workers"]`, "1 of your runs", "every worker that can run it is busy")
	b.inspect("workers")
	b.press(".worker a", "Transcript")
	call.Run("curl -s --noproxy '' http://" + host)
	b.sees("q2 asks for permission", host)
	b.inspect("engine-permission")
	b.press("[value=deny]", "Denied by developer")
	model.Next().Run(`sed -i 's/5000/FreeFromCents/' shipping.go
		printf '\n// FreeFromCents is the smallest order that travels free.\nconst FreeFromCents = 5000\n' >>shipping.go`)
	model.Next().Say("## What changed\n\nThe threshold is now `FreeFromCents`, and **exported**.\n\n| Order | Shipping |\n|---|--:|\n| 4,999 | 520 |\n| 5,000 | 0 |\n\n- No caller had to change.\n- <script>It is only text.</script>")
	b.sees("Verified with the patch", "+const FreeFromCents = 5000", "<script>It is only text.</script>", "Run completed")
	b.inspect("engine-done")
	b.press("[value=apply]", "Applied as")

	b.press(`nav a[href="/workbenches"]`, "acme/fix", "local/tidy")
	b.inspect("workbenches")
	b.press(`a[href*="tidy"]`, "Cost by day of local/tidy")
	b.inspect("runs-filtered")
	b.press(`a[href="/runs/`+byKey+`"]`, "by the key agent", "Not verified", "+tidy")
	b.inspect("key-run")
}
