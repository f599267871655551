// Package publish is the embedded engine's way to repositories: where to fetch
// one from, and how to push the patch of a run that was started with a key.
//
// It holds the engine to the bot's rules: only accounts in WBBOT_OWNERS, only
// branches under workbenches/, no protected paths, no fork's commits, no force.
package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"wbbot/internal/ghapp"
	"wbbot/internal/gitops"
	"wbbot/internal/markdown"
	"wbbot/internal/policy"
	"wbbot/internal/render"
	"wbbot/internal/repoconfig"
	"wbbot/internal/thread"
)

// ErrReadOnly means that the App does not reach a repository, so nothing can be pushed there.
var ErrReadOnly = errors.New("the repository cannot be pushed to")

// Repositories finds repositories on disk, through the App, or in public.
type Repositories struct {
	Local  map[string]string // folders, by lower-case owner/name
	GitHub *ghapp.App
	Now    func() time.Time
}

// Source is where git fetches a repository from.
type Source struct{ URL, Username, Password string }

// Source says where to fetch owner/name from.
func (r Repositories) Source(ctx context.Context, fullName string) (Source, error) {
	if dir, local := r.Local[strings.ToLower(fullName)]; local {
		return Source{URL: dir}, nil
	}
	source := Source{URL: r.GitHub.CloneURL(fullName)}
	repo, err := r.installed(ctx, fullName)
	if errors.Is(err, ErrReadOnly) {
		return source, nil
	} else if err != nil {
		return source, err
	}
	source.Username = ghapp.GitUser
	source.Password, err = r.GitHub.ReadToken(ctx, repo.InstallationID, repo.Name)
	return source, err
}

func (r Repositories) installed(ctx context.Context, fullName string) (ghapp.Repo, error) {
	owner, name, _ := strings.Cut(fullName, "/")
	installation, err := r.GitHub.InstallationOn(ctx, owner, name)
	if errors.Is(err, ghapp.ErrNoApp) || errors.Is(err, ghapp.ErrNotInstalled) {
		return ghapp.Repo{}, ErrReadOnly
	} else if err != nil {
		return ghapp.Repo{}, err
	}
	served, err := r.GitHub.Serves(ctx, installation.Account)
	if err == nil && !served {
		err = ErrReadOnly
	}
	return r.GitHub.Repo(thread.Repo{InstallationID: installation.ID, Owner: owner, Name: name}), err
}

// Change is a patch to push as one commit.
type Change struct {
	Repository  string
	Ref         string
	Base        string
	Branch      string
	Patch       []byte
	RunID       string
	Workbench   string
	Title, Body string // of a pull request, if the agent asked for one
}

// Pull is a pull request, or the zero value for none.
type Pull struct {
	PullRequestNumber int
	PullRequestURL    string
}

// Publish pushes a change to its branch, and opens the pull request that it asks for.
func (r Repositories) Publish(ctx context.Context, c Change) (Pull, error) {
	if _, local := r.Local[strings.ToLower(c.Repository)]; local || !strings.HasPrefix(c.Branch, thread.BranchPrefix) {
		return Pull{}, ErrReadOnly
	}
	repo, err := r.installed(ctx, c.Repository)
	if err != nil {
		return Pull{}, err
	}
	repo, defaultBranch, err := repo.Current(ctx)
	if err != nil {
		return Pull{}, err
	}
	if c.Branch == defaultBranch {
		return Pull{}, errors.New("that is the default branch")
	}
	trunk, err := trunkOf(ctx, repo, c, defaultBranch)
	if err != nil {
		return Pull{}, err
	}
	if err := r.push(ctx, repo, trunk, c); err != nil || c.Title == "" {
		return Pull{}, err
	}
	number, err := repo.OpenPullFrom(ctx, c.Branch)
	if err == nil && number == 0 {
		title, body := render.KeyProposal(c.Workbench, c.RunID, c.Title, c.Body)
		number, err = repo.Propose(ctx, ghapp.Proposal{Head: c.Branch, Base: trunk, Title: title, Body: body})
	}
	if err != nil {
		return Pull{}, fmt.Errorf("%s was pushed, but no pull request opened: %s", c.Branch, ghapp.Message(err))
	}
	return Pull{number, fmt.Sprintf("%s/%s/pull/%d", r.GitHub.WebURL(), repo.FullName(), number)}, nil
}

// trunkOf is the branch that a change is meant for: the one that its run was given, or else the default.
func trunkOf(ctx context.Context, repo ghapp.Repo, c Change, defaultBranch string) (string, error) {
	branch := strings.TrimPrefix(c.Ref, "refs/heads/")
	if branch == "" || branch == c.Branch {
		return defaultBranch, nil
	}
	if tip, err := repo.BranchTip(ctx, branch); tip == "" {
		return defaultBranch, err
	}
	return branch, nil
}

func (r Repositories) push(ctx context.Context, repo ghapp.Repo, trunk string, c Change) error {
	patch, err := gitops.ParsePatch(c.Patch)
	if err != nil {
		return err
	}
	if err := screen(ctx, repo, trunk, c, patch); err != nil {
		return err
	}
	author, err := repo.Author(ctx, r.Now())
	if err != nil {
		return err
	}
	// A branch that an earlier run made is added to.
	tip, err := repo.BranchTip(ctx, c.Branch)
	if err != nil {
		return err
	}
	message := fmt.Sprintf("Apply the changes from %s\n\nWbbot-Run: %s\n", markdown.OneLine(c.Workbench, 200), c.RunID)
	commit, err := repo.Git().Commit(ctx, gitops.Draft{Parent: cmp.Or(tip, c.Base), Patches: []*gitops.Patch{patch}, Message: message, Author: author, Committer: author})
	if errors.Is(err, gitops.ErrAlreadyApplied) && tip != "" {
		return nil
	} else if err != nil {
		return err
	}
	_, err = repo.Push(ctx, commit, message, ghapp.Target{Ref: "refs/heads/" + c.Branch, Old: tip, MergesInto: trunk}, func(string) error { return nil })
	return err
}

func screen(ctx context.Context, repo ghapp.Repo, trunk string, c Change, patch *gitops.Patch) error {
	loaded, err := repoconfig.At(ctx, repo, "")
	if err != nil {
		return err
	}
	switch protected := policy.Touched(patch.Files(), loaded.ProtectedPaths); {
	case loaded.Problem != nil:
		return fmt.Errorf("%s is not valid, so its protected paths are unknown: %w", loaded.Path, loaded.Problem)
	case len(protected) > 0:
		return fmt.Errorf("the patch touches the protected path %q", protected[0])
	case slices.ContainsFunc(patch.Files(), func(f gitops.FileChange) bool { return f.AddsRedaction }):
		return errors.New("the patch adds [redacted] where a secret stood")
	}
	ours, err := repo.Owns(ctx, trunk, c.Base)
	if err == nil && !ours {
		err = errors.New("the run's commit is neither in " + trunk + " nor the tip of another branch, so it may be a fork's")
	}
	return err
}
