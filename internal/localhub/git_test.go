package localhub_test

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-github/v62/github"

	"wbbot/internal/localhub"
)

// A clone is a checkout in which real git acts as the App.
type clone struct {
	*fixture
	dir string
}

func (f *fixture) clone() clone {
	c := clone{f, f.TempDir()}
	c.git("", "clone", c.remote(), ".")
	return c
}

func (c clone) remote() string {
	return strings.Replace(c.repo.CloneURL(), "://", "://x-access-token:"+c.repo.Token()+"@", 1)
}

// git expects success or, if refusal is not empty, a failure in those words.
func (c clone) git(refusal string, args ...string) string {
	c.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=a", "-c", "user.email=a@example.com"}, args...)...)
	cmd.Dir, cmd.Env = c.dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0"}
	out, err := cmd.CombinedOutput()
	if (err == nil) != (refusal == "") || !strings.Contains(string(out), refusal) {
		c.Fatalf("git %s: %v, want %q: %s", args[0], err, refusal, out)
	}
	return strings.TrimSpace(string(out))
}

func (c clone) commit(path string) string {
	succeed(os.MkdirAll(filepath.Join(c.dir, filepath.Dir(path)), 0o700))
	succeed(os.WriteFile(filepath.Join(c.dir, path), []byte("new\n"), 0o600))
	c.git("", "add", ".")
	c.git("", "commit", "-m", "Add "+path)
	return c.git("", "rev-parse", "HEAD")
}

func TestPushes(t *testing.T) {
	f := newFixture(t)
	c := f.clone()
	sha := c.commit("b.txt")
	c.git("", "push", "origin", "HEAD:refs/wbbot/r1")
	f.expectEvents()
	f.equal(must(f.repo.Refs("refs/wbbot")), map[string]string{"refs/wbbot/r1": sha})
	f.clone().git("", "fetch", "origin", "refs/wbbot/r1")

	f.repo.Protect("main")
	f.repo.RequireSignatures("signed")
	c.git("GH006", "push", "origin", "main")
	c.git("Commits must have verified signatures", "push", "origin", "HEAD:signed")
	c.git("hidden ref", "push", "origin", "HEAD:refs/pull/1/head")
	c.git("", "push", "origin", "HEAD:topic")
	push := f.expectEvents("push")[0].(*github.PushEvent)
	f.equal([]any{push.GetSender().GetLogin(), push.GetAfter(), push.Commits[0].Added}, []any{localhub.BotLogin, sha, []string{"b.txt"}})

	sha = c.commit(".github/workflows/ci.yml")
	const words = "refusing to allow a GitHub App to create or update workflow `.github/workflows/ci.yml` without `workflows` permission"
	c.git(words, "push", "origin", "HEAD:topic")
	f.refused(errOf(f.api.Git.GetCommit(f.ctx, owner, name, sha)), 404, "")
	f.hub.SetPermission("workflows", "write")
	c.git(words, "push", "origin", "HEAD:topic") // with the old token
	c.git("", "push", c.remote(), "HEAD:topic")
	f.equal(got(f.app.Apps.FindRepositoryInstallation(f.ctx, owner, name)).GetPermissions().GetWorkflows(), "write")

	f.hub.RevokeTokens()
	c.git("Authentication failed", "fetch", "origin")
}

func TestGitData(t *testing.T) {
	f := newFixture(t)
	f.repo.RequireSignatures(localhub.AllBranches)
	f.equal(got(f.api.Repositories.GetRulesForBranch(f.ctx, owner, name, "a/b"))[0].Type, "required_signatures")
	main := got(f.api.Git.GetCommit(f.ctx, owner, name, f.repo.Tip("main")))
	commit := func(author *github.CommitAuthor, entries ...*github.TreeEntry) *github.Commit {
		tree := got(f.api.Git.CreateTree(f.ctx, owner, name, main.Tree.GetSHA(), entries))
		return got(f.api.Git.CreateCommit(f.ctx, owner, name, &github.Commit{Message: new("Edit"), Tree: tree, Parents: []*github.Commit{main}, Author: author}, nil))
	}
	ref := func(c *github.Commit) *github.Reference {
		return &github.Reference{Ref: new("refs/heads/a/b"), Object: &github.GitObject{SHA: c.SHA}}
	}
	entry := func(path string, sha *string) *github.TreeEntry {
		return &github.TreeEntry{Path: &path, Mode: new("100755"), Type: new("blob"), SHA: sha}
	}
	blob := got(f.api.Git.CreateBlob(f.ctx, owner, name, &github.Blob{Content: new("AAE="), Encoding: new("base64")})).SHA
	signed := commit(nil, entry("d/run", blob), entry("a.txt", nil))
	unsigned := commit(&github.CommitAuthor{Name: new("octocat"), Email: new("octocat@example.com")}, entry("run", blob))
	f.equal([]bool{signed.Verification.GetVerified(), unsigned.Verification.GetVerified()}, []bool{true, false})
	f.refused(errOf(f.api.Git.CreateTree(f.ctx, owner, name, main.Tree.GetSHA(), []*github.TreeEntry{entry("absent", nil)})), 422, "")
	f.refused(errOf(f.api.Git.CreateRef(f.ctx, owner, name, ref(unsigned))), 422, "verified signatures")
	f.refused(errOf(f.api.Git.CreateRef(f.ctx, owner, name, ref(commit(nil, entry(".github/workflows/ci.yml", blob))))), 422, "`workflows` permission")

	got(f.api.Git.CreateRef(f.ctx, owner, name, ref(main)))
	f.refused(errOf(f.api.Git.CreateRef(f.ctx, owner, name, ref(main))), 422, "already exists")
	got(f.api.Git.UpdateRef(f.ctx, owner, name, ref(signed), false))
	f.refused(errOf(f.api.Git.UpdateRef(f.ctx, owner, name, ref(commit(nil, entry("other", blob))), false)), 422, "not a fast forward")
	f.equal(got(f.api.Git.GetRef(f.ctx, owner, name, "heads/a/b")).Object.SHA, signed.SHA)
	f.equal(f.clone().git("", "ls-tree", "-r", "origin/a/b"), "100755 blob "+*blob+"\td/run")
	f.equal(must(f.repo.File("a/b", "d/run")), "\x00\x01")
	must(f.api.Git.DeleteRef(f.ctx, owner, name, "heads/a/b"))
	f.expectEvents("push", "push", "push")
	f.equal(f.repo.Branches(), []string{"main"})
}

func TestContentsWithETag(t *testing.T) {
	f := newFixture(t)
	file, _, response, err := f.api.Repositories.GetContents(f.ctx, owner, name, "a.txt", nil)
	succeed(err)
	f.equal(must(file.GetContent()), numbered(1, 40))
	status := func() int {
		request := must(f.api.NewRequest(http.MethodGet, "repos/acme/app/contents/a.txt", nil))
		request.Header.Set("If-None-Match", response.Header.Get("ETag"))
		again, _ := f.api.Do(f.ctx, request, nil)
		return again.StatusCode
	}
	f.equal(status(), http.StatusNotModified)
	must(f.repo.Commit("main", "Edit", localhub.Files{"a.txt": "other\n"}))
	f.equal(status(), http.StatusOK)
}
