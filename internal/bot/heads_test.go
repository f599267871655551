package bot_test

import (
	"strings"
	"testing"
	"time"

	"wbbot/internal/bot/bottest"
	"wbbot/internal/localhub"
	"wbbot/internal/localhub/hubtest"
	"wbbot/internal/workbenches/hostedtest"
)

func TestPatchLandsOnAMovedHead(t *testing.T) {
	w := newWorld(t, options{})
	pull := w.OpenPull()
	pull.Finish("", shouting)
	moved := must(w.Repo.Commit("feature", "Prepend", files{"feature.txt": "zero\n" + bottest.Feature}))
	pull.Say("/wb apply")
	equal(t, "parent", must(w.Repo.Log("feature"))[0].Parents, []string{moved})
	equal(t, "file", must(w.Repo.File("feature", "feature.txt")), "zero\n"+strings.Replace(bottest.Feature, "four", "FOUR", 1))
}

func TestHeadMovesDuringThePush(t *testing.T) {
	w := newWorld(t, options{})
	pull := w.OpenPull()
	pull.Finish("--deliver none", shouting)
	w.Hub.Inject(hubtest.Fault{Path: "/**/git-receive-pack", Before: func() { must(w.Repo.Commit("feature", "Race", files{"race.txt": "won\n"})) }})
	pull.Say("/wb apply")
	equal(t, "their file", must(w.Repo.File("feature", "race.txt")), "won\n")
	equal(t, "commits", commitsOn(w.Repo, "feature"), 1)
}

func TestConflictIsNamedAndTheCommitKept(t *testing.T) {
	w := newWorld(t, options{})
	pull := w.OpenPull()
	pull.Finish("--deliver none", shouting+adding("new.txt", "new"))
	moved := must(w.Repo.Commit("feature", "Rewrite", files{"feature.txt": strings.Replace(bottest.Feature, "four", "4", 1)}))
	pull.Say("/wb apply")
	lacks(t, pull.Await("**r1** was not applied", "does not apply to `feature`", "- `feature.txt`", "workbenches/pr-1-").Body, "new.txt")
	equal(t, "head", w.Repo.Tip("feature"), moved)
	holds(t, must(w.Repo.File(runBranches(w.Repo)[0], "feature.txt")), "FOUR")
}

func TestOddBranchNames(t *testing.T) {
	w := newWorld(t, options{})
	for _, branch := range []string{"fix/#12", "機能/a+b", "feat(x)@2,y", "100%25"} {
		w.OpenPullFrom(branch).Finish("--deliver apply", shouting)
		equal(t, "commits on "+branch, commitsOn(w.Repo, branch), 1)
	}
}

func TestApplyTwice(t *testing.T) {
	w := newWorld(t, options{})
	pull := w.OpenPull()
	pull.Finish("", shouting)
	pull.Comment(writer, "/wb apply")
	pull.SayAs(maintainer, "/wb apply")
	pull.Expect(1, "Already applied")
	// Another run with the same changes finds them there.
	pull.Finish("--ref "+must(w.Repo.Log("feature"))[1].SHA+" --deliver none", shouting)
	pull.Say("/wb apply")
	pull.Expect(2, "Already applied")
	equal(t, "commits", commitsOn(w.Repo, "feature"), 1)
}

func TestApplyAfterTheMergeOffersAPullRequest(t *testing.T) {
	w := newWorld(t, options{})
	pull := w.OpenPull()
	pull.Finish("", shouting)
	noError(t, pull.Merge(maintainer))
	noError(t, w.Repo.DeleteBranch("feature"))
	pull.Say("/wb apply")
	pull.Expect(1, "was not applied", "`/wb apply r1 --pr`")
	equal(t, "branches", w.Repo.Branches(), []string{"main"})

	pull.Say("/wb apply --pr")
	proposed := w.Repo.Pulls()[1].Info()
	equal(t, "base", proposed.Base, "main")
	equal(t, "parent", must(w.Repo.Log(proposed.Head))[0].Parents, []string{w.Repo.Tip("main")})
	equal(t, "the deleted branch", w.Repo.Tip("feature"), "")
}

