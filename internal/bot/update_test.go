package bot_test

import (
	"strings"
	"testing"

	"wbbot/internal/bot/bottest"
	"wbbot/internal/localhub"
	"wbbot/internal/localhub/hubtest"
)

// fixing makes the alias that resolves conflicts run a Workbench that the platform has.
const fixing = "aliases: {fix: {workbench: " + bottest.Workbench + "}}\n"

func greeting(word string) string { return strings.Replace(bottest.MainGo, "hello", word, 1) }

func regreeting(from, to string) string {
	return "diff --git a/main.go b/main.go\n--- a/main.go\n+++ b/main.go\n@@ -3,3 +3,3 @@\n func main() {\n-\tprintln(\"" + from + "\")\n+\tprintln(\"" + to + "\")\n }\n"
}

// mergesWithOwnFiles checks that a pull request is up to date and shows only the given files, and merges it.
func mergesWithOwnFiles(t *testing.T, w *bottest.World, pull bottest.Thread, own ...string) {
	t.Helper()
	equal(t, "second parent", must(w.Repo.Log("feature"))[0].Parents[1:], []string{w.Repo.Tip("main")})
	equal(t, "the pull request's files", must(pull.Files()), own)
	noError(t, pull.Merge(maintainer))
}

func TestUpdateWithoutAConflictCallsNoModel(t *testing.T) {
	for name, signed := range map[string]bool{"pushed": false, "signed": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, options{Config: "commits: {sign_off: true}"})
			pull := w.OpenPull()
			pull.Say("/wb update")
			pull.Expect(1, "up to date with `main`")
			must(w.Repo.Commit("feature", "Top", files{"main.go": "// Top\n" + bottest.MainGo}))
			must(w.Repo.Commit("main", "Move on", files{"main.go": greeting("hi"), ".github/workflows/ci.yml": "on: push\n"}))
			if signed {
				w.Repo.RequireSignatures("feature")
			}
			w.Hub.Inject(hubtest.Fault{Path: "/**/git-receive-pack", LoseReply: true})
			pull.Say("/wb update")
			pull.Await("Merged `main` into `feature`")
			merge := must(w.Repo.Log("feature"))[0]
			holds(t, merge.Message, "Merge branch 'main' into feature\n", "Co-authored-by: writer <", "Signed-off-by: "+merge.Author.Name)
			equal(t, "signed", merge.Verified, signed)
			equal(t, "main.go", must(w.Repo.File("feature", "main.go")), "// Top\n"+greeting("hi"))
			equal(t, "runs", len(w.Platform.Runs()), 0)
			mergesWithOwnFiles(t, w, pull, "feature.txt", "main.go")
		})
	}
}

func TestUpdateLeavesToGitHubWhatOnlyGitMerges(t *testing.T) {
	w := newWorld(t, options{Config: fixing, Files: files{"a": bottest.MainGo}})
	pull := w.OpenPull()
	must(w.Repo.Commit("feature", "Edit", files{"main.go": greeting("ours")}))
	must(w.Repo.Remove("main", "Move two equal files", "a", "main.go"))
	must(w.Repo.Commit("main", "Move them", files{"b": bottest.MainGo, "c": bottest.MainGo}))
	pull.Say("/wb update")
	pull.Await("Merged `main` into `feature`")
	equal(t, "runs", len(w.Platform.Runs()), 0)
	equal(t, "who merged", must(w.Repo.Log("feature"))[0].Verified, true)
	mergesWithOwnFiles(t, w, pull, "c", "feature.txt")
}

// conflicting opens a pull request that conflicts with main in main.go.
func conflicting(t *testing.T, config string) (*bottest.World, bottest.Thread) {
	w := newWorld(t, options{Config: config})
	pull := w.OpenPull()
	must(w.Repo.Commit("feature", "Ours", files{"main.go": greeting("ours")}))
	must(w.Repo.Commit("main", "Theirs", files{"main.go": greeting("theirs"), ".github/notes": "new\n"}))
	return w, pull
}

