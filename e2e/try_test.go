package e2e

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"wbbot/internal/testenv"
	"wbbot/internal/testenv/wbbottest"
)

func try(t *testing.T, stdin string, env []string, args ...string) *exec.Cmd {
	cmd := wbbottest.Command(t, wbbottest.Env(t, append(env, "TMPDIR="+t.TempDir())...), append([]string{"try"}, args...)...)
	cmd.Stdin = strings.NewReader(stdin)
	return cmd
}

func repositoryOf(t *testing.T, out string) string {
	t.Helper()
	lines := strings.Split(strings.TrimSpace(out), "\n")
	path, named := strings.CutPrefix(lines[len(lines)-1], "repository: ")
	if !named {
		t.Fatalf("the last line names no repository:\n%s", out)
	}
	return path
}

func TestTryPlaysTheWholeLoop(t *testing.T) {
	t.Parallel()
	for name, env := range map[string][]string{"as it is": nil, "without bubblewrap": {withoutBubblewrap(t)}} {
		t.Run(name, func(t *testing.T) {
			// A real server's settings must not lead it anywhere.
			env = append(env, "WORKBENCHES_KEY=wb_real", "WBBOT_DATABASE_URL=postgres://"+testenv.Nowhere(t)+"/real")
			out := expect(t, try(t, "", env), 0, "**q1**", "obvious reply", "**q2**", "**Completed**", "```suggestion", "Applied r1", "2 files changed")
			repo := repositoryOf(t, out)
			holds(t, out, "commit "+git(t, repo, "rev-parse", "try"))
			holds(t, git(t, repo, "show", "try:shipping.go"), "if orderCents >= 5000 {")
			if name != "as it is" {
				holds(t, out, "There is no sandbox", "unconfined")
			}
		})
	}
}

func TestTryTakesCommentsFromStdin(t *testing.T) {
	t.Parallel()
	out := expect(t, try(t, "/wb statsu\r\n\r\n/wb answer fix them\r\n/wb deny", nil), 0, "Try `/wb status`", "Denied by you", "Nothing was pushed.")
	if strings.Contains(out, "obvious reply") {
		t.Errorf("it played a reply although stdin had one:\n%s", out)
	}
	repositoryOf(t, expect(t, try(t, "/wb cancel\n", nil), 1, "Cancelled by you."))
	expect(t, try(t, "", nil, "--comment", "/wb run acme/nothing"), 1, "There is no Workbench")
}

func fingerprint(t *testing.T, dir string) string {
	var all strings.Builder
	err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			fmt.Fprintln(&all, path, info.Size(), info.ModTime())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all.String()
}

func TestTryOnARealRepository(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "my project (2)")
	writeFile(t, filepath.Join(dir, "old.txt"), "not in the diff \n")
	git(t, dir, "init", "--initial-branch=trunk")
	git(t, dir, "add", ".")
	git(t, dir, "commit", "-m", "First")
	expect(t, try(t, "", nil, "--repo", dir), 0, "only one commit", "**Completed**")

	git(t, dir, "switch", "-c", "topic")
	writeFile(t, filepath.Join(dir, "café.go"), "package main\nfunc  main( ){}\n")
	git(t, dir, "add", ".")
	git(t, dir, "commit", "-m", "Second")
	head, before := git(t, dir, "rev-parse", "HEAD"), fingerprint(t, dir)
	repo := repositoryOf(t, expect(t, try(t, "", nil, "--repo", dir, "--base", "trunk", "--head", "topic"), 0, "Applied r1"))
	if parent := git(t, repo, "rev-parse", "try^"); parent != head {
		t.Errorf("the commit's parent is %s, not the head %s", parent, head)
	}
	holds(t, git(t, repo, "show", "try:café.go"), "func main() {}")
	holds(t, git(t, repo, "diff", "--shortstat", "try^", "try"), "1 file changed")
	if fingerprint(t, dir) != before {
		t.Error("it wrote to the repository")
	}

	git(t, dir, "switch", "trunk")
	git(t, dir, "commit", "--allow-empty", "-m", "Third")
	expect(t, try(t, "", nil, "--repo", dir, "--base", "trunk", "--head", "topic", "--comment", "/wb update"), 0, "Pushed to the branch try", "Merge branch 'main' into try")

	const large = "in LFS\n"
	oid := fmt.Sprintf("%x", sha256.Sum256([]byte(large)))
	writeFile(t, filepath.Join(dir, ".git/lfs/objects", oid[:2], oid[2:4], oid), large)
	writeFile(t, filepath.Join(dir, "a.bin"), fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", oid, len(large)))
	writeFile(t, filepath.Join(dir, ".gitattributes"), "*.bin filter=lfs\n")
	git(t, dir, "add", ".")
	git(t, dir, "commit", "-m", "Fourth")
	if out := expect(t, try(t, "", nil, "--repo", dir), 0, "**Completed**"); strings.Contains(out, "only a pointer") {
		t.Error(out)
	}

	expect(t, try(t, "", nil, "--repo", t.TempDir()), 1, "--repo: not a git repository")
	expect(t, try(t, "", nil, "--repo", dir, "--base", "nope"), 1, `--base: "nope" is not a commit`)
	expect(t, try(t, "", nil, "--repo", dir, "--base", "topic", "--head", "topic"), 1, "adds no commits")
}

