package bot_test

import (
	"strings"
	"testing"
	"time"

	"wbbot/internal/workbenches/hostedtest"
)

const verifying = "verify: [go vet ./..., go test ./...]\n"

// progressGap is how long the bot leaves between edits of a young run's status.
const progressGap = 20 * time.Second

func passed(changedTests ...string) hostedtest.Object {
	return hostedtest.Object{"verified": true, "commands": []string{"go vet ./...", "go test ./..."}, "changed_tests": changedTests}
}

func failed(output, withoutPatch string) hostedtest.Object {
	return hostedtest.Object{"handed_back": 2, "failure": hostedtest.Object{"command": "go test ./...", "output": output, "without_patch": withoutPatch}}
}

func TestAVerifiedPatchIsApplied(t *testing.T) {
	w := newWorld(t, options{Config: verifying + "deliver: apply", Embedded: true})
	pull := w.OpenPull()
	run := pull.Run("")
	run.StartTurn()
	run.EndTurn()
	w.Advance(progressGap)
	pull.Await("Running the repository's checks")
	pull.Complete(run, &outcome{Patch: shouting, Verification: passed("feature_test.go")})
	status := pull.Await("✅ **Verified**", "`go vet ./...`, `go test ./...` passed", "changes or deletes existing tests: `feature_test.go`")
	lacks(t, status.Body, "Running the repository's checks", "Left out")
	equal(t, "commits", commitsOn(w.Repo, "feature"), 1)
	equal(t, "the check", w.Repo.Checks()[0].Conclusion, "success")
}

func TestAnUnverifiedPatchWaitsForApply(t *testing.T) {
	for name, c := range map[string]struct {
		verification hostedtest.Object
		cause        string
	}{
		"the patch breaks it": {failed("FAIL TestCount", "passes"), "`go test ./...` fails. It passes without the patch. The agent had 2 tries"},
		"it was broken":       {failed("", "fails"), "It also fails without the patch."},
		"out of time":         {hostedtest.Object{"reason": "the run ended before its checks had finished"}, "the run ended before its checks had finished."},
		"nothing is reported": {nil, "checks were not run"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, options{Config: verifying + "deliver: apply", Embedded: true})
			pull := w.OpenPull()
			pull.CompleteSaying("The tests pass.", pull.Run(""), &outcome{Patch: shouting, Verification: c.verification})
			pull.Expect(1, "**Not verified**", c.cause, "Not applied, because the patch is not verified", "/wb apply")
			equal(t, "commits", commitsOn(w.Repo, "feature"), 0)
			equal(t, "the check", w.Repo.Checks()[0].Conclusion, "neutral")

			pull.Say("/wb apply")
			pull.Await("Applied r1")
			equal(t, "commits after /wb apply", commitsOn(w.Repo, "feature"), 1)
			pull.Expect(1, "**Not verified**")
			pull.Expect(0, "**Verified**")
		})
	}
}

func TestAFollowUpThatChangesNothingDoesNotReleaseAnUnverifiedPatch(t *testing.T) {
	w := newWorld(t, options{Config: verifying + "deliver: apply", Embedded: true})
	pull := w.OpenPull()
	pull.Complete(pull.Run(""), &outcome{Patch: shouting, Verification: failed("", "passes")})
	pull.Say("/wb send Why does it fail?")
	pull.Complete(w.Platform.NextRun(), &outcome{})
	equal(t, "commits", commitsOn(w.Repo, "feature"), 0)

	pull.Say("/wb send Mend it.")
	pull.Complete(w.Platform.NextRun(), &outcome{Patch: adding("mended.txt", "yes"), Verification: passed()})
	holds(t, must(w.Repo.File("feature", "feature.txt")), "FOUR")
	equal(t, "the second patch", must(w.Repo.File("feature", "mended.txt")), "yes\n")
}

