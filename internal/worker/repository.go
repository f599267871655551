package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"wbbot/internal/workbenches"
	"wbbot/internal/worker/checkout"
	"wbbot/internal/worker/environment"
	"wbbot/internal/worker/git"
	"wbbot/internal/worker/rules"
	"wbbot/internal/worker/runner"
	"wbbot/internal/workerapi"
)

const (
	warningRulesLeftOut = "rules_left_out"
	warningBranchGone   = "session_branch_gone"
)

// prepareRepository checks the run's commit out, with the changes of the run that it continues and the result of the repository's setup.
func (e *execution) prepareRepository(
	ctx context.Context, prepared *environment.Environment, plan runner.Plan,
) (_ *runner.Repository, filled environment.Filled, err error) {
	host := prepared.Host
	host.Report(workbenches.EventRepositoryPreparing, workbenches.RepositoryData{Repository: e.Repository})
	remote, source, wanted, err := e.fetch(ctx, host, plan.Withheld)
	if err != nil {
		return nil, filled, e.explainCheckout(err)
	}
	if err := prepared.Prepare(ctx, source); err != nil {
		return nil, filled, err
	}
	if filled, err = prepared.Fill(ctx, e.box, source, wanted); err != nil {
		return nil, filled, e.explainCheckout(err)
	}
	made := filled.Checkout
	for i, warning := range made.Warnings {
		made.Warnings[i].Message = e.worker.home.hidePaths(e.Claim.RunID).Replace(warning.Message)
	}
	e.recordCheckout(host, made)
	repository := &runner.Repository{Checkout: made, Diff: func(ctx context.Context) (*checkout.Diff, error) {
		base, err := e.worker.mirrors.Fetch(ctx, remote, cmp.Or(e.DiffBase, "HEAD"))
		if err != nil {
			return nil, err
		}
		return made.Commit.DiffFrom(ctx, base)
	}}
	if plan.ReadsRules {
		repository.Rules = e.gatherRules(ctx, host, made.DefaultTip)
	}
	host.Report(workbenches.EventRepositoryReady, workbenches.RepositoryData{Repository: e.Repository, Revision: made.Commit.ID})
	return repository, filled, nil
}

func (e *execution) explainCheckout(err error) error {
	if errors.Is(err, checkout.ErrEarlier) {
		return err
	}
	return fmt.Errorf("fetch %s of %s: %w", cmp.Or(e.Ref, "the default branch"), e.Repository, err)
}

func (e *execution) fetch(
	ctx context.Context, host runner.Host, withheld []string,
) (remote workerapi.Remote, source checkout.Source, wanted checkout.Wanted, err error) {
	if remote, err = e.engine.OpenRepository(ctx); err != nil {
		return remote, source, wanted, err
	}
	ordered := e.Ref
	if err := e.followSession(ctx, host, remote); err != nil {
		return remote, source, wanted, err
	}
	wanted = checkout.Wanted{
		Ref: e.Ref, SessionRef: ordered, Branch: e.Branch, BaseBranch: e.BaseBranch, Merge: e.Merge, Withheld: withheld,
		Commit: e.log.State().Revision, // a replay needs the same commit, wherever the ref has moved
	}
	if wanted.Earlier, err = e.earlierWork(ctx); err != nil {
		return remote, source, wanted, fmt.Errorf("%w: %w", checkout.ErrEarlier, err)
	}
	source, err = e.worker.mirrors.Open(ctx, remote, wanted, e.hold)
	return remote, source, wanted, err
}

func (e *execution) recordCheckout(host runner.Host, made checkout.Checkout) {
	host.Record(fmt.Sprintf("checked out %s at %s", e.Repository, made.Commit.ID), "")
	if e.Continuation != nil && e.Continuation.HasPatch {
		host.Record("applied the changes of the session's earlier runs", "")
	}
	if made.Merging != "" {
		host.Record("began the merge of "+made.Merging, "")
	}
	for _, warning := range made.Warnings {
		host.Warn(warning.Code, warning.Message)
	}
}

func (e *execution) submoduleHas(ctx context.Context, path, commit string) (bool, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, 30*time.Second, errors.New("it took too long")) // the rest of the patch is waiting
	defer cancel()
	remote, err := e.engine.OpenRepository(ctx)
	if err != nil {
		return false, err
	}
	return e.worker.mirrors.SubmoduleHas(ctx, remote, path, commit)
}

// followSession makes the place where the session left off the run's ref, unless that is a branch which has been deleted, as after a merge.
func (e *execution) followSession(ctx context.Context, host runner.Host, remote workerapi.Remote) error {
	if e.Continuation == nil {
		return nil
	}
	if e.Continuation.Ref != e.Branch {
		e.Ref = cmp.Or(e.Continuation.Ref, e.Ref)
		return nil
	}
	exists, err := checkout.HasBranch(ctx, remote, e.Branch)
	if exists {
		e.Ref = e.Branch
	} else if err == nil {
		host.Warn(warningBranchGone, fmt.Sprintf("%s no longer exists, so the run started from %s.", e.Branch, cmp.Or(e.Ref, "the default branch")))
	}
	return err
}

func (e *execution) earlierWork(ctx context.Context) (earlier checkout.Earlier, err error) {
	if e.Continuation == nil || !e.Continuation.HasPatch {
		return earlier, nil
	}
	earlier.Merged = e.Continuation.Merged
	if earlier.Patch, err = e.engine.EarlierPatch(ctx); err != nil || earlier.Merged == "" {
		return earlier, err
	}
	taken, err := e.engine.EarlierTaken(ctx)
	earlier.Taken = git.Split(string(taken))
	return earlier, err
}

// gatherRules warns of what it cannot get. An agent without the project's rules can still do most of its work.
func (e *execution) gatherRules(ctx context.Context, host runner.Host, tip checkout.Commit) (found rules.Rules) {
	err := errors.New("the repository has no default branch")
	if tip.ID != "" {
		found, err = rules.Gather(ctx, tip, e.box)
	}
	if len(found.Files)+len(found.Skills) > 0 {
		host.Record(fmt.Sprintf("took the project's rules, and %d skills, from the default branch at %s", len(found.Skills), tip.ID), strings.Join(found.Files, "\n"))
	}
	switch {
	case err != nil:
		host.Warn(warningRulesLeftOut, fmt.Sprint("The agent did not get the project's rules: ", err))
	case len(found.LeftOut) > 0:
		host.Warn(warningRulesLeftOut, fmt.Sprintf("The agent did not get %d of the files with the project's rules, such as %s.", len(found.LeftOut), found.LeftOut[0]))
	}
	return found
}
