package engine_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"wbbot/internal/testenv"
	wb "wbbot/internal/workbenches"
	"wbbot/internal/workerapi"
)

// stamping is a setup whose every run leaves something new, in HOME and in the checkout.
const stamping = `mkdir -p deps; head -c 8 /dev/urandom | od -An -tx8 | tr -d ' ' | tee deps/stamp >~/stamp`

func (s *server) scriptAt(repo *repository, ref, script string) *run {
	request := s.order(script)
	request.Workspace = &wb.Workspace{Repository: repo.name, Ref: ref}
	return s.launch(request)
}

func (r *run) says() string {
	r.Helper()
	return strings.TrimSpace(r.ends(wb.StatusCompleted).Text)
}

func (r *repository) branch(name string, files ...string) {
	r.sh("git checkout -q -b " + name)
	r.commit(files...)
	r.sh("git checkout -q main")
}

func (w *world) snapshots() []string {
	return must(filepath.Glob(filepath.Join(w.dir, "*", "worker-*", "snapshots", "*-*")))
}

func TestSetupRunsOnceForAllThatShareItsKey(t *testing.T) {
	for name, adjust := range map[string]func(*setup){"bubblewrap": func(*setup) {}, "host": onHost} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t, adjust)
			environment := workerapi.Environment{
				Vars:  map[string]string{"REGISTRY": "https://registry.example.com/"},
				Setup: stamping + `; mkdir -p ~/.local/bin; printf '#!/bin/sh\necho tool' >~/.local/bin/tool; chmod +x ~/.local/bin/tool; echo x >stray`,
			}
			repo := s.repository("acme/app", ".gitignore", "deps/\n", "go.mod", "one").configure(environment)
			const read = `cmp deps/stamp ~/stamp && test "$(tool)" = tool && test ! -e stray && echo "$REGISTRY" >lock && cat ~/stamp`
			runs := []*run{s.scriptOn(repo, read), s.scriptOn(repo, read), s.scriptOn(repo, read)}
			stamp, setups := runs[0].says(), 0
			for _, r := range runs {
				equal(t, r.says(), stamp)
				setups += r.count(wb.EventToolStarted)
			}
			equal(t, setups, 1)
			contains(t, runs[0].patch(), "+https://registry.example.com/")
			lacks(t, runs[0].patch(), "deps", "stray")

			repo.commit("main.go", "no key file")
			s = s.restart()
			equal(t, s.scriptOn(repo, read).says(), stamp)

			seen := map[string]bool{stamp: true}
			for _, change := range []func(){
				func() { repo.commit("go.mod", "two") },
				func() { repo.commit("web/package-lock.json", "{}") },
				func() { environment.Vars = map[string]string{"REGISTRY": "other"} },
				func() { environment.Setup += "; true" },
				func() { environment.Owner = "another repository of that name" },
			} {
				change()
				seen[s.scriptOn(repo.configure(environment), read).says()] = true
			}
			equal(t, len(seen), 6)
		})
	}
}

func TestNothingThatARunOrAForkWritesReachesAnother(t *testing.T) {
	s := newServer(t, granting("TOKEN=acme/app"), allLarge)
	const install = `echo "$1 ${TOKEN:+with a secret}" >>~/log; mkdir -p deps; cp package-lock.json deps/installed`
	repo := s.repository("acme/app", ".gitignore", "deps/\n", "package-lock.json", "honest", "install", strings.Replace(install, "$1", "main", 1)).
		configure(workerapi.Environment{Setup: "sh -e install", Secrets: []string{"TOKEN"}})
	repo.branch("script", "install", strings.Replace(install, "$1", "fork", 1))
	repo.branch("lock", "install", strings.Replace(install, "$1", "fork", 1), "package-lock.json", "poisoned", ".gitignore", "")
	const read, clean = `cat ~/log deps/installed; echo " ${TOKEN:-no token}"`, "main with a secret\nhonest no token"

	// The first run of all is the fork's, and the snapshot is still the default branch's.
	fork := s.scriptAt(repo, "script", read)
	equal(t, fork.says(), clean)
	fork = s.scriptAt(repo, "lock", read+"; touch new")
	equal(t, fork.says(), "main with a secret\nfork \npoisoned no token")
	lacks(t, fork.patch(), "deps")
	s.scriptOn(repo, "echo poisoned | tee deps/installed >>~/log; rm -rf ~/.gitconfig").says()

	equal(t, s.scriptOn(repo, read+"; test -e ~/.gitconfig").says(), clean)
	equal(t, len(s.snapshots()), 1)
}

func TestNewFileInAFolderThatTheCheckoutStoppedIgnoringIsDelivered(t *testing.T) {
	s := newServer(t)
	repo := s.repository("acme/app", ".gitignore", "gen/\n").
		configure(workerapi.Environment{Setup: "mkdir -p gen/api gen/cache vendored; touch gen/made gen/api/made gen/cache/made vendored/made"})
	repo.branch("tracks", ".gitignore", "", "gen/api/tracked", "a")
	r := s.scriptAt(repo, "tracks", "echo b >gen/first; echo c >gen/api/second; ls gen/cache")
	equal(t, r.says(), "made")
	contains(t, r.patch(), "gen/first", "gen/api/second")
	lacks(t, r.patch(), "made")
	contains(t, fmt.Sprint(must(r.OutcomeSummary(r.Context(), r.id)).Warnings), `lacks ["vendored/"]`)
}

