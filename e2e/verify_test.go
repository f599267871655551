package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"wbbot/config"
	"wbbot/internal/localhub"
	"wbbot/internal/localhub/hubtest"
	"wbbot/internal/testenv/wbbottest"
)

func TestTryUsesTheEnvironmentAndChecksOfTheFolder(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	dir := mcpRepository(t) // its last commit adds a space at the end of a line, which the default Workbench removes
	writeFile(t, filepath.Join(dir, config.Paths[0]), `
environment:
  vars: {WANTED: hello}
  secrets: [TOKEN]
  setup: test -n "$TOKEN" && echo "$WANTED" >~/wanted
verify: [cmp ~/wanted notes.txt]
`)
	env := []string{"WBBOT_SECRET_TOKEN=hunter2-hunter2"}
	expect(t, try(t, "", env, "--repo", dir), 1, "TOKEN, which is not granted")
	expect(t, try(t, "", append(env, "WBBOT_REPO_SECRETS=TOKEN=acme/*"), "--repo", dir), 0, "as it is in your folder", "✅ **Verified**", "Applied r1")
}

func TestAPublishedPullRequestHasItsLatestVerdict(t *testing.T) {
	t.Parallel()
	hub := hubtest.New(t, hubtest.Options{})
	repo := must(hub.CreateRepo("octocat/hello", localhub.Files{"colour.txt": "white\n", config.Paths[0]: "verify: grep -v red colour.txt"}))
	server, key := mcpServe(t, append(wbbottest.AppEnv(hub), "WBBOT_OWNERS=octocat")...)
	client := mcpConnect(t, server, key)
	for _, step := range []struct {
		colour, ref, verdict string
		verified             bool
	}{{"red", "main", "❌ **Not verified** at ", false}, {"blue", "workbenches/paint", "✅ **Verified** at ", true}} {
		client.Call("push", `{"name": %s, "manifest": %s, "instructions": %s}`, step.colour, mcpScriptManifest,
			"echo "+step.colour+` >colour.txt; printf 'Paint\n\nThe tests pass.' >"$WORKBENCH_OUTPUT_DIR/pull-request.md"`)
		id := client.Call("run", `{"workbench": %s, "task": "Paint.", "repository": "octocat/hello", "ref": %s, "branch": "paint"}`, "local/"+step.colour, step.ref).At("run_id")
		client.Call("wait", `{"run_id": %s}`, id).Has("verification.verified", step.verified).Has("pull_request.number", 1)
		body := repo.Pulls()[0].Info().Body
		if holds(t, body, step.verdict+repo.Tip("workbenches/paint")[:7], "The tests pass."); strings.Count(body, "erified**") != 1 {
			t.Errorf("the body has more than one verdict:\n%s", body)
		}
	}
}
