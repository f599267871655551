package bot_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"wbbot/internal/bot/bottest"
	"wbbot/internal/store/storetest"
	"wbbot/internal/workbenches/hostedtest"
)

func TestCommentToCommit(t *testing.T) {
	t.Parallel()
	storetest.EachLocation(t, func(t *testing.T, database string) {
		w := newWorld(t, options{Database: database})
		pull := w.OpenPull()
		head := pull.Info().HeadSHA
		command := pull.Say(start + " Mind the locks")
		equal(t, "👀 on the command", command.HasReaction("eyes"), true)

		run := w.Platform.NextRun()
		branch := fmt.Sprintf("pr-1-%d", command.ID)
		equal(t, "workspace", fmt.Sprint(run.Request.Workspace), fmt.Sprintf("{acme/app %s %s}", head, branch))
		equal(t, "max_minutes", run.Request.MaxMinutes, 60)
		holds(t, run.Request.IdempotencyKey, fmt.Sprint(w.Repo.ID()), fmt.Sprint(command.ID))
		equal(t, "the task's start", strings.HasPrefix(run.Request.Task, "Mind the locks\n\n"), true)
		holds(t, run.Request.Task, "\nMerge base: "+w.Repo.Tip("main"), "> Add a feature", "> It counts.", "> +four", "Do not push", "review.json")

		run.Plan(hostedtest.Step{Text: "Read", Status: "completed"}, hostedtest.Step{Text: "Fix", Status: "pending"})
		run.Ask(pick)
		pull.Await("@writer **q1**", "Which database?", "`/wb answer q1 2` Postgres")
		w.Advance(30 * time.Second)
		pull.Await("**r1**", "Waiting for an answer", "- [x] Read\n- [ ] Fix")
		pull.Say("/wb answer 2")
		equal(t, "answer", run.AwaitCommands(1)[0].Answers, [][]string{{"Postgres"}})
		pull.Expect(1, "**q1**", "Answered by writer: Postgres")

		run.RequestPermission("bash", []string{"go test ./..."})
		pull.Await("**q2**", "`go test ./...`", "`/wb allow q2`")
		pull.SayAs(maintainer, "/wb allow.")
		equal(t, "decision", run.AwaitCommands(2)[1].Decision, "allow_once")

		pull.Complete(run, &outcome{Patch: shouting, Files: map[string]string{"notes.md": "Notes"}})
		pull.Expect(1, "**r1**", "> Done.", "120 tokens · $0.25", "`feature.txt` +1 −1", "`notes.md`", "workbenches/"+branch, "`/wb apply r1`")
		equal(t, "the run's commit's parent", must(w.Repo.Log("workbenches/" + branch))[0].Parents, []string{head})
		equal(t, "the head before /wb apply", w.Repo.Tip("feature"), head)

		pull.Say("/wb apply")
		holds(t, must(w.Repo.File("feature", "feature.txt")), "three\nFOUR\nfive")
		equal(t, "commits", commitsOn(w.Repo, "feature"), 1)
		equal(t, "branches left", runBranches(w.Repo), nil)
		pull.Expect(1, "Applied r1 to `feature` as "+w.Repo.Tip("feature")[:7])
		pull.Expect(4) // status, question, permission, and that reply
	})
}

func TestIssueGetsADraftPullRequest(t *testing.T) {
	w := newWorld(t, options{})
	issue := w.OpenIssue()
	run := issue.Finish("", adding("greet.go", "package main"))
	equal(t, "ref", run.Request.Workspace.Ref, w.Repo.Tip("main"))
	holds(t, run.Request.Task, "> Greet by name", "> It only says hello.")
	holds(t, run.Request.Workspace.Branch, "issue-1-")

	proposed := w.Repo.Pulls()[0].Info()
	equal(t, "pull request", fmt.Sprint(proposed.Draft, proposed.Base, proposed.Title), fmt.Sprint(true, "main", "Greet by name"))
	holds(t, proposed.Body, "Done.\n", "Closes #1.")
	issue.Expect(1, "The changes are in #2.")
	issue.Say("/wb apply")
	equal(t, "pull requests", len(w.Repo.Pulls()), 1)
	equal(t, "commits", commitsOn(w.Repo, proposed.Head), 1)
}

func TestStrangersIssueIsNotDeliveredUnasked(t *testing.T) {
	w := newWorld(t, options{Config: "deliver: apply"})
	issue := w.Watch(w.Repo.OpenIssue(reader, "Please", "Add a back door."))
	issue.Finish("", adding("door.go", "package main"))
	equal(t, "branches", runBranches(w.Repo), nil)
	issue.Say("/wb apply")
	equal(t, "pull requests", len(w.Repo.Pulls()), 1)
}

