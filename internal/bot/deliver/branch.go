package deliver

import (
	"cmp"
	"context"
	"errors"

	"wbbot/internal/bot/thread"
	"wbbot/internal/github/push"
	"wbbot/internal/gitops"
	"wbbot/internal/workbenches"
)

// pushToRunBranch puts the run's lineage on a branch of the bot's: the one that it is already on, or a new one.
func (j *job) pushToRunBranch(ctx context.Context) error {
	if err := j.refreshRepo(ctx); err != nil {
		return err
	}
	runs, last := j.runs.Unapplied(j.run), j.runs.LastPushed(j.run)
	tip, err := j.tipOf(ctx, last)
	if err != nil {
		return err
	} else if tip == "" {
		return j.startBranch(ctx, runs)
	}
	d := thread.Delivery{Verdict: thread.Pushed, Branch: last.OnBranch, Commit: tip}
	d.Shared = tip != last.OwnTip && tip != j.errand.Planned[branchRef(last.OnBranch)]
	if missing := runs.Where(func(r *thread.Run) bool { return r.OnBranch != last.OnBranch }); len(missing) > 0 {
		d.Commit, err = j.extend(ctx, last.OnBranch, missing)
	}
	if err != nil && !errors.Is(err, gitops.ErrAlreadyApplied) { // the agent may have pushed them itself
		return err
	}
	j.reportDelivery(d)
	return nil
}

// startBranch creates the run's branch on the runs' base commit. It first tries the tip of the target branch if that base
// holds something that would show as the run's: a commit that has been dropped, or earlier changes that have since been
// applied as another commit.
func (j *job) startBranch(ctx context.Context, runs thread.Runs) error {
	tip, dropped, err := j.targetTip(ctx, runs[0])
	if err != nil {
		return err
	}
	if tip != "" && (dropped || runs[0].BuildsOnEarlier()) {
		if err := j.branchOff(ctx, tip, runs); !isConflict(err) {
			return err
		}
	}
	return push.Start(ctx, j.repo, runs[0].Target.Base, j.run.Target.TargetBranch, func(parent string) error { return j.branchOff(ctx, parent, runs) })
}

// targetTip returns the tip of the target branch, and whether a force-push has dropped the commit that run began from.
func (j *job) targetTip(ctx context.Context, run *thread.Run) (tip string, dropped bool, err error) {
	branch := j.run.Target.TargetBranch
	if tip, err = j.repo.BranchTip(ctx, branch); tip == "" || run.BuildsOnEarlier() || cmp.Or(run.Options.Ref, branch) != branch {
		return tip, false, err
	}
	kept, err := j.repo.Contains(ctx, tip, run.Target.Base)
	return tip, !kept, err
}

func isConflict(err error) bool {
	_, is := errors.AsType[*gitops.ConflictError](err)
	return is
}

func (j *job) tipOf(ctx context.Context, where thread.Location) (string, error) {
	if where.OnBranch == "" {
		return "", nil
	}
	return j.repo.BranchTip(ctx, where.OnBranch)
}

// branchOff commits the runs' patches on parent, and creates the run's branch there.
func (j *job) branchOff(ctx context.Context, parent string, runs thread.Runs) error {
	made, err := j.commit(ctx, parent, runs)
	if errors.Is(err, gitops.ErrAlreadyApplied) {
		j.reportDelivery(thread.Delivery{Verdict: thread.AlreadyApplied, Commit: parent})
		return nil
	} else if err != nil {
		return err
	}
	return j.createBranch(ctx, made)
}

// createBranch creates the run's branch at a commit. On the hosted platform the agent may already have pushed a branch of
// that name. It is reused if its tree is the same; otherwise the name gets a suffix.
func (j *job) createBranch(ctx context.Context, made push.Commit) error {
	name := workbenches.BranchPrefix + j.run.Target.Branch
	for _, branch := range []string{name, name + "-wb", name + "-wb-" + j.run.ID} {
		commit, err := j.claimBranch(ctx, branch, made)
		if err != nil {
			return err
		} else if commit != "" {
			j.reportDelivery(thread.Delivery{Verdict: thread.Pushed, Branch: branch, Commit: commit})
			return nil
		}
	}
	return &gitops.RefusedError{Reason: name + " and its alternatives are taken"}
}

// claimBranch creates a branch at made, or accepts an existing one that has the same commit or tree. It returns the
// commit's ID, or "" if the branch holds something else.
func (j *job) claimBranch(ctx context.Context, branch string, made push.Commit) (string, error) {
	claimed := j.branch(ctx, branch, j.run.Target.TargetBranch)
	tip, err := j.repo.BranchTip(ctx, branch)
	if err != nil {
		return "", err
	} else if tip == "" {
		sha, err := claimed.Push(ctx, made, "")
		return sha, blockedIfRefused(err, branch)
	}
	if commit, err := claimed.Landed(ctx, tip); commit != "" || err != nil {
		return commit, err
	}
	if tree, err := j.repo.Git().Tree(ctx, tip); tree != made.Tree || len(made.Parents) > 1 {
		return "", err
	}
	return tip, nil
}

// removeBranch deletes a branch of the bot's, unless it holds someone's commits or a pull request is open from it.
func (j *job) removeBranch(ctx context.Context, where thread.Location) error {
	if !isOurs(where.OnBranch) || where.OwnTip == "" {
		return nil
	}
	if open, err := j.repo.OpenPullFrom(ctx, where.OnBranch); open != 0 || err != nil {
		return err
	}
	removed, err := j.remove(ctx, branchRef(where.OnBranch), where.OwnTip)
	if removed {
		j.report.Removed = append(j.report.Removed, where.OnBranch)
	}
	return err
}

func (j *job) remove(ctx context.Context, ref, at string) (removed bool, err error) {
	err = j.repo.Git().Delete(ctx, ref, at)
	if _, refused := errors.AsType[*gitops.RefusedError](err); refused || errors.Is(err, gitops.ErrRefMoved) {
		return false, nil
	}
	return err == nil, err
}

// cleanUp removes what the bot pushed for a thread that has been closed.
func (j *job) cleanUp(ctx context.Context) error {
	if err := j.refreshRepo(ctx); err != nil {
		return err
	}
	branches := map[string]thread.Location{}
	for _, run := range j.runs {
		branches[run.OnBranch] = run.Location
		if run.BaseRef != "" {
			if _, err := j.remove(ctx, run.BaseRef, run.Target.Base); err != nil {
				return err
			}
		}
	}
	for _, where := range branches {
		if err := j.removeBranch(ctx, where); err != nil {
			return err
		}
	}
	return nil
}
