package engine_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"wbbot/internal/engine/keys"
	wb "wbbot/internal/workbenches"
	"wbbot/internal/worker"
)

// putOwn commits a script as .workbenches/name, and returns a request for a run of it.
func (r *repository) putOwn(name, script string, manifestLines ...string) wb.RunRequest {
	var files []string
	for _, file := range scriptPackage("1.0.0", script, manifestLines...).Files {
		files = append(files, ".workbenches/"+name+"/"+file.Path, string(file.Content))
	}
	r.commit(files...)
	return wb.RunRequest{Workbench: wb.Selector{Name: "./" + name}, Task: "the task", Workspace: &wb.Workspace{Repository: r.name}}
}

func sent(script string, manifestLines ...string) wb.RunRequest {
	return on("", wb.RunRequest{Workbench: wb.Selector{Package: new(scriptPackage("1.0.0", script, manifestLines...))}, Task: "the task"})
}

func TestOwnWorkbenchIsReadFromTheDefaultBranchAtEachRun(t *testing.T) {
	onBothDatabases(t, func(w *world) {
		s, repo := w.start(noWorker), w.repository("acme/app")
		s.pool("acme/*").addWorker("box")
		member, order := s.withKey(nil, "acme/*"), repo.putOwn("hello", "echo one")
		first := member.launch(on("", order))
		equal(w, first.says(), "one")

		repo.putOwn("hello", "echo two")
		repo.sh("git switch -qc topic")
		repo.putOwn("hello", "echo from the branch")
		repo.putOwn("new", "true")
		repo.sh("git switch -q main")
		order.Workspace.Ref = "topic"
		equal(w, member.launch(on("", order)).says(), "two")
		equal(w, must(member.OwnWorkbenches(w.Context(), repo.name)), []string{"./hello"})

		// A session keeps its version, even once the folder is gone.
		repo.sh("git rm -rq .workbenches && git commit -qm Remove")
		contains(w, member.refusal(on("", order)), "the default branch has no folder .workbenches/hello")
		order.Workspace = nil
		equal(w, member.launch(first.next(order, "Again.")).says(), "one")
	})
}

func TestOwnWorkbenchBelongsToItsRepository(t *testing.T) {
	s := newServer(t)
	ctx, repo, other := t.Context(), s.repository("acme/app"), s.repository("acme/other")
	order := repo.putOwn("confidential", "true")
	id := s.launch(on("", order)).record().Version.ID
	member, outsider := s.withKey(nil, "acme/*"), s.withKey(nil, other.name)

	equal(t, must(member.Search(ctx, "confidential")), []wb.Listing{})
	equal(t, must(outsider.OwnWorkbenches(ctx, other.name)), []string{})
	_, err := outsider.OwnWorkbenches(ctx, repo.name)
	equal(t, codeOf(err), wb.CodeForbidden)
	_, err = outsider.ResolveOwn(ctx, repo.name, "./confidential")
	equal(t, codeOf(err), wb.CodeForbidden)
	status, _, _ := member.raw("GET", "/v1/artifacts/"+id, "")
	equal(t, status, http.StatusNotFound)

	order.Workspace.Repository = other.name
	for _, caller := range []*server{member, s} {
		for _, order.Workbench = range []wb.Selector{{VersionID: id}, {Name: "./confidential"}} {
			contains(t, caller.refusal(on("", order)), "no such Workbench")
		}
	}
	order.Workbench = wb.Selector{Name: "./confidential", VersionID: id}
	contains(t, s.refusal(on("", order)), "no such Workbench")
	contains(t, member.refusal(on("", order)), "leave out version_id")
	order.Workspace = nil
	contains(t, member.refusal(on("", order)), "needs that repository")
}

func TestOwnWorkbenchsMistakesAreNamed(t *testing.T) {
	s := newServer(t)
	repo := s.repository("acme/app")
	order := repo.putOwn("lint", "true", "tools: [a/b]")
	contains(t, s.refusal(on("", order)), ".workbenches/lint/workbench.yml, line 7: tools[0]")
	repo.putOwn("lint", "true")
	repo.sh("ln -s /etc/passwd .workbenches/lint/link && git add -A && git commit -qm Link")
	contains(t, s.refusal(on("", order)), `.workbenches/lint: "link" is not a regular file`)
	repo.sh("rm .workbenches/lint/link")
	repo.commit(".workbenches/lint/big", strings.Repeat("x", 2<<20+1))
	contains(t, s.refusal(on("", order)), `"big" is larger than 2 MiB`)

	order.Workbench.Name = "./lnt"
	contains(t, s.refusal(on("", order)), "the nearest is ./lint")
	order.Workbench.Name = "./deploy"
	lacks(t, s.refusal(on("", order)), "nearest")
	order.Workbench.Name = "./../.git"
	contains(t, s.refusal(on("", order)), "lower-case letters")
}

