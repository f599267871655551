package mcp_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"wbbot/internal/mcp/mcptest"
)

const someRun = `"wb_k3v9x0q2m7d4h8s1t6z5c0ab"`

// valid holds, for each tool, arguments that pass its checks.
var valid = map[string]string{
	"search": `{"query": "fix"}`, "view": `{"workbench": "acme/fix"}`, "projects": `{}`, "create_project": `{"name": "API"}`, "workers": `{}`,
	"run":  `{"workbench": "acme/fix", "task": "x", "repository": "octocat/hello", "ref": "main"}`,
	"wait": `{"run_id": ` + someRun + `}`, "changes": `{"run_id": ` + someRun + `}`, "send": `{"run_id": ` + someRun + `, "text": "x"}`,
	"answer": `{"run_id": ` + someRun + `, "request_id": "r", "response": "allow"}`, "cancel": `{"run_id": ` + someRun + `}`,
	"runs": `{}`, "sessions": `{}`, "push": `{"name": "a", "manifest": "spec: 0", "instructions": "x"}`,
}

func with(tool, parameter, value string) string {
	var arguments map[string]json.RawMessage
	if err := json.Unmarshal([]byte(valid[tool]), &arguments); err != nil {
		panic(err)
	}
	arguments[parameter] = json.RawMessage(value)
	return mcptest.JSON(arguments)
}

func characters(n int) string { return mcptest.JSON(strings.Repeat("é", n)) }

func TestBadArgumentsAreNamedAndNeverSent(t *testing.T) {
	w := newWorld(t)
	sent := len(w.platform.Requests())
	for place, values := range map[string][]string{
		"search.query": {`""`, characters(121), `7`, `null`}, "search.limit": {`0`, `51`, `1.5`, `"3"`}, "search.runnable": {`"local"`},
		"view.workbench":      {`"fix"`, `"a/b/c"`},
		"create_project.name": {`""`, characters(65)},
		"run.workbench":       {`"fix"`, `{}`, `{"version_id": ""}`, `{"version_id": "v", "name": "n"}`},
		"run.task":            {`""`, characters(100_001)}, "run.repository": {`"hello"`, `null`}, "run.ref": {`null`, `""`},
		"run.branch":      {`"a/b"`, `"wbs_1"`, `"a..b"`, `"a.lock"`, `".a"`, `"é"`, `"` + strings.Repeat("a", 101) + `"`},
		"run.max_minutes": {`0`, `1441`}, "run.session_id": {someRun}, "run.idempotency_key": {`""`, characters(201)},
		"wait.run_id": {`"../profile"`, `null`}, "wait.project": {`"api"`}, "wait.since": {`"x"`}, "wait.after": {`-1`, `1e30`}, "wait.timeout_s": {`0`, `3601`},
		"wait.run_ids":   {`[]`, `["x"]`, `[` + strings.Repeat(someRun+",", 50) + someRun + `]`, `[` + someRun + `]`},
		"changes.run_id": {`null`}, "cancel.run_id": {`""`},
		"send.text": {`""`, characters(100_001)}, "send.mode": {`"shout"`},
		"answer.request_id": {`""`, characters(201)}, "answer.response": {`["Yes"]`, `true`, `null`},
		"runs.status": {`"done"`}, "runs.limit": {`0`, `101`}, "runs.session_id": {`"s"`}, "sessions.limit": {`0`, `101`},
		"push.name": {`"Not A Slug"`}, "push.manifest": {`7`, `"- a list"`, `"a: ["`, `""`, characters(40_000)}, "push.instructions": {`null`},
		"push.files": {`{"a": 1}`, `{"./workbench.yml": "x"}`, `{"instructions.md": "x"}`},
	} {
		tool, parameter, _ := strings.Cut(place, ".")
		for _, value := range values {
			if text := w.Refused(tool, with(tool, parameter, value)).Says(parameter).Text; len(text) > 300 {
				t.Errorf("%s: the error has %d bytes", place, len(text))
			}
		}
	}
	for tool := range valid {
		w.Refused(tool, with(tool, "colour", `"red"`)).Says("unknown parameter", "colour")
	}
	w.Refused("wait", with("wait", "timeout", `5`)).Says("did you mean timeout_s?")
	w.Refused("run", `{"workbench": "acme/fix", "task": "x", "branch": "b"}`).Says("branch needs repository")
	w.Refused("wait", `{"run_ids": [`+someRun+`], "after": 3}`).Says("after goes with run_id")
	w.Refused("wait", `{"run_ids": [`+someRun+`], "since": "mangled"}`).Says("since is not a cursor")
	w.Refused("search", `{"limit": 0}`).Says("query is required", "limit must be an integer from 1 to 50")
	if requests := w.platform.Requests()[sent:]; len(requests) > 0 {
		t.Errorf("the platform got %q", requests)
	}
}

func TestArgumentsAtTheirBoundsArePassedOn(t *testing.T) {
	w := newWorld(t)
	w.platform.AddWorker("desk", true)
	version := w.Call("view", valid["view"]).At("version_id")
	branch := strings.Repeat("b", 100)
	w.Call("run", `{"workbench": {"version_id": %s}, "task": `+characters(100_000)+`, "repository": "octocat/hello", "ref": "v1", "branch": %s,
		"max_minutes": 1440.0, "worker": "desk", "connection": "anthropic", "idempotency_key": `+characters(200)+`, "project": null}`, version, branch).
		Has("worker", "desk").Has("runtime", nil)
	got := w.platform.NextRun().Request
	if sent := fmt.Sprintln(got.Workspace, got.MaxMinutes, got.Worker, got.Connection, len(got.Task), len(got.IdempotencyKey)); sent !=
		"{octocat/hello v1 "+branch+"} 1440 desk anthropic 200000 400\n" {
		t.Errorf("the platform got %s", sent)
	}
}

func TestToolsDescribeThemselves(t *testing.T) {
	w := newWorld(t)
	if got, want := slices.Sorted(maps.Keys(w.Tools)), slices.Sorted(maps.Keys(valid)); !slices.Equal(got, want) {
		t.Fatalf("the tools are %q, want %q", got, want)
	}
	writers := []string{"create_project", "run", "send", "answer", "cancel", "push"}
	for name, tool := range w.Tools {
		if hints := tool.Annotations; hints.ReadOnlyHint == slices.Contains(writers, name) || *hints.DestructiveHint != (name == "cancel") {
			t.Errorf("%s has the hints %s", name, mcptest.JSON(hints))
		}
	}
	for place, want := range map[string]string{
		"search.limit": "10", "search.runnable": "cloud", "wait.after": "0", "wait.timeout_s": "900", "send.mode": "send", "runs.limit": "25", "sessions.limit": "25",
	} {
		tool, parameter, _ := strings.Cut(place, ".")
		if got := gjson.Get(mcptest.JSON(w.Tools[tool].InputSchema), "properties."+parameter+".default").String(); got != want {
			t.Errorf("the default of %s is %q, want %s", place, got, want)
		}
	}
}
