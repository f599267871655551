package gitops_test

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"wbbot/internal/gitops"
	"wbbot/internal/localhub"
	"wbbot/internal/localhub/hubtest"
)

// files holds contents by path. Content may begin with one of the marks below, for another mode.
type files map[string]string

const (
	executable = "100755:"
	link       = "120000:"
	submodule  = "160000:"
)

func (f files) with(changes files) files {
	result := maps.Clone(f)
	maps.Copy(result, changes)
	return result
}

// A fixture is a repository on the hub, in which real git makes commits and says what a patch should give.
type fixture struct {
	testing.TB
	hub    *hubtest.Hub
	repo   *localhub.Repo
	remote gitops.Remote
	index  string
	refs   int
}

type withToken string

func (token withToken) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.SetBasicAuth("x-access-token", string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func newFixture(t testing.TB, options hubtest.Options) *fixture {
	t.Helper()
	options.Unchecked = true // gitops makes no REST requests
	hub := hubtest.New(t, options)
	repo, err := hub.CreateRepo("acme/app", localhub.Files{"README.md": "# App\n"})
	check(t, err)
	return &fixture{
		TB: t, hub: hub, repo: repo, index: filepath.Join(t.TempDir(), "index"),
		remote: gitops.Remote{URL: repo.CloneURL(), Client: &http.Client{Transport: withToken(repo.Token())}},
	}
}

// in gives the same repository to a subtest.
func (f *fixture) in(t testing.TB) *fixture {
	f.refs += 100
	sub := *f
	sub.TB = t
	return &sub
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func runGit(dir, stdin string, env []string, args ...string) (string, error) {
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(stdin)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}, env...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %q: %w: %s", args, err, &stderr)
	}
	return string(out), nil
}

func (f *fixture) try(stdin string, args ...string) (string, error) {
	return runGit(f.repo.Dir(), stdin, []string{"GIT_INDEX_FILE=" + f.index}, args...)
}

func (f *fixture) git(stdin string, args ...string) string {
	f.Helper()
	out, err := f.try(stdin, args...)
	check(f, err)
	return out
}

var pathQuoter = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// commit makes a commit with exactly these files, under a ref of its own. It has one parent or none.
func (f *fixture) commit(content files, parent ...string) string {
	f.Helper()
	f.refs++
	var script strings.Builder
	fmt.Fprintf(&script, "commit refs/fixtures/%d\nmark :1\ncommitter a <a@example.com> 0 +0000\ndata 0\n", f.refs)
	for _, id := range parent {
		fmt.Fprintf(&script, "from %s\ndeleteall\n", id)
	}
	for _, path := range slices.Sorted(maps.Keys(content)) {
		mode, text := "100644", content[path]
		for _, mark := range []string{executable, link, submodule} {
			if rest, found := strings.CutPrefix(text, mark); found {
				mode, text = mark[:6], rest
			}
		}
		if mode+":" == submodule {
			fmt.Fprintf(&script, "M %s %s \"%s\"\n", mode, text, pathQuoter.Replace(path))
		} else {
			fmt.Fprintf(&script, "M %s inline \"%s\"\ndata %d\n%s\n", mode, pathQuoter.Replace(path), len(text), text)
		}
	}
	return strings.TrimSpace(f.git(script.String()+"\nget-mark :1\n", "fast-import", "--quiet"))
}

func (f *fixture) diff(from, to string, options ...string) string {
	f.Helper()
	return f.git("", slices.Concat([]string{"diff", "--binary", "-M", "-C", "--find-copies-harder"}, options, []string{from, to})...)
}

func (f *fixture) patch(from, to files, options ...string) string {
	f.Helper()
	return f.diff(f.commit(from), f.commit(to), options...)
}

func (f *fixture) tree(commit string) string {
	f.Helper()
	return strings.TrimSpace(f.git("", "rev-parse", commit+"^{tree}"))
}

// gitApply is the tree that git makes. With no working tree, --cached is --index.
func (f *fixture) gitApply(parent, patch string) (string, error) {
	f.Helper()
	f.git("", "read-tree", parent)
	if _, err := f.try(patch, "apply", "--cached"); err != nil {
		return "", err
	}
	return strings.TrimSpace(f.git("", "write-tree")), nil
}

var bot = gitops.Signature{Name: "wbbot[bot]", Email: "wbbot@example.com", When: time.Unix(1_800_000_000, 0)}

func draft(parent string, patches ...string) (gitops.Draft, error) {
	d := gitops.Draft{Parent: parent, Message: "Apply the patch", Author: bot, Committer: bot}
	for _, text := range patches {
		p, err := gitops.ParsePatch([]byte(text))
		if err != nil {
			return d, err
		}
		d.Patches = append(d.Patches, p)
	}
	return d, nil
}

func (f *fixture) apply(parent string, patches ...string) (*gitops.Commit, error) {
	d, err := draft(parent, patches...)
	if err != nil {
		return nil, err
	}
	return f.remote.Commit(f.Context(), d)
}

func (f *fixture) mustApply(parent string, patches ...string) *gitops.Commit {
	f.Helper()
	c, err := f.apply(parent, patches...)
	check(f, err)
	return c
}

// numbered is the lines from first to last, each unlike the others.
func numbered(first, last int) string {
	var text strings.Builder
	for n := first; n <= last; n++ {
		fmt.Fprintf(&text, "line %d\n", n)
	}
	return text.String()
}