func TestOwnWorkbenchGetsOnlyGrantedSecrets(t *testing.T) {
	s := newServer(t, granting("TOKEN=acme/app"))
	const script, env = `echo "${#TOKEN} ${OTHER:-unset}"`, "env: {TOKEN: {}, OTHER: {required: false}}"
	granted, other := s.repository("acme/app").putOwn("a", script, env), s.repository("acme/other").putOwn("a", script, env)
	equal(t, s.launch(on("", granted)).says(), fmt.Sprint(len(secret), " unset"))
	contains(t, s.refusal(on("", other)), "./a asks for the secret TOKEN, which is not granted to it: on the server, add TOKEN=acme/other")

	member := s.withKey(nil, "acme/*")
	member.addWorker("desk", personal(worker.Personal{
		Secrets:      map[string]string{"TOKEN": "the-members-own", "OTHER": "not-granted"},
		GrantsSecret: func(repository, name string) bool { return repository == "acme/other" && name == "TOKEN" },
	}))
	equal(t, member.launch(on("desk", other)).says(), "15 unset")
	contains(t, member.launch(on("desk", granted)).ends(wb.StatusFailed).Error, "on the worker, add TOKEN=acme/app")
}

func TestOwnWorkbenchIsReplayedAsItWas(t *testing.T) {
	s := newServer(t)
	repo := s.repository("acme/app")
	r := s.launch(on("", repo.putOwn("ask", `echo "old $(wbbot ask Which?)"`)))
	r.asks()
	repo.putOwn("ask", "echo new")
	r.server = s.restart()
	r.answer("this")
	equal(t, r.says(), "old this")
}

func TestUnlistedVersionsGoWithTheirRuns(t *testing.T) {
	onBothDatabases(t, func(w *world) {
		s, repo := w.start(), w.repository("acme/app")
		stored := func() int { return w.queryNumber(`SELECT COUNT(*) FROM engine_unlisted_versions`) }
		order := repo.putOwn("a", "echo one")
		first := s.launch(on("", order))
		first.says()
		repo.commit("unrelated", "x")
		s.launch(on("", order)).says()
		s.launch(sent("true")).says()
		waiting := s.launch(on("", repo.putOwn("a", "wbbot ask Now?")))
		waiting.asks()
		equal(w, stored(), 3)
		pinned := wb.Selector{Name: "./a", VersionID: first.record().Version.ID}

		w.execute(`UPDATE engine_unlisted_versions SET used_at = 1 WHERE id <> $1`, waiting.record().Version.ID)
		equal(w, s.engine.Prune(w.Context(), time.Now().Add(time.Hour)), nil)
		equal(w, stored(), 1)
		waiting.answer("yes")
		waiting.says()
		equal(w, s.engine.Prune(w.Context(), time.Now().Add(time.Hour)), nil)
		equal(w, stored(), 0)

		// A thread that outlives its version goes on with the present one.
		order = repo.putOwn("a", "echo three")
		order.Workbench, order.Continues, order.IdempotencyKey = pinned, first.id, rand.Text()
		equal(w, s.launch(order).says(), "three")
	})
}

func TestSentPackageGetsNoMoreThanItsKeyCouldPush(t *testing.T) {
	s := newServer(t)
	const script = `echo "${#TOKEN} $(grep -c example.com "$WORKBENCH_PACKAGE_DIR/workbench.yml")"`
	const env, mcps = "env: {TOKEN: {required: false}}", `<<: {mcps: [{name: docs, url: "https://example.com/mcp"}]}`
	author, runner := s.withKey(nil), s.withKey([]string{keys.CatalogRead, keys.RunsRead, keys.RunsWrite})
	r := author.launch(sent(script, env, mcps))
	equal(t, r.says(), fmt.Sprint(len(secret), " 1"))
	equal(t, runner.launch(sent(script, env, mcps)).says(), "0 0")
	contains(t, runner.refusal(sent("true", "env: {TOKEN: {}}")), "catalog:write")
	built := sent("true")
	built.Workbench.Package.Files[0].Content = []byte("{spec: 0, name: a, version: 1.0.0, runner: script, instructions: run.sh, runtime: docker, image: {build: run.sh}}")
	contains(t, runner.refusal(built), "builds an image")

	// Nobody else can run it, with its secret, by its ID.
	contains(t, runner.refusal(on("", wb.RunRequest{Workbench: wb.Selector{VersionID: r.record().Version.ID}, Task: "Go."})), "no such Workbench")
	equal(t, must(runner.Search(t.Context(), "(folder)")), []wb.Listing{})
}

func TestAWorkerWithoutASandboxRunsOnlyPackagesThatTheKeyCouldPush(t *testing.T) {
	s := newServer(t, onHost)
	contains(t, s.withKey([]string{keys.RunsRead, keys.RunsWrite}).refusal(sent("true")), "has no sandbox")
	equal(t, s.withKey(nil).launch(sent("echo Trusted")).says(), "Trusted")
}
