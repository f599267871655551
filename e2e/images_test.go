package e2e

import (
	"path/filepath"
	"slices"
	"testing"

	"wbbot/internal/localhub/hubtest"
	"wbbot/internal/testenv"
	"wbbot/internal/testenv/wbbottest"
	"wbbot/internal/worker/runtime/container/containertest"
)

// The image has neither opencode nor git, nor even a C library.
func TestDockerWorkbenchGoesFromCommentToCommit(t *testing.T) {
	t.Parallel()
	containertest.Need(t)
	env, model := agentEnv(t)
	registry := containertest.NewRegistry(t)
	registry.Push("base:1", nil)
	hub := hubtest.New(t, hubtest.Options{})
	repo := sampleRepo(hub, "acme/shipping", nil)
	server := wbbottest.Start(t, slices.Concat(env, wbbottest.AppEnv(hub), registry.Env, []string{"WBBOT_CONTAINER_ENGINE=podman", "WBBOT_SANDBOX_HOSTS=" + registry.Host})...)
	hub.SetWebhookURL(server.URL + "/webhooks/github")

	dir := filepath.Join(t.TempDir(), "pricer")
	writeFile(t, filepath.Join(dir, "prompt.md"), "You price things.")
	writeFile(t, filepath.Join(dir, "tariff"), "#!/bin/sh\necho $((490 + 30)) $UNIT\n")
	writeFile(t, filepath.Join(dir, "Dockerfile"), "FROM "+containertest.Domain+"/base:1\nENV UNIT=cents\nCOPY tariff /bin/\nRUN chmod +x /bin/tariff\n")
	writeFile(t, filepath.Join(dir, "workbench.yml"), "spec: 1\nname: pricer\nversion: 1.0.0\nrunner: opencode\nmodel: {id: anthropic/claude-sonnet-5-5}\n"+
		"instructions: prompt.md\ntools: [tariff, opencode]\nruntimes: {docker: {image: {build: Dockerfile}}}\n")
	expect(t, clientOf(server, "author")("push", dir), 0)

	issue := repo.OpenIssue(developer, "No price list", "Please add one.")
	issue.Comment(developer, "/wb run pricer")
	agentAfter(t, model, "Please add one.").Run("tariff >PRICES && git status --short")
	agentAfter(t, model, "?? PRICES").Say("I added the list.")
	await(t, issue, "**Completed**", "I added the list.")
	testenv.Eventually(t, "a pull request", func() bool { return len(repo.Pulls()) > 0 })
	holds(t, must(repo.File(repo.Pulls()[0].Info().Head, "PRICES")), "520 cents")
	if err := server.Stop(); err != nil {
		t.Error(err)
	}
}
