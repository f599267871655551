package e2e

import (
	"strings"
	"testing"

	"wbbot/config"
	"wbbot/internal/localhub"
)

func TestWhatAnEnvironmentLacksIsSaidBeforeAnyModelCall(t *testing.T) {
	t.Parallel()
	const value = "hunter2-hunter2"
	env, model := agentEnv(t)
	hub, server := serveHub(t, append(env, "WBBOT_REPO_SECRETS=UNSET=acme/*,THEIRS=other/*", "WBBOT_SECRET_THEIRS="+value)...)
	repo := sampleRepo(hub, "acme/shipping", nil)
	client := mcpConnect(t, server, mcpOutput(t, server.Command("key", "create", "agent", "--repo", "acme/*")))
	for environment, cause := range map[string]string{
		"{setup: make, secrets: UNSET}":   "UNSET, which has no value",
		"{setup: make, secrets: THEIRS}":  "THEIRS, which is not granted",
		"{setup: make, secrets: UNKNOWN}": "UNKNOWN, which is not granted", // so that a repository cannot tell it from one that is set
		"{image: example.com/dev:3}":      "there is no container engine",
	} {
		must(repo.Commit("main", "Configure", localhub.Files{config.Paths[0]: "environment: " + environment}))
		issue := repo.OpenIssue(developer, "Prices are untested", "")
		issue.Comment(developer, "/wb fix")
		if status := await(t, issue, "**Failed**", cause).Body; strings.Contains(status+server.Output(), value) {
			t.Errorf("the secret is in the log, or in:\n%s", status)
		}
		client.Refused("run", `{"workbench": "acme/fix", "task": "Test them.", "repository": "acme/shipping", "ref": "main"}`).Says(cause)
	}
	if calls := model.Replies(); calls != 0 {
		t.Errorf("the model was called %d times", calls)
	}
}