func TestTryOnThisRepository(t *testing.T) {
	t.Parallel()
	root := must(filepath.Abs(".."))
	if exec.Command("git", "-C", root, "rev-parse", "HEAD").Run() != nil {
		testenv.Missing(t, "needs a clone, not an archive")
	}
	expect(t, try(t, "", nil, "--repo", root), 0, "**Completed**", "I use no model")
}

func TestTryRunsNoCommandOfARepositoryWithoutASandbox(t *testing.T) {
	t.Parallel()
	dir := mcpRepository(t)
	writeFile(t, filepath.Join(dir, "go.mod"), "module example.com/app\n")
	expect(t, wbbottest.Command(t, wbbottest.Env(t), "init", dir), 0, "for Go.")
	expect(t, wbbottest.Command(t, wbbottest.Env(t), "init", dir), 1, "exists already")
	expect(t, try(t, "", []string{withoutBubblewrap(t)}, "--repo", dir), 1, "no sandbox to run them in", "WBBOT_RUNTIME=host")

	writeFile(t, filepath.Join(dir, ".github/wbbot.yml"), "verfy: make")
	expect(t, try(t, "", nil, "--repo", dir), 1, ".github/wbbot.yml is not valid", "verfy")
}

func TestTryIncludesUncommittedChanges(t *testing.T) {
	t.Parallel()
	dir := mcpRepository(t)
	mcpOutput(t, mcpShell(t, wbbottest.Env(t), dir, `echo 'black ' >colour.txt; git rm -q notes.txt; echo ignored >a.log
		echo staged >'é b.txt'; git add 'é b.txt'; mkdir sub; echo true >sub/new.sh; chmod +x sub/new.sh; git init -q nested`))
	before := fingerprint(t, dir)
	out := expect(t, try(t, "", nil, "--repo", filepath.Join(dir, "sub")), 0, "uncommitted changes are included", "colour.txt, notes.txt, sub/new.sh and 1 more", "Applied r1")
	repo := repositoryOf(t, out)
	if got := git(t, repo, "diff", "--summary", "main", "try"); got != "delete mode 100644 notes.txt\n create mode 100755 sub/new.sh\n create mode 100644 \"\\303\\251 b.txt\"" {
		t.Errorf("the pull request has:\n%s", got)
	}
	holds(t, git(t, repo, "diff", "try^", "try"), "-black \n+black")
	if fingerprint(t, dir) != before {
		t.Error("it wrote to the repository")
	}
	expect(t, try(t, "", nil, "--repo", dir, "--head", "main^"), 0, "uncommitted changes are left out")
}

const ownManifest = "spec: 1\nname: own\nversion: 1.0.0\nrunner: script\ninstructions: run.sh\nruntimes: {local: {}}\n"

