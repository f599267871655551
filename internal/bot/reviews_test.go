package bot_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"wbbot/internal/bot/bottest"
	"wbbot/internal/localhub"
	"wbbot/internal/localhub/hubtest"
)

func finding(path string, line int, message string) string {
	return fmt.Sprintf(`{"message": %q, "severity": "WARNING", "location": {"path": %q, "range": {"start": {"line": %d}}}}`, message, path, line)
}

func findings(each ...string) string { return `{"diagnostics": [` + strings.Join(each, ",") + `]}` }

func reviewed(each ...string) *outcome {
	return &outcome{Files: map[string]string{"review.json": findings(each...)}}
}

func inline(pull bottest.Thread) []localhub.Comment {
	return slices.DeleteFunc(pull.Said(), func(c localhub.Comment) bool { return c.Path == "" })
}

// awaitCheck waits for a check with a name and a state, which is a status or a conclusion.
func awaitCheck(w *bottest.World, name, state string) (found localhub.Check) {
	w.Until("the check "+name+" to be "+state, func() bool {
		for _, check := range w.Repo.Checks() {
			if check.Name == "wbbot / "+name && (check.Status == state || check.Conclusion == state) {
				found = check
			}
		}
		return found.ID != 0
	})
	return found
}

const reviewOnPush = `
aliases: {review: {workbench: acme/code-review, task: Review this pull request.}}
triggers:
  - {events: [pull_request.opened, pull_request.synchronize], paths: ["**/*.txt"], run: review}
  - {events: [issues.labeled], label: agent, run: acme/code-review}
`

func TestFindingsInsideAndOutsideTheDiff(t *testing.T) {
	numbered := func(changed int) string {
		var text strings.Builder
		for line := 1; line <= 500; line++ {
			fmt.Fprintln(&text, "line", line, line == changed)
		}
		return text.String()
	}
	w := newWorld(t, options{Files: files{"long.txt": numbered(0)}})
	pull := w.OpenPull()
	head := must(w.Repo.Commit("feature", "One line", files{"long.txt": numbered(13)})) // the hunk is lines 10 to 16
	run := pull.Run("")
	must(w.Repo.Commit("feature", "Meanwhile", files{"other.txt": "x\n"}))
	pull.Complete(run, reviewed(
		`{"message": "Inside", "location": {"path": "./long.txt", "range": {"start": {"line": 12}}},
		  "suggestions": [{"range": {"start": {"line": 12}}, "text": "`+"```go"+`"}]}`,
		finding("long.txt", 400, "Far away"),
		`{"message": "Across", "location": {"path": "long.txt", "range": {"start": {"line": 15}, "end": {"line": 30}}}}`))
	review := pull.Reviews()[0]
	equal(t, "commit", review.CommitID, head)
	holds(t, review.Body, "`long.txt:400`", "> Far away", "`long.txt:15-30`", "> Across")
	equal(t, "inline", len(inline(pull)), 1)
	holds(t, inline(pull)[0].Body, "> Inside", "````suggestion\n```go\n````")
	equal(t, "line", inline(pull)[0].Line, 12)
}

func TestRefusedReviewGoesIntoItsBody(t *testing.T) {
	w := newWorld(t, options{})
	pull := w.OpenPull()
	w.Hub.Inject(hubtest.Fault{Method: "POST", Path: "/repos/*/*/pulls/*/reviews", Status: 422})
	pull.Complete(pull.Run(""), reviewed(finding("feature.txt", 4, "Too quiet")))
	holds(t, pull.Reviews()[0].Body, "`feature.txt:4`", "> Too quiet")

	pull.Complete(pull.Run(""), &outcome{Patch: shouting, Files: map[string]string{"review.json": "{oops"}})
	pull.Expect(1, "`review.json` gave no review: it is not rdjson", "The changes are on")
}

func TestSecondRunRepeatsNothingAndFoldsWhatItOutdates(t *testing.T) {
	w := newWorld(t, options{})
	pull := w.OpenPull()
	pull.Complete(pull.Run(""), reviewed(finding("feature.txt", 4, "Line 4 is too quiet"), finding("feature.txt", 7, "Unlucky")))
	must(w.Repo.Commit("feature", "Three lines more", files{"feature.txt": "a\nb\nc\n" + bottest.Feature}))
	second := pull.Run("")
	holds(t, second.Request.Task, "> wbbot[bot] wrote:", "Unlucky")
	pull.Complete(second, &outcome{Files: map[string]string{
		"review.json": findings(finding("feature.txt", 7, "Line 7 is much too quiet"), finding("feature.txt", 1, "Too short")) + `{"fixed": ["r1.2"]}`,
	}})

	var got []string
	for _, comment := range inline(pull) {
		got = append(got, fmt.Sprint(comment.Line, comment.Minimized))
	}
	equal(t, "inline comments", got, []string{"4 false", "7 true", "1 false"})
	pull.Expect(1, "**r2**", "1 new, 1 already on this pull request", "what is new since")
	equal(t, "folded: r1, r2, the first review", []bool{pull.Await("**r1**").Minimized, pull.Await("**r2**").Minimized, pull.Reviews()[0].Minimized}, []bool{true, false, false})

	must(w.Repo.Commit("feature", "Start over", files{"feature.txt": "one\n"}))
	pull.Complete(pull.Run(""), reviewed())
	equal(t, "reviews, folded", fmt.Sprint(len(pull.Reviews()), pull.Reviews()[0].Minimized, pull.Reviews()[1].Minimized), "2 true true")
}

