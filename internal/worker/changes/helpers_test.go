package changes_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"wbbot/internal/gitops"
	"wbbot/internal/worker/changes"
	"wbbot/internal/worker/checkout"
	"wbbot/internal/worker/checkout/checkouttest"
	"wbbot/internal/worker/git"
)

// run is a checkout, and what was taken from it.
type run struct {
	*testing.T
	*checkouttest.Run
	changes.Result
	origin    *checkouttest.Origin
	hasCommit changes.HasCommit
}

func start(t *testing.T, origin *checkouttest.Origin, wanted checkout.Wanted) *run {
	t.Helper()
	return &run{T: t, Run: origin.Checkout(wanted), origin: origin, hasCommit: func(context.Context, string, string) (bool, error) {
		return false, errors.New("it is private")
	}}
}

// do runs a script as the run, and takes the patch.
func (r *run) do(script string) *run {
	r.Helper()
	r.Sh(script)
	var err error
	if r.Result, err = changes.Take(r.Context(), r.Box, r.Commit.ID, r.hasCommit); err != nil {
		r.Fatal(err)
	}
	return r
}

// applied returns the tree that the bot makes of a patch.
func (r *run) applied(parent string, patch []byte) string {
	r.Helper()
	if len(patch) == 0 {
		return r.origin.Sh("git rev-parse " + parent + "^{tree}")
	}
	parsed, err := gitops.ParsePatch(patch)
	if err != nil {
		r.Fatalf("%v\n%s", err, patch)
	}
	who := gitops.Signature{Name: "test", Email: "test@example.com", When: time.Now()}
	remote := gitops.Remote{URL: r.origin.Remote.URL, Client: http.DefaultClient}
	commit, err := remote.Commit(r.Context(), gitops.Draft{Parent: parent, Patches: []*gitops.Patch{parsed}, Message: "test", Author: who, Committer: who})
	if err != nil {
		r.Fatalf("%v\n%s", err, patch)
	}
	return commit.Tree
}

// rebuilt returns the tree that the two parts of a merge describe.
func (r *run) rebuilt() string {
	r.Helper()
	var removed, set []string
	merged := map[string]string{}
	for entry := range strings.SplitSeq(r.origin.Sh("git ls-tree -r -z "+r.Commits.Merged), "\x00") {
		_, path, _ := strings.Cut(entry, "\t")
		merged[path] = entry
	}
	for _, path := range r.Taken {
		if merged[path] == "" {
			removed = append(removed, "0 "+strings.Repeat("0", 40)+"\t"+path)
		} else {
			set = append(set, merged[path])
		}
	}
	between := r.origin.Pipe(git.Join(append(removed, set...)), `export GIT_INDEX_FILE=.git/between; git read-tree `+r.Commit.ID+`
		git update-index -z --index-info; id=$(git commit-tree -m between $(git write-tree)); git update-ref refs/between/$id $id; echo $id`)
	return r.applied(between, r.Rest.Text)
}

// deliversGitsTree checks the rule of the package. It commits in the checkout.
func (r *run) deliversGitsTree() {
	r.Helper()
	want := r.Sh("git add -A; git commit -q --allow-empty --no-verify -m last; git rev-parse HEAD^{tree}")
	if got := r.applied(r.Commit.ID, r.Patch.Text); got != want {
		r.Errorf("the patch gives another tree than git, whose changes are:\n%s\nThe patch:\n%s", r.Sh("git diff --raw "+r.Commit.ID+" HEAD"), r.Patch.Text)
	}
	if r.Commits.Merged != "" && r.rebuilt() != want {
		r.Errorf("the two parts give another tree than git: %q\n%s", r.Taken, r.Rest.Text)
	}
	equal(r, r.LeftOut, nil)
}

// asEarlier is what the next run of the session gets.
func (r *run) asEarlier() checkout.Earlier {
	if r.Commits.Merged == "" {
		return checkout.Earlier{Patch: r.Patch.Text}
	}
	return checkout.Earlier{Merged: r.Commits.Merged, Taken: r.Taken, Patch: r.Rest.Text}
}

// changed lists the patch's files, as in "add a, delete b".
func (r *run) changed() string {
	var files []string
	for _, file := range r.Files {
		files = append(files, file.Operation+" "+file.Path)
	}
	return strings.Join(files, ", ")
}

// leavesOut takes the paths that must be named, each followed by a part of the reason.
func (r *run) leavesOut(pairs ...string) {
	r.Helper()
	if len(r.LeftOut) != len(pairs)/2 {
		r.Fatalf("left out: %.300q", r.LeftOut)
	}
	for i, left := range r.LeftOut {
		if left.Path != pairs[2*i] || !strings.Contains(left.Reason, pairs[2*i+1]) {
			r.Errorf("want %.100q for %q, got %.100q", pairs[2*i], pairs[2*i+1], left)
		}
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func contains[Text string | []byte](t testing.TB, got Text, want string) {
	t.Helper()
	if !strings.Contains(string(got), want) {
		t.Error(fmt.Sprintf("want %q in:\n", want), string(got))
	}
}
