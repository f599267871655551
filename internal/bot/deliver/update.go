package deliver

import (
	"cmp"
	"context"
	"errors"

	"wbbot/internal/bot/thread"
	"wbbot/internal/github/ghapp"
	"wbbot/internal/github/push"
	"wbbot/internal/gitops"
)

// update merges the base branch into the pull request, or reports the conflicts.
func (j *job) update(ctx context.Context) error {
	subject, err := j.subject(ctx)
	if err = errors.Join(err, j.refreshRepo(ctx)); err != nil {
		return err
	}
	pull := subject.Pull
	tip, err := j.repo.BranchTip(ctx, pull.Base)
	switch {
	case err != nil:
		return err
	case pull.Fork:
		return &blockedError{thread.Delivery{Verdict: thread.FromFork}}
	case tip == "" || !subject.Open && j.errand.Planned[branchRef(pull.Head)] == "":
		return errHeadGone
	case pull.Head == j.defaultBranch:
		return blockedIfRefused(push.ErrDefaultBranch, pull.Head)
	}
	d := &thread.Delivery{Verdict: thread.Applied, TargetBranch: pull.Head, Merge: &thread.Merge{Branch: pull.Base, Commit: tip}}
	d.Commit, err = j.mergeInto(ctx, pull, tip)
	switch {
	case isConflict(err):
		if err := j.confirmConflict(ctx, pull.Head, d.Commit); err != nil {
			return err
		}
		d.Verdict, d.Merge.Conflicts = thread.Conflicted, conflictingPaths(err)
	case errors.Is(err, gitops.ErrAlreadyApplied):
		if !j.errand.LeftToGitHub {
			d.Verdict = thread.AlreadyApplied
		}
	case err != nil:
		return blockedIfRefused(err, pull.Head)
	}
	j.report.Delivery = d
	return nil
}

// mergeInto returns the merge commit or, with an error of package gitops, the tip of the pull request.
func (j *job) mergeInto(ctx context.Context, pull *ghapp.Pull, commit string) (string, error) {
	message, err := j.withCredits(ctx, j.page().UpdateMessage(pull.Base, pull.Head), j.errand.From)
	if err != nil {
		return "", err
	}
	return j.branch(ctx, pull.Head, pull.Head).Extend(ctx, "", func(parent string) (push.Commit, error) {
		return push.NewCommit(ctx, j.repo, push.Draft{Parent: parent, Merged: commit, Message: message, At: j.errand.CreatedAt})
	})
}

var errGitHubIsMerging = errors.New("GitHub agreed to merge the base branch, but has not done so")

// confirmConflict has GitHub try a merge that conflicts here, since git merges a few kinds that gitops does not, and a run
// costs money. If GitHub takes it on, the error makes the errand look again in a moment.
func (j *job) confirmConflict(ctx context.Context, branch, head string) error {
	j.errand.LeftToGitHub = true
	if err := j.saveErrand(ctx); err != nil {
		return err
	}
	if err := j.repo.UpdateBranch(ctx, j.thread.Number, head); !ghapp.IsRefusal(err) {
		return cmp.Or(err, errGitHubIsMerging)
	}
	tip, err := j.repo.BranchTip(ctx, branch)
	if err == nil && tip != head { // GitHub refuses that in the same way
		return gitops.ErrRefMoved
	}
	return err
}