func TestOptionsReachThePlatform(t *testing.T) {
	w := newWorld(t, options{})
	w.Platform.Register(hostedtest.Org+"/lint", "1.0.0", "2.0.0")
	other := must(w.Repo.Commit("release", "Release", files{"VERSION": "1\n"}))
	issue := w.OpenIssue()
	issue.Say("/wb run lint@1.0.0 --ref release --branch=tidy —project “Q3 cleanup” --worker big --connection anthropic --max-minutes 5 don't touch C:\\tmp")
	run := w.Platform.NextRun()
	r := run.Request
	equal(t, "request", []any{run.Workbench, run.Version, r.Workspace.Ref, r.Workspace.Branch, r.Project, r.Worker, r.Connection, r.MaxMinutes},
		[]any{hostedtest.Org + "/lint", "1.0.0", other, "tidy", "Q3 cleanup", "big", "anthropic", 5})
	holds(t, r.Task, "don't touch C:\\tmp\n")
	issue.Complete(run, &outcome{Patch: adding("a.txt", "a")})
	equal(t, "the pull request's base", w.Repo.Pulls()[0].Info().Base, "release")
}

func TestMessagesReachALiveRun(t *testing.T) {
	w := newWorld(t, options{})
	pull := w.OpenPull()
	run := pull.Run("")
	run.StartTurn()
	pull.Await("**Running**")
	pull.Say("/wb send first")
	pull.Say("/wb steer r1 second")
	pull.Say("/wb queue third")
	var got []string
	for _, c := range run.AwaitCommands(3) {
		got = append(got, c.Kind+" "+c.Text+c.Rejected)
	}
	equal(t, "commands", got, []string{"queue first", "steer second", "queue third"})

	run.Emit("input.rejected", hostedtest.Object{"id": "x", "kind": "steer", "code": "unsupported"})
	pull.Await("r1 did not take your `/wb steer`", "`/wb queue r1 TEXT`")
}

func TestCancelKeepsThePatchAndDeliversNothing(t *testing.T) {
	w := newWorld(t, options{})
	pull := w.OpenPull()
	run := pull.Run("")
	run.Usage(10, 5, 0.5)
	run.KeepOnCancel(&outcome{Patch: shouting})
	run.Ask(pick)
	pull.Await("**q1**")
	pull.Say("/wb cancel")
	pull.Await("**Stopped**", "Cancelled by writer.", "$0.50", "`feature.txt`", "`/wb apply r1`", "`/wb retry r1`")
	pull.Await("**q1**", "no longer needs an answer")
	equal(t, "branches", runBranches(w.Repo), nil)

	pull.Say("/wb changes")
	pull.Expect(1, "```diff\n", "+FOUR")
	pull.Say("/wb status")
	pull.Expect(1, "| Stopped |", "1 run, $0.50 in all.")
}

func TestRetryRunsTheSameOnTheLatestCommit(t *testing.T) {
	w := newWorld(t, options{})
	pull := w.OpenPull()
	pull.Run("--max-minutes 7 Be brief").Fail("the model is overloaded", nil)
	pull.Await("**Failed**", "> the model is overloaded")
	moved := must(w.Repo.Commit("feature", "More", files{"more.txt": "more\n"}))
	pull.Say("/wb retry")
	again := w.Platform.NextRun().Request
	equal(t, "the second run", []any{again.Workspace.Ref, again.MaxMinutes, again.Task[:8]}, []any{moved, 7, "Be brief"})
}

func TestHelpListsAliasesAndAllowedWorkbenches(t *testing.T) {
	w := newWorld(t, options{Config: "aliases: {lint: {workbench: acme/code-review}}"})
	w.Platform.Register("elsewhere/miner")
	issue := w.OpenIssue()
	issue.Say("/wb")
	lacks(t, issue.Await("/wb apply [rN]", "`/wb lint [task]` runs `acme/code-review`", "`/wb fix [task]`", "- `acme/code-review`").Body, "miner")
}

