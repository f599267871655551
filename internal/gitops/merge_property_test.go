package gitops_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"wbbot/internal/gitops"
	"wbbot/internal/localhub/hubtest"
	"wbbot/internal/testenv"
)

var merges = flag.Int("merges", 40, "how many merges to compare with git's, of generated edits and of this repository's history")

// A tally compares merges with git's.
type tally struct {
	*fixture
	tried, byGit int
	needless     []string // conflicts in what git merges
}

// compare merges theirs into ours. Both are children of base.
func (c *tally) compare(name, base, ours, theirs string) {
	c.Helper()
	out, gitErr := c.try("", "merge-tree", "--write-tree", ours, theirs)
	if gitErr != nil && !strings.Contains(gitErr.Error(), "exit status 1:") {
		testenv.Missing(c, "git merge-tree --write-tree needs git 2.38: "+gitErr.Error())
	}
	made, err := c.remote.Commit(c.Context(), gitops.Draft{Parent: ours, Merge: gitops.Merge{Commit: theirs, Base: base}, Author: bot, Committer: bot})
	_, conflicted := errors.AsType[*gitops.ConflictError](err)
	if c.tried++; gitErr == nil {
		c.byGit++
	}
	switch {
	case conflicted && gitErr == nil:
		c.needless = append(c.needless, fmt.Sprint(name, ": ", err))
	case conflicted:
	case err != nil || made.Tree != strings.TrimSpace(out):
		c.Errorf("%s: got %+v, %v; git gave %q, %v; ours:\n%s\ntheirs:\n%s", name, made, err, out, gitErr, c.diff(base, ours, "--raw"), c.diff(base, theirs, "--raw"))
	}
}

func (c *tally) conclude() {
	c.Helper()
	c.Logf("git merges %d of %d, and %d of those conflict here\n%s", c.byGit, c.tried, len(c.needless), strings.Join(c.needless, "\n"))
	if len(c.needless)*50 > c.byGit || c.byGit < c.tried/10 {
		c.Fail()
	}
}

// moveFolder renames every file below a folder.
func (e editor) moveFolder(f files) {
	from, to := pick(e, "d/", "d/e/", "a/"), pick(e, "moved/", "d/moved/")
	for _, path := range slices.Sorted(maps.Keys(f)) {
		if rest, below := strings.CutPrefix(path, from); below && f["d"] == "" {
			f[to+rest] = f[path]
			delete(f, path)
		}
	}
}

func (e editor) work(start files) files {
	f := e.edit(start, 1+e.IntN(4))
	switch path := pick(e, append(slices.Sorted(maps.Keys(f)), "")...); e.IntN(8) {
	case 0:
		e.moveFolder(f)
	case 1:
		if content, exists := f[path]; exists && !strings.HasPrefix(content, "1") {
			f[path] = executable + content
		}
	}
	return f
}

func TestGeneratedEditsMergeAsInGit(t *testing.T) {
	t.Parallel()
	c := &tally{fixture: newFixture(t, hubtest.Options{})}
	for seed := range uint64(*merges) {
		if seed%100 == 99 { // or git would spend its time on the refs of earlier cases
			c.fixture = newFixture(t, hubtest.Options{})
		}
		e := editor{rand.New(rand.NewPCG(seed, 1))}
		start := files{}
		for range 3 + e.IntN(8) {
			e.put(start, e.content())
		}
		ours, theirs := e.work(start), e.work(start)
		if e.IntN(6) == 0 { // they have our edits too
			theirs = e.work(ours)
		}
		base := c.commit(start)
		c.compare(fmt.Sprint("seed ", seed), base, c.commit(ours, base), c.commit(theirs, base))
	}
	c.conclude()
}

// Each commit is moved onto an older or a newer one, as a cherry-pick or a revert would move it.
func TestOwnHistoryMergesAsInGit(t *testing.T) {
	t.Parallel()
	log, err := runGit(".", "", nil, "log", "--first-parent", "--format=%T")
	trees := strings.Fields(log)
	if err != nil || len(trees) < 20 {
		testenv.Missing(t, "this is not a git checkout with its history")
	}
	c := &tally{fixture: newFixture(t, hubtest.Options{})}
	_, err = c.repo.ImportBranch("history", ".", "HEAD")
	check(t, err)
	commit := func(tree string, parent ...string) string {
		c.refs++
		id := strings.TrimSpace(c.git("", slices.Concat([]string{"-c", "user.name=a", "-c", "user.email=a@example.com", "commit-tree", "-m", "A", tree}, parent)...))
		c.git("", "update-ref", fmt.Sprint("refs/fixtures/", c.refs), id)
		return id
	}
	slices.Reverse(trees) // oldest first, so that a new commit changes no case
	for seed := range uint64(*merges / 2) {
		r := rand.New(rand.NewPCG(seed, 2))
		step := []int{-1, 1}[r.IntN(2)]
		at := 1 + int(seed)%(len(trees)-2)
		onto := min(max(at-step*(1+r.IntN(15)), 0), len(trees)-1)
		base := commit(trees[at])
		c.compare(fmt.Sprintf("commit %d%+d onto %d", at, step, onto), base, commit(trees[onto], "-p", base), commit(trees[at+step], "-p", base))
	}
	c.conclude()
}