func TestCheckFollowsItsRunAndItsButtonsObeyWho(t *testing.T) {
	w := newWorld(t, options{})
	pull := w.OpenPull()
	run := pull.Run("")
	equal(t, "commit", awaitCheck(w, bottest.Workbench, "queued").HeadSHA, w.Repo.Tip("feature"))
	run.StartTurn()
	pull.Await("**Running**")
	w.Advance(time.Minute)
	awaitCheck(w, bottest.Workbench, "in_progress")
	pull.Complete(run, &outcome{Patch: shouting})
	check := awaitCheck(w, bottest.Workbench, "success")
	holds(t, check.Summary, "> Done.", "`feature.txt`")

	for commits, clicker := range []string{reader, writer} {
		noError(t, w.Repo.ClickAction(check.ID, clicker, "apply"))
		w.Settle()
		equal(t, "commits after a click by "+clicker, commitsOn(w.Repo, "feature"), commits)
	}
	equal(t, "buttons left", len(w.Repo.Checks()[0].Actions), 1)
	noError(t, w.Repo.ClickAction(check.ID, writer, "retry"))
	w.Platform.NextRun().Fail("broken", nil)
	noError(t, w.Repo.Rerun(awaitCheck(w, bottest.Workbench, "failure").ID, writer))
	w.Platform.NextRun()
}

func TestChangedConfigGetsACheck(t *testing.T) {
	w := newWorld(t, options{})
	w.OpenPull()
	w.Settle()
	equal(t, "checks", len(w.Repo.Checks()), 0)
	must(w.Repo.Commit("feature", "Configure", files{".github/wbbot.yaml": "who: write\ndelivr: pr\n"}))
	holds(t, awaitCheck(w, "config", "failure").Summary, `line 2: unknown key "delivr"; the nearest is "deliver"`)
	mended := must(w.Repo.Commit("feature", "Mend", files{".github/wbbot.yaml": "deliver: pr\n"}))
	equal(t, "commit", awaitCheck(w, "config", "success").HeadSHA, mended)
}

func TestChangedWorkbenchGetsTheConfigsCheck(t *testing.T) {
	const valid = "spec: 1\nname: lint\nversion: 1.0.0\nrunner: script\ninstructions: bin/run.sh\nruntimes: {local: {}}\n"
	w := newWorld(t, options{Files: files{".workbenches/untouched/workbench.yml": "broken", ".workbenches/old/a": ""}})
	_, fork := w.OpenFork()
	const branch = "main"
	verdictOn := func(commit string) string {
		var verdict string
		w.Until("the check", func() bool {
			for _, check := range w.Repo.Checks() {
				if check.HeadSHA == commit {
					verdict = check.Conclusion + " " + check.Summary
				}
			}
			return verdict != ""
		})
		return verdict
	}
	broken := verdictOn(must(fork.Commit(branch, "Add", files{
		".workbenches/lint/workbench.yml": valid + "tools: ruff", ".workbenches/lint/bin/run.sh": "", ".workbenches/big/a": strings.Repeat("x", 3<<20),
	})))
	holds(t, broken, "failure", ".workbenches/lint/workbench.yml, line 7: tools must be a list", `.workbenches/big: "a" is larger than 2 MiB`)
	lacks(t, broken, "untouched")
	verdictOn(must(fork.Remove(branch, "Remove", ".workbenches/big", ".workbenches/old")))
	holds(t, verdictOn(must(fork.Commit(branch, "Mend", files{".workbenches/lint/workbench.yml": valid}))), "success", "hosted platform")
	many := files{}
	for i := range 10 {
		many[fmt.Sprintf(".workbenches/w%d/workbench.yml", i)], many[fmt.Sprintf(".workbenches/w%d/bin/run.sh", i)] = valid, ""
	}
	holds(t, verdictOn(must(fork.Commit(branch, "Add many", many))), "neutral", "I left out 2")
}

