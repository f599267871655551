package push

import (
	"context"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"wbbot/internal/github/ghapp"
	"wbbot/internal/gitops"
)

// Draft is what a commit is made from.
type Draft struct {
	Parent  string
	Patches []*gitops.Patch
	// Merged is a commit that the patches merge, or to merge if there are none. It becomes the second parent, unless the
	// first already has it. The caller checks that it is on the base branch, by [OnBranch].
	Merged  string
	Message string
	At      time.Time
}

// Commit is a commit that has not been pushed.
type Commit struct {
	*gitops.Commit
	message string
}

// NewCommit builds a draft's commit in memory, with the App as the author.
func NewCommit(ctx context.Context, repo ghapp.Repo, d Draft) (Commit, error) {
	author, err := repo.Author(ctx, d.At)
	if err != nil {
		return Commit{}, err
	}
	draft := gitops.Draft{Parent: d.Parent, Patches: d.Patches, Message: d.Message, Author: author, Committer: author}
	if d.Merged != "" {
		shared, err := repo.Compare(ctx, d.Merged, d.Parent)
		if err != nil {
			return Commit{}, err
		} else if shared.MergeBase != d.Merged {
			draft.Merge = gitops.Merge{Commit: d.Merged, Base: shared.MergeBase}
		}
	}
	made, err := repo.Git().Commit(ctx, draft)
	return Commit{made, d.Message}, err
}

// OnBranch returns the first of the branches that has a commit in its history at GitHub, or "". Only such a commit may
// be a second parent: what a merge brings in is not checked for protected paths, and a run could name any commit, even a fork's.
func OnBranch(ctx context.Context, repo ghapp.Repo, commit string, branches ...string) (string, error) {
	if !plumbing.IsHash(commit) {
		return "", nil
	}
	for _, branch := range branches {
		tip, err := repo.BranchTip(ctx, branch)
		if err != nil {
			return "", err
		}
		if has, err := repo.Contains(ctx, tip, commit); has || err != nil {
			return branch, err
		}
	}
	return "", nil
}

// SignOff returns the value of the App's Signed-off-by trailer. Checks of that trailer want it to name the commit's author.
func SignOff(ctx context.Context, repo ghapp.Repo) (string, error) {
	author, err := repo.Author(ctx, time.Time{})
	return author.Name + " <" + author.Email + ">", err
}
