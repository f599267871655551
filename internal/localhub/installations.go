package localhub

import (
	"strings"
	"time"

	"github.com/google/go-github/v62/github"
)

// An installation is the App on one account.
type installation struct {
	id        int64
	owner     string
	createdAt time.Time
}

// Install gives the App access to the repository. All but forks start that way.
func (r *Repo) Install() {
	defer r.hub.lock()()
	r.install()
}

func (r *Repo) install() {
	h := r.hub
	added := []*github.Repository{r.json()}
	for _, in := range h.installations {
		if strings.EqualFold(in.owner, r.owner) {
			r.installation = in
			h.emit("installation_repositories", in, r.owner, event{Action: "added", Added: added})
			return
		}
	}
	r.installation = &installation{id: h.nextID(), owner: r.owner, createdAt: h.now()}
	h.installations = append(h.installations, r.installation)
	h.emit("installation", r.installation, r.owner, event{Action: "created", Repositories: added})
}

// Uninstall takes the repository out of its installation.
func (r *Repo) Uninstall() {
	defer r.hub.lock()()
	removed := []*github.Repository{r.json()}
	r.hub.emit("installation_repositories", r.installation, r.owner, event{Action: "removed", Removed: removed})
	r.installation = nil
}

// InstallationID is 0 where the App is not installed.
func (r *Repo) InstallationID() int64 {
	defer r.hub.lock()()
	if r.installation == nil {
		return 0
	}
	return r.installation.id
}

func (h *Hub) installationJSON(in *installation) *github.Installation {
	owner := h.userJSON(in.owner)
	return &github.Installation{
		ID:                  new(in.id),
		AppID:               new(h.app.ID),
		AppSlug:             new(appSlug),
		Account:             owner,
		TargetID:            owner.ID,
		TargetType:          owner.Type,
		RepositorySelection: new("selected"),
		Permissions:         appGrants.json(),
		Events:              appEvents,
		CreatedAt:           stamp(in.createdAt),
		UpdatedAt:           stamp(in.createdAt),
	}
}

func listInstallations(c *call) reply {
	return paged(c, c.hub.installations, c.hub.installationJSON)
}

func getRepoInstallation(c *call) reply {
	repo := c.hub.findRepo(c.PathValue("owner"), c.PathValue("repo"))
	if repo == nil || repo.installation == nil {
		return notFound()
	}
	return ok(c.hub.installationJSON(repo.installation))
}

func listInstalledRepos(c *call) reply {
	var reached []*Repo
	for _, repo := range c.hub.repos {
		if c.token.reaches(repo) {
			reached = append(reached, repo)
		}
	}
	views, links := page(c, reached, (*Repo).json)
	return ok(github.ListRepositories{TotalCount: new(len(reached)), Repositories: views}).linking(links)
}
