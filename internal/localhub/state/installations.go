package state

import (
	"strings"
	"time"

	"github.com/google/go-github/v62/github"

	"wbbot/internal/localhub/apps"
)

// Installation is the App's installation on one account.
type Installation struct {
	ID        int64
	Owner     string
	createdAt time.Time
	// SuspendedAt is set while its owner has suspended it.
	SuspendedAt time.Time
}

// InstallationRequest is an installation that waits for an organization's owners.
type InstallationRequest struct {
	ID        int64
	Owner     string
	CreatedAt time.Time
}

// selectionFields are those of the event for a change to an installation's repositories.
type selectionFields struct {
	Added     []*github.Repository `json:"repositories_added"`
	Removed   []*github.Repository `json:"repositories_removed"`
	Selection string               `json:"repository_selection"`
	Requester *github.User         `json:"requester"`
}

func (r *Repo) emitSelection(action string, added, removed []*github.Repository) {
	r.Hub.Emit("installation_repositories", r.Installation, r.Owner, Event{Action: action, selectionFields: &selectionFields{added, removed, "selected", nil}})
}

// Install adds the repository to its owner's installation, which is made if there is none and the App allows it.
func (r *Repo) Install() {
	h := r.Hub
	if r.Installation != nil || !h.MayInstall(r.Owner) {
		return
	}
	added := []*github.Repository{r.BriefJSON()}
	if r.Installation = h.InstallationOf(r.Owner); r.Installation == nil {
		r.Installation = h.AddInstallation(r.Owner, added)
		return
	}
	r.emitSelection("added", added, []*github.Repository{})
}

// InstallationOf is nil if the App is not installed on the account.
func (h *Hub) InstallationOf(owner string) *Installation {
	return Find(h.Installations, func(in *Installation) bool { return strings.EqualFold(in.Owner, owner) })
}

// InstallationByID is nil if there is no such installation.
func (h *Hub) InstallationByID(id int64) *Installation {
	return Find(h.Installations, func(in *Installation) bool { return in.ID == id })
}

// AddInstallation installs the App on an account and emits the event, which lists repos.
func (h *Hub) AddInstallation(owner string, repos []*github.Repository) *Installation {
	in := &Installation{ID: h.NextID(), Owner: owner, createdAt: h.Now()}
	h.Installations = append(h.Installations, in)
	h.Emit("installation", in, owner, Event{Action: "created", Repositories: repos})
	return in
}

// Uninstall takes the repository out of its installation.
func (r *Repo) Uninstall() {
	r.emitSelection("removed", []*github.Repository{}, []*github.Repository{r.BriefJSON()})
	r.Installation = nil
}

// InstallationJSON is an installation as the API and events show it.
func (h *Hub) InstallationJSON(in *Installation) *github.Installation {
	owner := h.UserJSON(in.Owner)
	return &github.Installation{
		ID:                  new(in.ID),
		AppID:               new(h.App.ID),
		AppSlug:             new(apps.Slug),
		Account:             owner,
		TargetID:            owner.ID,
		TargetType:          owner.Type,
		RepositorySelection: new("selected"),
		Permissions:         h.Settings.Grants.JSON(),
		Events:              h.Settings.Events,
		CreatedAt:           Timestamp(in.createdAt),
		UpdatedAt:           Timestamp(in.createdAt),
		SuspendedAt:         Timestamp(in.SuspendedAt),
	}
}

// AppJSON is the App as the API shows it.
func (h *Hub) AppJSON() *github.App {
	return &github.App{
		ID:          new(h.App.ID),
		Slug:        new(apps.Slug),
		Name:        new(h.Settings.Name),
		Owner:       h.UserJSON(h.App.Owner),
		HTMLURL:     new(h.URL + "/github-apps/" + apps.Slug),
		Permissions: h.Settings.Grants.JSON(),
		Events:      h.Settings.Events,
	}
}
