package changes

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"wbbot/internal/worker/checkout"
	"wbbot/internal/worker/git"
)

// Reasons that several places give.
const (
	reasonTooLong = "its path has 4,096 bytes or more"
	reasonNested  = "it is another repository or a worktree, inside the checkout"
	reasonRefused = "git does not accept such a name, or such a kind of file under it"
)

// leavesFolder matches a name that Linux allows, and that on Windows would lead out of its folder.
var leavesFolder = regexp.MustCompile(`(^|[/\\])\.\.($|[/\\])`)

// screen names the changes that cannot be delivered, and returns what the tree is to have in their place.
func (t *taker) screen(ctx context.Context, staged staging, changed map[string]git.Change) (map[string]git.Object, error) {
	inLFS, err := t.newInLFS(ctx, changed)
	if err != nil {
		return nil, err
	}
	undone := map[string]git.Object{}
	for _, path := range slices.Sorted(maps.Keys(changed)) {
		change, named, reason := changed[path], path, ""
		// Git has added the files of a worktree whose repository it could not find.
		worktree, inWorktree := enclosing(path, func(folder string) bool {
			return t.found.isRepository(folder) && !t.found.repositories[folder].IsDir() && !staged.folders[folder]
		})
		switch {
		case change.New == git.Object{}:
		case inWorktree:
			named, reason = worktree, reasonNested
		case len(path) > maxPathBytes:
			reason = reasonTooLong
		case leavesFolder.MatchString(path):
			reason = reasonRefused
		case inLFS[path]:
			reason = "it belongs in Git LFS, to which wbbot uploads nothing"
		case change.New.IsSubmodule():
			reason = t.submoduleFault(ctx, path, changed)
		}
		if reason != "" {
			t.leaveOut(named, reason)
			undone[path] = t.merge.untouched(path, change.Old)
		}
	}
	t.screenWithheld(changed, undone)
	t.keepMergedSubmodules(changed, undone)
	return undone, ctx.Err()
}

// screenWithheld keeps the withheld files that the tree has lost: the run never had them to delete.
func (t *taker) screenWithheld(changed map[string]git.Change, undone map[string]git.Object) {
	results := map[string]git.Change{}
	for path, change := range t.merge.changes {
		results[path] = git.Change{Old: change.Old, New: change.Old}
	}
	maps.Copy(results, changed)
	for path, result := range results {
		kept := t.merge.untouched(path, result.Old)
		switch {
		case !t.start.Withholds(path):
		case result.New == git.Object{} && kept != git.Object{}:
			t.leaveOut(path, "the agent is not shown this file, so it may not delete it")
			undone[path] = kept
		case result.New == result.Old && slices.Contains(t.start.Unresolved, path):
			t.leaveOut(path, "the merge has a conflict in this file, which the agent is not shown, so the other branch's change is not in it")
		}
	}
}

// newInLFS returns the changed paths that belong in Git LFS and have content that the repository lacks.
// Any other, such as a renamed file, is only a pointer to what has been uploaded.
func (t *taker) newInLFS(ctx context.Context, changed map[string]git.Change) (map[string]bool, error) {
	var files []string
	for path, change := range changed {
		if change.New.IsFile() && len(path) <= maxPathBytes {
			files = append(files, path)
		}
	}
	if len(files) == 0 {
		return nil, nil
	}
	attributes, err := t.git.WithInput(git.Join(files)).List(ctx, "check-attr", "-z", "--stdin", "filter")
	if err != nil {
		return nil, err
	}
	var paths, ids []string
	for fields := range slices.Chunk(attributes, 3) { // a path, the attribute and its value
		if id := changed[fields[0]].New.ID; fields[len(fields)-1] == "lfs" && id != emptyBlob {
			paths, ids = append(paths, fields[0]), append(ids, id+"\n")
		}
	}
	if len(paths) == 0 {
		return nil, nil
	}
	fetched := t.gitOn(".", "index").WithEnv("GIT_OBJECT_DIRECTORY=" + t.box.Inside(checkout.Objects))
	answers, err := fetched.WithInput(strings.Join(ids, "")).Text(ctx, "cat-file", "--batch-check")
	isNew := map[string]bool{}
	for i, answer := range strings.SplitN(answers, "\n", len(paths)) {
		isNew[paths[i]] = strings.HasSuffix(answer, " missing")
	}
	return isNew, err
}

// emptyBlob needs no upload: Git LFS stores an empty file as it is.
const emptyBlob = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
