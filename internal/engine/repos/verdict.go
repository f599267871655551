package repos

import (
	"context"

	"wbbot/internal/github/push"
	"wbbot/internal/text/verdict"
)

// pullVerdict is the verdict for a pull request from the branch that the change was pushed to. It is nil if the change was not checked.
func (a *attempt) pullVerdict(ctx context.Context) (*verdict.Verdict, error) {
	if a.Verification == nil {
		return nil, nil
	}
	tip, err := a.repo.BranchTip(ctx, a.Branch)
	if err != nil {
		return nil, err
	}
	// The branch may hold more than the run began from, so its files are compared with those that were checked.
	draft, err := a.draft(ctx, a.Base, false)
	if err != nil {
		return nil, err
	}
	checked, err := push.NewCommit(ctx, a.repo, draft)
	if err != nil {
		return nil, err
	}
	delivered, err := a.repo.Git().Tree(ctx, tip)
	return &verdict.Verdict{Verification: *a.Verification, Base: a.Base, Commit: tip, Differs: delivered != checked.Tree}, err
}

// restateVerdict brings the verdict of the branch's pull request up to date with the commit that was just added to it.
func (a *attempt) restateVerdict(ctx context.Context) error {
	v, err := a.pullVerdict(ctx)
	if err != nil {
		return err
	}
	return a.repo.RewordOwnPull(ctx, a.pull, func(body string) string { return verdict.Head(body, v) })
}