func TestTriggeredRunIsQuiet(t *testing.T) {
	w := newWorld(t, options{Config: reviewOnPush + "deliver: apply"})
	pull := w.OpenPull()
	run := w.Platform.NextRun()
	holds(t, run.Request.Task, "Review this pull request.\n")
	run.RequestPermission("bash", []string{"ls"})
	run.Ask(pick)
	answers := run.AwaitCommands(2)
	equal(t, "decision", answers[0].Decision, "reject")
	holds(t, answers[1].Answers[0][0], "Use your judgement")
	run.Complete(&outcome{Patch: shouting, Files: reviewed(finding("feature.txt", 4, "Too quiet")).Files})
	check := awaitCheck(w, bottest.Workbench, "neutral")
	w.Settle()
	equal(t, "title", check.Title, "1 finding")
	equal(t, "comments, of which inline, commits, branches", []int{len(pull.Said()), len(inline(pull)), commitsOn(w.Repo, "feature"), len(runBranches(w.Repo))}, []int{1, 1, 0, 0})

	noError(t, w.Repo.ClickAction(check.ID, writer, "apply"))
	w.Settle()
	w.Settle() // the push's own delivery
	equal(t, "commits, and runs after the bot's own push", []int{commitsOn(w.Repo, "feature"), len(w.Platform.Runs())}, []int{1, 1})
}

func TestWhatDoesNotTrigger(t *testing.T) {
	w := newWorld(t, options{Config: reviewOnPush})
	w.OpenFork() // by a stranger
	must(w.Repo.Commit("docs", "Docs", files{"README.md": "# better\n"}))
	must(w.Repo.OpenPull(localhub.NewPull{Author: writer, Title: "Other paths", Head: "docs"}))
	must(w.Repo.Commit("draft", "Draft", files{"a.txt": "a\n"}))
	draft := must(w.Repo.OpenPull(localhub.NewPull{Author: writer, Title: "Draft", Head: "draft", Draft: true}))
	issue := w.OpenIssue()
	issue.Label(writer, "bug")
	issue.Label(reader, "agent")
	w.Settle()
	equal(t, "runs", len(must(w.Bot().Threads.Counts(t.Context(), time.Time{}))), 0)

	draft.MarkReady(writer)
	equal(t, "ref", w.Platform.NextRun().Request.Workspace.Ref, w.Repo.Tip("draft"))
}

func TestNewerPushCancelsTheRunThatItOutdates(t *testing.T) {
	w := newWorld(t, options{Config: reviewOnPush})
	w.Repo.Grant("acme", localhub.Admin) // who pushes, on the hub
	pull := w.OpenPull()
	triggered := w.Platform.NextRun()
	asked := pull.Run("")
	newer := must(w.Repo.Commit("feature", "More", files{"more.txt": "more\n"}))
	equal(t, "command", triggered.AwaitCommands(1)[0].Kind, "cancel")
	equal(t, "ref", w.Platform.NextRun().Request.Workspace.Ref, newer)
	holds(t, awaitCheck(w, bottest.Workbench, "cancelled").Summary, "A newer push replaced it.")
	equal(t, "commands to the run that a person asked for", len(asked.Commands()), 0)
}

func TestOneActIsOneRunAndAnEarlyPushLosesNone(t *testing.T) {
	w := newWorld(t, options{Config: "triggers: [{events: [issues.opened, issues.labeled, pull_request.opened], label: agent, run: acme/code-review}, {events: [pull_request.opened], run: acme/code-review, task: Look.}]"})
	w.Hub.Hold()
	w.OpenPull()
	newer := must(w.Repo.Commit("feature", "More", files{"more.txt": "more\n"}))
	issue := w.OpenIssue()
	issue.Label(writer, "agent")
	opened := w.Hub.Held()[len(w.Hub.Held())-1]
	opened.Payload = bytes.Replace(opened.Payload, []byte(`"labeled"`), []byte(`"opened"`), 1)
	opened.Payload = bytes.Replace(opened.Payload, []byte(`"label":`), []byte(`"unused":`), 1) // as when it is opened with the label on
	w.Hub.RedeliverAsNew(opened)
	w.Hub.Resume()
	refs := []string{w.Platform.NextRun().Request.Workspace.Ref, w.Platform.NextRun().Request.Workspace.Ref}
	w.Settle()
	equal(t, "a run on the newer head, and comments on the issue", fmt.Sprint(slices.Contains(refs, newer), len(issue.Said())), "true 1")
}

func TestLabelIsAPersonsRequest(t *testing.T) {
	w := newWorld(t, options{Config: reviewOnPush})
	issue := w.OpenIssue()
	issue.Label(maintainer, "Agent")
	run := w.Platform.NextRun()
	w.Hub.RedeliverAsNew(w.Hub.Deliveries()[len(w.Hub.Deliveries())-1])
	run.Ask(pick)
	issue.Await("@maintainer **q1**")
	issue.Say("/wb answer 1")
	issue.Complete(run, &outcome{Patch: adding("a.txt", "a")})
	w.Settle()
	equal(t, "runs, pull requests", []int{len(w.Platform.Runs()), len(w.Repo.Pulls())}, []int{1, 1})
}
