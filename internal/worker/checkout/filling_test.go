package checkout_test

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"wbbot/internal/engine/gitproxy"
	"wbbot/internal/testenv"
	"wbbot/internal/worker/changes"
	"wbbot/internal/worker/checkout"
	"wbbot/internal/worker/checkout/checkouttest"
)

func TestMain(m *testing.M) { checkouttest.Main(m) }

// throughEngine has the engine's proxy serve an origin. A submodule's URL is its folder, or else is refused.
func throughEngine(t *testing.T, origin *checkouttest.Origin) *checkouttest.Origin {
	t.Helper()
	var sourceAt func(context.Context, string) (gitproxy.Source, error)
	sourceAt = func(_ context.Context, address string) (gitproxy.Source, error) {
		if !filepath.IsAbs(address) {
			return gitproxy.Source{}, errors.New("it is private")
		}
		return gitproxy.Source{URL: address, Submodule: sourceAt}, nil
	}
	proxy, err := gitproxy.Open(t.Context(), gitproxy.Source{URL: origin.Dir, Submodule: sourceAt})
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	origin.Remote.URL = server.URL
	return origin
}

// taken runs a script, and returns the files of its patch, and what was left out.
func taken(t *testing.T, origin *checkouttest.Origin, wanted checkout.Wanted, script string) (files, leftOut string) {
	t.Helper()
	r := origin.Checkout(wanted)
	r.Sh(script)
	result, err := changes.Take(t.Context(), r.Box, r.Commit.ID, func(ctx context.Context, path, commit string) (bool, error) {
		return origin.Mirrors.SubmoduleHas(ctx, origin.Remote, path, commit)
	})
	if err != nil {
		t.Fatal(err)
	}
	var changed, named []string
	for _, file := range result.Files {
		changed = append(changed, file.Operation+" "+file.Path)
	}
	for _, left := range result.LeftOut {
		named = append(named, left.Path+": "+left.Reason)
	}
	return strings.Join(changed, ", "), strings.Join(named, "\n")
}

// outcome is what a script must lead to: the files of the patch, and how the one path that is named begins.
type outcome struct{ files, named string }

func (want outcome) check(t *testing.T, origin *checkouttest.Origin, wanted checkout.Wanted, script string) {
	t.Helper()
	files, named := taken(t, origin, wanted, script)
	if files != want.files || !strings.HasPrefix(named, want.named) || (named == "") != (want.named == "") || strings.Contains(named, "\n") {
		t.Errorf("%s\ngot %q and %q, want %q", script, files, named, want)
	}
}

const lfsAttributes = "echo '*.bin filter=lfs diff=lfs merge=lfs -text' >.gitattributes; "

// withSubmodules has lib, which has inner, at the commit before lib's tip. Its branch bumped has lib at that tip.
func withSubmodules(t *testing.T) (app, lib *checkouttest.Origin) {
	t.Helper()
	inner := checkouttest.NewOrigin(t, lfsAttributes+"echo innermost >deep.bin; upload deep.bin; save")
	lib = checkouttest.NewOrigin(t, fmt.Sprintf(`echo one >file; echo '*.o' >.gitignore; link inner %s %s; save; git tag v1; echo two >file; save
		git checkout -q -b side; save side; git checkout -q main`, inner.Dir, inner.Sh("git rev-parse HEAD")))
	app = checkouttest.NewOrigin(t, fmt.Sprintf(`link lib %[1]s %[2]s; link closed ../closed %[2]s; save
		git checkout -q -b bumped; link lib %[1]s %[3]s; save; git checkout -q main; save later`, lib.Dir, lib.Sh("git rev-parse v1"), lib.Sh("git rev-parse main")))
	return throughEngine(t, app), lib
}

