package repos

import (
	"context"
	"errors"
	"fmt"

	"wbbot/internal/github/push"
	"wbbot/internal/gitops"
	"wbbot/internal/text/commitmessage"
)

// commit fails for a change that a person would have to approve, since a key's run has nobody to ask.
func (a *attempt) commit(ctx context.Context, parent string) (made push.Commit, err error) {
	loaded, err := a.Configs.Load(ctx, a.repo)
	if err != nil {
		return made, err
	} else if loaded.Problem != nil {
		return made, fmt.Errorf("%s is not valid, so its protected paths are unknown: %w", loaded.Problem.File, loaded.Problem.Err)
	}
	if ours, err := a.repo.Owns(ctx, a.Base, a.target, a.Branch); err != nil {
		return made, err
	} else if !ours {
		return made, errors.New("the run's commit is neither in " + a.target + " nor the tip of another branch, so it may be a fork's")
	}
	draft, err := a.draft(ctx, parent, loaded.SignOff)
	if err != nil {
		return made, err
	}
	if made, err = push.NewCommit(ctx, a.repo, draft); err != nil {
		return made, err
	}
	dropped := append(made.Merge.DroppedOfSecond(), made.Merge.KeptSecond...)
	a.progress.Dropped = dropped[:min(len(dropped), 20)]
	switch protected := made.Touching(loaded.ProtectedPaths); {
	case len(protected) > 0:
		return made, fmt.Errorf("the patch touches the protected path %q", protected[0])
	case len(draft.Patches[0].AddsRedaction()) > 0:
		return made, errors.New("the patch adds [redacted] where a secret stood")
	case len(made.Merge.Unresolved) > 0:
		return made, fmt.Errorf("the merge still has conflict markers in %q", made.Merge.Unresolved[0])
	}
	return made, nil
}

func (a *attempt) draft(ctx context.Context, parent string, signOff bool) (draft push.Draft, err error) {
	draft = push.Draft{Parent: parent, At: a.Now()}
	mergedFrom, err := push.OnBranch(ctx, a.repo, a.Commits.Merged, a.target, a.defaultBranch)
	if err != nil {
		return draft, err
	}
	var patch *gitops.Patch
	if a.progress.AsMerge = mergedFrom != ""; a.progress.AsMerge {
		draft.Merged = a.Commits.Merged
		patch, err = gitops.ParseMerge(draft.Merged, a.Merge.Taken, a.Merge.Patch)
	} else if len(a.Patch) == 0 {
		err = fmt.Errorf("the run merged %.7s, which is not on %s, and there is no patch to push instead", a.Commits.Merged, a.target)
	} else {
		patch, err = gitops.ParsePatch(a.Patch)
	}
	if err != nil {
		return draft, err
	}
	draft.Patches = []*gitops.Patch{patch.MadeOn(a.Base)}
	draft.Message, err = a.message(ctx, signOff)
	return draft, err
}

func (a *attempt) message(ctx context.Context, signOff bool) (string, error) {
	m := commitmessage.Message{
		Written: a.Commits.Messages, Subject: "Apply the changes from " + a.Workbench,
		Trailers: []commitmessage.Trailer{{Key: commitmessage.Run, Value: a.RunID}},
	}
	if len(m.Written) == 0 {
		m.Written = []string{a.Title}
	}
	if signOff {
		app, err := push.SignOff(ctx, a.repo)
		if err != nil {
			return "", err
		}
		m.Trailers = append(m.Trailers, commitmessage.Trailer{Key: commitmessage.SignedOffBy, Value: app})
	}
	return m.String(), nil
}
