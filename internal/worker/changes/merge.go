package changes

import (
	"context"
	"errors"
	"maps"
	"slices"

	"wbbot/internal/worker/git"
	"wbbot/internal/worker/runtime"
)

// merge describes the commit that a run merged. The zero value is none.
type merge struct {
	changes map[string]git.Change // from the base to that commit
	theirs  map[string]git.Change // from where the two parted to that commit
}

func (t *taker) readMerge(ctx context.Context, merged string) (m merge, err error) {
	if merged == "" {
		return m, nil
	}
	if m.changes, err = t.git.Changes(ctx, t.base, merged); err != nil {
		return m, err
	}
	common, err := t.git.Text(ctx, "merge-base", t.base, merged)
	if errors.Is(err, runtime.ExitError(1)) { // they have no history in common
		return m, nil
	} else if err == nil {
		m.theirs, err = t.git.Changes(ctx, common, merged)
	}
	return m, err
}

// untouched returns what a path would be if the run had left it alone: as in the base, unless only the merged branch has changed it.
func (m merge) untouched(path string, inBase git.Object) git.Object {
	if change, changed := m.theirs[path]; changed && change.Old == inBase {
		return change.New
	}
	return inBase
}

// splitMerge describes a tree as the paths that are taken from the merged commit, and a patch for the rest.
func (t *taker) splitMerge(ctx context.Context, tree string, changed map[string]git.Change) (paths []string, rest Patch, err error) {
	// A path that is a file on one side and a folder on the other is left to the patch, with all that is in it.
	swapped := map[string]bool{}
	for path := range t.merge.changes {
		if file, found := enclosing(path, func(folder string) bool { return t.merge.changes[folder] != git.Change{} }); found {
			swapped[file], swapped[path] = true, true
		}
	}
	taken := map[string]git.Object{}
	for path, change := range changed {
		if change == t.merge.changes[path] && !swapped[path] {
			taken[path] = change.New
		}
	}
	if err := t.git.Run(ctx, "read-tree", t.base); err != nil {
		return nil, rest, err
	}
	if err := t.git.SetIndex(ctx, taken); err != nil {
		return nil, rest, err
	}
	between, err := t.git.Text(ctx, "write-tree")
	if err == nil {
		rest, err = t.patch(ctx, between, tree, changed)
	}
	return slices.Sorted(maps.Keys(taken)), rest, err
}