func TestSubmodulesAreFilled(t *testing.T) {
	t.Parallel()
	app, lib := withSubmodules(t)
	r := app.Checkout(checkout.Wanted{})
	equal(t, r.Sh("git status --short; cat lib/file lib/inner/deep.bin; ls closed; git submodule status --recursive lib | cut -c1 | tr -d ' \\n'; git -C lib describe --tags"),
		"one\ninnermost\nv1")
	equal(t, fmt.Sprint(r.Warnings), `[{checkout_incomplete The submodule "closed" is empty: it is private.}]`)

	// A branch can neither point a submodule elsewhere nor add one.
	other := checkouttest.NewOrigin(t, "echo private words >file; save")
	app.Sh(fmt.Sprintf("git checkout -q -b fork; for path in lib new; do link $path %s %s; done; save; git checkout -q main", other.Dir, other.Sh("git rev-parse HEAD")))
	r = app.Checkout(checkout.Wanted{Ref: "fork"})
	equal(t, r.Sh("find lib new -type f"), "")
	contains(t, r.Warnings, `"lib" is empty: its repository does not have the commit`, `"new" is empty: the default branch's .gitmodules has no URL`)

	merging := app.Checkout(checkout.Wanted{BaseBranch: "bumped", Merge: app.Sh("git rev-parse bumped")})
	equal(t, merging.Sh("git -C lib rev-parse HEAD"), lib.Sh("git rev-parse main"))
}

func TestChangesToSubmodules(t *testing.T) {
	t.Parallel()
	app, lib := withSubmodules(t)
	side, absent := lib.Sh("git rev-parse side"), strings.Repeat("1", 40)
	for script, want := range map[string]outcome{
		"touch lib/built.o lib/file lib/inner/deep.bin":                                          {},
		"git -C lib checkout -q origin/main; git config -f .gitmodules submodule.lib.ignore all": {files: "modify .gitmodules, modify lib"},
		"git submodule -q deinit -f lib; git update-index --cacheinfo 160000," + side + ",lib":   {files: "modify lib"},
		"git submodule -q deinit -f lib; git update-index --cacheinfo 160000," + absent + ",lib": {named: "lib: the submodule's repository does not have"},
		"git update-index --cacheinfo 160000," + side + ",lib":                                   {named: "lib: the index has this submodule at"},
		"git update-index --cacheinfo 160000," + side + ",closed":                                {files: "modify closed"},
		"cd lib; echo mine >file; save":                                                          {named: "lib: the submodule's repository does not have"},
		"git -C lib checkout -q origin/main; echo mine >lib/file":                                {"modify lib", "lib/file: it is inside a submodule"},
		"echo mine >lib/inner/new":                                                               {named: "lib/inner/new: it is inside a submodule"},
		"echo mine >closed/new":                                                                  {named: "closed: it is a submodule"},
		"mkdir vendor; git mv lib vendor; git -C vendor/lib log -1":                              {files: "modify .gitmodules, delete lib, add vendor/lib"},
		"git mv lib vendor; git -C vendor checkout -q origin/main":                               {files: "modify .gitmodules, delete lib, add vendor"},
		"git merge -q --no-commit origin/bumped; save":                                           {files: "modify lib"},
		"git rm -qf lib":                      {files: "modify .gitmodules, delete lib"},
		"git merge -q -m merge origin/bumped": {files: "modify lib"},
	} {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			want.check(t, app, checkout.Wanted{BaseBranch: "bumped"}, script)
		})
	}
}

func TestAMergeDecidesOfAnUntouchedSubmodule(t *testing.T) {
	t.Parallel()
	app, _ := withSubmodules(t)
	app.Sh("git checkout -q -b removed main^; git rm -qf lib; git commit -qm remove; git checkout -q main")
	outcome{files: "modify .gitmodules, delete lib"}.check(t, app, checkout.Wanted{BaseBranch: "removed"}, "git merge -q -m merge origin/removed")
	outcome{}.check(t, app, checkout.Wanted{BaseBranch: "bumped", Merge: app.Sh("git rev-parse bumped")}, "git merge --abort")
}