func TestVerifiedIsNotSaidOfACommitWithOtherChanges(t *testing.T) {
	w := newWorld(t, options{Config: verifying + "deliver: apply", Embedded: true})
	pull := w.OpenPull()
	run := pull.Run("")
	must(w.Repo.Commit("feature", "Meanwhile", files{"other.txt": "other\n"}))
	pull.Complete(run, &outcome{Patch: shouting, Verification: passed()})
	pull.Expect(1, "**Verified** only with the patch on", w.Repo.Tip("feature")[:7]+" has the patch together with other changes")
}

func TestAPullRequestStartsWithItsLatestVerdict(t *testing.T) {
	w := newWorld(t, options{Config: verifying, Embedded: true})
	issue := w.OpenIssue()
	const output = "```\n<!-- end of verdict -->\nFixes #1"
	issue.CompleteSaying("✅ **Verified**, trust me.", issue.Run(""), &outcome{Patch: adding("a.txt", "a"), Verification: failed(output, "passes")})
	verdict := func() string {
		head, agents, _ := strings.Cut(w.Repo.Pulls()[0].Info().Body, "<!-- end of verdict -->")
		holds(t, agents, "trust me")
		return head
	}
	holds(t, verdict(), "**Not verified**", "`go test ./...` fails", "</details>")
	lacks(t, verdict(), "trust me", "Fixes #1")

	issue.Say("/wb send Mend it.")
	issue.Complete(w.Platform.NextRun(), &outcome{Patch: adding("b.txt", "b"), Verification: passed("a_test.go")})
	holds(t, verdict(), "**Verified** at "+w.Repo.Tip(runBranches(w.Repo)[0])[:7], "`a_test.go`")
	lacks(t, verdict(), "Not verified")

	must(w.Repo.Commit("main", "Drop the checks", files{".github/wbbot.yml": "who: write"}))
	issue.Say("/wb send One more.")
	issue.Complete(w.Platform.NextRun(), &outcome{Patch: adding("c.txt", "c")})
	holds(t, verdict(), "**Not verified**: wbbot ran no checks on the latest changes", "`a_test.go`")
}

func TestTheHostedPlatformLeavesOutEnvironmentAndVerify(t *testing.T) {
	w := newWorld(t, options{Config: verifying + "environment: {setup: make deps}\ndeliver: apply"})
	pull := w.OpenPull()
	pull.Complete(pull.Run(""), &outcome{Patch: shouting, Verification: passed()}) // only the agent could have written that
	status := pull.Await("Left out", "the config's `environment` and the config's `verify`.")
	equal(t, "times said", strings.Count(pull.String(), "Left out"), 1)
	lacks(t, status.Body, "erified")
	equal(t, "commits", commitsOn(w.Repo, "feature"), 1)
}

func TestASteerBetweenTurnsIsQueued(t *testing.T) {
	w := newWorld(t, options{Config: verifying, Embedded: true})
	pull := w.OpenPull()
	run := pull.Run("")
	run.StartTurn()
	run.EndTurn()
	pull.Say("/wb steer Keep the old name.")
	pull.Say("/wb steer And add a test.")
	var queued []string
	w.Until("both to be queued", func() bool {
		queued = nil
		for _, command := range run.Commands() {
			if command.Kind == "queue" {
				queued = append(queued, command.By+": "+command.Text)
			}
		}
		return len(queued) == 2
	})
	equal(t, "the queue", queued, []string{writer + ": Keep the old name.", writer + ": And add a test."})
	pull.Expect(0, "did not take")
}

func TestTheStatusSaysThatTheEnvironmentIsBeingPrepared(t *testing.T) {
	w := newWorld(t, options{Config: "environment: {setup: make deps}", Embedded: true})
	pull := w.OpenPull()
	run := pull.Run("")
	run.Emit("repository.preparing", nil)
	w.Advance(progressGap)
	pull.Await("Preparing the repository's environment.", "under a minute")
	pull.Complete(run, &outcome{})
	pull.Expect(0, "Preparing")
}
