// Package changes takes the patch of a run. It has one rule: the patch gives the tree that
// `git add -A && git commit` would give in the run's checkout. What cannot be delivered is left out, and named.
//
// Git runs in a second sandbox, with a git directory that the run never saw. So no hook, filter or setting of
// the run's takes effect. Its index, refs, objects, ignore rules and attributes are read as data.
package changes

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"wbbot/internal/workbenches"
	"wbbot/internal/worker/checkout"
	"wbbot/internal/worker/git"
	"wbbot/internal/worker/runtime"
)

const timeout = 3 * time.Minute

// Result is how a workspace differs from the commit that was checked out.
type Result struct {
	Tree    string // that the patch gives; empty if nothing has changed
	Patch   Patch
	Files   []File // empty if there are too many to list
	LeftOut []LeftOut
	// MayHaveMoved lists the patch's deletions if a new path is left out, since that may be where one of them went.
	MayHaveMoved []string
	// Elsewhere names the places with work that is not in the files, such as "the stash".
	Elsewhere []string
	// IndexLost is set if the run's index could not be used, and so what it staged or unstaged does not count.
	IndexLost bool
	// Commits has all the messages, whole and not redacted.
	Commits workbenches.Commits
	// Rebasing is set if the run ended in the middle of a rebase, when the files lack the commits that were still to come.
	Rebasing bool
	// Abandoned is the commit whose merge the run began with, if git no longer knows of that, as after a stash.
	Abandoned string
	// With a merge, Taken and Rest are the two parts of [workbenches.MergeTakenPath] and [workbenches.MergePatchPath].
	Taken []string
	Rest  Patch
}

// LeftOut is a change that is not in the patch.
type LeftOut struct{ Path, Reason string }

// HasCommit reports whether the repository of the submodule at a path has a commit. It fails if that cannot be asked.
type HasCommit func(ctx context.Context, path, commit string) (bool, error)

// taker is one try at taking a patch.
type taker struct {
	box       *runtime.Box
	base      string // the commit that was checked out
	start     checkout.Start
	found     survey
	hasCommit HasCommit

	git     git.Git
	merge   merge
	leftOut map[string]string // reasons, by path
}

// Take compares a box's workspace with base, the commit that was checked out.
func Take(ctx context.Context, box *runtime.Box, base string, hasCommit HasCommit) (result Result, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("git took more than %s", timeout))
	defer cancel()
	start, err := checkout.ReadStart(box)
	if err != nil {
		return result, err
	}
	found, err := surveyWorkspace(box.Outside(runtime.Workspace))
	if err != nil {
		return result, err
	}
	// If the run has damaged its repository, its files still count.
	for _, from := range []source{runsIndex, runsCommits, startOnly} {
		t := &taker{box: box, base: base, start: start, found: found, hasCommit: hasCommit, leftOut: map[string]string{}}
		if result, err = t.take(ctx, from); err == nil || ctx.Err() != nil {
			result.IndexLost = from != runsIndex
			break
		}
	}
	if result.Commits.Merged == "" {
		result.Abandoned = start.Merging
	}
	own := untrusted{box.Outside(runtime.Workspace), ".git"}
	result.Rebasing = own.read("rebase-merge/onto")+own.read("rebase-apply/onto") != ""
	return result, err
}

func (t *taker) take(ctx context.Context, from source) (result Result, err error) {
	heads, err := t.open(ctx, from)
	if err != nil {
		return result, err
	}
	if result.Commits, err = t.readCommits(ctx, heads); err != nil {
		return result, err
	}
	if t.merge, err = t.readMerge(ctx, result.Commits.Merged); err != nil {
		return result, err
	}
	tree, changed, err := t.buildTree(ctx)
	if err != nil {
		return result, err
	}
	for _, path := range slices.Sorted(maps.Keys(t.leftOut)) {
		result.LeftOut = append(result.LeftOut, LeftOut{path, t.leftOut[path]})
	}
	if result.Elsewhere = t.findElsewhere(ctx, heads); len(changed) == 0 {
		return result, nil
	}
	result.Tree = tree
	if result.MayHaveMoved, err = t.mayHaveMoved(ctx, tree, changed); err != nil {
		return result, err
	}
	if result.Files, err = t.listFiles(ctx, tree, changed); err != nil {
		return result, err
	}
	if result.Patch, err = t.patch(ctx, t.base, tree, changed); err != nil || result.Commits.Merged == "" {
		return result, err
	}
	result.Taken, result.Rest, err = t.splitMerge(ctx, tree, changed)
	return result, err
}

// buildTree returns the tree to deliver, and how it differs from the base.
func (t *taker) buildTree(ctx context.Context) (tree string, changed map[string]git.Change, err error) {
	staged, err := t.stage(ctx)
	if err != nil {
		return "", nil, err
	}
	if tree, changed, err = t.writeTree(ctx); err != nil {
		return "", nil, err
	}
	undone, err := t.screen(ctx, staged, changed)
	if err == nil {
		err = t.nameSubmoduleEdits(ctx, staged)
	}
	if err != nil || len(undone) == 0 {
		return tree, changed, err
	}
	if err := t.git.SetIndex(ctx, undone); err != nil {
		return "", nil, err
	}
	return t.writeTree(ctx)
}

func (t *taker) writeTree(ctx context.Context) (tree string, changed map[string]git.Change, err error) {
	if tree, err = t.git.Text(ctx, "write-tree"); err == nil {
		changed, err = t.git.Changes(ctx, t.base, tree)
	}
	return tree, changed, err
}

func (t *taker) mayHaveMoved(ctx context.Context, tree string, changed map[string]git.Change) ([]string, error) {
	deleted := slices.DeleteFunc(slices.Sorted(maps.Keys(changed)), func(path string) bool {
		return changed[path].New != git.Object{} || changed[path] == t.merge.changes[path]
	})
	if len(deleted) == 0 || len(t.leftOut) == 0 {
		return nil, nil
	}
	kept, err := t.git.List(ctx, "ls-tree", "-r", "-z", "--name-only", tree)
	absent := maps.Clone(t.leftOut)
	for _, path := range kept {
		delete(absent, path)
	}
	if len(absent) == 0 {
		return nil, err
	}
	return deleted, err
}

// leaveOut keeps the first reason that it is given for a path.
func (t *taker) leaveOut(path, reason string) {
	if t.leftOut[path] == "" {
		t.leftOut[path] = reason
	}
}