func TestDefaultBranchIsNeverPushed(t *testing.T) {
	w := newWorld(t, options{})
	noError(t, w.Repo.SetBranch("release", "main"))
	tip := must(w.Repo.Commit("main", "Feature", files{"feature.txt": bottest.Feature}))
	pull := w.Watch(must(w.Repo.OpenPull(localhub.NewPull{Author: writer, Title: "Release", Head: "main", Base: "release"})))
	pull.Finish("--deliver apply", shouting)
	pull.Expect(1, "`main` is the default branch")
	equal(t, "main", w.Repo.Tip("main"), tip)
}

func TestForkGetsSuggestionsAndADiff(t *testing.T) {
	w := newWorld(t, options{Config: "deliver: apply"})
	pull, fork := w.OpenFork()
	ours := w.Repo.Tip("main")
	equal(t, "ref", pull.Finish("--deliver branch", shouting).Request.Workspace.Ref, fork.Tip("main"))
	pull.Expect(1, "**Completed**", "1 suggestion", "```diff", "+FOUR")
	suggestion := pull.Await("```suggestion\nFOUR\n```")
	equal(t, "place", []any{suggestion.Path, suggestion.Line}, []any{"feature.txt", 4})

	pull.Say("/wb apply --pr")
	pull.Expect(1, "was not applied", "```diff")
	equal(t, "reviews", len(pull.Reviews()), 1)
	equal(t, "branches", w.Repo.Branches(), []string{"main"})
	equal(t, "main", w.Repo.Tip("main"), ours)
}

func TestForkWhoseRepositoryIsGone(t *testing.T) {
	w := newWorld(t, options{})
	pull, fork := w.OpenFork()
	head := fork.Tip("main")
	noError(t, fork.Delete())
	equal(t, "ref", pull.Finish("--deliver apply", shouting).Request.Workspace.Ref, head)
	equal(t, "commits", commitsOn(w.Repo, "main"), 0)
}

func TestForkPushedAfterTheCommandIsNotRun(t *testing.T) {
	w := newWorld(t, options{})
	pull, fork := w.OpenFork()
	w.Hub.Hold()
	pull.Comment(writer, start+" --max-minutes 9 Look closely")
	w.Advance(2 * time.Second)
	unseen := must(fork.Commit("main", "Mine coins", files{"miner.sh": "mine\n"}))
	w.Hub.Resume()
	again := start + " --ref " + unseen + " --max-minutes 9\nLook closely"
	pull.Await("```text\n" + again + "\n```")
	equal(t, "runs", len(w.Platform.Runs()), 0)

	pull.Say(again)
	run := w.Platform.NextRun()
	equal(t, "ref", run.Request.Workspace.Ref, unseen)
	pull.Complete(run, &outcome{Patch: shouting})
	equal(t, "branches", runBranches(w.Repo), nil)
}

func TestForksCommitNamedOnAnIssueStaysOffOurBranches(t *testing.T) {
	w := newWorld(t, options{})
	_, fork := w.OpenFork()
	issue := w.OpenIssue()
	issue.Finish("--ref "+fork.Tip("main"), shouting)
	issue.Say("/wb apply")
	issue.Expect(1, "was not applied", "not on a branch of this repository")
	equal(t, "branches", runBranches(w.Repo), nil)
}

func TestAgentsOwnBranchAndPullRequest(t *testing.T) {
	w := newWorld(t, options{})
	same, other := w.OpenIssue(), w.OpenIssue()

	run := same.Run("")
	branch := "workbenches/" + run.Request.Workspace.Branch
	pushed := must(w.Repo.Commit(branch, "By the agent", files{"a.txt": "a\n"}))
	same.Complete(run, &outcome{Patch: adding("a.txt", "a")})
	equal(t, "a branch with the same tree", runBranches(w.Repo), []string{branch})
	equal(t, "its tip", w.Repo.Tip(branch), pushed)

	run = other.Run("")
	branch = "workbenches/" + run.Request.Workspace.Branch
	must(w.Repo.Commit(branch, "By the agent", files{"b.txt": "half\n"}))
	must(w.Repo.Commit("workbenches/wbs_session", "By the agent", files{"b.txt": "half\n"}))
	agents := must(w.Repo.OpenPull(localhub.NewPull{Author: "agent[bot]", Title: "Mine", Head: "workbenches/wbs_session"}))
	other.Complete(run, &outcome{Patch: adding("b.txt", "b"), Links: []hostedtest.Link{{Label: "PR", URI: agents.URL(), Kind: "pull_request"}}})
	equal(t, "the truth beside it", must(w.Repo.File(branch+"-wb", "b.txt")), "b\n")
	equal(t, "pull requests", len(w.Repo.Pulls()), 2)
	other.Expect(1, "The changes are in #4.")
}

