package mcp_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"wbbot/internal/workbenches"
	"wbbot/internal/workbenches/hostedtest"
	"wbbot/internal/workbenches/manifest"
)

const agentManifest = `spec: 1 # the newer one
version: 1.0.0
runner: opencode
model: {id: lab/model-1}
runtimes:
  e2b: {image: base}
  docker: {image: base}`

func (w *world) stored(name string) manifest.Package {
	client := must(workbenches.NewClient(w.platform.URL, w.platform.Key))
	return must(client.Package(w.Context(), must(client.Resolve(w.Context(), hostedtest.Org, name, "")).Version))
}

func TestManifestsAsPeopleWriteThem(t *testing.T) {
	w := newWorld(t)
	const object = `{"spec": 1, "version": "1.0.0", "runner": "opencode", "model": {"id": "lab/model-1"},
		"runtimes": {"e2b": {"image": "base"}, "docker": {"image": "base"}}}`
	for name, written := range map[string]string{
		"plain":    fmt.Sprintf("%q", agentManifest),
		"windows":  fmt.Sprintf("%q", "\ufeff"+strings.ReplaceAll(agentManifest+"\n", "\n", "\r\n")),
		"indented": fmt.Sprintf("%q", "\n  "+strings.ReplaceAll(agentManifest, "\n", "\n  ")),
		"document": fmt.Sprintf("%q", "---\n"+agentManifest+"\n# the end"),
		"true":     fmt.Sprintf("%q", agentManifest),
		"json":     fmt.Sprintf("%q", object),
		"flow":     fmt.Sprintf("%q", "# a {comment}\n"+object),
		"object":   object,
	} {
		w.Call("push", `{"name": %s, "manifest": `+written+`, "instructions": "Be brief."}`, name)
		m, err := manifest.Load(w.stored(name))
		if err != nil || m.Name != name || m.Instructions != "instructions.md" || !slices.Equal(m.RuntimeNames(), []string{"e2b", "docker"}) {
			t.Errorf("%s: %+v, %v", name, m, err)
		}
	}
	if source, _ := w.stored("plain").File(manifest.File); !strings.HasPrefix(string(source), agentManifest) {
		t.Errorf("the manifest was rewritten:\n%s", source)
	}
}

func TestTextInAManifestObjectStaysText(t *testing.T) {
	w := newWorld(t)
	for i, description := range []string{"a: b # c", "<é> & 😀", "two\nlines", "null", "1.0", `"quoted" \ it's`, "- x", "*star", "tab\there", "? x", " padded "} {
		name := fmt.Sprint("w", i)
		w.Call("push", `{"name": %s, "instructions": "x", "manifest": {"spec": 1, "version": "1.0.0", "runner": "pi", "model": {"id": "lab/m"},
			"runtimes": {"local": {}}, "description": %s}}`, name, description)
		w.Call("view", `{"workbench": %s}`, hostedtest.Org+"/"+name).Has("note", nil).Has("description", description)
	}
}

func TestViewShowsAllThatWasPushed(t *testing.T) {
	w := newWorld(t)
	w.Call("push", `{"name": "full", "manifest": %s, "instructions": "Be brief.", "files": {"skills/review/SKILL.md": %s}}`, agentManifest+`
instructions: ./docs/prompt.md
skills: [skills/review]
tools: [git]
mcps: [{name: docs, url: "https://example.com/mcp"}]
env: {TOKEN: {}, EXTRA: {required: false}}
workspaces: {notes: {}}
requirements: {cpu: 2}`, "---\nname: review\ndescription: Reviews.\n---\n")
	w.Call("view", `{"workbench": "example-org/full"}`).Has("skills", []string{"review"}).Has("tools", []string{"git"}).Has("mcps", []string{"docs"}).
		Has("env", []string{"EXTRA", "TOKEN"}).Has("required_env", []string{"TOKEN"}).Has("workspaces", []string{"notes"}).
		Has("requirements.cpu", 2).Has("runtime", "e2b").Has("sandboxed", true).Has("model", "lab/model-1").Says("Required secrets: TOKEN")
	if text, _ := w.stored("full").File("docs/prompt.md"); string(text) != "Be brief." {
		t.Errorf("the instructions are %q", text)
	}
	w.Call("view", `{"workbench": "acme/fix"}`).Has("runner", "opencode").Has("visibility", "public").Says("the lists are unknown")
}

func TestSearchFiltersAndCuts(t *testing.T) {
	w := newWorld(t)
	for i := range 12 {
		w.platform.Register(fmt.Sprint("acme/tool-", i))
	}
	w.Call("push", `{"name": "tool-here", "instructions": "x", "manifest": "{spec: 0, version: 1.0.0, runner: pi, runtime: local}"}`)
	w.Call("search", `{"query": "tool"}`).Has("workbenches.#", 10).Has("workbenches.0.slug", "acme/tool-11").Says(`runnable "any"`)
	w.Call("search", `{"query": "tool", "runnable": "any", "limit": 1}`).Has("workbenches.#.slug", []string{"example-org/tool-here"}).Has("workbenches.0.sandboxed", false)
	w.Call("search", `{"query": "nothing"}`).Has("workbenches", []string{})
}

