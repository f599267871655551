// Package checkouttest makes commits in a real repository, and fetches and checks them out as a worker does.
package checkouttest

import (
	"bytes"
	"crypto/rand"
	"log"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"wbbot/internal/worker/checkout"
	"wbbot/internal/worker/lfs"
	"wbbot/internal/worker/runtime"
	"wbbot/internal/worker/runtime/host"
	"wbbot/internal/workerapi"
)

// Main is the TestMain of a package whose checkouts have LFS files. It lets the test binary stand in for wbbot within a box.
func Main(m *testing.M) {
	if filepath.Base(os.Args[0]) != "wbbot" {
		os.Exit(m.Run())
	}
	if err := lfs.Filter(os.Args[2:], os.Stdin, os.Stdout); err != nil {
		log.Fatal(err)
	}
	syscall.Exit(0) // under -race, os.Exit would first sleep for a second
}

// Origin is a repository that is served over HTTP.
type Origin struct {
	Dir     string
	Remote  workerapi.Remote
	Mirrors *checkout.Mirrors
	t       testing.TB
}

// helpers are shell functions for every script:
//
//	save [MESSAGE]          commits everything
//	link PATH URL COMMIT    adds a submodule
//	upload PATH             moves a file's content to Git LFS, and leaves its pointer
const helpers = `
save() { git add -A; git commit -q --allow-empty -m "${1:-change}"; }
link() {
	mkdir -p "$1"; git update-index --add --cacheinfo 160000 "$3" "$1"
	git config -f .gitmodules "submodule.$1.path" "$1"; git config -f .gitmodules "submodule.$1.url" "$2"
}
upload() {
	oid=$(sha256sum <"$1" | cut -c-64); to=.git/lfs/objects/$(echo $oid | cut -c1-2)/$(echo $oid | cut -c3-4); mkdir -p $to; mv "$1" $to/$oid
	printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n' $oid $(wc -c <$to/$oid) >"$1"
}
`

// NewOrigin runs a script in a new repository, on the branch main.
func NewOrigin(t testing.TB, script string) *Origin {
	t.Helper()
	git, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	o := &Origin{Dir: t.TempDir(), Mirrors: checkout.NewMirrors(t.TempDir()), t: t}
	o.Sh("git init -q -b main --template=\n" + script)
	server := httptest.NewServer(&cgi.Handler{
		Path: git, Args: []string{"-c", "uploadpack.allowFilter=true", "-c", "uploadpack.allowAnySHA1InWant=true", "http-backend"},
		Env: []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_PROJECT_ROOT=" + o.Dir, "GIT_HTTP_EXPORT_ALL=1"},
	})
	t.Cleanup(server.Close)
	o.Remote = workerapi.Remote{Repository: workerapi.Repository{CacheKey: rand.Text()}, URL: server.URL}
	return o
}

// Sh runs a script in the repository, and returns its trimmed output.
func (o *Origin) Sh(script string) string { o.t.Helper(); return o.Pipe("", script) }

// Pipe is [Origin.Sh] with an input.
func (o *Origin) Pipe(input, script string) string {
	o.t.Helper()
	var said bytes.Buffer
	sh := exec.CommandContext(o.t.Context(), "sh", "-ec", helpers+script)
	sh.Dir, sh.Stdin, sh.Stderr = o.Dir, strings.NewReader(input), &said
	sh.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
	out, err := sh.Output()
	if err != nil {
		o.t.Fatalf("%s: %v\n%s%s", script, err, out, &said)
	}
	return strings.TrimSpace(string(out))
}

// Run is a checkout in a box of the host runtime.
type Run struct {
	checkout.Checkout
	Box *runtime.Box
	t   testing.TB
}

// NewBox returns an empty box, in which the test binary stands in for wbbot.
func NewBox(t testing.TB) *runtime.Box {
	t.Helper()
	executable, err := os.Executable()
	box := runtime.NewBox(host.Runtime{Executable: executable}, filepath.Join(t.TempDir(), "box"))
	if err == nil {
		err = box.Create()
	}
	if err != nil {
		t.Fatal(err)
	}
	return box
}

// Checkout makes a checkout on the branch work.
func (o *Origin) Checkout(wanted checkout.Wanted) *Run {
	o.t.Helper()
	box := NewBox(o.t)
	wanted.Branch = "work"
	made, err := o.TryCheckout(box, wanted)
	if err != nil {
		o.t.Fatal(err)
	}
	return &Run{made, box, o.t}
}

// Open fetches for a checkout.
func (o *Origin) Open(wanted checkout.Wanted) (checkout.Source, error) {
	return o.Mirrors.Open(o.t.Context(), o.Remote, wanted, func(string) error { return nil })
}

// TryCheckout makes a checkout that may fail.
func (o *Origin) TryCheckout(box *runtime.Box, wanted checkout.Wanted) (checkout.Checkout, error) {
	source, err := o.Open(wanted)
	if err != nil {
		return checkout.Checkout{}, err
	}
	return source.Checkout(o.t.Context(), box, wanted)
}

// Sh runs a script as the run, and returns its trimmed output.
func (r *Run) Sh(script string) string {
	r.t.Helper()
	var out, said bytes.Buffer
	err := r.Box.Run(r.t.Context(), runtime.Process{
		Args: []string{"sh", "-ec", helpers + script}, Stdout: &out, Stderr: &said,
		Env: []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_EDITOR=true", "GIT_CEILING_DIRECTORIES=" + r.Box.Inside("")},
	})
	if err != nil {
		r.t.Fatalf("%s: %v\n%s%s", script, err, &out, &said)
	}
	return strings.TrimSpace(out.String())
}

// Commits runs each shell script in turn in a new repository, and commits what it leaves.
func Commits(t *testing.T, scripts ...string) (commits []checkout.Commit) {
	t.Helper()
	origin := NewOrigin(t, "")
	for _, script := range scripts {
		origin.Sh(script + "\nsave")
		commit, err := origin.Mirrors.Fetch(t.Context(), origin.Remote, "HEAD")
		if err != nil {
			t.Fatal(err)
		}
		commits = append(commits, commit)
	}
	return commits
}