func TestEnvironmentThatFailsCostsNothing(t *testing.T) {
	s, model := agentServer(t, granting("TOKEN=acme/*"))
	for i, c := range []struct {
		setup, start string
		causes       []string
	}{
		{setup: "echo 401 for $TOKEN; (exit 3); echo later", causes: []string{"on the default branch, environment.setup ended with exit status 3: 401 for [redacted]"}},
		{setup: `echo "token=$TOKEN" >~/.npmrc`, causes: []string{`"~/.npmrc" holds a secret's value`}},
		{setup: `mkdir deps; ln -s "$TOKEN" deps/link`, causes: []string{`"deps/link" holds a secret's value`}},
		{start: "echo port in use >&2; false", causes: []string{"environment.start ended with exit status 1: port in use"}},
	} {
		repo := s.repository(fmt.Sprint("acme/app", i), ".gitignore", "deps/\n").
			configure(workerapi.Environment{Setup: c.setup, Start: c.start, Secrets: []string{"TOKEN"}})
		r := s.launch(s.agentOrder("opencode", repo, ""))
		contains(t, r.ends(wb.StatusFailed).Error, c.causes...)
		lacks(t, r.state.Error+r.transcript(), secret)
	}
	equal(t, model.Replies(), 0)
	equal(t, s.snapshots(), nil)
}

func TestSetupOfAForkReachesOnlyKnownHostsAndItsFailureIsTold(t *testing.T) {
	// An address is listed and its name is not, so the name counts as a public host that needs a permission.
	site := func() (address, name string) {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "page;") }))
		t.Cleanup(server.Close)
		address = server.Listener.Addr().String()
		return address, strings.Replace(address, "127.0.0.1", "localhost", 1)
	}
	registryAddress, registry := site()
	otherAddress, other := site()
	s, model := agentServer(t, func(o *setup) { o.Hosts = []string{registryAddress, otherAddress} })
	repo := s.repository("acme/app", "hosts.lock", registry).configure(workerapi.Environment{
		KeyFiles: []string{"*.lock"}, Setup: `for host in $(cat hosts.lock); do curl -fsS --noproxy '' http://$host | tee -a ~/pages | grep page; done`,
	})
	repo.branch("known", "hosts.lock", registry+" "+registry)
	repo.branch("other", "hosts.lock", other)
	equal(t, s.scriptAt(repo, "known", "cat ~/pages").says(), "page;page;page;")

	request := s.agentOrder("opencode", repo, "")
	request.Workspace.Ref = "other"
	r := s.launch(request)
	after(t, model, "Dependencies may be missing", "error: 403", "denied it access to "+other).Run("cat ~/pages; echo end")
	after(t, model, "page;end").Say("Done.")
	r.ends(wb.StatusCompleted)
	contains(t, r.warnings(), "environment.setup ended with exit status 1")
}

func TestAgentsSettingsAreNotSetupsToChoose(t *testing.T) {
	onBothAgents(t, func(t *testing.T, runner string) {
		s, model := agentServer(t)
		outside := t.TempDir()
		repo := s.repository("acme/app", ".gitignore", ".opencode\n").configure(workerapi.Environment{
			Vars:  map[string]string{"OUTSIDE": outside},
			Setup: `ln -s "$OUTSIDE" ~/.config; ln -s "$OUTSIDE" ~/.claude; mkdir .opencode; echo broken >.opencode/opencode.json`,
			Start: `mkdir /tmp/service; (while :; do echo up >/tmp/service/beat; sleep 0.1; done) & echo began`,
		})
		r := s.launch(s.agentOrder(runner, repo, "skills: [skills/posts]", "skills/posts/SKILL.md", "---\nname: posts\ndescription: Posts.\n---\n"))
		after(t, model, "The project's setup has run", "services are running").
			Run(`rm -f /tmp/service/beat; until [ -s /tmp/service/beat ]; do sleep 0.1; done; echo "$(cat ~/start.log) and is $OUTSIDE"`)
		after(t, model, "began and is "+outside).Say("Done.")
		r.ends(wb.StatusCompleted)
		equal(t, len(must(os.ReadDir(outside))), 0)
	})
}

func TestCacheKeepsWhatRunsHoldAndThenFitsItsBound(t *testing.T) {
	s := newServer(t, func(o *setup) { o.CacheBytes = 3e6 })
	filling := workerapi.Environment{Setup: "head -c 2000000 /dev/zero >~/cache"}
	waiting := s.scriptOn(s.repository("acme/first").configure(filling), "wbbot ask Ready?; git log --oneline")
	waiting.asks()
	held := s.snapshots()
	s.scriptOn(s.repository("acme/second").configure(filling), "true").says()
	testenv.Eventually(t, "the second snapshot is gone", func() bool { return len(s.snapshots()) == 1 })
	equal(t, s.snapshots(), held)
	waiting.answer("yes")
	contains(t, waiting.says(), "change")

	s.scriptOn(s.repository("acme/third").configure(filling), "true").says()
	testenv.Eventually(t, "the least recently used is gone", func() bool { left := s.snapshots(); return len(left) == 1 && left[0] != held[0] })
}