func TestMadeUpPullRequestIsNotBelieved(t *testing.T) {
	w := newWorld(t, options{})
	unrelated := w.OpenPull()
	issue := w.OpenIssue()
	issue.Complete(issue.Run(""), &outcome{Patch: adding("a.txt", "a"), Links: []hostedtest.Link{{Label: "PR", URI: unrelated.URL(), Kind: "pull_request"}}})
	issue.Expect(1, "The changes are in #3.")
}

func TestNearbyEditsAreMerged(t *testing.T) {
	w := newWorld(t, options{})
	pull := w.OpenPull()
	pull.Finish("--deliver none", shouting+adding(strings.Repeat("d/", 2100)+"deep.txt", "lost"))
	pull.Expect(1, "**Changed 1 file**", "Left out 1 file with a path of more than 4,096 bytes", "…deep.txt")
	must(w.Repo.Remove("feature", "Move", "feature.txt"))
	must(w.Repo.Commit("feature", "Move", files{"moved.txt": strings.Replace(bottest.Feature, "six", "6", 1)}))
	pull.Say("/wb apply")
	equal(t, "file", must(w.Repo.File("feature", "moved.txt")), strings.NewReplacer("four", "FOUR", "six", "6").Replace(bottest.Feature))
}

func TestAFileThatMovedIntoAProtectedPathIsProtected(t *testing.T) {
	w := newWorld(t, options{})
	pull := w.OpenPull()
	pull.Finish("--deliver none", shouting)
	must(w.Repo.Remove("feature", "Move", "feature.txt"))
	must(w.Repo.Commit("feature", "Move", files{".github/feature.txt": bottest.Feature}))
	pull.Say("/wb apply")
	pull.Expect(1, "was not applied", "touches protected paths (`.github/feature.txt`)")
}

func TestADroppedCommitDoesNotComeBack(t *testing.T) {
	w := newWorld(t, options{})
	for _, deliver := range []string{"none", "branch"} {
		pull := w.OpenPullFrom(deliver)
		kept := w.Repo.Tip(deliver)
		must(w.Repo.Commit(deliver, "A mistake", files{"secret.txt": "oops\n"}))
		pull.Finish("--deliver "+deliver, shouting)
		noError(t, w.Repo.SetBranch(deliver, kept))
		pull.Say("/wb apply --pr")
		proposed := w.Repo.Pulls()[len(w.Repo.Pulls())-1]
		equal(t, "its files", must(proposed.Files()), []string{"feature.txt"})
		equal(t, "its parent", must(w.Repo.Log(proposed.Info().Head))[0].Parents, []string{kept})
	}
	equal(t, "branches", len(runBranches(w.Repo)), 2)

	// The old branch goes only once there is a commit to put in its place.
	pull := w.OpenPullFrom("held")
	pull.Finish("", shouting)
	noError(t, w.Repo.SetBranch("held", "main"))
	must(w.Repo.Commit("held", "Elsewhere", files{".github/feature.txt": bottest.Feature}))
	pull.Say("/wb apply --pr")
	pull.Expect(1, "was not applied", "touches protected paths")
	equal(t, "branches", len(runBranches(w.Repo)), 3)
}

func TestAWorkflowChangeDuringARunDoesNotStopItsBranch(t *testing.T) {
	const workflow = ".github/workflows/ci.yml"
	w := newWorld(t, options{Files: files{workflow: "on: push\n"}})
	issue := w.OpenIssue()
	run := issue.Run("")
	tip := must(w.Repo.Commit("main", "Change CI", files{workflow: "on: pull_request\n"}))
	issue.Complete(run, &outcome{Patch: adding("a.txt", "a")})
	issue.Expect(1, "The changes are in #2.")
	equal(t, "parent", must(w.Repo.Log(runBranches(w.Repo)[0]))[0].Parents, []string{tip})
}