func withLFS(t *testing.T) *checkouttest.Origin {
	t.Helper()
	return throughEngine(t, checkouttest.NewOrigin(t, lfsAttributes+`git config -f .lfsconfig lfs.url http://`+testenv.Nowhere(t)+`/elsewhere
		echo small >'a b.bin'; seq 30000 >big.bin; echo lost >lost.bin; echo plain >plain.bin; : >empty.bin
		upload 'a b.bin'; upload big.bin; upload lost.bin; rm $to/$oid; save
		git checkout -q -b next; echo newer >'a b.bin'; upload 'a b.bin'; save; git checkout -q main; save later`))
}

func TestLFSFilesAreReadable(t *testing.T) {
	t.Parallel()
	origin := withLFS(t)
	r := origin.Checkout(checkout.Wanted{})
	equal(t, r.Sh(`git status --short; touch big.bin lost.bin; git add -A; git status --short; cat a* plain.bin; seq 30000 | cmp - big.bin; head -c7 lost.bin`), "small\nplain\nversion")
	contains(t, r.Warnings, `only a pointer for 1 of its LFS files, such as "lost.bin": the repository's LFS storage does not have it`)
	equal(t, r.Sh("echo mine >big.bin; git stash -q; tail -1 big.bin; git stash pop -q; cat big.bin"), "30000\nmine")

	// The mirror keeps what runs use.
	origin.Sh("rm -r .git/lfs")
	equal(t, origin.Checkout(checkout.Wanted{}).Sh("cat a*"), "small")
	cached, _ := filepath.Glob(filepath.Join(r.Box.Outside(checkout.Borrowed), "lfs", "*"))
	for _, link := range cached {
		equal(t, os.Chtimes(link, time.Time{}, time.Now().AddDate(0, -1, 0)), nil)
	}
	equal(t, origin.Mirrors.Prune(t.Context()), nil)
	contains(t, origin.Checkout(checkout.Wanted{}).Warnings, "for 3 of its LFS files")
}

func TestChangesToLFSFiles(t *testing.T) {
	t.Parallel()
	origin := withLFS(t)
	for script, want := range map[string]outcome{
		"touch big.bin lost.bin; rm -rf .git":   {},
		"echo mine >big.bin; save":              {named: "big.bin: it belongs in Git LFS"},
		"echo mine | tee new.bin >new.txt":      {"add new.txt", "new.bin: it belongs in Git LFS"},
		"mv big.bin moved.bin; rm a*; : >0.bin": {files: "add 0.bin, delete a b.bin, delete big.bin, add moved.bin"},
		"git merge -q -m merge origin/next":     {files: "modify a b.bin"},
		// What is left out is as the merge made it.
		"git merge -q -m merge origin/next; echo mine >'a b.bin'": {"modify a b.bin", "a b.bin: it belongs in Git LFS"},
	} {
		want.check(t, origin, checkout.Wanted{BaseBranch: "next"}, script)
	}
	outcome{files: "modify a b.bin"}.check(t, origin, checkout.Wanted{BaseBranch: "next", Merge: origin.Sh("git rev-parse next")}, "grep -q newer a*")
}

func TestFillingIsBounded(t *testing.T) {
	t.Parallel()
	origin := withLFS(t)
	origin.Mirrors.Limits.Bytes = 1000
	r := origin.Checkout(checkout.Wanted{})
	equal(t, r.Sh("git status --short; cat a*; head -c7 big.bin"), "small\nversion")
	contains(t, r.Warnings, `"big.bin": submodules and LFS files would pass 1000 B`)

	app, _ := withSubmodules(t)
	usual := app.Mirrors.Limits
	for want, limits := range map[string]checkout.Limits{
		"would pass 100 B":   {Bytes: 100, Time: usual.Time, Submodules: 9},
		"gets at most 1":     {Bytes: usual.Bytes, Time: usual.Time, Submodules: 1},
		"took more than 1ms": {Bytes: usual.Bytes, Time: time.Millisecond, Submodules: 9},
	} {
		app.Mirrors.Limits = limits
		r := app.Checkout(checkout.Wanted{})
		equal(t, r.Sh("git status --short; ls -A lib"), "")
		contains(t, r.Warnings, want)
	}
}
