package deliver

import (
	"context"
	"database/sql"
	"errors"

	"wbbot/internal/bot/thread"
	"wbbot/internal/github/push"
)

// branch returns a branch to push commits to that are meant for mergesInto. The commits that it plans are saved with the errand.
func (j *job) branch(ctx context.Context, name, mergesInto string) *push.Branch {
	ref := branchRef(name)
	return &push.Branch{
		Repo: j.repo, Name: name, DefaultBranch: j.defaultBranch, MergesInto: mergesInto, Planned: j.errand.Planned[ref],
		Record: func(sha string) error {
			if j.errand.Planned == nil {
				j.errand.Planned = map[string]string{}
			}
			j.errand.Planned[ref] = sha
			return j.saveErrand(ctx)
		},
	}
}

func (j *job) saveErrand(ctx context.Context) error {
	return j.lease.Tx(ctx, func(tx *sql.Tx) error { return j.Threads.SaveErrand(ctx, tx, j.thread.Ref(), j.errand) })
}

// extend commits the patches of runs on the tip of a branch that exists. With [gitops.ErrAlreadyApplied] it returns the tip.
func (j *job) extend(ctx context.Context, branch string, runs thread.Runs) (string, error) {
	sha, err := j.branch(ctx, branch, j.run.Target.TargetBranch).Extend(ctx, "", func(parent string) (push.Commit, error) {
		return j.commit(ctx, parent, runs)
	})
	return sha, blockedIfRefused(err, branch)
}

// blockedIfRefused turns the refusals of package push into verdicts for the thread.
func blockedIfRefused(err error, branch string) error {
	switch {
	case errors.Is(err, push.ErrNoBranch):
		return errHeadGone
	case errors.Is(err, push.ErrDefaultBranch):
		return &blockedError{thread.Delivery{Verdict: thread.HeadIsDefault, TargetBranch: branch}}
	default:
		return err
	}
}
