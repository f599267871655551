// Package checkout gives a run a git checkout like a developer's. Package changes takes the run's patch from it.
//
// The host's git touches a checkout only before the run starts. Code is fetched from the engine, with the worker's
// key in git's environment alone, into a mirror whose objects the checkout borrows.
package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wbbot/internal/workbenches"
	"wbbot/internal/worker/git"
	"wbbot/internal/worker/runtime"
	"wbbot/internal/workerapi"
)

// The folders that git in the workspace needs, read-only.
const (
	Objects  runtime.Folder = "objects"  // the mirror's
	Borrowed runtime.Folder = "borrowed" // the objects of submodules and of Git LFS
)

// WarningIncomplete is the code of a warning about something that the checkout lacks.
const WarningIncomplete = "checkout_incomplete"

const committerName, committerEmail = "Workbench", "workbench@wbbot.invalid"

// Wanted is what a checkout is to hold.
type Wanted struct {
	Ref        string   // a branch, a tag or a commit ID; empty for the default branch
	Commit     string   // if set, it is checked out wherever Ref has moved
	SessionRef string   // where the session began; also wanted under origin/, if it is a branch
	Branch     string   // made for the run
	BaseBranch string   // also wanted under origin/
	Merge      string   // a commit whose merge is begun
	Earlier    Earlier  // excludes Merge
	Withheld   []string // names at the top that are left out, without counting as deleted
	Base       string   // the commit whose base the workspace already holds, if any; see [Source.WriteBase]
}

// Checkout is a checkout that is ready for its run.
type Checkout struct {
	Commit     Commit   // that was checked out
	DefaultTip Commit   // zero if the repository has no default branch
	Branches   []string // under origin/
	BaseBranch string   // one of them, if the run has one
	Merging    string   // the commit whose merge is in progress
	Warnings   []workbenches.Warning
	Index      []git.Entry // with the earlier work or the merge

	source Source
	top    repository
}

// Source returns what the checkout was made from.
func (c Checkout) Source() Source { return c.source }

// builder makes one checkout.
type builder struct {
	Checkout
	box       *runtime.Box
	start     Start
	allowance *allowance
	unfilled  []string // a warning for each submodule that stays empty
	pointers  []string // the path of each LFS file that stays a pointer, and why
}

// repository is the checkout itself, or a submodule in it.
type repository struct {
	worktree
	remote workerapi.Remote
	mirror mirror
}

// Checkout fills a box's workspace with a commit and its history.
func (s Source) Checkout(ctx context.Context, box *runtime.Box, wanted Wanted) (Checkout, error) {
	h := s.history
	b := &builder{
		Checkout: Checkout{
			Commit: h.commit, DefaultTip: h.defaultTip, Branches: h.branches, source: s,
			top: repository{worktree: worktree{box: box}, remote: s.remote, mirror: h.commit.mirror},
		},
		box: box, start: Start{Upstream: upstream(h, wanted), Withheld: wanted.Withheld},
	}
	if h.refs[originPrefix+wanted.BaseBranch] != "" {
		b.BaseBranch = wanted.BaseBranch
	} else if wanted.BaseBranch != "" {
		b.warn("The checkout has no origin/%s: the repository has no such branch.", wanted.BaseBranch)
	}
	if h.tagsFault != nil {
		b.warn("The checkout has no tags: %v", h.tagsFault)
	}
	err := b.build(ctx, h, wanted)
	return b.Checkout, err
}

func (w Wanted) otherCommits() []string {
	if merged := cmp.Or(w.Merge, w.Earlier.Merged); merged != "" {
		return []string{merged}
	}
	return nil
}

// upstream lists the commits that a run may merge, tags aside, in groups by preference.
func upstream(h history, wanted Wanted) [][]string {
	var base []string
	if tip := h.refs[originPrefix+wanted.BaseBranch]; tip != "" {
		base = append(base, tip)
	}
	others := slices.AppendSeq(wanted.otherCommits(), maps.Values(h.refs.under(originPrefix)))
	if h.defaultTip.ID != "" {
		others = append(others, h.defaultTip.ID)
	}
	return [][]string{base, others}
}

