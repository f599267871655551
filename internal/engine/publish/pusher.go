package publish

import (
	"context"
	"errors"
	"time"

	"wbbot/internal/engine/ledger"
	"wbbot/internal/workbenches"
)

// Pusher takes a change to the host of its repository. Package repos has the one for GitHub.
type Pusher interface {
	// Push makes one try at pushing a change and opening its pull request, and returns that if there is one.
	// It may be called again after any error or crash, and must then not repeat what progress shows to be done.
	// A [*TemporaryError] is tried again. Any other error becomes a warning, except for [ErrReadOnly] and [ErrNoBranch].
	Push(ctx context.Context, change Change, progress Progress) (workbenches.PullRequest, error)
}

// Change is a patch to push as one commit.
type Change struct {
	Repository   string // owner/name
	Ref          string // as the run was given it; empty for the default branch
	Base         string // the commit that the patch applies to
	Branch       string // in full: workbenches/…
	Patch        []byte // empty if only a pull request is wanted, or if it was too large and there is only Merge
	Commits      workbenches.Commits
	Merge        workbenches.MergeParts    // with Commits.Merged
	Verification *workbenches.Verification // nil if the patch was not checked
	RunID        string
	Workbench    string // org/name
	// Title and Body ask for a pull request, unless Title is empty. The run wrote them.
	Title, Body string
}

// Progress is what earlier tries did. A [Pusher] updates it, and calls Save before each write that must not be repeated.
type Progress struct {
	*ledger.Publication
	Save func() error
}

// ErrReadOnly means that a repository has nothing to push to.
var ErrReadOnly = errors.New("the repository cannot be pushed to")

// ErrNoBranch means that a change has no patch, and that there is no branch to propose either.
var ErrNoBranch = errors.New("the branch does not exist")

// TemporaryError is a failure that a later try may not meet.
type TemporaryError struct {
	Reason    string
	NotBefore time.Time // if the host has said when to come back
}

func (e *TemporaryError) Error() string { return e.Reason }
