// Package push turns patches into a commit on a GitHub branch. The bot and the engine both push through it.
//
// It never force-pushes, and never pushes to a default branch. The caller stores a commit's ID before the branch
// moves. A retry first looks for that commit on the branch, so a crash or a lost reply never causes a second commit.
package push

import (
	"cmp"
	"context"
	"errors"
	"regexp"

	"wbbot/internal/github/ghapp"
	"wbbot/internal/gitops"
)

// Why a branch takes no commit.
var (
	ErrDefaultBranch = errors.New("that is the default branch")
	ErrNoBranch      = errors.New("the branch does not exist")
)

// Branch is a branch to push to, and what earlier tries did there.
type Branch struct {
	Repo          ghapp.Repo
	Name          string
	DefaultBranch string // the repository's
	// MergesInto is the branch that the commit is meant for, if that is another. If that one requires
	// signatures the commit is signed, as an unsigned one would block the merge.
	MergesInto string
	// Planned is the ID that Record was last given, by this try or an earlier one.
	Planned string
	// Record stores a commit's ID where the next try will find it.
	Record func(sha string) error
}

// Extend pushes the commit that build makes on the branch's tip, again if the tip moves meanwhile, and returns its ID.
// A branch that does not exist is started at startAt. If that is empty, the error is [ErrNoBranch].
// If build fails, as with [gitops.ErrAlreadyApplied], the tip is returned with its error.
func (b *Branch) Extend(ctx context.Context, startAt string, build func(parent string) (Commit, error)) (sha string, err error) {
	const tries = 5
	for range tries {
		var tip string
		if tip, err = b.Repo.BranchTip(ctx, b.Name); err != nil {
			return "", err
		} else if tip == "" && startAt == "" {
			return "", ErrNoBranch
		}
		if sha, err = b.Landed(ctx, tip); sha != "" || err != nil {
			return sha, err
		}
		var commit Commit
		if commit, err = build(cmp.Or(tip, startAt)); err != nil {
			return tip, err
		}
		if sha, err = b.Push(ctx, commit, tip); !errors.Is(err, gitops.ErrRefMoved) {
			break
		}
	}
	return sha, err
}

// GitHub says the first to git, and the second to a call of its API.
var lacksPermission = regexp.MustCompile(`(?i)workflows?. (?:permission|scope)|not accessible by integration`)

// Start creates a branch by calling create with base. Without the Workflows permission, GitHub refuses a new branch whose
// workflow files are out of date, as after a change to them was merged during a run. Its check of that may also
// time out. Start then tries the tip of target.
func Start(ctx context.Context, repo ghapp.Repo, base, target string, create func(parent string) error) error {
	err := create(base)
	refused, isRefusal := errors.AsType[*gitops.RefusedError](err)
	if mayTrail := isRefusal && lacksPermission.MatchString(refused.Reason) || errors.Is(err, gitops.ErrCheckTimedOut); !mayTrail {
		return err
	}
	switch tip, tipErr := repo.BranchTip(ctx, target); {
	case tipErr != nil:
		return tipErr
	case tip == "" || tip == base:
		return err
	default:
		return create(tip)
	}
}

// Landed returns the planned commit if tip leads to it, which means that an earlier push arrived.
func (b *Branch) Landed(ctx context.Context, tip string) (string, error) {
	if b.Planned == "" || tip == "" {
		return "", nil
	}
	arrived, err := b.Repo.Contains(ctx, tip, b.Planned)
	if !arrived {
		return "", err
	}
	return b.Planned, nil
}

// Push moves the branch from old, or creates it if old is empty. It returns the ID of the commit, or of its signed copy.
func (b *Branch) Push(ctx context.Context, commit Commit, old string) (string, error) {
	if b.Name == b.DefaultBranch {
		return "", ErrDefaultBranch
	}
	to := ghapp.Destination{Ref: "refs/heads/" + b.Name, Old: old, MergesInto: cmp.Or(b.MergesInto, b.Name)}
	return b.Repo.Push(ctx, commit.Commit, commit.message, to, func(sha string) error {
		b.Planned = sha
		return b.Record(sha)
	})
}
