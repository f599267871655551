package deliver

import (
	"context"
	"slices"

	"wbbot/internal/bot/thread"
	"wbbot/internal/github/push"
)

// commit makes one commit of the changes of runs. It returns a [blockedError] if that may not be pushed to a branch.
func (j *job) commit(ctx context.Context, parent string, runs thread.Runs) (push.Commit, error) {
	merge := runs.LastMerged()
	if merge != nil {
		// The base branch may have been rewound, or the pull request given another, since the run ended.
		if branch, err := j.baseBranchWith(ctx, merge.Commit); err != nil {
			return push.Commit{}, err
		} else if branch == "" {
			return push.Commit{}, &blockedError{thread.Delivery{Verdict: thread.BaseMoved}}
		}
	}
	made, err := j.build(ctx, parent, runs, merge)
	switch {
	case err != nil:
		return made, err
	case len(made.Merge.Unresolved) > 0:
		return made, &blockedError{thread.Delivery{Verdict: thread.Unresolved, Paths: made.Merge.Unresolved}}
	case len(made.Merge.Unmerged) > 0 && merge != nil && merge.Assumed:
		return made, &blockedError{thread.Delivery{Verdict: thread.NotMerged, Paths: made.Merge.Unmerged}}
	}
	return made, j.checkPaths(ctx, made, runs)
}

// build makes the commit, and checks nothing. merge may be nil.
func (j *job) build(ctx context.Context, parent string, runs thread.Runs, merge *thread.Merge) (made push.Commit, err error) {
	draft := push.Draft{Parent: parent, At: j.errand.CreatedAt}
	if merge != nil {
		draft.Merged = merge.Commit
	}
	for _, run := range runs {
		p, err := j.patch(ctx, run)
		if err != nil {
			return made, err
		}
		draft.Patches = append(draft.Patches, p.Patch)
	}
	if draft.Message, err = j.message(ctx, runs); err != nil {
		return made, err
	}
	return push.NewCommit(ctx, j.repo, draft)
}

// checkPaths returns a [blockedError] if a commit changes workflows without the App's permission, or if it touches
// protected paths or adds redacted text without a person's approval.
func (j *job) checkPaths(ctx context.Context, made push.Commit, runs thread.Runs) error {
	if workflows := made.Touching([]string{".github/workflows/*"}); len(workflows) > 0 {
		if may, err := j.repo.MayChangeWorkflows(ctx); err != nil {
			return err
		} else if !may {
			return &blockedError{thread.Delivery{Verdict: thread.NeedsWorkflows, Paths: workflows}}
		}
	}
	needsApproval := thread.Delivery{Verdict: thread.Protected, Paths: made.Touching(j.errand.ProtectedPaths)}
	for _, run := range runs {
		needsApproval.Redacted = append(needsApproval.Redacted, j.patches[run.Tag].AddsRedaction()...)
	}
	slices.Sort(needsApproval.Redacted)
	if needsApproval.Redacted = slices.Compact(needsApproval.Redacted); len(needsApproval.Paths)+len(needsApproval.Redacted) > 0 && !j.errand.AllowProtected {
		return &blockedError{needsApproval}
	}
	return nil
}
