package workbenches_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	wb "wbbot/internal/workbenches"
	"wbbot/internal/workbenches/hostedtest"
	"wbbot/internal/workbenches/manifest"
)

func TestAddressMustProtectTheKey(t *testing.T) {
	for address, valid := range map[string]bool{
		"https://api.example.com/": true, "http://127.0.0.1:8080": true, "http://[::1]": true, "http://localhost": true,
		"http://api.example.com": false, "http://localhost.example.com": false, "api.example.com": false, "https://u:p@example.com": false, "": false,
	} {
		equal(t, []any{address, errorOf(wb.NewClient(address, "key")) == nil}, []any{address, valid})
	}
}

func TestKeyGoesNowhereElse(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "patch for [%s]", r.Header.Get("Authorization"))
	}))
	defer elsewhere.Close()
	redirected := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
	})
	equal(t, string(must(redirected.Changes(t.Context(), "run"))), "patch for []")
	failsWith(t, errorOf(redirected.CreateRun(t.Context(), order())), "307")

	echoing := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, `{"error": {"message": "bad %s"}}`, r.Header.Get("Authorization"))
	})
	failsWith(t, errorOf(echoing.Profile(t.Context())), "bad Bearer [redacted]")
}

func TestWritesSurviveFaultsAndHappenOnce(t *testing.T) {
	h := newHosted(t)
	h.server.Outage("POST /v1/runs", 1)
	h.server.LoseReply("POST /v1/runs")
	run := h.start("")
	h.server.LoseReply("POST /commands")
	must(h.Command(t.Context(), run.ID, "key", wb.Queue("more")))
	equal(t, []int{len(h.server.Runs()), len(run.Commands())}, []int{1, 1})

	h.server.LoseReply("POST /v1/projects")
	if err := errorOf(h.CreateProject(t.Context(), "API")); err == nil || wb.IsConflict(err) {
		t.Errorf("a lost reply gave %v", err)
	}
}

func TestOnlyWhatMayPassIsTriedAgain(t *testing.T) {
	h := newHosted(t)
	for refusal, tries := range map[hostedtest.Refusal]int{
		{Status: 502}: 3, {Status: 429}: 3, {Status: 429, RetryAfter: "3600"}: 1, {Status: 403}: 1, {Status: 409, Code: wb.CodeBranchInUse}: 1,
	} {
		before := len(h.server.Requests())
		h.server.Refuse("", tries, refusal)
		err := errorOf(h.CreateRun(t.Context(), order()))
		failure, _ := errors.AsType[*wb.APIError](err)
		equal(t, []any{len(h.server.Requests()) - before, failure.Status, failure.Code}, []any{tries, refusal.Status, refusal.Code})
		equal(t, wb.RetryAfter(err) == time.Hour, refusal.RetryAfter != "")
	}
}

func TestOwnRunDoesWithoutItsBranch(t *testing.T) {
	h := newHosted(t)
	h.server.RefuseBranch()
	request := order()
	request.Workspace = &wb.Workspace{Repository: "acme/app", Ref: "main", Branch: "pr-1"}
	equal(t, wb.IsRefusal(errorOf(h.CreateRun(t.Context(), request))), true)
	must(h.CreateOwnRun(t.Context(), request))
	sent := h.server.NextRun().Request.Workspace
	equal(t, []string{sent.Ref, sent.Branch, request.Workspace.Branch}, []string{"main", "", "pr-1"})
}

func TestRegistry(t *testing.T) {
	h, ctx := newHosted(t), t.Context()
	pkg := manifest.Package{Format: 1, Files: []manifest.Entry{
		{Path: manifest.File, Content: []byte("version: 1.0.0\nrunner: opencode\nruntimes: {local: {}}")}, {Path: "a", Content: []byte{0}, Executable: true},
	}}
	pushed, resolved := must(h.Push(ctx, "mine", pkg)), must(h.Resolve(ctx, hostedtest.Org, "mine", ""))
	equal(t, []string{pushed.Version.Digest, pushed.Workbench.Visibility}, []string{resolved.Version.Digest, "private"})
	equal(t, must(h.Package(ctx, resolved.Version)), pkg)
	equal(t, wb.IsConflict(errorOf(h.Push(ctx, "mine", pkg))), true)

	old := must(h.Resolve(ctx, "acme", "fix", "1.0.0")).Version
	equal(t, errors.Is(errorOf(h.Package(ctx, old)), wb.ErrNoPackage), true)
	request := order()
	request.Workbench = wb.Selector{VersionID: old.ID}
	equal(t, must(h.CreateRun(ctx, request)).Version.Version, "1.0.0")

	sandboxed := map[string]bool{}
	for _, listing := range must(h.Search(ctx, "")) {
		sandboxed[listing.Reference()] = listing.IsSandboxed()
	}
	equal(t, sandboxed, map[string]bool{"acme/fix": true, hostedtest.Org + "/mine": false})
}

func TestListsAreFilteredWhereThePlatformDoesNot(t *testing.T) {
	h, ctx := newHosted(t), t.Context()
	must(h.CreateProject(ctx, "My API"))
	done, failed, outside, waiting := h.start("my-api"), h.start("my-api"), h.start(""), h.start("My API")
	done.Usage(1, 2, 0.5)
	done.Say("All done.")
	done.Complete(nil)
	failed.Fail("no", nil)
	outside.Complete(nil)
	waiting.Ask(hostedtest.Question{Text: "Why?"})
	record := must(h.Run(ctx, done.ID))
	equal(t, []any{*record.FinalResponse, *record.Usage.CostUSD}, []any{"All done.", 0.5})

	for filter, want := range map[wb.RunFilter][]string{
		{}:                            {waiting.ID, outside.ID, failed.ID, done.ID},
		{Project: "My API"}:           {waiting.ID, failed.ID, done.ID},
		{Status: wb.StatusCompleted}:  {outside.ID, done.ID},
		{View: wb.ViewNeedsInput}:     {waiting.ID},
		{SessionID: record.SessionID}: {done.ID},
	} {
		var got []string
		for cursor := new(""); cursor != nil; {
			page := must(h.Runs(ctx, filter, wb.Page{Limit: 1, Cursor: *cursor}))
			for _, run := range page.Runs {
				got = append(got, run.ID)
			}
			cursor = page.Next
		}
		equal(t, got, want)
	}
	equal(t, len(must(h.ListSessions(ctx, "my-api", wb.Page{})).Sessions), 3)
	equal(t, *must(h.Projects(ctx))[0].Counts, wb.ProjectCounts{NeedsYou: 1, Done: 1, Failed: 1})

	h.server.AddWorker("desk", false)
	request := order()
	request.Worker = must(h.Workers(ctx))[0].Slug
	failsWith(t, errorOf(h.CreateRun(ctx, request)), "not connected")
}