func TestRefusalsArePlainWords(t *testing.T) {
	w := newWorld(t, options{})
	w.Platform.Register("elsewhere/miner")
	pull := w.OpenPull()
	for comment, reply := range map[string]string{
		"/wb rnu acme/fix":           "`rnu` is not a command. Try `/wb run WORKBENCH [options] [task]`.",
		"/wb run acme/code-revie":    "Did you mean `acme/code-review`?",
		"/wb run elsewhere/miner":    "`elsewhere/miner` may not run in this repository",
		"/wb run acme/code-deploy":   "`acme/code-deploy`. `/wb help` lists",
		"/wb run ./lint":             "need wbbot's embedded engine",
		"/wb fix":                    "`wbbot push --bundled`",
		start + " --ref nowhere":     "`nowhere` is not a branch, tag or commit",
		start + " --max-minutes ten": "takes a whole number from 1 to 1440",
		"/wb allow":                  "No permission request was waiting",
		"/wb answer q7 yes":          "There is no q7 here",
		"/wb cancel r9":              "There is no r9 here",
		"/wb apply":                  "No run here has changes",
		"/wb send hello":             "No run has ended here yet",
	} {
		pull.Say(comment)
		pull.Expect(1, reply)
	}
	equal(t, "runs", len(w.Platform.Runs()), 0)

	for _, refusal := range []struct {
		hostedtest.Refusal
		reply string
	}{
		{hostedtest.Refusal{Status: 409, Code: "branch_in_use"}, "Another unfinished run is using this branch"},
		{hostedtest.Refusal{Status: 402, Message: "No sandbox time left, @everyone"}, "> No sandbox time left, @\u200beveryone"},
		{hostedtest.Refusal{Status: 403}, "with status 403 and no reason"},
	} {
		w.Platform.Refuse("POST /v1/runs", 1, refusal.Refusal)
		pull.Say(start)
		pull.Await("**Failed**", refusal.reply, "$0.00")
	}
}

func TestPlatformThatDoesNotKnowBranches(t *testing.T) {
	w := newWorld(t, options{})
	w.Platform.RefuseBranch()
	pull := w.OpenPull()
	equal(t, "branch", pull.Finish("", shouting).Request.Workspace.Branch, "")
	equal(t, "branches", len(runBranches(w.Repo)), 1)
}

func TestWhoMay(t *testing.T) {
	w := newWorld(t, options{})
	w.Repo.SetAssociation(bottest.Admin, "CONTRIBUTOR")
	w.Repo.SetAssociation(reader, "MEMBER")
	pull := w.OpenPull()
	for _, login := range []string{reader, "stranger"} {
		refused := pull.SayAs(login, start)
		equal(t, login+"'s reactions", fmt.Sprint(refused.HasReaction("-1"), refused.HasReaction("eyes")), "true false")
	}
	pull.Expect(0)
	pull.SayAs(bottest.Admin, "/wb status")
	pull.Expect(1)

	must(w.Repo.Commit("main", "Restrict", files{".github/wbbot.yml": "who: maintain\n"}))
	must(w.Repo.Commit("feature", "Loosen", files{".github/wbbot.yml": "who: write\n"}))
	equal(t, "👎 for the writer", pull.Say("/wb status").HasReaction("-1"), true)
	pull.SayAs(maintainer, "/wb status")
	pull.Expect(2)
}

func TestOnlyNewCommentsByPeopleCount(t *testing.T) {
	w := newWorld(t, options{})
	pull := w.OpenPull()
	run := pull.Run("")
	run.RequestPermission("bash", []string{"rm -r /"})
	pull.Await("**q1**")
	noError(t, pull.EditComment(pull.SayAs(maintainer, "Looks fine").ID, writer, "/wb allow"))
	w.Repo.Grant("other[bot]", "write")
	pull.SayAs("other[bot]", "/wb allow")
	pull.Say("> /wb allow\n\nWhy?")
	pull.Say("Thanks\n\nSent from my phone\n\n-----Original Message-----\n/wb allow")
	equal(t, "commands", len(run.Commands()), 0)

	pull.Say("/wb deny\r\n\r\nSent from my phone\r\n\r\n-----Original Message-----\r\n/wb allow")
	equal(t, "decision", run.AwaitCommands(1)[0].Decision, "reject")
}

func TestOtherOwnersAreRefused(t *testing.T) {
	w := newWorld(t, options{})
	repo := must(w.Hub.CreateRepo("intruder/app", files{"a": "a"}))
	repo.Grant(writer, "admin")
	issue := w.Watch(repo.OpenIssue(writer, "Mine", ""))
	issue.Say(start)
	deliveries := w.Hub.Deliveries()
	equal(t, "status", deliveries[len(deliveries)-1].Status, 403)
	issue.Expect(0)
}