func (b *builder) warn(format string, args ...any) {
	b.Warnings = append(b.Warnings, workbenches.Warning{Code: WarningIncomplete, Message: fmt.Sprintf(format, args...)})
}

func (b *builder) build(ctx context.Context, h history, wanted Wanted) error {
	identity := fmt.Sprintf("[user]\n\tname = %s\n\temail = %s\n", committerName, committerEmail)
	err := errors.Join(
		os.Symlink(h.commit.mirror.path("objects"), b.box.Outside(Objects)),
		writeFile(filepath.Join(b.box.Outside(runtime.Home), ".gitconfig"), identity),
	)
	if err == nil {
		err = b.checkOut(ctx, h, wanted)
	}
	if err == nil {
		b.Index, err = b.top.git().Index(ctx)
	}
	if err == nil {
		err = b.top.settle(ctx, b.Index)
	}
	if err == nil {
		err = b.withhold(ctx, b.Index)
	}
	if err == nil {
		b.allowance = b.source.mirrors.Limits.begin()
		err = b.complete(ctx, b.top, b.Index)
	}
	if err != nil {
		return err
	}
	b.warnOfUnfilled()
	return errors.Join(b.pinObjects(), b.saveStart())
}

// checkOut writes the commit's files, and then those of a merge or of earlier work.
func (b *builder) checkOut(ctx context.Context, h history, wanted Wanted) error {
	err := b.top.create(ctx, h, string(Objects))
	switch {
	case err != nil:
	case wanted.Base != "":
		err = b.top.moveFrom(ctx, wanted.Base, h.commit.ID, wanted.Branch)
	default:
		err = b.top.git().Run(ctx, "checkout", "--quiet", "-b", wanted.Branch, h.commit.ID)
	}
	switch {
	case err != nil:
		return err
	case wanted.Merge != "":
		return b.beginMerge(ctx, h, wanted)
	default:
		return b.restore(ctx, wanted.Earlier)
	}
}

// complete adds what a repository's commit only refers to.
func (b *builder) complete(ctx context.Context, r repository, entries []git.Entry) error {
	b.fillSubmodules(ctx, r, entries)
	return cmp.Or(context.Cause(ctx), b.fillLFS(ctx, r, entries))
}

func (b *builder) warnOfUnfilled() {
	const named = 5
	for _, warning := range b.unfilled[:min(len(b.unfilled), named)] {
		b.warn("%s", warning)
	}
	if more := len(b.unfilled) - named; more > 0 {
		b.warn("More submodules are empty: %d besides these.", more)
	}
	if len(b.pointers) > 0 {
		b.warn("The checkout has only a pointer for %d of its LFS files, such as %s.", len(b.pointers), b.pointers[0])
	}
}

// withhold removes the withheld files and folders, and tells git not to miss them.
func (b *builder) withhold(ctx context.Context, entries []git.Entry) error {
	var paths []string
	ours := map[string]git.Object{} // of those with a conflict, which the run could not resolve
	for _, entry := range entries {
		if !b.start.Withholds(entry.Path) {
			continue
		}
		if _, seen := ours[entry.Path]; entry.Stage != git.Resolved && !seen {
			ours[entry.Path] = git.Object{}
			b.start.Unresolved = append(b.start.Unresolved, entry.Path)
		}
		if entry.Stage == git.Ours {
			ours[entry.Path] = entry.Object
		}
		if entry.Stage == git.Ours || entry.Stage == git.Resolved {
			paths = append(paths, entry.Path)
		}
		top, _, _ := strings.Cut(entry.Path, "/")
		if err := os.RemoveAll(b.top.path(top)); err != nil {
			return err
		}
	}
	if err := b.top.git().SetIndex(ctx, ours); err != nil {
		return err
	}
	return b.top.git().UpdateIndex(ctx, paths, "--skip-worktree")
}

func writeFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o600)
}
