package changes

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"wbbot/internal/worker/checkout"
	"wbbot/internal/worker/git"
	"wbbot/internal/worker/runtime"
)

// stageSubmodules records the commit that each submodule's folder is at, and returns those commits by path.
// It then marks them as unchanged. Otherwise `git add` would run `git status` in each, with settings that the run wrote.
func (t *taker) stageSubmodules(ctx context.Context, entries []git.Entry) (map[string]string, error) {
	at, indexed, unmerged := map[string]string{}, map[string]git.Object{}, map[string]git.Object{}
	for _, entry := range entries {
		if !entry.IsSubmodule() {
			continue
		}
		if at[entry.Path] = entry.ID; t.found.isRepository(entry.Path) && !entry.Hidden {
			if indexed[entry.Path] = entry.Object; entry.Stage != git.Resolved {
				unmerged[entry.Path] = entry.Object
			}
		}
	}
	paths := slices.Sorted(maps.Keys(indexed))
	if len(paths) == 0 {
		return at, nil
	}
	if err := errors.Join(t.git.SetIndex(ctx, unmerged), t.git.UpdateIndex(ctx, paths)); err != nil {
		return nil, err
	}
	entries, err := t.git.Index(ctx)
	if err != nil {
		return nil, err
	}
	kept := map[string]git.Object{}
	for _, entry := range entries {
		was, isFilled := indexed[entry.Path]
		if !isFilled {
			continue
		}
		at[entry.Path] = entry.ID
		switch filled, _ := t.filled(entry.Path, entry.ID); {
		case was == entry.Object || filled.Commit != entry.ID:
		case was == t.merge.changes[entry.Path].New, t.start.Merging != "" && t.merge.changes == nil:
			// A merge moves a submodule in the index alone, and so does giving a merge up. Adding the folder would undo that.
			kept[entry.Path] = was
		default:
			t.leaveOut(entry.Path, fmt.Sprintf("the index has this submodule at %.12s, but its folder was left at %.12s, and the folder counts", was.ID, entry.ID))
		}
	}
	return at, errors.Join(t.git.SetIndex(ctx, kept), t.git.UpdateIndex(ctx, paths, "--assume-unchanged"))
}

// keepMergedSubmodules takes from the merged branch each submodule that only it has moved or removed, if the run has left the
// folder where it was filled. A merge leaves the folder behind, so any `git add -A` of the run's has undone that change unawares.
func (t *taker) keepMergedSubmodules(changed map[string]git.Change, undone map[string]git.Object) {
	for _, filled := range t.start.Submodules {
		theirs, isChanged := t.merge.theirs[filled.Path], changed[filled.Path] != git.Change{}
		if !isChanged && theirs.Old.ID == filled.Commit && t.merge.changes[filled.Path] == theirs {
			undone[filled.Path] = theirs.New
		}
	}
}

// filled returns the submodule that the checkout had at a path. After a rename that is one whose folder is gone,
// if possible the one that was at the same commit.
func (t *taker) filled(path, commit string) (checkout.Submodule, bool) {
	isGone := func(s checkout.Submodule) bool { return !t.found.isRepository(s.Path) }
	outerFirst := slices.SortedFunc(slices.Values(t.start.Submodules), func(a, b checkout.Submodule) int { return len(a.Path) - len(b.Path) })
	for _, matches := range []func(checkout.Submodule) bool{
		func(s checkout.Submodule) bool { return s.Path == path },
		func(s checkout.Submodule) bool { return isGone(s) && s.Commit == commit },
		isGone,
	} {
		if i := slices.IndexFunc(outerFirst, matches); i >= 0 {
			return outerFirst[i], true
		}
	}
	return checkout.Submodule{}, false
}

// submoduleFault says why a path cannot be set to its new commit, or is empty.
func (t *taker) submoduleFault(ctx context.Context, path string, changed map[string]git.Change) string {
	change, merged := changed[path], t.merge.changes[path].New
	if change.New == merged {
		return ""
	}
	for from, other := range changed {
		if !other.Old.IsSubmodule() || other.New != (git.Object{}) {
			continue
		}
		// It may have been renamed, and perhaps also moved to another commit.
		if other.Old == change.New {
			return ""
		} else if has, _ := t.hasCommit(ctx, from, change.New.ID); has {
			return ""
		}
	}
	// Without a repository in the folder, the run has not made that commit itself.
	mayBeLocal := t.found.isRepository(path)
	if !change.Old.IsSubmodule() && !merged.IsSubmodule() {
		if mayBeLocal {
			return reasonNested
		}
		return ""
	}
	switch has, err := t.hasCommit(ctx, path, change.New.ID); {
	case has || err != nil && !mayBeLocal:
		return ""
	case err != nil:
		return fmt.Sprintf("the submodule's repository could not be asked for the commit %.12s: %v", change.New.ID, err)
	default:
		return fmt.Sprintf("the submodule's repository does not have the commit %.12s", change.New.ID)
	}
}

func (t *taker) nameSubmoduleEdits(ctx context.Context, staged staging) error {
	for folder, commit := range staged.submodules {
		t.nameEditsIn(ctx, folder, commit)
	}
	return ctx.Err()
}

// nameEditsIn names the files by which a submodule's folder differs from a commit.
func (t *taker) nameEditsIn(ctx context.Context, folder, commit string) {
	const reason = "it is inside a submodule, whose files belong to another repository"
	if t.leftOut[folder] != "" || !t.holdsFiles(folder) {
		return
	}
	edited, nested, err := t.compareSubmodule(ctx, folder, commit)
	if err != nil {
		t.leaveOut(folder, "it is a submodule, so changes to the files in it are not delivered")
		return
	}
	for _, name := range edited {
		t.leaveOut(path.Join(folder, name), reason)
	}
	for _, entry := range nested {
		t.nameEditsIn(ctx, path.Join(folder, entry.Path), entry.ID)
	}
}

// holdsFiles reports whether a path is a folder of the workspace that is not empty.
func (t *taker) holdsFiles(folder string) bool {
	entries, _ := untrusted{t.box.Outside(runtime.Workspace), folder}.list()
	return len(entries) > 0
}

func (t *taker) compareSubmodule(ctx context.Context, folder, commit string) (edited []string, nested []git.Entry, err error) {
	filled, wasFilled := t.filled(folder, commit)
	if !wasFilled {
		return nil, nil, errors.New("there is nothing to compare it with")
	}
	filled.Path = folder // the run may have moved it
	g, err := t.gitOnSubmodule(filled)
	if err != nil {
		return nil, nil, err
	}
	if commit != filled.Commit {
		if err := g.Run(ctx, "read-tree", "--reset", commit); err != nil {
			return nil, nil, err
		}
	}
	if edited, err = g.List(ctx, "ls-files", "-z", "--others", "--modified", "--exclude-standard"); err != nil {
		return nil, nil, err
	}
	nested, err = g.Index(ctx)
	return edited, slices.DeleteFunc(nested, func(e git.Entry) bool { return !e.IsSubmodule() }), err
}
