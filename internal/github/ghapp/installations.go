package ghapp

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/google/go-github/v62/github"

	"wbbot/internal/github/ghref"
)

// Access is what an App or an installation may do: "read" or "write" by permission.
type Access map[string]string

// Description is the App as GitHub shows it.
type Description struct {
	Slug    string
	Owner   Account
	PageURL string `json:"html_url"`
	Access  Access `json:"permissions"`
	Events  []string
}

// Describe asks GitHub about the App.
func (a *App) Describe(ctx context.Context) (Description, error) {
	client, err := a.asApp(ctx)
	if err != nil {
		return Description{}, err
	}
	return get[Description](ctx, client, "app")
}

// WebhookURL asks GitHub where it sends the App's events.
func (a *App) WebhookURL(ctx context.Context) (string, error) {
	client, err := a.asApp(ctx)
	if err != nil {
		return "", err
	}
	hook, err := get[struct{ URL string }](ctx, client, "app/hook/config")
	return hook.URL, err
}

// Installation is the App on one account.
type Installation struct {
	ID      int64
	Account Account
	Access  Access
}

// Installations lists where the App is installed and not suspended.
func (a *App) Installations(ctx context.Context) ([]Installation, error) {
	client, err := a.asApp(ctx)
	if err != nil {
		return nil, err
	}
	all, err := list(ctx, client, "app/installations", everyPage, plainList[installationJSON])
	var active []Installation
	for _, in := range all {
		if in.SuspendedAt == "" {
			active = append(active, in.installation())
		}
	}
	return active, err
}

// AwaitsApproval reports whether someone has asked an organization's owners to install the App.
func (a *App) AwaitsApproval(ctx context.Context) (bool, error) {
	client, err := a.asApp(ctx)
	if err != nil {
		return false, err
	}
	requests, err := get[[]struct{}](ctx, client, "app/installation-requests?per_page=1")
	if IsGone(err) { // an older Enterprise Server
		return false, nil
	}
	return len(requests) > 0, err
}

// Reach makes one call as an installation, to see whether GitHub lets it in.
func (a *App) Reach(ctx context.Context, installationID int64) error {
	_, err := get[struct{}](ctx, a.client(a.installation(installationID)), "installation/repositories?per_page=1")
	return err
}

// InstallationOn finds the installation that reaches a repository, or fails with [ErrNotInstalled].
func (a *App) InstallationOn(ctx context.Context, owner, name string) (Installation, error) {
	client, err := a.asApp(ctx)
	if err != nil {
		return Installation{}, err
	}
	in, err := get[installationJSON](ctx, client, "repos/"+owner+"/"+name+"/installation")
	if IsGone(err) {
		err = ErrNotInstalled
	}
	return in.installation(), err
}

// Installed is a repository that an installation reaches.
type Installed struct {
	ghref.Repo
	Account  Account // the owner
	PushedAt time.Time
	Private  bool
}

// InstalledRepos lists an installation's repositories, but for the archived ones.
func (a *App) InstalledRepos(ctx context.Context, installationID int64) ([]Installed, error) {
	all, err := list(ctx, a.client(a.installation(installationID)), "installation/repositories", everyPage, repoPage.items)
	var repos []Installed
	for _, r := range all {
		if !r.Archived {
			repos = append(repos, r.installed(installationID))
		}
	}
	return repos, err
}

// ReadToken makes a new token that can only read one repository's contents.
func (a *App) ReadToken(ctx context.Context, installationID int64, name string) (string, error) {
	client, err := a.asApp(ctx)
	if err != nil {
		return "", err
	}
	path := fmt.Sprintf("app/installations/%d/access_tokens", installationID)
	reply, _, err := call[struct{ Token string }](ctx, client, http.MethodPost, path, &github.InstallationTokenOptions{
		Repositories: []string{name},
		Permissions:  &github.InstallationPermissions{Contents: new("read")},
	})
	return reply.Token, err
}
