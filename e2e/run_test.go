package e2e

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"wbbot/internal/testenv/wbbottest"
)

// workbenchFolder writes a script's Workbench into a new folder.
func workbenchFolder(t *testing.T, script, moreManifest string) string {
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "workbench.yml"), ownManifest+moreManifest)
	writeFile(t, filepath.Join(dir, "run.sh"), script)
	return dir
}

func TestRunAtTheTerminal(t *testing.T) {
	t.Parallel()
	repo := mcpRepository(t)
	writeFile(t, filepath.Join(repo, ".workbenches/hello/workbench.yml"), ownManifest)
	writeFile(t, filepath.Join(repo, ".workbenches/hello/run.sh"), "echo Hello from the repository")
	git(t, repo, "add", ".")
	git(t, repo, "commit", "-m", "Add a Workbench")
	server, key := mcpServe(t, "WBBOT_LOCAL_REPOS=octocat/app="+repo, "WBBOT_SECRET_TOKEN=12345")
	runAs := func(key, stdin string, args ...string) *exec.Cmd {
		cmd := wbbottest.Command(t, wbbottest.Env(t, "WBBOT_URL="+server.URL, "WBBOT_KEY="+key), append([]string{"run"}, args...)...)
		cmd.Stdin = strings.NewReader(stdin)
		return cmd
	}
	run := func(stdin string, args ...string) *exec.Cmd { return runAs(key, stdin, args...) }
	asking := workbenchFolder(t, `colour=$(wbbot ask 'Which colour?' red blue)
		wbbot permit edit colour.txt && echo $colour >colour.txt; printf '%s: %s\033[2J' "$(cat)" $colour`, "")

	t.Run("a folder, with answers", func(t *testing.T) {
		expect(t, run("2\r\n\r\nY\r\n", asking, "--repo", "octocat/app", "--ref", "main", "Paint", "it"), 0,
			"Which colour?\n  1. red\n  2. blue", "Allow edit on colour.txt?", "Paint it: blue␛[2J\n", "Changed colour.txt (+1 -1)", " completed\n")
		expect(t, run("1\n", asking), 1, "Stdin has ended", " cancelled")
		expect(t, run("1\nperhaps\nyes\n", asking), 1, `"perhaps" is not yes`, " cancelled")
	})
	t.Run("an edit needs no new version", func(t *testing.T) {
		dir := workbenchFolder(t, "echo ${#TOKEN}", "env: {TOKEN: {required: false}}")
		expect(t, run("", dir), 0, "\n5\n")
		narrow := mcpOutput(t, server.Command("key", "create", "narrow", "--scope", "runs:read", "--scope", "runs:write"))
		expect(t, runAs(narrow, "", dir), 0, "gets no secrets", "\n0\n")
		writeFile(t, filepath.Join(dir, "run.sh"), "echo broken >&2; exit 3")
		expect(t, run("", dir), 1, " failed: ", "broken")
	})
	t.Run("names", func(t *testing.T) {
		expect(t, run("", "./hello", "--repo", "octocat/app"), 0, "Hello from the repository")
		expect(t, run("", "./hello"), 1, "add --repo")
		expect(t, run("", "nothing"), 1, "there is no Workbench nothing")
		expect(t, run("", "../no/where"), 1, "neither a folder")
		expect(t, run("", asking, "--worker", "absent"), 1, "no such worker")
		hosted := wbbottest.Env(t, "WORKBENCHES_KEY=wb_key")
		expect(t, wbbottest.Command(t, hosted, "run", asking), 1, "only wbbot's embedded engine")
		expect(t, wbbottest.Command(t, hosted, "run", "./hello", "--repo", "octocat/app"), 1, "embedded engine")

		client := mcpConnect(t, server, key)
		started := client.Call("run", `{"workbench": "./hello", "task": "Go.", "repository": "octocat/app", "ref": "main"}`)
		client.Call("wait", `{"run_id": %s}`, started.At("run_id")).Has("final_response", "Hello from the repository")
	})
	t.Run("JSON", func(t *testing.T) {
		var got struct {
			Status   string
			Findings []struct{ Path string }
		}
		out := mcpOutput(t, run("2\n", "code-review", "--json", "--repo", "octocat/app", "--ref", git(t, repo, "rev-parse", "main^")))
		if err := json.Unmarshal([]byte(out), &got); err != nil || got.Status != "completed" || len(got.Findings) != 1 || got.Findings[0].Path != "notes.txt" {
			t.Errorf("%v: %s", err, out)
		}
	})
	t.Run("a restart, and Ctrl-C", func(t *testing.T) {
		cmd := run("", asking)
		var result strings.Builder
		cmd.Stdin, cmd.Stdout = nil, &result
		stdin, prompts := must(cmd.StdinPipe()), bufio.NewScanner(must(cmd.StderrPipe()))
		awaitPrompt := func(text string) {
			for !strings.Contains(prompts.Text(), text) {
				if !prompts.Scan() {
					t.Fatalf("it ended before it asked %q", text)
				}
			}
		}
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		awaitPrompt("Which colour?")
		server.Restart()
		must(io.WriteString(stdin, "red\n"))
		awaitPrompt("Allow edit")
		if err := cmd.Process.Signal(os.Interrupt); err != nil {
			t.Fatal(err)
		}
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 1 {
			t.Errorf("it ended with %v", cmd.ProcessState)
		}
		holds(t, result.String(), " cancelled")
	})
}
