package deliver

import (
	"context"
	"errors"
	"fmt"

	"wbbot/internal/bot/thread"
	"wbbot/internal/github/ghapp"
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
		if asked := j.run.Merge; asked != nil && j.runs.Lineage(j.run).Where(hasReportedMerge).Newest() == nil {
			outcome.Merge = &thread.Merge{Branch: asked.Branch, Commit: asked.Commit, Assumed: true}
		}
		return nil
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
	switch conflict, conflicted := errors.AsType[*gitops.ConflictError](err); {
	case conflicted:
		if err := j.leaveToGitHub(ctx, d.Commit); !ghapp.IsRefusal(err) {
			return err
		}
		d.Verdict = thread.Conflicted
		for _, file := range conflict.Files[:min(len(conflict.Files), thread.MaxListedFiles)] {
			d.Merge.Conflicts = append(d.Merge.Conflicts, file.Path)
		}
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

// leaveToGitHub has GitHub try a merge that conflicts here, since git merges a few kinds that gitops does not, and a run costs
// money. GitHub's refusal confirms the conflict. If it agrees, the error makes the errand look again in a moment.
func (j *job) leaveToGitHub(ctx context.Context, head string) error {
	j.errand.LeftToGitHub = true
	if err := j.saveErrand(ctx); err != nil {
		return err
	}
	if err := j.repo.UpdateBranch(ctx, j.thread.Number, head); err != nil {
		return err
	}
	return errGitHubIsMerging
}