func TestTryPlaysAWorkbenchFromAFolder(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	dir := mcpRepository(t)
	folder := filepath.Join(dir, "My Tool")
	writeFile(t, filepath.Join(dir, ".github/wbbot.yml"), "environment: {vars: {COLOUR: green}}\naliases: {other: {workbench: ./other}}")
	writeFile(t, filepath.Join(dir, ".workbenches/other/workbench.yml"), ownManifest)
	writeFile(t, filepath.Join(dir, ".workbenches/other/run.sh"), "echo I am the other")
	writeFile(t, filepath.Join(folder, "workbench.yml"), ownManifest+"env: {TOKEN: {}}")
	writeFile(t, filepath.Join(folder, "run.sh"), `"$WORKBENCH_PACKAGE_DIR/say"`)
	writeFile(t, filepath.Join(folder, "say"), `echo "$COLOUR and ${#TOKEN} and $(git log -1 --format=%s)"`)
	if err := os.Chmod(filepath.Join(folder, "say"), 0o755); err != nil {
		t.Fatal(err)
	}
	expect(t, try(t, "/wb other\n", []string{"WBBOT_SECRET_TOKEN=12345"}, "--repo", dir, "--workbench", folder), 0,
		"/wb run ./my-tool", "green and 5 and Two", "I am the other")

	expect(t, try(t, "", []string{withoutBubblewrap(t)}, "--workbench", folder), 1, "no sandbox to run the Workbench in")
	writeFile(t, filepath.Join(dir, ".github/wbbot.yml"), "")
	expect(t, try(t, "", []string{withoutBubblewrap(t)}, "--repo", dir, "--comment", "/wb run ./other"), 1, "would run unconfined", "There is no Workbench")
	writeFile(t, filepath.Join(folder, "workbench.yml"), strings.Replace(ownManifest, "script", "sh", 1))
	expect(t, try(t, "", nil, "--workbench", folder), 1, "My Tool/workbench.yml, line 4: runner must be one of")
}

// endless is what `yes ""` prints.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, "\n"), nil }

func TestTryTakesEndlessEmptyLinesForTheEndOfStdin(t *testing.T) {
	t.Parallel()
	cmd := try(t, "", nil)
	cmd.Stdin = endless{}
	expect(t, cmd, 0, "obvious reply", "Applied r1")
}

// startTry runs `try --web` with a stdin on which nothing ever comes. interrupt presses Ctrl-C, and returns the exit code.
func startTry(t *testing.T) (out *testenv.Output, site string, interrupt func() int) {
	cmd, out := try(t, "", nil, "--web"), &testenv.Output{}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = nil, out, out
	must(cmd.StdinPipe())
	must(0, cmd.Start())
	testenv.Eventually(t, "the first question", func() bool { return strings.Contains(out.String(), "**q1**") })
	return out, regexp.MustCompile(`Open (\S+) and sign in`).FindStringSubmatch(out.String())[1], func() int {
		must(0, cmd.Process.Signal(os.Interrupt))
		if _ = cmd.Wait(); strings.Contains(out.String(), "context canceled") {
			t.Errorf("Ctrl-C is taken for a fault:\n%s", out.String())
		}
		return cmd.ProcessState.ExitCode()
	}
}

func TestTryIsPlayedFromQuestionToCommitInABrowser(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	out, site, interrupt := startTry(t)
	b.do(chromedp.Navigate(site))
	b.press("#next", "Sign in to")
	b.confirm("my-own-login", "Waiting for a person")
	b.press(".rows a", "q1 waits for an answer")
	b.typeInto("[name=option-0]", " ")
	b.press("[value=answer]", "q2 asks for permission")
	b.press("[value=allow]", "Commit the changes", "Allowed once by my-own-login")
	b.inspect("try-done")
	b.press("[value=apply]", "Applied as")
	page := result(b, chromedp.Evaluate[string](`location.href`))
	b.press("#state form a", "+\tif orderCents >= 5000 {")
	b.do(chromedp.Navigate(page))
	b.press(".facts a", "my-own-login gave /wb apply r1", "Applied r1")

	testenv.Eventually(t, "the terminal to follow", func() bool { return strings.Contains(out.String(), "The pages stay up") })
	if code := interrupt(); code != 0 {
		t.Errorf("exit code %d:\n%s", code, out.String())
	}
	holds(t, git(t, repositoryOf(t, out.String()), "show", "try:shipping.go"), "if orderCents >= 5000 {")
}

func TestTryEndsQuietlyAtAnEarlyInterrupt(t *testing.T) {
	t.Parallel()
	out, _, interrupt := startTry(t)
	if code := interrupt(); code != 1 {
		t.Errorf("exit code %d, though no run completed", code)
	}
	repositoryOf(t, out.String())
}
