package deliver

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"wbbot/internal/bot/thread"
	"wbbot/internal/github/push"
	"wbbot/internal/gitops"
)

// inspectCommits decides whether the run's changes are delivered as a merge.
func (j *job) inspectCommits(ctx context.Context, outcome *thread.Outcome) error {
	if j.run.Target.Foreign { // its changes are only ever shown
		return nil
	}
	commits, err := j.commits(ctx, j.run)
	if err != nil {
		return err
	}
	if outcome.Rewritten = commits.Rewritten; commits.Merged == "" {
		outcome.Merge, err = j.assumedMerge(ctx)
		return err
	}
	branch, err := j.baseBranchWith(ctx, commits.Merged)
	if branch != "" {
		outcome.Merge = &thread.Merge{Branch: branch, Commit: commits.Merged}
	} else {
		outcome.Warnings = append(outcome.Warnings, fmt.Sprintf(
			"The run merged %.7s, which is not on the base branch. So its files are delivered as ordinary changes, in a commit with one parent.", commits.Merged))
	}
	return err
}

// assumedMerge returns a merge that the platform does not report, but that the run was told to make or evidently made.
func (j *job) assumedMerge(ctx context.Context) (*thread.Merge, error) {
	if asked := j.run.Merge; asked != nil {
		if done, err := j.repo.Contains(ctx, j.run.Target.Base, asked.Commit); done || err != nil {
			return nil, err
		}
		return &thread.Merge{Branch: asked.Branch, Commit: asked.Commit, Assumed: true}, nil
	}
	if j.Embedded || j.run.Quiet || j.run.State.Outcome == nil || j.run.State.Outcome.Changesets == 0 {
		return nil, nil
	}
	merge, err := j.evidentMerge(ctx)
	return merge, unlessFinal(err)
}

// evidentMerge returns a merge of the base branch's tip, if the run's patch holds exactly what that brings without
// conflict, and changes every file that conflicts.
func (j *job) evidentMerge(ctx context.Context) (*thread.Merge, error) {
	merge, err := j.pendingMerge(ctx)
	if merge == nil {
		return nil, err
	}
	p, err := j.download(ctx, j.run, nil)
	if err != nil {
		return nil, err
	}
	trial, err := j.tryMerge(ctx, p, merge)
	if err != nil || len(trial.Merge.Incoming) == 0 || len(trial.Merge.Unmerged)+len(trial.Merge.KeptFirst) > 0 {
		return nil, err
	}
	for _, path := range trial.Merge.Incoming {
		if _, differs := slices.BinarySearch(trial.Authored, path); differs {
			return nil, nil
		}
	}
	merge.Assumed = true
	return merge, nil
}

// tryMerge builds the run's merge on the run's own commit, to learn what it holds.
func (j *job) tryMerge(ctx context.Context, p patch, merge *thread.Merge) (push.Commit, error) {
	if err := j.refreshRepo(ctx); err != nil {
		return push.Commit{}, err
	}
	return push.NewCommit(ctx, j.repo, push.Draft{Parent: j.run.Target.Base, Patches: []*gitops.Patch{p.Patch}, Merged: merge.Commit})
}

// noteDropped finds the changes of either side that the run's merge leaves out. Its diff would not show them.
func (j *job) noteDropped(ctx context.Context, p patch, merge *thread.Merge) error {
	trial, err := j.tryMerge(ctx, p, merge)
	if err != nil {
		return unlessFinal(err)
	}
	ofBase, own := trial.Merge.DroppedOfSecond(), trial.Merge.KeptSecond
	merge.DropsBase, merge.DropsOwn = ofBase[:min(len(ofBase), thread.MaxListedFiles)], own[:min(len(own), thread.MaxListedFiles)]
	return nil
}

// unlessFinal passes on only an error that a retry may mend. What is wrong with a patch itself is reported by its delivery.
func unlessFinal(err error) error {
	if err != nil {
		if _, final := deliveryForError(err); !final {
			return err
		}
	}
	return nil
}

// pendingMerge returns the tip of the pull request's base branch, or nil if the run began with that.
func (j *job) pendingMerge(ctx context.Context) (*thread.Merge, error) {
	target := j.run.Target
	if target.MergeBase == "" {
		return nil, nil
	}
	tip, err := j.repo.BranchTip(ctx, target.BaseBranch)
	if tip == "" || tip == target.MergeBase {
		return nil, err
	}
	return &thread.Merge{Branch: target.BaseBranch, Commit: tip}, nil
}

// remainingConflicts returns what a commit of the pull request conflicts with in its base branch, or nil if nothing does
// or there is no telling. An agent that was asked to resolve a conflict may have edited the files without merging.
func (j *job) remainingConflicts(ctx context.Context, commit string) *thread.Merge {
	merge, _ := j.pendingMerge(ctx)
	if merge == nil {
		return nil
	}
	_, err := push.NewCommit(ctx, j.repo, push.Draft{Parent: commit, Merged: merge.Commit})
	if merge.Conflicts = conflictingPaths(err); len(merge.Conflicts) == 0 {
		return nil
	}
	return merge
}

func conflictingPaths(err error) (paths []string) {
	if conflict, is := errors.AsType[*gitops.ConflictError](err); is {
		for _, file := range conflict.Files[:min(len(conflict.Files), thread.MaxListedFiles)] {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

func hasReportedMerge(run *thread.Run) bool { return run.Merged() != nil && !run.Merged().Assumed }

// baseBranchWith returns the branch that a run may merge from, if that has the commit. On a pull request that is its
// base, and on an issue the branch that the changes are meant for, or the default.
func (j *job) baseBranchWith(ctx context.Context, commit string) (string, error) {
	if err := j.refreshRepo(ctx); err != nil {
		return "", err
	} else if !j.thread.IsPull {
		return push.OnBranch(ctx, j.repo, commit, j.run.Target.TargetBranch, j.defaultBranch)
	}
	subject, err := j.subject(ctx)
	if err != nil {
		return "", err
	}
	return push.OnBranch(ctx, j.repo, commit, subject.Pull.Base)
}
