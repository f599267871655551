package checkout

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"wbbot/internal/worker/git"
	"wbbot/internal/workerapi"
)

// Source is what was fetched for a run. Any number of checkouts can be made from it.
type Source struct {
	mirrors *Mirrors
	remote  workerapi.Remote
	history history
	hold    func(item string) error
}

// Open fetches all that a checkout of wanted needs. Before it uses a mirror, it gives hold that mirror's name in the cache.
func (m *Mirrors) Open(ctx context.Context, remote workerapi.Remote, wanted Wanted, hold func(item string) error) (Source, error) {
	s := Source{mirrors: m, remote: remote, hold: hold}
	err := s.use(ctx, remote, func(dir mirror) (err error) {
		branches := []string{wanted.BaseBranch, strings.TrimPrefix(wanted.Ref, branchPrefix), strings.TrimPrefix(wanted.SessionRef, branchPrefix)}
		s.history, err = dir.fetchHistory(ctx, remote, cmp.Or(wanted.Commit, wanted.Ref, "HEAD"), branches, wanted.otherCommits())
		return err
	})
	return s, err
}

// use is [Mirrors.use], for a mirror that is needed until the run ends.
func (s Source) use(ctx context.Context, remote workerapi.Remote, work func(mirror) error) error {
	if err := s.hold(s.mirrors.of(remote).item()); err != nil {
		return err
	}
	return s.mirrors.use(ctx, remote, work)
}

// Through returns the same source with newer credentials, for its submodules and LFS files.
func (s Source) Through(remote workerapi.Remote) Source {
	s.remote = remote
	return s
}

// DefaultTip is zero if the repository has no default branch.
func (s Source) DefaultTip() Commit { return s.history.defaultTip }

// AtDefaultTip returns a source whose checkouts are of the default branch, and have no ref of another.
func (s Source) AtDefaultTip() Source {
	h := &s.history
	h.commit, h.branches, h.refs = h.defaultTip, nil, h.refs.under(tagPrefix)
	if h.defaultBranch != "" {
		h.branches, h.refs[originPrefix+h.defaultBranch] = []string{h.defaultBranch}, h.defaultTip.ID
	}
	return s
}

// Objects lists the commit's files, links and submodules, as its index would.
func (c Commit) Objects(ctx context.Context) ([]git.Entry, error) {
	lines, err := c.mirror.git().List(ctx, "ls-tree", "-r", "-z", c.ID)
	entries := make([]git.Entry, 0, len(lines))
	for _, line := range lines {
		about, path, _ := strings.Cut(line, "\t")
		if f := strings.Fields(about); len(f) == 3 { // the mode, the type and the ID
			entries = append(entries, git.Entry{Object: git.Object{Mode: f[0], ID: f[2]}, Path: path, Stage: git.Resolved})
		}
	}
	return slices.Clip(entries), err
}
