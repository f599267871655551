package e2e

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"wbbot/fixtures"
	"wbbot/internal/localhub"
	"wbbot/internal/localhub/hubtest"
	"wbbot/internal/testenv"
	"wbbot/internal/testenv/wbbottest"
)

var writeRelease = flag.String("write-release", "", "NUMBER=COMMIT: have that commit's binary write testdata/release-NUMBER")

func TestWriteRelease(t *testing.T) {
	number, commit, wanted := strings.Cut(*writeRelease, "=")
	if !wanted {
		t.Skip("needs -write-release NUMBER=COMMIT")
	}
	t.Setenv("WBBOT_TEST_STRICT", "1") // half a fixture is of no use
	commit = git(t, "..", "rev-parse", "--verify", commit+"^{commit}")
	binary := buildCommit(t, commit)
	for _, database := range releaseDatabases {
		t.Run(database, func(t *testing.T) {
			writeReleaseFixture(t, releaseFixture(filepath.Join("testdata", "release-"+number, database)), binary, commit, newReleaseStorage(t, database))
		})
	}
}

func buildCommit(t *testing.T, commit string) (binary string) {
	dir := t.TempDir()
	git(t, "..", "archive", "-o", filepath.Join(dir, "source.tar"), commit)
	expect(t, exec.Command("tar", "-C", dir, "-xf", filepath.Join(dir, "source.tar")), 0)
	binary = filepath.Join(t.TempDir(), "wbbot")
	build := exec.Command("go", "build", "-C", dir, "-buildvcs=false", "-o", binary, "./cmd/wbbot")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	expect(t, build, 0)
	return binary
}

// writeReleaseFixture uses a release as people would, stops it with work under way, and saves what it leaves.
func writeReleaseFixture(t *testing.T, fixture releaseFixture, binary, commit string, storage releaseStorage) {
	env, model := agentEnv(t)
	hub, site := hubtest.New(t, hubtest.Options{}), newReleaseSite(t)
	writeFile(t, filepath.Join(storage.dir, "engine", "worker-1", "name"), "release") // or it is named after the machine
	server := wbbottest.StartBinary(t, binary, slices.Concat(env, storage.env(), site.env(),
		[]string{"WBBOT_GITHUB_URL=" + hub.URL(), "WBBOT_SLOTS=1", "TZ=UTC"})...)
	createApp(t, setupLink.FindString(server.Output()), "acme")

	key := func(args ...string) string {
		return mcpOutput(t, server.Command(append([]string{"key", "create"}, args...)...))
	}
	facts := releaseFacts{
		Commit: commit, AgentKey: key("agent", "--repo", "acme/*"), OutsiderKey: key("outsider", "--repo", "octocat/*"),
		ReaderKey: key("reader", "--repo", releaseRepo, "--scope", "runs:read"),
	}
	client := mcpConnect(t, server, facts.AgentKey)
	for name, script := range map[string]string{
		"stamp":  `echo Stamped. >stamp.txt; echo 'One stamp.' >"$WORKBENCH_OUTPUT_DIR/report.txt"; echo 'I stamped it.'`,
		"choose": `echo Begun. >>before.txt; wbbot ask 'Which carrier?' Post Courier >after.txt; echo 'I chose.'`,
		"count":  `echo 'I counted the parcels.'`,
		"reach":  `wbbot permit network ` + site.host + `; echo 'I may reach it.'`,
	} {
		client.Call("push", `{"name": %s, "manifest": %s, "instructions": %s}`, name, mcpScriptManifest, "set -e\n"+script+"\n")
	}

	const config = ".github/wbbot.yml"
	repo := sampleRepo(hub, releaseRepo, localhub.Files{config: "park_after: 1s\n"})
	useHubIDsBelow(hub, releaseFirstID)
	parked := repo.OpenIssue(developer, "Choose a carrier", "Either will do.")
	parked.Comment(developer, "/wb run choose")
	await(t, parked, "**r1**", "**Parked**", "before.txt")

	due := time.Now().UTC().Add(releaseScheduleDue)
	must(repo.Commit(localhub.DefaultBranch, "Count the parcels yearly", localhub.Files{config: fmt.Sprintf(
		"park_after: 50m\nschedules: [{name: stock, cron: %q, run: count}]\n", due.Format("4 15 2 1 *"))}))

	finished := openPull(repo)
	finished.Comment(developer, "/wb run stamp")
	await(t, finished, "**Completed**", "workbenches/pr-")
	facts.FinishedRun = client.Call("runs", `{"status": "completed"}`).Has("runs.#", 1).At("runs.0.id")
	facts.Patch = mcpRequest(t, http.MethodGet, server.URL+"/v1/runs/"+facts.FinishedRun+"/changes", facts.AgentKey, "")

	paid := repo.OpenIssue(developer, "Look up the tariff", "It is on the carrier's site.")
	paid.Comment(developer, "/wb schedules run stock")
	testenv.Eventually(t, "the schedule's issue", func() bool { return len(repo.Issues()) == 3 })
	schedule := repo.Issues()[2]
	await(t, schedule, "**r1**", "**Completed**")

	// The bot and the engine each remember the host, and each count what their own run cost.
	paid.Comment(developer, "/wb fix")
	model.Next().Run(site.curl())
	await(t, paid, "**q1**", site.host)
	paid.Comment(developer, "/wb allow always")
	agentAfter(t, model, "the tariff").Say("I read it.")
	await(t, paid, "**Completed**", "I read it.")
	run := startReleaseAgent(client, model, site)
	client.Call("answer", `{"run_id": %s, "request_id": %s, "response": "allow_always"}`, run, client.Call("wait", `{"run_id": %s}`, run).At("pending.0.id"))
	agentAfter(t, model, "the tariff").Say("I read it.")
	client.Call("wait", `{"run_id": %s}`, run).Has("status", "completed")

	// This run holds the only slot, so the next one queues.
	_, untidy := fixtures.Sample()
	must(repo.Commit("untidy", "Ship large orders free", untidy))
	waiting := must(repo.OpenPull(localhub.NewPull{Author: developer, Title: "Ship large orders free, again", Head: "untidy"}))
	waiting.Comment(developer, "/wb run acme/code-review")
	await(t, waiting, "**q1**")
	queued := repo.OpenIssue(developer, "Count the parcels", "All of them.")
	queued.Comment(developer, "/wb run count")
	await(t, queued, "**Queued**")
	testenv.Eventually(t, "the queued run, and the last write to GitHub", func() bool {
		_, metrics := fetch(t, server.URL+"/metrics")
		return client.Call("runs", `{"status": "queued"}`).Get("runs.#").Int() == 1 && strings.Contains(metrics, "\nwbbot_github_writes_pending 0\n")
	})
	if err := server.Stop(); err != nil {
		t.Fatal(err)
	}

	facts.Stopped, facts.Cost = time.Now().UTC(), releaseCost(t, server)
	facts.Finished, facts.Parked, facts.Waiting, facts.Queued, facts.Schedule = finished.Number(), parked.Number(), waiting.Number(), queued.Number(), schedule.Number()
	if strings.HasSuffix(facts.Cost, "$0.00") {
		t.Fatal("nothing was spent:", facts.Cost)
	}
	placeholders := releasePlaceholders(hub, site.host)
	placeholders["https://bot.example.com"] = server.URL // only in links, so it is not filled in again
	fixture.save(t, storage, repo, facts, placeholders)
}
