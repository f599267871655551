// Package repos is the engine's way to repositories: where to fetch one from, what environment and Workbenches it has, and how to push a change to it.
//
// It holds the engine to the bot's rules: only accounts in WBBOT_OWNERS, only
// branches under workbenches/, no protected paths, no fork's commits, no force.
package repos

import (
	"context"
	"errors"
	"strings"
	"time"

	"wbbot/internal/engine/gitproxy"
	"wbbot/internal/engine/publish"
	"wbbot/internal/github/ghapp"
	"wbbot/internal/github/ghref"
	"wbbot/internal/github/repoconfig"
)

// Repositories finds repositories on disk, through the App, or in public.
type Repositories struct {
	Local   map[string]string // folders, by lower-case owner/name
	GitHub  *ghapp.App
	Configs *repoconfig.Store
	Now     func() time.Time
	// AllowsSubmodule reports whether the runs of one repository may read another, which need not be public.
	AllowsSubmodule func(repository, submodule string) bool
}

// Source says where to fetch owner/name from.
func (r Repositories) Source(ctx context.Context, fullName string) (gitproxy.Source, error) {
	source := gitproxy.Source{Submodule: r.submodulesOf(fullName, fullName)}
	if dir, local := r.Local[strings.ToLower(fullName)]; local {
		source.URL = dir
		return source, nil
	}
	source.URL = r.GitHub.CloneURL(fullName)
	repo, err := r.installed(ctx, fullName)
	if errors.Is(err, publish.ErrReadOnly) {
		return source, nil // it may be public
	} else if err == nil {
		source.Username = ghapp.GitUser
		source.Password, err = r.GitHub.ReadToken(ctx, repo.InstallationID, repo.Name)
	}
	return source, unlessRefused(err)
}

// unlessRefused marks an error as temporary, unless it is GitHub's no. The App also fails while the database does.
func unlessRefused(err error) error {
	if err == nil || ghapp.IsRefusal(err) {
		return err
	}
	return gitproxy.Temporary(err)
}

// installed fails with [publish.ErrReadOnly] for a repository that the App does not reach, or does not serve.
func (r Repositories) installed(ctx context.Context, fullName string) (ghapp.Repo, error) {
	owner, name, _ := strings.Cut(fullName, "/")
	installation, err := r.GitHub.InstallationOn(ctx, owner, name)
	if errors.Is(err, ghapp.ErrNoApp) || errors.Is(err, ghapp.ErrNotInstalled) {
		return ghapp.Repo{}, publish.ErrReadOnly
	} else if err != nil {
		return ghapp.Repo{}, unlessRefused(err)
	}
	served, err := r.GitHub.Serves(ctx, installation.Account)
	if err = unlessRefused(err); err == nil && !served {
		err = publish.ErrReadOnly
	}
	return r.GitHub.Repo(ghref.Repo{InstallationID: installation.ID, Owner: owner, Name: name}), err
}
