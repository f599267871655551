package e2e

import (
	"slices"
	"strings"
	"testing"

	"wbbot/internal/localhub"
	"wbbot/internal/localhub/hubtest"
	"wbbot/internal/testenv/wbbottest"
)

func TestMCPRunsOnGitHub(t *testing.T) {
	t.Parallel()
	hub := hubtest.New(t, hubtest.Options{})
	create := func(name string) *localhub.Repo {
		repo, err := hub.CreateRepo(name, localhub.Files{"colour.txt": "white\n"})
		if err != nil {
			t.Fatal(err)
		}
		return repo
	}
	server, key := mcpServe(t, append(wbbottest.AppEnv(hub), "WBBOT_OWNERS=octocat")...)
	const paint = "cat colour.txt; echo blue >colour.txt\n"
	holds := func(t *testing.T, repo *localhub.Repo, branch, path, want string) {
		t.Helper()
		if got, err := repo.File(branch, path); got != want {
			t.Errorf("%s on %s is %q, want %q: %v", path, branch, got, want, err)
		}
	}
	untouched := func(t *testing.T, repo *localhub.Repo) {
		t.Helper()
		if branches := repo.Branches(); !slices.Equal(branches, []string{"main"}) {
			t.Errorf("the branches are %q", branches)
		}
		holds(t, repo, "main", "colour.txt", "white\n")
	}

	t.Run("the App pushes the session's branch", func(t *testing.T) {
		repo := create("octocat/private")
		started, ended := mcpRunScript(mcpConnect(t, server, key), "push", repo.FullName(), paint)
		branch := "workbenches/" + started.At("session_id")
		ended.Has("status", "completed").Has("warnings", nil).Has("branch", branch).Has("pull_request", nil)
		holds(t, repo, branch, "colour.txt", "blue\n")
		if log, err := repo.Log(branch); err != nil || len(log) != 2 || log[1].SHA != repo.Tip("main") {
			t.Errorf("the branch's history is %+v: %v", log, err)
		}
	})
	t.Run("runs add to a named branch and its one pull request", func(t *testing.T) {
		repo, client := create("octocat/proposed"), mcpConnect(t, server, key)
		client.Call("push", `{"name": "propose", "manifest": %s, "instructions": %s}`, mcpScriptManifest,
			`echo new >"$(cat)"; printf 'Add files\n\nAs asked.' >"$WORKBENCH_OUTPUT_DIR/pull-request.md"`)
		for _, step := range [][2]string{{"a.txt", "main"}, {"b.txt", "workbenches/files"}, {"c.txt", "main"}} {
			id := client.Call("run", `{"workbench": "local/propose", "task": %s, "repository": %s, "ref": %s, "branch": "files"}`, step[0], repo.FullName(), step[1]).At("run_id")
			client.Call("wait", `{"run_id": %s}`, id).Has("warnings", nil).Has("pull_request.number", 1).
				Has("pull_request.branch", "workbenches/files").Has("pull_request.url", repo.Pulls()[0].URL())
		}
		for _, path := range []string{"a.txt", "b.txt", "c.txt"} {
			holds(t, repo, "workbenches/files", path, "new\n")
		}
	})
	t.Run("a protected path is not pushed", func(t *testing.T) {
		repo := create("octocat/guarded")
		_, ended := mcpRunScript(mcpConnect(t, server, key), "protected", repo.FullName(), paint+"mkdir .github; echo '* @octocat' >.github/CODEOWNERS")
		ended.Has("status", "completed").Has("branch", nil).Has("changes.files.#", 2).Says(`protected path ".github/CODEOWNERS"`)
		untouched(t, repo)
	})
	t.Run("a public repository without the App is cloned and not pushed to", func(t *testing.T) {
		repo := create("octocat/public")
		repo.Uninstall()
		repo.SetPublic(true)
		_, ended := mcpRunScript(mcpConnect(t, server, key), "anonymous", repo.FullName(), paint)
		ended.Has("final_response", "white").Has("changes.added", 1).Has("branch", nil).Has("warnings", nil)
		untouched(t, repo)

		repo.SetPublic(false) // and the mirror, which has the commit, is no way round that
		client := mcpConnect(t, server, key)
		id := client.Call("run", `{"workbench": "local/anonymous", "task": "Again.", "repository": %s, "ref": %s}`, repo.FullName(), repo.Tip("main")).At("run_id")
		client.Call("wait", `{"run_id": %s}`, id).Has("status", "failed").Has("text", "")
	})
	t.Run("a run on a branch is proposed to that branch", func(t *testing.T) {
		repo, client := create("octocat/released"), mcpConnect(t, server, key)
		must(repo.Commit("release", "Release", localhub.Files{"VERSION": "1\n"}))
		client.Call("push", `{"name": "backport", "manifest": %s, "instructions": %s}`, mcpScriptManifest, paint+`echo Paint >"$WORKBENCH_OUTPUT_DIR/pull-request.md"`)
		id := client.Call("run", `{"workbench": "local/backport", "task": "Paint.", "repository": %s, "ref": "release"}`, repo.FullName()).At("run_id")
		client.Call("wait", `{"run_id": %s}`, id).Has("pull_request.number", 1)
		if base := repo.Pulls()[0].Info().Base; base != "release" {
			t.Errorf("the base is %s", base)
		}
	})
	t.Run("a workflow change during the run, a sign-off and a template", func(t *testing.T) {
		const workflow = ".github/workflows/ci.yml"
		repo, client := create("octocat/formal"), mcpConnect(t, server, key)
		old := must(repo.Commit("main", "Rules", localhub.Files{
			workflow: "on: push\n", ".github/wbbot.yml": "commits: {sign_off: true}", "pull_request_template.md": "## Why\n\n## Checklist\n",
		}))
		tip := must(repo.Commit("main", "Change CI", localhub.Files{workflow: "on: pull_request\n"}))
		client.Call("push", `{"name": "formal", "manifest": %s, "instructions": %s}`, mcpScriptManifest,
			paint+`printf 'Paint it\n\n*Blue* is calm.' >"$WORKBENCH_OUTPUT_DIR/pull-request.md"`)
		id := client.Call("run", `{"workbench": "local/formal", "task": "Paint.", "repository": %s, "ref": %s}`, repo.FullName(), old).At("run_id")
		made := must(repo.Log(client.Call("wait", `{"run_id": %s}`, id).Has("warnings", nil).At("branch")))[0]
		wantMessage := "Paint it\n\nWbbot-Run: " + id + "\nSigned-off-by: " + made.Author.Name
		if body := repo.Pulls()[0].Info().Body; made.Parents[0] != tip || !strings.HasPrefix(made.Message, wantMessage) ||
			!strings.HasPrefix(body, "*Blue* is calm.\n\n## Why\n\n## Checklist\n\nFrom") {
			t.Errorf("got %+v, proposed as %q", made, body)
		}
	})
	t.Run("a private repository without the App fails the run", func(t *testing.T) {
		repo := create("octocat/closed")
		repo.Uninstall()
		_, ended := mcpRunScript(mcpConnect(t, server, key), "closed", repo.FullName(), paint)
		ended.Has("status", "failed").Has("text", "").Says("octocat/closed")
	})
	t.Run("the App is not used for an account that is no owner", func(t *testing.T) {
		repo := create("stranger/private")
		wide := mcpOutput(t, server.Command("key", "create", "wide", "--repo", "*/*"))
		_, ended := mcpRunScript(mcpConnect(t, server, wide), "stranger", repo.FullName(), paint)
		ended.Has("status", "failed").Has("text", "")
		untouched(t, repo)
	})
}

