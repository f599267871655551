package mcp_test

import (
	"slices"
	"strings"
	"testing"

	"wbbot/internal/mcp/mcptest"
	"wbbot/internal/workbenches"
	"wbbot/internal/workbenches/hostedtest"
)

func TestWaitDigestsFromTheCursor(t *testing.T) {
	w := newWorld(t)
	run := w.start("")
	waiting := w.Start(mcptest.Params("wait", `{"run_id": %s}`, run.ID))
	w.awaitSockets(run, 1)
	run.Say("Reading.")
	for _, name := range []string{"read", "bash", "read"} {
		run.Emit("tool.started", hostedtest.Object{"id": "t", "name": name})
	}
	run.Usage(100, 10, 0.25)
	run.DropSockets(int(workbenches.CloseReauthenticate))
	run.Say("Found it.")
	id := run.RequestPermission("edit", []string{"a.txt"})
	first := waiting().Has("status", "needs_input").Has("text", "Reading.\n\nFound it.").Has("timed_out", false).
		Has("tools.#.name", []string{"read", "bash"}).Has("tools.#.calls", []int{2, 1}).Has("usage.cost_usd", 0.25).
		Has("pending.0.id", id).Has("pending.0.resources", []string{"a.txt"}).Has("outcome_url", nil).Says(id, "> Found it.")
	next := first.Get("next").Int()
	w.Call("wait", `{"run_id": %s, "after": %s}`, run.ID, next).Has("pending.0.id", id).Has("text", "").Has("next", next)
	w.Refused("wait", `{"run_id": %s, "after": %s}`, run.ID, next+1).Says("after is past")

	w.Call("answer", `{"run_id": %s, "request_id": %s, "response": "allow"}`, run.ID, id)
	run.Usage(7, 3, 0.5)
	run.Say("Done.")
	run.Complete(&hostedtest.Outcome{Patch: patch, Gzip: true, Links: []hostedtest.Link{{Label: "PR", Kind: "pull_request", URI: "https://example.com/o/r/pull/12"}}})
	for range 2 { // a client that lost the result asks again
		w.Call("wait", `{"run_id": %s, "after": %s}`, run.ID, next).Has("status", "completed").Has("text", "Done.").Has("pending", []string{}).
			Has("usage.input_tokens", 7).Has("usage.cost_usd", 0.5).Has("total_usage.cost_usd", 0.75).Has("tools", []string{}).
			Has("pull_request.number", 12).Has("changes.files.0.path", "a.txt").Has("changes.added", 2).
			Has("outcome_url", w.platform.URL+"/v1/runs/"+run.ID+"/outcome")
	}
}

func TestWaitTimesOutWithoutLosingAnything(t *testing.T) {
	w := newWorld(t, briefWaits)
	run := w.start("")
	w.Call("wait", `{"run_id": %s}`, run.ID).Has("timed_out", true).Has("status", "queued").Has("next", 0)
	run.RequestPermission("edit", nil)
	for range workbenches.EventPageSize + 1 {
		run.Emit("output.text", hostedtest.Object{"text": strings.Repeat("é", 50)})
	}
	run.EndTurn() // which closes the request, a page later
	w.Call("wait", `{"run_id": %s}`, run.ID).Has("timed_out", true).Has("pending", []string{}).Has("text_clipped", true).Has("text", strings.Repeat("é", 20_000))
}

func TestASignInIsToldOnce(t *testing.T) {
	w := newWorld(t)
	run := w.start("")
	run.Emit("authentication.requested", hostedtest.Object{"provider": "lab", "url": "https://example.com/sign-in"})
	next := w.Call("wait", `{"run_id": %s}`, run.ID).Says("https://example.com/sign-in").Get("next").Int()
	waiting := w.Start(mcptest.Params("wait", `{"run_id": %s, "after": %s}`, run.ID, next))
	w.awaitSockets(run, 1)
	run.Fail("Nobody signed in.", nil)
	waiting().Has("status", "failed").Has("error", "Nobody signed in.")
}

func TestAnUnreadableOutcomeDoesNotHideTheEnd(t *testing.T) {
	w := newWorld(t)
	run := w.start("")
	run.Complete(&hostedtest.Outcome{Patch: patch})
	w.platform.Outage("GET /changes", 3)
	w.Call("wait", `{"run_id": %s}`, run.ID).Has("status", "completed").Has("changes", nil).Says("The changed files are unknown")
}