func TestUpdateHasAConflictResolvedOnTheHostedPlatform(t *testing.T) {
	w, pull := conflicting(t, fixing)
	pull.Say("/wb update")
	head, run := w.Repo.Tip("feature"), w.Platform.NextRun()
	holds(t, run.Request.Task, "git merge "+w.Repo.Tip("main"), "- `main.go`", "Its base branch is `main`")
	pull.Say("/wb update")
	pull.Expect(1, "conflicts with `main` in `main.go`", "r1 is already at it")

	pull.Complete(run, &outcome{Patch: regreeting("ours", "both")})
	pull.Expect(1, "lacks the base branch's changes to `.github/notes`")
	equal(t, "head", w.Repo.Tip("feature"), head)

	pull.Say("/wb retry")
	pull.Complete(w.Platform.NextRun(), &outcome{Patch: adding(".github/notes", "new") + regreeting("ours", "both")})
	pull.Expect(1, "**r2**", "**Merges `main`**", "Applied as")
	equal(t, "main.go", must(w.Repo.File("feature", "main.go")), greeting("both"))
	mergesWithOwnFiles(t, w, pull, "feature.txt", "main.go")
}

func TestAHostedAgentsMergeIsKnownByItsPatch(t *testing.T) {
	w, pull := conflicting(t, "deliver: apply")
	pull.Finish("--deliver none Only copy the notes", adding(".github/notes", "new"))
	lacks(t, pull.Await("**r1**", "**Completed**").Body, "Merges")

	pull.Finish("Resolve the conflict", regreeting("ours", "by hand"))
	pull.Expect(1, "Applied as", "still conflicts with `main` in `main.go`. `/wb update`")
	equal(t, "parents", len(must(w.Repo.Log("feature"))[0].Parents), 1)

	pull.Finish("Merge main", adding(".github/notes", "not main's")+regreeting("by hand", "both"))
	pull.Expect(1, "**r3**", "touches protected paths")

	pull.Finish("Merge main", adding(".github/notes", "new")+regreeting("by hand", "both"))
	lacks(t, pull.Await("**r4**", "**Merges `main`**", "Applied as").Body, "still conflicts")
	mergesWithOwnFiles(t, w, pull, "feature.txt", "main.go")
}

func TestUpdateSaysWhyItCannot(t *testing.T) {
	w, pull := conflicting(t, "workbenches: [acme/other]\n"+fixing)
	pull.Say("/wb update")
	pull.Expect(1, "conflicts with `main` in `main.go`", "no run was started", "`acme/code-review`")

	issue := w.OpenIssue()
	issue.Say("/wb update")
	issue.Expect(1, "this is an issue")

	fork, _ := w.OpenFork()
	fork.Say("/wb update")
	fork.Expect(1, "its branch is in a fork")

	guarded := w.OpenPullFrom("guarded")
	w.Repo.Protect("guarded")
	must(w.Repo.Commit("main", "More", files{"more": "more\n"}))
	guarded.Say("/wb update")
	guarded.Expect(1, "GitHub refused the push", "GH006")

	noError(t, w.Repo.SetBranch("release", "main~1"))
	release := w.Watch(must(w.Repo.OpenPull(localhub.NewPull{Author: writer, Title: "Release", Head: "main", Base: "release"})))
	release.Say("/wb update")
	release.Expect(1, "`main` is the default branch")
}

func TestAnAliasCalledUpdateWins(t *testing.T) {
	w := newWorld(t, options{Config: "aliases: {update: {workbench: " + bottest.Workbench + ", task: Bump them.}}"})
	pull := w.OpenPull()
	pull.Say("/wb update only Go")
	holds(t, w.Platform.NextRun().Request.Task, "only Go\n\nBump them.")
	pull.Say("/wb help")
	lacks(t, pull.Await("**Aliases**").Body, "Merges the base branch")
}