func TestMCPChangesReproduceTheAgentsTree(t *testing.T) {
	t.Parallel()
	mcpNeedCurl(t)
	repository := mcpRepository(t)
	server, key := mcpServe(t, "WBBOT_LOCAL_REPOS=octocat/hello="+repository)
	started, ended := mcpRunScript(mcpConnect(t, server, key), "busy", "octocat/hello", `
		git mv notes.txt moved.txt; git -c user.name=agent -c user.email=agent@example.com commit -qm Move
		printf '\0\1\2\377' >image.bin; echo blue >colour.txt; mkdir -p a/b; echo true >'a/b/né w.sh'; chmod +x a/b/*; echo noise >build.log
		git add -A; git write-tree`)
	ended.Has("status", "completed").Has(`changes.files.#(path=="image.bin").binary`, true).Has(`changes.files.#(path=="a/b/né w.sh").added`, 1)
	env := append(slices.Clone(server.Env), "WBBOT_KEY="+key, "WBBOT_URL="+server.URL, "RUN="+started.At("run_id"))
	tree := mcpOutput(t, mcpShell(t, env, repository, `
		curl -fsS -H "Authorization: Bearer $WBBOT_KEY" "$WBBOT_URL/v1/runs/$RUN/changes" | git apply
		git add -A --force; git write-tree`))
	ended.Has("final_response", tree)
}
