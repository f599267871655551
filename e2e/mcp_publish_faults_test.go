package e2e

import (
	"net/http"
	"strings"
	"testing"

	"wbbot/internal/localhub"
	"wbbot/internal/localhub/hubtest"
	"wbbot/internal/mcp/mcptest"
	"wbbot/internal/testenv/wbbottest"
)

const (
	pushes      = "/**/git-receive-pack"
	paintBranch = "workbenches/paint"
)

// painter has runs paint a repository blue, and propose it.
type painter struct {
	*mcptest.Client
	hub    *hubtest.Hub
	server *wbbottest.Server
	key    string
}

func newPainter(t *testing.T, env ...string) painter {
	p := painter{hub: hubtest.New(t, hubtest.Options{})}
	p.server, p.key = mcpServe(t, append(append(wbbottest.AppEnv(p.hub), "WBBOT_OWNERS=octocat"), env...)...)
	p.Client = mcpConnect(t, p.server, p.key)
	p.Call("push", `{"name": "paint", "manifest": %s, "instructions": %s}`, mcpScriptManifest,
		`echo blue >colour.txt; echo Paint >"$WORKBENCH_OUTPUT_DIR/pull-request.md"`)
	return p
}

func (p painter) repo(name string) *localhub.Repo {
	return must(p.hub.CreateRepo("octocat/"+name, localhub.Files{"colour.txt": "white\n"}))
}

func (p painter) start(repo *localhub.Repo) (runID string) {
	return p.Call("run", `{"workbench": "local/paint", "task": "Paint.", "repository": %s, "ref": "main", "branch": "paint"}`, repo.FullName()).At("run_id")
}

func TestMCPPublishesOnceThroughFaults(t *testing.T) {
	t.Parallel()
	p := newPainter(t)
	published := func(repo *localhub.Repo, commits int, colour string) {
		t.Helper()
		p.Call("wait", `{"run_id": %s}`, p.start(repo)).Has("warnings", nil).Has("pull_request.number", 1)
		if log := must(repo.Log(paintBranch)); len(log) != commits || len(repo.Pulls()) != 1 {
			t.Errorf("%s has %d pull requests, and the history %+v", repo.FullName(), len(repo.Pulls()), log)
		}
		holds(t, must(repo.File(paintBranch, "colour.txt")), colour)
	}

	p.hub.Inject(hubtest.Fault{Path: pushes, Status: 502})
	p.hub.Inject(hubtest.Fault{Path: pushes, LoseReply: true})
	p.hub.Inject(hubtest.Fault{Method: "POST", Path: "/repos/*/*/pulls", LoseReply: true})
	published(p.repo("flaky"), 2, "blue")

	p.hub.Inject(hubtest.WorkflowCheckTimeout())
	published(p.repo("slow"), 2, "blue")

	raced := p.repo("raced")
	p.hub.Inject(hubtest.Fault{Path: pushes, Status: 200}) // a reply that is not git's
	p.hub.Inject(hubtest.Fault{Path: pushes, Before: func() { must(raced.Commit(paintBranch, "Meanwhile", localhub.Files{"theirs.txt": "theirs\n"})) }})
	published(raced, 3, "blue")

	reverted := p.repo("reverted")
	p.hub.Inject(hubtest.Fault{Path: pushes, LoseReply: true, After: func() { must(reverted.Commit(paintBranch, "Undo", localhub.Files{"colour.txt": "white\n"})) }})
	published(reverted, 3, "white")
}

func TestMCPSaysHowFarPublishingGot(t *testing.T) {
	t.Parallel()
	p := newPainter(t)
	const wait, doubt = `{"run_id": %s}`, "may be on the branch"

	p.hub.Inject(hubtest.Fault{Method: "POST", Path: "/repos/*/*/pulls", Status: 403, Message: "Not today"})
	p.Call("wait", wait, p.start(p.repo("refusing"))).Has("branch", paintBranch).Has("pull_request", nil).Says("no pull request opened: Not today")

	silent := p.repo("silent")
	p.hub.Inject(hubtest.Fault{Path: pushes, LoseReply: true, After: silent.Uninstall})
	p.Call("wait", wait, p.start(silent)).Has("branch", nil).Says(doubt)

	plain := p.repo("plain")
	for _, refusal := range []hubtest.Fault{{Path: pushes, Status: 413}, {Path: pushes, Status: 429, Header: http.Header{"Retry-After": {"600"}}}} {
		p.hub.Inject(refusal)
		ended := p.Call("wait", wait, p.start(plain)).Has("branch", nil).Says("Publishing " + paintBranch + " failed")
		if warnings := ended.At("warnings"); strings.Contains(warnings, doubt) {
			t.Errorf("a plain %d gave %s", refusal.Status, warnings)
		}
	}
}

// The server is stopped while GitHub has yet to answer, so it cannot know what arrived.
func TestMCPPublishingOutlastsTheServer(t *testing.T) {
	t.Parallel()
	const proposals = "/repos/*/*/pulls"
	kill := func(server *wbbottest.Server) error { server.Kill(); return nil }
	for name, c := range map[string]struct {
		path    string
		arrives bool
		stop    func(*wbbottest.Server) error
	}{
		"killed before the push":         {pushes, false, kill},
		"killed after the push":          {pushes, true, kill},
		"killed before the pull request": {proposals, false, kill},
		"killed after the pull request":  {proposals, true, kill},
		"shut down":                      {pushes, false, (*wbbottest.Server).Stop},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newPainter(t, "WBBOT_DRAIN=1ms")
			repo, reached, stopped := p.repo("app"), make(chan struct{}), make(chan struct{})
			hold := func() { close(reached); <-stopped }
			if c.arrives {
				p.hub.Inject(hubtest.Fault{Method: "POST", Path: c.path, After: hold})
			} else {
				p.hub.Inject(hubtest.Fault{Method: "POST", Path: c.path, Before: hold, Status: 502})
			}
			id := p.start(repo)
			<-reached
			err := c.stop(p.server)
			if close(stopped); err != nil {
				t.Fatal(err)
			}
			p.server.Restart()
			mcpConnect(t, p.server, p.key).Call("wait", `{"run_id": %s}`, id).
				Has("status", "completed").Has("branch", paintBranch).Has("pull_request.number", 1).Has("changes.added", 1).Has("warnings", nil)
			if log := must(repo.Log(paintBranch)); len(log) != 2 || len(repo.Branches()) != 2 || len(repo.Pulls()) != 1 {
				t.Errorf("%d pull requests, the branches %q, and the history %+v", len(repo.Pulls()), repo.Branches(), log)
			}
			holds(t, must(repo.File(paintBranch, "colour.txt")), "blue")
		})
	}
}
