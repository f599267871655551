package e2e

import (
	"crypto/rand"
	"slices"
	"strings"
	"testing"

	"wbbot/internal/localhub"
	"wbbot/internal/localhub/hubtest"
	"wbbot/internal/testenv/wbbottest"
)

// gitWork resolves a merge that is in progress, or else runs its task's first line.
const gitWork = `set -e
if git rev-parse -q --verify MERGE_HEAD >/dev/null; then
	grep -q '^<<<<<<<' colour.txt
	test -e give-up || echo purple >colour.txt
else
	eval "$(head -n 1)"
fi`

func TestARunsGitWorkIsDelivered(t *testing.T) {
	t.Parallel()
	hub := hubtest.New(t, hubtest.Options{})
	server, key := mcpServe(t, append(wbbottest.AppEnv(hub), "WBBOT_OWNERS=octocat")...)
	hub.SetWebhookURL(server.URL + "/webhooks/github")
	client := mcpConnect(t, server, key)
	client.Call("push", `{"name": "git-work", "manifest": %s, "instructions": %s}`, mcpScriptManifest, gitWork)

	// diverged opens a pull request that conflicts with main in colour.txt.
	diverged := func(name string, onMain localhub.Files) (*localhub.Repo, *localhub.Thread) {
		repo := must(hub.CreateRepo("octocat/"+name, localhub.Files{
			"colour.txt": "white\n", ".github/wbbot.yml": "deliver: apply\naliases: {fix: {workbench: local/git-work}}\n",
		}))
		repo.Grant(developer, localhub.Write)
		must(repo.Commit("free", "Blue", localhub.Files{"colour.txt": "blue\n", "own.txt": "own\n"}))
		pull := openPull(repo)
		must(repo.Commit("main", "Red", localhub.Files{"colour.txt": "red\n", ".github/workflows/ci.yml": "on: push\n"}))
		if onMain != nil {
			must(repo.Commit("main", "More", onMain))
		}
		return repo, pull
	}
	merged := func(t *testing.T, repo *localhub.Repo, pull *localhub.Thread) localhub.Commit {
		t.Helper()
		made, files := must(repo.Log("free"))[0], must(pull.Files())
		if len(made.Parents) != 2 || made.Parents[1] != repo.Tip("main") || !slices.Equal(files, []string{"colour.txt", "own.txt"}) {
			t.Fatalf("the pull request shows %q, and ends at %+v", files, made)
		}
		holds(t, must(repo.File("free", "colour.txt")), "purple")
		if err := pull.Merge(developer); err != nil {
			t.Fatal(err)
		}
		return made
	}
	const resolve = "git merge origin/main || echo purple >colour.txt; "

	t.Run("update, though main has more than a patch may", func(t *testing.T) {
		large := make([]byte, 11<<20)
		must(rand.Read(large))
		repo, pull := diverged("update", localhub.Files{"large.bin": string(large)})
		pull.Comment(developer, "/wb update")
		await(t, pull, "**Completed**", "conflicts in `colour.txt`", "**Merges `main`**", "**Changed 1 file**", "Applied as")
		holds(t, merged(t, repo, pull).Message, "Merge branch 'main' into free\n")
	})
	t.Run("update's run leaves the markers, and a follow-up ends the merge", func(t *testing.T) {
		repo, pull := diverged("later", localhub.Files{"give-up": ""})
		pull.Comment(developer, "/wb update")
		await(t, pull, "**r1**", "still has conflict markers in `colour.txt`")
		pull.Comment(developer, "/wb send echo purple >colour.txt")
		await(t, pull, "**r2**", "Applied as")
		merged(t, repo, pull)
	})
	t.Run("the agent's own merge and message", func(t *testing.T) {
		repo, pull := diverged("own", nil)
		pull.Comment(developer, "/wb fix "+resolve+"git commit -qa --no-edit; echo >>own.txt; git commit -qam 'fix: end it' -m 'As it should.'")
		await(t, pull, "**Completed**", "Applied as")
		holds(t, merged(t, repo, pull).Message, "'origin/main' into free\n", "* fix: end it\n\nAs it should.\n\nMade by", "Co-authored-by: developer <")
	})
	t.Run("a rebase is not force-pushed", func(t *testing.T) {
		repo, pull := diverged("rebase", nil)
		head := repo.Tip("free")
		pull.Comment(developer, "/wb fix git rebase origin/main || { echo purple >colour.txt; git add -A; GIT_EDITOR=true git rebase --continue; }")
		await(t, pull, "**Completed**", "I never force-push", "delivered as a merge of `main`")
		holds(t, merged(t, repo, pull).Parents[0], head)
	})
	t.Run("protected paths judge what the agent added to the merge", func(t *testing.T) {
		repo, pull := diverged("held", nil)
		head := repo.Tip("free")
		pull.Comment(developer, "/wb fix "+resolve+"echo >.github/wbbot.yml")
		await(t, pull, "touches protected paths (`.github/wbbot.yml`)")
		holds(t, repo.Tip("free"), head)
	})
	t.Run("what a merge leaves out is named, and so are stray markers", func(t *testing.T) {
		_, pull := diverged("dropped", localhub.Files{"lib.txt": "lib\n"})
		pull.Comment(developer, "/wb fix --deliver none git merge --squash origin/main || true")
		await(t, pull, "**r1**", "add conflict markers to colour.txt")
		pull.Comment(developer, "/wb fix --deliver none git merge origin/main || git checkout --ours colour.txt; git rm -qf lib.txt own.txt")
		await(t, pull, "**r2**", "leaves out changes that `main` made to `colour.txt`, `lib.txt`", "takes `own.txt` from `main`")
	})
	t.Run("only the base branch may be a second parent", func(t *testing.T) {
		repo, _ := diverged("other", nil)
		if err := repo.SetBranch("top", "free"); err != nil {
			t.Fatal(err)
		}
		must(repo.Commit("top", "Stacked", localhub.Files{"top.txt": "top\n"}))
		stacked := must(repo.OpenPull(localhub.NewPull{Author: developer, Title: "Stacked", Head: "top", Base: "free"}))
		stacked.Comment(developer, "/wb fix "+resolve+"git rm -qrf .github/workflows; git commit -qam Merge")
		await(t, stacked, "which is not on the base branch", "Applied as")
		if made := must(repo.Log("top"))[0]; len(made.Parents) != 1 || !strings.HasPrefix(made.Message, "Merge\n") {
			t.Errorf("got %+v", made)
		}
	})
	t.Run("a key's run", func(t *testing.T) {
		repo, _ := diverged("key", nil)
		started := client.Call("run", `{"workbench": "local/git-work", "task": %s, "repository": %s, "ref": "free"}`,
			resolve+"git commit -qam 'Mix them'", repo.FullName())
		branch := client.Call("wait", `{"run_id": %s}`, started.At("run_id")).Has("warnings", nil).At("branch")
		if made := must(repo.Log(branch))[0]; !slices.Equal(made.Parents, []string{repo.Tip("free"), repo.Tip("main")}) || !strings.HasPrefix(made.Message, "Mix them\n") {
			t.Errorf("got %+v", made)
		}
	})
}