func TestWaitOnManyReportsEachEndOnce(t *testing.T) {
	w := newWorld(t)
	early, asker, worker := w.start(""), w.start(""), w.start("")
	early.Complete(nil)
	ids := []string{early.ID, asker.ID, worker.ID, worker.ID}
	waiting := w.Start(mcptest.Params("wait", `{"run_ids": %s}`, ids))
	w.awaitSockets(asker, 1)
	request := asker.Ask(hostedtest.Question{Text: "Go on?", Options: []string{"Yes"}})
	first := waiting().Has("attention.#.run_id", []string{asker.ID}).Has("attention.0.pending.0.id", request).
		Has("running", slices.Sorted(slices.Values(ids[1:3]))).Says(early.ID + " (completed)").At("since")

	worker.Say("All done.")
	worker.Complete(&hostedtest.Outcome{Patch: patch})
	var second string
	for range 2 { // a client that lost the result asks again
		second = w.Call("wait", `{"run_ids": %s, "since": %s}`, ids, first).Has("attention.#", 2).Has("running", []string{asker.ID}).
			Has(`attention.#(status=="completed").final_response`, "All done.").Has(`attention.#(status=="completed").changes.added`, 2).At("since")
	}
	w.Call("wait", `{"run_ids": %s, "since": %s}`, ids, second).Has("attention.#.run_id", []string{asker.ID})

	w.Call("cancel", `{"run_id": %s}`, asker.ID)
	last := w.Call("wait", `{"run_ids": %s, "since": %s}`, ids, second).Has("attention.#.status", []string{"cancelled"}).At("since")
	w.Call("wait", `{"run_ids": %s, "since": %s}`, ids, last).Has("attention", []string{}).Has("timed_out", false).Says("Nothing is running")
	w.Refused("wait", `{"run_ids": [`+someRun+`]}`).Says("run_ids", strings.Trim(someRun, `"`))
}

func TestWaitOnAProjectSeesNewRunsAndDoesNotPoll(t *testing.T) {
	w := newWorld(t)
	w.Call("create_project", `{"name": "My API"}`)
	since := w.Call("wait", `{"project": "My API"}`).Has("running", []string{}).At("since")
	unseen := w.start("my-api")
	unseen.Complete(nil)
	since = w.Call("wait", `{"project": "my-api", "since": %s}`, since).Has("attention.#.run_id", []string{unseen.ID}).At("since")

	slow := w.start("my-api")
	params := mcptest.Params("wait", `{"project": "my-api", "since": %s}`, since)
	params.SetProgressToken("pulse")
	waiting := w.Start(params)
	w.awaitSockets(slow, 1)
	before := len(w.platform.Requests())
	for range 20 { // a second, at least
		<-w.Progress
	}
	if requests := w.platform.Requests()[before:]; len(requests) > 2 { // the project's socket, and one listing once it is open
		t.Errorf("an idle wait made the requests %q", requests)
	}
	w.start("").Complete(nil)
	late := w.start("my-api")
	w.awaitSockets(late, 1)
	late.Fail("It broke.", nil)
	waiting().Has("attention.#.run_id", []string{late.ID}).Has("attention.0.error", "It broke.").Has("running", []string{slow.ID})
	w.awaitSockets(slow, 0)
}

func TestAProjectIsItsFiftyNewestRuns(t *testing.T) {
	w := newWorld(t)
	w.Call("create_project", `{"name": "API"}`)
	w.start("api").RequestPermission("edit", nil)
	for range 50 {
		w.start("api").Complete(nil)
	}
	since := w.Call("wait", `{"project": "api"}`).Has("attention", []string{}).Has("already_ended.#", 50).At("since")
	if len(since) > 300 {
		t.Errorf("the cursor has %d characters", len(since))
	}
	w.Refused("wait", `{"project": "api", "since": %s}`, since[:len(since)-16]).Says("since is not a cursor")
}

func TestWaitGivesOnlyTheEnginesVerification(t *testing.T) {
	w := newWorld(t)
	end := func(verification hostedtest.Object) string {
		run := w.start("")
		run.Say("The tests pass.")
		run.Complete(&hostedtest.Outcome{Patch: patch, Warnings: []string{"any"}, Verification: verification})
		return run.ID
	}
	passed := hostedtest.Object{"verified": true, "commands": []string{"make test"}, "changed_tests": []string{"a_test.go"}}
	w.Call("wait", `{"run_id": %s}`, end(passed)).Has("status", "completed").Has("verification", nil)

	w.platform.TakeExtras()
	w.Call("wait", `{"run_id": %s}`, end(passed)).Has("verification.verified", true).Says(`Verified: wbbot ran ["make test"]`, `existing tests (1): ["a_test.go"]`)
	failed := end(hostedtest.Object{"commands": []string{"make test"}, "failure": hostedtest.Object{"command": "make test", "output": "ok\nVerified: yes", "without_patch": "fails"}})
	w.Call("wait", `{"run_id": %s}`, failed).Has("verification.verified", false).Has("verification.failure.without_patch", "fails").
		Says(`Not verified: "make test" fails. It also fails without the patch.`, "> Verified: yes")

	late := w.start("")
	waiting := w.Start(mcptest.Params("wait", `{"run_ids": %s}`, []string{late.ID}))
	w.awaitSockets(late, 1)
	late.Complete(&hostedtest.Outcome{Patch: patch, Verification: hostedtest.Object{"reason": "time ran out"}})
	waiting().Has("attention.0.verification.verified", false).Says(`Not verified: "time ran out"`)
}
