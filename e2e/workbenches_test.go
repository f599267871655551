package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"wbbot/internal/github/ghapp"
	"wbbot/internal/localhub"
	"wbbot/internal/testenv"
	"wbbot/internal/testenv/wbbottest"
)

// examples returns the code blocks of docs/workbenches.md, in order.
func examples() (blocks []string) {
	page := string(must(os.ReadFile("../docs/workbenches.md")))
	for _, match := range regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

func TestTheDocsLinterGoesFromAnEmptyFolderToAReview(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	if os.Getenv("WBBOT_TEST_RUFF") == "" {
		testenv.Missing(t, "WBBOT_TEST_RUFF does not name ruff")
	}
	blocks, tools, dir := examples(), t.TempDir(), t.TempDir()
	write, checkAndTry, trigger, agent := blocks[0], blocks[2], blocks[3], blocks[4]
	if lines := strings.Count(write+trigger, "\n"); lines >= 20 {
		t.Errorf("the example has %d lines", lines)
	}
	env := wbbottest.Env(t, "WBBOT_SANDBOX_PATHS="+tools, "TMPDIR="+t.TempDir())
	shell := func(script string) string { return mcpOutput(t, mcpShell(t, env, dir, script)) }
	shell(fmt.Sprintf(`cp %q %q; git init -qb main; echo 'import sys' >old.py; echo 'print(1)' >app.py; git add .; git commit -qm One`, os.Getenv("WBBOT_TEST_RUFF"), tools))
	// The page has setup install ruff with pip. Here it is copied, so that no registry is needed.
	setup := fmt.Sprintf("environment:\n  setup: mkdir -p ~/.local/bin && cp %s/ruff ~/.local/bin\n", tools)
	writeFile(t, filepath.Join(dir, ".github/wbbot.yml"), setup+trigger)

	const unusedImport = "import os\n\nprint(1)\n"
	writeFile(t, filepath.Join(dir, "app.py"), unusedImport)
	holds(t, shell(write+checkAndTry), ".workbenches/ruff/workbench.yml is valid", "commented on app.py:1", "imported but unused", "```suggestion")

	hub, server := serveHub(t, "WBBOT_SANDBOX_PATHS="+tools)
	shell("git add .workbenches .github; git commit -qm 'Add ruff'")
	repo := must(hub.ImportRepo("acme/app", dir, "main"))
	repo.Grant(developer, localhub.Write)
	// The pull request is for another branch, whose own changes are not for it to answer for.
	must(repo.Commit("develop", "Import", localhub.Files{"old.py": "import sys, json\n"}))
	must(0, repo.SetBranch("free", "develop"))
	must(repo.Commit("free", "Import", localhub.Files{"app.py": unusedImport}))
	pull := must(repo.OpenPull(localhub.NewPull{Author: developer, Title: "Import", Head: "free", Base: "develop"}))
	suggestion := await(t, pull, "imported but unused", "```suggestion")
	if suggestion.Path != "app.py" || suggestion.Line != 1 || len(said(pull, "sys")) > 0 || strings.Contains(pull.Reviews()[0].Body, "old.py") {
		t.Errorf("%+v\n%s", pull.Comments(), server.Output())
	}
	must(repo.Commit("free", "Leave no Python in the diff", localhub.Files{"app.py": "print(1)\n", "a.txt": ""}))
	testenv.Eventually(t, "a clean check", func() bool {
		return slices.ContainsFunc(repo.Checks(), func(c localhub.Check) bool { return c.Name == "wbbot / ./ruff" && c.Conclusion == "success" })
	})

	// With the environment from an organization's config, and the names that people use for the folder.
	writeFile(t, filepath.Join(tools, "org/.github/wbbot-org.yml"), setup+"aliases: {lint: {workbench: ./ruff}}")
	writeFile(t, filepath.Join(dir, ".github/wbbot.yml"), "aliases: {lint: {task: Lint.}}")
	holds(t, shell(fmt.Sprintf("wbbot check ./ruff; wbbot check .workbenches --org %[1]s/org; wbbot try --repo . --org %[1]s/org --comment '/wb lint'", tools)), "imported but unused")

	writeFile(t, filepath.Join(dir, "agent/workbench.yml"), agent)
	writeFile(t, filepath.Join(dir, "agent/prompt.md"), "Review.")
	shell("wbbot check agent")
}

// ownFiles are those of a script in .workbenches.
func ownFiles(name, script string) localhub.Files {
	folder := ".workbenches/" + name + "/"
	return localhub.Files{folder + "workbench.yml": ownManifest, folder + "run.sh": `"$WORKBENCH_PACKAGE_DIR/bin/main"`, folder + "bin/main": "#!/bin/sh\n" + script}
}

func TestOwnWorkbenchesOnGitHub(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	hub, server := serveHub(t, "WBBOT_SLOTS=0")
	hub.SetEvents(slices.Concat(ghapp.NeededEvents, ghapp.OptionalEvents)...)
	sharedWorker(t, server.URL, server, "box")
	shared := must(hub.CreateRepo("acme/.github", ownFiles("hello", "echo Hello from the organization")))
	must(shared.Commit("main", "Add", ownFiles("confidential", "echo Only for us")))
	repo := sampleRepo(hub, "acme/shipping", localhub.Files{".github/wbbot.yml": `
aliases: {greet: {workbench: ./hello}}
schedules: [{name: daily, cron: "0 0 1 1 *", run: ./hello}]`})
	must(repo.Commit("free", "Change the Workbench", ownFiles("hello", "echo Hello from the pull request")))
	pull := openPull(repo)
	say := func(comment string, reply ...string) {
		t.Helper()
		pull.Comment(developer, comment)
		await(t, pull, reply...)
	}

	say("/wb greet", "**r1**", "Hello from the organization")
	say("/wb help", "`./confidential`", "`./hello`")
	say("/wb run ./helo", "Did you mean `./hello`?")

	must(repo.Commit("main", "Override", ownFiles("hello", "echo Hello from here; mkdir -p .workbenches; date >>.workbenches/new")))
	say("/wb run ./hello --deliver apply", "**r2**", "Hello from here", "protected")
	say("/wb send r1 Again.", "**r3**", "Hello from the organization")
	pull.Comment(developer, "/wb schedules run daily")
	testenv.Eventually(t, "the schedule's run", func() bool {
		return slices.ContainsFunc(repo.Issues(), func(other *localhub.Thread) bool {
			return other.Number() != pull.Number() && len(said(other, "Hello from here")) > 0
		})
	})

	// Once the repository is public, nothing of the private .github is for it, not even in a follow-up.
	repo.SetPublic(true)
	say("/wb send r3 Once more.", "**r4**", "no longer serves this one")
	issue := repo.OpenIssue(developer, "Questions", "")
	for _, comment := range []string{"/wb help", "/wb run ./confidentia"} {
		issue.Comment(developer, comment)
	}
	await(t, issue, "There is no Workbench")
	if await(t, issue, "**Workbenches**"); len(said(issue, "confidential")) > 0 {
		t.Errorf("%+v", issue.Comments())
	}

	must(repo.Commit("main", "Break", localhub.Files{".workbenches/hello/workbench.yml": ownManifest + "tols: [git]"}))
	say("/wb greet", `.workbenches/hello/workbench.yml, line 7: unknown key "tols"`)

	// A public .github serves it, for as long as the App is installed there.
	shared.SetPublic(true)
	client := apiClient(server, server.URL)
	awaitNames := func(names ...string) {
		testenv.Eventually(t, fmt.Sprint(names), func() bool { return slices.Equal(must(client.OwnWorkbenches(t.Context(), repo.FullName())), names) })
	}
	awaitNames("./confidential", "./hello")
	shared.Uninstall()
	awaitNames("./hello")
}

func TestAnOrganizationsEnvironmentAndTriggerReachARun(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	hub, _ := serveHub(t)
	files := ownFiles("hello", `echo "$GREETING from $(cat "$HOME/made")"`)
	files[".github/wbbot-org.yml"] = `
environment: {vars: {GREETING: Hello}, setup: 'cat name >"$HOME/made"'}
triggers: [{events: [issues.labeled], label: greet, run: ./hello}]`
	must(must(hub.CreateRepo("acme/.github", localhub.Files{"README.md": "Shared"})).Commit("main", "Configure all", files))
	for name, c := range map[string]struct{ own, says string }{
		"plain": {"", "Hello from plain"}, "french": {"environment: {vars: {GREETING: Bonjour}}", "Bonjour from french"},
	} {
		issue := sampleRepo(hub, "acme/"+name, localhub.Files{"name": name, ".github/wbbot.yml": c.own}).OpenIssue(developer, "Greet", "")
		issue.Label(developer, "greet")
		await(t, issue, c.says)
	}
}
