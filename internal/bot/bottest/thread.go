package bottest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"wbbot/internal/localhub"
	"wbbot/internal/workbenches/hostedtest"
)

// MainGo is main.go on the default branch.
const MainGo = "package main\n\nfunc main() {\n\tprintln(\"hello\")\n}\n"

// Feature is the file that [World.OpenPull] adds, as feature.txt on the branch "feature".
const Feature = "one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\n"

// Thread is an issue or a pull request, as a test talks to it.
type Thread struct {
	*localhub.Thread
	w *World
}

// Watch wraps a thread of the hub's.
func (w *World) Watch(t *localhub.Thread) Thread { return Thread{t, w} }

// OpenPull opens a pull request as [Writer].
func (w *World) OpenPull() Thread { return w.OpenPullFrom("feature") }

// OpenPullFrom is [World.OpenPull] from another branch.
func (w *World) OpenPullFrom(branch string) Thread {
	Must(w.Repo.Commit(branch, "Add a feature", localhub.Files{"feature.txt": Feature}))
	return w.Watch(Must(w.Repo.OpenPull(localhub.NewPull{Author: Writer, Title: "Add a feature", Body: "It counts.", Head: branch})))
}

// OpenFork opens a pull request from the main branch of a stranger's fork.
func (w *World) OpenFork() (Thread, *localhub.Repo) {
	fork := Must(w.Repo.Fork("stranger"))
	Must(fork.Commit("main", "Add a feature", localhub.Files{"feature.txt": Feature}))
	pull := Must(w.Repo.OpenPull(localhub.NewPull{Author: "stranger", Title: "From a fork", Head: "main", From: fork}))
	w.Advance(5 * time.Second)
	return w.Watch(pull), fork
}

// OpenIssue opens an issue as [Writer].
func (w *World) OpenIssue() Thread {
	return w.Watch(w.Repo.OpenIssue(Writer, "Greet by name", "It only says hello."))
}

// Say comments as [Writer], and waits until the bot has dealt with it.
func (t Thread) Say(body string) localhub.Comment { return t.SayAs(Writer, body) }

// SayAs is [Thread.Say] for someone else.
func (t Thread) SayAs(login, body string) localhub.Comment {
	t.w.t.Helper()
	id := t.Comment(login, body).ID
	t.w.Settle()
	return t.ByID(id)
}

// ByID returns a comment as it is now.
func (t Thread) ByID(id int64) localhub.Comment {
	comments := t.Comments()
	return comments[slices.IndexFunc(comments, func(c localhub.Comment) bool { return c.ID == id })]
}

// Run starts [Workbench] with more words, and returns the run at the platform.
func (t Thread) Run(more string) *hostedtest.Run {
	t.w.t.Helper()
	t.Say(strings.TrimSpace("/wb run " + Workbench + " " + more))
	return t.w.Platform.NextRun()
}

// Finish is a whole run that ends with a patch, up to its status comment's last edit.
func (t Thread) Finish(more, patch string) *hostedtest.Run {
	t.w.t.Helper()
	run := t.Run(more)
	t.Complete(run, &hostedtest.Outcome{Patch: patch})
	return run
}

// Complete ends a run well, and waits until the thread shows it.
func (t Thread) Complete(run *hostedtest.Run, outcome *hostedtest.Outcome) {
	t.w.t.Helper()
	t.CompleteSaying("Done.", run, outcome)
}

// CompleteSaying is [Thread.Complete] with a result of the test's choosing.
func (t Thread) CompleteSaying(result string, run *hostedtest.Run, outcome *hostedtest.Outcome) {
	t.w.t.Helper()
	before := len(t.Said("**Completed**"))
	run.Say(result)
	run.Usage(100, 20, 0.25)
	run.Complete(outcome)
	t.w.Until("the run's result", func() bool { return len(t.Said("**Completed**")) > before })
	t.w.Settle()
}

// Said returns the bot's comments that hold all of parts.
func (t Thread) Said(parts ...string) []localhub.Comment {
	return slices.DeleteFunc(t.Comments(), func(c localhub.Comment) bool {
		return !c.ByApp() || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(c.Body, part) })
	})
}

// Await waits for a comment of the bot's that holds all of parts, and returns the newest.
func (t Thread) Await(parts ...string) localhub.Comment {
	t.w.t.Helper()
	defer func() {
		if t.w.t.Failed() {
			t.w.t.Log(t)
		}
	}()
	var found []localhub.Comment
	t.w.Until(fmt.Sprintf("a comment with %q", parts), func() bool {
		found = t.Said(parts...)
		return len(found) > 0
	})
	return found[len(found)-1]
}

// Expect fails the test unless exactly n of the bot's comments hold all of parts right now.
func (t Thread) Expect(n int, parts ...string) {
	t.w.t.Helper()
	if got := len(t.Said(parts...)); got != n {
		t.w.t.Fatalf("%d of the bot's comments hold %q, want %d:\n%s", got, parts, n, t)
	}
}

func (t Thread) String() string {
	var all strings.Builder
	for _, c := range t.Comments() {
		fmt.Fprintf(&all, "--- %s:\n%.3000s\n", c.User, c.Body)
	}
	return all.String()
}

// Adding is a patch that adds a file of one line.
func Adding(path, line string) string {
	return fmt.Sprintf("diff --git a/%s b/%[1]s\nnew file mode 100644\n--- /dev/null\n+++ b/%[1]s\n@@ -0,0 +1 @@\n+%s\n", path, line)
}

// Shouting is a patch that turns line four of [Feature] into FOUR.
const Shouting = "diff --git a/feature.txt b/feature.txt\n--- a/feature.txt\n+++ b/feature.txt\n" +
	"@@ -2,5 +2,5 @@\n two\n three\n-four\n+FOUR\n five\n six\n"
