package ghapp

import (
	"context"
	"fmt"
	"net/http"

	"wbbot/internal/gitops"
)

// These calls are for `wbbot doctor --repo`, which tries GitHub out on one repository.

// NewestThread finds the newest issue or pull request that is not locked. The number is 0 if there is none.
func (r Repo) NewestThread(ctx context.Context) (number int, isPull bool, err error) {
	threads, err := get[[]threadJSON](ctx, r.client(), r.path("/issues?state=all"))
	for _, t := range threads {
		if !t.Locked {
			return t.Number, t.PullRequest != nil, nil
		}
	}
	return 0, false, err
}

// DeleteComment removes a comment from a conversation. One that is already gone counts as success.
func (r Repo) DeleteComment(ctx context.Context, id int64) error {
	_, _, err := call[struct{}](ctx, r.client(), http.MethodDelete, r.path(fmt.Sprint("/issues/comments/", id)), nil)
	if IsGone(err) {
		return nil
	}
	return err
}

// TrySigning makes the copy of a commit that [Repo.Push] would where signatures are required, and fails unless GitHub
// shows it as verified. No ref points to the copy.
func (r Repo) TrySigning(ctx context.Context, commit *gitops.Commit, message string) error {
	sha, err := r.signedCopy(ctx, commit, message)
	if err != nil {
		return err
	}
	made, err := get[struct {
		Verification struct {
			Verified bool
			Reason   string
		}
	}](ctx, r.client(), r.path("/git/commits/"+sha))
	if err == nil && !made.Verification.Verified {
		return fmt.Errorf("GitHub shows the commit that it made as %q", made.Verification.Reason)
	}
	return err
}