func TestListsAreFilledWhereFiltersAreIgnored(t *testing.T) {
	w := newWorld(t)
	w.Call("create_project", `{"name": "API"}`)
	var ours []string
	for range 3 {
		ours = slices.Insert(ours, 0, w.start("api").ID)
		w.start("")
		w.start("")
	}
	first := w.Call("runs", `{"project": "API", "limit": 2}`).Has("runs.#.id", ours[:2])
	w.Call("runs", `{"project": "API", "limit": 2, "cursor": %s}`, first.At("next")).Has("runs.#.id", ours[2:]).Has("next", nil)
	w.Call("sessions", `{"project": "api", "limit": 3}`).Has("sessions.#.latest_run_id", ours)
}

func TestChanges(t *testing.T) {
	w := newWorld(t)
	changes := `{"run_id": %s}`
	long := "diff --git a/b.txt b/b.txt\nnew file mode 100644\n--- /dev/null\n+++ b/b.txt\n@@ -0,0 +1,9000 @@\n" + strings.Repeat("+é😀\n", 9000) +
		"diff --git a/logo.png b/logo.png\nindex 1111111..2222222 100644\nBinary files a/logo.png and b/logo.png differ\n"
	run := w.start("")
	w.Refused("changes", changes, run.ID).Says("call wait first")
	run.Complete(&hostedtest.Outcome{Patch: patch + long})
	w.Call("changes", changes, run.ID).Has("added", 9002).Has("removed", 1).Has("files.#.path", []string{"a.txt", "b.txt", "logo.png"}).
		Has("files.2.binary", true).Has("clipped", true).Has("diff", string([]rune(patch + long)[:20_000])).Says("/v1/runs/" + run.ID + "/changes")

	for _, outcome := range []*hostedtest.Outcome{nil, {}} {
		run = w.start("")
		run.Complete(outcome)
		w.Call("changes", changes, run.ID).Has("files", []string{}).Has("diff", "").Has("clipped", false)
	}
	run = w.start("")
	run.Complete(&hostedtest.Outcome{Warnings: []string{"changes_too_large"}})
	w.Refused("changes", changes, run.ID).Says("over 10 MB")
}

func TestAnswers(t *testing.T) {
	w := newWorld(t)
	run := w.start("")
	const answer = `{"run_id": %s, "request_id": %s, "response": %s}`
	id := run.Ask(hostedtest.Question{Text: "Which?", Options: []string{"A", "B"}, Multiple: true}, hostedtest.Question{Text: "Why?", Custom: true})
	w.Refused("answer", answer, run.ID, id, "A").Says("response", "2 questions")
	w.Refused("answer", answer, run.ID, id, [][]string{{"C"}, {"So."}}).Says("response", `"A" "B"`)
	w.Refused("answer", answer, run.ID, "another", "A").Says("request_id", "call wait")
	w.Call("answer", answer, run.ID, id, `[["A", "B"], ["So."]]`).Has("status", "delivered")
	w.Call("answer", answer, run.ID, run.Ask(hostedtest.Question{Text: "Title?", Custom: true}), "[draft] Fix")
	w.Call("answer", answer, run.ID, run.RequestPermission("edit", nil), "deny")
	var got []string
	for _, command := range run.Commands() {
		got = append(got, fmt.Sprintf("%q%s", command.Answers, command.Decision))
	}
	if want := []string{`[["A" "B"] ["So."]]`, `[["[draft] Fix"]]`, `[]reject`}; !slices.Equal(got, want) {
		t.Errorf("the run got %s, want %s", got, want)
	}
}

func TestMessages(t *testing.T) {
	w := newWorld(t)
	run := w.start("")
	run.StartTurn()
	w.Call("send", `{"run_id": %s, "text": "Go left.", "mode": "steer"}`, run.ID).Has("status", "delivered").Has("kind", "steer")
	run.EndTurn()
	w.Refused("send", `{"run_id": %s, "text": "Go right.", "mode": "steer"}`, run.ID).Has("reason", "turn_idle").Says("mode queue")
	w.Call("send", `{"run_id": %s, "text": "Go on."}`, run.ID).Has("status", "delivered").Has("kind", "send")
}

func TestRefusalsSayWhatToDo(t *testing.T) {
	w := newWorld(t)
	w.platform.AddWorker("desk", false)
	w.Refused("run", `{"workbench": "acme/fix", "task": "x", "worker": "desk"}`).Says("not connected", "Call workers")
	w.platform.Refuse("GET /v1/projects", 1, hostedtest.Refusal{Status: http.StatusForbidden})
	w.Refused("projects", `{}`).Says("403", "Ask your user for a key")
	w.platform.Outage("GET /v1/workers", 3)
	w.Refused("workers", `{}`).Says("503", "Try again")
	w.platform.LoseReply("POST /v1/runs")
	w.Call("run", `{"workbench": "acme/fix", "task": "x"}`)
	if runs := w.platform.Runs(); len(runs) != 1 {
		t.Errorf("a lost reply led to %d runs", len(runs))
	}
}
